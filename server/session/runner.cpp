#include "server/session/runner.h"

#include <utility>

#include "server/core/base/assert.h"
#include "server/runtime/log.h"

namespace carom::server {
namespace {

// A change that is this close to the next tick travels in that tick's frame.
constexpr std::chrono::milliseconds kMaxFrameDelay{50};

// A tick that nobody waits for is given up after this much work.
constexpr Seconds kLongestAbandonedTick{0.2};
// Viewers that were still owed a frame when a tick began get it after this much of that.
constexpr Seconds kLongestUnseenTick{0.5};
constexpr std::chrono::milliseconds kSuspensionInterval{100};
// A session whose clock has stood for this long frees what it keeps for its next tick.
constexpr std::chrono::seconds kSpareMemoryTime{1};

// A reset clears the reason for a stop, and no player could resume the match that it left paused.
BatchPtr MakeLobbyBatch(Commands commands, SessionState& state) {
  if (commands[0].has_reset() && !state.info.stop_reason().empty() && state.seating.roster().is_match())
    commands.Add()->mutable_set_clock()->set_paused(false);
  return MakeServerBatch(std::move(commands), state.memory.held);
}

}  // namespace

Runner::Runner(const std::string& name, SessionSource source, bool paused, std::shared_ptr<Roster> roster,
               const SessionContext& context, InfoSink info_sink)
    : state_(name, source, std::move(roster), context, std::move(info_sink)),
      checkpointer_(state_, !source.state) {
  if (!source.state) state_.journal_buffer.AddCost(loading_.Elapsed());
  state_.run_state.Set(HaltReason::kPaused, paused);
  state_.RefreshInfo();
}

std::vector<ShapeOrder> Runner::QueueStepCall(const StepOrderPtr& order, const OutboxPtr& caller) {
  if (order->commands && std::exchange(order->commands->needs_shapes, false)) {
    if (auto missing = state_.simulation.MissingShapes(*order->commands); !missing.empty()) return missing;
  }
  std::optional<StepCall> call = state_.stepper.Admit(order, caller);
  if (!call) return {};
  state_.journal_buffer.RequireWorking();
  state_.RequirePaused();
  if (state_.stepper.empty()) state_.run_state.meter().Restart(state_.clock.Now());
  state_.stepper.Add(*std::move(call));
  return {};
}

void Runner::Welcome(const Roster::Newcomer& newcomer) {
  PollSeatsAndStore(state_.clock.Now());
  if (Commands commands = state_.seating.Welcome(newcomer); !commands.empty()) {
    state_.journal_buffer.RequireWorking();
    batches_.Begin(MakeLobbyBatch(std::move(commands), state_));
  }
  state_.seating.NoteWelcome(newcomer);
}

void Runner::Refresh() {
  if (!is_busy()) PollSeatsAndStore(state_.clock.Now());
  state_.RefreshInfo();
}

void Runner::PollSeatsAndStore(TimePoint now) {
  if (state_.seating.Review(now, state_.broadcaster))
    state_.run_state.Set(HaltReason::kTooFewPlayers, state_.seating.lacks_players());
  state_.seating.SetWaiting(state_.seating.lacks_players() && !state_.run_state.Has(HaltReason::kPaused));
  checkpointer_.ReviewStore();
}

bool Runner::is_in_use() const {
  const Headcount& count = state_.seating.count();
  return state_.broadcaster.size() + count.players + count.spectators + count.forwardings > 0 ||
         !state_.stepper.empty();
}

bool Runner::BeginWork() {
  CAROM_ASSERT(!is_busy());
  const TimePoint now = state_.clock.Now();
  PollSeatsAndStore(now);
  state_.rest.Review();
  if (!state_.run_state.Has(HaltReason::kStoreFailing) && CatchUp()) return true;
  if (state_.seating.ConfirmWelcomes() && !state_.run_state.pacer().paused()) {
    // A newcomer's first frame must not wait for a tick, which might end the round.
    state_.RefreshInfo();
    state_.broadcaster.Publish(state_.info, now);
  }
  if (state_.run_state.Has(HaltReason::kStoreFailing)) return false;
  Pacer& pacer = state_.run_state.pacer();
  if (state_.seating.ConsumeRestart()) {
    Commands commands;
    commands.Add()->mutable_reset();
    BeginOwnBatch(MakeLobbyBatch(std::move(commands), state_));
  } else if (state_.run_state.Has(HaltReason::kPaused)) {
    if (!state_.stepper.FindWork(now)) return false;
    BeginStepperWork(now);
  } else {
    if (state_.rest.is_resting() || !pacer.IsDue(now)) return false;
    state_.metrics.tick_lateness_seconds.Observe(Seconds(now - pacer.deadline()).count());
    pacer.Observe(now);
    // The deadline has no jitter, so a viewer at a fraction of the tick rate gets evenly spaced ticks.
    BeginTick({}, pacer.deadline(), false);
    pacer.BeginTick();
  }
  return true;
}

void Runner::BeginStepperWork(TimePoint now) {
  if (const BatchPtr commands = state_.stepper.BeginCommands()) {
    try {
      batches_.Begin(commands);
    } catch (const StatusError& refusal) {
      state_.stepper.OnCommandsRefused(refusal.status());
    }
    return;
  }
  EventDemand events;
  state_.stepper.BeginTick(events.caller);
  BeginTick(std::move(events), now, true);
}

bool Runner::CatchUp() {
  std::optional<v1::Command> players = state_.seating.TakePlayers();
  if (!players) return batches_.CatchUpScript();
  BeginOwnBatch(MakeServerBatch(*std::move(players), state_.memory.held));
  return true;
}

void Runner::BeginOwnBatch(const BatchPtr& batch) try {
  batches_.Begin(batch);
} catch (const StatusError& refusal) {
  batches_.OnRefused(BatchKind::kRule, *batch, refusal.status());
}

void Runner::BeginTick(EventDemand events, TimePoint moment, bool is_for_stepper) {
  CAROM_ASSERT(!tick_ && !state_.seating.has_inputs());
  state_.broadcaster.RequestEvents(events.viewers);
  state_.seating.CollectInputs();
  tick_.emplace(TickInProgress{{state_.simulation, *this, std::move(events)}, moment, is_for_stepper});
}

void Runner::Continue(const ShouldYield& should_yield, const ShouldYield& should_cancel) {
  CAROM_ASSERT(is_busy() && !(batches_.is_busy() && tick_));
  if (batches_.is_busy()) return batches_.Continue(should_yield);
  if (tick_) return ContinueTick(should_yield, should_cancel);
  if (std::optional<EventDemand> events = step_many_.Continue())
    BeginTick(*std::move(events), state_.clock.Now(), false);
}

void Runner::ContinueTick(const ShouldYield& should_yield, const ShouldYield& should_cancel) {
  bool is_complete = false;
  try {
    const JournalBuffer::CostScope cost(state_.journal_buffer);
    is_complete = tick_->pipeline.Continue(should_yield, should_cancel);
  } catch (const StatusError& refusal) {
    if (!can_interrupt_tick()) throw;
    UndoTick(refusal.status());
    // A recovery may give the memory back in a moment, so then the tick is just tried again.
    if (state_.memory.recoveries == 0) state_.Stop({Code::kResourceExhausted, refusal.what()});
    return;
  }
  if (is_complete) return Publish();
  if (!physics_timer_) return;  // It has yielded in a batch.

  const TimePoint now = StopPhysicsTimer();
  const Seconds work = state_.run_state.meter().work();
  if (tick_->is_for_stepper && work > kLongestAbandonedTick && state_.stepper.is_abandoned()) {
    CancelTick();
  } else if (work > kLongestUnseenTick && since_suspension_.Elapsed() > kSuspensionInterval &&
             state_.broadcaster.IsOwedFrames(state_.info, now)) {
    SuspendTick([] {});
  }
  state_.RefreshClockInfo();
}

TimePoint Runner::StopPhysicsTimer() {
  state_.run_state.meter().AddWork(std::exchange(physics_timer_, std::nullopt)->Elapsed());
  const TimePoint now = state_.clock.Now();
  state_.run_state.pacer().Observe(now);
  checkpointer_.AfterSlice();
  return now;
}

void Runner::AfterPhysics() {
  ticked_at_ = StopPhysicsTimer();
  const Seconds cost = state_.run_state.meter().EndTick(*ticked_at_);
  state_.metrics.tick_seconds.Observe(cost.count());
  state_.broadcaster.MarkChanged();
  state_.rest.AfterTick();
  checkpointer_.AfterPhysics(cost);
  if (!state_.info.stop_reason().empty()) state_.SetStopReason({});
  RecordShortfalls();
  if (tick_->is_for_stepper) {
    const LongWork long_work(state_.simulation.world().events().list.size());
    state_.stepper.EndTick();
  }
  step_many_.GatherEvents();
  if (!tick_->pipeline.events().viewers.empty()) state_.broadcaster.GatherEvents();
  if (state_.simulation.has_come_to_rest()) {
    v1::Event rest;
    rest.set_type(v1::Event::REST);
    state_.Announce(std::move(rest));
  }
}

// Nobody sees a tick before this, and so nobody sees it without the batches that belong to it.
void Runner::Publish() {
  const TimePoint moment = tick_->moment;
  const bool is_for_stepper = tick_->is_for_stepper;
  tick_.reset();
  checkpointer_.AfterTick();
  state_.AnnouncePrinted();
  state_.RefreshInfo();
  state_.broadcaster.Publish(state_.info, moment);
  if (is_for_stepper) state_.stepper.Report(moment);
}

void Runner::RecordShortfalls() {
  const physics::World& world = state_.simulation.world();
  state_.recent_shortfalls.RecordTick(world);
  const ShortfallKinds fresh = world.counters().shortfalls & ~logged_shortfalls_;
  logged_shortfalls_ |= fresh;
  for (const v1::Shortfall& shortfall : DescribeShortfalls(fresh)) {
    Log(Level::kWarning, "session cut work short",
        {{"session", state_.info.name()}, {"tick", world.tick()}, {"what", shortfall.what()}});
  }
}

void Runner::SuspendTick(const std::function<void()>& read) {
  CAROM_ASSERT(can_interrupt_tick());
  const LongWork long_work(state_.simulation.world().slot_count());
  state_.simulation.SuspendTick();
  const std::uint64_t revision = state_.simulation.revision();
  read();
  CAROM_ASSERT(state_.simulation.revision() == revision && !batches_.is_busy());
  state_.RefreshInfo();
  state_.broadcaster.Publish(state_.info, state_.clock.Now());
  since_suspension_ = {};
}

void Runner::CancelTick() { UndoTick({Code::kAborted, "the session was paused or reset during the step"}); }

void Runner::UndoTick(const Status& status) {
  CAROM_ASSERT(can_interrupt_tick());
  state_.simulation.CancelTick();
  state_.run_state.meter().CancelTick();
  checkpointer_.AfterCancelledTick();
  tick_.reset();
  physics_timer_.reset();
  if (state_.step_many) state_.step_many->outcome.Fail(status);
}

std::optional<TimePoint> Runner::PrepareToSleep() {
  CAROM_ASSERT(!is_busy());
  const TimePoint now = state_.clock.Now();
  const Pacer& pacer = state_.run_state.pacer();
  state_.FlushJournal();
  if (pacer.paused() && state_.stepper.empty()) state_.run_state.meter().Restart(now);
  state_.RefreshInfo();
  const std::optional<TimePoint> expiry = state_.idempotency.Expire(now);
  if (pacer.paused() || state_.rest.is_resting()) {
    checkpointer_.OnIdle();
    std::optional<TimePoint> next = state_.broadcaster.Publish(state_.info, now);
    for (const auto& time : {expiry, FreeSpareMemory(now), state_.seating.roster().NextExpiry()})
      next = Earlier(next, time);
    return Earlier(next, pacer.paused() ? checkpointer_.NextCommit(now) : state_.rest.NextWake(now));
  }
  const TimePoint deadline = pacer.deadline();
  if (deadline - now < kMaxFrameDelay) return deadline;
  return Earlier(deadline, state_.broadcaster.Publish(state_.info, now));
}

// Returns when to call again.
std::optional<TimePoint> Runner::FreeSpareMemory(TimePoint now) {
  if (ticked_at_ && state_.simulation.holds_spare_memory()) {
    if (now < *ticked_at_ + kSpareMemoryTime) return *ticked_at_ + kSpareMemoryTime;
    state_.simulation.FreeTickMemory();
  }
  ticked_at_.reset();
  return state_.simulation.UpdateShare() ? std::nullopt : std::optional(now + kSpareMemoryTime);
}

void Runner::Abandon(const Status& status) {
  batches_.Abandon(status);
  if (state_.step_many) state_.step_many->Fail(status);
  state_.stepper.Fail(status);
  state_.journal_buffer.Abandon(status);
  state_.broadcaster.CloseAll(status);
}

}  // namespace carom::server
