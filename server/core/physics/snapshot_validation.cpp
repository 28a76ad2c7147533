// Checks a snapshot that comes from outside. Every comparison is written so that NaN fails it.

#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>

#include "server/core/physics/model/tolerances.h"
#include "server/core/physics/world_snapshot.h"

namespace carom::physics {
namespace {

using Error = std::optional<std::string>;

// Beyond what any run reaches, and far from where arithmetic overflows.
constexpr double kHuge = 1e60;
// The highest tick or id. It is half of what the live stream can carry, so that no run from there gets that
// far.
constexpr std::uint64_t kLastCount = std::uint64_t{1} << 51;
constexpr std::size_t kMaxWarmStarts = 1'000'000;

bool Within(double value, double least, double most) { return value >= least && value <= most; }

bool Within(const Vec3& v, double most) {
  // A little over, for a vector that was shortened to the limit or has just passed it.
  const double bound = 1.001 * most;
  return Within(v.x, -bound, bound) && Within(v.y, -bound, bound) && Within(v.z, -bound, bound);
}

bool IsValid(const Material& material) {
  return Within(material.restitution, 0, kMaxRestitution) && Within(material.friction, 0, kMaxFriction) &&
         Within(material.rolling_resistance, 0, kMaxFriction) &&
         Within(material.spinning_resistance, 0, kMaxFriction) && Within(material.diffuse, 0, 1) &&
         Within(material.tangential_restitution, 0, 1) && Within(material.kick, 0, kMaxSpeed) &&
         Within(material.temperature, 0, kMaxTemperature);
}

bool IsValid(const Body& body) {
  return Within(body.radius, kMinRadius, kMaxRadius) && Within(body.mass, kMinMass, kMaxMass) &&
         IsValid(body.material) && body.group < kMaxGroups &&
         (body.color <= 0xFFFFFF || body.color == kNoColor);
}

bool IsValid(const geometry::Pose& pose) {
  const glm::dmat3 square = pose.rotation() * glm::transpose(pose.rotation()) - glm::dmat3{1};
  return Within(pose.position(), kMaxCoordinate) && Within(square[0], 1e-9) && Within(square[1], 1e-9) &&
         Within(square[2], 1e-9);
}

bool IsValid(const Environment& air) {
  const auto valid_attractor = [](const Attractor& a) {
    return Within(a.position, kMaxCoordinate) && Within(a.strength, -kMaxAttraction, kMaxAttraction) &&
           Within(a.radius, kMinRadius, kMaxCoordinate);
  };
  const auto is_period = [](double length) {
    return length == 0 || Within(length, 4 * kMinRadius, 2 * kMaxCoordinate);
  };
  const auto valid_region = [](const WindRegion& r) {
    return Within(r.position, kMaxCoordinate) && Within(r.half_extents, kMaxCoordinate) &&
           Within(r.wind, kMaxSpeed);
  };
  return Within(air.gravity, kMaxGravity) && Within(air.wind, kMaxSpeed) && Within(air.drag, 0, kMaxDrag) &&
         Within(air.air_density, 0, kMaxAirDensity) && Within(air.drag_coefficient, 0, kMaxAirCoefficient) &&
         Within(air.lift_coefficient, 0, kMaxAirCoefficient) && Within(air.max_speed, 0, kMaxSpeed) &&
         Within(air.plane_lock, std::numeric_limits<double>::max() / 2) && is_period(air.period.x) &&
         is_period(air.period.y) && is_period(air.period.z) && air.attractors.size() <= kMaxFields &&
         air.wind_regions.size() <= kMaxFields && std::ranges::all_of(air.attractors, valid_attractor) &&
         std::ranges::all_of(air.wind_regions, valid_region);
}

bool AreValid(const std::vector<HeldForce>& forces) {
  const auto is_valid = [](const HeldForce& held) {
    return held.group < kMaxGroups && Within(held.force, kMaxForce) && Within(held.torque, kMaxForce);
  };
  return std::ranges::all_of(forces, is_valid) &&
         std::ranges::adjacent_find(forces, std::greater_equal(), &HeldForce::group) == forces.end();
}

bool IsValid(const JointState& state, const Joint& joint) {
  const double low = std::max(joint.low, -kHuge);
  const double high = std::min(joint.high, kHuge);
  return Within(state.position, low, high) && Within(state.velocity, -1.001 * kMaxSpeed, 1.001 * kMaxSpeed) &&
         Within(state.motor_speed, -1.001 * kMaxSpeed, 1.001 * kMaxSpeed) &&
         (!state.motor_target || (Within(*state.motor_target, low, high) && state.motor_speed >= 0)) &&
         Within(state.still_at, -kHuge, kHuge) && Within(state.still_seconds, 0, kHuge);
}

bool IsValid(const Joint& joint) {
  const auto is_quantity = [](double value) { return Within(value, 0, kMaxJointQuantity); };
  return joint.kind <= Joint::Kind::kSlider && Within(glm::length(joint.axis), 0.999, 1.001) &&
         Within(joint.inertia, kMinInertia, kMaxJointQuantity) && joint.low <= joint.high &&
         joint.low < kHuge && joint.high > -kHuge &&
         std::ranges::all_of(
             std::array{joint.stiffness, joint.damping, joint.friction, joint.motor_force, joint.mass},
             is_quantity) &&
         Within(Vec3{joint.rest, joint.motor_speed, 0}, kMaxCoordinate) &&
         Within(joint.centre_of_mass, kMaxCoordinate);
}

bool IsValid(const Collider& collider) {
  return collider.shape && IsValid(collider.pose) && IsValid(collider.material) &&
         collider.group < kMaxGroups && Within(collider.velocity, kMaxSpeed) &&
         Within(collider.angular_velocity, collider.joint ? kMaxSpeed : kMaxColliderSpin) &&
         Within(collider.belt_velocity, kMaxSpeed) && Within(collider.pivot, kMaxCoordinate) &&
         Within(collider.oscillation.amplitude, kMaxCoordinate) &&
         Within(collider.oscillation.frequency, 0, kMaxFrequency) &&
         Within(collider.oscillation.phase, 0, 1) && (!collider.joint || IsValid(*collider.joint));
}

bool IsValid(const PlacedCollider& placed, const WorldSnapshot& snapshot) {
  const Collider& collider = placed.collider;
  const bool moves = collider.velocity != Vec3{0} || collider.angular_velocity != Vec3{0} || collider.joint ||
                     collider.oscillation.IsActive();
  if (collider.joint && !IsValid(placed.joint, *collider.joint)) return false;
  if (!IsValid(collider) || !IsValid(placed.destination) || placed.since > snapshot.tick ||
      (moves && !placed.driven))
    return false;
  // A pivot, a joint or an oscillation may take it some way out of the world.
  const geometry::Pose pose = placed.MotionAt(snapshot.tick, 1 / snapshot.tick_rate).pose;
  const double range = collider.joint || collider.pivot != Vec3{0} || collider.oscillation.IsActive() ? 8 : 1;
  return IsValid(geometry::Pose::FromMatrix(pose.position() / range, pose.rotation()));
}

bool IsValid(const State& state) {
  // A seat's right may add its own speed to that of its particle.
  return Within(state.position, kMaxCoordinate) && Within(state.velocity, 2 * kMaxSpeed) &&
         Within(state.spin, kMaxSpin);
}

bool IsValid(const ParticleSpec& spec) {
  return IsValid(spec.body) && IsValid(spec.state) && Within(spec.lifetime, 0, kMaxLifetime);
}

bool IsValid(const Emitter& emitter) {
  return IsValid(emitter.particle) && Within(emitter.particle.state.velocity, kMaxSpeed) &&
         Within(emitter.rate, 0, kMaxEmitterRate) && Within(emitter.spread, kMaxCoordinate) &&
         Within(emitter.speed, 0, kMaxSpeed) &&
         Within(emitter.direction, std::numeric_limits<double>::max() / 2) && emitter.direction != Vec3{0} &&
         Within(emitter.cone_degrees, 0, 180);
}

bool IsValid(const PlacedEmitter& placed, const WorldSnapshot& snapshot) {
  const Emitter& emitter = placed.emitter;
  return IsValid(emitter) && Fits(emitter.particle.body.radius, snapshot.environment.period) &&
         placed.since <= snapshot.tick &&
         emitter.rate * static_cast<double>(snapshot.tick - placed.since) / snapshot.tick_rate < 0x1p62;
}

bool IsValid(Group first, Group second, const PairRule& rule) {
  return std::max(first, second) < kMaxGroups && rule.response <= Response::kAbsorb &&
         (!rule.material || IsValid(*rule.material));
}

// Takes a Target or a Goal.
bool HasValidPace(const auto& move) {
  return Within(move.seconds, 0, kMaxLifetime) && Within(move.max_speed, 0, kMaxSpeed) &&
         Within(move.max_angular_speed, 0, kMaxColliderSpin);
}

struct ChangeCheck {
  bool operator()(const change::Spawn& it) const { return IsValid(it.spec); }
  bool operator()(const change::SpawnClouds& it) const {
    return std::ranges::all_of(it.clouds, [](const CloudSpec& spec) {
      return IsValid(spec.particle) && spec.cloud.count <= kMaxParticles &&
             Within(spec.cloud.speed, 0, kMaxSpeed) && Within(spec.cloud.spread, kMaxCoordinate) &&
             spec.cloud.spread == glm::abs(spec.cloud.spread);
    });
  }
  bool operator()(const change::Remove& /*it*/) const { return true; }
  bool operator()(const change::SetState& it) const { return IsValid(it.state); }
  bool operator()(const change::ApplyImpulse& it) const {
    return Within(it.impulse, kHuge) && Within(it.offset, kMaxCoordinate);
  }
  bool operator()(const change::SetBody& it) const { return IsValid(it.body); }
  bool operator()(const change::AddEmitter& it) const { return IsValid(it.emitter); }
  bool operator()(const change::RemoveEmitter& /*it*/) const { return true; }
  bool operator()(const change::SetParticleLimit& it) const { return it.limit <= kMaxParticles; }
  bool operator()(const change::AddCollider& it) const { return IsValid(it.made); }
  bool operator()(const change::ReplaceCollider& it) const { return IsValid(it.made); }
  bool operator()(const change::RefitCollider& it) const { return IsValid(it.made); }
  bool operator()(const change::DriveAtVelocity& it) const {
    return Within(it.velocity, kMaxSpeed) && Within(it.angular_velocity, kMaxColliderSpin);
  }
  bool operator()(const change::DriveToTarget& it) const {
    return IsValid(it.target.pose) && HasValidPace(it.target);
  }
  bool operator()(const change::DriveToGoal& it) const {
    return Within(it.goal.position.value_or(Vec3{0}), kMaxCoordinate) &&
           Within(it.goal.rotation_degrees.value_or(Vec3{0}), kMaxCoordinate) && HasValidPace(it.goal);
  }
  bool operator()(const change::DriveMotor& it) const {
    return Within(it.drive.speed, it.drive.target ? 0 : -kMaxSpeed, kMaxSpeed) &&
           Within(it.drive.target.value_or(0), -kHuge, kHuge);
  }
  bool operator()(const change::RemoveCollider& /*it*/) const { return true; }
  bool operator()(const change::SetJointVelocity& it) const { return Within(Vec3{it.velocity}, kMaxSpeed); }
  bool operator()(const change::SetEnvironment& it) const { return IsValid(it.environment); }
  bool operator()(const change::HoldForce& it) const { return AreValid({it.held}); }
  bool operator()(const change::SetPairRule& it) const { return IsValid(it.first, it.second, it.rule); }
};

class ParticleCheck {
 public:
  explicit ParticleCheck(const WorldSnapshot& snapshot)
      : snapshot_(snapshot), tick_seconds_(1 / snapshot.tick_rate) {
    for (const auto& [id, placed] : snapshot.colliders) by_index_.push_back(&placed);
  }

