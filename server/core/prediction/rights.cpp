#include "server/core/prediction/rights.h"

#include <algorithm>
#include <numbers>

#include "server/core/physics/queries.h"
#include "server/core/physics/world_snapshot.h"

namespace carom::prediction {
namespace {

template <class Right>
const Right* RightNamed(const std::string& name, const std::vector<Right>& rights) {
  const auto found = name.empty() ? rights.begin() : std::ranges::find(rights, name, &Right::name);
  return found == rights.end() ? nullptr : &*found;
}

template <class Right>
const Right* RightTo(physics::ParticleId particle, const std::vector<Right>& rights,
                     const physics::World& world) {
  const std::optional<physics::Slot> slot = world.Find(particle);
  const auto found =
      slot ? std::ranges::find(rights, world.BodyOf(*slot).group, &Right::group) : rights.end();
  return found == rights.end() ? nullptr : &*found;
}

bool IsAnyBallMoving(const physics::World& world) {
  for (physics::Slot slot = 0; slot < world.slot_count(); ++slot) {
    if (world.IsOccupied(slot) && world.StateOf(slot).velocity != Vec3{0}) return true;
  }
  return false;
}

struct IntentResolver {
  using Result = std::optional<physics::Change>;

  Result operator()(const MoveIntent& move) const {
    const MoveRight* right = RightNamed(move.name, rights.moves);
    if (right == nullptr) return std::nullopt;
    physics::Goal goal{.seconds = move.seconds,
                       .max_speed = right->max_speed,
                       .max_angular_speed = right->max_angular_speed};
    if (move.position && right->max_speed > 0) goal.position = right->region.Clamp(*move.position);
    if (move.rotation && right->max_angular_speed > 0)
      goal.rotation_degrees = right->rotation.Clamp(*move.rotation);
    return physics::change::DriveToGoal{right->collider, goal};
  }

  Result operator()(const DriveIntent& drive) const {
    const MoveRight* right = RightNamed(drive.name, rights.moves);
    if (right == nullptr || !world.colliders().contains(right->collider)) return std::nullopt;
    const std::optional<physics::Joint>& joint = world.colliders().at(right->collider).collider.joint;
    if (!joint || (joint->turns() ? right->rotation : right->region).IsBounded()) return std::nullopt;
    const double most = joint->turns() ? right->max_angular_speed : right->max_speed;
    return physics::change::DriveMotor{right->collider,
                                       LimitDrive(drive.to, drive.speed, joint->turns(), most)};
  }

  Result operator()(const SpawnIntent& spawn) const {
    const SpawnRight* right = RightNamed(spawn.name, rights.spawns);
    if (right == nullptr) return std::nullopt;
    physics::ParticleSpec spec = right->particle;
    if (spawn.position && right->region) spec.state.position = right->region->Clamp(*spawn.position);
    spec.state.velocity += NoLongerThan(spawn.velocity, right->max_speed);
    return physics::change::Spawn{spec};
  }

  Result operator()(const StrikeIntent& strike) const {
    const StrikeRight* right = RightTo(strike.particle, rights.strikes, world);
    if (right == nullptr || (right->at_rest && IsAnyBallMoving(world))) return std::nullopt;
    const physics::Slot slot = *world.Find(strike.particle);
    if (const Vec3 centre = world.StateOf(slot).position; right->region.Clamp(centre) != centre)
      return std::nullopt;
    return physics::change::ApplyImpulse{
        strike.particle, NoLongerThan(InPlane(strike.impulse, right->plane), right->max_impulse),
        right->max_offset ? NoLongerThan(strike.offset, *right->max_offset * world.BodyOf(slot).radius)
                          : strike.offset};
  }

  Result operator()(const PlaceIntent& place) const {
    const PlaceRight* right = RightTo(place.particle, rights.places, world);
    if (right == nullptr || (right->at_rest && IsAnyBallMoving(world))) return std::nullopt;
    const physics::Body body = world.BodyOf(*world.Find(place.particle));
    const physics::change::SetState placing{place.particle,
                                            {.position = right->region.Clamp(place.position)}};
    if (!physics::IsWithinLimits(placing) ||
        physics::Queries(world).IsBlocked(placing.state.position, body.radius * (1 - kPlacedOverlap),
                                          body.group, place.particle))
      return std::nullopt;
    return placing;
  }

  Result operator()(const SteerIntent& steer) const {
    const SteerRight* right = RightNamed(steer.name, rights.steers);
    if (right == nullptr) return std::nullopt;
    return physics::change::HoldForce{{right->group,
                                       NoLongerThan(InPlane(steer.force, right->plane), right->max_force),
                                       NoLongerThan(steer.torque, right->max_torque)}};
  }

  const SeatRights& rights;
  const physics::World& world;
};

}  // namespace

physics::MotorDrive LimitDrive(std::optional<double> to, double speed, bool is_hinge, double most) {
  if (!to) return {std::clamp(speed, -most, most)};
  return {speed == 0 ? most : std::clamp(speed, -most, most), *to * (is_hinge ? std::numbers::pi / 180 : 1)};
}

const StrikeRight* RightToStrike(physics::ParticleId particle, const SeatRights& rights,
                                 const physics::World& world) {
  return RightTo(particle, rights.strikes, world);
}

const Rate* RateOf(const Intent& intent, const SeatRights& rights, const physics::World& world) {
  const auto rate_of = [](const auto* right) { return right == nullptr ? nullptr : &right->rate; };
  if (const auto* spawn = std::get_if<SpawnIntent>(&intent))
    return rate_of(RightNamed(spawn->name, rights.spawns));
  const auto* strike = std::get_if<StrikeIntent>(&intent);
  return strike == nullptr ? nullptr : rate_of(RightToStrike(strike->particle, rights, world));
}

std::optional<physics::Change> ChangeFor(const Intent& intent, const SeatRights& rights,
                                         const physics::World& world) {
  std::optional<physics::Change> change = std::visit(IntentResolver{rights, world}, intent);
  if (change && !(physics::IsWithinLimits(*change) && CanApply(*change, world))) change.reset();
  return change;
}

}  // namespace carom::prediction
