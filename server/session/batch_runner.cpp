#include "server/session/batch_runner.h"

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "server/core/base/assert.h"
#include "server/core/validation/limits.h"
#include "server/persistence/encoding.h"
#include "server/runtime/log.h"

namespace carom::server {

std::vector<ShapeOrder> BatchRunner::Submit(const BatchPtr& batch, const OutboxPtr& caller) {
  if (state_.idempotency.Knows(batch->key)) {
    // The first request may not be durable yet.
    state_.journal_buffer.HoldReplyUntilDurable(*caller);
    state_.idempotency.Repeat(batch->key, *caller);
    return {};
  }
  state_.journal_buffer.RequireWorking();
  state_.idempotency.RequireRoom(*batch);
  const physics::Tick now = state_.simulation.world().tick();
  const physics::Tick due = batch->at_tick.value_or(now);
  if (due < now) {
    Checker().Refuse("at_tick", fmt::format("{} has passed: the session is at tick {}", due, now),
                     Code::kFailedPrecondition);
  }
  if (std::exchange(batch->needs_shapes, false)) {
    if (auto missing = state_.simulation.MissingShapes(*batch); !missing.empty()) return missing;
  }
  due > now ? Schedule(batch, *caller) : Begin(batch, caller);
  return {};
}

void BatchRunner::Schedule(const BatchPtr& batch, Outbox& caller) {
  if (state_.simulation.schedule().size() == kMaxScheduledBatches) {
    Checker().Refuse("at_tick",
                     fmt::format("the session has its limit of {} scheduled batches", kMaxScheduledBatches),
                     Code::kResourceExhausted);
  }
  v1::ApplyResponse response;
  response.set_epoch(state_.simulation.epoch());
  response.set_tick(*batch->at_tick);
  response.set_scheduled(true);
  state_.idempotency.Record(batch->key, response, state_.idempotency.Reserve(*batch));
  state_.simulation.Schedule(batch);
  state_.rest.Disturb();
  JournalBatch(batch, response);
  state_.journal_buffer.HoldReplyUntilDurable(caller);
  caller.Reply(Message(response));
}

void BatchRunner::Begin(const BatchPtr& batch, OutboxPtr caller) {
  CAROM_ASSERT(!is_busy());
  const JournalBuffer::CostScope cost(state_.journal_buffer);
  MemoryReservation room = state_.idempotency.Reserve(*batch);
  state_.simulation.BeginBatch(batch);
  response_reservation_ = std::move(room);
  current_ = {batch, std::move(caller)};
}

void BatchRunner::BeginActs(Commands acts) {
  Begin(MakeServerBatch(std::move(acts), state_.memory.held));
  current_->is_acts = true;
}

void BatchRunner::Continue(const ShouldYield& should_yield) {
  const JournalBuffer::CostScope cost(state_.journal_buffer);
  std::optional<BatchResult> result = state_.simulation.ContinueBatch(should_yield);
  if (!result) return;
  const auto [batch, caller, is_acts] = *std::exchange(current_, std::nullopt);
  CountApplied(*result);
  if (is_acts) {
    Conclude(*result);
    std::ignore = state_.journal_buffer.AddEntry(batch);
  } else {
    const v1::ApplyResponse response = ConcludeAndRecord(*batch, *result);
    JournalBatch(batch, response);
    state_.stepper.OnCommandsApplied(response);
    if (caller) {
      state_.journal_buffer.HoldReplyUntilDurable(*caller);
      caller->Reply(Message(response));
    }
  }
  // Before any other request, so that nobody sees a round that the script has yet to start.
  std::ignore = CatchUpScript();
}

bool BatchRunner::CatchUpScript() {
  if (state_.simulation.is_script_behind()) {
    if (BatchPtr batch = state_.simulation.BeginScriptBatch()) current_ = {std::move(batch)};
  }
  state_.AnnouncePrinted();
  return is_busy();
}

void BatchRunner::Abandon(const Status& status) {
  if (current_ && current_->caller) current_->caller->Close(status);
}

void BatchRunner::OnApplied(BatchKind kind, const BatchPtr& batch, BatchResult& result) {
  CountApplied(result);
  if (kind == BatchKind::kInput) {
    Conclude(result);
    stored::Entry* entry = state_.journal_buffer.AddEntry(batch);
    return state_.seating.Acknowledge(std::move(result.results[0]), state_.journal_buffer,
                                      entry == nullptr ? nullptr : entry->mutable_batch());
  }
  const v1::ApplyResponse response = ConcludeAndRecord(*batch, result);
  kind == BatchKind::kScheduled ? JournalScheduledOutcome({}) : JournalBatch(batch, response);
}

void BatchRunner::OnRefused(BatchKind kind, const Batch& batch, const Status& status) {
  response_reservation_.SetUsed(0);
  switch (kind) {
    case BatchKind::kInput:
      return state_.seating.Refuse(status);
    case BatchKind::kScript:  // Its refusal is a failure, which is a batch too.
    case BatchKind::kRule:
      return Log(Level::kWarning, "rule not applied",
                 {{"session", state_.info.name()},
                  {"tick", state_.simulation.world().tick()},
                  {"error", status.message}});
    case BatchKind::kScheduled:
      JournalScheduledOutcome(status);
      return FailScheduled({batch.key, *batch.at_tick, status});
  }
}

void BatchRunner::CountApplied(const BatchResult& result) {
  state_.broadcaster.MarkChanged();
  state_.rest.Disturb();
  state_.metrics.commands.Increment(result.results.size());
  if (state_.step_many) state_.step_many->outcome.overlapping += result.Overlapping();
}

v1::ApplyResponse BatchRunner::ConcludeAndRecord(const Batch& batch, BatchResult& result) {
  Conclude(result);
  state_.RefreshInfo();
  return RecordResponse(batch, result);
}

void BatchRunner::Conclude(BatchResult& result) {
  for (v1::Event& notice : result.notices) state_.Announce(std::move(notice));
  if (result.reset) {
    state_.seating.OnReset();
    state_.recent_shortfalls = {};
    state_.info.clear_stop_reason();
    state_.broadcaster.OnReset();
    for (const DroppedBatch& dropped : result.unscheduled) FailScheduled(dropped);
    state_.stepper.Abort({Code::kAborted, "the session was reset during the step"});
    // The caller of StepMany has asked for a reset that comes before its ticks, and for all that it drops.
    if (state_.step_many && !state_.step_many->was_over_at_start)
      state_.step_many->outcome.failed_batches = {};
  }
  for (const DroppedBatch& dropped : result.not_restored) FailScheduled(dropped);
  state_.SetClock(result.clock);
  // A journal has the stop as an entry of its own.
  if (result.script_failure.empty() || state_.run_state.Has(HaltReason::kReplaying)) return;
  const Status failure{Code::kFailedPrecondition, "the script failed: " + result.script_failure};
  state_.Stop(failure);
  if (state_.step_many) state_.step_many->outcome.Fail(failure);
}

v1::ApplyResponse BatchRunner::RecordResponse(const Batch& batch, BatchResult& result) {
  v1::ApplyResponse response;
  response.set_epoch(state_.simulation.epoch());
  response.set_tick(state_.simulation.world().tick());
  response.mutable_results()->Swap(&result.results);
  state_.idempotency.Record(batch.key, response,
                            std::exchange(response_reservation_, MemoryReservation(state_.memory.held)));
  return response;
}

void BatchRunner::FailScheduled(const DroppedBatch& dropped) {
  const auto& [key, tick, status] = dropped;
  state_.idempotency.RecordFailure(key, status);
  if (state_.run_state.Has(HaltReason::kReplaying)) return;
  Log(Level::kWarning, "scheduled batch not applied",
      {{"session", state_.info.name()}, {"tick", tick}, {"error", status.message}});
  const auto failure = std::make_shared<v1::FailedBatch>();
  failure->set_tick(tick);
  failure->set_request_id(key.id);
  failure->set_code(static_cast<std::uint32_t>(status.code));
  failure->set_message(status.message);
  state_.stepper.OnBatchFailed(failure);
  state_.broadcaster.OnBatchFailed(failure);
  if (state_.step_many) state_.step_many->outcome.failed_batches.Add(failure);
}

void BatchRunner::JournalBatch(const BatchPtr& batch, const v1::ApplyResponse& response) {
  if (batch->snapshot) state_.journal_buffer.RequireCheckpoint();
  stored::Entry* entry = state_.journal_buffer.AddEntry(batch);
  if (entry == nullptr) return;
  stored::Batch& record = *entry->mutable_batch();
  if (!batch->key.id.empty()) *record.mutable_key() = Stored(batch->key);
  if (record.has_key() || response.scheduled()) *record.mutable_response() = response;
}

void BatchRunner::JournalScheduledOutcome(const Status& status) {
  if (stored::Entry* entry = state_.journal_buffer.AddEntry()) *entry->mutable_due() = Stored(status);
}

}  // namespace carom::server
