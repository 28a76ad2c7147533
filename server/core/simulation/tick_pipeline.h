// One tick of a simulation, stage by stage. Live play, Step, StepMany and replay all tick through this.
#pragma once

#include <optional>

#include "server/core/simulation/simulation.h"

namespace carom {

// Where a batch within a tick comes from.
enum class BatchKind { kInput, kRule, kScript, kScheduled };

// A tick's inputs from its session, and its reports. The defaults suit a simulation with no session.
class TickListener {
 public:
  virtual ~TickListener() = default;

  // The next of the players' commands for this tick. Once it has returned nothing, it must go on doing so.
  virtual std::optional<v1::Command> NextInput() { return std::nullopt; }
  // May throw a StatusError, which refuses the batch.
  virtual void BeforeBatch(const Batch& /*batch*/) {}
  virtual void OnApplied(BatchKind /*kind*/, const BatchPtr& /*batch*/, BatchResult&& /*result*/) {}
  virtual void OnRefused(BatchKind /*kind*/, const Batch& /*batch*/, const Status& /*status*/) {}
  // Whenever the physics begins or resumes.
  virtual void BeforePhysics() {}
  // The world has the new tick and its events, and no batch has followed yet.
  virtual void AfterPhysics() {}
};

// A tick as a journal has it. The journal also has its batches, so the rules, the script and the schedule are
// left out.
struct ReplayedTick {
  bool emitters_starved = false;
};

class TickPipeline {
 public:
  TickPipeline(Simulation& simulation, TickListener& listener, EventDemand events = {})
      : simulation_(simulation), listener_(listener), events_(std::move(events)) {}
  TickPipeline(Simulation& simulation, TickListener& listener, ReplayedTick replayed)
      : simulation_(simulation), listener_(listener), replayed_(replayed) {}

  // Returns true once the tick is complete, or false if it has yielded and must be called again. Yielding
  // never changes the result. Any thread may call the two predicates. Throws a StatusError if the step runs
  // out of memory, or TickCancelled once `should_cancel` holds. After either, call Simulation::CancelTick.
  [[nodiscard]] bool Continue(
      const ShouldYield& should_yield = [] { return false; }, const ShouldYield& should_cancel = {});

  // Whether Simulation::SuspendTick and CancelTick may be called. Inputs that have been applied stay so.
  [[nodiscard]] bool is_interruptible() const { return !has_stepped_ && !batch_; }
  [[nodiscard]] const EventDemand& events() const { return events_; }

 private:
  // Each stage returns false if it has yielded, and true at once if it is complete already.
  [[nodiscard]] bool ResumeBatch(const ShouldYield& should_yield);
  [[nodiscard]] bool ApplyInputs(const ShouldYield& should_yield);
  [[nodiscard]] bool StepPhysics(const ShouldYield& should_yield, const ShouldYield& should_cancel);
  [[nodiscard]] bool RunRules();
  [[nodiscard]] bool ApplyRuleBatches(const ShouldYield& should_yield);
  [[nodiscard]] bool RunScript(const ShouldYield& should_yield);
  [[nodiscard]] bool ApplyScheduledBatches(const ShouldYield& should_yield);

  [[nodiscard]] bool Apply(BatchKind kind, BatchPtr batch, const ShouldYield& should_yield);

  Simulation& simulation_;
  TickListener& listener_;
  EventDemand events_;
  std::optional<ReplayedTick> replayed_;
  bool has_begun_step_ = false;
  bool has_stepped_ = false;
  bool has_run_rules_ = false;
  bool has_run_script_ = false;
  BatchPtr batch_;  // Set while a batch is partly applied.
  BatchKind kind_ = BatchKind::kInput;
};

}  // namespace carom
