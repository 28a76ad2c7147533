#include "server/physics/path.h"

#include "server/geometry/elementary.h"

namespace carom::physics {
namespace {

// What whole ticks of flight with drag do, per unit of the acceleration at their start.
struct Drift {
  double seconds = 0;
  double velocity = 0;
  double position = 0;

  // In this form nothing cancels, however weak the drag.
  [[nodiscard]] Drift Then(const Drift& next, double drag) const {
    const double remaining = 1 - drag * velocity;
    return {seconds + next.seconds, velocity + remaining * next.velocity,
            position + velocity * next.seconds + remaining * next.position};
  }
};

Drift DriftOver(Tick ticks, double tick_seconds, double drag) {
  const double gain = tick_seconds * geometry::MeanDecay(drag * tick_seconds);
  Drift power{tick_seconds, gain, 0.5 * gain * tick_seconds};
  Drift total;
  for (; ticks != 0; ticks >>= 1, power = power.Then(power, drag)) {
    if ((ticks & 1) != 0) total = total.Then(power, drag);
  }
  return total;
}

}  // namespace

Flight::Flight(const Environment& environment, double tick_seconds)
    : environment_(environment), tick_seconds_(tick_seconds) {}

Vec3 Flight::AccelerationWithDrag(const Vec3& velocity, double duration) const {
  const auto& [gravity, wind, drag] = environment_;
  return (gravity + drag * (wind - velocity)) * geometry::MeanDecay(drag * duration);
}

geometry::Arc Flight::ArcAt(const Path& path, Tick tick) const {
  if (tick == path.tick) return path.arc;
  const Tick ticks = tick - path.tick;
  if (path.motion != Motion::kFree || !has_drag()) {
    const double time = static_cast<double>(ticks) * tick_seconds_ - path.offset;
    return {path.arc.PositionAt(time), path.arc.VelocityAt(time), path.arc.acceleration};
  }

  const double first = tick_seconds_ - path.offset;
  const Vec3 start_velocity = path.arc.VelocityAt(first);
  const Vec3 pull = AccelerationWithDrag(start_velocity, 0);
  const Drift drift = DriftOver(ticks - 1, tick_seconds_, environment_.drag);
  const Vec3 velocity = start_velocity + pull * drift.velocity;
  return {path.arc.PositionAt(first) + start_velocity * drift.seconds + pull * drift.position, velocity,
          AccelerationWithDrag(velocity, tick_seconds_)};
}

}  // namespace carom::physics
