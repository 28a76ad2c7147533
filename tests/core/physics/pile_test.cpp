// Piles, and seeded crowds with everything in them: containment, conservation and repeatability.

#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <numbers>

#include "server/core/physics/model/random.h"
#include "server/core/physics/world_snapshot.h"
#include "tests/core/physics/near.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

using geometry::Fill;

ParticleSpec Pebble(const Vec3& position) {
  ParticleSpec spec = Ball(position);
  spec.body.material = {.restitution = 0.3, .friction = 0.5};
  return spec;
}

World Pit(std::uint64_t count) {
  World world = MakeCrowd(kEarth, {Place(geometry::MakeBox({0.5, 5, 0.5}, Fill::kHollow), {0, 5, 0})}, {});
  world.Spawn(Pebble({0, 4.1, 0}), {.count = count, .spread = {0.45, 4, 0.45}, .speed = 0.1});
  return world;
}

World Stack(int height) {
  World world = MakeCrowd(kEarth, {Floor()}, {});
  for (int i = 0; i < height; ++i) world.Spawn(Pebble({0, 0.05 + 0.1 * i, 0}));
  return world;
}

TEST(Piles, SettleDenseStillAndInside) {
  World world = Pit(1500);
  Play(world, 15);
  double height = 0;
  for (Slot slot = 0; slot < 1500; ++slot) {
    const Vec3 p = world.StateOf(slot).position;
    ASSERT_TRUE(std::max(std::abs(p.x), std::abs(p.z)) < 0.45 + 1e-9 && p.y > 0.05 - 1e-9) << slot;
    height += 2 * p.y / 1500;
  }
  EXPECT_TRUE(world.IsAtRest());
  EXPECT_GT(LeastDistance(world), 0.099);
  EXPECT_NEAR(1500 * 4 / 3.0 * std::numbers::pi * std::pow(0.05, 3) / height, 0.58, 0.07);
  EXPECT_EQ(world.counters().cut_short, 0);
}

TEST(Piles, StackStandsWithoutEventsAndSleeps) {
  World world = Stack(10);
  EXPECT_TRUE(Play(world, 3).empty());
  EXPECT_TRUE(world.IsAtRest());
  EXPECT_TRUE(Near(world.StateOf(9).position, {0, 0.95, 0}, 0.005));

  std::vector<Slot> changed;
  world.TakeChangedSlots(changed);
  Play(world, 1);
  world.TakeChangedSlots(changed);
  EXPECT_TRUE(changed.empty());
}

TEST(Piles, BallThatHasOnlyCreptDoesNotKeepThemAwake) {
  for (const auto& [seconds, sleeps] : {std::pair{5.0, true}, {0.6, false}}) {
    World stack = Stack(3);
    Play(stack, 0.3);
    WorldSnapshot snapshot = stack.Snapshot();
    for (ParticleSnapshot& particle : snapshot.slots) particle.extras->still_seconds = seconds;
    snapshot.slots[2].extras->still_at.x += 0.01;
    World world(std::move(snapshot));
    world.Step();
    EXPECT_EQ(world.IsAtRest(), sleeps);
  }
}

// Two layers of balls that touch, on a floor.
World Raft(int side) {
  World world = MakeCrowd(kEarth, {Floor()}, {});
  for (int i = 0; i < 2 * side * side; ++i) {
    const int column = i / 2;
    const int row = column / side;
    world.Spawn(Pebble({0.1 * (column % side), 0.05 + 0.1 * (i % 2), 0.1 * row}));
  }
  return world;
}

TEST(Piles, OnlyALargeOneSleepsWhileAFewOfItsBallsHaveJustStopped) {
  const auto sleeps = [](int side, int late, double still_seconds, double speed) {
    World raft = Raft(side);
    Play(raft, 0.3);
    WorldSnapshot snapshot = raft.Snapshot();
    for (ParticleSnapshot& particle : snapshot.slots) particle.extras->still_seconds = 5;
    for (int i = 0; i < late; ++i) snapshot.slots[2 * i + 1].extras->still_seconds = still_seconds;
    // Away from its neighbours.
    snapshot.slots[1].path.arc.velocity.x = -speed;
    World world(std::move(snapshot));
    world.Step();
    return world.Sum().moving == 0;
  };
  EXPECT_TRUE(sleeps(17, 1, 0.2, 0));
  EXPECT_FALSE(sleeps(15, 1, 0.2, 0));
  EXPECT_FALSE(sleeps(17, 2, 0.2, 0));
  EXPECT_FALSE(sleeps(17, 1, 0.05, 0));
  EXPECT_FALSE(sleeps(17, 1, 0.2, 0.05));
}

