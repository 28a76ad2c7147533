#include "server/core/validation/validate_game.h"

#include <fmt/format.h>

#include <utility>

#include "server/core/physics/model/limits.h"
#include "server/core/validation/convert.h"
#include "server/core/validation/known_names.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate_parts.h"
#include "server/core/validation/validate_seats.h"

namespace carom {
namespace {

using physics::kMaxSpeed;

void CheckKey(std::string_view field, const std::string& key, const Checker& checker) {
  if (key.empty()) checker.Refuse(field, "has an empty key");
  checker.Name(field, key);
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
  if (lobby.min_to_continue() > lobby.min_players()) {
    checker.Refuse("min_to_continue", fmt::format("{} is more than min_players, {}", lobby.min_to_continue(),
                                                  lobby.min_players()));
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
  if (scene.has_script()) CheckScript(scene.script(), checker.In("script"));
  if (scene.seats().empty() && scene.rules().empty() && scene.script().groups().empty()) return;

  const Known known(scene);
  CheckSeats(scene, known);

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

void CheckChangeCounter(const v1::ChangeCounter& change, const Checker& checker) {
  checker.Name("name", change.name());
  if (!change.has_add() && !change.has_set()) checker.Refuse("", "needs either add or set");
  CheckCount("add", change.add(), checker);
  CheckCount("set", change.set(), checker);
}

void CheckScript(const v1::Script& script, const Checker& checker) {
  if (!script.file().empty())
    checker.Refuse("file", "is only for scene files, since the server opens none: send the source");
  if (script.source().size() > kMaxScriptBytes) {
    checker.Refuse("source",
                   fmt::format("has {} bytes, and the limit is {}", script.source().size(), kMaxScriptBytes));
  }
  checker.Entries("groups", script.groups_size(), physics::kMaxGroups);
  for (const std::string& group : script.groups()) checker.Name("groups", group);
  checker.Number("min_impulse", script.min_impulse(), 0, kMaxImpulse);
}

void CheckCamera(const v1::Camera& camera, const Checker& checker) {
  CheckPosition("position", camera.position(), checker);
  CheckPosition("target", camera.target(), checker);
  checker.Name("follow", camera.follow());
}

void CheckSetDisplay(const v1::SetDisplay& display, const Checker& checker) {
  checker.Text("status", display.status(), kMaxLineBytes);
  CheckCamera(display.camera(), checker.In("camera"));
  checker.Entries("card.rows", display.card().rows_size(), kMaxCardRows);
  for (int i = 0; i < display.card().rows_size(); ++i) {
    const Checker at = checker.In("card.rows", i);
    const auto& cells = display.card().rows(i).cells();
    at.Entries("cells", cells.size(), kMaxCardColumns);
    for (const std::string& cell : cells) at.Name("cells", cell);
  }
}

void CheckEndRound(const v1::EndRound& end, const Checker& checker) {
  checker.Name("winner", end.winner());
  checker.Number("restart_after", end.restart_after(), 0, physics::kMaxLifetime);
}

}  // namespace carom
