#include <cmath>

#include "tests/session/predicted.h"

namespace carom::server {
namespace {

// Two balls of 1 kg in empty space, which do not meet.
constexpr const char* kTwoSteered = R"(
  particles { group: 'own' } particles { group: 'other' position: [0, 5, 0] }
  seats { name: 'a' steers { group: 'own' max_force: 6 } }
  seats { name: 'b' steers { group: 'other' max_force: 6 } })";

// Every right, and 200 balls that roll and collide on a mesh.
constexpr const char* kPlayground = R"(
  gravity: [0, -9.81, 0]
  colliders { hollow: true box { half_extents: [3, 3, 3] } position: [0, 2.5, 0] }
  colliders { mesh { vertices: [0, -0.1, 0, -4, 0.1, -4, 4, 0.1, -4, 4, 0.1, 4, -4, 0.1, 4] smooth: 30
                     triangles: [0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 1] } material { friction: 0.4 restitution: 0.5 } }
  colliders { name: 'bat' box { half_extents: [0.3, 0.2, 0.1] } position: [1, 0.1, 1] pivot: [0.1, 0, 0] }
  colliders { name: 'flap' box { half_extents: [0.5, 0.2, 0.05] } position: [-1, 0.1, 0]
              hinge { axis: [0, 1, 0] inertia: 0.5 motor { max_force: 50 } } }
  particles { group: 'own' position: [0, 0.3, 0] radius: 0.1 }
  particles { count: 200 position: [0, 0.6, 0] spread: [2.5, 0.2, 2.5] speed: 2 }
  seats { name: 'a'
          colliders { name: 'bat' max_speed: 3 max_angular_speed: 4 region { min: [0, 0, 0] max: [2, 1, 2] } }
          colliders { name: 'flap' max_angular_speed: 6 }
          spawns { particle { group: 'shot' position: [0, 2, 0] velocity: [0, 1, 0] lifetime: 1 } max_speed: 4 rate: 10
                   region { min: [-1, 2, -1] max: [1, 3, 1] } }
          strikes { group: 'own' max_impulse: 2 plane: [0, 3, 1] max_offset: 0.4 rate: 30 }
          places { group: 'own' region { min: [-1, 1, -1] max: [1, 1.5, 1] } }
          steers { group: 'own' max_force: 5 max_torque: 0.1 plane: [0, 1, 0] } })";

constexpr const char* kBilliards = R"(
  gravity: [0, -9.81, 0]
  colliders { hollow: true box { half_extents: [1, 1, 0.5] } position: [0, 1, 0]
              material { restitution: 0.7 friction: 0.2 rolling_resistance: 0.05 } }
  particles { group: 'cue' position: [-0.5, 0.05, 0] } particles { position: [0.2, 0.05, 0.03] }
  particles { position: [-0.94, 0.05, 0.44] }
  seats { name: 'a' strikes { group: 'cue' max_impulse: 2 at_rest: true preview: 30 } })";

TEST_F(Predicted, EveryKindOfInputIsForeseenExactlyAmongTwoHundredBalls) {
  Open(kPlayground);
  Advance(40);
  for (const char* intent : {
           "move { position: [9, 0.1, 0.3] }",
           "move { collider: 'bat' rotation: [0, 70, 0] seconds: 0.1 }",
           "move { collider: 'flap' rotation: [0, 20, 0] }",
           "drive { collider: 'flap' to: -50 }",
           "drive { collider: 'flap' speed: 99 }",
           "spawn { position: [7, 2.5, 0] velocity: [9, -3, 1] }",
           "strike { particle: 1 impulse: [7, 1, 3] offset: [0, 1, 0.3] }",
           "place { particle: 1 position: [0.3, 9, 0.3] }",
           "steer { force: [9, 9, 1] torque: [1, 0, 2] }",
       }) {
    Send(intent);
    EXPECT_TRUE(GuessesExactly()) << intent;
    EXPECT_EQ(Advance(6), 0) << intent;
  }
  EXPECT_EQ(refusals, 0);
  EXPECT_GE(simulation->world().Sum().moving, 200);
  EXPECT_EQ(predictor.figures().mismatches, 0);
}

