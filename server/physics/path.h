// How a particle moves until something changes its course.
#pragma once

#include <cstdint>

#include "server/geometry/vector.h"
#include "server/physics/types.h"

namespace carom::physics {

enum class Motion : std::uint8_t {
  kFree,     // Flies under gravity, wind and drag.
  kSliding,  // Held by one or more surfaces, with an acceleration of its own.
  kResting,  // Still, and held by surfaces or under no force.
  kStuck,    // Still, whatever the forces.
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

// Shortens a velocity to kMaxSpeed if it is longer.
[[nodiscard]] inline Vec3 CapSpeed(const Vec3& velocity) {
  if (geometry::SquaredLength(velocity) <= kMaxSpeed * kMaxSpeed) return velocity;
  return kMaxSpeed * glm::normalize(velocity / geometry::LargestMagnitude(velocity));
}

// Free flight in one environment at one tick rate.
class Flight {
 public:
  Flight(const Environment& environment, double tick_seconds);

  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] double tick_seconds() const { return tick_seconds_; }
  [[nodiscard]] bool has_drag() const { return environment_.drag > 0; }

  // The acceleration of a parabola that starts at `velocity` and lasts `duration`.
  [[nodiscard]] Vec3 Acceleration(const Vec3& velocity, double duration) const {
    return has_drag() ? AccelerationWithDrag(velocity, duration) : environment_.gravity;
  }

  // The rest of `path` from `tick` on, which must not be before its start.
  [[nodiscard]] geometry::Arc ArcAt(const Path& path, Tick tick) const;

 private:
  [[nodiscard]] Vec3 AccelerationWithDrag(const Vec3& velocity, double duration) const;

  Environment environment_;
  double tick_seconds_;
};

}  // namespace carom::physics
