// A force and a torque that are held on the balls of a group.
#include <gtest/gtest.h>

#include "server/core/physics/world_snapshot.h"
#include "tests/core/physics/near.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

constexpr Group kSteered = 1;
constexpr double kSteeredRadius = 0.1;
constexpr double kSteeredMass = 2;
constexpr Material kGrippy{.restitution = 0, .friction = 0.5};

ParticleSpec Steered(const Vec3& position, const Material& material = kGrippy) {
  ParticleSpec ball = Grain(position, kSteeredRadius, material, kSteeredMass);
  ball.body.group = kSteered;
  return ball;
}

class HeldForces : public ::testing::TestWithParam<double> {
 protected:
  static World OnFloor(const Collider& floor = Floor(), const Material& material = kGrippy) {
    World world = MakeCrowd(kEarth, {floor}, {Steered({0, kSteeredRadius, 0}, material)}, GetParam());
    Play(world, 1);
    EXPECT_TRUE(world.AreParticlesStill());
    return world;
  }
};

INSTANTIATE_TEST_SUITE_P(AtTickRate, HeldForces, ::testing::Values(5, 60, 500));

TEST_P(HeldForces, InFlightGiveAParabolaAndLeaveOtherGroupsAlone) {
  World world = MakeCrowd(kEarth, {}, {Steered({0, 0, 0}), Ball({0, 0, 9})}, GetParam());
  world.HoldForce({kSteered, {4, 0, 0}, {0, 0, 0.016}});
  Play(world, 1);
  EXPECT_TRUE(Near(world.StateOf(0).position, Vec3(1, -kG / 2, 0), 1e-10));
  EXPECT_TRUE(Near(world.StateOf(0).spin, Vec3(0, 0, 2), 1e-10));
  EXPECT_EQ(world.PathOf(1).motion, Motion::kFree);

  world.HoldForce({kSteered});
  Play(world, 1);
  EXPECT_TRUE(Near(world.StateOf(0).position, Vec3(3, -2 * kG, 0), 1e-10));
  EXPECT_TRUE(Near(world.StateOf(0).spin, Vec3(0, 0, 2), 1e-10));
  EXPECT_TRUE(Near(world.StateOf(1).position, Vec3(0, -2 * kG, 9), 1e-10));
  EXPECT_EQ(world.PathOf(0).motion, Motion::kFree);
}

// A rolling ball has 7/5 of its mass to speed up.
TEST_P(HeldForces, ForceWakesABallAndRollsIt) {
  World world = OnFloor();
  world.HoldForce({kSteered, {2.8, 0, 0}});
  Play(world, 2);
  EXPECT_TRUE(Near(world.StateOf(0).position, Vec3(2, kSteeredRadius, 0), 1e-6));
  EXPECT_TRUE(Near(world.StateOf(0).spin, Vec3(0, 0, -20), 1e-5));
  EXPECT_FALSE(world.AreParticlesStill());
}

TEST_P(HeldForces, TorqueRollsABallOverAMeshAsAForceAtItsTopWould) {
  World world = OnFloor(Place(TiledFloor(-3.05, 3.1, 20).Shape()));
  world.HoldForce({kSteered, {}, {0, 0, -0.28}});
  Play(world, 2);
  EXPECT_TRUE(Near(world.StateOf(0).position, Vec3(2, kSteeredRadius, 0), 1e-5));
}

// Friction then gives all that it can, and the rest of the torque spins the ball up.
TEST_P(HeldForces, TooMuchTorqueSlips) {
  World world = OnFloor();
  world.HoldForce({kSteered, {}, {0, 0, -3}});
  Play(world, 1);
  EXPECT_NEAR(world.StateOf(0).velocity.x, 0.5 * kG, 1e-6);
  EXPECT_NEAR(world.StateOf(0).spin.z, -(3 - 0.5 * kG * kSteeredMass * kSteeredRadius) / 0.008, 1e-4);
}

TEST_P(HeldForces, TorqueOnIceOnlySpins) {
  World world = OnFloor(Floor(), {.restitution = 0});
  world.HoldForce({kSteered, {}, {0, 0, -0.08}});
  Play(world, 1);
  EXPECT_TRUE(Near(world.StateOf(0).position, Vec3(0, kSteeredRadius, 0), 1e-9));
  EXPECT_NEAR(world.StateOf(0).spin.z, -10, 1e-9);
}

TEST_P(HeldForces, ForceWithinRollingResistanceMovesNothing) {
  World world = OnFloor(Floor(), {.restitution = 0, .friction = 0.5, .rolling_resistance = 0.1});
  world.HoldForce({kSteered, {0.9 * 1.4 * 0.1 * kG * kSteeredMass, 0, 0}});
  Play(world, 1);
  EXPECT_TRUE(Near(world.StateOf(0).position, Vec3(0, kSteeredRadius, 0), 1e-6));
  EXPECT_TRUE(world.AreParticlesStill());
}

TEST_P(HeldForces, PushARowOfSleepingBallsAsOneMass) {
  const Material ice{.restitution = 0};
  World world = MakeCrowd(
      kEarth, {Floor()},
      {Steered({0, 0.1, 0}, ice), Grain({0.2, 0.1, 0}, 0.1, ice, 1), Grain({0.4, 0.1, 0}, 0.1, ice, 1)},
      GetParam());
  Play(world, 2);
  world.HoldForce({kSteered, {4, 0, 0}, {0, 0.008, 0}});
  Play(world, 1);
  EXPECT_NEAR(world.Sum().momentum.x, 4, 1e-6);
  EXPECT_NEAR(world.StateOf(2).velocity.x, 1, 0.02);
  EXPECT_NEAR(world.StateOf(0).spin.y, 1, 1e-6);
}

TEST_P(HeldForces, AreInASnapshotAndOutlastANewEnvironment) {
  World world = OnFloor();
  world.HoldForce({kSteered, {1, 0, 2}, {0.1, 0, 0}});
  Play(world, 0.4);
  world.SetEnvironment({.gravity = {0, -5, 0}, .drag = 0.1});
  ASSERT_EQ(Validate(world.Snapshot()), std::nullopt);
  World copy(world.Snapshot());
  const double speed = glm::length(world.StateOf(0).velocity);
  Play(world, 1);
  Play(copy, 1);
  EXPECT_EQ(world.Hash(), copy.Hash());
  EXPECT_GT(glm::length(world.StateOf(0).velocity), 2 * speed);
}

}  // namespace
}  // namespace carom::physics
