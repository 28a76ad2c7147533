// Takes the particles that can meet each other through one tick.
//
// The tick is one window, or several if the particles are fast. In each, neighbours are found; the pile's
// solver moves those that are in lasting contact; and the others go from impact to impact in time order.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "server/physics/crowd/pile.h"
#include "server/physics/crowd/timeline.h"

namespace carom::physics {

class Crowd {
 public:
  // The context must hold the tick in hand whenever a method is called.
  Crowd(const TickContext& context, ParticleStore& particles)
      : members_(context, particles),
        broad_phase_(members_),
        neighbours_(members_, broad_phase_),
        mover_(context, report_),
        pile_(members_, broad_phase_, neighbours_, mover_, report_),
        timeline_(members_, neighbours_, mover_, report_) {}

  // Takes all the slots, and those of them that are due, each in ascending order.
  void Begin(std::span<const Slot> slots, std::span<const Slot> due);
  // Returns false if it yielded before the end of the tick.
  [[nodiscard]] bool Continue(const std::function<bool()>& should_yield);
  // Calls settle(slot, outcome) for each particle that has changed. Returns false if all are sure to be at
  // rest.
  bool Finish(Report& report, const std::function<void(Slot, Outcome)>& settle);

 private:
  enum class Stage : std::uint8_t { kOpening, kSolving, kPredicting, kRehearsing, kColliding, kDone };

  void OpenWindow();
  void Dismiss(MemberIndex index, Mover& mover, Report& report);

  Members members_;
  BroadPhase broad_phase_;
  Neighbours neighbours_;
  Report report_;
  Mover mover_;
  Pile pile_;
  Timeline timeline_;

  bool began_awake_ = false;
  Stage stage_ = Stage::kDone;
  double window_ = 0;
  double start_ = 0;
  double end_ = 0;
};

}  // namespace carom::physics
