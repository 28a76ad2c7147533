// Crowds so large and so still that a tick works on only a part of them.
#include <gtest/gtest.h>

#include "server/core/physics/model/random.h"
#include "server/core/physics/world_snapshot.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

constexpr double kRadius = 0.05;
constexpr Material kShingle{.restitution = 0.3, .friction = 0.5, .rolling_resistance = 0.1};

// A square of still balls at this height, from the origin on.
std::vector<ParticleSpec> Field(int side, double spacing, double height, const Material& material = {}) {
  std::vector<ParticleSpec> balls;
  for (int x = 0; x < side; ++x) {
    for (int z = 0; z < side; ++z)
      balls.push_back(Grain({x * spacing, height, z * spacing}, kRadius, material));
  }
  return balls;
}

// A restored world has nothing cached, and so looks at every particle.
void StepBesideARestoredTwin(World& world) {
  ASSERT_EQ(Validate(world.Snapshot()), std::nullopt);
  World twin(world.Snapshot());
  for (World* each : {&world, &twin}) each->Step({.events = {EventFilter{}}});
  ASSERT_EQ(world.tick_digest(), twin.tick_digest()) << "tick " << world.tick();
  ASSERT_EQ(world.Hash(), twin.Hash());
  ASSERT_EQ(world.events().list.size(), twin.events().list.size());
}

TEST(Dormant, ABallThatPassesByTakesLessMemoryThanProxiesOfAllWould) {
  World world = MakeCrowd({}, {}, Field(100, 3 * kRadius, 0));
  world.Step();
  const std::size_t for_all = world.working_memory().total;
  Play(world, 2);
  world.Spawn(Ball({0, 0, -3 * kRadius}, {2, 0, 0}));
  Play(world, 1);
  EXPECT_EQ(world.Sum().moving, 1);
  EXPECT_LT(world.working_memory().total, for_all / 2);
}

TEST(Dormant, ACradleOfAThousandHandsTheWholeSpeedToItsLastBall) {
  for (const double gap : {0.0, 1e-4, 0.01}) {
    std::vector<ParticleSpec> balls(1000);
    for (int i = 0; i < 1000; ++i) balls[i] = Ball({i * (2 * kRadius + gap), 0, 0});
    World world = MakeCrowd({}, {}, balls);
    world.Step();
    world.Spawn(Ball({-1, 0, 0}, {5, 0, 0}));
    Play(world, 3);
    EXPECT_EQ(world.Sum().moving, 1) << gap;
    EXPECT_NEAR(world.StateOf(999).velocity.x, 5, 1e-9) << gap;
    const double free_flight = 5 * 3 - (1 - 2 * kRadius) - 999 * gap;
    EXPECT_NEAR(world.StateOf(999).position.x - balls[999].state.position.x, free_flight, 1e-5) << gap;
  }
}

TEST(Dormant, AShotIntoAFieldOverlapsNothingAndKeepsTheEnergy) {
  for (std::uint64_t seed = 0; seed < SeedCount(4); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const double spacing = (4 + random.Signed()) * kRadius;
    const Vec3 period = seed % 2 == 0 ? Vec3{0} : Vec3{30 * spacing, 0, 30 * spacing};
    World world = MakeCrowd({.period = period}, {}, Field(30, spacing, 0));
    world.Step();
    const double speed = 12 + 10 * random.Signed();
    world.Spawn(
        Ball(Vec3{14.5, 0, 14.5} * spacing, speed * glm::normalize(random.Direction() * Vec3{1, 0, 1})));
    for (int tick = 0; tick < 30; ++tick) {
      ASSERT_NO_FATAL_FAILURE(StepBesideARestoredTwin(world));
      ASSERT_GT(LeastDistance(world), 2 * kRadius - 1e-8);
    }
    EXPECT_GT(world.Sum().moving, 3);
    EXPECT_NEAR(world.Sum().kinetic_energy / world.BodyOf(900).mass, speed * speed / 2, 1e-8);
  }
}

TEST(Dormant, ASleepingColumnWakesWholeAndNoOtherDoes) {
  constexpr int kHeight = 12;
  std::vector<ParticleSpec> balls;
  for (int level = 0; level < kHeight; ++level) {
    const std::vector<ParticleSpec> layer = Field(16, 1, (2 * level + 1) * kRadius, kShingle);
    balls.insert(balls.end(), layer.begin(), layer.end());
  }
  World world = MakeCrowd(kEarth, {Floor()}, balls, 60);
  ASSERT_TRUE(Settles(world, 5));
  world.Spawn(Ball({0, 2 * kHeight * kRadius + 0.2, 0}, {0, -2, 0}, kRadius, 0));
  for (int tick = 0; tick < 10; ++tick) ASSERT_NO_FATAL_FAILURE(StepBesideARestoredTwin(world));
  EXPECT_EQ(world.Sum().moving, kHeight + 1);
  EXPECT_TRUE(Settles(world, 5));
  EXPECT_NEAR(world.StateOf(balls.size()).position.y, (2 * kHeight + 1) * kRadius, 0.01);
}