TEST_F(Predicted, WhatTheServerWillRefuseIsNotShown) {
  Open(kPlayground);
  ASSERT_EQ(Apply("change_seat { rights { steer: false } }"), "");
  Advance(40);
  for (const char* intent :
       {"move { collider: 'none' position: [1, 1, 1] }", "drive { collider: 'bat' to: 5 }",
        "strike { particle: 2 impulse: [1, 0, 0] }", "strike { particle: 999 impulse: [1, 0, 0] }",
        "spawn { group: 'own' }", "steer { force: [5, 0, 0] }"}) {
    Send(intent);
    EXPECT_TRUE(GuessesExactly()) << intent;
  }
  EXPECT_EQ(refusals, 6);
}

TEST_F(Predicted, AThrowThatIsALittleTooSoonWaitsItsTurnAndOneThatIsSoonerIsDropped) {
  Open("seats { name: 'a' spawns { particle { velocity: [60, 0, 0] } rate: 5 } }");
  Advance(40);
  for (int i = 0; i < 2; ++i) unacknowledged.push_back({++sequence, 50, prediction::SpawnIntent{}});
  predictor.Expect(unacknowledged);
  ASSERT_TRUE(predictor.Sample(80, picture));
  ASSERT_EQ(picture.balls.size(), 2);
  EXPECT_NEAR(picture.balls[1].state.position.x, 80 - 62, 1e-9);

  unacknowledged.push_back({++sequence, 50, prediction::SpawnIntent{}});
  predictor.Expect(unacknowledged);
  ASSERT_TRUE(predictor.Sample(80, picture));
  EXPECT_EQ(picture.balls.size(), 2);
}

TEST_F(Predicted, AnInputShowsInAPictureOfTheSameMomentAndIsNoCorrection) {
  Open(kTwoSteered);
  Advance(40);
  const std::uint64_t rollbacks = predictor.figures().rollbacks;
  Send("steer { force: [6, 0, 0] }");
  Draw();
  // The picture is half a tick past the input.
  EXPECT_NEAR(picture.balls[0].state.velocity.x, 6 * 0.5 / 60, 1e-12);
  EXPECT_EQ(predictor.figures().correction, 0);
  EXPECT_EQ(Advance(60), 0);
  EXPECT_EQ(predictor.figures().rollbacks, rollbacks) << "the server did only what was expected";
}

TEST_F(Predicted, AnotherPlayersInputIsACorrectionOfWhatItHasDoneMeanwhileWhichFades) {
  Open(kTwoSteered);
  Advance(40);
  const auto pushed_at = static_cast<double>(tick());
  ASSERT_EQ(Apply("act { seat: 'b' intent { steer { force: [6, 0, 0] } } }"), "");
  // Pictures go straight from one tick to the next, and each is halfway.
  const auto truly_at = [&](double shown) { return 3 * (std::pow(shown - pushed_at, 2) + 0.25) / 3600; };
  EXPECT_EQ(Advance(kDelay), 0);
  const double unknown = truly_at(picture.tick);
  Advance();
  EXPECT_NEAR(predictor.figures().correction, unknown, 1e-12);
  for (int frame = 1; frame < 60; ++frame) {
    EXPECT_NEAR(truly_at(picture.tick) - picture.balls[1].state.position.x,
                unknown * std::exp(-frame / 60.0 / 0.07), 1e-6);
    EXPECT_EQ(picture.balls[0].state.position, Vec3{0});
    EXPECT_EQ(Advance(1), 0);
  }
}

TEST_F(Predicted, AnInputThatComesLateIsCorrectedAndAStallIsNot) {
  Open(kTwoSteered);
  Advance(40);
  Send("steer { force: [6, 0, 0] }", 2);
  EXPECT_GT(Advance(20), 0.01);
  Send("steer { force: [-6, 0, 0] }");
  is_stalled = true;
  const double before = picture.tick;
  EXPECT_EQ(Advance(30), 0);
  EXPECT_EQ(picture.tick, before + 30);
  is_stalled = false;
  EXPECT_EQ(Advance(10), 0);
  EXPECT_TRUE(GuessesExactly());
}