  [[nodiscard]] const char* Validate(const ParticleSnapshot& particle) const {
    if (!IsValid(particle.body) || !Within(particle.spin, kHuge)) return "its body is out of range";
    if (particle.expiry <= snapshot_.tick) return "its lifetime is over";
    if (!Fits(particle.body.radius, snapshot_.environment.period))
      return "it is too wide for the periodic space";
    if (!IsValidPath(particle.path)) return "its path is out of range";
    if (!IsValidSegment(particle)) return "its next contact does not fit its path or the colliders";
    if (particle.extras && !AreValidExtras(*particle.extras, particle.path.motion))
      return "its contacts are out of range";
    return nullptr;
  }

 private:
  [[nodiscard]] bool IsValidPath(const Path& path) const {
    if (path.tick > snapshot_.tick || (path.tick == snapshot_.tick && path.offset != 0)) return false;
    if (IsStill(path.motion) && (path.arc.velocity != Vec3{0} || path.arc.acceleration != Vec3{0}))
      return false;
    return path.motion <= Motion::kPiled && Within(path.offset, 0, tick_seconds_) &&
           Within(path.arc.position, 2 * kMaxCoordinate) && Within(path.arc.velocity, 1e3 * kMaxSpeed) &&
           Within(path.arc.acceleration, kHuge);
  }

