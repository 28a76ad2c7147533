// Who is in a pile: members join one, leave it, fall asleep in it and wake, all between two windows.
#pragma once

#include <span>
#include <vector>

#include "server/physics/crowd/neighbours.h"
#include "server/physics/crowd/pile_solver.h"

namespace carom::physics {

class Pile {
 public:
  Pile(Members& members, Mover& mover, Report& report)
      : members_(members), mover_(mover), report_(report), solver_(members) {}

  // Takes in the members that overlap or are about to meet a pile, and wakes the piles that will be hit.
  // Returns whether there is anything to solve.
  [[nodiscard]] bool Begin(const Neighbours& neighbours, double start, double end);
  // Returns whether there are more substeps to take. After the last, each piled member is on a straight
  // line to where the solver has put it.
  [[nodiscard]] bool Substep();
  // Call it at the end of every window.
  void Finish();

 private:
  [[nodiscard]] bool NeedsSolver(MemberPair pair) const;
  void Recruit(const Neighbours& neighbours);
  [[nodiscard]] bool WillMeet(MemberPair pair, double gap_share) const;
  void Arrive(std::uint32_t grain);
  void Capture();
  void ReleaseOrPutToSleep();
  void Release(MemberIndex member, ColliderId stuck_to);

  Members& members_;
  Mover& mover_;
  Report& report_;
  PileSolver solver_;
  double start_ = 0;
  double end_ = 0;
};

}  // namespace carom::physics