TEST_F(Predicted, AStrikeAfterALongRestShowsAtOnceAndIsNoCorrection) {
  Open(kBilliards);
  Advance(60);
  for (int second = 0; second < 30; ++second) {
    ASSERT_GE(simulation->CountIdleTicks(), 60);
    simulation->Skip(60);
    now += 1;
    Draw();
    EXPECT_EQ(picture.tick, ahead() + 1);
  }
  Send("strike { particle: 1 impulse: [1, 0, 0] }");
  Draw();
  EXPECT_GT(picture.balls[0].state.velocity.x, 0.9);
  EXPECT_EQ(Advance(40), 0);
  EXPECT_TRUE(GuessesExactly());
  EXPECT_EQ(predictor.figures().mismatches, 0);
}

TEST_F(Predicted, WhatHappenedInAPresumedRestIsTakenWhenItsFramesCome) {
  Open(kBilliards);
  Advance(60);
  is_stalled = true;
  ASSERT_EQ(Apply("impulse { id: 1 impulse: [1, 0, 0] }"), "");
  Advance(120);
  EXPECT_EQ(picture.tick, ahead() + 1);
  EXPECT_EQ(picture.balls[0].state.position.x, -0.5);
  is_stalled = false;
  Advance(10);
  EXPECT_TRUE(GuessesExactly());
  EXPECT_EQ(predictor.figures().mismatches, 0);
}

TEST_F(Predicted, ABallThatIsPutElsewhereDoesNotGlideThere) {
  Open(kTwoSteered);
  Advance(40);
  ASSERT_EQ(Apply("set_state { id: 2 position: [9, 0, 0] }"), "");
  EXPECT_EQ(Advance(kDelay + 1), 0);
  EXPECT_EQ(picture.balls[1].state.position, Vec3(9, 0, 0));
}

TEST_F(Predicted, ASeatThatCannotActEasesBackToWhatIsKnown) {
  Open(kTwoSteered);
  Advance(40);
  ASSERT_EQ(Apply("change_seat { seat: 'a' rights { steer: false } }"), "");
  for (int frame = 0; frame < 140; ++frame) {
    const double before = picture.tick;
    Advance();
    EXPECT_GT(picture.tick - before, 0.89);
  }
  EXPECT_EQ(picture.tick, tick() - kDelay - 1.5);
  ASSERT_EQ(Apply("act { seat: 'b' intent { steer { force: [6, 0, 0] } } }"), "");
  EXPECT_EQ(Advance(30), 0);
  EXPECT_GT(picture.balls[1].state.position.x, 0.1);
}

TEST_F(Predicted, AStallWhileItEasesBackNeverRunsTimeBackwards) {
  Open(kTwoSteered);
  ASSERT_EQ(Apply("set_state { id: 1 velocity: [1, 0, 0] }"), "");
  Advance(40);
  ASSERT_EQ(Apply("change_seat { seat: 'a' rights { steer: false } }"), "");
  Advance(110);
  is_stalled = true;
  for (int frame = 0; frame < 20; ++frame) {
    const double before = picture.tick;
    EXPECT_EQ(Advance(1), 0);
    EXPECT_GE(picture.tick, before);
  }
}

TEST_F(Predicted, WhatAScriptPutsOffIsForeseenUnlessItIsCancelled) {
  Open(std::string(kTwoSteered) + "colliders { name: 'lift' sphere {} position: [0, -9, 0] }", R"(
    function on_start() carom.after(0.5, "beat") carom.after(2.75, "stop") end
    function on_timer(name)
      if name == "stop" then return carom.cancel("beat") end
      carom.after(0.3, "beat", {set_force = {group = "other", force = {math.random(), 0, 0}}})
      carom.after(0.3, "beat", {impulse = {id = 1, impulse = {0, 0, math.random()}}})
      carom.after(0.25, "beat", {drive_collider = {collider = {name = "lift"}, target = {position = {math.random(), -9, 0}}}})
      carom.after(0.1, "beat")
    end)");
  Advance(30);
  EXPECT_EQ(Advance(120), 0);
  EXPECT_GT(picture.balls[0].state.position.z, 1);
  EXPECT_GT(Advance(40), 0.001);
  EXPECT_TRUE(GuessesExactly());
  EXPECT_EQ(Failure(), "");
}

