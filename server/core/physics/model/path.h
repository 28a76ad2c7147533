// How a particle moves until something changes its course.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "server/core/geometry/space.h"
#include "server/core/geometry/vector.h"
#include "server/core/physics/model/types.h"

namespace carom::physics {

// A solid ball's moment of inertia, over mass * radius².
inline constexpr double kInertiaShare = 0.4;

enum class Motion : std::uint8_t {
  kFree,     // Flies under gravity, wind and drag.
  kSliding,  // Held by one or more surfaces, with an acceleration of its own.
  kResting,  // Still, and held by surfaces or under no force.
  kStuck,    // Still, whatever the forces.
  // kIntegrated and kPiled have an acceleration of their own, and a new path in every tick.
  kIntegrated,  // Under forces with no closed form, or stuck to a collider that moves.
  kPiled,       // In lasting contact with other particles.
};

// Starts `offset` seconds after `tick`. The particle follows `arc` from there, except in free flight
// with drag, which is one parabola for the rest of that tick and another for each later one: a
// parabola that lasts h seconds and starts at velocity v has the acceleration
//
//   (gravity + drag * (wind - v)) * (1 - exp(-drag * h)) / (drag * h),
//
// which makes the velocity at its end exact.
struct Path {
  geometry::Arc arc;
  Tick tick = 0;
  double offset = 0;  // From 0 to the length of a tick.
  Motion motion = Motion::kFree;
};

[[nodiscard]] inline bool IsStill(Motion motion) {
  return motion == Motion::kResting || motion == Motion::kStuck;
}

// Free flight in one environment at one tick rate.
class Flight {
 public:
  Flight(Environment environment, double tick_seconds, std::vector<HeldForce> held = {});

  // Replaces the force on its group. One of zero leaves no trace.
  void Hold(const HeldForce& held);
  // In the order of their groups.
  [[nodiscard]] const std::vector<HeldForce>& held() const { return held_; }

  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] double tick_seconds() const { return tick_seconds_; }
  [[nodiscard]] bool has_drag() const { return environment_.drag > 0; }
  // With drag each tick is a parabola of its own. So many seconds of them stay this near to the first, whose
  // acceleration has this size.
  [[nodiscard]] double StrayAfter(double seconds, double acceleration) const {
    return environment_.drag * acceleration * seconds * seconds * seconds / 6;
  }
  // Balls of this group do not fly as every kFree one does, so their flight is kIntegrated.
  [[nodiscard]] bool Integrates(Group group) const { return integrated_groups_[group]; }
  [[nodiscard]] bool integrates_any() const { return integrated_ || !held_.empty(); }
  [[nodiscard]] Motion MotionOf(Group group) const {
    return Integrates(group) ? Motion::kIntegrated : Motion::kFree;
  }
  // The normal of the plane lock, of unit length; zero for no lock.
  [[nodiscard]] const Vec3& lock() const { return lock_; }
  [[nodiscard]] const geometry::Space& space() const { return space_; }

  // The acceleration of a parabola that starts in `state` and lasts `duration`. The body has a radius, a
  // mass and a group.
  template <class AnyBody>
  [[nodiscard]] Vec3 Acceleration(const AnyBody& body, const State& state, double duration) const {
    if (Integrates(body.group)) return Integrate(body.radius, body.mass, body.group, state, duration);
    return has_drag() ? AccelerationWithDrag(state.velocity, duration) : gravity_;
  }

  // The rate at which a held torque changes a ball's spin.
  template <class AnyBody>
  [[nodiscard]] Vec3 SpinRate(const AnyBody& body) const {
    return held_.empty() ? Vec3{0} : HeldSpinRate(body.radius, body.mass, body.group);
  }

  // The velocity within the plane lock and the top speed.
  [[nodiscard]] Vec3 Limit(const Vec3& velocity) const {
    return geometry::Shortened(lock_ == Vec3{0} ? velocity : geometry::Across(velocity, lock_), top_speed_);
  }

  // The rest of `path` from `tick` on, which must not be before its start.
  [[nodiscard]] geometry::Arc ArcAt(const Path& path, Tick tick) const {
    if (tick == path.tick) return path.arc;
    if (path.motion == Motion::kFree && has_drag()) return ArcWithDrag(path, tick - path.tick);
    return path.arc.From(static_cast<double>(tick - path.tick) * tick_seconds_ - path.offset);
  }

 private:
  [[nodiscard]] Vec3 AccelerationWithDrag(const Vec3& velocity, double duration) const;
  [[nodiscard]] geometry::Arc ArcWithDrag(const Path& path, Tick ticks) const;
  [[nodiscard]] Vec3 Integrate(double radius, double mass, Group group, const State& state,
                               double duration) const;
  [[nodiscard]] Vec3 HeldSpinRate(double radius, double mass, Group group) const;
  [[nodiscard]] HeldForce HeldOn(Group group) const;

  Environment environment_;
  double tick_seconds_;
  Vec3 lock_{0};
  Vec3 gravity_;  // Both gravity_ and wind_ lie within the lock.
  Vec3 wind_;
  double top_speed_;
  bool integrated_;  // Some force of the environment has no closed form.
  std::vector<HeldForce> held_;
  // Whole bytes, since every flight asks.
  std::array<bool, kMaxGroups> integrated_groups_{};
  geometry::Space space_;
};

}  // namespace carom::physics
