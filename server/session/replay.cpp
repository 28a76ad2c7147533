#include "server/session/replay.h"

#include <utility>

#include "server/persistence/encoding.h"

namespace carom::server {

ReplayReport Replay::Run(const History& history) && {
  const Stopwatch stopwatch;
  state_.run_state.Set(HaltReason::kReplaying, true);
  LoadHead(history.head);
  for (const std::string& bytes : history.rows) {
    stored::Row row;
    if (!row.ParseFromString(bytes)) throw store::Damage("a row of the journal cannot be read");
    for (stored::Entry& entry : *row.mutable_entries()) {
      if (should_stop_(report_)) return report_;
      ReplayEntry(entry);
    }
  }
  if (report_.ticks + report_.batches > 0) state_.journal_buffer.AddCost(stopwatch.Elapsed());
  return report_;
}

void Replay::LoadHead(const stored::Head& head) {
  report_.first_tick = simulation_.world().tick();
  simulation_.set_epoch(head.epoch());
  state_.SetClock(head.clock());
  state_.idempotency.Load(head);
  state_.seating.roster().Load(head);
  if (head.broken_up()) state_.seating.MarkBrokenUp();
  state_.info.set_stop_reason(head.stop_reason());
  runner_.checkpointer().crash_guard().Load(head.deaths());
  if (head.has_diverged_at()) state_.info.set_diverged_at(head.diverged_at());
}

void Replay::ReplayEntry(stored::Entry& entry) {
  switch (entry.kind_case()) {
    case stored::Entry::kTicks:
      return ReplayTicks(entry.ticks());
    case stored::Entry::kIdleTicks:
      return ReplayIdleTicks(entry.idle_ticks());
    case stored::Entry::kBatch:
      return ReplayBatch(*entry.mutable_batch());
    case stored::Entry::kDue:
      return ReplayDue(Loaded(entry.due()));
    case stored::Entry::kDeferrals:
      return simulation_.ReplayDeferrals(entry.deferrals());
    case stored::Entry::kErrand:
      return state_.idempotency.RecordStep(entry.errand());
    case stored::Entry::kPlace:
      return state_.seating.roster().Load(entry.place());
    case stored::Entry::kVacancy:
      if (entry.vacancy().broke_up()) state_.seating.MarkBrokenUp();
      return state_.seating.roster().Load(entry.vacancy());
    case stored::Entry::kEpoch:
      return simulation_.set_epoch(entry.epoch());
    case stored::Entry::kHash:
      if (simulation_.world().Hash() != entry.hash()) MarkDiverged();
      return;
    case stored::Entry::kStopReason:
      return state_.SetStopReason(entry.stop_reason());
    case stored::Entry::kDeaths:
      return runner_.checkpointer().crash_guard().Load(entry.deaths());
    case stored::Entry::kLobby:
      return state_.seating.roster().Load(entry.lobby());
    case stored::Entry::KIND_NOT_SET:
      break;
  }
  throw store::Damage("the journal has an entry of a kind that this release does not know");
}

bool Replay::TakeTick(bool emitters_starved) {
  if (should_stop_(report_)) return false;
  TickListener nobody;
  TickPipeline tick(simulation_, nobody, ReplayedTick{emitters_starved});
  if (!tick.Continue([this] { return should_stop_(report_); })) {
    simulation_.CancelTick();
    return false;
  }
  ++report_.ticks;
  return true;
}

void Replay::ReplayTicks(const stored::Ticks& ticks) {
  for (const std::uint32_t digest : ticks.digests()) {
    if (!TakeTick(ticks.emitters_starved())) return;
    if (simulation_.world().tick_digest() != digest) MarkDiverged();
  }
}

void Replay::ReplayIdleTicks(physics::Tick ticks) {
  if (simulation_.revision() != revision_after_skip_) idle_ticks_ = simulation_.world().CountIdleTicks();
  // Other arithmetic may have left something moving.
  for (; ticks > idle_ticks_; --ticks) {
    MarkDiverged();
    if (!TakeTick(false)) return;
    idle_ticks_ = simulation_.world().CountIdleTicks();
  }
  if (ticks > 0) simulation_.Skip(ticks);
  idle_ticks_ -= ticks;
  revision_after_skip_ = simulation_.revision();
  report_.ticks += ticks;
}

void Replay::ReplayBatch(stored::Batch& stored) {
  const BatchPtr batch = RemakeBatch(std::move(*stored.mutable_commands()), state_.memory);
  batch->key = Loaded(stored.key());
  if (stored.response().scheduled()) {
    batch->at_tick = stored.response().tick();
    if (*batch->at_tick <= simulation_.world().tick())
      throw store::Damage("the journal schedules a batch for a tick that has passed");
    simulation_.Schedule(batch);
  } else {
    std::ignore = Apply(batch);
  }
  state_.idempotency.Record(batch->key, stored.response(), state_.idempotency.Reserve(*batch));
  if (stored.has_ack()) state_.seating.roster().Load(stored.ticket(), stored.ack());
}

void Replay::ReplayDue(const Status& status) {
  const BatchPtr batch = simulation_.PopDueBatch();
  if (!batch) throw store::Damage("the journal applies a batch that was not scheduled");
  if (!status.ok()) return runner_.batches().FailScheduled({batch->key, *batch->at_tick, status});
  BatchResult result = Apply(batch);
  runner_.batches().RecordResponse(*batch, result);
}

BatchResult Replay::Apply(const BatchPtr& batch) {
  ++report_.batches;
  std::optional<BatchResult> result = TryToApply(batch);
  if (result) return std::move(*result);
  MarkDiverged();
  return ApplyWhatStillCan(*batch);
}

std::optional<BatchResult> Replay::TryToApply(const BatchPtr& batch) {
  try {
    simulation_.BeginReplayedBatch(batch);
  } catch (const StatusError& refusal) {
    // With more memory or a higher quota, another start can still recover all of it.
    if (refusal.code() == Code::kResourceExhausted) throw;
    return std::nullopt;
  }
  BatchResult result = simulation_.ApplyRestOfBatch();
  runner_.batches().Conclude(result);
  return result;
}

BatchResult Replay::ApplyWhatStillCan(const Batch& batch) {
  BatchResult all;
  for (const v1::Command& command : batch.commands) {
    Commands one;
    v1::Command& copy = *one.Add() = command;
    if (!copy.remove().ids().empty()) {
      auto& ids = *copy.mutable_remove()->mutable_ids();
      const auto is_gone = [&](std::uint64_t id) {
        return !simulation_.world().Find(physics::ParticleId{id});
      };
      ids.erase(std::remove_if(ids.begin(), ids.end(), is_gone), ids.end());
    }
    std::optional<BatchResult> result = TryToApply(MakeServerBatch(std::move(one), state_.memory.held));
    if (!result) ++report_.commands_skipped;
    *all.results.Add() = result ? result->results[0] : v1::CommandResult();
  }
  return all;
}

void Replay::MarkDiverged() {
  if (report_.differs_at) return;
  report_.differs_at = simulation_.world().tick();
  state_.info.set_diverged_at(*report_.differs_at);
}

}  // namespace carom::server
