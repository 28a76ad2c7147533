// The Step calls on a paused session, served one after another.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "server/persistence/idempotency_cache.h"
#include "server/persistence/journal_buffer.h"
#include "server/runtime/clock.h"
#include "server/session/step_call.h"

namespace carom::server {

// For one thread at a time.
class Stepper {
 public:
  Stepper(const Simulation& simulation, MemoryBudget& transit, JournalBuffer& journal_buffer,
          IdempotencyCache& idempotency)
      : simulation_(simulation),
        transit_(transit),
        journal_buffer_(journal_buffer),
        idempotency_(idempotency) {}

  // Makes the call, as far on as an earlier one with its id has got. If that leaves nothing to do, it answers
  // the caller and returns nothing. Admit and Add throw a StatusError.
  [[nodiscard]] std::optional<StepCall> Admit(StepOrderPtr order, OutboxPtr caller);
  void Add(StepCall call);
  [[nodiscard]] bool empty() const { return calls_.empty(); }
  // Nobody waits any more for the tick that BeginTick began.
  [[nodiscard]] bool is_abandoned() const { return !calls_.front().caller().is_open(); }

  // Ends the calls that need nothing more, and returns whether the next can go on. It cannot while its caller
  // is behind with reading, so events do not pile up.
  [[nodiscard]] bool FindWork(TimePoint now);
  // After FindWork: the commands that come next, if any. OnCommandsApplied or OnCommandsRefused must follow.
  [[nodiscard]] BatchPtr BeginCommands();
  void OnCommandsApplied(const v1::ApplyResponse& response);
  void OnCommandsRefused(const Status& status);
  // After FindWork: widens `wanted` to the events of the call that the tick is for.
  void BeginTick(std::optional<physics::EventFilter>& wanted);
  void EndTick();
  // For the call that has begun, if one has.
  void OnBatchFailed(const FailedBatchPtr& batch);
  void Announce(const Notice& notice, bool has_script);
  // After a tick: sends the events and the progress if they are due, and ends the call if it is complete.
  void Report(TimePoint now);
  // Remembers how far the call has got. The journal must get no tick or command of a call without this.
  void Record(const Status& status = {});
  // Ends every call after reporting how far it got, unless its last tick or its own commands are the cause.
  void Abort(const Status& status);
  // Ends every call.
  void Fail(const Status& status);

 private:
  // What the first call is in the middle of.
  enum class Phase : std::uint8_t { kWaiting, kCommands, kStepping, kAbortedAtEnd };

  void EndFirst(const Status& status);

  const Simulation& simulation_;
  MemoryBudget& transit_;
  JournalBuffer& journal_buffer_;
  IdempotencyCache& idempotency_;
  std::deque<StepCall> calls_;
  Phase phase_ = Phase::kWaiting;
  TimePoint reported_at_;
  bool has_unrecorded_results_ = false;
  bool has_unrecorded_progress_ = false;
  // Only the latest call keeps its last events for a retry.
  std::string last_id_;
  std::shared_ptr<const EventLog> last_events_;
};

}  // namespace carom::server
