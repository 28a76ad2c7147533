// A game on the core alone: no server, thread pool, clock or file.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "server/core/simulation/tick_pipeline.h"
#include "server/core/snapshot/reader.h"
#include "server/core/snapshot/writer.h"
#include "tests/support/from_text.h"

namespace carom {
namespace {

using ::testing::ElementsAre;

// Red's paddle crosses the 0.3 m to the puck in 0.15 s, and sends it off at twice its own 2 m/s. The puck
// touches the goal, 1.46 m away, 0.365 s later: 30.9 ticks in all.
constexpr physics::Tick kTicksToScore = 31;
constexpr char kRink[] = R"(
  scene {
    plane_lock: [0, 1, 0]
    colliders { name: 'paddle' cylinder { radius: 0.06 half_height: 0.04 } position: [0, 0, 0.8] }
    colliders { name: 'goal' box { half_extents: [0.2, 0.04, 0.1] } position: [0, 0, -1.2] sensor: true }
    particles { group: 'puck' radius: 0.04 position: [0, 0, 0.4] }
    seats { name: 'red' colliders { name: 'paddle' max_speed: 2 region { min: [-1, 0, 0.4] max: [1, 0, 0.8] } } }
    counters { name: 'red' }
    rules { when { event: ENTER collider: 'goal' } add { counter: 'red' } respawn { after: 1 } }
    rules { when { counter: 'red' reaches: 3 } end_round { winner: 'red' restart_after: 2 } }
  })";

// Red shoots whenever the puck lies ready, and otherwise goes back.
class Match final : public TickListener {
 public:
  Match(SessionSource source, MemoryPools& memory) : simulation(source, memory) {}

  void Tick(const ShouldYield& should_yield = [] { return false; }) {
    const physics::World& world = simulation.world();
    const bool is_ready = world.particle_count() == 1 && world.Sum().kinetic_energy == 0;
    input_ = FromText<v1::Command>(std::string("act { seat: 'red' intent { move { position: [0, 0, ") +
                                   (is_ready ? "0" : "0.8") + "] } } }");
    stages.clear();
    TickPipeline tick(simulation, *this);
    while (!tick.Continue(should_yield)) {
    }
  }
  [[nodiscard]] const Round& round() const { return simulation.catalog().round; }

  Simulation simulation;
  std::vector<std::string> stages;  // Of the latest tick.

 private:
  std::optional<v1::Command> NextInput() override { return std::exchange(input_, std::nullopt); }
  void AfterPhysics() override { stages.emplace_back("step"); }
  void OnApplied(BatchKind kind, const BatchPtr& /*batch*/, BatchResult&& /*result*/) override {
    stages.emplace_back(kind == BatchKind::kInput  ? "input"
                        : kind == BatchKind::kRule ? "rule"
                                                   : "scheduled");
  }
  void OnRefused(BatchKind /*kind*/, const Batch& /*batch*/, const Status& status) override {
    stages.push_back(status.message);
  }

  std::optional<v1::Command> input_;
};

class CoreAlone : public ::testing::Test {
 protected:
  SessionSource Rink() { return {MakeScene(FromText<v1::CreateSessionRequest>(kRink), memory)}; }

  void Schedule(physics::Tick tick, const std::string& command) {
    match.simulation.Schedule(MakeBatch(
        FromText<v1::ApplyRequest>("at_tick: " + std::to_string(tick) + " commands { " + command + " }"),
        memory));
  }

  SessionSource SaveAndLoad() {
    const auto copy = std::make_shared<const SessionSource>(match.simulation.Copy(memory.transit));
    SnapshotReader reader(memory);
    for (const ChunkRun& chunk_run : WriteSnapshot(copy, MeshesOf(*copy, memory.meshes), memory.transit)) {
      for (std::size_t i = 0; i < chunk_run.count; ++i) reader.Append(chunk_run.build(i));
    }
    return std::move(reader).Finish();
  }

