#include "server/core/simulation/tick_pipeline.h"

#include <utility>

namespace carom {

bool TickPipeline::Continue(const ShouldYield& should_yield, const ShouldYield& should_cancel) {
  return ResumeBatch(should_yield) &&                 // The one that yielded last time, if any did.
         ApplyInputs(should_yield) &&                 // Players' acts, one batch each.
         StepPhysics(should_yield, should_cancel) &&  // World::Step.
         RunRules() &&                                // Turns the step's events into commands.
         ApplyRuleBatches(should_yield) &&            // Scores, removals, respawns and the end of a round.
         RunScript(should_yield) &&                   // Its events and timers, as one batch.
         ApplyScheduledBatches(should_yield) &&       // Those whose at_tick is the new tick.
         RunScript(should_yield);                     // Its start, if one of those has reset the session.
}

bool TickPipeline::ResumeBatch(const ShouldYield& should_yield) {
  if (!batch_) return true;
  std::optional<BatchResult> result = simulation_.ContinueBatch(should_yield);
  if (!result) return false;
  listener_.OnApplied(kind_, std::exchange(batch_, nullptr), std::move(*result));
  return true;
}

// Each input is a batch of its own, so that a refusal touches no other.
bool TickPipeline::ApplyInputs(const ShouldYield& should_yield) {
  while (std::optional<v1::Command> input = listener_.NextInput()) {
    if (!Apply(BatchKind::kInput, MakeServerBatch(*std::move(input), simulation_.memory_.held), should_yield))
      return false;
  }
  return true;
}

bool TickPipeline::StepPhysics(const ShouldYield& should_yield, const ShouldYield& should_cancel) {
  if (has_stepped_) return true;
  listener_.BeforePhysics();
  if (!std::exchange(has_begun_step_, true))
    replayed_ ? simulation_.BeginReplayedStep(replayed_->emitters_starved) : simulation_.BeginStep(events_);
  has_stepped_ = simulation_.ContinueStep(should_yield, should_cancel);
  return has_stepped_;
}

bool TickPipeline::RunRules() {
  if (std::exchange(has_run_rules_, true)) return true;
  if (replayed_) {
    // What was put off until now is in the journal's next batch.
    while (simulation_.rule_engine_.TakeDue(simulation_.world().tick())) {
    }
  } else {
    simulation_.RunRules();
  }
  simulation_.EndStep();
  if (!replayed_) simulation_.DeliverEvents();
  listener_.AfterPhysics();
  return true;
}

bool TickPipeline::ApplyRuleBatches(const ShouldYield& should_yield) {
  for (auto& batches = simulation_.rule_batches_; !batches.empty();) {
    BatchPtr batch = std::move(batches.front());
    batches.pop_front();
    if (!Apply(BatchKind::kRule, std::move(batch), should_yield)) return false;
  }
  return true;
}

bool TickPipeline::RunScript(const ShouldYield& should_yield) {
  if (replayed_) return true;
  while (!std::exchange(has_run_script_, true) || simulation_.is_script_behind()) {
    batch_ = simulation_.BeginScriptBatch();
    kind_ = BatchKind::kScript;
    if (!ResumeBatch(should_yield)) return false;
  }
  return true;
}

bool TickPipeline::ApplyScheduledBatches(const ShouldYield& should_yield) {
  if (replayed_) return true;
  while (BatchPtr batch = simulation_.PopDueBatch()) {
    if (!Apply(BatchKind::kScheduled, std::move(batch), should_yield)) return false;
  }
  return true;
}

bool TickPipeline::Apply(BatchKind kind, BatchPtr batch, const ShouldYield& should_yield) {
  try {
    listener_.BeforeBatch(*batch);
    simulation_.BeginBatch(batch);
    batch_ = std::move(batch);
    kind_ = kind;
  } catch (const StatusError& refusal) {
    if (kind == BatchKind::kRule && batch->commands[0].has_spawn()) {
      simulation_.rule_engine_.Retry(batch->commands, simulation_.world().tick());
    } else {
      listener_.OnRefused(kind, *batch, refusal.status());
    }
  }
  return ResumeBatch(should_yield) && !should_yield();
}

}  // namespace carom
