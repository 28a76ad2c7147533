// Space that wraps.

#include <cmath>

#include "server/core/physics/queries.h"
#include "server/core/physics/world_snapshot.h"
#include "tests/core/physics/near.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

constexpr Environment kUnitCell{.period = {1, 1, 1}};

double LeastWrappedDistance(const World& world) {
  double least = geometry::kInfinity;
  for (Slot a = 0; a < world.slot_count(); ++a) {
    for (Slot b = 0; b < a; ++b)
      least = std::min(least,
                       world.flight().space().Distance(world.StateOf(a).position, world.StateOf(b).position));
  }
  return least;
}

TEST(PeriodicSpace, KeepsABallInItsCellAndKnowsHowFarItHasGone) {
  const Vec3 velocity{0.37, -1234.5, 0};
  World world = MakeWorld({.period = {1, 1, 0}}, {}, {Ball({7.25, 0, 9}, velocity)});
  EXPECT_TRUE(Near(world.StateOf(0).position, {0.25, 0, 9}));
  Play(world, 10);
  EXPECT_TRUE(Near(world.StateOf(0).position, {-0.05, 0, 9}, 1e-8));
  EXPECT_TRUE(Near(world.StateOf(0).position + world.WrappedBy(0), Vec3{7.25, 0, 9} + 10.0 * velocity, 1e-8));
}

TEST(PeriodicSpace, BallsMeetAcrossAFaceAtAnySpeed) {
  for (const double speed : {1.0, 1000.0}) {
    World world =
        MakeCrowd(kUnitCell, {}, {Ball({0.3, 0, 0}, {speed, 0, 0}, 0.1), Ball({-0.3, 0, 0}, Vec3{0}, 0.1)});
    const std::vector<Event> events = Play(world, 1);
    // They take turns to cross the free 0.6 m.
    ASSERT_EQ(events.size(), static_cast<std::size_t>((speed - 0.2) / 0.6) + 1);
    for (std::size_t i = 0; i < events.size(); ++i) ASSERT_NEAR(events[i].time * speed, 0.2 + 0.6 * i, 1e-7);
  }
}

TEST(PeriodicSpace, ATickYieldsWhileBallsPassEachOtherOverAndOver) {
  World world = MakeCrowd({.period = {0.01, 0.01, 0.01}}, {},
                          {Ball(Vec3{0}, {9e4, 0, 0}, 0.001), Ball({0, 0.004, 0}, {-9e4, 0, 0}, 0.001)});
  int asked = 0;
  ASSERT_TRUE(world.Step({.should_yield = [&] { return ++asked < 0; }}));
  // They pass 300,000 times.
  EXPECT_GT(asked, 30);
  EXPECT_EQ(world.StateOf(0).velocity, Vec3(9e4, 0, 0));
}

TEST(PeriodicSpace, APeriodThatNoBallFitsIsOutOfRange) {
  EXPECT_TRUE(IsWithinLimits(change::SetEnvironment{{.period = {4 * kMinRadius, 0, 1}}}));
  for (const double length : {4e-309, 3 * kMinRadius, -1.0})
    EXPECT_FALSE(IsWithinLimits(change::SetEnvironment{{.period = {0, length, 0}}})) << length;
}

TEST(PeriodicSpace, CollidersRepeat) {
  for (const double speed : {1.0, 300.0}) {
    // A ball rattles between a post that crosses a face and its image.
    World world = MakeWorld(kUnitCell, {Block({0.2, 0.1, 0.1}, {2.4, 0, 0})}, {Ball(Vec3{0}, {speed, 0, 0})});
    const std::vector<Event> events = Play(world, 1);
    ASSERT_EQ(events.size(), static_cast<std::size_t>((speed - 0.15) / 0.5) + 1);
    for (std::size_t i = 0; i < events.size(); ++i) ASSERT_NEAR(events[i].time * speed, 0.15 + 0.5 * i, 1e-7);
  }
}

TEST(PeriodicSpace, BallRollsOnAndOnOverAFloorOfOnePeriod) {
  World world =
      MakeWorld({.gravity = kEarth.gravity, .period = {1, 0, 1}}, {Place(TiledFloor(-0.5, 0.5, 3).Shape())},
                {Roller({0, 0.05, 0}, {3, 0, 0.7}, 0.05, {0.5, 0.5})});
  EXPECT_TRUE(Play(world, 5).empty());
  EXPECT_TRUE(Near(world.StateOf(0).position + world.WrappedBy(0), {15, 0.05, 3.5}, 1e-6));
}

