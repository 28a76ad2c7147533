#include "server/session/stepper.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "server/session/limits.h"

namespace carom::session {
namespace {

constexpr std::size_t kEventsPerPage = 2048;
constexpr std::size_t kMaxQueuedReports = 4;
constexpr std::chrono::milliseconds kProgressInterval{200};

}  // namespace

void Stepper::Add(const v1::StepRequest& request, OutboxPtr caller) {
  std::erase_if(calls_, [](const Call& call) { return !call.caller->is_open(); });
  if (calls_.size() == kMaxWaitingRequests) {
    throw Refusal(Code::kResourceExhausted, fmt::format("{} steps are waiting already", kMaxWaitingRequests));
  }
  EventFeed events(request.has_events() ? std::optional(request.events()) : std::nullopt,
                   std::numeric_limits<std::size_t>::max(), budget_);
  calls_.push_back({std::move(caller), request.ticks(), std::move(events), {}, Clock::now()});
}

bool Stepper::BeginTick(const Simulation& simulation, std::optional<physics::EventFilter>& wanted) {
  // Skips the calls that were cancelled, and answers those for no ticks at all.
  while (!calls_.empty() && (!calls_.front().caller->is_open() || calls_.front().is_complete())) {
    calls_.front().NoteTick(simulation);
    calls_.front().SendProgress();
    calls_.front().caller->Close();
    calls_.pop_front();
  }
  if (calls_.empty() || !calls_.front().caller->HasRoom(kMaxQueuedReports)) return false;
  calls_.front().events.Request(simulation, wanted);
  return true;
}

void Stepper::EndTick(const Simulation& simulation) {
  Call& call = calls_.front();
  call.progress.set_ticks_done(call.progress.ticks_done() + 1);
  call.NoteTick(simulation);
  call.caller->Guard([&] { call.events.Gather(simulation.world()); });
}

void Stepper::Report(TimePoint now) {
  if (calls_.empty() || calls_.front().progress.ticks_done() == 0) return;
  Call& call = calls_.front();
  if (!call.is_complete() && call.events.size() < kEventsPerPage &&
      now - call.reported_at < kProgressInterval) {
    return;
  }
  call.SendProgress();
  call.reported_at = now;
  if (!call.is_complete()) return;
  call.caller->Close();
  calls_.pop_front();
}

void Stepper::Abort(const Status& status) {
  for (Call& call : std::exchange(calls_, {})) {
    const bool begun = call.progress.ticks_done() > 0;
    if (begun) call.SendProgress();
    call.caller->Close(begun && call.is_complete() ? Status{} : status);
  }
}

void Stepper::Call::SendProgress() {
  const std::shared_ptr<const EventLog> log = events.Take();
  const std::size_t pages =
      std::max<std::size_t>(1, (log->entries.size() + kEventsPerPage - 1) / kEventsPerPage);
  caller->Send({pages, [log, pages, header = progress](std::size_t page) {
                  google::protobuf::Arena arena;
                  auto& response = *google::protobuf::Arena::CreateMessage<v1::StepResponse>(&arena);
                  response = header;
                  log->CopyTo(*response.mutable_events(), page * kEventsPerPage, kEventsPerPage);
                  if (page + 1 == pages) response.set_events_dropped(log->dropped);
                  return Message(response);
                }});
}

void Stepper::Call::NoteTick(const Simulation& simulation) {
  progress.set_epoch(simulation.epoch());
  progress.set_tick(simulation.world().tick());
}

}  // namespace carom::session
