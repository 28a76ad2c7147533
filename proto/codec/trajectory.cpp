// Under drag the server flies one parabola a tick, which ends at the exact velocity. Its positions are
// therefore the trapezoid rule's sum of the exact velocities, and that sum has a closed form. It is
// written with the functions below, since the usual form with gravity / drag loses every digit as the
// drag nears zero.
#include "proto/codec/trajectory.h"

#include <algorithm>
#include <cmath>

namespace carom::codec {
namespace {

// (1 - exp(-x)) / x.
double Phi1(double x) { return x == 0 ? 1 : -std::expm1(-x) / x; }

// (1 - Phi1(x)) / x, by its series where the difference would cancel.
double Phi2(double x) {
  if (x >= 0.5) return (1 - Phi1(x)) / x;
  double sum = 1;
  for (int term = 16; term >= 3; --term) sum = 1 - x / term * sum;
  return sum / 2;
}

}  // namespace

Weights WeightsAfter(double ticks, double tick_seconds, double drag) {
  if (drag == 0) return WeightsWithoutDrag(ticks * tick_seconds);

  // The whole ticks.
  const double whole = std::max(std::floor(ticks), 0.0);
  const double seconds = whole * tick_seconds;
  const double decay = std::exp(-drag * seconds);
  const double decay_integral = seconds * Phi1(drag * seconds);
  const double mean_decay = Phi1(drag * tick_seconds);
  const double trapezoid_excess = tick_seconds * (Phi2(drag * tick_seconds) / mean_decay - 0.5);

  // The parabola of the tick that is under way.
  const double rest = (ticks - whole) * tick_seconds;
  const double gain = mean_decay * rest;
  const double carry = rest * (1 - 0.5 * drag * gain);

  return {
      .position_per_velocity = decay_integral * (1 + drag * trapezoid_excess) + decay * carry,
      .position_per_acceleration = seconds * seconds * Phi2(drag * seconds) +
                                   decay_integral * (carry - trapezoid_excess) + 0.5 * gain * rest,
      .velocity_per_velocity = decay * (1 - drag * gain),
      .velocity_per_acceleration = decay_integral * (1 - drag * gain) + gain,
  };
}

Trajectory TrajectoryOf(const Update& update, const Rules& rules) {
  const bool flying = update.motion == Motion::kFlying;
  return {
      .position = Scale(update.position, rules.position_step),
      .velocity = Scale(update.velocity, rules.velocity_step),
      .acceleration = flying ? rules.gravity + rules.drag * rules.wind
                             : Scale(update.acceleration, rules.acceleration_step),
      .drag = flying ? rules.drag : 0,
  };
}

}  // namespace carom::codec
