#include "server/core/queries/describe.h"

namespace carom {

// The protocol numbers them in the same order, from 1.
static_assert(v1::Event::IMPACT == 1 + static_cast<int>(physics::EventType::kImpact) &&
              v1::Event::PINCH == 1 + static_cast<int>(physics::EventType::kPinch));

v1::Particle::Motion ToMessage(physics::Motion motion) {
  switch (motion) {
    case physics::Motion::kSliding:
      return v1::Particle::SLIDING;
    case physics::Motion::kResting:
      return v1::Particle::RESTING;
    case physics::Motion::kStuck:
      return v1::Particle::STUCK;
    case physics::Motion::kPiled:
      return v1::Particle::PILED;
    case physics::Motion::kFree:
    case physics::Motion::kIntegrated:
      break;
  }
  return v1::Particle::FREE;
}

void DescribeEvent(const physics::Event& found, physics::Tick tick, v1::Event& event) {
  event.set_type(static_cast<v1::Event::Type>(1 + static_cast<int>(found.type)));
  event.set_time(found.time);
  event.set_tick(tick);
  event.set_particle(static_cast<std::uint64_t>(found.particle));
  event.set_collider(static_cast<std::uint32_t>(found.collider));
  event.set_other(static_cast<std::uint64_t>(found.other));
  if (found.triangle) event.set_triangle(*found.triangle);
  SetVector(*event.mutable_position(), found.position);
  SetVector(*event.mutable_normal(), found.normal);
  event.set_impulse(found.impulse);
}

v1::ColliderState DescribeCollider(std::uint32_t id, const physics::World& world, const Catalog& catalog) {
  const v1::Collider& collider = catalog.colliders.at(id);
  const geometry::MovingPose motion = world.MotionOf(physics::ColliderId{id});
  const geometry::Quaternion orientation = motion.pose.orientation();
  v1::ColliderState state;
  state.set_id(id);
  state.set_name(collider.name());
  SetVector(*state.mutable_position(), motion.pose.position());
  state.mutable_orientation()->Add(orientation.begin(), orientation.end());
  SetVector(*state.mutable_velocity(), motion.ShiftAt(0).velocity);
  SetVector(*state.mutable_angular_velocity(), motion.spin);
  const double position = world.JointOf(physics::ColliderId{id}).position;
  if (collider.has_hinge()) state.set_joint_position(position / kRadiansPerDegree);
  if (collider.has_slider()) state.set_joint_position(position);
  return state;
}

}  // namespace carom
