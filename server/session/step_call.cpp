#include "server/session/step_call.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "server/core/validation/serialization.h"
#include "server/persistence/encoding.h"
#include "server/session/reads.h"
#include "server/session/shortfalls.h"

namespace carom::server {

StepCall::StepCall(StepOrderPtr order, OutboxPtr caller, MemoryBudget& transit)
    : order_(std::move(order)),
      caller_(std::move(caller)),
      transit_(&transit),
      events_(order_->request.has_events() ? std::optional(order_->request.events()) : std::nullopt,
              std::numeric_limits<std::size_t>::max(), transit),
      stop_events_(
          order_->request.has_until_event() ? std::optional(order_->request.until_event()) : std::nullopt, 1,
          transit) {}

void StepCall::Resume(const stored::Errand& earlier, const EventLog* unconfirmed) {
  progress_ = earlier.progress();
  results_ = earlier.results();
  counters_ = ToCounters(earlier.report());
  for (const v1::FailedBatch& batch : earlier.report().failed_batches())
    failed_batches_.Add(std::make_shared<const v1::FailedBatch>(batch));
  failed_batches_.count = earlier.report().failed_batch_count();
  if (unconfirmed != nullptr) events_.PutBack(unconfirmed->entries, unconfirmed->dropped);
  progress_.set_events_before(earlier.events() - events_.size() - events_.dropped());
}

stored::Errand StepCall::Store() const {
  stored::Errand record;
  *record.mutable_key() = Stored(key());
  *record.mutable_progress() = progress_;
  record.set_events(progress_.events_before() + events_.size() + events_.dropped());
  *record.mutable_report() = ToStepReport(counters_);
  failed_batches_.CopyTo(*record.mutable_report());
  return record;
}

void StepCall::OnCommandsApplied(const v1::ApplyResponse& response) {
  v1::StepResponse only_results;
  *only_results.mutable_results() = response.results();
  results_ = only_results.SerializeAsString();
  progress_.set_epoch(response.epoch());
  progress_.set_tick(response.tick());
}

void StepCall::BeforeTick(const Simulation& simulation, std::optional<physics::EventFilter>& wanted) {
  events_.Request(simulation, wanted);
  stop_events_.Request(simulation, wanted);
}

void StepCall::AfterTick(const Simulation& simulation) {
  progress_.set_ticks_done(ticks_done() + 1);
  counters_ += simulation.world().tick_counters();
  caller_->Guard([&] {
    events_.Gather(simulation.world());
    stop_events_.Gather(simulation.world());
  });
  Review(simulation);
}

void StepCall::Announce(const Notice& notice, bool has_script) {
  caller_->Guard([&] {
    if (!order_->request.event_array()) events_.Announce(notice, has_script);
    stop_events_.Announce(notice, has_script);
  });
}

void StepCall::Review(const Simulation& simulation) {
  if (progress_.stop() == v1::StepResponse::EVENT) return;
  progress_.clear_stop();
  progress_.set_epoch(simulation.epoch());
  progress_.set_tick(simulation.world().tick());
  // What the call's own commands have raised does not stop it.
  const std::shared_ptr<const EventLog> stops = stop_events_.size() > 0 ? stop_events_.Take() : nullptr;
  if (stops && ticks_done() > 0) {
    google::protobuf::RepeatedPtrField<v1::Event> first;
    stops->CopyTo(first);
    *progress_.mutable_stop_event() = first[0];
    progress_.set_stop(v1::StepResponse::EVENT);
  } else if (order_->request.until_rest() && simulation.IsAtRest()) {
    progress_.set_stop(v1::StepResponse::REST);
  } else if (ticks_done() == order_->request.ticks()) {
    progress_.set_stop(v1::StepResponse::TICKS);
  }
}

void StepCall::SendProgress() { SendEvents(events_.Take(), Header()); }

std::shared_ptr<const EventLog> StepCall::Finish(const Simulation& simulation, Status status) {
  std::vector<Pages> state;
  try {
    if (status.ok() && order_->request.has_state() && caller_->is_open())
      state = StateReply(simulation, order_->request.state(), *transit_);
  } catch (const StatusError& refusal) {
    status = {refusal.code(), std::string("the step is complete, but not its state: ") + refusal.what()};
  }
  std::shared_ptr<const EventLog> log = events_.Take();
  v1::StepResponse last = Header();
  last.set_stop(progress_.stop());
  last.set_present_tick(simulation.world().tick());
  if (progress_.has_stop_event()) *last.mutable_stop_event() = progress_.stop_event();
  last.MergeFrom(Parse<v1::StepResponse>(results_));
  if (state.empty()) {
    SendEvents(log, last);
  } else if (!log->entries.empty() || log->dropped > 0) {
    SendEvents(log, Header());
    last.set_events_before(progress_.events_before());
  }
  for (const Pages& pages : state) {
    const std::size_t final_page = &pages == &state.back() ? pages.count - 1 : pages.count;
    caller_->Send({pages.count, [build = pages.build, header = Header(), last, final_page](std::size_t page) {
                     return build(page).Within(page == final_page ? last : header,
                                               v1::StepResponse::kStateFieldNumber);
                   }});
  }
  caller_->Close(status);
  return log;
}

v1::StepResponse StepCall::Header() const {
  v1::StepResponse header = progress_;
  header.clear_stop();
  header.clear_stop_event();
  *header.mutable_report() = ToStepReport(counters_);
  failed_batches_.CopyTo(*header.mutable_report());
  return header;
}

void StepCall::SendEvents(const std::shared_ptr<const EventLog>& log, v1::StepResponse last) {
  const std::size_t pages =
      std::max<std::size_t>(1, (log->entries.size() + kEventsPerPage - 1) / kEventsPerPage);
  last.set_events_dropped(log->dropped);
  caller_->Send({pages, [log, pages, as_array = order_->request.event_array(), header = Header(),
                         ending = std::move(last)](std::size_t page) {
                   google::protobuf::Arena arena;
                   auto& response = *v1::StepResponse::default_instance().New(&arena);
                   response = page + 1 == pages ? ending : header;
                   response.set_events_before(header.events_before() + page * kEventsPerPage);
                   if (as_array) {
                     log->AppendRows(*response.mutable_event_array(), page * kEventsPerPage, kEventsPerPage);
                   } else {
                     log->CopyTo(*response.mutable_events(), page * kEventsPerPage, kEventsPerPage);
                   }
                   return Message(response);
                 }});
  progress_.set_events_before(progress_.events_before() + log->entries.size() + log->dropped);
}

}  // namespace carom::server
