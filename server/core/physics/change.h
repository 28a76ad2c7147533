// Each way in which a World can be changed between its ticks, as plain data. A copy of a world that gets the
// same changes before the same ticks keeps the same bits.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "server/core/physics/model/types.h"

namespace carom::physics {

// Each stands for a call of World.
namespace change {

struct Spawn {
  ParticleSpec spec;
};
struct SpawnClouds {
  std::vector<CloudSpec> clouds;
};
struct Remove {
  ParticleId particle{};
};
struct SetState {
  ParticleId particle{};
  State state;
};
struct ApplyImpulse {
  ParticleId particle{};
  Vec3 impulse{0};
  Vec3 offset{0};
};
struct SetBody {
  ParticleId particle{};
  Body body;
};
struct AddEmitter {
  Emitter emitter;
};
struct RemoveEmitter {
  EmitterId emitter{};
};
struct SetParticleLimit {
  std::size_t limit = 0;
};
struct AddCollider {
  Collider made;
};
struct ReplaceCollider {
  ColliderId collider{};
  Collider made;
};
struct RefitCollider {
  ColliderId collider{};
  Collider made;
};
struct DriveAtVelocity {
  ColliderId collider{};
  Vec3 velocity{0};
  Vec3 angular_velocity{0};
};
struct DriveToTarget {
  ColliderId collider{};
  Target target;
};
struct DriveToGoal {
  ColliderId collider{};
  Goal goal;
};
struct DriveMotor {
  ColliderId collider{};
  MotorDrive drive;
};
struct RemoveCollider {
  ColliderId collider{};
};
struct SetJointVelocity {
  ColliderId collider{};
  double velocity = 0;
};
struct SetEnvironment {
  Environment environment;
};
struct HoldForce {
  HeldForce held;
};
struct SetPairRule {
  Group first = 0;
  Group second = 0;
  PairRule rule;
};

}  // namespace change

using Change =
    std::variant<change::Spawn, change::SpawnClouds, change::Remove, change::SetState, change::ApplyImpulse,
                 change::SetBody, change::AddEmitter, change::RemoveEmitter, change::SetParticleLimit,
                 change::AddCollider, change::ReplaceCollider, change::RefitCollider, change::DriveAtVelocity,
                 change::DriveToTarget, change::DriveToGoal, change::DriveMotor, change::RemoveCollider,
                 change::SetJointVelocity, change::SetEnvironment, change::HoldForce, change::SetPairRule>;

// Hears of all that happens to a world, in order. It must not throw, or call the world.
class ChangeListener {
 public:
  virtual ~ChangeListener() = default;

  virtual void OnChange(const Change& change) = 0;
  // A tick is complete.
  virtual void OnTick() = 0;
  // See World::Skip.
  virtual void OnSkip(Tick ticks) = 0;
};

class World;

// Whether the world has the particle, collider, part or emitter that the change is about.
[[nodiscard]] bool CanApply(const Change& change, const World& world);
void Apply(const Change& change, World& world);

}  // namespace carom::physics
