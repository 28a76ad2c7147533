// Spin, friction and the forces of air and fields, against closed forms.

#include <numbers>

#include "server/core/physics/world_snapshot.h"
#include "tests/core/physics/near.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

ParticleSpec Rough(const Material& material, const Vec3& spin, ParticleSpec spec) {
  spec.body.material = material;
  spec.state.spin = spin;
  return spec;
}

Environment Tilted(double angle) { return {.gravity = {kG * std::sin(angle), -kG * std::cos(angle), 0}}; }

TEST(Friction, SlidingBallRollsAtFiveSevenths) {
  const Vec3 heading{std::cos(kPi / 6), 0, std::sin(kPi / 6)};
  World world = MakeWorld(kEarth, {Floor()},
                          {Rough({.friction = 0.2}, Vec3{0}, Ball({0, 0.03, 0}, 2.0 * heading, 0.03))});
  EXPECT_TRUE(Play(world, 1).empty());
  const double slide = 2 * 2 / (7 * 0.2 * kG);
  EXPECT_TRUE(Near(world.StateOf(0).velocity, 10.0 / 7 * heading));
  EXPECT_TRUE(Near(world.StateOf(0).spin, glm::cross(Vec3{0, 1, 0}, heading) * (10.0 / 7 / 0.03), 1e-7));
  EXPECT_TRUE(Near(world.StateOf(0).position,
                   Vec3{0, 0.03, 0} + heading * (12.0 / 7 * slide + 10.0 / 7 * (1 - slide))));
}

// Wallace and Schroeder (1988): the path is a parabola, and the final velocity does not depend on friction.
TEST(Friction, SideSpinCurvesThePath) {
  World world =
      MakeWorld(kEarth, {Floor()}, {Rough({.friction = 0.3}, {70, 0, 0}, Ball({0, 0.05, 0}, {1.4, 0, 0}))});
  Play(world, 1);
  EXPECT_TRUE(Near(world.StateOf(0).velocity, {1, 0, 1}));
}

TEST(Friction, BallRollsDownASlopeOrSlipsIfItIsTooSteep) {
  const double along = kG * std::sin(0.3);
  for (const auto& [friction, acceleration] :
       {std::pair{0.5, 5.0 / 7 * along}, {0.05, along - 0.05 * kG * std::cos(0.3)}}) {
    World world =
        MakeWorld(Tilted(0.3), {Floor()}, {Rough({.friction = friction}, Vec3{0}, Ball({0, 0.05, 0}))});
    Play(world, 2);
    EXPECT_TRUE(Near(world.StateOf(0).position, {2 * acceleration, 0.05, 0}, 1e-8)) << friction;
  }
}

TEST(Friction, BallRollsOverSeamsWithoutABump) {
  World world = MakeWorld(
      kEarth, {Place(TiledFloor(-0.5, 2.5, 30).Shape())},
      {Rough({.restitution = 0.8, .friction = 0.3}, {50, 0, -100}, Ball({0, 0.02, 0}, {2, 0, 1}, 0.02))});
  EXPECT_TRUE(Play(world, 1).empty());
  EXPECT_TRUE(Near(world.StateOf(0).position, {2, 0.02, 1}));
}

TEST(Friction, RollAcrossASlopeIsAParabolaWithItsSpinAndForceRightInEveryTick) {
  const Vec3 acceleration{5.0 / 7 * kG * std::sin(0.2), 0, 0};
  ParticleSpec ball = Roller({0, 0.05, 0}, {-1, 0, 0.5}, 0.05, {.friction = 0.5});
  ball.body.mass = 3;
  World world = MakeWorld(Tilted(0.2), {Floor()}, {ball});
  while (world.tick() < 400) {
    world.Step();
    const geometry::Arc arc = geometry::Arc{ball.state.position, ball.state.velocity, acceleration}.From(
        static_cast<double>(world.tick()) * kTick);
    ASSERT_TRUE(Near(world.StateOf(0).position, arc.position));
    ASSERT_TRUE(Near(world.StateOf(0).spin, glm::cross(Vec3{0, 1, 0}, arc.velocity) / 0.05));
    ASSERT_TRUE(
        Near(world.MeasureForces().on_colliders.at(0).force, 3.0 * (Tilted(0.2).gravity - acceleration)));
  }
}