TEST(PeriodicSpace, SaysWhenAColliderOutrunsItsImages) {
  const auto cut_short = [](Collider collider, double periods_a_tick) {
    collider.velocity = {60 * periods_a_tick, 0, 0};
    World world = MakeWorld({.period = {1, 0, 0}}, {collider}, {Ball({0, 3, 0}, Vec3{0})});
    Play(world, 1);
    return world.counters().cut_short;
  };
  EXPECT_EQ(cut_short(Block({0.1, 1, 1}, Vec3{0}), 0.24), 0);
  EXPECT_EQ(cut_short(Block({0.1, 1, 1}, Vec3{0}), 0.26), 60);
  EXPECT_EQ(cut_short(Floor(), 9), 0);
}

TEST(PeriodicSpace, SensorAndPartActAcrossAFace) {
  Collider gate = Block({0.01, 1, 1}, {0.5, 0, 0});
  gate.sensor = true;
  World counted = MakeWorld({.period = {1, 0, 0}}, {gate}, {Ball(Vec3{0}, {2, 0, 0})});
  Play(counted, 5);
  EXPECT_EQ(counted.CountOf(kFirst).entered, 10);
  EXPECT_EQ(counted.CountOf(kFirst).inside, 0);

  World world = MakeWorld({.period = {1, 0, 0}}, {Sliding(Block({0.1, 1, 1}, {-0.4, 0, 0}), {1, 0, 0}, 1)},
                          {Ball({0.25, 0, 0}, {1, 0, 0})});
  const std::vector<Event> events = Play(world, 5);
  ASSERT_EQ(events.size(), 7);
  for (std::size_t i = 0; i < events.size(); ++i) EXPECT_NEAR(events[i].time, 0.2 + 0.7 * i, 1e-9);
}

TEST(PeriodicSpace, GasKeepsItsEnergyAndHasThePressureOfHardSpheres) {
  World world = MakeCrowd({.period = Vec3{10}}, {}, {});
  ASSERT_EQ(
      world.Spawn(Ball(Vec3{0}, Vec3{0}, 0.5), {.count = 300, .spread = Vec3{5}, .speed = std::sqrt(3)}), 0);
  Play(world, 5);
  double pressure_volume = 0;
  for (int tick = 0; tick < 3000; ++tick) {
    world.Step();
    const glm::dmat3 tensor = world.Sum().pressure_volume;
    pressure_volume += (tensor[0][0] + tensor[1][1] + tensor[2][2]) / 9000;
  }
  EXPECT_NEAR(pressure_volume / 300, 1.968, 0.025);
  EXPECT_NEAR(TotalEnergy(world), 450, 1e-8);
  EXPECT_GT(LeastWrappedDistance(world), 1 - 1e-8);
}

TEST(PeriodicSpace, PileSlidesThroughItsFacesAsOne) {
  World world = MakeCrowd({.gravity = {2, -kG, 0}, .period = {0.4, 0, 0.4}}, {Floor()}, {});
  world.Spawn(Grain({0, 0.6, 0}, 0.05, {.restitution = 0.1}), {.count = 60, .spread = {0.2, 0.5, 0.2}});
  for (int tick = 0; tick < 180; ++tick) {
    world.Step();
    ASSERT_GT(LeastWrappedDistance(world), 0.095) << tick;
  }
  EXPECT_NEAR(world.Sum().momentum.x / 60, 6, 1e-6);
  EXPECT_LT(world.Sum().potential_energy, 0);
}

TEST(PeriodicSpace, QueriesSeeAcrossFaces) {
  const World world = MakeCrowd(kUnitCell, {}, {Ball({-0.48, 0.3, 0})});
  Queries queries(world);
  EXPECT_EQ(queries.Touching({0.45, 0.3, 0}, 0.03).particles.size(), 1);
  // The ray passes the ball twice before it has risen far enough.
  const Vec3 direction = glm::normalize(Vec3{2.52, 0.3, 0});
  const Trace trace = queries.Follow({.velocity = direction, .seconds = 9});
  ASSERT_EQ(trace.hits.size(), 1);
  EXPECT_NEAR(trace.hits[0].time, std::hypot(2.52, 0.3) - 0.05 - kMinRadius, 1e-9);
  EXPECT_TRUE(queries.Follow({.velocity = {1, 0, 0}, .seconds = 1e9}).has_circled);
}

}  // namespace
}  // namespace carom::physics
