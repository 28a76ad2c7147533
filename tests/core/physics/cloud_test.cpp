// Clouds are born apart and within their spread, however dense, or else say that they are not.
#include <gmock/gmock.h>

#include <numbers>

#include "server/core/physics/model/digest.h"
#include "server/core/physics/model/random.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

using ::testing::ElementsAre;

// The half-extents of the room in which so many balls of radius 1 have this packing. `fixed` has those that
// are given, and zero for the others, which come out alike.
Vec3 RoomFor(double count, double packing, const Vec3& fixed = Vec3{0}) {
  double product = count * std::numbers::pi / 6 / packing;
  double free_axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    product /= fixed[axis] > 0 ? fixed[axis] : 1;
    free_axes += fixed[axis] > 0 ? 0 : 1;
  }
  return glm::mix(fixed, Vec3{std::pow(product, 1 / free_axes)}, glm::equal(fixed, Vec3{0}));
}

CloudSpec CloudIn(const Vec3& room, std::uint64_t count, double radius = 1, const Vec3& centre = Vec3{0}) {
  return {Ball(centre, Vec3{0}, radius), {.count = count, .spread = room - radius}};
}

std::uint64_t Spawn(World& world, const CloudSpec& spec) { return world.Spawn(spec.particle, spec.cloud); }

std::vector<Vec3> Centres(const World& world) {
  std::vector<Vec3> centres;
  centres.reserve(world.slot_count());
  for (Slot slot = 0; slot < world.slot_count(); ++slot) centres.push_back(world.StateOf(slot).position);
  return centres;
}

// As a share of the two balls' mean diameter. It sweeps along x.
double WorstOverlap(const World& world) {
  struct Sphere {
    double x, y, z, radius;
  };
  std::vector<Sphere> spheres;
  spheres.reserve(world.slot_count());
  for (Slot slot = 0; slot < world.slot_count(); ++slot) {
    const Vec3 centre = world.StateOf(slot).position;
    spheres.push_back({centre.x, centre.y, centre.z, world.BodyOf(slot).radius});
  }
  std::ranges::sort(spheres, {}, [](const Sphere& sphere) { return sphere.x - sphere.radius; });
  double worst = 0;
  const Sphere* const end = spheres.data() + spheres.size();
  for (const Sphere* a = spheres.data(); a != end; ++a) {
    for (const Sphere* b = a + 1; b != end && b->x - b->radius < a->x + a->radius; ++b) {
      const double x = a->x - b->x, y = a->y - b->y, z = a->z - b->z;
      worst = std::max(worst, 1 - std::sqrt(x * x + y * y + z * z) / (a->radius + b->radius));
    }
  }
  return worst;
}

void ExpectWithinSpread(const World& world, const CloudSpec& spec, Slot first = 0) {
  const Vec3& middle = spec.particle.state.position;
  for (Slot slot = first; slot < first + spec.cloud.count; ++slot) {
    const Vec3 centre = world.StateOf(slot).position;
    ASSERT_EQ(centre, glm::clamp(centre, middle - spec.cloud.spread, middle + spec.cloud.spread));
  }
}

void ExpectToFit(const CloudSpec& spec, const Environment& environment = {}) {
  World world = MakeCrowd(environment, {}, {});
  EXPECT_EQ(Spawn(world, spec), 0);
  ASSERT_EQ(world.particle_count(), spec.cloud.count);
  EXPECT_LT(WorstOverlap(world), 1e-9);
  ExpectWithinSpread(world, spec);
}

TEST(Clouds, SparseOneIsPlacedByRandomSequentialAddition) {
  World world = MakeCrowd({}, {}, {});
  const Vec3 spread{12, 9, 7};
  world.Spawn(Ball({0, 0, 0}, Vec3{0}, 1), {.count = 300, .spread = spread, .speed = 2, .seed = 5});
  Random random(Digest(std::uint64_t{5}));
  std::vector<Vec3> placed;
  while (placed.size() < 300) {
    const Vec3 centre = spread * random.InCube();
    if (std::ranges::any_of(placed, [&](const Vec3& other) { return glm::distance(centre, other) < 2; }))
      continue;
    ASSERT_EQ(world.StateOf(placed.size()).velocity, 2.0 * random.Direction());
    placed.push_back(centre);
  }
  EXPECT_EQ(Centres(world), placed);
}

TEST(Clouds, FitInACubeUpToAPackingOf55Percent) {
  for (const std::uint64_t count : {151, 174, 202, 333, 1000, 8000}) {
    for (const double packing : {0.3, 0.45, 0.55}) {
      SCOPED_TRACE(testing::Message() << count << " at " << packing);
      ExpectToFit(CloudIn(RoomFor(count, packing), count));
    }
  }
}

TEST(Clouds, FitInSheetsSlabsAndColumns) {
  for (const Vec3& fixed : {Vec3{0, 1, 0}, {0, 0, 1.8}, {0, 1.95, 0}, {0, 3, 0}, {0, 2.5, 2.5}, {4, 0, 9}}) {
    for (const std::uint64_t count : {1000, 6000}) {
      SCOPED_TRACE(testing::Message() << count << " in " << fixed.x << ", " << fixed.y << ", " << fixed.z);
      ExpectToFit(CloudIn(RoomFor(count, 0.55, fixed), count));
    }
  }
  ExpectToFit(CloudIn(RoomFor(1000, 0.55, {0, 1, 0}), 1000), {.plane_lock = {0, 1, 0}});
}

