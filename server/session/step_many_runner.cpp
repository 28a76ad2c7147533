#include "server/session/step_many_runner.h"

#include <utility>

#include "server/core/base/assert.h"
#include "server/core/validation/limits.h"

namespace carom::server {

void StepManyRunner::Begin(StepManyTaskPtr task) {
  CAROM_ASSERT(!state_.step_many);
  const RequestKey& key = task->call->key();
  try {
    if (const std::optional<stored::Errand> earlier = state_.idempotency.FindStep(key)) {
      task->outcome = key.id == last_key_.id ? last_outcome_ : Loaded(*earlier, state_.memory.transit);
      state_.journal_buffer.HoldReplyUntilDurable(task->call->caller());
      return task->Observe(state_.simulation);
    }
    state_.journal_buffer.RequireWorking();
  } catch (const StatusError& refusal) {
    return task->Fail(refusal.status());
  }
  const v1::StepManyRequest& request = task->call->request();
  if (request.has_events()) task->events.emplace(request.events(), kMaxStepManyEvents, state_.memory.transit);
  state_.step_many = std::move(task);
}

std::optional<EventDemand> StepManyRunner::Continue() try {
  StepManyTask& task = *state_.step_many;
  if (!task.outcome.status.ok()) {
    End();
    return std::nullopt;
  }
  state_.RequirePaused();
  if (task.reset || task.commands) {
    batches_.Begin(std::exchange(task.reset ? task.reset : task.commands, nullptr));
    return std::nullopt;
  }
  if (task.next_acts < task.call->request().acts_size()) {
    BeginActs(task);
    return std::nullopt;
  }
  const bool over = state_.simulation.catalog().round.over;
  if (!task.was_over_at_start) task.was_over_at_start = over;
  if (task.ticks == 0 || (over && !*task.was_over_at_start)) {
    End();
    return std::nullopt;
  }
  if (!task.call->caller().is_open() && task.ticks > kTicksWorthFinishing)
    throw StatusError(Code::kAborted, "the call was cancelled part of the way through the step");
  --task.ticks;
  EventDemand events;
  if (task.events) task.events->Request(state_.simulation, events.caller);
  return events;
} catch (const StatusError& refusal) {
  state_.step_many->outcome.Fail(refusal.status());
  return std::nullopt;
}

// Acts cost less as one batch. Once one is refused they go singly, so that it takes no other with it.
void StepManyRunner::BeginActs(StepManyTask& task) {
  const int end = task.acts_singly ? task.next_acts + 1 : task.call->request().acts_size();
  Commands commands;
  for (int acts = task.next_acts; acts < end; ++acts) task.call->AddAct(acts, task.index, commands);
  try {
    batches_.BeginActs(std::move(commands));
  } catch (const StatusError&) {
    if (!std::exchange(task.acts_singly, true)) return;
    ++task.outcome.acts_refused;
  }
  task.next_acts = end;
}

void StepManyRunner::GatherEvents() try {
  if (!state_.step_many) return;
  state_.step_many->outcome.counters += state_.simulation.world().tick_counters();
  if (state_.step_many->events) state_.step_many->events->Gather(state_.simulation.world());
} catch (const StatusError& refusal) {
  state_.step_many->outcome.Fail(refusal.status());
}

void StepManyRunner::End() {
  const StepManyTaskPtr task = std::move(state_.step_many);
  if (task->events && task->outcome.status.ok()) task->outcome.events = task->events->Take();
  last_key_ = task->call->key();
  last_outcome_ = last_key_.id.empty() ? StepManyOutcome() : task->outcome;
  stored::Errand record = Stored(last_key_, last_outcome_);
  state_.idempotency.RecordStep(record);
  if (stored::Entry* entry = state_.journal_buffer.AddEntry()) entry->mutable_errand()->Swap(&record);
  state_.journal_buffer.HoldReplyUntilDurable(task->call->caller());
  task->Observe(state_.simulation);
}

}  // namespace carom::server
