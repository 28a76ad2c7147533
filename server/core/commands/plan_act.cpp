#include "server/core/commands/plan_act.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "server/core/commands/plan_particles.h"
#include "server/core/commands/plan_setting.h"
#include "server/core/physics/queries.h"
#include "server/core/validation/convert.h"

namespace carom {
namespace {

using prediction::FirstTickFrom;

constexpr double kDefaultActRate = 1;
constexpr double kDefaultMessageRate = 5;
constexpr double kDefaultPreviewSeconds = 1;

// The index of the first right whose key is `wanted`. An empty key matches any.
std::optional<int> IndexOfRight(const auto& rights, const std::string& wanted, const auto& key_of) {
  for (int i = 0; i < rights.size(); ++i) {
    if (wanted.empty() || key_of(rights[i]) == wanted) return i;
  }
  return std::nullopt;
}

// Takes rights that have a group, and a function that gives the number of a group's name, if it has one.
std::optional<int> IndexOfGroup(const auto& rights, physics::Group group, const auto& number_of) {
  for (int i = 0; i < rights.size(); ++i) {
    if (number_of(GroupName(rights[i].group())) == group) return i;
  }
  return std::nullopt;
}

std::string SpawnedGroup(const v1::SpawnRight& right) { return GroupName(right.particle().group()); }

double RateOf(const auto& right, double fallback = kDefaultActRate) {
  return right.has_rate() ? right.rate() : fallback;
}

// One act of one seat. Each public method throws a StatusError.
class Actor {
 public:
  // `allowed` may be null. It gets the intent as it is carried out.
  Actor(PlanDraft& draft, int seat, Checker checker, v1::Intent* allowed)
      : draft_(draft),
        round_(draft.plan.catalog.round),
        index_(seat),
        seat_(draft.scene.game->seats()[seat]),
        checker_(std::move(checker)),
        allowed_(allowed) {}

