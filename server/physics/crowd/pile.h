// Who is in a pile: members join one, leave it, fall asleep in it and wake, all between two windows.
#pragma once

#include <span>
#include <vector>

#include "server/physics/crowd/neighbours.h"
#include "server/physics/crowd/pile_solver.h"

namespace carom::physics {

class Pile {
 public:
  Pile(Members& members, BroadPhase& broad_phase, Neighbours& neighbours, Mover& mover, Report& report)
      : members_(members),
        broad_phase_(broad_phase),
        neighbours_(neighbours),
        mover_(mover),
        report_(report),
        solver_(members) {}

  // Takes in the members that overlap or are about to meet a pile, and wakes the piles that will be hit.
  // Returns whether there is anything to solve.
  [[nodiscard]] bool Begin(double start, double end);
  // Instead of Begin, for a window at whose start no member is in a pile or touches another.
  void SitOut(double end) {
    end_ = end;
    solver_.SitOut();
  }
  // Returns whether there are more substeps to take. After the last, each piled member is on a straight
  // line to where the solver has put it.
  [[nodiscard]] bool Substep();
  // Call it at the end of every window.
  void Finish();

 private:
  [[nodiscard]] bool NeedsSolver(MemberPair pair) const;
  void Recruit();
  [[nodiscard]] bool WillMeet(MemberPair pair, double gap_share) const;
  void Arrive(std::uint32_t grain, Report& report);
  void Capture();
  void ReleaseOrPutToSleep();
  void Release(MemberIndex member, ColliderId stuck_to);

  // What is known of a grain, and then, at its root, of its island.
  struct Standing {
    bool is_piled = false;
    bool stays = false;  // A pile. That is so while any two in it bear on each other or overlap.
    bool is_awake = false;
  };

  [[nodiscard]] MemberIndex MemberOf(std::uint32_t grain) const {
    return solver_.grains().owners[grain].member;
  }

  Members& members_;
  BroadPhase& broad_phase_;
  Neighbours& neighbours_;
  Mover& mover_;
  Report& report_;
  PileSolver solver_;
  std::vector<Standing> standings_;
  double start_ = 0;
  double end_ = 0;
};

}  // namespace carom::physics
