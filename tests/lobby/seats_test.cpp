// The limits of a seat, as acts and players' inputs meet them.
#include <cmath>
#include <numbers>

#include "server/core/validation/limits.h"
#include "tests/lobby/hosted_game.h"

namespace carom::server {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class Seats : public HostedGame {
 protected:
  Seats() { Create(kTable).last(); }

  Answer<v1::ApplyResponse> Act(const std::string& intent, const std::string& seat = "left") {
    return Command("act { seat: '" + seat + "' intent { " + intent + " } }");
  }
  v1::ColliderMotion Motion() { return Describe().motions(0); }
};

TEST_F(Seats, MoveKeepsToSpeedAndRegion) {
  EXPECT_TRUE(Act("move { position: [100, 7, 0] }").last().results(0).limited());
  EXPECT_THAT(Motion().velocity(), IsNear(6, 0, 0));
  Step(15).last();
  EXPECT_THAT(Motion().position(), IsNear(-3.5, 0, 0));
  Step(60).last();
  EXPECT_THAT(Motion().position(), IsNear(-2, 0, 0));

  EXPECT_FALSE(Act("move { position: [-3, 0, 0] seconds: 2 }").last().results(0).limited());
  EXPECT_THAT(Motion().velocity(), IsNear(-0.5, 0, 0));
}

TEST_F(Seats, ManyMovesInOneTickGoNoFurther) {
  for (int i = 0; i < 20; ++i) Act("move { position: [-2, 0, 0] }").last();
  Step(1).last();
  EXPECT_THAT(Motion().position(), IsNear(-4.9, 0, 0));
}

TEST_F(Seats, AColliderWithoutASpeedOnlyTurns) {
  EXPECT_TRUE(Act("move { position: [0, 0, 0] rotation: [40, 90, 0] }", "right").last().results(0).limited());
  EXPECT_LE(Motion().angular_velocity(1), 1);
  Step(60).last();
  EXPECT_THAT(Motion().position(), IsNear(5, 0, 0));
  EXPECT_NEAR(Motion().orientation(1), std::sin(std::numbers::pi / 12), 1e-12);
}

TEST_F(Seats, MayDoNothingThatItDoesNotList) {
  const std::string at = "commands[0].act.intent.";
  EXPECT_THAT(Act("move { collider: 'right bat' position: [0, 0, 0] }"),
              Refused(Code::kPermissionDenied, at + "move.collider: the seat may not move \"right bat\""));
  EXPECT_THAT(Act("move { collider: 'net' }"), Refused(Code::kPermissionDenied, at + "move.collider"));
  EXPECT_THAT(Act("spawn { group: 'ball' }"), Refused(Code::kPermissionDenied, at + "spawn.group"));
  EXPECT_THAT(Act("spawn {}", "right"), Refused(Code::kPermissionDenied, at + "spawn.group"));
  EXPECT_THAT(Act("strike { particle: 2 }"), Refused(Code::kPermissionDenied, at + "strike.particle"));
  EXPECT_THAT(Act("strike { particle: 1 }", "right"),
              Refused(Code::kPermissionDenied, at + "strike.particle"));
  EXPECT_THAT(Act("strike { particle: 9 }"), Refused(Code::kNotFound, at + "strike.particle"));
  EXPECT_THAT(Act("move {}", "middle"), Refused(Code::kNotFound, "commands[0].act.seat"));
  EXPECT_THAT(Act("move { position: [nan, 0, 0] }"), Refused(Code::kInvalidArgument, at + "move.position"));
}

TEST_F(Seats, SpawnKeepsToRegionAndSpeed) {
  const v1::CommandResult result =
      Act("spawn { position: [0, 0, 0.5] velocity: [30, 0, 40] }").last().results(0);
  EXPECT_TRUE(result.limited());
  const v1::Particle shot = State().particles(2);
  EXPECT_EQ(shot.id(), result.first_particle());
  EXPECT_EQ(shot.group(), "shot");
  EXPECT_EQ(shot.radius(), 0.01);
  EXPECT_THAT(shot.position(), IsNear(-4, 3, 0.5));
  EXPECT_THAT(shot.velocity(), IsNear(3, 1, 4));
}

TEST_F(Seats, StrikeKeepsToPowerAndRegion) {
  EXPECT_TRUE(Act("strike { particle: 1 impulse: [1000, 0, 0] }").last().results(0).limited());
  EXPECT_THAT(State().particles(0).velocity(), IsNear(5, 0, 0));
  Step(30).last();
  EXPECT_THAT(
      Act("strike { particle: 1 impulse: [-1, 0, 0] }"),
      Refused(Code::kPermissionDenied, "commands[0].act.intent.strike.particle: particle 1 is outside"));
}

TEST_F(Seats, RatesHoldHoweverOftenItTries) {
  int spawns = 0;
  int strikes = 0;
  for (int tick = 0; tick < 120; ++tick) {
    for (int again = 0; again < 2; ++again) {
      spawns += int{Act("spawn {}").status.ok()};
      strikes += int{Act("strike { particle: 1 }").status.ok()};
    }
    Step(1).last();
  }
  EXPECT_EQ(spawns, 40);
  EXPECT_EQ(strikes, 4);
  // A wait saves nothing up.
  Step(600).last();
  Act("spawn {}").last();
  EXPECT_THAT(Act("spawn {}"),
              Refused(Code::kResourceExhausted, "commands[0].act.intent.spawn: the seat may"));
}

TEST_F(Seats, ARefusedBatchUsesNoRight) {
  EXPECT_FALSE(Apply("commands { act { seat: 'left' intent { spawn {} } } } commands { remove { ids: 99 } }")
                   .status.ok());
  EXPECT_TRUE(Act("spawn {}").status.ok());
}

TEST_F(Seats, OnlyMovesAfterTheRound) {
  Command("end_round {}").last();
  EXPECT_THAT(Act("spawn {}"),
              Refused(Code::kFailedPrecondition, "commands[0].act.intent: the round is over"));
  EXPECT_TRUE(Act("move { position: [-3, 0, 0] }").status.ok());
}

class Inputs : public Seats {
 protected:
  static std::string Input(int sequence, const std::string& tick, const std::string& intent) {
    return fmt::format("inputs {{ sequence: {} {} intent {{ {} }} }} ", sequence, tick, intent);
  }
  // Steps, and returns the frames that this brings as one.
  v1::Frame After(std::uint64_t ticks) { return stream.UntilTick(Step(ticks).last().tick()); }

