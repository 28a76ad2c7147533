// Friction and the resistance to rolling and spinning, on a sphere that its supports hold.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "server/core/physics/sweep/contact_solver.h"

namespace carom::physics {

// Rolling resistance acts as a torque. One of this many times resistance * load * radius slows a rolling
// ball by resistance * g, since the spin must slow with it.
inline constexpr double kResistanceLever = 1.4;

// Steady forces for one segment, per unit of mass.
struct FrictionSolution {
  // What one support gives of the friction, and of the spin's rate by its resistances.
  struct Share {
    Vec3 friction{0};
    Vec3 braking{0};
  };
  Projection support;  // Under the pull and the friction.
  Vec3 friction{0};
  Vec3 spin_rate{0};
  double seconds = 0;           // How long they hold.
  std::array<Share, 3> shares;  // By push.
};

// Takes the forces as they are without friction. Adds those, within their limits, that leave the least slip
// and roll at the end of its `seconds`. On one support, a slide that ends sooner is followed exactly to its
// end.
[[nodiscard]] FrictionSolution SolveFriction(ContactSolver& solver, std::span<const Contact> contacts,
                                             const FrictionSolution& frictionless, const State& state,
                                             double radius, const Vec3& pull);

// What SolveFriction would give, in closed form, for a ball that rolls without slip on a fixed face and keeps
// to one parabola for `seconds`. Otherwise nothing. The contact's tag is 0.
[[nodiscard]] std::optional<FrictionSolution> SolveSteadyRoll(const Contact& contact, const State& state,
                                                              double radius, const Vec3& pull,
                                                              double seconds);

}  // namespace carom::physics
