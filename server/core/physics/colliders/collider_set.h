// A world's colliders as commands leave them, and how each moves.
#pragma once

#include <map>

#include "server/core/geometry/moving_sweep.h"
#include "server/core/physics/model/particle.h"
#include "server/core/physics/model/types.h"

namespace carom::physics {

struct PlacedCollider {
  Collider collider;  // With its pose at the tick `since`.
  Tick since = 0;
  // The collider stops at the tick `until`, exactly in `destination`.
  Tick until = kNever;
  geometry::Pose destination;
  // The collider has moved at some time, and is expected to again. No segment is planned against it beyond
  // one tick.
  bool driven = false;
  SensorCount count;
  bool has_target = false;  // Its latest drive was towards a pose.
  JointState joint;         // For a part, which has this motion from the tick `since`, and keeps its pose.

  // The collider's motion from the start of `tick`, which is not before `since`, for the length of that tick.
  [[nodiscard]] geometry::MovingPose MotionAt(Tick tick, double tick_seconds) const;
  // The same without the oscillation.
  [[nodiscard]] geometry::MovingPose SteadyMotionAt(Tick tick, double tick_seconds) const;

  // Either drive starts from where the collider is at `tick`. For a part, it sets the motor.
  void Drive(const Vec3& velocity, const Vec3& angular_velocity, Tick tick, double tick_seconds);
  void Drive(const Target& target, Tick tick, double tick_seconds);
  void Drive(const MotorDrive& drive, Tick tick, double tick_seconds);
};

using ColliderSet = std::map<ColliderId, PlacedCollider>;

}  // namespace carom::physics
