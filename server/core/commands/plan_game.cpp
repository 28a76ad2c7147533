#include "server/core/commands/plan_game.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "server/core/commands/plan_particles.h"
#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"

namespace carom {
namespace {

// A part that is given replaces the old one whole, and an unchanged one is not sent to viewers again.
template <class Part>
void Replace(Part& part, const Part& given, bool& changed) {
  changed |= part.SerializeAsString() != given.SerializeAsString();
  part = given;
}

void ReleaseSteering(PlanDraft& draft, int seat) {
  for (const v1::SteerRight& right : draft.scene.game->seats()[seat].steers()) {
    if (const physics::Group* group = draft.plan.catalog.groups.Find(GroupName(right.group())))
      PlanHoldForce(draft, {*group});
  }
}

// A motor that is on its way to a position goes on, as a moved collider does. Any other would run for ever.
void ReleaseMotors(PlanDraft& draft, int seat) {
  const CatalogDraft& catalog = draft.plan.catalog;
  for (const v1::Control& control : draft.scene.game->seats()[seat].colliders()) {
    const std::uint32_t* id = catalog.collider_names.Find(control.name());
    if (id == nullptr) continue;
    const v1::Collider& part = *catalog.colliders.Find(*id);
    if (!part.hinge().has_motor() && !part.slider().has_motor()) continue;
    const double speed = (part.has_hinge() ? part.hinge().motor() : part.slider().motor()).speed();
    draft.plan.actions.emplace_back([collider = physics::ColliderId{*id}, speed](physics::World& world) {
      const physics::JointState& joint = world.JointOf(collider);
      if (!joint.motor_target && joint.motor_speed != speed) world.DriveMotor(collider, {speed});
    });
  }
}

const v1::SetPlayers::Player* PlayerIn(const v1::SetPlayers& players, const std::string& seat) {
  const auto found =
      std::find_if(players.players().begin(), players.players().end(),
                   [&](const v1::SetPlayers::Player& player) { return player.seat() == seat; });
  return found == players.players().end() ? nullptr : &*found;
}

void PostPresence(PlanDraft& draft, v1::Event::Type type, const v1::SetPlayers::Player& player) {
  // A script that has yet to start will find the players in their seats.
  if (!draft.plan.catalog.script.state().started()) return;
  v1::Event event;
  event.set_type(type);
  event.set_seat(player.seat());
  v1::Member& member = *event.mutable_member();
  member.set_id(player.id());
  member.set_name(player.name());
  member.set_seat(player.seat());
  member.set_connected(type != v1::Event::LEFT && !player.away());
  draft.Post(std::move(event));
}

}  // namespace

void PlanChangeCounter(PlanDraft& draft, const v1::ChangeCounter& change, const Checker& checker) {
  const std::optional<int> counter = draft.scene.game->FindCounter(change.name());
  if (!counter) checker.Refuse("name", "there is no counter named " + Quote(change.name()), Code::kNotFound);
  Round& round = draft.plan.catalog.round;
  std::int64_t& value = round.counters[*counter];
  value = change.has_set() ? change.set() : AddToCount(value, change.add());
  if (round.over) return;
  if (const v1::Rule* rule = draft.scene.game->RuleReachedBy(*counter, value))
    PlanEndRound(draft, rule->end_round(), checker);
}

void PlanEndRound(PlanDraft& draft, const v1::EndRound& end, const Checker& checker) {
  Round& round = draft.plan.catalog.round;
  if (round.over) checker.Refuse("", "the round is over already", Code::kFailedPrecondition);
  round.over = true;
  round.winner = end.winner();
  if (end.has_restart_after()) {
    round.restart_at =
        draft.tick() + std::max<physics::Tick>(TicksIn(end.restart_after(), draft.scene.tick_rate), 1);
  }
  v1::Event event;
  event.set_type(v1::Event::ROUND_ENDED);
  *event.mutable_standing() = draft.scene.game->Describe(round);
  draft.Announce(std::move(event));
}

void PlanSetMetadata(PlanDraft& draft, const v1::SetMetadata& change, const Checker& checker) {
  auto& metadata = draft.plan.catalog.metadata;
  for (const auto& [key, value] : change.entries()) {
    if (value.empty()) {
      metadata.Erase(key);
    } else {
      metadata.Set(key, value);
    }
  }
  if (metadata.size() > kMaxMetadataEntries) RefuseMore("entries of metadata", kMaxMetadataEntries, checker);
}

void PlanChangeSeat(PlanDraft& draft, const v1::ChangeSeat& change, const Checker& checker) {
  Display display = *draft.plan.catalog.round.display;
  const int first = change.seat().empty() ? 0 : draft.RequireSeat(change.seat(), checker);
  const int end = change.seat().empty() ? static_cast<int>(display.seats.size()) : first + 1;
  bool changed = false;
  for (int index = first; index < end; ++index) {
    v1::ChangeSeat seat = display.seats[index];
    if (change.has_camera()) seat.clear_camera();
    seat.MergeFrom(change);
    seat.clear_seat();
    if (display.seats[index].rights().steer() && !seat.rights().steer()) ReleaseSteering(draft, index);
    if (display.seats[index].rights().move() && !seat.rights().move()) ReleaseMotors(draft, index);
    Replace(display.seats[index], seat, changed);
  }
  if (changed) draft.plan.catalog.round.display = std::make_shared<const Display>(std::move(display));
}

void PlanSetDisplay(PlanDraft& draft, const v1::SetDisplay& change) {
  Display display = *draft.plan.catalog.round.display;
  v1::SetDisplay all = display.all;
  if (change.has_camera()) all.clear_camera();
  if (change.has_card()) all.clear_card();
  all.MergeFrom(change);
  bool changed = false;
  Replace(display.all, all, changed);
  if (changed) draft.plan.catalog.round.display = std::make_shared<const Display>(std::move(display));
}

void PlanSetScript(PlanDraft& draft, const v1::Script& script) {
  ScriptSlot& slot = draft.plan.catalog.script;
  slot.is_replaced = true;
  slot.program = script.source().empty() ? nullptr : std::make_shared<const v1::Script>(script);
  if (!slot.program) slot.ClearState();
}

void PlanSetPlayers(PlanDraft& draft, const v1::SetPlayers& players, const Checker& checker) {
  for (int i = 0; i < players.players_size(); ++i)
    std::ignore = draft.RequireSeat(players.players(i).seat(), checker.In("players", i));
  ScriptSlot& slot = draft.plan.catalog.script;
  const auto& seats = draft.scene.game->seats();
  for (int seat = 0; seat < seats.size(); ++seat) {
    const v1::SetPlayers::Player* before = PlayerIn(slot.players(), seats[seat].name());
    const v1::SetPlayers::Player* now = PlayerIn(players, seats[seat].name());
    if (before != nullptr && now != nullptr && before->id() == now->id()) {
      if (before->away() == now->away()) continue;
      PostPresence(draft, now->away() ? v1::Event::DROPPED : v1::Event::RETURNED, *now);
      if (now->away()) ReleaseSteering(draft, seat);
      if (now->away()) ReleaseMotors(draft, seat);
      continue;
    }
    if (before != nullptr) PostPresence(draft, v1::Event::LEFT, *before);
    if (now != nullptr) PostPresence(draft, v1::Event::JOINED, *now);
    if (before != nullptr || now != nullptr) ReleaseSteering(draft, seat);
    if (before != nullptr) ReleaseMotors(draft, seat);
  }
  slot.shared_players = std::make_shared<const v1::SetPlayers>(players);
}

void PlanScriptProgress(PlanDraft& draft, const v1::ScriptProgress& progress, const Checker& checker) {
  stored::ScriptState state;
  if (!state.ParseFromString(progress.state())) checker.Refuse("state", "cannot be read");
  draft.plan.result.script_failure = state.failure();
  draft.plan.catalog.script.SetState(std::move(state));
}

void UseGroupsOfSeats(PlanDraft& draft) {
  for (const v1::Seat& seat : draft.scene.game->seats()) {
    for (const v1::SpawnRight& right : seat.spawns()) {
      const physics::Group group = draft.UseGroup(right.particle().group(), Checker("seats"));
      draft.UseRadius(ToParticleSpec(right.particle(), group).body.radius, "spawns", Checker("seats"));
    }
  }
}

}  // namespace carom