  // Pending work may still refer to a collider that has been removed.
  [[nodiscard]] bool IsKnown(ColliderId id) const {
    return snapshot_.colliders.contains(id) ||
           (snapshot_.collider_index_is_stale && snapshot_.disturbed.contains(id));
  }

  [[nodiscard]] bool IsValidSegment(const ParticleSnapshot& particle) const {
    const auto& [path, segment] = std::tie(particle.path, particle.segment);
    if (segment.ending >= SegmentEnding::kSubstep ||
        (segment.stuck_to != ColliderId{} && !IsKnown(segment.stuck_to)))
      return false;
    if (path.motion == Motion::kStuck && segment.stuck_to == ColliderId{}) return false;
    if (path.motion == Motion::kPiled && segment.stuck_to != ColliderId{}) return false;
    if (segment.duration == geometry::kInfinity)
      return IsStill(path.motion) && segment.ending == SegmentEnding::kUnknown;
    const double flown = static_cast<double>(snapshot_.tick - path.tick) * tick_seconds_ - path.offset;
    if (!Within(segment.duration, std::max(flown - 1e-6 * tick_seconds_, 0.0),
                (kHorizonTicks + 1) * tick_seconds_))
      return false;
    if (!Within(path.arc.PositionAt(flown), 1e3 * kMaxCoordinate) && !(snapshot_.environment.drag > 0))
      return false;
    if (!segment.NamesPiece() || snapshot_.collider_index_is_stale) return true;
    return segment.collider < by_index_.size() &&
           segment.piece < by_index_[segment.collider]->collider.shape->PieceCount();
  }

