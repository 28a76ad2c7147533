// A particle as it is stored.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "server/physics/path.h"
#include "server/physics/types.h"

namespace carom::physics {

inline constexpr Tick kNever = std::numeric_limits<Tick>::max();

// A solid ball's moment of inertia, over mass * radius².
inline constexpr double kInertiaShare = 0.4;

// What a particle finds at the end of a leg.
enum class Ending : std::uint8_t {
  kUnknown,  // It must look at what it touches.
  kClear,    // Nothing: the sweep looked no further.
  kCoasted,  // Nothing, after whole ticks of flight with drag.
  kLoneHit,  // One piece of one fixed collider, and nothing else.
  kSubstep,  // The end of a substep on a curved or moving surface. Never outlasts the tick.
};

// The stretch of a path that is known to be clear of the fixed colliders. A particle that can meet no other
// costs nothing until it ends.
struct Leg {
  double duration = 0;  // From the start of the path.
  // For a lone hit: the collider's index in the Scenery, and the piece.
  std::uint32_t collider = 0;
  std::uint32_t piece = 0;
  ColliderId stuck_to{};  // Zero unless it is stuck.
  Ending ending = Ending::kUnknown;
};

// What one contact in a pile bore when last solved, per second. The next solution starts from it.
struct Bond {
  ParticleId other{};  // Zero for a collider.
  Vec3 normal{0};
  double load = 0;
  Vec3 friction{0};
  Vec3 torque{0};
};

// What few particles have.
struct Ties {
  std::vector<ColliderId> pinched_by;  // Ignored until the particle is clear of them.
  std::vector<ColliderId> sensors;     // Those that it is in.
  std::vector<Bond> bonds;             // With colliders, and with particles of higher ids.
  Vec3 still_at{0};                    // In a pile: where it has been for `still_seconds`.
  double still_seconds = 0;
  ParticleId island{};  // In a sleeping pile: a name that all its members share.
};

// The spin and the ties have a cache line of their own, which a plain bounce does not touch.
struct alignas(64) Particle {
  Path path;
  Leg leg;
  ParticleId id{};  // Zero in an empty slot.
  Body body;
  Tick expiry = kNever;  // The first tick at which it is gone.
  Vec3 spin{0};
  std::unique_ptr<Ties> ties;

  [[nodiscard]] bool IsStuck() const { return leg.stuck_to != ColliderId{}; }
  [[nodiscard]] ParticleId island() const { return ties ? ties->island : ParticleId{}; }
  [[nodiscard]] Ties& MakeTies() {
    if (!ties) ties = std::make_unique<Ties>();
    return *ties;
  }
};

}  // namespace carom::physics