TEST_F(Predicted, EveryCommandKeepsTheCopyBitForBit) {
  Open(kPlayground);
  Advance(40);
  for (const char* command : {
           "spawn { count: 20 spread: [1, 0.2, 1] position: [0, 3, 0] group: 'more' }",
           "spawn_batch { positions: [0, 4, 0, 1, 4, 0] }",
           "change_particle { id: 3 radius: 0.08 mass: 4 material { diffuse: 0.5 } }",
           "set_state { id: 4 velocity: [0, 5, 0] }",
           "remove { group: 'more' }",
           "add_emitter {name: 'tap' rate: 2 cone: 30 particle {speed: 1 position: [0, 4, 0] lifetime: 0.6}}",
           "add_collider { name: 'shelf' plane {} one_sided: true position: [0, 1, 0] }",
           "change_collider { collider { name: 'shelf' } changes { position: [0, 1.2, 0] } }",
           "change_collider { collider { name: 'bat' } changes { capsule { radius: 0.2 } } }",
           "change_collider { collider { name: 'flap' } changes { angular_velocity: [0, 3, 0] } }",
           "drive_collider { collider { name: 'bat' } velocity: [-0.2, 0, 0] angular_velocity: [0, 1, 0] }",
           "remove_collider { name: 'shelf' }",
           "remove_emitter { name: 'tap' }",
           "set_parameters { drag: 0.3 wind: [1, 0, 0] pairs { groups: ['own', 'default'] response: PASS } }",
           "set_force { group: 'default' torque: [0.01, 0, 0] }",
       }) {
    ASSERT_EQ(Apply(command), "");
    bytes = 0;
    Advance(kDelay + 1);
    EXPECT_LT(bytes, 1000) << "the world came again after " << command;
    EXPECT_TRUE(GuessesExactly()) << command;
  }
  ASSERT_EQ(Apply("reset {}"), "");
  Advance(20);
  EXPECT_TRUE(GuessesExactly());
  EXPECT_EQ(predictor.figures().mismatches, 0);
}

TEST_F(Predicted, ThereIsNoPictureWithoutTheMeshesOrOfTooManyBallsOrWithOtherPhysics) {
  fetches_meshes = false;
  Open(kPlayground);
  Advance(30);
  EXPECT_FALSE(is_shown);
  fetches_meshes = true;
  Advance(10);
  EXPECT_TRUE(is_shown);

  ASSERT_EQ(Apply("spawn { count: 800 spread: [2, 1, 2] position: [0, 3, 0] group: 'more' }"), "");
  Advance(10);
  EXPECT_FALSE(is_shown);
  ASSERT_EQ(Apply("remove { group: 'more' }"), "");
  Advance(30);
  EXPECT_TRUE(is_shown);

  reader.Ask(prediction::kExactVersion + 1);
  Advance(10);
  EXPECT_FALSE(is_shown);
  feed->Prune();
  EXPECT_EQ(memory.streams.used(), 0);
}

TEST_F(Predicted, ADeviceThatCannotKeepUpStopsAndTriesAgainLater) {
  Open(kTwoSteered);
  Advance(40);
  seconds_per_look = 0.01;
  for (int frame = 0; frame < 100 && is_shown; ++frame) Advance();
  seconds_per_look = 0;
  EXPECT_FALSE(is_shown);
  EXPECT_EQ(predictor.figures().overloads, 1);
  Advance(10);
  bytes = 0;
  Advance(40);
  EXPECT_EQ(bytes, 0);
  Advance(30);
  EXPECT_TRUE(GuessesExactly());
}

TEST_F(Predicted, OtherBitsAreNoticedAndMended) {
  Open(kTwoSteered);
  Advance(40);
  std::string stray;
  prediction::AppendRecord(physics::change::ApplyImpulse{physics::ParticleId{1}, {1e-30, 0, 0}}, stray);
  frames.front().insert(0, stray);
  Advance();
  EXPECT_FALSE(is_shown);
  EXPECT_EQ(predictor.figures().mismatches, 1);
  Advance(80);
  EXPECT_TRUE(GuessesExactly());
}

