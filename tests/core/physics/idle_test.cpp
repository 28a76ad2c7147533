// Ticks that can be skipped, against a twin that takes them.
#include <gtest/gtest.h>

#include "server/core/physics/model/random.h"
#include "server/core/prediction/records.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

constexpr Material kFelt{
    .restitution = 0.2, .friction = 0.5, .rolling_resistance = 0.2, .spinning_resistance = 0.2};

std::string BytesOf(const World& world) {
  std::string bytes;
  AppendRecord(prediction::KeyframeOf(world, 1), bytes);
  return bytes;
}

World AtRestBeside(const Collider& collider, double lifetime = 0) {
  ParticleSpec ball = Grain({0, 0.05, 0}, 0.05, kFelt);
  ball.lifetime = lifetime;
  World world = MakeCrowd(kEarth, {Floor(), collider}, {ball});
  Play(world, 1);
  return world;
}

// A heap, loose balls, a sensor, a paddle that has moved, and a lid that has fallen on the heap.
TEST(IdleTicks, SkippingThemGivesTheWorldThatTakingThemDoes) {
  for (std::uint64_t seed = 0; seed < SeedCount(6); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Collider room = Room({0.2, 1, 0.2});
    Collider sensor = Block(Vec3{0.1}, {0, -0.9, 0});
    sensor.sensor = true;
    Collider lid = Sliding(Block({0.15, 0.02, 0.15}, {0, 0.5, 0}), {0, 1, 0}, 2);
    Collider door = Hinged(Block({0.1, 0.1, 0.01}, {3, 0, 0}), {0, 1, 0}, 1);
    room.material = lid.material = kFelt;
    std::vector<Collider> colliders{room, sensor, Block(Vec3{0.1}, {1, 0, 0}), door};
    if (seed % 2 == 0) colliders.push_back(lid);
    World world = MakeCrowd(kEarth, colliders, {});
    world.Spawn(Grain({0, -0.4, 0}, 0.05, kFelt),
                {.count = static_cast<std::uint32_t>(5 + 10 * (seed % 3)), .spread = {0.14, 0.5, 0.14}});
    world.DriveToGoal(ColliderId{3}, {.position = Vec3{2, random.Signed(), 0}, .seconds = 0.5});
    while (world.CountIdleTicks() == 0) {
      ASSERT_LT(world.tick(), 3600);
      world.Step();
    }

    World twin(world.Snapshot());
    twin.Skip(200);
    for (int tick = 0; tick < 200; ++tick) {
      world.Step({.events = {EventFilter{}}});
      ASSERT_TRUE(world.events().list.empty());
    }
    ASSERT_TRUE(BytesOf(twin) == BytesOf(world));
    for (World* each : {&world, &twin}) {
      each->ApplyImpulse(0, {1, 3, 0}, Vec3{0});
      Play(*each, 1);
    }
    EXPECT_EQ(twin.Hash(), world.Hash());
  }
}

TEST(IdleTicks, EndJustBeforeALifetimeDoes) {
  World world = AtRestBeside(Block(Vec3{1}, {9, 0, 0}), 10);
  ASSERT_EQ(world.CountIdleTicks(), 599 - 60);
  world.Skip(599 - 60);
  EXPECT_EQ(world.CountIdleTicks(), 0);
  EXPECT_EQ(world.particle_count(), 1);
  world.Step();
  EXPECT_EQ(world.particle_count(), 0);
}

TEST(IdleTicks, ThereAreNoneWhileAnythingIsSeenToMove) {
  const Collider far = Block(Vec3{1}, {9, 0, 0});
  EXPECT_GT(AtRestBeside(far).CountIdleTicks(), 1e12);
  EXPECT_EQ(AtRestBeside(Moving(far, {1e-9, 0, 0})).CountIdleTicks(), 0);
  EXPECT_EQ(AtRestBeside(Moving(far, Vec3{0}, {0, 1, 0})).CountIdleTicks(), 0);
  Collider belt = far;
  belt.belt_velocity = {1, 0, 0};
  EXPECT_EQ(AtRestBeside(belt).CountIdleTicks(), 0);

  World world = AtRestBeside(far);
  world.Spawn(Ball({0, 1, 0}));
  EXPECT_EQ(world.CountIdleTicks(), 0);
  ParticleSpec top = Ball({0, 0, 0});
  top.state.spin = {0, 5, 0};
  world = MakeWorld({}, {}, {top});
  Play(world, 1);
  EXPECT_EQ(world.CountIdleTicks(), 0);
}

}  // namespace
}  // namespace carom::physics