TEST(Piles, BallThatSkimsALargeOneKeepsItsParabola) {
  World world = Raft(23);
  Play(world, 0.1);
  // It leaves a gap of 3 mm at first, and comes down to that again after 0.1 s.
  const geometry::Arc arc{{0.5, 0.253, 1}, {3, 0.05 * kG, 0}, kEarth.gravity};
  const Slot slot = *world.Find(world.Spawn(Ball(arc.position, arc.velocity)));
  for (int tick = 1; tick <= 6; ++tick) {
    world.Step();
    EXPECT_TRUE(Near(world.StateOf(slot).position, arc.PositionAt(tick * kTick), 1e-12));
  }
}

TEST(Piles, WakeWhenTheirSupportGoesOrTheyAreHit) {
  const std::vector<std::function<void(World&)>> disturbances{
      [](World& world) { world.Remove(0); },
      [](World& world) {
        world.SetState(0, {.position = {5, 0.05, 0}});
      },
      [](World& world) {
        world.ReplaceCollider(ColliderId{1}, Wall({0, 1, 0}, {0, -0.1, 0}));
      },
      [](World& world) {
        world.Spawn(Ball({-3, 0.05, 0}, {30, 0, 0}));
      },
      [](World& world) {
        world.AddCollider({.shape = geometry::MakeSphere(0.04, Fill::kSolid),
                           .pose = {{-1, 0.05, 0}, Vec3{0}},
                           .velocity = {3, 0, 0}});
      }};
  for (std::size_t index = 0; index < disturbances.size(); ++index) {
    World world = Stack(3);
    Play(world, 2);
    ASSERT_TRUE(world.IsAtRest());
    disturbances[index](world);
    Play(world, 2);
    EXPECT_LT(world.StateOf(2).position.y, 0.151) << index;
  }
}

TEST(Piles, HeavyBallRestsOnALightOne) {
  ParticleSpec heavy = Pebble({0, 0.15, 0});
  heavy.body.mass = 100;
  World world = MakeCrowd(kEarth, {Floor()}, {Pebble({0, 0.05, 0}), heavy});
  Play(world, 5);
  EXPECT_TRUE(world.IsAtRest());
  EXPECT_NEAR(world.StateOf(1).position.y, 0.15, 0.002);
}

// The pile sets the length of the substeps for the two beside it.
TEST(Piles, HeavyBallOnALightOneSinksLittleBesideALargeCalmPile) {
  ParticleSpec heavy = Pebble({-1, 0.15, 0});
  heavy.body.mass = 100;
  World world = MakeCrowd(kEarth, {Floor()}, {Pebble({-1, 0.05, 0}), heavy});
  for (int row = 0; row < 20; ++row) {
    for (int column = 0; column < 30; ++column) {
      for (int layer = 0; layer < 2; ++layer)
        world.Spawn(Pebble({column * 0.2, 0.05 + layer * 0.1, row * 0.2}));
    }
  }
  for (int tick = 0; tick < 120; ++tick) {
    world.Step();
    ASSERT_NEAR(world.StateOf(1).position.y, 0.15, 0.005) << tick;
  }
  EXPECT_TRUE(world.IsAtRest());
}

TEST(Piles, LossyGasDoesNotCollapseAndKeepsItsMomentum) {
  World world = MakeCrowd({}, {}, {});
  for (int i = 0; i < 40; ++i) world.Spawn(Ball({0.11 * i, 0, 0}, {2.3 - 0.1 * i, 0, 0}, 0.05, 0.1));
  Play(world, 3);
  EXPECT_TRUE(Near(world.Sum().momentum, {14, 0, 0}));
  EXPECT_GT(LeastDistance(world), 0.099);
  EXPECT_EQ(world.counters().cut_short, 0);
}

