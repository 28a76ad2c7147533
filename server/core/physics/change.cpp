#include "server/core/physics/change.h"

#include <type_traits>

#include "server/core/physics/world.h"

namespace carom::physics {
namespace {

struct ChangeApplier {
  [[nodiscard]] Slot SlotOf(ParticleId id) const { return *world.Find(id); }

  void operator()(const change::Spawn& it) const { world.Spawn(it.spec); }
  void operator()(const change::SpawnClouds& it) const { world.SpawnClouds(it.clouds); }
  void operator()(const change::Remove& it) const { world.Remove(SlotOf(it.particle)); }
  void operator()(const change::SetState& it) const { world.SetState(SlotOf(it.particle), it.state); }
  void operator()(const change::ApplyImpulse& it) const {
    world.ApplyImpulse(SlotOf(it.particle), it.impulse, it.offset);
  }
  void operator()(const change::SetBody& it) const { world.SetBody(SlotOf(it.particle), it.body); }
  void operator()(const change::AddEmitter& it) const { world.AddEmitter(it.emitter); }
  void operator()(const change::RemoveEmitter& it) const { world.RemoveEmitter(it.emitter); }
  void operator()(const change::SetParticleLimit& it) const { world.SetParticleLimit(it.limit); }
  void operator()(const change::AddCollider& it) const { world.AddCollider(it.made); }
  void operator()(const change::ReplaceCollider& it) const { world.ReplaceCollider(it.collider, it.made); }
  void operator()(const change::RefitCollider& it) const { world.RefitCollider(it.collider, it.made); }
  void operator()(const change::DriveAtVelocity& it) const {
    world.DriveCollider(it.collider, it.velocity, it.angular_velocity);
  }
  void operator()(const change::DriveToTarget& it) const { world.DriveCollider(it.collider, it.target); }
  void operator()(const change::DriveToGoal& it) const { world.DriveToGoal(it.collider, it.goal); }
  void operator()(const change::DriveMotor& it) const { world.DriveMotor(it.collider, it.drive); }
  void operator()(const change::RemoveCollider& it) const { world.RemoveCollider(it.collider); }
  void operator()(const change::SetJointVelocity& it) const {
    world.SetJointVelocity(it.collider, it.velocity);
  }
  void operator()(const change::SetEnvironment& it) const { world.SetEnvironment(it.environment); }
  void operator()(const change::HoldForce& it) const { world.HoldForce(it.held); }
  void operator()(const change::SetPairRule& it) const { world.SetPairRule(it.first, it.second, it.rule); }

  World& world;
};

}  // namespace

bool CanApply(const Change& change, const World& world) {
  const auto has_subject = [&]<class Kind>(const Kind& it) {
    if constexpr (requires { it.particle; }) {
      return world.Find(it.particle).has_value();
    } else if constexpr (std::is_same_v<Kind, change::DriveMotor> ||
                         std::is_same_v<Kind, change::SetJointVelocity>) {
      return world.colliders().contains(it.collider) &&
             world.colliders().at(it.collider).collider.joint.has_value();
    } else if constexpr (requires { it.collider; }) {
      return world.colliders().contains(it.collider);
    } else if constexpr (std::is_same_v<Kind, change::RemoveEmitter>) {
      return world.HasEmitter(it.emitter);
    } else {
      return true;
    }
  };
  return std::visit(has_subject, change);
}

void Apply(const Change& change, World& world) { std::visit(ChangeApplier{world}, change); }

}  // namespace carom::physics
