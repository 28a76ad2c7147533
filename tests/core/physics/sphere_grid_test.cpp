#include "server/core/physics/broadphase/sphere_grid.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>

#include "server/core/physics/model/random.h"

namespace carom::physics {
namespace {

using Kind = SphereGrid::Kind;
using Pairs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

constexpr std::size_t kNoLimit = 1'000'000;

SweptBound Sphere(const Vec3& centre, double radius) {
  return {centre, static_cast<float>(0.8 * radius), static_cast<float>(radius)};
}

// Two clusters, in which every second sphere overlaps the one before it by less than a float can tell.
std::vector<SweptBound> Clusters(double radius, double apart) {
  Random random(7);
  std::vector<SweptBound> bounds;
  for (int i = 0; i < 400; ++i) {
    const SweptBound first = Sphere(Vec3{i % 2 * apart} + random.Direction() * (i * radius / 20), radius);
    SweptBound second = Sphere(first.centre, radius * (1 + i % 3));
    second.centre += random.Direction() * (double{first.reach} + second.reach) * (1 - 1e-9);
    bounds.insert(bounds.end(), {first, second});
  }
  return bounds;
}

std::vector<SweptBound> Box(const Vec3& half_extents) {
  Random random(3);
  std::vector<SweptBound> bounds(1200);
  for (SweptBound& bound : bounds) bound = Sphere(random.InCube() * half_extents, 0.05);
  return bounds;
}

// Kind 0 meets every kind; each of the others meets every kind but its own.
std::vector<GroupSet> Met() {
  std::vector<GroupSet> met(250, GroupSet().set());
  for (std::size_t kind = 1; kind < met.size(); ++kind) met[kind].reset(kind);
  return met;
}

struct Scene {
  explicit Scene(std::vector<SweptBound> all, std::size_t kind_count = 1, std::size_t clump = 0)
      : bounds(std::move(all)) {
    for (std::size_t i = 0; i < bounds.size(); ++i) kinds.push_back(i % kind_count);
    kinds.insert(kinds.end(), clump, 1);
    bounds.insert(bounds.end(), clump, Sphere(Vec3{0}, 0.05));
    grid.Build(bounds, {kinds, met});
  }

  // Leaves out those that are further apart than `share` of their radii.
  [[nodiscard]] Pairs ByBruteForce(Closeness closeness, double share) const {
    Pairs pairs;
    for (std::uint32_t a = 0; a < bounds.size(); ++a) {
      const BoundingSphere own = bounds[a].Within(closeness);
      for (std::uint32_t b = a + 1; b < bounds.size(); ++b) {
        const BoundingSphere other = bounds[b].Within(closeness);
        if (met[kinds[a]][kinds[b]] &&
            BoundingSphere{own.centre, share * own.radius}.Overlaps({other.centre, share * other.radius})) {
          pairs.emplace_back(a, b);
        }
      }
    }
    return pairs;
  }

  [[nodiscard]] Pairs FromOneSide(Closeness closeness) const {
    ScratchVector<IndexPair> found;
    ScratchVector<IndexPair> crowded;
    grid.FindPairs(0, grid.size(), {closeness, {}, kNoLimit, 0, found, crowded});
    for (std::uint32_t place = grid.first_giant(); place < grid.size(); ++place) {
      const std::uint32_t giant = grid.IndexAt(place);
      ScratchVector<std::uint32_t> below;
      EXPECT_TRUE(grid.FindBelowGiant(place, {closeness, grid.kinds().MetBy(giant), kNoLimit, below}));
      for (const std::uint32_t other : below) found.push_back({giant, other});
    }
    Pairs pairs;
    for (const auto& [a, b] : found) pairs.emplace_back(std::minmax(a, b));
    return pairs;
  }

  [[nodiscard]] Pairs AroundEach(Closeness closeness) const {
    Pairs pairs;
    for (std::uint32_t index = 0; index < bounds.size(); ++index) {
      ScratchVector<std::uint32_t> found;
      const SphereGrid::Search search{closeness, grid.kinds().MetBy(index), kNoLimit, found};
      EXPECT_TRUE(grid.FindLarger(bounds[index], search) && grid.FindSmaller(bounds[index], search));
      for (const std::uint32_t other : found) {
        if (other > index) pairs.emplace_back(index, other);
      }
    }
    return pairs;
  }

