#include "server/core/geometry/moving_pose.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/core/geometry/elementary.h"

namespace carom::geometry {

double Oscillation::AngularFrequency() const { return 2 * std::numbers::pi * frequency; }

Arc Oscillation::At(double time) const {
  if (!IsActive()) return {};
  const auto [sine, cosine] = SineCosineOfDegrees(360 * (phase + frequency * time));
  const double rate = AngularFrequency();
  return {amplitude * sine, amplitude * (rate * cosine), amplitude * (-rate * rate * sine)};
}

Oscillation Oscillation::From(double time) const {
  const double cycles = phase + frequency * time;
  return {amplitude, frequency, cycles - std::floor(cycles)};
}

bool MovingPose::Accelerates() const {
  return unsteady && (unsteady->acceleration != Vec3{0} || unsteady->spin_rate != Vec3{0} ||
                      unsteady->oscillation.IsActive());
}

Arc MovingPose::ShiftAt(double time) const {
  if (!unsteady) return {velocity * time, velocity};
  const Arc steady = Arc{Vec3{0}, velocity, unsteady->acceleration}.From(time);
  const Arc swing = unsteady->oscillation.At(time);
  return {steady.position + (swing.position - unsteady->oscillation.At(0).position),
          steady.velocity + swing.velocity, steady.acceleration + swing.acceleration};
}

Pose MovingPose::UnsteadyPoseAt(double time) const {
  const Pose moved = pose.Moved(ShiftAt(time).position, TurnAfter(0, time));
  return moved.Moved(pose.DirectionToWorld(unsteady->pivot) - moved.DirectionToWorld(unsteady->pivot),
                     Vec3{0});
}

PointMotion MovingPose::UnsteadyMotionAt(const Vec3& point, double time) const {
  const Arc shift = ShiftAt(time);
  const Vec3 arm = point - Pivot() - shift.position;
  const Vec3 later_spin = spin + unsteady->spin_rate * time;
  const Vec3 turning_velocity = glm::cross(later_spin, arm);
  return {
      shift.velocity + turning_velocity,
      shift.acceleration + glm::cross(unsteady->spin_rate, arm) + glm::cross(later_spin, turning_velocity),
      later_spin};
}

MovingPose MovingPose::From(double time) const {
  MovingPose later{At(time), velocity, spin, unsteady};
  if (!unsteady) return later;
  later.velocity += unsteady->acceleration * time;
  later.spin += unsteady->spin_rate * time;
  later.unsteady->oscillation = unsteady->oscillation.From(time);
  return later;
}

MovingPose MovingPose::WithoutOscillation() const {
  if (!unsteady) return *this;
  MovingPose steady = Shifted(-unsteady->oscillation.At(0).position);
  steady.unsteady = {unsteady->pivot, unsteady->acceleration, unsteady->spin_rate};
  return steady;
}

MovingPose MovingPose::Shifted(const Vec3& shift) const {
  return {pose.Moved(shift, Vec3{0}), velocity, spin, unsteady};
}

double MovingPose::TopSpeed(double duration) const {
  if (!unsteady) return glm::length(velocity);
  return glm::length(velocity) + glm::length(unsteady->acceleration) * duration +
         glm::length(unsteady->oscillation.amplitude) * AngularFrequency();
}

double MovingPose::TopAcceleration() const {
  if (!unsteady) return 0;
  return glm::length(unsteady->acceleration) +
         glm::length(unsteady->oscillation.amplitude) * AngularFrequency() * AngularFrequency();
}

double MovingPose::TopSpin(double duration) const {
  return glm::length(spin) + (unsteady ? glm::length(unsteady->spin_rate) * duration : 0);
}

double MovingPose::ArmOf(const Bounds& extent) const {
  const Vec3 pivot = unsteady ? unsteady->pivot : Vec3{0};
  return glm::length(glm::max(glm::abs(extent.low - pivot), glm::abs(extent.high - pivot)));
}

Bounds MovingPose::Cover(const Bounds& extent, double duration) const {
  Bounds bounds = pose.ToWorld(extent);
  bounds.Grow(Bounds{bounds.low + velocity * duration, bounds.high + velocity * duration});
  const double stray = unsteady ? 0.5 * glm::length(unsteady->acceleration) * duration * duration +
                                      2 * glm::length(unsteady->oscillation.amplitude)
                                : 0;
  return bounds.Padded(stray + ArmOf(extent) * std::min(TopSpin(duration) * duration, 2.0));
}

Pose WithPose(const MovingPose& present, const std::optional<Vec3>& position,
              const std::optional<Vec3>& degrees) {
  Vec3 place = position.value_or(present.pose.position());
  if (!degrees) return Pose::FromMatrix(place, present.pose.rotation());
  if (!position && present.unsteady)
    place = present.Pivot() - Pose(place, *degrees).DirectionToWorld(present.unsteady->pivot);
  return {place, *degrees};
}

}  // namespace carom::geometry
