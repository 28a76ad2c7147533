#include "server/session/stepper.h"

#include <fmt/format.h>

#include <utility>

#include "server/core/validation/limits.h"
#include "server/persistence/encoding.h"

namespace carom::server {
namespace {

constexpr std::size_t kMaxQueuedReports = 4;
constexpr std::size_t kMaxEventsKept = 4096;
constexpr std::chrono::milliseconds kProgressInterval{200};

// The server or its store has failed, and a retry may go on with the step.
bool IsTransient(const Status& status) {
  return status.code == Code::kUnavailable || status.code == Code::kUnknown;
}

}  // namespace

std::optional<StepCall> Stepper::Admit(StepOrderPtr order, OutboxPtr caller) {
  StepCall call(std::move(order), std::move(caller), transit_);
  const RequestKey& key = call.key();
  // The client of a broken link may be back before the server has noticed.
  for (const StepCall& other : calls_) {
    if (!key.id.empty() && other.key().id == key.id && other.key().fingerprint == key.fingerprint)
      other.caller().Close({Code::kAborted, "a call with the same request id has taken the step over"});
  }
  if (!calls_.empty() && is_abandoned()) EndFirst({});
  std::erase_if(calls_, [](const StepCall& other) { return !other.caller().is_open(); });
  Record();

  const std::optional<stored::Errand> earlier = idempotency_.FindStep(key);
  if (!earlier) return call;
  call.Resume(*earlier, key.id == last_id_ ? last_events_.get() : nullptr);
  const Status status = Loaded(earlier->status());
  if (status.ok() && !call.is_complete()) return call;
  // The first call may not be durable yet.
  journal_buffer_.HoldReplyUntilDurable(call.caller());
  call.Finish(simulation_, status);
  return std::nullopt;
}

void Stepper::Add(StepCall call) {
  if (calls_.size() == kMaxWaitingRequests) {
    throw StatusError(Code::kResourceExhausted,
                      fmt::format("{} steps are waiting already", kMaxWaitingRequests));
  }
  calls_.push_back(std::move(call));
}

bool Stepper::FindWork(TimePoint now) {
  for (; !calls_.empty(); EndFirst({})) {
    StepCall& call = calls_.front();
    if (phase_ == Phase::kWaiting) reported_at_ = now;
    if (is_abandoned()) continue;
    if (!call.waiting_commands() && (phase_ == Phase::kWaiting || call.ticks_done() == 0))
      call.Review(simulation_);
    if (!call.is_complete()) return call.caller().HasRoom(kMaxQueuedReports);
  }
  return false;
}

BatchPtr Stepper::BeginCommands() {
  BatchPtr commands = calls_.front().waiting_commands();
  if (commands) phase_ = Phase::kCommands;
  return commands;
}

void Stepper::OnCommandsApplied(const v1::ApplyResponse& response) {
  if (phase_ != Phase::kCommands) return;
  calls_.front().OnCommandsApplied(response);
  phase_ = Phase::kStepping;
  has_unrecorded_results_ = has_unrecorded_progress_ = true;
}

void Stepper::OnCommandsRefused(const Status& status) { EndFirst(status); }

void Stepper::BeginTick(std::optional<physics::EventFilter>& wanted) {
  phase_ = Phase::kStepping;
  calls_.front().BeforeTick(simulation_, wanted);
}

void Stepper::EndTick() {
  calls_.front().AfterTick(simulation_);
  has_unrecorded_progress_ = true;
}

void Stepper::OnBatchFailed(const FailedBatchPtr& batch) {
  if (!calls_.empty() && calls_.front().ticks_done() > 0) calls_.front().OnBatchFailed(batch);
}

void Stepper::Announce(const Notice& notice, bool has_script) {
  if (phase_ != Phase::kWaiting && phase_ != Phase::kAbortedAtEnd && notice->type() >= v1::Event::STRIKE)
    calls_.front().Announce(notice, has_script);
}

void Stepper::Report(TimePoint now) {
  if (phase_ == Phase::kWaiting) return;
  StepCall& call = calls_.front();
  // The batches that followed the tick may have raised an event, or set something going.
  if (phase_ != Phase::kAbortedAtEnd) call.Review(simulation_);
  if (call.is_complete()) {
    EndFirst({});
  } else if (call.has_page_of_events() || now - reported_at_ >= kProgressInterval) {
    call.SendProgress();
    reported_at_ = now;
  }
}

void Stepper::Record(const Status& status) {
  const bool has_results = std::exchange(has_unrecorded_results_, false);
  if (!std::exchange(has_unrecorded_progress_, false) || calls_.front().key().id.empty()) return;
  stored::Errand record = calls_.front().Store();
  if (has_results) record.set_results(calls_.front().results());
  if (!status.ok() && !IsTransient(status)) *record.mutable_status() = Stored(status);
  idempotency_.RecordStep(record);
  if (stored::Entry* entry = journal_buffer_.AddEntry()) entry->mutable_errand()->Swap(&record);
}

void Stepper::Abort(const Status& status) {
  if (calls_.empty() || (phase_ != Phase::kCommands && !calls_.front().is_complete())) return Fail(status);
  // The state that the call may ask for is whole only once the tick is.
  if (phase_ != Phase::kCommands) phase_ = Phase::kAbortedAtEnd;
  for (; calls_.size() > 1; calls_.pop_back()) calls_.back().caller().Close(status);
}

void Stepper::Fail(const Status& status) {
  while (!calls_.empty()) {
    calls_.front().MarkIncomplete();
    EndFirst(status);
  }
}

void Stepper::EndFirst(const Status& status) {
  StepCall& call = calls_.front();
  if (call.has_changed_session() || call.is_complete()) {
    has_unrecorded_progress_ = true;
    Record(status);
    // The last message says how far the call has got, and so waits until that is durable.
    journal_buffer_.HoldReplyUntilDurable(call.caller());
    last_events_ = call.Finish(simulation_, status);
    last_id_ = call.key().id;
    const std::size_t events = last_events_->entries.size();
    if (last_id_.empty() || events > kMaxEventsKept) last_events_.reset();
  } else {
    call.caller().Close(status);
  }
  calls_.pop_front();
  phase_ = Phase::kWaiting;
}

}  // namespace carom::server
