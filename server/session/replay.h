// Takes a runner from a checkpoint through the journal after it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "server/persistence/history.h"
#include "server/session/runner.h"

namespace carom::server {

struct ReplayReport {
  std::uint64_t first_tick = 0;
  std::uint64_t ticks = 0;
  std::uint64_t batches = 0;
  // The first tick that did not go as the journal says.
  std::optional<std::uint64_t> differs_at;
  // Journalled commands that no longer apply, since their particles have diverged.
  std::uint64_t commands_skipped = 0;
};

// The rules' batches are in the journal too, so with other arithmetic the particles take other paths, but the
// ticks, the score and the rounds stay what they were.
class Replay {
 public:
  // May be called from any thread. Once it has returned true, it must go on doing so.
  using ShouldStop = std::function<bool(const ReplayReport&)>;

  // The runner must be new, and made from `history.source`.
  Replay(Runner& runner, ShouldStop should_stop)
      : runner_(runner),
        state_(runner.state()),
        simulation_(state_.simulation),
        should_stop_(std::move(should_stop)) {}

  // Throws Damage, or a StatusError if the session does not fit.
  [[nodiscard]] ReplayReport Run(const History& history) &&;

 private:
  void LoadHead(const stored::Head& head);
  void ReplayEntry(stored::Entry& entry);
  // Returns false if the replay is to stop.
  [[nodiscard]] bool TakeTick(bool emitters_starved);
  void ReplayTicks(const stored::Ticks& ticks);
  void ReplayIdleTicks(physics::Tick ticks);
  void ReplayBatch(stored::Batch& stored);
  void ReplayDue(const Status& status);
  [[nodiscard]] BatchResult Apply(const BatchPtr& batch);
  [[nodiscard]] std::optional<BatchResult> TryToApply(const BatchPtr& batch);
  [[nodiscard]] BatchResult ApplyWhatStillCan(const Batch& batch);
  void MarkDiverged();

  Runner& runner_;
  SessionState& state_;
  Simulation& simulation_;
  ShouldStop should_stop_;
  ReplayReport report_;
  // A long rest has many entries, and to count its ticks for each would look at every particle.
  physics::Tick idle_ticks_ = 0;
  std::optional<std::uint64_t> revision_after_skip_;
};

}  // namespace carom::server