  void ExpectEachPairOnceAtEveryVectorWidth() const {
    for (const Closeness closeness : {Closeness::kReach, Closeness::kPath}) {
      const Pairs needed = ByBruteForce(closeness, 1);
      const Pairs allowed = ByBruteForce(closeness, 1.03);
      ASSERT_GT(needed.size(), 50);
      for (const auto search : {&Scene::FromOneSide, &Scene::AroundEach}) {
        Pairs pairs = (this->*search)(closeness);
        for (const auto target : hwy::SupportedAndGeneratedTargets()) {
          hwy::SetSupportedTargetsForTest(target);
          EXPECT_EQ((this->*search)(closeness), pairs) << hwy::TargetName(target);
        }
        hwy::SetSupportedTargetsForTest(0);
        std::ranges::sort(pairs);
        EXPECT_TRUE(std::ranges::includes(pairs, needed));
        EXPECT_TRUE(std::ranges::includes(allowed, pairs));
      }
    }
  }

  std::vector<SweptBound> bounds;
  std::vector<Kind> kinds;
  std::vector<GroupSet> met = Met();
  SphereGrid grid;
};

TEST(SphereGrid, FindsEachOverlapOnceAtAnyScaleAndVectorWidth) {
  for (const auto& [radius, apart] :
       {std::pair{0.05, 0.0}, {0.05, 1e3}, {0.05, 5e6}, {1e-6, 10.0}, {1e3, 1e6}}) {
    SCOPED_TRACE(testing::Message() << radius << " " << apart);
    Scene(Clusters(radius, apart)).ExpectEachPairOnceAtEveryVectorWidth();
  }
}

TEST(SphereGrid, FindsEachOverlapOnceInACubeASheetOrALine) {
  for (const Vec3& half_extents :
       {Vec3{0.3}, Vec3{0.8}, Vec3{2, 0, 2}, Vec3{0, 2, 2}, Vec3{50, 0, 0}, Vec3{0, 0, 50}}) {
    SCOPED_TRACE(testing::Message() << half_extents.x << " " << half_extents.y << " " << half_extents.z);
    Scene(Box(half_extents)).ExpectEachPairOnceAtEveryVectorWidth();
  }
}

TEST(SphereGrid, LeavesOutTheKindsThatAreNotWanted) {
  std::vector<SweptBound> bounds = Clusters(0.05, 3);
  for (int i = 0; i < 6; ++i) bounds.push_back(Sphere({i * 0.5, 0, 0}, 1));
  for (const std::size_t kinds : {3, 5}) {
    const Scene scene(bounds, kinds);
    ASSERT_LT(scene.ByBruteForce(Closeness::kReach, 1).size(),
              Scene(bounds).ByBruteForce(Closeness::kReach, 1).size());
    scene.ExpectEachPairOnceAtEveryVectorWidth();
  }
}

TEST(SphereGrid, ManyKindsShareAGridButAClumpHasItsOwn) {
  EXPECT_EQ(Scene(Box(Vec3{0.8}), 250).grid.level_count(), 1);
  const Scene scene(Box(Vec3{0.8}), 250, 500);
  EXPECT_EQ(scene.grid.level_count(), 2);
  scene.ExpectEachPairOnceAtEveryVectorWidth();
}

TEST(SphereGrid, ThoseThatPassDoNotCountTowardsALimit) {
  const Scene scene(Box(Vec3{2}), 250, 30);
  ASSERT_EQ(scene.grid.level_count(), 1);
  ScratchVector<IndexPair> pairs;
  ScratchVector<IndexPair> crowded;
  scene.grid.FindPairs(0, scene.grid.size(), {Closeness::kReach, {}, 8, 4, pairs, crowded});
  EXPECT_TRUE(crowded.empty());
  ScratchVector<std::uint32_t> found;
  EXPECT_TRUE(scene.grid.FindLarger(scene.bounds.back(),
                                    {Closeness::kReach, scene.grid.kinds().MetBy(1200), 8, found}));
}

TEST(SphereGrid, BoundInAHeapKeepsAFewPairsAndIsNamed) {
  const Scene heap(Box(Vec3{0}));
  ScratchVector<IndexPair> pairs;
  ScratchVector<IndexPair> crowded;
  heap.grid.FindPairs(0, 1200, {Closeness::kReach, {}, 64, 4, pairs, crowded});
  EXPECT_EQ(crowded.size(), 1200 - 64);
  EXPECT_EQ(pairs.size(), 4 * (1200 - 64) + 63 * 64 / 2);
}

}  // namespace
}  // namespace carom::physics
