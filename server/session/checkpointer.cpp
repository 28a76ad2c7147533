#include "server/session/checkpointer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/persistence/encoding.h"
#include "server/persistence/store_writer.h"

namespace carom::server {
namespace {

// A running session is at work, for the crash guard, while a tick takes longer than this, or more than this
// part of the memory for all sessions.
constexpr Seconds kStrainingTick{0.25};
constexpr std::size_t kStrainingPart = 8;

// A tick that took longer than this, and than a checkpoint would, is checkpointed so as not to be replayed.
constexpr Seconds kLongestReplayedTick{1};
constexpr Seconds kCheckpointPerSlot{4e-6};

constexpr std::chrono::milliseconds kHoldInterval{2};

}  // namespace

void Checkpointer::OpenNew(const JournalPtr& journal, stored::Head creation) {
  Open(journal, std::move(creation));
  BeginCheckpoint(is_fresh_ ? Reason::kScene : Reason::kRequired);
}

void Checkpointer::OpenRecovered(const JournalPtr& journal, stored::Head creation, bool has_diverged) {
  Open(journal, std::move(creation));
  state_.RaiseEpoch();
  if (has_diverged) {
    // Later entries follow from the state that this server has reached, and not from the one in the journal.
    BeginCheckpoint(Reason::kRequired);
  } else {
    state_.journal_buffer.AddEntry()->set_epoch(state_.simulation.epoch());
  }
  const bool paused = state_.run_state.Has(HaltReason::kPaused);
  if (!paused && crash_guard_.has_too_many_deaths()) {
    state_.Stop({Code::kResourceExhausted,
                 fmt::format("its server has died {} times in a row while the session was hard at work",
                             CrashGuard::kMaxDeaths)});
    // Before the guard forgives the deaths.
    state_.FlushJournal();
  } else if (!paused && !state_.seating.lacks_players()) {
    crash_guard_.HoldUntilDurable();
    state_.run_state.Set(HaltReason::kCrashGuard, true);
  }
  state_.run_state.Set(HaltReason::kReplaying, false);
  state_.RefreshInfo();
}

void Checkpointer::Open(const JournalPtr& journal, stored::Head creation) {
  creation_ = std::move(creation);
  std::ignore = state_.simulation.TakeDeferrals();
  state_.journal_buffer.Open(journal);
  crash_guard_.Open(journal);
  // The roster must know the round as a replay has left it.
  state_.seating.Describe(state_.info);
  state_.seating.roster().OpenJournal(journal, state_.clock.Now());
  state_.info.set_ephemeral(false);
  state_.RefreshInfo();
}

void Checkpointer::Commit() {
  JournalBuffer& buffer = state_.journal_buffer;
  if (buffer.journal() == nullptr || (!state_.stepper.empty() && buffer.is_too_small_to_flush())) return;
  if (buffer.needs_checkpoint()) {
    BeginCheckpoint(Reason::kRequired);
  } else if (const auto due = CheckpointTime();
             due && *due <= state_.clock.Now() && buffer.may_checkpoint()) {
    BeginCheckpoint(Reason::kRoutine);
  }
  state_.FlushJournal();
}

std::optional<TimePoint> Checkpointer::NextCommit(TimePoint now) const {
  constexpr std::chrono::milliseconds kRecheckInterval{250};
  const Journal* journal = state_.journal_buffer.journal();
  if (journal == nullptr || state_.run_state.Has(HaltReason::kStoreFailing)) return std::nullopt;
  if (state_.run_state.Has(HaltReason::kCrashGuard)) return now + kHoldInterval;
  // A journal knows its size only once it is written.
  const std::optional<TimePoint> due = journal->is_queued() ? now : CheckpointTime();
  return due ? std::optional(std::max(*due, now + kRecheckInterval)) : std::nullopt;
}

std::optional<TimePoint> Checkpointer::CheckpointTime() const {
  const Simulation& simulation = state_.simulation;
  const std::size_t other_items = simulation.catalog().colliders.size() + state_.idempotency.size() +
                                  simulation.schedule().size() + simulation.scene().batch->commands.size();
  return state_.journal_buffer.CheckpointTime({simulation.world().slot_count(), other_items});
}

void Checkpointer::ReviewStore() {
  if (!crash_guard_.is_holding()) state_.run_state.Set(HaltReason::kCrashGuard, false);
  const bool is_failing = state_.journal_buffer.is_failing();
  if (is_failing == state_.run_state.Has(HaltReason::kStoreFailing)) return;
  state_.run_state.Set(HaltReason::kStoreFailing, is_failing);
  const Journal& journal = *state_.journal_buffer.journal();
  if (is_failing) state_.stepper.Abort(journal.store_writer().UnknownOutcome(journal));
}

void Checkpointer::PrepareToStop() {
  crash_guard_.SetAtWork(false);
  if (state_.journal_buffer.is_behind()) BeginCheckpoint(Reason::kRoutine);
}

void Checkpointer::JournalHash() {
  const Stopwatch stopwatch;
  const LongWork long_work(state_.simulation.world().slot_count());
  state_.journal_buffer.AddEntry()->set_hash(state_.simulation.world().Hash());
  state_.journal_buffer.AddCost(stopwatch.Elapsed());
  state_.FlushJournal();
}

void Checkpointer::AfterSlice() {
  is_strained_ = !state_.run_state.Has(HaltReason::kPaused) &&
                 (state_.run_state.meter().work() > kStrainingTick ||
                  state_.simulation.extra_memory() > state_.memory.held.capacity() / kStrainingPart);
  if (is_strained_) crash_guard_.SetAtWork(true);
}

void Checkpointer::AfterPhysics(Seconds cost) {
  const Simulation& simulation = state_.simulation;
  state_.journal_buffer.RecordTick(simulation.world().tick_digest(), simulation.emitters_starved());
  const Seconds checkpoint = static_cast<double>(simulation.world().slot_count()) * kCheckpointPerSlot;
  if (cost > std::max(kLongestReplayedTick, checkpoint) && simulation.LendRoomForCopy())
    state_.journal_buffer.RequireCheckpoint();
}

void Checkpointer::AfterTick() {
  if (std::optional<stored::Deferrals> deferrals = state_.simulation.TakeDeferrals()) {
    if (stored::Entry* entry = state_.journal_buffer.AddEntry())
      entry->mutable_deferrals()->Swap(&*deferrals);
  }
  // Only now, since the batches that follow a step may be what kills the server.
  if (!std::exchange(is_strained_, false)) crash_guard_.SetAtWork(false);
}

void Checkpointer::OnIdle() {
  if (!state_.run_state.Has(HaltReason::kCrashGuard)) crash_guard_.SetAtWork(false);
}

// Null if the checkpoint must wait.
std::shared_ptr<const MemoryReservation> Checkpointer::RoomFor(Reason reason) const {
  const Simulation& simulation = state_.simulation;
  if (std::shared_ptr<const MemoryReservation> own = simulation.LendRoomForCopy()) return own;
  const auto room = std::make_shared<MemoryReservation>(state_.memory.held);
  if (room->TryReserve(simulation.CopyBytes())) return room;
  if (reason == Reason::kRoutine) return nullptr;
  // Only a reset to a snapshot gets here, and its snapshot has just given back about as much.
  room->SetUsed(simulation.CopyBytes());
  return room;
}

void Checkpointer::BeginCheckpoint(Reason reason) {
  std::shared_ptr<const MemoryReservation> room = reason == Reason::kScene ? nullptr : RoomFor(reason);
  if (!room && reason == Reason::kRoutine) return;
  Simulation& simulation = state_.simulation;
  Journal& journal = *state_.journal_buffer.journal();
  stored::Head head = creation_;
  head.set_family(simulation.scene().family);
  head.set_epoch(simulation.epoch());
  head.mutable_clock()->set_paused(state_.run_state.Has(HaltReason::kPaused));
  head.mutable_clock()->set_time_scale(state_.run_state.pacer().time_scale());
  head.set_stop_reason(state_.info.stop_reason());
  head.set_deaths(crash_guard_.journalled_deaths());
  state_.stepper.Record();
  state_.idempotency.Store(head);
  if (state_.info.has_diverged_at()) head.set_diverged_at(state_.info.diverged_at());

  std::function<SessionSource()> finish_copy;
  if (reason == Reason::kScene) {
    finish_copy = [scene = simulation.scene()] { return SessionSource{scene}; };
  } else {
    for (const auto& [tick, batch] : simulation.schedule()) *head.add_scheduled() = Stored(batch->key);
    finish_copy = simulation.BeginCopy(
        MemoryReservation(journal.store_writer().scratch(), simulation.CopyBytes(), ""), std::move(room));
    std::ignore = simulation.TakeDeferrals();
    state_.journal_buffer.BeforeCheckpoint();
  }
  state_.seating.roster().Store(head, [&](bool broke_up) {
    head.set_broken_up(state_.seating.is_broken_up() || (broke_up && simulation.world().tick() > 0));
    journal.Append(
        std::make_shared<Checkpoint>(std::move(head), std::move(finish_copy), reason != Reason::kRoutine));
  });
}

}  // namespace carom::server
