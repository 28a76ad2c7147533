// Where a particle is and how it spins, given its latest update.
#pragma once

#include "proto/codec/update.h"

namespace carom::codec {

// How much the velocity and the acceleration at an anchor count towards a later state. Particles of the
// same age under the same drag share them.
struct Weights {
  double position_per_velocity = 0;
  double position_per_acceleration = 0;
  double velocity_per_velocity = 1;
  double velocity_per_acceleration = 0;
};

[[nodiscard]] inline Weights WeightsWithoutDrag(double seconds) {
  return {seconds, 0.5 * seconds * seconds, 1, seconds};
}

// `ticks` counts from the anchor. It may have a fraction, and may be negative within the path's lead.
[[nodiscard]] Weights WeightsAfter(double ticks, double tick_seconds, double drag);

// A path in SI units, from its anchor on.
struct Trajectory {
  Vec3 position{0};
  Vec3 velocity{0};
  Vec3 acceleration{0};  // What it would be at zero velocity.
  double drag = 0;

  [[nodiscard]] Vec3 PositionAt(const Weights& weights) const {
    return position +
           (velocity * weights.position_per_velocity + acceleration * weights.position_per_acceleration);
  }
  [[nodiscard]] Vec3 VelocityAt(const Weights& weights) const {
    return velocity * weights.velocity_per_velocity + acceleration * weights.velocity_per_acceleration;
  }
};

[[nodiscard]] Trajectory TrajectoryOf(const Update& update, const Rules& rules);

// A particle's spin times its radius, from its anchor on.
struct RimSpin {
  Vec3 start{0};  // m/s.
  Vec3 rate{0};

  [[nodiscard]] Vec3 After(double seconds) const { return start + rate * seconds; }
};

[[nodiscard]] inline RimSpin RimSpinOf(const Update& update, const Rules& rules) {
  return {Scale(update.spin, kSpinCoarseness * rules.velocity_step),
          Scale(update.spin_rate, kSpinCoarseness * rules.acceleration_step)};
}

}  // namespace carom::codec
