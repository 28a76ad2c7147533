// Applies batches between ticks, and does all that follows from a batch, whether between ticks or within one:
// the journal's entry, the remembered answer, the reply, and what viewers are told.
#pragma once

#include <optional>
#include <vector>

#include "server/core/simulation/tick_pipeline.h"
#include "server/session/session_state.h"

namespace carom::server {

// For one thread at a time.
class BatchRunner {
 public:
  explicit BatchRunner(SessionState& state) : state_(state) {}

  // Answers a retry, schedules the batch or begins it. Throws a StatusError. If the batch needs shapes, this
  // only returns them: add them to the batch, and call again.
  [[nodiscard]] std::vector<ShapeOrder> Submit(const BatchPtr& batch, const OutboxPtr& caller);
  // Commits to the batch, which Continue then applies, or throws a StatusError and changes nothing.
  // The `caller` may be null.
  void Begin(const BatchPtr& batch, OutboxPtr caller = nullptr);
  // Like Begin, for the acts of a StepMany task. They are journalled, but get no reply.
  void BeginActs(Commands acts);
  // Begins the script's batch, if it has one that should not wait for a tick. Returns whether it has.
  [[nodiscard]] bool CatchUpScript();
  [[nodiscard]] bool is_busy() const { return current_.has_value(); }
  void Continue(const ShouldYield& should_yield);
  void Abandon(const Status& status);

  // As in TickListener, for the batches within a tick.
  void BeforeBatch(const Batch& batch) { response_reservation_ = state_.idempotency.Reserve(batch); }
  void OnApplied(BatchKind kind, const BatchPtr& batch, BatchResult& result);
  void OnRefused(BatchKind kind, const Batch& batch, const Status& status);

  // Does what the result means for the session around the simulation, and remembers the response for a retry.
  // A replay calls these too.
  void Conclude(BatchResult& result);
  v1::ApplyResponse RecordResponse(const Batch& batch, BatchResult& result);
  void FailScheduled(const DroppedBatch& dropped);

 private:
  struct Current {
    BatchPtr batch;
    OutboxPtr caller;
    bool is_acts = false;
  };

  void Schedule(const BatchPtr& batch, Outbox& caller);
  void CountApplied(const BatchResult& result);
  v1::ApplyResponse ConcludeAndRecord(const Batch& batch, BatchResult& result);
  void JournalBatch(const BatchPtr& batch, const v1::ApplyResponse& response);
  void JournalScheduledOutcome(const Status& status);

  SessionState& state_;
  std::optional<Current> current_;
  MemoryReservation response_reservation_{state_.memory.held};  // For the current batch's reply.
};

}  // namespace carom::server
