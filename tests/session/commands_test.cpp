#include <fmt/format.h>

#include <map>
#include <random>

#include "server/core/validation/limits.h"
#include "tests/session/hosted.h"

namespace carom::server {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

using Commands = Hosted;

TEST_F(Commands, SpawnsFillInTheirDefaultsAndColumns) {
  Create("particles {}").last();
  const auto response = Apply(R"(commands { spawn_batch { positions: [1, 2, 3, 4, 5, 6] radii: [0.1, 0.2]
      shared { velocity: [0, 7, 0] mass: 3 group: "g" color: "#00AAff" } } })")
                            .last();
  EXPECT_EQ(response.results(0).first_particle(), 2);
  EXPECT_EQ(response.results(0).particle_count(), 2);
  const auto state = State();
  EXPECT_EQ(state.particles(0).radius(), 0.05);
  EXPECT_EQ(state.particles(0).mass(), 1);
  EXPECT_EQ(state.particles(0).group(), "default");
  EXPECT_EQ(state.particles(2).DebugString(), FromText<v1::Particle>(R"(id: 3 position: [4, 5, 6]
      velocity: [0, 7, 0] spin: [0, 0, 0] radius: 0.2 mass: 3 group: "g" color: "#00aaff")")
                                                  .DebugString());
}

TEST_F(Commands, WhatIsLeftOutKeepsItsValue) {
  Create("gravity: [0, -1, 0] drag: 2 particles { position: [1, 1, 1] velocity: [2, 0, 0] mass: 2 }").last();
  Apply(
      R"(commands { set_state { id: 1 position: [5, 5, 5] } } commands { impulse { id: 1 impulse: [0, 6, 0] } }
           commands { set_parameters { wind: [3, 0, 0] } } commands { set_parameters { drag: 0 } })")
      .last();
  EXPECT_THAT(State().particles(0).position(), ElementsAre(5, 5, 5));
  EXPECT_THAT(State().particles(0).velocity(), ElementsAre(2, 3, 0));
  EXPECT_EQ(
      Describe().setting().DebugString(),
      FromText<v1::Setting>("gravity: [0, -1, 0] wind: [3, 0, 0] precision: 0.001 plane_lock: [0, 0, 0] "
                            "air { drag_coefficient: 0.47 lift_coefficient: 1 }")
          .DebugString());
  Step(60).last();
  EXPECT_NEAR(State().particles(0).velocity(1), 2, 1e-12);
}

TEST_F(Commands, CollidersChangeByNameOrId) {
  Create(kRally).last();
  Apply(
      R"(commands { change_collider { collider { name: "room" } changes { name: "hall" position: [1, 0, 0] } } }
           commands { add_collider { name: "room" sphere {} position: [0, 9, 0] } }
           commands { change_collider { collider { id: 1 } changes { material { restitution: 0.5 } } } })")
      .last();
  EXPECT_EQ(Describe().setting().colliders(0).collider().DebugString(),
            FromText<v1::Collider>(R"(name: "hall" box { half_extents: [1.5, 1.5, 1.5] } hollow: true
                position: [1, 0, 0] rotation: [0, 0, 0] scale: [1, 1, 1] material { restitution: 0.5 } group: "walls")")
                .DebugString());
  const auto events = Step(90, "events {}").last().events();
  ASSERT_EQ(events.size(), 1);
  EXPECT_NEAR(events[0].time(), 1, 1e-9);
  EXPECT_NEAR(State().particles(0).velocity(0), -1, 1e-12);

  EXPECT_EQ(Apply("commands { remove_collider { name: 'hall' } }").last().results(0).collider(), 1);
  EXPECT_THAT(Step(600, "events {}").last().events(), IsEmpty());
  EXPECT_EQ(Describe().setting().colliders(0).id(), 2);
}

TEST_F(Commands, PairReplacesTheRuleForItsGroupsInEitherOrder) {
  Create(kRally + "pairs { groups: ['walls', 'default'] response: PASS }").last();
  Apply("commands { set_parameters { pairs { groups: ['', 'walls'] response: ABSORB } } }").last();
  EXPECT_EQ(Describe().setting().pairs_size(), 1);
  Step(60).last();
  EXPECT_THAT(Ids(), IsEmpty());
}

