#include "server/core/physics/model/path.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "server/core/geometry/elementary.h"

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

Vec3 UnitOrZero(const Vec3& v) {
  return v == Vec3{0} ? v : glm::normalize(v / geometry::LargestMagnitude(v));
}

Vec3 AttractionAt(const Vec3& position, const std::vector<Attractor>& attractors,
                  const geometry::Space& space) {
  Vec3 pull{0};
  for (const Attractor& attractor : attractors) {
    const Vec3 toward = space.Offset(attractor.position, position);
    const double distance = std::max(glm::length(toward), attractor.radius);
    pull += toward * (attractor.strength / (distance * distance * distance));
  }
  return geometry::Shortened(pull, kMaxGravity);
}

Vec3 ExtraWindAt(const Vec3& position, const std::vector<WindRegion>& regions, const geometry::Space& space) {
  Vec3 wind{0};
  for (const WindRegion& region : regions) {
    if (glm::all(glm::lessThanEqual(glm::abs(space.Offset(position, region.position)), region.half_extents)))
      wind += region.wind;
  }
  return wind;
}

}  // namespace

Flight::Flight(Environment environment, double tick_seconds, std::vector<HeldForce> held)
    : environment_(std::move(environment)),
      tick_seconds_(tick_seconds),
      lock_(UnitOrZero(environment_.plane_lock)),
      gravity_(geometry::Across(environment_.gravity, lock_)),
      wind_(geometry::Across(environment_.wind, lock_)),
      top_speed_(environment_.max_speed > 0 ? environment_.max_speed : kMaxSpeed),
      integrated_(environment_.air_density > 0 || !environment_.attractors.empty() ||
                  (has_drag() && !environment_.wind_regions.empty()) ||
                  (environment_.max_speed > 0 && (gravity_ != Vec3{0} || (has_drag() && wind_ != Vec3{0})))),
      held_(std::move(held)),
      space_(environment_.period) {
  integrated_groups_.fill(integrated_);
  for (const HeldForce& each : held_) integrated_groups_[each.group] = true;
}

void Flight::Hold(const HeldForce& held) {
  std::erase_if(held_, [&](const HeldForce& other) { return other.group == held.group; });
  const bool acts = held != HeldForce{held.group};
  if (acts) held_.insert(std::ranges::lower_bound(held_, held.group, {}, &HeldForce::group), held);
  integrated_groups_[held.group] = integrated_ || acts;
}

HeldForce Flight::HeldOn(Group group) const {
  const auto held = std::ranges::find(held_, group, &HeldForce::group);
  return held == held_.end() ? HeldForce{group} : *held;
}

Vec3 Flight::HeldSpinRate(double radius, double mass, Group group) const {
  // As for gravity, the limit is on the acceleration: here, that of the ball's skin.
  return geometry::Shortened(HeldOn(group).torque / (kInertiaShare * mass * radius), kMaxGravity) / radius;
}

Vec3 Flight::AccelerationWithDrag(const Vec3& velocity, double duration) const {
  const double drag = environment_.drag;
  return (gravity_ + drag * (wind_ - velocity)) * geometry::MeanDecay(drag * duration);
}

// The midpoint rule, in forms that stay stable however strong the air is. For attractors alone it is the
// leapfrog method, so orbits do not drift.
Vec3 Flight::Integrate(double radius, double mass, Group group, const State& state, double duration) const {
  const Environment& air = environment_;
  const Vec3 middle = state.position + state.velocity * (duration / 2);
  Vec3 pull = air.gravity + AttractionAt(middle, air.attractors, space_);
  if (!held_.empty()) pull += geometry::Shortened(HeldOn(group).force / mass, kMaxGravity);
  const Vec3 flow = state.velocity - air.wind - ExtraWindAt(middle, air.wind_regions, space_);
  const double per_metre = air.air_density * std::numbers::pi * radius * radius / (2 * mass);
  const Vec3 curl = state.spin * (per_metre * air.lift_coefficient * radius);

  Vec3 acceleration{0};
  for (int round = 0; round < 2; ++round) {
    const double drag =
        air.drag + per_metre * air.drag_coefficient * glm::length(flow + acceleration * (duration / 2));
    const double decay = geometry::MeanDecay(drag * duration);
    const Vec3 without_lift = (pull - drag * flow) * decay;
    // Cayley's form of the turn, which keeps the speed.
    const Vec3 half_turn = curl * (decay * duration / 2);
    const Vec3 lift = glm::cross(curl * decay, flow + without_lift * (duration / 2));
    acceleration =
        without_lift + (lift + glm::cross(half_turn, lift)) / (1 + geometry::SquaredLength(half_turn));
  }
  acceleration = geometry::Across(acceleration, lock_);
  const Vec3 end = state.velocity + acceleration * duration;
  const bool too_fast = duration > 0 && geometry::SquaredLength(end) > top_speed_ * top_speed_;
  return too_fast ? (Limit(end) - Limit(state.velocity)) / duration : acceleration;
}

geometry::Arc Flight::ArcWithDrag(const Path& path, Tick ticks) const {
  const double first = tick_seconds_ - path.offset;
  const Vec3 start_velocity = path.arc.VelocityAt(first);
  const Vec3 pull = AccelerationWithDrag(start_velocity, 0);
  const Drift drift = DriftOver(ticks - 1, tick_seconds_, environment_.drag);
  const Vec3 velocity = start_velocity + pull * drift.velocity;
  return {path.arc.PositionAt(first) + start_velocity * drift.seconds + pull * drift.position, velocity,
          AccelerationWithDrag(velocity, tick_seconds_)};
}

}  // namespace carom::physics
