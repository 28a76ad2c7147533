// A running session in which nothing moves, on a clock that only the test moves.
#include "tests/persistence/stored_game.h"

namespace carom::server {
namespace {

using namespace std::chrono_literals;

// A struck ball rolls for under a second.
constexpr const char* kFelt = R"(
  gravity: [0, -9.81, 0]
  colliders { plane {} material { friction: 0.5 rolling_resistance: 0.3 spinning_resistance: 0.3 } }
  particles { position: [0, 0.05, 0] material { restitution: 0 friction: 0.5 } }
  seats { name: 'a' strikes { max_impulse: 1 } }
  counters { name: 'points' })";
constexpr const char* kQuiet = "quiet_at_rest: true";

class Resting : public StoredGame {
 protected:
  Resting() { StoredGame::UseFakeClock(); }

  Stream Start(const std::string& more = "") {
    Create(kFelt + more).last();
    Stream player = Play(Join().last(), kQuiet);
    Advance();
    Command("set_clock { paused: false }").last();
    EXPECT_TRUE(Watch(player, 2s).back().info().resting());
    return player;
  }

  static std::vector<v1::Frame> Waiting(const Stream& stream) {
    std::vector<v1::Frame> frames;
    for (Outbox::Item item; item = stream.outbox->Take(), std::holds_alternative<Message>(item);) {
      std::string bytes;
      for (const SharedBytes& piece : std::get<Message>(item).pieces()) bytes += *piece;
      EXPECT_TRUE(frames.emplace_back().ParseFromString(bytes));
    }
    return frames;
  }
  // Reads as a viewer that keeps up does.
  std::vector<v1::Frame> Watch(const Stream& stream, Seconds span) {
    std::vector<v1::Frame> frames;
    for (; span > 1ms; span -= 10ms) {
      Advance(10ms);
      std::ranges::move(Waiting(stream), std::back_inserter(frames));
    }
    return frames;
  }
  std::uint64_t TicksTaken() { return host.metrics.tick_seconds.Collect().histogram.sample_count; }
};

TEST_F(Resting, ItCountsItsTicksWithoutTakingThemAndSendsOnlySignsOfLife) {
  const Stream player = Start();
  const std::uint64_t taken = TicksTaken();
  const std::vector<v1::Frame> frames = Watch(player, 60s + 10ms);
  EXPECT_EQ(TicksTaken(), taken);
  EXPECT_EQ(Describe().info().tick(), 62 * 60);
  EXPECT_NEAR(Describe().info().measured_tick_rate(), 60, 1);
  EXPECT_LE(frames.size(), 60 / 3.5);
  std::uint64_t tick = 120;
  for (const v1::Frame& frame : frames) {
    EXPECT_TRUE(frame.particles().empty() && !frame.keyframe());
    EXPECT_LE(frame.tick() - std::exchange(tick, frame.tick()), 5 * 60);
  }
  EXPECT_GE(tick, 57 * 60);
}

TEST_F(Resting, AnInputIsAppliedAtItsTickAndTheSessionThenRestsAgain) {
  const Stream player = Start();
  Watch(player, 10s + 10ms);
  player.Send("inputs { sequence: 1 tick: 725 intent { strike { particle: 1 impulse: [1, 0, 0] } } }");
  const std::vector<v1::Frame> frames = Watch(player, 4s);
  EXPECT_EQ(frames.front().tick(), 721);
  EXPECT_FALSE(frames.front().info().resting());
  const auto has_paths = [](const v1::Frame& frame) { return !frame.particles().empty(); };
  const auto moved = std::ranges::find_if(frames, has_paths);
  ASSERT_NE(moved, frames.end());
  EXPECT_EQ(moved->tick(), 726);
  EXPECT_TRUE(Describe().info().resting());
  EXPECT_GT(State().particles(0).position(0), 0.05);
}

TEST_F(Resting, TimersScheduledBatchesAndLifetimesKeepTheirTicks) {
  const Stream player = Start(R"( particles { position: [1, 0.05, 0] lifetime: 11 }
    script { source: 'function on_start() carom.after(7.5, "t") end '
                     'function on_timer() carom.apply{change_counter = {name = "points", add = 1}} end' })");
  Apply("at_tick: 260 commands { change_counter { name: 'points' add: 10 } }").last();
  std::vector<std::uint64_t> changes;
  for (const v1::Frame& frame : Watch(player, 10s)) {
    if (frame.has_standing() || !frame.particles().empty()) changes.push_back(frame.tick());
  }
  EXPECT_THAT(changes, testing::ElementsAre(260, 450, 660));
  EXPECT_EQ(Count(), 11);
  EXPECT_LT(TicksTaken(), 360);
}

TEST_F(Resting, ItEndsASecondBeforeATimersCommandSoThatPlayersCanForeseeIt) {
  const Stream player = Start(R"( script { source:
    'function on_start() carom.after(5, "serve", {impulse = {id = 1, impulse = {1, 0, 0}}}) end '
    'function on_timer() end' })");
  const std::vector<v1::Frame> frames = Watch(player, 3s - 10ms);
  ASSERT_EQ(frames.size(), 60);
  EXPECT_EQ(frames.front().tick(), 240);
}

TEST_F(Resting, AStreamThatDoesNotAllowItGetsEveryTick) {
  const Stream player = Start();
  Watch(player, 5s + 10ms);
  const Stream viewer = Follow();
  EXPECT_EQ(Watch(viewer, 2s).size(), 120);
  EXPECT_FALSE(Describe().info().resting());
  viewer.Drop();
  Advance(2s);
  EXPECT_TRUE(Describe().info().resting());
}

TEST_F(Resting, APauseAndATimeScaleCountFromThePresentTick) {
  const Stream player = Start();
  Advance(2500ms + 1ms);
  EXPECT_EQ(Command("set_clock { paused: true }").last().tick(), 270);
  Advance(5s);
  EXPECT_FALSE(Describe().info().resting());
  Command("set_clock { paused: false time_scale: 10 }").last();
  Advance(5s + 1us);
  EXPECT_TRUE(Describe().info().resting());
  EXPECT_EQ(Describe().info().tick(), 270 + 3000);
}

TEST_F(Resting, ItsTicksAreInTheJournal) {
  const Stream player = Start();
  Advance(100s);
  Command("impulse { id: 1 impulse: [1, 0, 0] }").last();
  Advance(100s);
  Command("set_clock { paused: true }").last();
  const v1::GetStateResponse before = State();
  ASSERT_GE(before.tick(), 200 * 60);
  CrashAndRecover();
  EXPECT_EQ(State().tick(), before.tick());
  EXPECT_EQ(State().hash(), before.hash());
  EXPECT_FALSE(Describe().info().has_diverged_at());
}

}  // namespace
}  // namespace carom::server