TEST(Piles, ColumnDrainsIntoAnAbsorbingFloorInFreeFall) {
  Collider drain = Wall({0, 1, 0}, {0, -0.1, 0});
  drain.group = 1;
  World world = MakeCrowd(kEarth, {Floor(), drain}, {}, 10);
  world.SetPairRule(0, 1, {Response::kAbsorb});
  for (int i = 0; i < 20; ++i) world.Spawn(Pebble({0, 0.05 + 0.0985 * i, 0}));
  world.RemoveCollider(ColliderId{1});
  Play(world, 0.5);
  EXPECT_NEAR(world.StateOf(19).velocity.y, -0.5 * kG, 0.2);
  EXPECT_LE(world.particle_count(), 9);
}

TEST(Piles, PressSqueezesNothingThroughTheFloor) {
  World world = Pit(200);
  Play(world, 3);
  world.AddCollider({.shape = geometry::MakeBox({1, 0.5, 1}, Fill::kSolid),
                     .pose = {{0, 1, 0}, Vec3{0}},
                     .velocity = {0, -1, 0}});
  std::size_t pinches = 0;
  for (int tick = 0; tick < 240; ++tick) {
    pinches += std::ranges::count(Play(world, 1.0 / 60), EventType::kPinch, &Event::type);
    for (Slot slot = 0; slot < 200; ++slot) {
      const Vec3 p = world.StateOf(slot).position;
      ASSERT_TRUE(std::max(std::abs(p.x), std::abs(p.z)) < 0.45 + 1e-8 && p.y > 0.05 - 1e-8) << tick;
    }
  }
  EXPECT_GE(pinches, 200);
  EXPECT_GT(LeastDistance(world), 0.095);
}

TEST(Piles, HeapInARoomTooSmallForItStaysInside) {
  World world = MakeCrowd(kEarth, {Place(Cube(1).Shape({0.04, 0.1, 0.1}))}, {});
  world.Spawn(Pebble({0, 0, 0}), {.count = 30, .spread = Vec3{0.03}});
  Play(world, 2);
  for (Slot slot = 0; slot < 30; ++slot) {
    EXPECT_LT(geometry::LargestMagnitude(world.StateOf(slot).position / Vec3{0.04, 0.1, 0.1}), 1) << slot;
  }
}

// A spiky globe with a turning paddle, a piston and a sensor, and balls of several sizes. The seed picks the
// materials, the speeds and the forces.
struct RandomCrowd {
  explicit RandomCrowd(std::uint64_t seed, std::uint64_t count = 20) : random(seed) {
    globe = Globe(static_cast<int>(seed % 3), [&](const Vec3&) { return 1.3 + 0.2 * random.Signed(); });
    world.SetEnvironment({.gravity = seed % 7 == 6 ? Vec3{0} : kEarth.gravity,
                          .drag = seed % 4 == 1 ? 0.5 : 0,
                          .air_density = seed % 5 == 2 ? 10.0 : 0});
    world.AddCollider(Place(globe.Shape()));
    world.AddCollider({.shape = geometry::MakeBox({1.2, 0.02, 0.3}, Fill::kSolid),
                       .pose = {{0, -0.4, 0}, random.InCube() * 90.0},
                       .angular_velocity = random.InBall() * 8.0});
    world.AddCollider(Place(geometry::MakeCylinder(0.3, 0.1, Fill::kSolid), {0, 1, 0}));
    world.AddCollider(
        {.shape = geometry::MakeSphere(0.4, Fill::kSolid), .pose = {{0, -1, 0}, Vec3{0}}, .sensor = true});
    for (const double radius : {0.15, 0.06, 0.02}) {
      ParticleSpec ball = Ball({0, 0, 0}, {0, 0, 0}, radius * std::cbrt(20.0 / count));
      ball.body.mass = radius * 10;
      ball.body.material = {std::clamp(0.5 + random.Signed(), 0.0, 1.0), std::max(random.Signed(), 0.0),
                            seed % 2 == 0 ? 0.02 : 0};
      world.Spawn(ball, {.count = count, .spread = Vec3{0.45}, .speed = seed % 3 == 0 ? 50.0 : 1.0});
    }
  }