TEST(Clouds, FitWhereOnlyACrystalDoes) {
  ExpectToFit(CloudIn({1, 0.1, 0.1}, 10, 0.1));
  ExpectToFit(CloudIn({3000, 1, 1}, 3000));
  ExpectToFit(CloudIn(Vec3{2}, 8));
  ExpectToFit(CloudIn(Vec3{3}, 27));
  // Four cells of the face-centred lattice along each axis, at a packing of 0.647.
  ExpectToFit(CloudIn(Vec3{1 + 4 * std::numbers::sqrt2}, 365));
}

TEST(Clouds, FitAtAnyScaleAndFarFromTheOrigin) {
  for (const double radius : {1e-6, 1e4}) ExpectToFit(CloudIn(RoomFor(500, 0.55) * radius, 500, radius));
  ExpectToFit(CloudIn(RoomFor(500, 0.55) * 1e-3, 500, 1e-3, Vec3{9e6}));
}

TEST(Clouds, DenseOneIsDisorderedAndItsIdsAreMixed) {
  World world = MakeCrowd({}, {}, {});
  const Vec3 room = RoomFor(4000, 0.55);
  Spawn(world, CloudIn(room, 4000));
  // A crystal would leave some of these slices, each a quarter of a diameter thick, empty.
  std::array<int, 20> slices{};
  Vec3 mean_of_first{0};
  for (Slot slot = 0; slot < 4000; ++slot) {
    const Vec3 centre = world.StateOf(slot).position;
    if (std::abs(centre.x) < 5) ++slices.at(static_cast<std::size_t>(2 * (centre.x + 5)));
    if (slot < 400) mean_of_first += centre / 400.0;
  }
  const double mean = 4000 * 0.5 / (2 * room.x);
  for (const int count : slices) EXPECT_NEAR(count, mean, 0.4 * mean);
  EXPECT_LT(glm::length(mean_of_first), 2);
}

TEST(Clouds, DenseOneKeepsClearOfParticlesThatAreThereAndMovesNone) {
  World world = MakeCrowd({}, {}, {Ball({0, 0, 0}, Vec3{0}, 6), Ball({9, 0, 0}, Vec3{0}, 0.01)});
  const CloudSpec spec = CloudIn(RoomFor(1000 + 216, 0.52), 1000);
  EXPECT_EQ(Spawn(world, spec), 0);
  EXPECT_LT(WorstOverlap(world), 1e-9);
  EXPECT_EQ(world.StateOf(0).position, Vec3{0});
  ExpectWithinSpread(world, spec, 2);
}

TEST(Clouds, FewLargeBallsKeepClearOfManySmallOnes) {
  World world = MakeCrowd({}, {}, {});
  Spawn(world, CloudIn(Vec3{20}, 3000, 0.1));
  EXPECT_EQ(Spawn(world, CloudIn(Vec3{20}, 10, 2)), 0);
  EXPECT_LT(WorstOverlap(world), 1e-9);
}

TEST(Clouds, OfSeveralSizesShareOneBoxInAnyOrder) {
  const Vec3 room = RoomFor(600, 0.55);
  std::array<int, 3> order{0, 1, 2};
  const std::array kinds{CloudIn(room, 200), CloudIn(room, 583, 0.7), CloudIn(room, 3125, 0.4)};
  do {
    World world = MakeCrowd({}, {}, {});
    const std::array clouds{kinds[order[0]], kinds[order[1]], kinds[order[2]]};
    EXPECT_THAT(world.SpawnClouds(clouds), ElementsAre(0, 0, 0));
    EXPECT_LT(WorstOverlap(world), 1e-9);
    ExpectWithinSpread(world, clouds[1], clouds[0].cloud.count);
  } while (std::ranges::next_permutation(order).found);
}

TEST(Clouds, MakeRoomOnlyWhereItIsNeeded) {
  const std::array clouds{CloudIn(Vec3{10}, 200), CloudIn(Vec3{10}, 400, 0.3),
                          CloudIn(RoomFor(100, 0.7), 100, 1, {50, 0, 0})};
  World together = MakeCrowd({}, {}, {});
  together.SpawnClouds(clouds);
  World singly = MakeCrowd({}, {}, {});
  for (const CloudSpec& spec : clouds) Spawn(singly, spec);
  EXPECT_EQ(Centres(together), Centres(singly));
}

TEST(Clouds, OneThatCannotFitIsSpawnedAndCounted) {
  World world = MakeCrowd({}, {}, {});
  const CloudSpec tight = CloudIn(RoomFor(1000, 0.75), 1000);
  EXPECT_GT(Spawn(world, tight), 900);
  EXPECT_LT(WorstOverlap(world), 0.4);
  ExpectWithinSpread(world, tight);
  EXPECT_EQ(Spawn(world, CloudIn(Vec3{1.1}, 100'000, 1, {50, 0, 0})), 99'999);
  EXPECT_EQ(Spawn(world, CloudIn(Vec3{1}, 5, 1, {60, 0, 0})), 4);
  EXPECT_EQ(world.particle_count(), 101'005);

  World ghosts = MakeWorld({}, {}, {});
  EXPECT_EQ(Spawn(ghosts, tight), 0);
}

}  // namespace
}  // namespace carom::physics
