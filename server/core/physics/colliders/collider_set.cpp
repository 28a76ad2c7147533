#include "server/core/physics/colliders/collider_set.h"
#include "server/core/physics/colliders/joint.h"

namespace carom::physics {
namespace {

// A move that takes a whole number of ticks but for rounding does not get one more.
constexpr double kRoundingTicks = 1e-6;

}  // namespace

geometry::MovingPose PlacedCollider::SteadyMotionAt(Tick tick, double tick_seconds) const {
  if (collider.joint) return MotionOfPart(collider, joint.position, joint.velocity);
  geometry::MovingPose motion =
      tick >= until ? geometry::MovingPose{destination}
                    : geometry::MovingPose{collider.pose, collider.velocity, collider.angular_velocity};
  if (collider.pivot != Vec3{0}) motion.unsteady = {.pivot = collider.pivot};
  return tick == since || tick >= until ? motion
                                        : motion.From(static_cast<double>(tick - since) * tick_seconds);
}

geometry::MovingPose PlacedCollider::MotionAt(Tick tick, double tick_seconds) const {
  geometry::MovingPose motion = SteadyMotionAt(tick, tick_seconds);
  if (!collider.oscillation.IsActive()) return motion;
  const geometry::Oscillation oscillation =
      collider.oscillation.From(static_cast<double>(tick) * tick_seconds);
  motion.unsteady = {.pivot = collider.pivot, .oscillation = oscillation};
  return motion.Shifted(oscillation.At(0).position);
}

void PlacedCollider::Drive(const Vec3& velocity, const Vec3& angular_velocity, Tick tick,
                           double tick_seconds) {
  if (collider.joint) {
    joint.motor_speed = JointVelocityOf(*collider.joint, velocity, angular_velocity);
    joint.motor_target.reset();
    return;
  }
  collider.pose = SteadyMotionAt(tick, tick_seconds).pose;
  collider.velocity = velocity;
  collider.angular_velocity = angular_velocity;
  since = tick;
  until = kNever;
  has_target = false;
  driven = driven || velocity != Vec3{0} || angular_velocity != Vec3{0};

  // A collider stops at the edge of the world.
  double seconds = kMaxLifetime;
  for (int axis = 0; axis < 3; ++axis) {
    if (velocity[axis] == 0) continue;
    seconds =
        std::min(seconds, (std::copysign(kMaxCoordinate, velocity[axis]) - collider.pose.position()[axis]) /
                              velocity[axis]);
  }
  if (seconds == kMaxLifetime) return;
  const Tick last = tick + static_cast<Tick>(std::max(seconds, 0.0) / tick_seconds);
  destination = SteadyMotionAt(last, tick_seconds).pose;
  until = last;
}

void PlacedCollider::Drive(const MotorDrive& drive, Tick /*tick*/, double /*tick_seconds*/) {
  joint.motor_speed = drive.speed;
  joint.motor_target = drive.target;
  if (drive.target) joint.motor_target = std::clamp(*drive.target, collider.joint->low, collider.joint->high);
}

void PlacedCollider::Drive(const Target& target, Tick tick, double tick_seconds) {
  if (collider.joint) {
    const bool turns = collider.joint->turns();
    const double limit = turns ? target.max_angular_speed : target.max_speed;
    joint.motor_target = JointPositionOf(collider, target.pose, joint.position);
    joint.motor_speed = limit > 0 ? limit : (turns ? kMaxColliderSpin : kMaxSpeed);
    if (target.seconds > 0)
      joint.motor_speed =
          std::min(joint.motor_speed, std::abs(*joint.motor_target - joint.position) / target.seconds);
    return;
  }
  const geometry::Pose now = SteadyMotionAt(tick, tick_seconds).pose;
  const Vec3 shift = target.pose.PointToWorld(collider.pivot) - now.PointToWorld(collider.pivot);
  const Vec3 turn = now.TurnTo(target.pose);
  const double needed = std::max(
      {target.seconds, glm::length(shift) / (target.max_speed > 0 ? target.max_speed : kMaxSpeed),
       glm::length(turn) / (target.max_angular_speed > 0 ? target.max_angular_speed : kMaxColliderSpin)});
  const double ticks =
      std::max(std::ceil(std::min(needed, kMaxLifetime) / tick_seconds - kRoundingTicks), 1.0);
  Drive(shift / (ticks * tick_seconds), turn / (ticks * tick_seconds), tick, tick_seconds);
  until = tick + static_cast<Tick>(ticks);
  destination = target.pose;
  has_target = true;
}

}  // namespace carom::physics
