// The particles that a world has already, as fixed balls for new clouds to keep clear of.
#pragma once

#include <vector>

#include "server/core/physics/broadphase/sphere_grid.h"
#include "server/core/physics/state/world_state.h"

namespace carom::physics {

class Obstacles {
 public:
  using Groups = GroupSet;

  Obstacles() = default;
  Obstacles(const Obstacles&) = delete;
  Obstacles& operator=(const Obstacles&) = delete;

  // Takes the particles of these groups that reach into the box. Visits every slot.
  void Gather(const WorldState& world, const geometry::Bounds& box, const Groups& groups);

  [[nodiscard]] bool empty() const { return balls_.empty(); }
  [[nodiscard]] const BoundingSphere& operator[](std::uint32_t index) const { return balls_[index]; }

  // Whether the ball is more than a share `tolerance` of their mean diameter inside one of these groups.
  [[nodiscard]] bool AnyOverlaps(const BoundingSphere& ball, const Groups& groups, double tolerance);
  // All of these groups that the ball touches, in ascending order. The list lasts until the next call.
  [[nodiscard]] const ScratchVector<std::uint32_t>& Touching(const BoundingSphere& ball,
                                                             const Groups& groups);

 private:
  // Fills `near_`. Returns false if it stopped at the limit.
  bool Search(const BoundingSphere& ball, const Groups& groups, std::size_t limit);

  std::vector<BoundingSphere> balls_;
  std::vector<SweptBound> bounds_;
  std::vector<SphereGrid::Kind> groups_;
  SphereGrid grid_;
  ScratchVector<std::uint32_t> near_;
};

// Whether two balls overlap by more than a share `tolerance` of their mean diameter.
[[nodiscard]] inline bool AreOverlapping(const BoundingSphere& first, const BoundingSphere& second,
                                         double tolerance) {
  const double least = (first.radius + second.radius) * (1 - tolerance);
  return geometry::SquaredLength(first.centre - second.centre) < least * least;
}

}  // namespace carom::physics