  v1::CommandResult Plan(const v1::Intent& intent) && {
    const v1::Rights& rights = round_.display->seats[index_].rights();
    if (round_.over && (intent.has_spawn() || intent.has_strike() || intent.has_place()))
      checker_.Refuse("", "the round is over", Code::kFailedPrecondition);
    switch (intent.kind_case()) {
      case v1::Intent::kMove:
        Move(intent.move(), Begin("move", rights.move(), "move that"));
        break;
      case v1::Intent::kDrive:
        Drive(intent.drive(), Begin("drive", rights.move(), "move that"));
        break;
      case v1::Intent::kSpawn:
        Spawn(intent.spawn(), Begin("spawn", rights.spawn(), "throw"));
        break;
      case v1::Intent::kStrike:
        Strike(intent.strike(), Begin("strike", rights.strike(), "strike"));
        break;
      case v1::Intent::kPlace:
        Place(intent.place(), Begin("place", rights.place(), "place a ball"));
        break;
      case v1::Intent::kSteer:
        Steer(intent.steer(), Begin("steer", rights.steer(), "steer"));
        break;
      case v1::Intent::kMessage:
        Send(intent.message(), Begin("message", rights.message(), "do that"));
        break;
      case v1::Intent::KIND_NOT_SET:
        break;
    }
    result_.set_limited(limited_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] Checker Begin(std::string_view field, bool is_on, std::string_view verb) const {
    if (!is_on) checker_.Refuse(field, fmt::format("you may not {} now", verb), Code::kFailedPrecondition);
    return checker_.In(field);
  }

  // Within, NoLongerThan and InPlane note if the result is not what was asked for.
  Vec3 Allow(const Vec3& wanted, const Vec3& allowed) {
    limited_ |= allowed != wanted;
    return allowed;
  }
  Vec3 Within(const Numbers& wanted, const v1::Region& region) {
    return Allow(ToVec3(wanted), Clamp(ToVec3(wanted), region));
  }
  Vec3 NoLongerThan(const Vec3& wanted, double most) {
    return Allow(wanted, prediction::NoLongerThan(wanted, most));
  }
  Vec3 InPlane(const Numbers& wanted, const Numbers& plane) {
    return Allow(ToVec3(wanted), prediction::InPlane(ToVec3(wanted), ToDirection(plane)));
  }

  static int FindRight(const auto& rights, const std::string& wanted, const auto& key_of,
                       std::string_view verb, std::string_view field, const Checker& at) {
    if (const std::optional<int> index = IndexOfRight(rights, wanted, key_of)) return *index;
    at.Refuse(field, fmt::format("the seat may not {} {}", verb, wanted.empty() ? "anything" : Quote(wanted)),
              Code::kPermissionDenied);
  }

  [[nodiscard]] int FindRightTo(std::uint64_t particle, const auto& rights, std::string_view verb,
                                const Checker& at) const {
    draft_.RequireParticle(particle, at.In("particle"));
    const auto number_of = [&](const std::string& name) {
      const physics::Group* group = draft_.plan.catalog.groups.Find(name);
      return group == nullptr ? std::nullopt : std::optional(*group);
    };
    if (const auto index = IndexOfGroup(rights, *draft_.particles.GroupOf(particle), number_of))
      return *index;
    at.Refuse("particle", fmt::format("the seat may not {} particle {}", verb, particle),
              Code::kPermissionDenied);
  }

  // No action has run yet, so the slot shows the particle as it was before the batch.
  [[nodiscard]] physics::Slot SlotBefore(std::uint64_t particle, const Checker& at) const {
    const std::optional<physics::Slot> slot = draft_.world.Find(physics::ParticleId{particle});
    if (draft_.plan.result.reset || !slot)
      at.Refuse("particle", "is new in this batch: act on it in the next", Code::kFailedPrecondition);
    return *slot;
  }

  void RequireRest(const Checker& at) const {
    const physics::World& world = draft_.world;
    bool moves = round_.in_motion;
    // A command may have set a ball going since the latest tick.
    for (physics::Slot slot = 0; !moves && slot < world.slot_count(); ++slot)
      moves = world.IsOccupied(slot) && world.StateOf(slot).velocity != Vec3{0};
    if (moves) at.Refuse("", "wait until the balls have stopped", Code::kFailedPrecondition);
  }

  // `right` counts among those of the seat that have a rate.
  void UseRight(int right, double rate, const Checker& at) {
    double& ready_at = round_.ready_at[draft_.scene.game->FirstRightOf(index_) + right];
    const auto now = static_cast<double>(draft_.tick());
    if (now < FirstTickFrom(ready_at)) {
      at.Refuse("", fmt::format("the seat may do this only {:g} times a second", rate),
                Code::kResourceExhausted);
    }
    ready_at = std::max(ready_at, now) + draft_.scene.tick_rate / rate;
  }

  // Also makes that collider the result's.
  const v1::Control& FindControl(const std::string& name, const Checker& at) {
    const v1::Control& control = seat_.colliders(
        FindRight(seat_.colliders(), name, std::mem_fn(&v1::Control::name), "move", "collider", at));
    const std::uint32_t* id = draft_.plan.catalog.collider_names.Find(control.name());
    if (id == nullptr) at.Refuse("collider", Quote(control.name()) + " has been removed", Code::kNotFound);
    RequireDrivable(*draft_.plan.catalog.colliders.Find(*id), "collider", at);
    result_.set_collider(*id);
    return control;
  }

  [[nodiscard]] Vec3 PositionOf(physics::ColliderId collider) const {
    const bool is_new = draft_.plan.result.reset || collider >= draft_.world.next_collider_id();
    return is_new
               ? ToVec3(draft_.plan.catalog.colliders.Find(static_cast<std::uint32_t>(collider))->position())
               : draft_.world.SteadyMotionOf(collider).pose.position();
  }

  void Move(const v1::MoveIntent& move, const Checker& at) {
    const v1::Control& control = FindControl(move.collider(), at);
    const auto aim = [&](const Numbers& wanted, double speed,
                         const v1::Region& region) -> std::optional<Vec3> {
      if (!wanted.empty() && speed > 0) return Within(wanted, region);
      limited_ |= !wanted.empty();
      return std::nullopt;
    };
    const physics::ColliderId collider{result_.collider()};
    const std::optional<Vec3> position = aim(move.position(), control.max_speed(), control.region());
    const std::optional<Vec3> rotation =
        aim(move.rotation(), control.max_angular_speed(), control.rotation());
    if (allowed_ != nullptr) {
      v1::MoveIntent& allowed = *allowed_->mutable_move();
      allowed.set_collider(control.name());
      SetVector(*allowed.mutable_position(), position ? *position : PositionOf(collider));
      rotation ? SetVector(*allowed.mutable_rotation(), *rotation) : allowed.clear_rotation();
    }
    // Moves are by far the commonest command, so they go to the world without a message in between.
    const physics::Goal goal{position, rotation, move.seconds(), control.max_speed(),
                             control.max_angular_speed()};
    draft_.plan.actions.emplace_back(
        [collider, goal](physics::World& world) { world.DriveToGoal(collider, goal); });
  }

  void Drive(const v1::DriveIntent& drive, const Checker& at) {
    const v1::Control& control = FindControl(drive.collider(), at);
    const v1::Collider& part = *draft_.plan.catalog.colliders.Find(result_.collider());
    if (!part.has_hinge() && !part.has_slider())
      at.Refuse("collider", Quote(control.name()) + " has no hinge or slider", Code::kFailedPrecondition);
    // A joint's position does not say whether the pose is within a region.
    const v1::Region& region = part.has_hinge() ? control.rotation() : control.region();
    if (!region.min().empty() || !region.max().empty()) {
      at.Refuse("collider",
                "the seat holds " + Quote(control.name()) + " to a region, so it may only move it",
                Code::kPermissionDenied);
    }
    const double most = part.has_hinge() ? control.max_angular_speed() : control.max_speed();
    const physics::MotorDrive motor = prediction::LimitDrive(
        drive.has_to() ? std::optional(drive.to()) : std::nullopt, drive.speed(), part.has_hinge(), most);
    limited_ = std::abs(drive.speed()) > most;
    if (allowed_ != nullptr) {
      allowed_->mutable_drive()->set_collider(control.name());
      allowed_->mutable_drive()->set_speed(motor.speed);
    }
    draft_.plan.actions.emplace_back([collider = physics::ColliderId{result_.collider()},
                                      motor](physics::World& world) { world.DriveMotor(collider, motor); });
  }

  void Spawn(const v1::SpawnIntent& intent, const Checker& at) {
    const int index = FindRight(seat_.spawns(), intent.group(), SpawnedGroup, "spawn", "group", at);
    const v1::SpawnRight& right = seat_.spawns(index);
    UseRight(index, RateOf(right), at);

    v1::Spawn& spawn = *draft_.plan.derived.emplace_back().mutable_spawn();
    spawn = right.particle();
    if (!intent.position().empty() && right.has_region()) {
      SetVector(*spawn.mutable_position(), Within(intent.position(), right.region()));
    } else if (!intent.position().empty()) {
      limited_ = ToVec3(intent.position()) != ToVec3(spawn.position());
    }
    const Vec3 added = NoLongerThan(ToVec3(intent.velocity()), right.max_speed());
    SetVector(*spawn.mutable_velocity(), ToVec3(spawn.velocity()) + added);
    if (allowed_ != nullptr) {
      v1::SpawnIntent& allowed = *allowed_->mutable_spawn();
      allowed.set_group(SpawnedGroup(right));
      SetVector(*allowed.mutable_position(), ToVec3(spawn.position()));
      SetVector(*allowed.mutable_velocity(), added);
    }
    result_ = PlanSpawn(draft_, spawn, at);
  }

  void Strike(const v1::StrikeIntent& intent, const Checker& at) {
    const int index = FindRightTo(intent.particle(), seat_.strikes(), "strike", at);
    const v1::StrikeRight& right = seat_.strikes(index);
    // Only a right with neither of these may strike a ball that the same batch has spawned.
    const std::optional<physics::Slot> slot = right.has_region() || right.has_max_offset()
                                                  ? SlotBefore(intent.particle(), at)
                                                  : draft_.world.Find(physics::ParticleId{intent.particle()});
    const Vec3 centre = slot ? draft_.world.StateOf(*slot).position : Vec3{0};
    if (Clamp(centre, right.region()) != centre) {
      at.Refuse("particle", fmt::format("particle {} is outside the seat's region", intent.particle()),
                Code::kPermissionDenied);
    }
    if (right.at_rest()) RequireRest(at);
    UseRight(seat_.spawns_size() + index, RateOf(right), at);

    const Vec3 push = NoLongerThan(InPlane(intent.impulse(), right.plane()), right.max_impulse());
    const double radius = slot ? draft_.world.BodyOf(*slot).radius : 0;
    const Vec3 offset = right.has_max_offset()
                            ? NoLongerThan(ToVec3(intent.offset()), right.max_offset() * radius)
                            : ToVec3(intent.offset());
    v1::ApplyImpulse& impulse = *draft_.plan.derived.emplace_back().mutable_impulse();
    impulse.set_id(intent.particle());
    SetVector(*impulse.mutable_impulse(), push);
    SetVector(*impulse.mutable_offset(), offset);
    PlanApplyImpulse(draft_, impulse, at);
    round_.in_motion = true;
    if (allowed_ != nullptr) {
      *allowed_->mutable_strike()->mutable_impulse() = impulse.impulse();
      *allowed_->mutable_strike()->mutable_offset() = impulse.offset();
    }

    v1::Event event = MakeEvent(v1::Event::STRIKE);
    event.set_particle(intent.particle());
    event.set_impulse(glm::length(push));
    SetVector(*event.mutable_normal(), event.impulse() > 0 ? push / event.impulse() : Vec3{0});
    SetVector(*event.mutable_position(), centre + geometry::Shortened(offset, radius));
    draft_.Announce(std::move(event), GroupName(right.group()));
  }

  void Place(const v1::PlaceIntent& intent, const Checker& at) {
    const v1::PlaceRight& right = seat_.places(FindRightTo(intent.particle(), seat_.places(), "place", at));
    const physics::Body body = draft_.world.BodyOf(SlotBefore(intent.particle(), at));
    if (right.at_rest()) RequireRest(at);
    const Vec3 position = Within(intent.position(), right.region());
    if (physics::Queries(draft_.world)
            .IsBlocked(position, body.radius * (1 - prediction::kPlacedOverlap), body.group,
                       physics::ParticleId{intent.particle()}))
      at.Refuse("position", "there is no room for the ball there", Code::kFailedPrecondition);

    v1::SetState& state = *draft_.plan.derived.emplace_back().mutable_set_state();
    state.set_id(intent.particle());
    SetVector(*state.mutable_position(), position);
    SetVector(*state.mutable_velocity(), Vec3{0});
    SetVector(*state.mutable_spin(), Vec3{0});
    PlanSetState(draft_, state, at);
    if (allowed_ != nullptr) *allowed_->mutable_place()->mutable_position() = state.position();
  }

  void Steer(const v1::SteerIntent& intent, const Checker& at) {
    const auto group_of = [](const v1::SteerRight& right) { return GroupName(right.group()); };
    const v1::SteerRight& right =
        seat_.steers(FindRight(seat_.steers(), intent.group(), group_of, "steer", "group", at));
    const Vec3 force = NoLongerThan(InPlane(intent.force(), right.plane()), right.max_force());
    const Vec3 torque = NoLongerThan(ToVec3(intent.torque()), right.max_torque());
    PlanHoldForce(draft_, {draft_.UseGroup(right.group(), at), force, torque});
    if (allowed_ == nullptr) return;
    v1::SteerIntent& allowed = *allowed_->mutable_steer();
    allowed.set_group(group_of(right));
    SetVector(*allowed.mutable_force(), force);
    SetVector(*allowed.mutable_torque(), torque);
  }

  void Send(const std::string& text, const Checker& at) {
    if (!seat_.has_messages()) at.Refuse("", "the seat may not send messages", Code::kPermissionDenied);
    UseRight(seat_.spawns_size() + seat_.strikes_size(), RateOf(seat_.messages(), kDefaultMessageRate), at);
    v1::Event event = MakeEvent(v1::Event::MESSAGE);
    event.set_text(text);
    draft_.Announce(std::move(event));
  }

  [[nodiscard]] v1::Event MakeEvent(v1::Event::Type type) const {
    v1::Event event;
    event.set_type(type);
    event.set_seat(seat_.name());
    return event;
  }

  PlanDraft& draft_;
  Round& round_;
  const int index_;
  const v1::Seat& seat_;
  const Checker checker_;
  v1::Intent* const allowed_;
  v1::CommandResult result_;
  bool limited_ = false;
};

// Its place as Actor::UseRight counts them, and its rate.
std::optional<std::pair<int, double>> RatedRightOf(const v1::Intent& intent, const v1::Seat& seat,
                                                   const Catalog& catalog, const physics::World& world) {
  if (intent.has_spawn()) {
    const std::optional<int> index = IndexOfRight(seat.spawns(), intent.spawn().group(), SpawnedGroup);
    return index ? std::optional(std::pair{*index, RateOf(seat.spawns(*index))}) : std::nullopt;
  }
  if (intent.has_message() && seat.has_messages())
    return std::pair{seat.spawns_size() + seat.strikes_size(), RateOf(seat.messages(), kDefaultMessageRate)};
  const std::optional<physics::Slot> slot =
      intent.has_strike() ? world.Find(physics::ParticleId{intent.strike().particle()}) : std::nullopt;
  if (!slot) return std::nullopt;
  const std::optional<int> index =
      IndexOfGroup(seat.strikes(), world.BodyOf(*slot).group, [&](const std::string& name) {
        const auto group = catalog.groups.find(name);
        return group == catalog.groups.end() ? std::nullopt : std::optional(group->second);
      });
  return index ? std::optional(std::pair{seat.spawns_size() + *index, RateOf(seat.strikes(*index))})
               : std::nullopt;
}

}  // namespace

v1::CommandResult PlanAct(PlanDraft& draft, const v1::Act& act, const Checker& checker) {
  v1::Intent* allowed =
      draft.plan.catalog.script.program ? (draft.plan.allowed_acts[&act] = act).mutable_intent() : nullptr;
  return Actor(draft, draft.RequireSeat(act.seat(), checker), checker.In("intent"), allowed)
      .Plan(act.intent());
}

prediction::SeatRights RightsOf(int index, const Game& game, const Catalog& catalog, double tick_rate) {
  const v1::Seat& seat = game.seats()[index];
  const Round& round = catalog.round;
  const v1::Rights& on = round.display->seats[index].rights();
  const auto region_of = [](const v1::Region& region) {
    return prediction::Region{ToVec3(region.min(), Vec3{-geometry::kInfinity}),
                              ToVec3(region.max(), Vec3{geometry::kInfinity})};
  };
  // A group that nothing has used yet gets a number that none has.
  const auto group_of = [&](const std::string& name) {
    const auto found = catalog.groups.find(GroupName(name));
    return found == catalog.groups.end() ? physics::Group{physics::kMaxGroups} : found->second;
  };
  const auto rate_of = [&](const auto& right, int place) {
    return prediction::Rate{tick_rate / RateOf(right), round.ready_at[game.FirstRightOf(index) + place]};
  };

  prediction::SeatRights rights;
  for (int i = 0; on.move() && i < seat.colliders_size(); ++i) {
    const v1::Control& control = seat.colliders(i);
    const auto id = catalog.collider_names.find(control.name());
    const bool is_drivable =
        id != catalog.collider_names.end() && !LacksMotor(catalog.colliders.at(id->second));
    rights.moves.push_back({control.name(), physics::ColliderId{is_drivable ? id->second : 0},
                            control.max_speed(), region_of(control.region()), control.max_angular_speed(),
                            region_of(control.rotation())});
  }
  for (int i = 0; on.steer() && i < seat.steers_size(); ++i) {
    const v1::SteerRight& right = seat.steers(i);
    rights.steers.push_back({GroupName(right.group()), group_of(right.group()), right.max_force(),
                             right.max_torque(), ToDirection(right.plane())});
  }
  if (round.over) return rights;
  for (int i = 0; on.spawn() && i < seat.spawns_size(); ++i) {
    const v1::SpawnRight& right = seat.spawns(i);
    rights.spawns.push_back({SpawnedGroup(right),
                             ToParticleSpec(right.particle(), group_of(right.particle().group())),
                             right.has_region() ? std::optional(region_of(right.region())) : std::nullopt,
                             right.max_speed(), rate_of(right, i)});
  }
  for (int i = 0; on.strike() && i < seat.strikes_size(); ++i) {
    const v1::StrikeRight& right = seat.strikes(i);
    rights.strikes.push_back({group_of(right.group()), region_of(right.region()), right.max_impulse(),
                              ToDirection(right.plane()),
                              right.has_max_offset() ? std::optional(right.max_offset()) : std::nullopt,
                              right.at_rest(), right.has_preview() ? right.preview() : kDefaultPreviewSeconds,
                              rate_of(right, seat.spawns_size() + i)});
  }
  for (int i = 0; on.place() && i < seat.places_size(); ++i) {
    const v1::PlaceRight& right = seat.places(i);
    rights.places.push_back({group_of(right.group()), region_of(right.region()), right.at_rest()});
  }
  return rights;
}

RateForecast::RateForecast(const std::string& seat, const Game& game, const Catalog& catalog,
                           const physics::World& world)
    : seat_(game.seats()[game.FindSeat(seat).value()]), catalog_(catalog), world_(world) {
  const int index = game.FindSeat(seat).value();
  const auto first = catalog.round.ready_at.begin();
  ready_at_.assign(first + game.FirstRightOf(index), first + game.FirstRightOf(index + 1));
}

double RateForecast::Take(const v1::Intent& intent) {
  const auto right = RatedRightOf(intent, seat_, catalog_, world_);
  if (!right) return 0;
  // A script must hear of one strike before a strike by another right, or a turn could have two.
  if (intent.has_strike() && catalog_.script.program && struck_.value_or(right->first) != right->first)
    return 1;
  const auto now = static_cast<double>(world_.tick());
  double& ready_at = ready_at_[right->first];
  if (now < FirstTickFrom(ready_at)) return FirstTickFrom(ready_at) - now;
  ready_at = std::max(ready_at, now) + world_.tick_rate() / right->second;
  if (intent.has_strike()) struck_ = right->first;
  return 0;
}

}  // namespace carom