  const std::string move = "move { position: [-2, 0, 0] }";
  v1::Ticket ticket = Join().last();
  Stream stream = Play(ticket);
};

TEST_F(Inputs, ApplyAtTheirTickAndInOrder) {
  stream.Send(Input(1, "tick: 10", move) + Input(2, "tick: 5", "spawn {}") +
              Input(3, "", "strike { particle: 2 }"));
  EXPECT_EQ(After(10).acks_size(), 0);
  const v1::Frame frame = After(1);
  EXPECT_THAT(Motion().position(), IsNear(-4.9, 0, 0));
  ASSERT_EQ(frame.acks_size(), 3);
  EXPECT_EQ(frame.acks(0).tick(), 10);
  EXPECT_EQ(frame.acks(0).ticks_late(), 0);
  EXPECT_EQ(frame.acks(1).ticks_late(), 5);
  EXPECT_EQ(frame.acks(1).result().first_particle(), 3);
  EXPECT_EQ(frame.acks(2).sequence(), 3);
  EXPECT_EQ(frame.acks(2).error(), "intent.strike.particle: the seat may not strike particle 2");
  EXPECT_EQ("intent.strike.particle: " + frame.acks(2).reason(), frame.acks(2).error());
}

TEST_F(Inputs, ALateMoveCountsButAStaleShotDoesNot) {
  After(100);
  stream.Send(Input(1, "tick: 0", move) + Input(2, "tick: 69", "spawn {}") +
              Input(3, "tick: 70", "spawn {}") + Input(4, "tick: 161", move) + Input(5, "tick: 160", move));
  const v1::Frame frame = After(1);
  ASSERT_EQ(frame.acks_size(), 4);
  EXPECT_EQ(frame.acks(0).error(), "");
  EXPECT_EQ(frame.acks(0).ticks_late(), 100);
  EXPECT_THAT(frame.acks(1).error(), HasSubstr("too long ago"));
  EXPECT_EQ(frame.acks(2).error(), "");
  EXPECT_THAT(frame.acks(3).error(), HasSubstr("too far ahead"));
  EXPECT_EQ(frame.acks(0).reason(), "");
  EXPECT_EQ(frame.acks(1).reason(), "that reached the server too late");
  EXPECT_EQ(frame.acks(3).reason(), "that came too early");
  EXPECT_EQ(After(60).acks(0).tick(), 160);
}

TEST_F(Inputs, SentAgainOnANewStreamApplyOnce) {
  stream.Send(Input(1, "", "spawn {}"));
  Step(30).last();
  stream.Drop();
  stream.Send(Input(7, "", "spawn {}"));
  stream = Play(ticket, Input(1, "", "spawn {}") + Input(2, "", move));
  const v1::Frame frame = After(30);
  ASSERT_EQ(frame.acks_size(), 2);
  EXPECT_EQ(frame.acks(0).tick(), 0);
  EXPECT_EQ(frame.acks(1).tick(), 30);
  EXPECT_EQ(State().particles_size(), 3);
}

TEST_F(Inputs, AFloodKeepsOnlyTheLatest) {
  for (int i = 1; i <= 1000; ++i)
    stream.Send(Input(i, "", i < 1000 ? "move { position: [-8, 0, 0] }" : move));
  const v1::Frame frame = After(1);
  EXPECT_EQ(frame.acks_size(), kMaxKeptAcks);
  EXPECT_EQ(frame.acks().rbegin()->sequence(), 1000);
  EXPECT_THAT(Motion().velocity(), IsNear(6, 0, 0));
}

TEST_F(Inputs, AResetRefusesThoseThatWait) {
  stream.Send(Input(1, "tick: 5", "spawn {}"));
  Command("reset {}").last();
  EXPECT_EQ(After(10).acks(0).error(), "the session was reset");
  EXPECT_EQ(State().particles_size(), 2);
}

TEST_F(Inputs, NeedASeatAndSoundValues) {
  EXPECT_EQ(Follow(Input(1, "", move)).End().code, Code::kPermissionDenied);
  EXPECT_EQ(Play(Join("spectator: true").last(), Input(1, "", move)).End().code, Code::kPermissionDenied);
  EXPECT_EQ(Follow("key: '" + ticket.key() + "'", {.role = Role::kViewer}).End().code,
            Code::kPermissionDenied);
  EXPECT_THAT(Play(ticket, Input(0, "", move)).End().message, HasSubstr("inputs[0].sequence"));
  EXPECT_THAT(Play(ticket, Input(1, "", "")).End().message, HasSubstr("inputs[0].intent: is empty"));
  EXPECT_THAT(Play(ticket, Input(1, "", "spawn { velocity: [inf, 0, 0] }")).End().message,
              HasSubstr("inputs[0].intent.spawn.velocity"));
}

TEST_F(Inputs, APongTellsWhichTickAnInputIsInTimeFor) {
  stream = {};
  UseFakeClock();
  Create(kTable).last();
  stream = Play(Join().last());
  const TimePoint start = clock->Now();
  Command("set_clock { paused: false }").last();
  for (int i = 1; i <= 10; ++i) {
    Advance(8ms);
    while (!stream.outbox->HasRoom(1)) stream.Next();
    const double ticks_gone = Seconds(clock->Now() - start).count() * 60;
    stream.Send(Input(i, "", move) + fmt::format("ping: {}", i));
    Advance(20ms);
    const v1::Frame frame = stream.Next();
    EXPECT_EQ(frame.pong().ping(), i);
    EXPECT_NEAR(frame.pong().arrived_at(), ticks_gone - 1, 1e-6);
    EXPECT_NEAR(frame.pong().held(), (std::ceil(ticks_gone) - ticks_gone) / 60, 1e-6);
    ASSERT_EQ(frame.acks_size(), 1);
    EXPECT_EQ(frame.acks(0).tick(), std::ceil(frame.pong().arrived_at()));
  }
}

}  // namespace
}  // namespace carom::server
