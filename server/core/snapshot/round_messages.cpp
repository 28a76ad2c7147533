#include "server/core/snapshot/round_messages.h"

#include <limits>
#include <memory>
#include <utility>

#include "server/core/validation/limits.h"
#include "server/core/validation/validate.h"
#include "server/core/validation/validate_game.h"
#include "server/core/validation/validate_parts.h"
#include "server/core/validation/validate_seats.h"

namespace carom {

namespace {

std::shared_ptr<const Display> LoadDisplay(const stored::Round& stored, Display display,
                                           const Checker& checker) {
  CheckSetDisplay(stored.display(), checker.In("display"));
  display.all = stored.display();
  if (!stored.seats().empty())
    checker.Count("seats", stored.seats_size(), display.seats.size(), display.seats.size());
  for (int i = 0; i < stored.seats_size(); ++i) {
    CheckChangeSeat(stored.seats(i), checker.In("seats", i));
    display.seats[i].MergeFrom(stored.seats(i));
  }
  return std::make_shared<const Display>(std::move(display));
}

}  // namespace

void StoreScript(const ScriptSlot& slot, stored::World& world) {
  if (slot.is_replaced) *world.mutable_script() = slot.program ? *slot.program : v1::Script();
  if (slot.shared_players) *world.mutable_players() = slot.players();
  if (!slot.program) return;
  *world.mutable_script_state() = slot.state();
  world.mutable_script_state()->mutable_inbox()->Add(slot.inbox.begin(), slot.inbox.end());
}

void LoadScript(const stored::World& world, const Game& game, ScriptSlot& slot) {
  CheckScript(world.script(), Checker("script"));
  CheckSetPlayers(world.players(), Checker("players"));
  slot.is_replaced = world.has_script();
  if (world.has_players()) slot.shared_players = std::make_shared<const v1::SetPlayers>(world.players());
  const v1::Script& script = slot.is_replaced ? world.script() : game.parts().script();
  if (script.source().empty()) return;
  slot.program = std::make_shared<const v1::Script>(script);

  const Checker checker("script_state");
  checker.Entries("timers", world.script_state().timers_size(), kMaxScriptTimers);
  for (const stored::ScriptTimer& timer : world.script_state().timers()) {
    if (timer.has_command()) ValidateTimedCommand(timer.command(), checker.In("timers"));
  }
  checker.Entries("inbox", world.script_state().inbox_size(), kMaxScriptInbox);
  slot.SetState(world.script_state());
  // With room for the timers and a failure.
  checker.Count("its size", slot.state().ByteSizeLong(), 0, 4 * kMaxScriptStateBytes);
}

void StoreRound(const SimulationState& state, stored::World& world) {
  const Round& round = state.catalog.round;
  stored::Round& stored = *world.mutable_round();
  stored.mutable_counters()->Add(round.counters.begin(), round.counters.end());
  stored.set_over(round.over);
  stored.set_winner(round.winner);
  if (round.restart_at) stored.set_restart_at(*round.restart_at);
  stored.mutable_ready_at()->Add(round.ready_at.begin(), round.ready_at.end());
  stored.mutable_deferred()->Add(state.deferred.begin(), state.deferred.end());
  stored.set_in_motion(round.in_motion);
  if (round.display->all.ByteSizeLong() > 0) *stored.mutable_display() = round.display->all;
  stored.mutable_seats()->Add(round.display->seats.begin(), round.display->seats.end());
  if (stored.ByteSizeLong() == 0) world.clear_round();
  world.mutable_metadata()->insert(state.catalog.metadata.begin(), state.catalog.metadata.end());
}

void LoadRound(const stored::World& world, const Game& game, SimulationState& state) {
  CheckMetadata("metadata", world.metadata(), Checker());
  state.catalog.metadata = {world.metadata().begin(), world.metadata().end()};

  const stored::Round& stored = world.round();
  const Checker checker("round");
  const Round first = game.FirstRound();
  checker.Count("counters", stored.counters_size(), first.counters.size(), first.counters.size());
  checker.Count("ready_at", stored.ready_at_size(), first.ready_at.size(), first.ready_at.size());
  for (const std::int64_t value : stored.counters()) CheckCount("counters", value, checker);
  for (const double tick : stored.ready_at())
    checker.Number("ready_at", tick, 0, std::numeric_limits<double>::max());
  checker.Name("winner", stored.winner());
  Round& round = state.catalog.round;
  round = {.counters = {stored.counters().begin(), stored.counters().end()},
           .over = stored.over(),
           .winner = stored.winner(),
           .ready_at = {stored.ready_at().begin(), stored.ready_at().end()},
           .display = LoadDisplay(stored, *first.display, checker),
           .in_motion = stored.in_motion()};
  if (stored.has_restart_at()) round.restart_at = stored.restart_at();

  checker.Entries("deferred", stored.deferred_size(), kMaxDeferred);
  for (const stored::Deferred& action : stored.deferred()) {
    CheckSpawn(action.spawn(), checker.In("deferred"));
    if (IsCloud(action.spawn())) checker.Refuse("deferred", "has a cloud");
  }
  state.deferred = {stored.deferred().begin(), stored.deferred().end()};
}

}  // namespace carom
