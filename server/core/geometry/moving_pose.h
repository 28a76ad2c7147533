// How a shape moves and turns, from time zero.
#pragma once

#include <optional>

#include "server/core/geometry/pose.h"
#include "server/core/geometry/vector.h"

namespace carom::geometry {

// Adds amplitude * sin(2 pi (phase + frequency * time)) to a position.
struct Oscillation {
  Vec3 amplitude{0};
  double frequency = 0;
  double phase = 0;  // In cycles.

  [[nodiscard]] bool IsActive() const { return frequency > 0 && amplitude != Vec3{0}; }
  [[nodiscard]] double AngularFrequency() const;
  // What it adds to the position, the velocity and the acceleration.
  [[nodiscard]] Arc At(double time) const;
  [[nodiscard]] Oscillation From(double time) const;

  bool operator==(const Oscillation&) const = default;
};

// What few motions have beyond steady velocities.
struct Unsteadiness {
  Vec3 pivot{0};  // In the shape's frame.
  Vec3 acceleration{0};
  Vec3 spin_rate{0};  // Parallel to the spin.
  Oscillation oscillation;
};

// The motion of the point of a shape that is at some place.
struct PointMotion {
  Vec3 velocity{0};
  Vec3 acceleration{0};
  Vec3 spin{0};
};

struct MovingPose {
  Pose pose;         // At time zero, with any oscillation.
  Vec3 velocity{0};  // Of the pivot, without any oscillation.
  Vec3 spin{0};      // Radians a second, about the pivot.
  std::optional<Unsteadiness> unsteady;

  [[nodiscard]] bool IsMoving() const {
    return velocity != Vec3{0} || spin != Vec3{0} || (unsteady && Accelerates());
  }
  // Whether the velocities change.
  [[nodiscard]] bool Accelerates() const;
  // Radians a second; zero without an oscillation.
  [[nodiscard]] double AngularFrequency() const {
    return unsteady && unsteady->oscillation.IsActive() ? unsteady->oscillation.AngularFrequency() : 0;
  }

  [[nodiscard]] Pose At(double time) const {
    return unsteady ? UnsteadyPoseAt(time) : pose.Moved(velocity * time, spin * time);
  }
  [[nodiscard]] MovingPose From(double time) const;
  [[nodiscard]] MovingPose WithoutOscillation() const;
  [[nodiscard]] MovingPose Shifted(const Vec3& shift) const;

  // Where the pivot is at time zero.
  [[nodiscard]] Vec3 Pivot() const { return unsteady ? pose.PointToWorld(unsteady->pivot) : pose.position(); }
  // How far the pivot has moved by `time`, and its velocity and acceleration then.
  [[nodiscard]] Arc ShiftAt(double time) const;
  // From the pivot to `point`, at `time`.
  [[nodiscard]] Vec3 ArmAt(const Vec3& point, double time) const {
    return unsteady ? point - Pivot() - ShiftAt(time).position : point - pose.position() - velocity * time;
  }
  // The turn between two times, as an axis times an angle.
  [[nodiscard]] Vec3 TurnAfter(double start, double duration) const {
    return unsteady ? (spin + unsteady->spin_rate * (start + duration / 2)) * duration : spin * duration;
  }
  [[nodiscard]] PointMotion MotionAt(const Vec3& point, double time) const {
    if (unsteady) return UnsteadyMotionAt(point, time);
    const Vec3 turning_velocity = glm::cross(spin, ArmAt(point, time));
    return {velocity + turning_velocity, glm::cross(spin, turning_velocity), spin};
  }
  [[nodiscard]] Vec3 VelocityAt(const Vec3& point, double time) const {
    return MotionAt(point, time).velocity;
  }

  // Upper bounds up to `duration`: on the pivot's speed and acceleration, and on the rate of turn.
  [[nodiscard]] double TopSpeed(double duration) const;
  [[nodiscard]] double TopAcceleration() const;
  [[nodiscard]] double TopSpin(double duration) const;
  // The furthest that a shape with this extent reaches from the pivot.
  [[nodiscard]] double ArmOf(const Bounds& extent) const;
  // A box that holds the shape at every time up to `duration`.
  [[nodiscard]] Bounds Cover(const Bounds& extent, double duration) const;

 private:
  [[nodiscard]] Pose UnsteadyPoseAt(double time) const;
  [[nodiscard]] PointMotion UnsteadyMotionAt(const Vec3& point, double time) const;
};

// What is not given stays as in `present`. Without a position, a turn is about the pivot.
[[nodiscard]] Pose WithPose(const MovingPose& present, const std::optional<Vec3>& position,
                            const std::optional<Vec3>& degrees);

}  // namespace carom::geometry
