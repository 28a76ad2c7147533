// Moves the crowd, which is the particles that can meet each other or a part, through one tick.
//
// The tick is one window, or several if the particles are fast. In each, neighbours are found. Then the
// pile's solver moves those that are in lasting contact by a substep, the others catch up from impact to
// impact in time order, and so on. A window ends early when its lists of neighbours no longer serve.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "server/core/physics/impacts/impact_scheduler.h"
#include "server/core/physics/solver/pile_membership.h"
#include "server/core/physics/step/crowd_selection.h"

namespace carom::physics {

class CrowdStepper {
 public:
  // The context must hold the current tick whenever a method is called.
  CrowdStepper(const TickContext& context, ParticleStore& particles, Parts& parts, double& pile_substep,
               CrowdSelection& selection)
      : parts_(parts),
        selection_(selection),
        proxies_(context, particles),
        broad_phase_(proxies_),
        neighbours_(proxies_, broad_phase_),
        integrator_(context, report_),
        solver_(proxies_, parts, pile_substep),
        membership_(proxies_, broad_phase_, neighbours_, integrator_, report_, solver_, parts),
        boundary_(proxies_, broad_phase_, neighbours_, integrator_, solver_),
        scheduler_(proxies_, neighbours_, boundary_, solver_, parts, integrator_, report_) {}

  // Takes those of the selected slots that are due, in ascending order.
  void Begin(std::span<const Slot> due);
  // Returns false if it yielded before the end of the tick. If the selection turns out to be lacking, it
  // stops there, and must not be used again.
  [[nodiscard]] bool Continue(const std::function<bool()>& should_yield);
  // Calls commit(slot, change) for each particle that has changed. Returns false if all are sure to be at
  // rest.
  bool Finish(Report& report, const std::function<void(Slot, PathChange)>& commit);

 private:
  enum class Stage : std::uint8_t { kOpening, kColliding, kSolving, kClosing, kWritingBack, kDone };

  // What one thread finds as it writes back a run of proxies.
  struct WriteBackResult {
    Report report;
    ScratchVector<std::pair<Slot, PathChange>> changes;
  };

  void OpenWindow();
  // Returns false if it yielded.
  [[nodiscard]] bool Collide(const std::function<bool()>& should_yield);
  void Solve();
  void CloseWindow();
  void RequireWhatWasReached();
  [[nodiscard]] bool MustEndTickEarly() const;
  void FreezeUntilNextTick();
  void WriteBackAll();
  void WriteBack(ProxyIndex index, SweptIntegrator& integrator, Report& report);

  Parts& parts_;
  CrowdSelection& selection_;
  Proxies proxies_;
  BroadPhase broad_phase_;
  Neighbours neighbours_;
  Report report_;
  SweptIntegrator integrator_;
  PileSolver solver_;
  PileMembership membership_;
  PileBoundary boundary_;
  ImpactScheduler scheduler_;
  ScratchVector<WriteBackResult> write_backs_;

  bool began_awake_ = false;
  Stage stage_ = Stage::kDone;
  double window_ = 0;
  double now_ = 0;
  double end_ = 0;
  int short_windows_ = 0;   // How many windows in a row could have been longer.
  std::uint64_t work_ = 0;  // See kCrowdWork.
};

}  // namespace carom::physics
