// The work of one tick: every particle that is due, shared among threads, and resumable.
//
// Particles do not affect each other, so it does not matter which thread takes which, or when.
#pragma once

#include <atomic>
#include <vector>

#include "server/physics/mover.h"
#include "server/physics/particle_store.h"
#include "server/physics/world.h"

namespace carom::physics {

class TickRun {
 public:
  TickRun(ParticleStore& particles, const Scenery& scenery, const Flight& flight)
      : particles_(particles), scenery_(scenery), flight_(flight) {}

  [[nodiscard]] bool is_under_way() const { return under_way_; }

  void Begin(Tick tick);

  // Returns false if it yielded with particles still to move.
  [[nodiscard]] bool Continue(const StepOptions& options);

  // Removes the particles that have left, marks those that changed, and hands over what happened.
  void Finish(Counters& counters, TickEvents& events);

 private:
  // A run of due particles, which one thread takes at a time.
  struct Batch {
    std::size_t next = 0;
    std::size_t end = 0;
    std::vector<Impact> impacts;
    std::uint64_t dropped = 0;
    Counters counters;
  };

  void Move(Batch& batch, const StepOptions& options);
  void LimitImpacts(Batch& batch, std::size_t count_before);

  ParticleStore& particles_;
  const Scenery& scenery_;
  const Flight& flight_;

  bool under_way_ = false;
  Tick tick_ = 0;
  std::vector<Slot> due_;
  std::vector<Outcome> outcomes_;
  std::vector<Batch> batches_;
  std::atomic<bool> yielding_ = false;
  std::atomic<std::size_t> impact_count_ = 0;
};

}  // namespace carom::physics
