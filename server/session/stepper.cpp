#include "server/session/stepper.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "server/core/validation/limits.h"
#include "server/session/shortfalls.h"

namespace carom::server {
namespace {

constexpr std::size_t kEventsPerPage = 2048;
constexpr std::size_t kMaxQueuedReports = 4;
constexpr std::chrono::milliseconds kProgressInterval{200};

}  // namespace

void Stepper::Add(const v1::StepRequest& request, OutboxPtr caller, TimePoint now) {
  std::erase_if(calls_, [](const Call& call) { return !call.caller->is_open(); });
  if (calls_.size() == kMaxWaitingRequests) {
    throw StatusError(Code::kResourceExhausted,
                      fmt::format("{} steps are waiting already", kMaxWaitingRequests));
  }
  EventFeed events(request.has_events() ? std::optional(request.events()) : std::nullopt,
                   std::numeric_limits<std::size_t>::max(), budget_);
  EventFeed stop_events(request.has_until_event() ? std::optional(request.until_event()) : std::nullopt, 1,
                        budget_);
  calls_.push_back({std::move(caller),
                    request.ticks(),
                    request.until_rest(),
                    request.event_array(),
                    std::move(events),
                    std::move(stop_events),
                    {},
                    now});
}

bool Stepper::BeginTick(const Simulation& simulation, std::optional<physics::EventFilter>& wanted) {
  // Skips the calls that were cancelled, and answers those that need no tick at all.
  for (; !calls_.empty(); calls_.pop_front()) {
    Call& call = calls_.front();
    if (call.progress.ticks_done() == 0) call.RecordTick(simulation);
    if (call.caller->is_open() && !call.is_complete()) break;
    End(call, {});
  }
  if (calls_.empty() || !calls_.front().caller->HasRoom(kMaxQueuedReports)) return false;
  calls_.front().has_begun = true;
  calls_.front().events.Request(simulation, wanted);
  calls_.front().stop_events.Request(simulation, wanted);
  return true;
}

void Stepper::EndTick(const Simulation& simulation) {
  Call& call = calls_.front();
  call.progress.set_ticks_done(call.progress.ticks_done() + 1);
  call.counters += simulation.world().tick_counters();
  call.caller->Guard([&] {
    call.events.Gather(simulation.world());
    call.stop_events.Gather(simulation.world());
  });
  call.RecordTick(simulation);
}

void Stepper::OnBatchFailed(const FailedBatchPtr& batch) {
  if (!calls_.empty() && calls_.front().progress.ticks_done() > 0) calls_.front().failed_batches.Add(batch);
}

void Stepper::Announce(const Notice& notice, bool has_script) {
  if (calls_.empty() || !calls_.front().has_begun || notice->type() < v1::Event::STRIKE) return;
  Call& call = calls_.front();
  call.caller->Guard([&] {
    if (!call.event_array) call.events.Announce(notice, has_script);
    call.stop_events.Announce(notice, has_script);
  });
}

void Stepper::Report(const Simulation& simulation, TimePoint now) {
  if (calls_.empty() || calls_.front().progress.ticks_done() == 0) return;
  Call& call = calls_.front();
  // The batches that followed the step may have raised an event, or set something going.
  if (call.progress.stop() != v1::StepResponse::EVENT) {
    call.progress.clear_stop();
    call.RecordTick(simulation);
  }
  if (call.is_complete()) {
    End(call, {});
    calls_.pop_front();
  } else if (call.events.size() >= kEventsPerPage || now - call.reported_at >= kProgressInterval) {
    call.SendProgress();
    call.reported_at = now;
  }
}

void Stepper::Abort(const Status& status) {
  for (Call& call : std::exchange(calls_, {})) {
    if (call.progress.ticks_done() == 0) {
      call.caller->Close(status);
    } else {
      End(call, call.is_complete() ? Status{} : status);
    }
  }
}

void Stepper::Fail(const Status& status) {
  for (Call& call : calls_) call.progress.clear_stop();
  Abort(status);
}

void Stepper::End(Call& call, const Status& status) {
  journal_buffer_.HoldReplyUntilDurable(*call.caller);
  call.SendProgress();
  call.caller->Close(status);
}

void Stepper::Call::SendProgress() {
  *progress.mutable_report() = ToStepReport(counters);
  failed_batches.CopyTo(*progress.mutable_report());
  const std::shared_ptr<const EventLog> log = events.Take();
  const std::size_t pages =
      std::max<std::size_t>(1, (log->entries.size() + kEventsPerPage - 1) / kEventsPerPage);
  caller->Send({pages, [log, pages, as_array = event_array, header = progress](std::size_t page) {
                  google::protobuf::Arena arena;
                  auto& response = *v1::StepResponse::default_instance().New(&arena);
                  response = header;
                  if (as_array) {
                    log->AppendRows(*response.mutable_event_array(), page * kEventsPerPage, kEventsPerPage);
                  } else {
                    log->CopyTo(*response.mutable_events(), page * kEventsPerPage, kEventsPerPage);
                  }
                  if (page + 1 == pages) {
                    response.set_events_dropped(log->dropped);
                  } else {
                    response.clear_stop();
                    response.clear_stop_event();
                  }
                  return Message(response);
                }});
}

void Stepper::Call::RecordTick(const Simulation& simulation) {
  progress.set_epoch(simulation.epoch());
  progress.set_tick(simulation.world().tick());
  if (stop_events.size() > 0) {
    google::protobuf::RepeatedPtrField<v1::Event> first;
    stop_events.Take()->CopyTo(first);
    *progress.mutable_stop_event() = first[0];
    progress.set_stop(v1::StepResponse::EVENT);
  } else if (until_rest && simulation.IsAtRest()) {
    progress.set_stop(v1::StepResponse::REST);
  } else if (progress.ticks_done() == ticks) {
    progress.set_stop(v1::StepResponse::TICKS);
  }
}

}  // namespace carom::server