  void Run(World& played, int ticks, const StepOptions& options = {}) const {
    for (int tick = 0; tick < ticks; ++tick) {
      if (played.tick() % 30 == 0) {
        Random aim(played.tick() ^ random.state());
        played.DriveCollider(ColliderId{3},
                             {.pose = {aim.InCube() * 1.3, aim.InCube() * 90.0}, .seconds = 0.3});
      }
      while (!played.Step(options)) {
      }
    }
  }

  Random random;
  TestMesh globe;
  World world;
};

TEST(Crowds, NothingEscapesAMeshWhateverMovesInIt) {
  for (std::uint64_t seed = 0; seed < SeedCount(8); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomCrowd crowd(seed);
    World& world = crowd.world;
    for (int second = 0; second < 3; ++second) {
      crowd.Run(world, 60);
      ASSERT_EQ(Validate(world.Snapshot()), std::nullopt);
      ASSERT_EQ(world.particle_count(), 60);
      for (Slot slot = 0; slot < 60; ++slot)
        ASSERT_TRUE(crowd.globe.Encloses(world.StateOf(slot).position)) << slot;
    }
  }
}

TEST(Crowds, KeepMomentumAndGainNoEnergyWhenLeftAlone) {
  for (std::uint64_t seed = 0; seed < SeedCount(8); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    World world;
    for (int i = 0; i < 125; ++i) {
      const Vec3 place = Vec3{i % 5, i / 5 % 5, i / 25} * 0.3 - 0.6;
      ParticleSpec ball = Ball(place, random.InBall() * 0.3 - place * 4.0, 0.1 + 0.04 * random.Signed());
      ball.body.mass = std::pow(3, random.Signed());
      ball.body.material = {static_cast<double>(seed % 4) / 3, seed % 8 < 4 ? 0 : 0.5};
      world.Spawn(ball);
    }
    const Totals before = world.Sum();
    Play(world, 1);
    const Totals after = world.Sum();
    EXPECT_TRUE(Near(after.momentum, before.momentum));
    EXPECT_LE(after.kinetic_energy + after.rotational_energy, before.kinetic_energy * (1 + 1e-12));
    if (seed % 8 == 3) {
      EXPECT_NEAR(after.kinetic_energy / before.kinetic_energy, 1, 1e-12);
    }
  }
}

TEST(Crowds, ThreadsYieldsAndEventsChangeNothing) {
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 4);
  for (const std::uint64_t seed : {1, 2}) {
    RandomCrowd alone(seed, 800);
    RandomCrowd shared(seed, 800);
    tbb::task_arena(1).execute([&] { alone.Run(alone.world, 40); });
    tbb::task_arena(4).execute([&] {
      shared.Run(shared.world, 40, {.events = {EventFilter{}}, .should_yield = [] { return true; }});
    });
    EXPECT_EQ(alone.world.Hash(), shared.world.Hash()) << seed;
  }
}

TEST(Crowds, EveryVectorWidthGivesTheSameBits) {
  const auto play = [] {
    RandomCrowd crowd(2, 100);
    // A heap has more contacts than there are colours for.
    crowd.world.Spawn(Pebble({0, 0.3, 0}), {.count = 50});
    crowd.Run(crowd.world, 50);
    return crowd.world.Hash();
  };
  const std::uint64_t expected = play();
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(play(), expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Crowds, CopyContinuesBitForBit) {
  for (std::uint64_t seed = 0; seed < SeedCount(4); ++seed) {
    RandomCrowd crowd(seed);
    crowd.world.AddEmitter({.particle = Pebble({0, 0.5, 0}), .rate = 20, .speed = 1, .cone_degrees = 30});
    crowd.Run(crowd.world, 70);
    crowd.world.Remove(5);
    World copy(crowd.world.Snapshot());
    crowd.Run(crowd.world, 60);
    crowd.Run(copy, 60);
    EXPECT_EQ(copy.Hash(), crowd.world.Hash()) << seed;
  }
}

}  // namespace
}  // namespace carom::physics