TEST_F(Predicted, AStreamThatHasMissedMuchGetsTheWorldAgain) {
  Open(kTwoSteered);
  Advance(40);
  Run(prediction::kMaxTicksPerFrame + 1);
  Advance();
  EXPECT_TRUE(prediction::BeginsWithKeyframe(frames.back()));
  Advance(20);
  for (int i = 0; i < 2000; ++i) ASSERT_EQ(Apply("impulse { id: 1 impulse: [0.001, 0.001, 0.001] }"), "");
  Advance();
  EXPECT_TRUE(prediction::BeginsWithKeyframe(frames.back()));
  reader.Ask(prediction::kExactVersion);
  Advance();
  EXPECT_EQ(frames.back(), "") << "not twice in a quarter of a second";
  Advance(30);
  EXPECT_TRUE(GuessesExactly());
}

TEST_F(Predicted, APreviewEndsWhereTheStrikeDoesHoweverItIsSliced) {
  Open(kBilliards);
  Advance(40);
  const prediction::StrikeIntent strike{physics::ParticleId{1}, {5, 0, 0}, {0, -0.02, 0.01}};
  seconds_per_look = 1e-4;
  int slices = 1;
  while (!predictor.PreviewStrike(strike, ahead(), 1e-3)->is_complete) ++slices;
  seconds_per_look = 0;
  EXPECT_GT(slices, 5);
  const prediction::Preview preview = *predictor.PreviewStrike(strike, ahead(), 0);
  ASSERT_EQ(preview.courses.size(), 2);
  EXPECT_EQ(preview.courses[1].generation, 1);

  Advance(7);
  Send("strike { particle: 1 impulse: [5, 0, 0] offset: [0, -0.02, 0.01] }");
  Advance(12);
  EXPECT_THAT(predictor.PreviewStrike(strike, ahead(), 1)->courses, testing::IsEmpty())
      << "the balls must be at rest";
  Advance(900);
  ASSERT_TRUE(simulation->world().IsAtRest());
  for (physics::Slot slot = 0; slot < 2; ++slot)
    EXPECT_LT(glm::distance(preview.courses[slot].points.back(), simulation->world().StateOf(slot).position),
              1e-9);
}

TEST_F(Predicted, APreviewGoesOnlyAsFarAsTheSceneAllows) {
  Open(
      R"(particles { group: 'a' } particles { group: 'b' position: [0, 1, 0] } particles { group: 'c' position: [0, 2, 0] }
          seats { name: 'a' strikes { group: 'a' max_impulse: 2 } strikes { group: 'b' max_impulse: 2 preview: 0.25 }
                            strikes { group: 'c' max_impulse: 2 preview: 0 } })");
  Advance(40);
  const auto courses_of = [&](std::uint64_t id) {
    return predictor.PreviewStrike({physics::ParticleId{id}, {3, 0, 0}}, ahead(), 1)->courses;
  };
  EXPECT_THAT(courses_of(1).at(0).points, testing::SizeIs(2));
  EXPECT_NEAR(courses_of(1).at(0).points.back().x, 2, 1e-12);
  EXPECT_NEAR(courses_of(2).at(0).points.back().x, 0.5, 1e-12);
  EXPECT_THAT(courses_of(3), testing::IsEmpty());
}

TEST_F(Predicted, ABallIsSeenToTouchTheWallAndNeverCrossesPeriodicSpace) {
  Open(R"(periodic: [0, 0, 1] colliders { plane { normal: [1, 0, 0] } position: [3.1, 0, 0] }
          particles { velocity: [4, 0, 7] } seats { name: 'a' steers { max_force: 1 } })");
  Advance(44);
  for (int step = 0; step < 64; ++step) {
    const double shown = 42 + step / 8.0;
    ASSERT_TRUE(predictor.Sample(shown, picture));
    const Vec3 position = picture.balls[0].state.position;
    EXPECT_NEAR(position.x, 3.05 - std::abs(3.05 - 4 * shown / 60), 1e-6);
    EXPECT_NEAR(std::remainder(position.z - 7 * shown / 60, 1), 0, 1e-9);
    EXPECT_LE(std::abs(position.z), 0.5);
  }
}

}  // namespace
}  // namespace carom::server