TEST(Dormant, AStruckSliderStrikesABallThatNoOtherIsNear) {
  std::vector<ParticleSpec> balls = Field(30, 3 * kRadius, 50);
  balls.push_back(Grain({2 + kRadius + 0.001, 0, 0}, kRadius, {}));
  World world = MakeCrowd({}, {Sliding(Block({2, 1, 1}, Vec3{0}), {1, 0, 0}, 1)}, balls);
  world.Step();
  ParticleSpec shot = Grain({-2.5, 0, 0}, kRadius, {});
  shot.state.velocity.x = 4;
  world.Spawn(shot);
  Play(world, 0.5);
  EXPECT_NEAR(world.StateOf(900).velocity.x, 4, 1e-9);
  EXPECT_NEAR(world.StateOf(900).position.x, 2 + kRadius + 4 * 0.5 - (0.5 - kRadius), 1e-6);
}

TEST(Dormant, ABallThatIsLeftOutStillExpires) {
  std::vector<ParticleSpec> balls = Field(30, 3 * kRadius, 0);
  balls[7].lifetime = 0.5;
  balls.push_back(Ball({0, 5, 0}, {1, 0, 0}));
  World world = MakeCrowd({}, {}, balls);
  Play(world, 29 * kTick);
  EXPECT_TRUE(world.IsOccupied(7));
  world.Step();
  EXPECT_FALSE(world.IsOccupied(7));
}

TEST(ColliderWatch, APlaneSeesEveryBallThatFallsThroughIt) {
  for (const Vec3& normal : {Vec3{0, -1, 0}, Vec3{0.1, 1, 0}}) {
    Collider sensor = Wall(normal, {0, -20, 0});
    sensor.sensor = true;
    World world = MakeWorld(kEarth, {sensor}, Field(20, 3 * kRadius, 0));
    Play(world, 2.5);
    EXPECT_EQ(world.CountOf(kFirst).entered, 400);
  }
}

// Some balls rest, some fly, and colliders start, turn and stop among them.
TEST(ColliderWatch, MissesNothingThatALookAtEveryParticleFinds) {
  for (std::uint64_t seed = 0; seed < SeedCount(6); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Environment environment{.gravity = kEarth.gravity,
                                  .drag = seed % 3 == 1 ? 0.7 : 0,
                                  .period = seed % 3 == 2 ? Vec3{12, 0, 12} : Vec3{0}};
    std::vector<ParticleSpec> balls = Field(24, 0.2, kRadius, kShingle);
    for (int i = 0; i < 20; ++i)
      balls.push_back(Ball(random.InCube() * 3.0 + Vec3{0, 5, 0}, random.Direction() * 6.0));
    Collider sensor = Block(Vec3{0.4}, {-1, 0.3, 2});
    sensor.sensor = true;
    Collider ceiling = Wall({0, -1, 0}, {0, 6, 0});
    ceiling.sensor = true;
    const std::vector colliders{Block(Vec3{0.2}, {2, 0.1, -1}), sensor, ceiling, Floor(),
                                Hinged(Block({0.5, 0.1, 0.05}, {-0.3, 0.1, 1}), {0, 1, 0}, 1)};
    World world = (seed % 2 == 0 ? MakeWorld : MakeCrowd)(environment, colliders, balls, 60);
    while (world.tick() < 150) {
      if (world.tick() % 10 == 5) {
        const Vec3 velocity =
            (Vec3{1, 0, 1} + random.InCube() * Vec3{2, 0, 2}) * (world.tick() % 30 == 25 ? 0.0 : 1.0);
        world.DriveCollider(ColliderId{world.tick() % 20 == 5 ? 1U : 2U}, velocity, {0, velocity.x, 0});
        world.SetState(world.tick(), {{2, 3, 2}, random.Direction() * 5.0});
      }
      if (world.tick() == 70) world.SetJointVelocity(ColliderId{5}, 2);
      if (world.tick() % 7 == 0 && !world.Step({.should_yield = [] { return true; }})) world.CancelTick();
      ASSERT_NO_FATAL_FAILURE(StepBesideARestoredTwin(world));
    }
    EXPECT_GT(world.CountOf(ColliderId{2}).entered + world.CountOf(ColliderId{3}).entered, 5);
  }
}

}  // namespace
}  // namespace carom::physics
