#include "server/core/validation/validate_game.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "server/core/physics/model/limits.h"
#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate_parts.h"

namespace carom {
namespace {

using physics::kMaxCoordinate;
using physics::kMaxSpeed;
using Names = std::set<std::string>;

// What a scene's rules and seats may refer to. A name that is in none is taken for a typing error.
struct Known {
  explicit Known(const v1::Scene& scene) {
    for (const v1::Collider& collider : scene.colliders()) {
      colliders.emplace(collider.name(), &collider);
      groups.insert(GroupName(collider.group()));
    }
    for (const v1::Spawn& spawn : scene.particles()) groups.insert(GroupName(spawn.group()));
    for (const v1::Emitter& emitter : scene.emitters()) groups.insert(GroupName(emitter.particle().group()));
    for (const v1::Pair& pair : scene.pairs()) groups.insert(pair.groups().begin(), pair.groups().end());
    for (const v1::Seat& seat : scene.seats()) {
      for (const v1::SpawnRight& right : seat.spawns()) groups.insert(GroupName(right.particle().group()));
    }
    for (const v1::Counter& counter : scene.counters()) counters.emplace(counter.name(), counter.value());
  }

  const v1::Collider& Collider(std::string_view field, const std::string& name,
                               const Checker& checker) const {
    const auto found = colliders.find(name);
    if (name.empty() || found == colliders.end())
      checker.Refuse(field, "the scene has no collider named " + Quote(name));
    return *found->second;
  }

  void Group(std::string_view field, const std::string& name, const Checker& checker) const {
    if (groups.contains(GroupName(name))) return;
    checker.Refuse(field,
                   "the scene has no group " + Quote(name) + "; if a script brings it, name it in pairs");
  }

  std::int64_t StartOfCounter(const std::string& name, const Checker& checker) const {
    const auto found = counters.find(name);
    if (found == counters.end())
      checker.Refuse("counter", Quote(name) + " is not among the scene's counters");
    return found->second;
  }