TEST(Friction, SteadyRollEndsOnTimeAtAnEdgeAWallOrAWallThatComes) {
  const ParticleSpec ball = Roller({0, 0.05, 0}, {1, 0, 0}, 0.05, {.friction = 0.5});
  World table = MakeWorld(kEarth, {Block({2.004, 1, 1}, {0, -1, 0})}, {ball});
  Play(table, 2.5);
  // A face bears a ball until its foot is a nanometre past the edge.
  const double fall = 0.496 - 1e-9;
  EXPECT_TRUE(Near(table.StateOf(0).position, {2.5, 0.05 - kG * fall * fall / 2, 0}));

  for (const double speed : {0.0, 2.0}) {
    World world =
        MakeWorld(kEarth, {Floor(), Moving(Block({1, 1, 1}, {3.054, 0, 0}), {-speed, 0, 0})}, {ball});
    const std::vector<Event> events = Play(world, 2.1);
    ASSERT_FALSE(events.empty());
    EXPECT_NEAR(events.front().time, 2.004 / (1 + speed), 1e-9);
  }
}

TEST(Friction, BallRollsInAGroove) {
  // On two walls at 45 degrees it turns sqrt(2) times as fast, so its spin takes twice the energy.
  World world = MakeWorld(Tilted(0.1), {Wall({0, 1, 1}), Wall({0, 1, -1})},
                          {Rough({.friction = 0.8}, Vec3{0}, Ball({0, 0.05 * std::sqrt(2), 0}))});
  Play(world, 1);
  EXPECT_NEAR(world.StateOf(0).position.x, kG * std::sin(0.1) / 1.8 / 2, 1e-7);
}

TEST(Friction, RollingInABowlIsASlowerPendulum) {
  const double period = 4 * std::comp_ellint_1(std::sin(0.25)) * std::sqrt(1.4 / kG);
  World world =
      MakeWorld(kEarth, {Place(geometry::MakeSphere(1.05, geometry::Fill::kHollow))},
                {Rough({.friction = 1}, Vec3{0}, Ball({std::sin(0.5), -std::cos(0.5), 0}))}, 160 / period);
  EXPECT_TRUE(Play(world, 3 * period).empty());
  EXPECT_TRUE(Near(world.StateOf(0).position, {std::sin(0.5), -std::cos(0.5), 0}, 2e-3));
}

TEST(Friction, RollingResistanceStopsTheBall) {
  const Material green{
      .restitution = 0.5, .friction = 0.3, .rolling_resistance = 0.05, .spinning_resistance = 0.05};
  World world =
      MakeWorld(kEarth, {Floor()}, {Rough(green, {0, 30, -50}, Ball({0, 0.02, 0}, {1, 0, 0}, 0.02))});
  Play(world, 4);
  EXPECT_TRUE(Near(world.StateOf(0).position, {1 / (2 * 0.05 * kG), 0.02, 0}, 0.05 * kG / 3600 / 8));
  EXPECT_EQ(world.StateOf(0).velocity, Vec3{0});
  EXPECT_EQ(world.StateOf(0).spin, Vec3{0});
  EXPECT_TRUE(world.IsAtRest());
}

TEST(Friction, RollingResistanceHoldsOnASlightSlopeOnly) {
  for (const double slope : {0.069, 0.071}) {
    World world =
        MakeWorld(Tilted(std::atan(slope)), {Floor()},
                  {Rough({.friction = 0.3, .rolling_resistance = 0.05}, Vec3{0}, Ball({0, 0.05, 0}))});
    Play(world, 2);
    const double acceleration = std::max(5.0 / 7 * slope - 0.05, 0.0) * kG * std::cos(std::atan(slope));
    EXPECT_NEAR(world.StateOf(0).position.x, 2 * acceleration, 1e-8) << slope;
  }
}

TEST(Friction, BounceTurnsSpeedIntoSpinUpToCoulombsLimit) {
  for (const auto& [friction, lost] : {std::pair{0.5, 2.0}, {0.1, 0.6}}) {
    World world =
        MakeWorld({}, {Floor()},
                  {Rough({.restitution = 0.5, .friction = friction}, Vec3{0}, Ball({0, 1, 0}, {7, -4, 0}))});
    Play(world, 1);
    EXPECT_TRUE(Near(world.StateOf(0).velocity, {7 - lost, 2, 0}));
    EXPECT_TRUE(Near(world.StateOf(0).spin, {0, 0, -2.5 * lost / 0.05}));
  }
}

TEST(Friction, CueAtTwoFifthsOfTheRadiusRollsTheBallAtOnce) {
  World world = MakeWorld(kEarth, {Floor()}, {Rough({.friction = 0.2}, Vec3{0}, Ball({0, 0.05, 0}))});
  world.ApplyImpulse(0, {1, 0, 0}, {0, 0.02, 0});
  Play(world, 1);
  EXPECT_TRUE(Near(world.StateOf(0).position, {1, 0.05, 0}));
}

// For a ball of radius 0.05 and mass 1: the air's force, per (m/s)², at a coefficient of 1.
double PerMetre(double density) { return density * kPi * 0.05 * 0.05 / 2; }

