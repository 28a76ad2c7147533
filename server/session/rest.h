// Lets a running session in which nothing moves count its ticks instead of taking them.
//
// The tick keeps to real time, so timers and players' clocks notice nothing. The session wakes for a request,
// for an input, when something is due, and now and then to bring its tick up to date.
#pragma once

#include "server/broadcast/broadcaster.h"
#include "server/core/simulation/simulation.h"
#include "server/lobby/seating.h"
#include "server/persistence/journal_buffer.h"
#include "server/session/run_state.h"

namespace carom::server {

// For one thread at a time, between ticks.
class Rest {
 public:
  Rest(Simulation& simulation, RunState& run_state, Seating& seating, Broadcaster& broadcaster,
       JournalBuffer& journal_buffer, const Clock& clock)
      : simulation_(simulation),
        run_state_(run_state),
        seating_(seating),
        broadcaster_(broadcaster),
        journal_buffer_(journal_buffer),
        clock_(clock) {}

  [[nodiscard]] bool is_resting() const { return idle_ticks_ > 0; }
  // Ends a rest. Call it after each batch, applied or scheduled, and for a new stream, which has clocks to
  // set.
  void Disturb() { idle_ticks_ = still_ticks_ = 0; }
  void AfterTick() { still_ticks_ = simulation_.catalog().round.in_motion ? 0 : still_ticks_ + 1; }

  // Skips the ticks that have come due in a rest. Call it before any request is served.
  void CatchUp();
  // Begins, keeps or ends a rest. Call it once the requests have been served and the seats reviewed.
  void Review();
  // While it rests, when to wake at the latest.
  [[nodiscard]] TimePoint NextWake(TimePoint now) const;

 private:
  Simulation& simulation_;
  RunState& run_state_;
  Seating& seating_;
  Broadcaster& broadcaster_;
  JournalBuffer& journal_buffer_;
  const Clock& clock_;
  physics::Tick idle_ticks_ = 0;   // How many more it may skip.
  physics::Tick still_ticks_ = 0;  // Since a particle moved, a batch was applied, or a rest was considered.
};

}  // namespace carom::server
