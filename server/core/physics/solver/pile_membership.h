// Decides between two windows which proxies are in a pile: they join one, leave it, fall asleep in it and
// wake.
#pragma once

#include <span>

#include "server/core/physics/execution/working_memory.h"
#include "server/core/physics/solver/pile_boundary.h"

namespace carom::physics {

class PileMembership {
 public:
  PileMembership(Proxies& proxies, BroadPhase& broad_phase, Neighbours& neighbours,
                 SweptIntegrator& integrator, Report& report, PileSolver& solver, Parts& parts)
      : proxies_(proxies),
        broad_phase_(broad_phase),
        neighbours_(neighbours),
        integrator_(integrator),
        report_(report),
        solver_(solver),
        parts_(parts) {}

  // At the start of a window, adds to the piles the proxies that overlap or lie against a pile, and wakes the
  // piles that will be hit.
  void AddTouching(double start, double end);
  // Ends a window: writes the solver's bodies back to their particles, and releases islands or puts them to
  // sleep.
  void Finish(double end);
  // Wakes the piles of these sleeping proxies and those that parts have disturbed, as of `time`.
  void WakePilesOf(std::span<const ProxyIndex> sleepers, double time);
  // The islands that have been woken since the last call.
  [[nodiscard]] std::vector<ParticleId> TakeWoken() { return std::exchange(woken_, {}); }

 private:
  [[nodiscard]] bool WillMeet(ProxyPair pair, double seconds) const;
  [[nodiscard]] bool NeedsSolver(ProxyPair pair) const;
  [[nodiscard]] bool WillWake(ProxyPair pair) const;
  void Arrive(std::uint32_t body, Report& report);
  void Capture();
  void ReleaseOrPutToSleep();
  void Release(ProxyIndex proxy, ColliderId stuck_to);

  // The state of one body at first. That of an island's root then gathers those of the whole island.
  struct IslandState {
    bool is_piled = false;
    bool stays = false;  // The island stays a pile while any two in it bear on each other or overlap.
    bool is_awake = false;
    bool is_late = false;          // See kBallsPerLateSleeper.
    bool is_deep = false;          // See kSleepingOverlap.
    bool may_delay_sleep = false;  // See kCorrectionSleepFactor.
    // Only for the root of an island.
    std::uint32_t balls = 0;
    std::uint32_t late_balls = 0;
  };

  [[nodiscard]] ProxyIndex ProxyOf(std::uint32_t body) const { return solver_.bodies().owners[body].proxy; }

  Proxies& proxies_;
  BroadPhase& broad_phase_;
  Neighbours& neighbours_;
  SweptIntegrator& integrator_;
  Report& report_;
  PileSolver& solver_;
  Parts& parts_;
  ScratchVector<IslandState> states_;
  std::vector<ParticleId> woken_;
  double start_ = 0;
  double end_ = 0;
  bool are_piles_large_ = false;  // See kLeastBallsToJoinEarly.
};

}  // namespace carom::physics
