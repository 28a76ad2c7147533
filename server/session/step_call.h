// One Step call: how far it has got, and the messages that say so.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "carom/stored/journal.pb.h"
#include "carom/v1/sessions.pb.h"
#include "server/broadcast/event_feed.h"
#include "server/broadcast/failed_batches.h"
#include "server/runtime/outbox.h"

namespace carom::server {

// A Step request that has passed the checks at the edge.
struct StepOrder {
  v1::StepRequest request;  // Without its commands.
  RequestKey key;
  BatchPtr commands;  // May be null.
};

using StepOrderPtr = std::shared_ptr<const StepOrder>;

// For one thread at a time.
class StepCall {
 public:
  StepCall(StepOrderPtr order, OutboxPtr caller, MemoryBudget& transit);

  [[nodiscard]] const RequestKey& key() const { return order_->key; }
  [[nodiscard]] Outbox& caller() const { return *caller_; }
  [[nodiscard]] std::uint64_t ticks_done() const { return progress_.ticks_done(); }
  [[nodiscard]] bool has_changed_session() const { return ticks_done() > 0 || !results_.empty(); }
  [[nodiscard]] bool is_complete() const { return progress_.stop() != v1::StepResponse::STOP_UNSPECIFIED; }
  [[nodiscard]] bool has_page_of_events() const { return events_.size() >= kEventsPerPage; }
  // Null if it has none, or they have been applied.
  [[nodiscard]] BatchPtr waiting_commands() const {
    return has_changed_session() ? nullptr : order_->commands;
  }

  // Goes on from an earlier call with the same key. `unconfirmed` may have that call's last events.
  void Resume(const stored::Errand& earlier, const EventLog* unconfirmed);
  // For Resume, without the results.
  [[nodiscard]] stored::Errand Store() const;
  [[nodiscard]] const std::string& results() const { return results_; }

  void OnCommandsApplied(const v1::ApplyResponse& response);
  // Widens `wanted` to the call's events.
  void BeforeTick(const Simulation& simulation, std::optional<physics::EventFilter>& wanted);
  void AfterTick(const Simulation& simulation);
  void OnBatchFailed(const FailedBatchPtr& batch) { failed_batches_.Add(batch); }
  void Announce(const Notice& notice, bool has_script);
  // Notes the session's tick, and the reason to stop if there is one. An event stays the reason.
  void Review(const Simulation& simulation);
  void MarkIncomplete() { progress_.clear_stop(); }

  void SendProgress();
  // Sends the last messages, and closes the call. Returns the events that were in them.
  std::shared_ptr<const EventLog> Finish(const Simulation& simulation, Status status);

 private:
  static constexpr std::size_t kEventsPerPage = 2048;

  [[nodiscard]] v1::StepResponse Header() const;
  // The last of the messages has `last` in place of the header.
  void SendEvents(const std::shared_ptr<const EventLog>& log, v1::StepResponse last);

  StepOrderPtr order_;
  OutboxPtr caller_;
  MemoryBudget* transit_;
  EventFeed events_;
  EventFeed stop_events_;
  v1::StepResponse progress_;  // Its events_before counts those that have been sent.
  physics::Counters counters_;
  FailedBatches failed_batches_;
  std::string results_;  // As in stored::Errand.
};

}  // namespace carom::server
