#include "server/core/physics/cloud/obstacles.h"

#include <algorithm>
#include <array>
#include <limits>

namespace carom::physics {
namespace {

// A first search stops after this many, so that a heap at one point is not listed for every try.
constexpr std::size_t kFirstSearchLimit = 64;
constexpr std::size_t kNoLimit = kMaxParticles + 1;

// The radius is rounded up to a float.
SweptBound BoundOf(const BoundingSphere& ball) {
  return {.centre = ball.centre,
          .reach = static_cast<float>(ball.radius * (1 + std::numeric_limits<float>::epsilon()))};
}

}  // namespace

void Obstacles::Gather(const WorldState& world, const geometry::Bounds& box, const Groups& groups) {
  for (Slot slot = 0; slot < world.particles.slot_count(); ++slot) {
    if (!world.particles.IsOccupied(slot) || !groups[world.particles.GroupOf(slot)]) continue;
    const Particle& particle = world.particles[slot];
    const BoundingSphere ball{world.flight.ArcAt(particle.path, world.tick).position, particle.body.radius};
    if (!ball.Overlaps({box.Nearest(ball.centre), 0})) continue;
    balls_.push_back(ball);
    bounds_.push_back(BoundOf(ball));
    groups_.push_back(world.particles.GroupOf(slot));
  }
  // The obstacles never look for each other.
  static constexpr std::array<GroupSet, kMaxGroups> kMeetNone{};
  if (!empty()) grid_.Build(bounds_, {groups_, kMeetNone});
}

bool Obstacles::AnyOverlaps(const BoundingSphere& ball, const Groups& groups, double tolerance) {
  const auto overlaps = [&](std::uint32_t index) { return AreOverlapping(ball, balls_[index], tolerance); };
  const bool found_all = Search(ball, groups, kFirstSearchLimit);
  return std::ranges::any_of(near_, overlaps) ||
         (!found_all && std::ranges::any_of(Touching(ball, groups), overlaps));
}

const ScratchVector<std::uint32_t>& Obstacles::Touching(const BoundingSphere& ball, const Groups& groups) {
  Search(ball, groups, kNoLimit);
  std::erase_if(near_, [&](std::uint32_t index) { return !ball.Overlaps(balls_[index]); });
  std::ranges::sort(near_);
  return near_;
}

bool Obstacles::Search(const BoundingSphere& ball, const Groups& groups, std::size_t limit) {
  near_.clear();
  if (empty()) return true;
  const SweptBound bound = BoundOf(ball);
  const SphereGrid::Search search{Closeness::kReach, {&groups, groups_.data()}, limit, near_};
  return grid_.FindLarger(bound, search) && grid_.FindSmaller(bound, search);
}

}  // namespace carom::physics