  std::map<std::string, const v1::Collider*> colliders;
  Names groups{std::string(kDefaultGroupName)};
  std::map<std::string, std::int64_t> counters;
};

void RequireUniqueName(std::string_view field, const std::string& name, Names& taken,
                       const Checker& checker) {
  checker.Name(field, name);
  if (name.empty()) checker.Refuse(field, "is needed");
  if (!taken.insert(name).second) checker.Refuse(field, Quote(name) + " is given twice");
}

void CheckKey(std::string_view field, const std::string& key, const Checker& checker) {
  if (key.empty()) checker.Refuse(field, "has an empty key");
  checker.Name(field, key);
}

void CheckControl(const v1::Control& control, const Known& known, const Checker& checker) {
  const v1::Collider& collider = known.Collider("name", control.name(), checker);
  checker.Number("max_speed", control.max_speed(), 0, kMaxSpeed);
  checker.Number("max_angular_speed", control.max_angular_speed(), 0, physics::kMaxColliderSpin);
  if (control.max_speed() == 0 && control.max_angular_speed() == 0) {
    checker.Refuse("", "needs a max_speed or a max_angular_speed");
  }
  CheckRegion(control.region(), kMaxCoordinate, checker.In("region"));
  CheckRegion(control.rotation(), kMaxRotationDegrees, checker.In("rotation"));
  if ((collider.has_hinge() && !collider.hinge().has_motor()) ||
      (collider.has_slider() && !collider.slider().has_motor()))
    checker.Refuse("name", Quote(control.name()) + " has no motor for the seat to drive");
  // A malformed position is reported later, by the collider's own checks.
  if (!collider.position().empty() && collider.position_size() != 3) return;
  const Vec3 start = ToVec3(collider.position());
  if (Clamp(start, control.region()) != start)
    checker.Refuse("region", "does not hold the collider's position");
}

// Takes a SpawnRight or a StrikeRight.
void CheckRight(const auto& right, const Checker& checker) {
  CheckRegion(right.region(), kMaxCoordinate, checker.In("region"));
  if (right.has_rate()) checker.Number("rate", right.rate(), kMinActRate, kMaxActRate);
}

void CheckSpawnRight(const v1::SpawnRight& right, const Checker& checker) {
  CheckRight(right, checker);
  CheckSpawn(right.particle(), checker.In("particle"));
  if (IsCloud(right.particle())) checker.Refuse("particle", "must leave out count, spread, speed and seed");
  checker.Number("max_speed", right.max_speed(), 0,
                 kMaxSpeed - glm::length(ToVec3(right.particle().velocity())));
}

void CheckSeat(const v1::Seat& seat, const Known& known, Names& controlled, const Checker& checker) {
  checker.Entries("colliders", seat.colliders_size(), kMaxRightsOfKind);
  checker.Entries("spawns", seat.spawns_size(), kMaxRightsOfKind);
  checker.Entries("strikes", seat.strikes_size(), kMaxRightsOfKind);
  for (int i = 0; i < seat.colliders_size(); ++i) {
    CheckControl(seat.colliders(i), known, checker.In("colliders", i));
    RequireUniqueName("name", seat.colliders(i).name(), controlled, checker.In("colliders", i));
  }
  Names spawned;
  for (int i = 0; i < seat.spawns_size(); ++i) {
    CheckSpawnRight(seat.spawns(i), checker.In("spawns", i));
    RequireUniqueName("particle.group", GroupName(seat.spawns(i).particle().group()), spawned,
                      checker.In("spawns", i));
  }
  Names struck;
  for (int i = 0; i < seat.strikes_size(); ++i) {
    const v1::StrikeRight& right = seat.strikes(i);
    const Checker at = checker.In("strikes", i);
    CheckRight(right, at);
    known.Group("group", right.group(), at);
    RequireUniqueName("group", GroupName(right.group()), struck, at);
    at.Number("max_impulse", right.max_impulse(), 0, kMaxImpulse);
    if (right.max_impulse() == 0) at.Refuse("max_impulse", "is needed");
  }
  CheckPosition("camera.position", seat.camera().position(), checker);
  CheckPosition("camera.target", seat.camera().target(), checker);
}

void CheckEventTrigger(const v1::Trigger& when, const Known& known, const Checker& checker) {
  if (!v1::Trigger::Kind_IsValid(when.event())) {
    checker.Refuse("event",
                   fmt::format("{} is none of IMPACT, ENTER and EXIT", static_cast<int>(when.event())));
  }
  if (when.reaches() != 0) checker.Refuse("reaches", "needs a counter");
  known.Group("group", when.group(), checker);
  known.Group("other_group", when.other_group(), checker);
  checker.Number("min_impulse", when.min_impulse(), 0, kMaxImpulse);
  if (when.collider().empty()) return;
  const bool is_sensor = known.Collider("collider", when.collider(), checker).sensor();
  if (is_sensor == (when.event() == v1::Trigger::IMPACT)) {
    checker.Refuse("event", Quote(when.collider()) + (is_sensor ? " is a sensor, which has no impacts"
                                                                : " is no sensor, so it has only impacts"));
  }
}

void CheckCounterRule(const v1::Rule& rule, const Known& known, const Checker& checker) {
  const v1::Trigger& when = rule.when();
  const Checker at = checker.In("when");
  if (!when.group().empty() || !when.collider().empty() || !when.other_group().empty() ||
      when.min_impulse() != 0) {
    at.Refuse("", "with a counter, takes nothing but reaches");
  }
  CheckCount("reaches", when.reaches(), at);
  if (when.reaches() == known.StartOfCounter(when.counter(), at)) {
    at.Refuse("reaches", fmt::format("{} is what the counter starts with", when.reaches()));
  }
  if (rule.has_add() || rule.has_remove() || rule.has_respawn()) {
    checker.Refuse("", "a counter can only end the round");
  }
}

void CheckRule(const v1::Rule& rule, const Known& known, const Checker& checker) {
  const bool on_event = rule.when().event() != v1::Trigger::KIND_UNSPECIFIED;
  if (on_event != rule.when().counter().empty()) checker.Refuse("when", "needs either an event or a counter");
  if (!rule.has_add() && !rule.has_remove() && !rule.has_respawn() && !rule.has_end_round()) {
    checker.Refuse("", "needs something to do: add, remove, respawn or end_round");
  }
  if (rule.has_remove() && rule.has_respawn()) checker.Refuse("", "needs either remove or respawn, not both");
  if (on_event) {
    CheckEventTrigger(rule.when(), known, checker.In("when"));
  } else {
    CheckCounterRule(rule, known, checker);
  }
  if (rule.has_add()) known.StartOfCounter(rule.add().counter(), checker.In("add"));
  CheckCount("add.amount", rule.add().amount(), checker);
  checker.Number("remove.after", rule.remove().after(), 0, physics::kMaxLifetime);
  checker.Number("respawn.after", rule.respawn().after(), 0, physics::kMaxLifetime);
  CheckPosition("respawn.position", rule.respawn().position(), checker);
  checker.Magnitude("respawn.velocity", rule.respawn().velocity(), kMaxSpeed);
  CheckEndRound(rule.end_round(), checker.In("end_round"));
}

void CheckAdmission(const v1::Admission& lobby, int seats, const Checker& checker) {
  if (std::cmp_greater(lobby.min_players(), seats)) {
    checker.Refuse("min_players", fmt::format("{} is more than the {} seats", lobby.min_players(), seats));
  }
  if (lobby.has_grace()) checker.Number("grace", lobby.grace(), kMinWaitSeconds, kMaxGraceSeconds);
  if (!lobby.has_idle_timeout()) return;
  checker.Number("idle_timeout", lobby.idle_timeout(), kMinWaitSeconds, kMaxIdleSeconds);
}

}  // namespace

void ValidateGame(const v1::Scene& scene) {
  const Checker checker;
  CheckLabels(scene.labels());
  CheckMetadata("metadata", scene.metadata(), checker);
  checker.Entries("seats", scene.seats_size(), kMaxSeats);
  checker.Entries("counters", scene.counters_size(), kMaxCounters);
  checker.Entries("rules", scene.rules_size(), kMaxRules);
  CheckAdmission(scene.lobby(), scene.seats_size(), checker.In("lobby"));

  Names counters;
  for (int i = 0; i < scene.counters_size(); ++i) {
    const Checker at = checker.In("counters", i);
    RequireUniqueName("name", scene.counters(i).name(), counters, at);
    CheckCount("value", scene.counters(i).value(), at);
    at.Color("color", scene.counters(i).color());
  }
  if (scene.seats().empty() && scene.rules().empty()) return;

  const Known known(scene);
  Names seats;
  Names controlled;
  for (int i = 0; i < scene.seats_size(); ++i) {
    RequireUniqueName("name", scene.seats(i).name(), seats, checker.In("seats", i));
    CheckSeat(scene.seats(i), known, controlled, checker.In("seats", i));
  }
  for (int i = 0; i < scene.rules_size(); ++i) CheckRule(scene.rules(i), known, checker.In("rules", i));
}

void CheckLabels(const EntryMap& labels) {
  const Checker checker;
  checker.Entries("labels", labels.size(), kMaxLabels);
  for (const auto& [key, value] : labels) {
    CheckKey("labels", key, checker);
    checker.Name("labels", value);
  }
}

void CheckNamesInLooks(const v1::Scene& scene, const Checker& checker) {
  const Known known(scene);
  const v1::Looks& looks = scene.looks();
  for (int i = 0; i < looks.balls_size(); ++i)
    known.Group("group", looks.balls(i).group(), checker.In("balls", i));
  for (int i = 0; i < looks.models_size(); ++i) {
    const std::string& collider = looks.models(i).collider();
    if (!collider.empty()) known.Collider("collider", collider, checker.In("models", i));
  }
  for (int i = 0; i < looks.sounds_size(); ++i) {
    v1::Trigger when = looks.sounds(i).when();
    if (when.event() == v1::Trigger::KIND_UNSPECIFIED) when.set_event(v1::Trigger::IMPACT);
    CheckEventTrigger(when, known, checker.In("sounds", i).In("when"));
  }
}

void CheckMetadata(std::string_view field, const EntryMap& entries, const Checker& checker) {
  checker.Entries(field, entries.size(), kMaxMetadataEntries);
  for (const auto& [key, value] : entries) {
    CheckKey(field, key, checker);
    checker.Text(field, value, kMaxMetadataValueBytes);
  }
}

void CheckRegion(const v1::Region& region, double reach, const Checker& checker) {
  checker.Vector("min", region.min(), -reach, reach);
  checker.Vector("max", region.max(), -reach, reach);
  if (region.min().empty() || region.max().empty()) return;
  for (int axis = 0; axis < 3; ++axis) {
    if (region.min(axis) <= region.max(axis)) continue;
    checker.Refuse(
        "max", fmt::format("{} = {} is less than min's {}", "xyz"[axis], region.max(axis), region.min(axis)));
  }
}

void CheckCount(std::string_view field, std::int64_t value, const Checker& checker) {
  if (value >= -kMaxCount && value <= kMaxCount) return;
  checker.Refuse(field, fmt::format("{} is outside the range {} to {}", value, -kMaxCount, kMaxCount));
}

void CheckIntent(const v1::Intent& intent, const Checker& checker) {
  switch (intent.kind_case()) {
    case v1::Intent::kMove:
      checker.Name("move.collider", intent.move().collider());
      CheckPosition("move.position", intent.move().position(), checker);
      checker.Vector("move.rotation", intent.move().rotation(), -kMaxRotationDegrees, kMaxRotationDegrees);
      return checker.Number("move.seconds", intent.move().seconds(), 0, physics::kMaxLifetime);
    case v1::Intent::kSpawn:
      checker.Name("spawn.group", intent.spawn().group());
      CheckPosition("spawn.position", intent.spawn().position(), checker);
      return checker.Magnitude("spawn.velocity", intent.spawn().velocity(), kMaxSpeed);
    case v1::Intent::kStrike:
      CheckPosition("strike.offset", intent.strike().offset(), checker);
      return checker.Magnitude("strike.impulse", intent.strike().impulse(), kMaxImpulse);
    default:
    case v1::Intent::KIND_NOT_SET:
      checker.Refuse("", "is empty: it needs a move, a spawn or a strike");
  }
}

void CheckChangeCounter(const v1::ChangeCounter& change, const Checker& checker) {
  checker.Name("name", change.name());
  if (!change.has_add() && !change.has_set()) checker.Refuse("", "needs either add or set");
  CheckCount("add", change.add(), checker);
  CheckCount("set", change.set(), checker);
}

void CheckEndRound(const v1::EndRound& end, const Checker& checker) {
  checker.Name("winner", end.winner());
  checker.Number("restart_after", end.restart_after(), 0, physics::kMaxLifetime);
}

}  // namespace carom