TEST(Air, BallFallsToItsTerminalSpeed) {
  World world = MakeWorld({.gravity = kEarth.gravity, .air_density = 50}, {}, {Ball({0, 0, 0})});
  Play(world, 2);
  const double terminal = std::sqrt(kG / (0.47 * PerMetre(50)));
  EXPECT_NEAR(world.StateOf(0).velocity.y, -terminal * std::tanh(2 * kG / terminal), 1e-3);
  EXPECT_NEAR(world.StateOf(0).position.y, -terminal * terminal / kG * std::log(std::cosh(2 * kG / terminal)),
              1e-3);
}

TEST(Air, LiftAloneBendsThePathIntoACircle) {
  World world = MakeWorld({.air_density = 50, .drag_coefficient = 0}, {},
                          {Rough({}, {0, 0, 100}, Ball({0, 0, 0}, {10, 0, 0}))});
  Play(world, 2);
  const double rate = PerMetre(50) * 0.05 * 100;
  EXPECT_TRUE(Near(world.StateOf(0).position,
                   Vec3{std::sin(2 * rate), 1 - std::cos(2 * rate), 0} * (10 / rate), 1e-3));
  EXPECT_NEAR(glm::length(world.StateOf(0).velocity), 10, 1e-12);
}

TEST(Fields, OrbitKeepsKeplersPeriod) {
  World world =
      MakeWorld({.attractors = {{.position = {1, 0, 0}, .strength = 8 * kPi * kPi / 25, .radius = 0.1}}}, {},
                {Ball({3, 0, 0}, {0, 0, 0.4 * kPi})});
  Play(world, 100);
  EXPECT_TRUE(Near(world.StateOf(0).position, {3, 0, 0}, 5e-3));
}

TEST(Fields, WindBlowsOnlyInItsRegion) {
  const Environment breezy{.drag = 1, .wind_regions = {{.half_extents = {100, 1, 1}, .wind = {2, 0, 0}}}};
  World world = MakeWorld(breezy, {}, {Ball({0, 0, 0}), Ball({0, 2, 0})});
  Play(world, 1);
  EXPECT_TRUE(Near(world.StateOf(0).velocity, {2 * (1 - std::exp(-1)), 0, 0}));
  EXPECT_EQ(world.StateOf(1).velocity, Vec3{0});
}

TEST(Fields, SpeedCapHoldsInAFallAndOffABumper) {
  World world = MakeWorld({.gravity = kEarth.gravity, .max_speed = 3}, {Floor()},
                          {Ball({0, 5, 0}, {0, 0, 0}, 0.05, 2)});
  double fastest = 0;
  for (int tick = 0; tick < 300; ++tick) {
    world.Step();
    fastest = std::max(fastest, glm::length(world.StateOf(0).velocity));
  }
  EXPECT_NEAR(fastest, 3, 1e-12);
  EXPECT_GT(world.counters().impacts, 2);
}

TEST(Fields, PlaneLockKeepsBallsInTheirPlanesAndKeepsEnergy) {
  World world = MakeCrowd({.gravity = {0, -kG, 3}, .plane_lock = {0, 0, 2}},
                          {Place(geometry::MakeSphere(1, geometry::Fill::kHollow))}, {});
  world.Spawn(Ball({0, 0, 0.3}), {.count = 40, .spread = {0.5, 0.5, 0.03}, .speed = 2});
  const Totals before = world.Sum();
  std::vector<double> depths(40);
  for (Slot slot = 0; slot < 40; ++slot) depths[slot] = world.StateOf(slot).position.z;
  EXPECT_NEAR(before.kinetic_energy, 80, 1e-12);
  Play(world, 5);
  for (Slot slot = 0; slot < 40; ++slot) EXPECT_NEAR(world.StateOf(slot).position.z, depths[slot], 1e-12);
  EXPECT_NEAR(world.Sum().kinetic_energy + world.Sum().potential_energy,
              before.kinetic_energy + before.potential_energy, 1e-7);
}

TEST(Rolling, OntoAnImageOfItsColliderCanBeSavedAtEveryTick) {
  World world =
      MakeWorld({.gravity = kEarth.gravity, .period = {10, 0, 0}}, {Block({2, 0.5, 2}, {4.5, -0.5, 0})},
                {Roller({3, 0.05, 0}, {1, 0, 0}, 0.05, {.friction = 0.5})});
  while (world.tick() < 180) {
    ASSERT_EQ(Validate(world.Snapshot()), std::nullopt);
    World twin(world.Snapshot());
    for (World* each : {&world, &twin}) each->Step();
    ASSERT_EQ(world.Hash(), twin.Hash()) << "tick " << world.tick();
  }
  EXPECT_NEAR(world.StateOf(0).position.x, -4, 1e-9);
}

}  // namespace
}  // namespace carom::physics