  [[nodiscard]] bool AreValidExtras(const ParticleExtras& extras, Motion motion) const {
    const auto all_known = [&](std::vector<ColliderId> ids) {
      std::ranges::sort(ids);
      return std::ranges::adjacent_find(ids) == ids.end() &&
             std::ranges::all_of(ids, [&](ColliderId id) { return IsKnown(id); });
    };
    const auto is_valid_warm_start = [](const WarmStartImpulse& warm_start) {
      return Within(warm_start.normal, 1) && Within(warm_start.load, 0, kHuge) &&
             Within(warm_start.friction, kHuge) && Within(warm_start.torque, kHuge);
    };
    return all_known(extras.pinched_by) && all_known(extras.sensors) &&
           extras.warm_starts.size() <= kMaxWarmStarts &&
           std::ranges::all_of(extras.warm_starts, is_valid_warm_start) && Within(extras.still_at, kHuge) &&
           Within(extras.wrapped_by, kHuge) && Within(extras.still_seconds, 0, kHuge) &&
           (extras.island == ParticleId{} || motion == Motion::kResting);
  }

  const WorldSnapshot& snapshot_;
  double tick_seconds_;
  std::vector<const PlacedCollider*> by_index_;
};

Error ValidateSlots(const WorldSnapshot& snapshot) {
  if (snapshot.slots.size() > kMaxParticles) return "it has too many particles";
  const ParticleCheck check(snapshot);
  boost::unordered_flat_set<ParticleId> ids;
  for (const ParticleSnapshot& particle : snapshot.slots) {
    if (particle.id == ParticleId{}) continue;
    const auto id = static_cast<std::uint64_t>(particle.id);
    const char* error = id < snapshot.next_particle_id && ids.insert(particle.id).second
                            ? check.Validate(particle)
                            : "its id is not its own";
    if (error != nullptr) return "particle " + std::to_string(id) + ": " + error;
  }
  std::vector<Slot> empty;
  for (Slot slot = 0; slot < snapshot.slots.size(); ++slot) {
    if (snapshot.slots[slot].id == ParticleId{}) empty.push_back(slot);
  }
  std::vector<Slot> listed = snapshot.free_slots;
  std::ranges::sort(listed);
  if (listed != empty) return "its free slots are not its empty ones";
  return std::nullopt;
}

}  // namespace

bool IsWithinLimits(const Change& change) { return std::visit(ChangeCheck{}, change); }

Error Validate(const WorldSnapshot& snapshot) {
  if (!Within(snapshot.tick_rate, kMinTickRate, kMaxTickRate) || snapshot.tick > kLastCount)
    return "its clock is out of range";
  if (!std::isfinite(snapshot.pile_substep) || snapshot.pile_substep < 0)
    return "its piles' substep is out of range";
  if (snapshot.next_particle_id == 0 || snapshot.next_particle_id > kLastCount ||
      snapshot.next_collider_id == 0 || snapshot.next_emitter_id == 0 ||
      snapshot.particle_limit > kMaxParticles) {
    return "its counts are out of range";
  }
  if (!IsValid(snapshot.environment) || !AreValid(snapshot.held_forces)) return "its forces are out of range";
  const auto is_finite = [](const ColliderImpulse& impulse) {
    return geometry::IsFinite(impulse.linear) && geometry::IsFinite(impulse.angular);
  };
  if (!std::ranges::all_of(snapshot.impulses.on_colliders, is_finite)) return "its impulses are out of range";
  if (snapshot.colliders.size() > kMaxColliders || snapshot.emitters.size() > kMaxEmitters)
    return "it has too many parts";
  for (const auto& [id, placed] : snapshot.colliders) {
    const auto number = static_cast<std::uint32_t>(id);
    if (number == 0 || number >= snapshot.next_collider_id || !IsValid(placed, snapshot)) {
      return "collider " + std::to_string(number) + " is out of range";
    }
  }
  for (const auto& [id, placed] : snapshot.emitters) {
    const auto number = static_cast<std::uint32_t>(id);
    if (number == 0 || number >= snapshot.next_emitter_id || !IsValid(placed, snapshot)) {
      return "emitter " + std::to_string(number) + " is out of range";
    }
  }
  for (const auto& [first, second, rule] : snapshot.rules) {
    if (!IsValid(first, second, rule)) return "a pair rule is out of range";
  }
  return ValidateSlots(snapshot);
}

}  // namespace carom::physics