TEST_F(Commands, OnlyTheDefaultGroupStaysSolidWhenItPassesItself) {
  Create(
      R"(pairs { groups: ["ghost", "ghost"] response: PASS } pairs { groups: ["default", "default"] response: PASS }
            colliders { plane {} group: "ghost" } colliders { plane {} position: [0, -1, 0] }
            particles { position: [0, 1, 0] velocity: [0, -3, 0] group: "ghost" }
            particles { position: [1, -0.5, 0] velocity: [0, -0.5, 0] })")
      .last();
  for (int run = 0; run < 2; ++run) {
    const auto events = Step(60, "events {}").last().events();
    ASSERT_EQ(events.size(), 2);
    EXPECT_EQ(events[0].collider(), 2);
    EXPECT_EQ(events[1].collider(), 2);
    Apply("commands { reset {} }").last();
  }
}

// The particles that a session should have, by id, with their groups.
struct Model {
  // Applies a random command, and returns it. Clears `valid` if the server must refuse it.
  std::string Mutate(std::mt19937& random) {
    const int group = static_cast<int>(random() % 3);
    const std::uint64_t id = next_id - std::min<std::uint64_t>(next_id, random() % 5);
    const std::size_t before = particles.size();
    std::string command;
    if (const unsigned roll = random() % 20; roll < 8) {
      for (int i = 0; i < 3; ++i) particles[next_id++] = group;
      command = fmt::format("spawn {{ count: 3 group: 'g{}' }}", group);
    } else if (roll < 12) {
      valid &= particles.erase(id) == 1;
      command = fmt::format("remove {{ ids: {} }}", id);
    } else if (roll < 15) {
      valid &= particles.contains(id);
      command = fmt::format("impulse {{ id: {} impulse: [1, 0, 0] }}", id);
    } else if (roll < 19) {
      std::erase_if(particles, [&](const auto& entry) { return entry.second == group; });
      command = fmt::format("remove {{ group: 'g{}' }}", group);
    } else {
      particles.clear();
      command = "remove { all: true }";
    }
    counts.push_back(std::max(before, particles.size()) - std::min(before, particles.size()));
    return "commands { " + command + " }";
  }

  std::map<std::uint64_t, int> particles;
  std::uint64_t next_id = 1;
  bool valid = true;
  std::vector<std::uint64_t> counts;
};

TEST_F(Commands, RandomBatchesApplyWholeOrNotAtAll) {
  constexpr unsigned kSeed = 7;
  std::mt19937 random(kSeed);
  Create("").last();
  Model model;
  int applied = 0;
  constexpr int kBatches = 600;
  for (int round = 0; round < kBatches; ++round) {
    Model draft = model;
    draft.counts.clear();
    std::string batch;
    for (unsigned n = 1 + random() % 6; n > 0; --n) batch += draft.Mutate(random);
    SCOPED_TRACE(fmt::format("seed {}, round {}: {}", kSeed, round, batch));

    const std::string hash = State().hash();
    const auto answer = Apply(batch);
    ASSERT_EQ(answer.status.code, draft.valid ? Code::kOk : Code::kNotFound);
    if (draft.valid) {
      model = draft;
      ++applied;
      std::vector<std::uint64_t> counts;
      for (const auto& result : answer.messages.at(0).results()) counts.push_back(result.particle_count());
      ASSERT_EQ(counts, model.counts);
    } else {
      ASSERT_EQ(State().hash(), hash);
    }
    std::vector<std::uint64_t> ids;
    ids.reserve(model.particles.size());
    for (const auto& [id, group] : model.particles) ids.push_back(id);
    ASSERT_EQ(Ids(), ids);
  }
  EXPECT_GT(applied, kBatches / 4);
  EXPECT_LT(applied, kBatches * 3 / 4);
}

TEST_F(Commands, ResetRepeatsTheRunInANewEpoch) {
  const auto first =
      Create(kRally + "seed: 4 gravity: [0, -3, 0] particles { count: 50 speed: 4 }").last().info();
  const std::string setting = Describe().setting().DebugString();
  Step(100).last();
  const std::string hash = State().hash();
  const auto response = Apply(R"(commands { spawn { group: "x" } } commands { remove_collider { id: 1 } }
                                 commands { set_parameters { drag: 1 } } commands { reset {} })")
                            .last();
  EXPECT_EQ(response.epoch(), first.epoch() + 1);
  EXPECT_EQ(response.tick(), 0);
  EXPECT_EQ(Describe().setting().DebugString(), setting);
  Step(100).last();
  EXPECT_EQ(State().hash(), hash);
}

