#include "server/core/simulation/script_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/core/queries/describe.h"
#include "server/core/validation/limits.h"

namespace carom {
namespace {

void AddProgress(const stored::ScriptState& state, Commands& commands) {
  commands.Add()->mutable_script_progress()->set_state(state.SerializeAsString());
}

bool IsAboutPresence(const stored::ScriptEvent& event) { return event.event().has_member(); }

}  // namespace

std::optional<physics::EventFilter> ScriptRunner::Request(const SessionView& session) {
  filter_.reset();
  if (!session.catalog.script.program || !ProgramOf(session).takes_events()) return filter_;
  filter_ = {.groups = session.catalog.GroupsNamed(source_->groups()), .min_impulse = source_->min_impulse()};
  return filter_;
}

void ScriptRunner::Deliver(const SessionView& session, bool has_come_to_rest, ScriptSlot& slot) {
  if (!filter_) return;
  const physics::World& world = session.world;
  const std::size_t before = slot.inbox.size();
  const auto passes = [&](const physics::Event& event) { return filter_->Passes(event); };
  if (const auto count = std::ranges::count_if(world.events().list, passes);
      std::cmp_greater(count, kMaxScriptEvents)) {
    failure_ =
        fmt::format("a tick has {} events for it, and the limit is {}: give it `groups` or a `min_impulse`",
                    count, kMaxScriptEvents);
  } else {
    for (const physics::Event& found : world.events().list) {
      if (!passes(found)) continue;
      stored::ScriptEvent event;
      DescribeEvent(found, world.tick(), *event.mutable_event());
      event.set_group(session.group_names[found.particle_group]);
      event.set_other_group(session.group_names[found.other_group]);
      if (event.event().collider() != 0)
        event.set_collider_name(session.catalog.colliders.at(event.event().collider()).name());
      slot.Post(std::move(event));
    }
  }
  if (has_come_to_rest) {
    stored::ScriptEvent event;
    event.mutable_event()->set_type(v1::Event::REST);
    event.mutable_event()->set_tick(world.tick());
    event.mutable_event()->set_time(static_cast<double>(world.tick()) / world.tick_rate());
    slot.Post(std::move(event));
  }
  delivered_ = slot.inbox.size() - before;
}

void ScriptRunner::Vet(const Batch& batch, const Plan& plan, const SessionView& session) {
  for (int i = 0; i < batch.commands.size(); ++i) {
    const v1::Command& command = batch.commands[i];
    if (command.has_set_script())
      KeepPrinted(
          script::Program(command.set_script().source(), session, batch.CheckerFor(i)).printed_at_top());
    if (!command.has_act() || !batch.script_lines.empty() || !session.catalog.script.program) continue;
    const auto allowed = plan.allowed_acts.find(&command.act());
    if (allowed == plan.allowed_acts.end() || !ProgramOf(session).vets_acts()) continue;
    std::optional<std::string> refusal;
    const script::Outcome outcome = program_->Vet(session, allowed->second, refusal);
    KeepPrinted(outcome.effects.printed);
    if (!outcome.failure.empty()) {
      failure_ = outcome.failure;
      refusal = "the script failed: " + outcome.failure;
    }
    if (refusal) batch.CheckerFor(i).Refuse("intent", *refusal, Code::kFailedPrecondition);
  }
}

bool ScriptRunner::IsBehind(const ScriptSlot& slot) const {
  if (!slot.program || !slot.state().failure().empty()) return false;
  return !failure_.empty() || !slot.state().started() || std::ranges::any_of(slot.inbox, IsAboutPresence);
}

BatchPtr ScriptRunner::Run(const SessionView& session, ScriptSlot& slot, MemoryPools& memory) {
  const bool has_journalled_events = slot.inbox.size() > std::exchange(delivered_, 0);
  const std::string failure = std::exchange(failure_, {});
  if (!slot.program) return nullptr;
  if (!failure.empty()) return RecordFailure(failure, slot, memory);
  const stored::ScriptState& state = slot.state();
  const bool has_due_timer = !state.timers().empty() && state.timers(0).at_tick() <= session.world.tick();
  if (state.started() && state.failure().empty() && slot.inbox.empty() && !has_due_timer) return nullptr;

  script::Outcome outcome = ProgramOf(session).Run(session);
  script::Effects& effects = outcome.effects;
  KeepPrinted(effects.printed);
  if (!outcome.failure.empty()) return RecordFailure(outcome.failure, slot, memory);
  if (!has_journalled_events && effects.commands.empty() &&
      effects.state.SerializeAsString() == state.SerializeAsString()) {
    slot.inbox.clear();
    return nullptr;
  }
  // The progress comes first, since it empties the inbox and the commands may post to that.
  Commands commands;
  AddProgress(effects.state, commands);
  for (v1::Command& command : effects.commands) *commands.Add() = std::move(command);
  effects.lines.insert(effects.lines.begin(), 0);
  return MakeScriptBatch(std::move(commands), std::move(effects.lines), memory);
}

BatchPtr ScriptRunner::RecordFailure(const std::string& failure, const ScriptSlot& slot,
                                     MemoryPools& memory) {
  stored::ScriptState state = slot.state();
  state.set_failure(failure);
  state.mutable_inbox()->Add(slot.inbox.begin(), slot.inbox.end());
  Commands commands;
  AddProgress(state, commands);
  return MakeServerBatch(std::move(commands), memory.held);
}

void ScriptRunner::Forget() {
  delivered_ = 0;
  failure_.clear();
}

const script::Program& ScriptRunner::ProgramOf(const SessionView& session) {
  const ScriptSlot& slot = session.catalog.script;
  if (source_ != slot.program) {
    source_ = nullptr;
    program_.emplace(slot.program->source(), session, Checker("script"));
    source_ = slot.program;
    if (!slot.is_replaced && !slot.state().started()) KeepPrinted(program_->printed_at_top());
  }
  return *program_;
}

void ScriptRunner::KeepPrinted(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    if (printed_.size() < 2 * kMaxPrintedLines) printed_.push_back(line);
  }
}

}  // namespace carom
