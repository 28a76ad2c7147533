// What is sent, and what is not.
#include <gtest/gtest.h>

#include "server/replication/slot_index.h"
#include "tests/replication/viewer.h"

namespace carom::replication {
namespace {

using geometry::Fill;
using physics::Vec3;
using physics::World;

class Publishing : public testing::Test {
 protected:
  codec::Changes Send() {
    publisher_.Update(world_, kPrecision);
    return viewer_.CatchUp(publisher_);
  }

  // Returns how many updates the viewer was sent.
  std::size_t ReviewedRun(int ticks) {
    std::size_t updates = 0;
    for (int tick = 0; tick < ticks; ++tick) {
      world_.Step();
      updates += Send().updates.size();
    }
    EXPECT_TRUE(viewer_.Matches(world_, kPrecision));
    return updates;
  }

  World world_ = LoneWorld();
  Publisher publisher_{world_, kPrecision};
  Viewer viewer_;
};

// Enough that threads share the work, with more and more slots that spin or slide.
TEST_F(Publishing, LargeChangesArriveWhole) {
  world_.SetEnvironment({.gravity = kGravity});
  world_.AddCollider({.shape = geometry::MakeBox(Vec3{1}, Fill::kHollow), .material = {0.2, 0.5}});
  world_.Spawn({}, {.count = 70'000, .spread = Vec3{0.9}, .speed = 10});
  for (int round = 0; round < 3; ++round) EXPECT_GT(ReviewedRun(3), 16'384);

  Viewer newcomer;
  newcomer.CatchUp(publisher_);
  EXPECT_TRUE(newcomer.Matches(world_, kPrecision));
  for (physics::Slot slot = 0; slot < 69'000; ++slot) world_.Remove(slot);
  ReviewedRun(1);
  EXPECT_EQ(viewer_.size(), 1000);
}

TEST_F(Publishing, ViewerThatMissesThousandsOfSpawnsLearnsOfEach) {
  ReviewedRun(1);
  for (int i = 0; i < 5000; ++i) {
    world_.Spawn({});
    publisher_.Update(world_, kPrecision);
  }
  EXPECT_EQ(ReviewedRun(1), 5000);
  EXPECT_EQ(viewer_.keyframes(), 1);
}

TEST_F(Publishing, ANewColorIsSentForThatParticleAlone) {
  world_.Spawn({}, {.count = 200, .spread = Vec3{5}, .speed = 10});
  ReviewedRun(1);
  physics::Color color = 0x123456;
  for (const physics::Slot slot : {7, 0, 7}) {
    physics::Body body = world_.BodyOf(slot);
    body.color = ++color;
    world_.SetBody(slot, body);
    // This marks every particle as changed.
    world_.AddCollider({geometry::MakeSphere(1000, Fill::kHollow)});
    EXPECT_EQ(ReviewedRun(1), 1);
  }
}

// A particle keeps only 16 bits of the count of changes.
TEST_F(Publishing, ANewColorIsSentHoweverManyChangesFollowIt) {
  world_.Spawn({}, {.count = 2, .spread = Vec3{5}});
  for (const int others : {65'535, 65'536, 65'537}) {
    ReviewedRun(1);
    physics::Body body = world_.BodyOf(0);
    body.color = others;
    world_.SetBody(0, body);
    for (int i = 0; i < others; ++i) world_.SetBody(1, body);
    EXPECT_EQ(ReviewedRun(1), 2);
  }
}

TEST_F(Publishing, FreeFlightCostsNothingForSecondsOnEnd) {
  world_.SetEnvironment({kGravity, {2, 0, 0}, 0.01});
  world_.Spawn({}, {.count = 200, .spread = Vec3{5}, .speed = 10});
  Send();
  const std::size_t keyframe_bytes = viewer_.bytes();
  EXPECT_EQ(ReviewedRun(240), 0);
  EXPECT_EQ(viewer_.bytes(), keyframe_bytes);
  // From then on, a path lasts over ten seconds on average.
  EXPECT_LT(ReviewedRun(3600), 200 * 6);
}

TEST_F(Publishing, ANewColliderDoesNotResendTheParticlesThatMissIt) {
  world_.SetEnvironment({kGravity});
  world_.Spawn({}, {.count = 50, .spread = Vec3{5}, .speed = 10});
  ReviewedRun(10);
  world_.AddCollider({geometry::MakeSphere(1000, Fill::kHollow)});
  EXPECT_EQ(ReviewedRun(10), 0);
}

TEST_F(Publishing, DragThatForgetsAnErrorNeedsNoExpiry) {
  world_.SetEnvironment({kGravity, {2, 0, 0}, 1});
  world_.Spawn({}, {.count = 50, .spread = Vec3{5}, .speed = 10});
  Send();
  EXPECT_EQ(ReviewedRun(3600), 0);
}

TEST_F(Publishing, SlidingOnACurveIsSentOnlyAsItDrifts) {
  world_.SetEnvironment({kGravity});
  world_.AddCollider({geometry::MakeSphere(10, Fill::kHollow), {}, {.restitution = 0}});
  world_.Spawn({.state = {.position = {2, -9.7, 0}, .velocity = {0, 0, 1}}});
  ReviewedRun(120);
  ASSERT_EQ(world_.PathOf(0).motion, physics::Motion::kSliding);
  const std::size_t updates = ReviewedRun(600);
  EXPECT_GT(updates, 10);
  EXPECT_LT(updates, 120);
}

TEST_F(Publishing, AnImpulseToASlidingParticleShowsWithoutATick) {
  world_.SetEnvironment({kGravity});
  world_.AddCollider({geometry::MakePlane({0, 1, 0}), {}, {.restitution = 0}});
  world_.Spawn({.state = {.position = {0, 0.1, 0}, .velocity = {1, 0, 0}}});
  ReviewedRun(60);
  world_.ApplyImpulse(0, {0, 0, 2});
  Send();
  EXPECT_LT(glm::distance(viewer_.VelocityOf(0), Vec3{1, 0, 2}), 1e-3);
}

TEST_F(Publishing, ASteadySpinIsSentOnce) {
  world_.Spawn({.state = {.velocity = {1, 0, 0}, .spin = {3, 40, -7}}});
  world_.Spawn({.state = {.position = {0, 1, 0}, .spin = {0, 9, 0}}});
  Send();
  EXPECT_LE(ReviewedRun(600), 1);  // The second comes to rest.
}

TEST_F(Publishing, AChangeOfSpinAloneShowsWithoutATick) {
  world_.Spawn({.state = {.velocity = {1, 0, 0}}});
  ReviewedRun(5);
  physics::State state = world_.StateOf(0);
  for (const double spin : {20.0, 0.0}) {
    state.spin.y = spin;
    world_.SetState(0, state);
    EXPECT_EQ(Send().updates.size(), 1);
    EXPECT_TRUE(viewer_.Matches(world_, kPrecision));
  }
}

TEST_F(Publishing, ABallThatSkidsThenRollsToAStopTakesAFewUpdates) {
  world_.SetEnvironment({kGravity});
  world_.AddCollider(
      {geometry::MakePlane({0, 1, 0}), {}, {.restitution = 0, .friction = 0.2, .rolling_resistance = 0.02}});
  world_.Spawn({.state = {.position = {0, 0.05, 0}, .velocity = {2, 0, 0}}});
  Send();
  EXPECT_LT(ReviewedRun(600), 15);
  EXPECT_EQ(world_.PathOf(0).motion, physics::Motion::kResting);
}

TEST_F(Publishing, ABounceCarriesItsTimeWithinTheTick) {
  world_.AddCollider({geometry::MakePlane({1, 0, 0})});
  world_.Spawn({.body = {.radius = 0.5}, .state = {.position = {0.75, 0, 0}, .velocity = {-60, 0, 0}}});
  Send();
  world_.Step();
  const codec::Changes changes = Send();
  ASSERT_EQ(changes.updates.size(), 1);
  EXPECT_EQ(changes.updates[0].lead, codec::kLeadStepsPerTick * 3 / 4);
  EXPECT_EQ(changes.updates[0].age, 0);
}

TEST_F(Publishing, AnIdentityGoesOnlyToViewersThatLackIt) {
  Viewer slow;
  world_.Spawn({});
  Send();
  slow.CatchUp(publisher_);
  world_.Spawn({});
  EXPECT_TRUE(Send().updates.at(0).identity);

  world_.ApplyImpulse(0, {1, 0, 0});
  world_.ApplyImpulse(1, {1, 0, 0});
  const codec::Changes prompt_changes = Send();
  ASSERT_EQ(prompt_changes.updates.size(), 2);
  for (const codec::Update& update : prompt_changes.updates) EXPECT_FALSE(update.identity);
  const codec::Changes slow_changes = slow.CatchUp(publisher_);
  ASSERT_EQ(slow_changes.updates.size(), 2);
  for (const codec::Update& update : slow_changes.updates)
    EXPECT_EQ(update.identity.has_value(), update.slot == 1);
}

TEST_F(Publishing, ASlotUsedAgainInTheSamePlaceIsANewParticle) {
  world_.Spawn({});
  Send();
  world_.Remove(0);
  world_.Spawn({.body = {.radius = 2}});
  ASSERT_EQ(world_.slot_count(), 1);
  Send();
  EXPECT_TRUE(viewer_.Matches(world_, kPrecision));
}

TEST_F(Publishing, TheVersionRisesWithTicksAndCommandsAlone) {
  const Version first = publisher_.version();
  publisher_.Update(world_, kPrecision);
  EXPECT_EQ(publisher_.version(), first);
  world_.Spawn({});
  publisher_.Update(world_, kPrecision);
  EXPECT_EQ(publisher_.version(), first + 1);
  world_.Step();
  publisher_.Update(world_, kPrecision);
  EXPECT_EQ(publisher_.version(), first + 2);
}

TEST_F(Publishing, ViewersAtOneVersionShareAPacket) {
  const Version held = publisher_.version();
  world_.Spawn({});
  publisher_.Update(world_, kPrecision);
  EXPECT_EQ(publisher_.Since(held), publisher_.Since(held));
  EXPECT_EQ(publisher_.Since(kNoVersion), publisher_.Since(kNoVersion));
  EXPECT_NE(publisher_.Since(held), publisher_.Since(kNoVersion));
}

TEST_F(Publishing, AVersionOfAnotherWorldLeadsToAKeyframe) {
  ReviewedRun(3);
  const Version held = publisher_.version();
  world_ = World();
  publisher_.Restart(world_, kPrecision);
  EXPECT_GT(publisher_.version(), held);
  EXPECT_TRUE(publisher_.Since(held)->keyframe);
  EXPECT_TRUE(publisher_.Since(publisher_.version() + 1)->keyframe);
  EXPECT_FALSE(publisher_.Since(publisher_.version())->keyframe);
}

TEST_F(Publishing, ALargeKeyframeComesInChunks) {
  world_.Spawn({}, {.count = 70'000, .spread = Vec3{5}, .speed = 10});
  Send();
  EXPECT_GT(publisher_.Since(kNoVersion)->chunks.size(), 1);
  EXPECT_TRUE(viewer_.Matches(world_, kPrecision));
}

TEST_F(Publishing, ABounceInARoomTheSizeOfTheCaveTakesUnderSixteenBytes) {
  world_.SetEnvironment({kGravity});
  world_.AddCollider({geometry::MakeSphere(12.5, Fill::kHollow)});
  world_.Spawn({}, {.count = 10'000, .spread = Vec3{4}, .speed = 10});
  ReviewedRun(120);
  const std::size_t bytes_before = viewer_.bytes();
  const std::uint64_t impacts_before = world_.counters().impacts;
  const std::size_t updates = ReviewedRun(120);
  EXPECT_LE(updates, world_.counters().impacts - impacts_before);
  EXPECT_LT(viewer_.bytes() - bytes_before, 16 * updates);
}

TEST(SlotVersions, WorkAcrossTheWrapOfTheirLowBits) {
  constexpr std::uint64_t kWrap = std::uint64_t{1} << 32;
  SlotVersions versions;
  versions.Resize(200);
  versions.Set(3, kWrap - 2);
  versions.Set(150, kWrap - 1);
  versions.Set(199, kWrap + 1);
  const auto found = [&](physics::Slot slot, std::uint64_t since) {
    return std::ranges::count(versions.After(since, kWrap + 1), slot) == 1;
  };
  EXPECT_TRUE(found(3, kWrap - 3));
  EXPECT_FALSE(found(3, kWrap - 2));
  EXPECT_TRUE(found(150, kWrap - 2));
  EXPECT_EQ(versions.After(kWrap, kWrap + 1), std::vector<physics::Slot>{199});
}

TEST(SlotTimers, IsNeverLateAcrossTheWrapOfItsLowBits) {
  constexpr physics::Tick kWrap = physics::Tick{1} << 32;
  SlotTimers timers;
  timers.Resize(200);
  timers.Set(1, kWrap - 3);
  timers.Set(1, kWrap + 5);
  timers.Set(2, kWrap - 3);
  timers.Set(2, kNever);
  timers.Set(150, kWrap);
  std::vector<physics::Slot> due;
  timers.TakeDue(kWrap - 2, due);
  EXPECT_TRUE(due.empty());
  timers.TakeDue(kWrap, due);
  EXPECT_EQ(due, std::vector<physics::Slot>{150});
  timers.TakeDue(kWrap + 9, due);
  EXPECT_EQ(due, std::vector<physics::Slot>{1});
}

}  // namespace
}  // namespace carom::replication