  MemoryPools memory;
  Match match{Rink(), memory};
};

TEST_F(CoreAlone, PlaysARoundOfHockeyAndSavesAndRestoresIt) {
  for (physics::Tick tick = 1; tick < kTicksToScore; ++tick) match.Tick();
  EXPECT_THAT(match.round().counters, ElementsAre(0));
  match.Tick();
  EXPECT_THAT(match.round().counters, ElementsAre(1));
  EXPECT_EQ(match.simulation.world().particle_count(), 0);

  // The copy must carry a paddle on its way, a respawn that is put off, and a scheduled batch.
  Schedule(100, "set_metadata { entries { key: 'period' value: 'second' } }");
  Match restored(SaveAndLoad(), memory);
  const auto play_until = [&](physics::Tick end) {
    while (match.simulation.world().tick() < end) {
      ASSERT_FALSE(match.round().over);
      match.Tick();
      restored.Tick([] { return true; });
      ASSERT_EQ(restored.simulation.world().Hash(), match.simulation.world().Hash());
      ASSERT_EQ(restored.stages, match.stages);
    }
  };
  play_until(3 * kTicksToScore + 2 * 60);
  for (const Match* each : {&match, &restored}) {
    EXPECT_THAT(each->round().counters, ElementsAre(3));
    EXPECT_TRUE(each->round().over);
    EXPECT_EQ(each->round().winner, "red");
    EXPECT_EQ(each->simulation.catalog().metadata.at("period"), "second");
  }

  for (int tick = 0; tick < 2 * 60; ++tick) restored.Tick();
  EXPECT_EQ(restored.simulation.world().tick(), 0);
  EXPECT_THAT(restored.round().counters, ElementsAre(0));
}

TEST_F(CoreAlone, TakesInputsThenTheStepThenRulesThenTheSchedule) {
  Schedule(kTicksToScore, "change_counter { name: 'red' set: -5 }");
  Schedule(kTicksToScore, "remove { ids: 1 }");
  for (physics::Tick tick = 0; tick < kTicksToScore; ++tick) match.Tick();
  EXPECT_THAT(match.stages, ElementsAre("input", "step", "rule", "scheduled",
                                        "commands[0].remove.ids: there is no particle 1"));
  EXPECT_THAT(match.round().counters, ElementsAre(-5));
}

TEST_F(CoreAlone, AReplayedTickLeavesRulesAndScheduleToTheJournal) {
  match.simulation.BeginBatch(MakeBatch(
      FromText<v1::ApplyRequest>("commands { set_state { id: 1 velocity: [0, 0, -93] } }"), memory));
  std::ignore = match.simulation.ApplyRestOfBatch();
  Schedule(1, "change_counter { name: 'red' add: 1 }");
  Match live(SaveAndLoad(), memory);
  live.Tick();
  EXPECT_THAT(live.round().counters, ElementsAre(2));

  ASSERT_TRUE(TickPipeline(match.simulation, match, ReplayedTick()).Continue());
  EXPECT_THAT(match.stages, ElementsAre("step"));
  EXPECT_THAT(match.round().counters, ElementsAre(0));
  EXPECT_NE(match.simulation.PopDueBatch(), nullptr);
}

TEST_F(CoreAlone, AResetToASnapshotFreesTheOldScheduleForTheSnapshotsOwn) {
  Schedule(5, "remove { all: true }");
  const BatchPtr reset = MakeResetBatch({}, memory.held);
  reset->snapshot = std::make_shared<const SessionSource>(match.simulation.Copy(memory.transit));
  match.simulation.BeginBatch(reset);
  MemoryReservation all_that_is_left(memory.held);
  all_that_is_left.SetUsed(memory.held.capacity() - memory.held.used());

  const BatchResult result = match.simulation.ApplyRestOfBatch();
  EXPECT_EQ(result.unscheduled.size(), 1);
  EXPECT_EQ(result.not_restored.size(), 0);
  EXPECT_EQ(match.simulation.schedule().count(5), 1);
}

TEST_F(CoreAlone, SchedulingATickThatHasPassedTripsAnAssertion) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(Schedule(0, "reset {}"), "assertion failed");
}

}  // namespace
}  // namespace carom
