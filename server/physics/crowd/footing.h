// One ball of a pile against the colliders.
//
// Whatever the solver wants, a long move is swept against the fixed surfaces, and a short one, which cannot
// cross any, is followed by a move out of them. So nothing is pressed through a wall.
#pragma once

#include <boost/container/static_vector.hpp>
#include <vector>

#include "server/physics/contact_solver.h"
#include "server/physics/crowd/wall_link.h"
#include "server/physics/report.h"

namespace carom::physics {

// Most balls are far from any collider, and theirs is not looked at.
struct Footing {
  std::vector<WallLink> walls;  // If the grain has walls.
  // Every piece that comes within `listed` of the ball at its start. With more, or any that moves, that is
  // zero.
  boost::container::static_vector<Scenery::Piece, 6> pieces;
  double listed = 0;
  // If the grain is captured: the collider that it has stuck to, or that has absorbed it.
  std::uint32_t captor = 0;
  bool absorbed = false;
};

// Holds scratch space, so each thread has its own. Times are seconds since the start of the tick.
class FootingFinder {
 public:
  FootingFinder(const TickContext& context, Report& report)
      : context_(context), report_(report), solver_(context.flight) {}

  // Finds the clearance for a window and the walls for its first substep, and takes up what the particle's
  // bonds with colliders bore.
  void Begin(Footing& footing, Grain& grain, Particle& particle, double start, double seconds,
             double substep);

  // What the ball's velocity over `seconds` and its shift come to. Uses up the shift.
  [[nodiscard]] Vec3 WantedMove(Grain& grain, double seconds) const;

  // Each of these ends a substep that has been solved, and finds the walls that the ball may meet in the
  // next. The first does nothing unless the ball is far from any.
  [[nodiscard]] static bool TryMovingInTheOpen(Grain& grain, const Vec3& move, double seconds);
  void Move(Footing& footing, Grain& grain, Particle& particle, Vec3 move, double time, double seconds);

 private:
  // Shares of the ball's radius: how far to look beyond what its speed calls for, over a window and over a
  // substep; and the longest move that is not swept.
  static constexpr double kWindowMargin = 0.25;
  static constexpr double kSubstepMargin = 0.05;
  static constexpr double kShortMove = 0.25;

  [[nodiscard]] static double MarginOf(const Grain& grain, double seconds) {
    return kSubstepMargin * grain.radius + 1.5 * glm::length(grain.velocity) * seconds;
  }
  [[nodiscard]] Visitor Asking(const Particle& particle, double time) const;
  [[nodiscard]] geometry::Sphere SphereOf(const Grain& grain) const;
  void ReportImpacts(Footing& footing, Grain& grain, const Particle& particle, double time);
  void FindWalls(Footing& footing, Grain& grain, Particle& particle, double time, double seconds);
  void YieldToMovingSurfaces(Grain& grain, Particle& particle, double time);
  void LeaveFixedSurfaces(Grain& grain);
  void LinkWalls(Footing& footing);

  const TickContext& context_;
  Report& report_;
  ContactSolver solver_;
  std::vector<Contact> contacts_;
  std::vector<Contact> fixed_;
  std::vector<WallLink> earlier_;
};

inline Vec3 FootingFinder::WantedMove(Grain& grain, double seconds) const {
  grain.velocity = context_.flight.Limit(grain.velocity);
  grain.roll = geometry::Shortened(grain.roll, kMaxSpin * grain.radius);
  const Vec3 shift = geometry::Across(std::exchange(grain.shift, Vec3{0}), context_.flight.lock());
  return grain.velocity * seconds + geometry::Shortened(shift, kShortMove / 2 * grain.radius);
}

// The clearance is a ball, so a move between two points in it stays in it.
inline bool FootingFinder::TryMovingInTheOpen(Grain& grain, const Vec3& move, double seconds) {
  const Vec3 position = grain.position + move;
  const double room = grain.clearance - MarginOf(grain, seconds);
  if (grain.has_walls || room <= 0 || geometry::SquaredLength(position - grain.start) >= room * room ||
      geometry::SquaredLength(grain.position - grain.start) >= grain.clearance * grain.clearance) {
    return false;
  }
  grain.position = position;
  return true;
}

}  // namespace carom::physics
