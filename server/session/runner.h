// Decides when a session ticks, and publishes each tick. session.h gives it a thread to run on.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/core/simulation/tick_pipeline.h"
#include "server/session/batch_runner.h"
#include "server/session/checkpointer.h"
#include "server/session/step_many_runner.h"

namespace carom::server {

// For one thread at a time. While is_busy, call only Continue or Abandon. SuspendTick and CancelTick
// may also be called while can_interrupt_tick.
class Runner final : TickListener {
 public:
  // Loads the source, which may take seconds. Throws a StatusError.
  Runner(const std::string& name, SessionSource source, bool paused, std::shared_ptr<Roster> roster,
         const SessionContext& context, InfoSink info_sink);

  // What requests work on. One that begins a batch or a StepMany task leaves the runner busy.
  [[nodiscard]] SessionState& state() { return state_; }
  [[nodiscard]] BatchRunner& batches() { return batches_; }
  [[nodiscard]] StepManyRunner& step_many() { return step_many_; }
  [[nodiscard]] Checkpointer& checkpointer() { return checkpointer_; }
  // Queues the call or answers a retry, or throws a StatusError. It returns shapes as BatchRunner::Submit
  // does.
  [[nodiscard]] std::vector<ShapeOrder> QueueStepCall(const StepOrderPtr& order, const OutboxPtr& caller);
  // Begins whatever must happen before a newcomer's first frame, or throws a StatusError.
  void Welcome(const Roster::Newcomer& newcomer);
  // Notices who has come and gone and how the store is doing, unless it is busy, and refreshes the figures.
  void Refresh();

  [[nodiscard]] bool is_busy() const { return batches_.is_busy() || tick_ || state_.step_many; }
  // Whether anyone follows the session, steps it or has a place in it.
  [[nodiscard]] bool is_in_use() const;
  // Polls the seats and the store, and begins a tick if one is due. Returns false if there was nothing to do.
  [[nodiscard]] bool BeginWork();
  // Throws TickCancelled once `should_cancel` holds in a tick. CancelTick or Abandon must follow.
  void Continue(const ShouldYield& should_yield, const ShouldYield& should_cancel);
  // Call it when there is nothing to do. Returns when there will be, unless a caller brings it first.
  [[nodiscard]] std::optional<TimePoint> PrepareToSleep();
  // Ends every call. Nothing but destruction may follow.
  void Abandon(const Status& status);

  [[nodiscard]] bool can_interrupt_tick() const {
    return tick_ && tick_->pipeline.is_interruptible() && !state_.seating.has_inputs();
  }
  // Calls `read`, in which the session is as of its last whole tick and must stay so. The tick loses nothing.
  void SuspendTick(const std::function<void()>& read);
  // Goes back to the last whole tick. That ends a StepMany task.
  void CancelTick();

 private:
  struct TickInProgress {
    TickPipeline pipeline;
    TimePoint moment;  // The time that it stands for.
    bool is_for_stepper = false;
  };

  std::optional<v1::Command> NextInput() override { return state_.seating.NextCommand(); }
  void BeforeBatch(const Batch& batch) override { batches_.BeforeBatch(batch); }
  void OnApplied(BatchKind kind, const BatchPtr& batch, BatchResult&& result) override {
    batches_.OnApplied(kind, batch, result);
  }
  void OnRefused(BatchKind kind, const Batch& batch, const Status& status) override {
    batches_.OnRefused(kind, batch, status);
  }
  void BeforePhysics() override { physics_timer_.emplace(); }
  void AfterPhysics() override;

  void PollSeatsAndStore(TimePoint now);
  // Begins a batch if the simulation has yet to hear of its players, or its script to run. Returns whether it
  // has.
  [[nodiscard]] bool CatchUp();
  void BeginOwnBatch(const BatchPtr& batch);
  void BeginStepperWork(TimePoint now);
  void BeginTick(EventDemand events, TimePoint moment, bool is_for_stepper);
  void ContinueTick(const ShouldYield& should_yield, const ShouldYield& should_cancel);
  TimePoint StopPhysicsTimer();
  void Publish();
  void UndoTick(const Status& status);
  void RecordShortfalls();
  [[nodiscard]] std::optional<TimePoint> FreeSpareMemory(TimePoint now);

  const Stopwatch loading_;
  SessionState state_;
  BatchRunner batches_{state_};
  StepManyRunner step_many_{state_, batches_};
  Checkpointer checkpointer_;

  std::optional<TickInProgress> tick_;
  std::optional<Stopwatch> physics_timer_;  // Set while the physics runs.
  Stopwatch since_suspension_;
  // Set until the memory of its ticks has been freed. A replay may have left some.
  std::optional<TimePoint> ticked_at_ = state_.clock.Now();
  ShortfallKinds logged_shortfalls_;
};

}  // namespace carom::server
