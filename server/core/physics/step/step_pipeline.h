// The work of one tick, shared among threads, and resumable.
//
// Particles that can meet no other are looked at only when they are due, and it does not matter which
// thread takes which, or when. The others are the crowd.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "server/core/physics/parts/parts.h"
#include "server/core/physics/state/world_state.h"
#include "server/core/physics/step/crowd_stepper.h"

namespace carom::physics {

class StepPipeline {
 public:
  explicit StepPipeline(WorldState& world)
      : world_(world),
        context_{.colliders = world.collider_index, .flight = world.flight, .seed = world.seed},
        parts_(world.collider_index, world.flight, world.particles) {}

  // The digest of the latest tick that was finished.
  [[nodiscard]] std::uint32_t digest() const { return digest_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  [[nodiscard]] bool had_crowd() const { return crowd_takes_part_; }
  // How many particles the tick that has begun works on.
  [[nodiscard]] std::size_t particle_count() const {
    return due_.size() + (crowd_takes_part_ ? selection_->slots().size() : 0);
  }
  // Whether the tick that has begun moves no particle.
  [[nodiscard]] bool is_idle() const { return due_.empty() && !crowd_takes_part_; }

  // The budget may be null. Set it before Begin and before each Continue.
  void SetBudget(TickBudget* budget) { context_.event_quotas.SetBudget(budget); }
  // Brings the colliders up to date, emits, wakes piles, and finds the particles that are due.
  void Begin(std::span<const EventFilter> filters);

  // After kMustRestart, the caller takes back the tick's changes, and begins it again.
  enum class Outcome : std::uint8_t { kComplete, kYielded, kMustRestart };
  [[nodiscard]] Outcome Continue(const std::function<bool()>& should_yield);
  [[nodiscard]] std::span<const EventFilter> filters() const { return context_.event_quotas.filters(); }

  // Removes the particles that have left, marks those that changed, and hands over what happened.
  void Finish(TickEvents& events);

  // Frees the memory that is kept for the next tick. Call it between two ticks, or to give one up.
  void Release();

 private:
  // A run of due particles, which one thread takes at a time.
  struct DueRun {
    std::size_t next = 0;
    std::size_t end = 0;
    Report report;
  };

  void BeginCrowd();
  void ForgetCrowd();
  void Integrate(DueRun& run, const std::function<bool()>& should_yield);
  void Commit(Slot slot, PathChange change);

  WorldState& world_;
  TickContext context_;
  Parts parts_;
  std::uint32_t digest_ = 0;
  Counters counters_;

  std::vector<Slot> due_;
  ScratchVector<PathChange> changes_;
  ScratchVector<DueRun> runs_;
  std::atomic<bool> yielding_ = false;

  // Both are null until they are needed, and again after a long sleep.
  std::unique_ptr<CrowdSelection> selection_;
  std::unique_ptr<CrowdStepper> crowd_;
  Tick ticks_without_crowd_ = 0;
  bool crowd_takes_part_ = false;  // In this tick.
  std::vector<Slot> crowd_due_;
  // True when in doubt: a crowd that is all at rest finds that out, and does nothing.
  bool crowd_is_awake_ = true;
  GroupSet colliding_;
};

}  // namespace carom::physics
