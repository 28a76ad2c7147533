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

Pairs PairsByBruteForce(const std::vector<Reach>& spheres) {
  Pairs pairs;
  for (std::uint32_t a = 0; a < spheres.size(); ++a) {
    for (std::uint32_t b = a + 1; b < spheres.size(); ++b) {
      if (spheres[a].Overlaps(spheres[b])) pairs.emplace_back(a, b);
    }
  }
  return pairs;
}

Pairs PairsInGrid(const std::vector<Reach>& spheres) {
  SphereGrid grid;
  grid.Build(spheres);
  Pairs pairs;
  for (std::size_t place = 0; place < spheres.size(); ++place) {
    const auto add = [&](std::uint32_t other) {
      pairs.emplace_back(std::minmax(grid.entries()[place].index, other));
      return true;
    };
    grid.QueryPairs(place, add, add);
  }
  std::ranges::sort(pairs);
  return pairs;
}

TEST(SphereGrid, FindsEachOverlapOnceAtAnyScaleAndVectorWidth) {
  for (const auto& [radius, apart] :
       {std::pair{0.05, 0.0}, {0.05, 1e3}, {0.05, 5e6}, {1e-6, 10.0}, {1e3, 1e6}}) {
    const std::vector<Reach> spheres = Clusters(radius, apart);
    const Pairs expected = PairsByBruteForce(spheres);
    ASSERT_GT(expected.size(), 400);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(PairsInGrid(spheres), expected) << radius << " " << apart << " " << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace
}  // namespace carom::physics
