// The Step calls on a paused session, served one after another.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "carom/v1/sessions.pb.h"
#include "server/broadcast/event_feed.h"
#include "server/broadcast/failed_batches.h"
#include "server/persistence/journal_buffer.h"
#include "server/runtime/clock.h"
#include "server/runtime/outbox.h"

namespace carom::server {

// For one thread at a time, between ticks.
class Stepper {
 public:
  Stepper(MemoryBudget& budget, JournalBuffer& journal_buffer)
      : budget_(budget), journal_buffer_(journal_buffer) {}

  void Add(const v1::StepRequest& request, OutboxPtr caller, TimePoint now);
  [[nodiscard]] bool empty() const { return calls_.empty(); }
  // Nobody waits any more for the tick that BeginTick began.
  [[nodiscard]] bool is_abandoned() const { return !calls_.front().caller->is_open(); }

  // Whether to compute a tick now; if so, widens `wanted` to the events of the call that it is for.
  // It is false while the caller is behind with reading, so events cannot pile up.
  [[nodiscard]] bool BeginTick(const Simulation& simulation, std::optional<physics::EventFilter>& wanted);
  void EndTick(const Simulation& simulation);
  // For the call that has begun, if one has.
  void OnBatchFailed(const FailedBatchPtr& batch);
  void Announce(const Notice& notice, bool has_script);
  // Sends the events and the progress if they are due, and ends the call if it is complete.
  void Report(const Simulation& simulation, TimePoint now);
  // Ends every call, after reporting how far it got.
  void Abort(const Status& status);
  // Like Abort, but even a call whose last tick this is ends with the status.
  void Fail(const Status& status);

 private:
  struct Call {
    OutboxPtr caller;
    std::uint64_t ticks;
    bool until_rest;
    bool event_array;
    EventFeed events;
    EventFeed stop_events;
    v1::StepResponse progress;
    TimePoint reported_at;
    physics::Counters counters;  // Of its ticks so far.
    FailedBatches failed_batches;
    bool has_begun = false;

    [[nodiscard]] bool is_complete() const { return progress.stop() != v1::StepResponse::STOP_UNSPECIFIED; }
    void SendProgress();
    // Records the tick, and the reason to stop if there is one.
    void RecordTick(const Simulation& simulation);
  };

  // The last message says how far the call has got, and so waits until that is durable.
  void End(Call& call, const Status& status);

  MemoryBudget& budget_;
  JournalBuffer& journal_buffer_;
  std::deque<Call> calls_;
};

}  // namespace carom::server
