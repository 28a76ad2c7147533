#include "server/core/physics/cloud/packing.h"

#include <algorithm>
#include <utility>

#include "server/core/physics/model/digest.h"

namespace carom::physics {
namespace {

// In radii. It covers the reach of the relaxation's searches, which then visit three cells on each axis.
constexpr double kLeastCellSide = 2.6;

bool Meet(const geometry::Bounds& first, const geometry::Bounds& second) {
  return glm::min(first.high, second.high) ==
         glm::max(glm::min(first.high, second.high), glm::max(first.low, second.low));
}

}  // namespace

void CloudLayout::Add(const Vec3& centre) {
  centres.push_back(centre);
  if (is_met) grid.Add(centre);
}

void CloudLayout::Reindex() {
  grid.Clear();
  if (!is_met) return;
  for (const Vec3& centre : centres) grid.Add(centre);
}

// Fisher and Yates. std::shuffle differs between libraries.
void CloudLayout::Shuffle() {
  for (std::size_t left = centres.size(); left > 1; --left)
    std::swap(centres[left - 1], centres[random.Bits() % left]);
}

Packing::Packing(const WorldState& world, std::span<const CloudSpec> clouds) {
  const auto collide = [&](Group first, Group second) {
    return world.rules.Between(first, second).response != Response::kPass;
  };
  const auto room_of = [](const CloudSpec& spec) {
    const Vec3& centre = spec.particle.state.position;
    return geometry::Bounds{centre - spec.cloud.spread, centre + spec.cloud.spread};
  };
  std::uint64_t first_id = world.next_particle_id;
  geometry::Bounds searched;
  Obstacles::Groups searched_groups;
  for (const CloudSpec& spec : clouds) {
    const Body& body = spec.particle.body;
    const geometry::Bounds box = room_of(spec);
    std::vector<std::size_t> meets;
    for (std::size_t other = 0; other < clouds.size(); ++other) {
      const Body& other_body = clouds[other].particle.body;
      if (collide(body.group, other_body.group) &&
          Meet(box.Padded(body.radius + other_body.radius), room_of(clouds[other]))) {
        meets.push_back(other);
      }
    }
    Obstacles::Groups groups;
    if (spec.avoids_others && spec.cloud.spread != Vec3{0}) {
      for (Group group = 0; group < kMaxGroups; ++group) groups[group] = collide(body.group, group);
      searched.Grow(box.Padded(body.radius));
      searched_groups |= groups;
    }
    const bool is_met = !meets.empty();
    const std::uint64_t seed =
        spec.cloud.seed ? Digest(*spec.cloud.seed) : Digest(world.seed, ParticleId{first_id});
    const auto count = static_cast<std::size_t>(spec.cloud.count);
    layouts_.push_back({.box = box,
                        .radius = body.radius,
                        .count = count,
                        .random = Random(seed),
                        .meets = std::move(meets),
                        .is_met = is_met,
                        .obstacle_groups = groups,
                        .grid = CellGrid(box, kLeastCellSide * body.radius, is_met ? count : 0)});
    layouts_.back().centres.reserve(count);
    first_id += spec.cloud.count;
  }
  if (searched_groups.any()) obstacles_.Gather(world, searched, searched_groups);
}

bool Packing::HasRoom(std::size_t layout, const Vec3& centre) {
  return !OverlapsOwn(layout, centre, layouts_[layout].count) && IsClearOfOthers(layout, centre);
}

bool Packing::IsClearOfOthers(std::size_t layout, const Vec3& centre) {
  const CloudLayout& own = layouts_[layout];
  const BoundingSphere ball{centre, own.radius};
  for (const std::size_t index : own.meets) {
    const CloudLayout& other = layouts_[index];
    const auto overlaps = [&](std::uint32_t point) {
      return AreOverlapping(ball, {other.centres[point], other.radius}, kTouchTolerance);
    };
    if (index != layout && other.grid.AnyNear(centre, own.radius + other.radius, overlaps)) return false;
  }
  return !obstacles_.AnyOverlaps(ball, own.obstacle_groups, kTouchTolerance);
}

std::uint64_t Packing::CountOverlapping(std::size_t layout) {
  const std::vector<Vec3>& centres = layouts_[layout].centres;
  std::uint64_t overlapping = 0;
  for (std::size_t point = 0; point < centres.size(); ++point) {
    if (OverlapsOwn(layout, centres[point], point) || !IsClearOfOthers(layout, centres[point])) ++overlapping;
  }
  return overlapping;
}

bool Packing::OverlapsOwn(std::size_t layout, const Vec3& centre, std::size_t but) const {
  const CloudLayout& own = layouts_[layout];
  return std::ranges::binary_search(own.meets, layout) &&
         own.grid.AnyNear(centre, 2 * own.radius, [&](std::uint32_t point) {
           return point != but &&
                  AreOverlapping({centre, own.radius}, {own.centres[point], own.radius}, kTouchTolerance);
         });
}

}  // namespace carom::physics
