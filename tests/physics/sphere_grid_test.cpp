#include "server/physics/crowd/sphere_grid.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>

#include "server/physics/random.h"

namespace carom::physics {
namespace {

using Pairs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

// Two clusters, in which every second sphere overlaps the one before it by less than a float can tell.
std::vector<Reach> Clusters(double radius, double apart) {
  Random random(7);
  std::vector<Reach> spheres;
  for (int i = 0; i < 400; ++i) {
    const Vec3 centre = Vec3{i % 2 * apart} + random.Direction() * (i * radius / 20);
    const double other_radius = radius * (1 + i % 3);
    spheres.push_back({centre, radius});
    spheres.push_back({centre + random.Direction() * (radius + other_radius) * (1 - 1e-9), other_radius});
  }
  return spheres;
}

// Kind 0 meets every kind; each of the others meets every kind but its own.
bool Meet(SphereGrid::Kind a, SphereGrid::Kind b) { return a == 0 || a != b; }

Pairs PairsByBruteForce(const std::vector<Reach>& spheres, const std::vector<SphereGrid::Kind>& kinds) {
  Pairs pairs;
  for (std::uint32_t a = 0; a < spheres.size(); ++a) {
    for (std::uint32_t b = a + 1; b < spheres.size(); ++b) {
      if (Meet(kinds[a], kinds[b]) && spheres[a].Overlaps(spheres[b])) pairs.emplace_back(a, b);
    }
  }
  return pairs;
}

Pairs PairsInGrid(const std::vector<Reach>& spheres, const std::vector<SphereGrid::Kind>& kinds) {
  SphereGrid grid;
  grid.Build(spheres, kinds);
  Pairs pairs;
  for (std::size_t place = 0; place < spheres.size(); ++place) {
    const auto add = [&](std::uint32_t other) {
      pairs.emplace_back(std::minmax(grid.entries()[place].index, other));
      return true;
    };
    const auto wants = [&](SphereGrid::Kind kind) { return Meet(kinds[grid.entries()[place].index], kind); };
    grid.QueryPairs(place, wants, add, add);
  }
  std::ranges::sort(pairs);
  return pairs;
}

TEST(SphereGrid, FindsEachOverlapOnceAtAnyScaleAndVectorWidth) {
  for (const auto& [radius, apart] :
       {std::pair{0.05, 0.0}, {0.05, 1e3}, {0.05, 5e6}, {1e-6, 10.0}, {1e3, 1e6}}) {
    const std::vector<Reach> spheres = Clusters(radius, apart);
    const std::vector<SphereGrid::Kind> kinds(spheres.size());
    const Pairs expected = PairsByBruteForce(spheres, kinds);
    ASSERT_GT(expected.size(), 400);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(PairsInGrid(spheres, kinds), expected)
          << radius << " " << apart << " " << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(SphereGrid, LeavesOutTheKindsThatAreNotWanted) {
  std::vector<Reach> spheres = Clusters(0.05, 3);
  for (int i = 0; i < 6; ++i) spheres.push_back({{i * 0.5, 0, 0}, 1});
  std::vector<SphereGrid::Kind> kinds(spheres.size());
  const std::size_t all = PairsByBruteForce(spheres, kinds).size();
  for (std::size_t i = 0; i < kinds.size(); ++i) kinds[i] = i % 5;
  const Pairs expected = PairsByBruteForce(spheres, kinds);
  ASSERT_LT(expected.size(), all);
  EXPECT_EQ(PairsInGrid(spheres, kinds), expected);
}

}  // namespace
}  // namespace carom::physics
