// One ball of a pile against the colliders.
//
// Whatever the solver wants, a long move is swept against the fixed surfaces, and a short one, which cannot
// cross any, is followed by a move out of them. So nothing is pressed through a wall.
#pragma once

#include <optional>
#include <vector>

#include "server/physics/contact_solver.h"
#include "server/physics/crowd/link.h"
#include "server/physics/report.h"

namespace carom::physics {

struct WallLink {
  Link link;
  Grain wall;
  std::uint32_t collider = 0;
  geometry::Touch touch;
  bool moving = false;
};

struct Footing {
  // No collider can come within the ball's radius while it stays within `clearance` of `start`.
  Vec3 start{0};
  double clearance = 0;
  double deepest_overlap = 0;  // With another ball, in the latest substep.
  std::vector<WallLink> walls;
  std::optional<std::uint32_t> captor;  // A collider that it has stuck to, or that has absorbed it.
  bool absorbed = false;
};

// Holds scratch space, so each thread has its own. Times are seconds since the start of the tick.
class FootingFinder {
 public:
  FootingFinder(const TickContext& context, Report& report)
      : context_(context), report_(report), solver_(context.flight) {}

  // Finds the clearance for a window, and takes up what the particle's bonds with colliders bore.
  void Begin(Footing& footing, const Grain& grain, const Particle& particle, double start, double seconds,
             double substep);

  // Moves the ball by its velocity over `seconds`, and by its shift, to where it is at `time`.
  void Move(const Footing& footing, Grain& grain, const Particle& particle, double time,
            double seconds) const;

  // Moves the ball out of the fixed surfaces, and finds the walls that it may meet in the next `seconds`.
  void Refresh(Footing& footing, Grain& grain, Particle& particle, double time, double seconds);

  // Reports the impacts of a substep that has been solved.
  void Finish(Footing& footing, Grain& grain, const Particle& particle, double time);

 private:
  [[nodiscard]] geometry::Sphere SphereOf(const Grain& grain) const;
  void YieldToMovingSurfaces(const Footing& footing, Grain& grain, Particle& particle, double time);
  void LeaveFixedSurfaces(Grain& grain);
  void LinkWalls(Footing& footing, const Grain& grain);

  const TickContext& context_;
  Report& report_;
  ContactSolver solver_;
  std::vector<Contact> contacts_;
  std::vector<Contact> fixed_;
  std::vector<WallLink> earlier_;
};

}  // namespace carom::physics