TEST_F(Commands, CommandsAfterAResetSeeTheScene) {
  Create(kRally).last();
  Apply("commands { remove { all: true } } commands { spawn { count: 5 } }").last();
  EXPECT_THAT(Apply("commands { reset {} } commands { remove { ids: 3 } }"),
              Refused(Code::kNotFound, "commands[1]"));
  EXPECT_THAT(Apply("commands { reset {} } commands { reset {} }"),
              Refused(Code::kInvalidArgument, "commands[1]"));
  Apply("commands { reset {} } commands { spawn {} } commands { remove { ids: 1 } }").last();
  EXPECT_THAT(Ids(), ElementsAre(2));
}

TEST_F(Commands, RetryAppliesOnce) {
  Create("").last();
  const std::string request = "request_id: 'r' commands { spawn {} }";
  const auto first = Apply(request).last();
  Step(3).last();
  EXPECT_EQ(Apply(request).last().DebugString(), first.DebugString());
  EXPECT_THAT(Apply("request_id: 'r' commands { reset {} }"),
              Refused(Code::kInvalidArgument, "request_id: "));
  EXPECT_THAT(Ids(), ElementsAre(1));
}

TEST_F(Commands, RetriedCreateReturnsTheSameSession) {
  const auto create = [&](const std::string& id) {
    return Drain<v1::CreateSessionResponse>(
        *Start(&SessionsHandler::CreateSession, "session: 's' request_id: '" + id + "'"));
  };
  const std::uint64_t epoch = create("a").last().info().epoch();
  EXPECT_EQ(create("a").last().info().epoch(), epoch);
  EXPECT_THAT(create("b"), Refused(Code::kAlreadyExists, "session: "));
  Delete().last();
  EXPECT_GT(create("a").last().info().epoch(), epoch);
}

TEST_F(Commands, ScheduledBatchesApplyAtTheirTickInOrder) {
  Create("").last();
  const std::string request = "request_id: 'r' at_tick: 30 commands { spawn { velocity: [2, 0, 0] } }";
  EXPECT_TRUE(Apply(request).last().scheduled());
  Apply("at_tick: 30 commands { impulse { id: 1 impulse: [0, 4, 0] } }").last();
  Step(29).last();
  EXPECT_THAT(Ids(), IsEmpty());
  EXPECT_TRUE(Apply(request).last().scheduled());
  Step(1).last();
  EXPECT_THAT(Ids(), ElementsAre(1));
  Step(30).last();
  EXPECT_THAT(State().particles(0).position(), ElementsAre(1, 2, 0));

  const auto outcome = Apply(request).last();
  EXPECT_FALSE(outcome.scheduled());
  EXPECT_EQ(outcome.tick(), 30);
  EXPECT_EQ(outcome.results(0).first_particle(), 1);
  EXPECT_THAT(Apply("at_tick: 59"), Refused(Code::kFailedPrecondition, "at_tick: 59 has passed"));
  EXPECT_FALSE(Apply("at_tick: 60").last().scheduled());
}

TEST_F(Commands, RetryTellsWhyAScheduledBatchFailed) {
  Create("").last();
  const std::string doomed =
      "request_id: 'a' at_tick: 5 commands { spawn {} } commands { remove { ids: 9 } }";
  const std::string late = "request_id: 'b' at_tick: 50 commands { spawn {} }";
  Apply(doomed).last();
  Apply(late).last();
  Step(10).last();
  EXPECT_THAT(Apply(doomed), Refused(Code::kNotFound, "commands[1].remove.ids"));
  EXPECT_THAT(Ids(), IsEmpty());
  Apply("commands { reset {} }").last();
  Step(60).last();
  EXPECT_THAT(Apply(late), Refused(Code::kAborted, "the session was reset"));
  EXPECT_THAT(Ids(), IsEmpty());
}

TEST_F(Commands, ScheduledChangeScalesWhicheverMeshItFinds) {
  Create("colliders { plane {} position: [0, -9, 0] } particles { position: [3, 1, 3] velocity: [0, -1, 0] }")
      .last();
  Apply("at_tick: 5 commands { change_collider { collider { id: 1 } changes { scale: [10, 1, 10] } } }")
      .last();
  Apply("commands { change_collider { collider { id: 1 } changes { position: [0, 0, 0] " + kTriangle +
        " } } }")
      .last();
  const auto events = Step(90, "events {}").last().events();
  ASSERT_EQ(events.size(), 1);
  EXPECT_TRUE(events[0].has_triangle());
  EXPECT_NEAR(events[0].time(), 0.95, 1e-9);
}

}  // namespace
}  // namespace carom::server
