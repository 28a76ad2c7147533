// A ball as the pile's solver sees it.
#pragma once

#include "server/geometry/fetch.h"
#include "server/physics/particle.h"

namespace carom::physics {

// Each cache line is for one kind of pass. The vector code reads the numbers in twos, in this order.
struct alignas(kCacheLine) Grain {
  Vec3 velocity{0};
  Vec3 roll{0};  // Spin times radius.
  double inverse_mass = 0;
  double inverse_radius = 0;

  Vec3 position{0};
  Vec3 earlier_velocity{0};  // Before this substep.
  double radius = 0;
  bool has_walls = false;
  bool is_captured = false;  // Stuck to a collider, or absorbed by one, within this window.

  Vec3 shift{0};               // Out of overlaps, in this substep. It is no velocity, and so no energy.
  double deepest_overlap = 0;  // With another ball, in this substep.
  // No collider can come within the ball's radius while it stays within `clearance` of `start`.
  Vec3 start{0};
  double clearance = 0;

  [[nodiscard]] Vec3 Spin() const { return roll * inverse_radius; }
};

// What an impulse across the radius does to the roll, over what it does to the velocity.
inline constexpr double kRollGain = 1 / kInertiaShare;

}  // namespace carom::physics
