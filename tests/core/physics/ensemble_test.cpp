// Many particles in seeded scenes: containment, conservation and repeatability.

#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "server/core/physics/model/random.h"
#include "tests/core/physics/near.h"
#include "tests/core/physics/pinned_scenes.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

using geometry::Fill;

void StepTicks(World& world, int ticks) {
  for (int tick = 0; tick < ticks; ++tick) world.Step();
}

TEST(Ensembles, NothingLeavesTheCaveAndEnergyStays) {
  const Collider cave = Place(Cave(5).Shape());
  for (const auto& [speed, radius, ticks] :
       {std::tuple{10.0, 0.05, 600}, {10'000.0, 0.05, 60}, {1000.0, 1e-6, 120}}) {
    World world = MakeWorld(kEarth, {cave}, {});
    world.Spawn(Ball({0, 0, 0}, {0, 0, 0}, radius), {.count = 500, .spread = Vec3{4}, .speed = speed});
    const double energy = TotalEnergy(world);
    StepTicks(world, ticks);
    for (Slot slot = 0; slot < 500; ++slot) {
      const Vec3 position = world.StateOf(slot).position;
      ASSERT_LT(glm::length(position), CaveRadius(glm::normalize(position)) + 0.03) << speed;
    }
    EXPECT_NEAR(TotalEnergy(world) / energy, 1, 1e-11) << speed;
    EXPECT_EQ(world.counters().cut_short, 0);
  }
}

// Cauchy's formula holds within any closed surface.
TEST(Ensembles, MeanFreePathIsFourVolumesOverArea) {
  const TestMesh cave = Cave(3);
  double volume = 0;
  double area = 0;
  for (std::size_t i = 0; i < cave.size(); ++i) {
    const Vec3 normal =
        glm::cross(cave.Corner(i, 1) - cave.Corner(i, 0), cave.Corner(i, 2) - cave.Corner(i, 0));
    volume += glm::dot(cave.Corner(i, 0), normal) / 6;
    area += glm::length(normal) / 2;
  }
  World world = MakeWorld({}, {Place(cave.Shape())}, {});
  world.Spawn(Ball({0, 0, 0}, {0, 0, 0}, 1e-6), {.count = 200, .spread = Vec3{1}, .speed = 600});
  Play(world, 2);
  const auto impacts = static_cast<double>(Play(world, 5).size());
  EXPECT_NEAR(200 * 600 * 5 / impacts / (4 * std::abs(volume) / area), 1, 0.02);
}

// A spiky globe with primitives in it, and balls of every kind. The seed picks sizes, forces and poses.
struct RandomScene {
  explicit RandomScene(std::uint64_t seed) : random(seed) {
    globe = Globe(static_cast<int>(seed % 3), [&](const Vec3&) { return 3 + 1.2 * random.Signed(); });
    pose = {random.InCube() * (seed % 5 == 0 ? 1e5 : 1.0), random.InCube() * 180.0};
    const Vec3 centre = pose.PointToWorld(Vec3{0});
    world.SetEnvironment({.gravity = seed % 7 == 0 ? Vec3{0} : random.Direction() * kG,
                          .wind = random.InBall(),
                          .drag = seed % 4 == 1 ? 0.5 : 0});
    world.AddCollider({.shape = globe.Shape(), .pose = pose});
    for (const geometry::ShapePtr& shape :
         {geometry::MakeBox({0.5, 0.3, 0.4}, Fill::kSolid), geometry::MakeSphere(0.6, Fill::kSolid),
          geometry::MakeCapsule(0.2, 0.8, Fill::kSolid), geometry::MakeCylinder(0.5, 0.3, Fill::kSolid)}) {
      world.AddCollider(Place(shape, centre + random.Direction() * 2.5, random.InCube() * 180.0));
    }
    for (const double radius : {1e-6, 0.02, 0.4}) {
      for (const double restitution : {0.0, 0.6, 1.0}) {
        for (const double speed : {1.0, 100.0}) {
          world.Spawn(Ball(centre, Vec3{0}, radius, restitution),
                      {.count = 2, .spread = Vec3{0.4}, .speed = speed});
        }
      }
    }
  }

  Random random;
  TestMesh globe;
  geometry::Pose pose;
  World world = MakeWorld({}, {}, {});
};

TEST(Ensembles, NothingEscapesARandomClosedMeshOrGainsEnergy) {
  for (std::uint64_t seed = 0; seed < SeedCount(24); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomScene scene(seed);
    World& world = scene.world;
    const Vec3 centre = scene.pose.PointToWorld(Vec3{0});
    std::vector<double> energies(world.slot_count());
    for (Slot slot = 0; slot < world.slot_count(); ++slot) energies[slot] = Energy(world, slot);
    StepTicks(world, 240);

    const double rounding = 1e-6 + 1e-10 * glm::length(centre);
    for (Slot slot = 0; slot < world.slot_count(); ++slot) {
      ASSERT_TRUE(scene.globe.Encloses(scene.pose.PointToLocal(world.StateOf(slot).position))) << slot;
      if (world.flight().has_drag()) continue;
      EXPECT_LE(Energy(world, slot), energies[slot] + rounding) << slot;
      if (world.BodyOf(slot).material.restitution == 1) {
        EXPECT_GE(Energy(world, slot), energies[slot] - rounding) << slot;
      }
    }
    // A ball may well be jammed in a crevice.
    EXPECT_FALSE(world.counters().shortfalls[static_cast<std::size_t>(Shortfall::kFlight)]);
  }
}

TEST(Ensembles, NothingEscapesAHollowPrimitive) {
  for (std::uint64_t seed = 0; seed < SeedCount(24); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    const double half_height = 1 + 0.5 * random.Signed();
    const std::array shapes{geometry::MakeBox({1, half_height, 1}, Fill::kHollow),
                            geometry::MakeSphere(1, Fill::kHollow),
                            geometry::MakeCapsule(1, half_height, Fill::kHollow),
                            geometry::MakeCylinder(1, half_height, Fill::kHollow)};
    const auto clearance = [&](const Vec3& p) {
      const double from_axis = std::hypot(p.x, p.z);
      const double from_end = half_height - std::abs(p.y);
      return std::array{std::min({1 - std::abs(p.x), 1 - std::abs(p.z), from_end}), 1 - glm::length(p),
                        1 - std::hypot(from_axis, std::min(from_end, 0.0)),
                        std::min(1 - from_axis, from_end)}[seed % 4];
    };
    const Collider shell = Place(shapes[seed % 4], random.InCube(), random.InCube() * 180.0);
    World world = MakeWorld({.gravity = kEarth.gravity, .drag = seed % 3 == 0 ? 0.3 : 0}, {shell}, {});
    for (const double radius : {1e-6, 0.2}) {
      for (const double restitution : {0.0, 0.6, 1.0}) {
        world.Spawn(Ball(shell.pose.PointToWorld(Vec3{0}), Vec3{0}, radius, restitution),
                    {.count = 2, .spread = Vec3{0.1}, .speed = 8});
      }
    }
    for (int tick = 0; tick < 180; ++tick) {
      world.Step();
      for (Slot slot = 0; slot < world.slot_count(); ++slot) {
        ASSERT_GE(clearance(shell.pose.PointToLocal(world.StateOf(slot).position)),
                  world.BodyOf(slot).radius - 1e-8)
            << slot;
      }
    }
    EXPECT_EQ(world.counters().cut_short, 0);
  }
}

TEST(Repeatability, AnyNumberOfThreadsGivesTheSameBits) {
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  for (const int threads : {1, 2, 5}) {
    World world = Mixture();
    tbb::task_arena(threads).execute([&] { StepTicks(world, 120); });
    EXPECT_EQ(world.Hash(), kMixtureHash) << threads;
  }
}

TEST(Repeatability, EveryVectorWidthGivesTheSameBits) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    World world = Mixture();
    StepTicks(world, 120);
    EXPECT_EQ(world.Hash(), kMixtureHash) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Repeatability, YieldingAndLookingChangeNothing) {
  World world = Mixture();
  std::vector<Slot> changed;
  int yields = 0;
  for (int tick = 0; tick < 120; ++tick) {
    while (!world.Step({.events = {EventFilter{}}, .should_yield = [] { return true; }})) ++yields;
    world.TakeChangedSlots(changed);
    ASSERT_NE(world.Hash(), 0);
  }
  EXPECT_GT(yields, 0);
  EXPECT_EQ(world.Hash(), kMixtureHash);
}

TEST(Repeatability, HashSeesTheLastBit) {
  const World plain = MakeWorld({}, {}, {Ball({0, 0, 0}, {1, 0, 0})});
  const World nudged = MakeWorld({}, {}, {Ball({0, 0, 0}, {std::nextafter(1.0, 2.0), 0, 0})});
  EXPECT_NE(plain.Hash(), nudged.Hash());
}

}  // namespace
}  // namespace carom::physics
