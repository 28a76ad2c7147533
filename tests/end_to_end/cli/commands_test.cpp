// Each subcommand that changes a session, judged by the session afterwards.
#include "tests/end_to_end/cli/cli_fixture.h"
#include "tests/support/wait.h"

namespace carom::test {
namespace {

using testing::HasSubstr;
using CliCommands = CliTest;

TEST_F(CliCommands, SpawnTakesVectorsInEveryFormWithNegativeNumbers) {
  Create("{}");
  EXPECT_EQ(Ok({"spawn", "--position", "-1,-.5,3", "s", "--velocity", "-4", "-.5", "-6e0",
                "--spin=[-1, 0, 2]", "--radius", "2", "--mass", "3", "--group", "g", "--color", "#102030"}),
            "tick 0: spawned particle 1\n");
  EXPECT_EQ(
      Particles().at(0),
      Json::parse(R"({"id": 1, "position": [-1, -0.5, 3], "velocity": [-4, -0.5, -6], "spin": [-1, 0, 2],
      "radius": 2, "mass": 3, "group": "g", "color": "#102030", "motion": "free"})"));
}

TEST_F(CliCommands, SpawnMakesASeededCloudThatExpires) {
  Create("{}");
  const Arguments cloud = {"spawn",   "s", "--count", "3", "--spread",   "1,1,1",
                           "--speed", "2", "--seed",  "7", "--lifetime", "0.5"};
  EXPECT_EQ(Ok(cloud), "tick 0: spawned 3 particles, ids 1 to 3\n");
  Ok(cloud);
  const Json particles = Particles();
  EXPECT_EQ(particles.at(0).at("velocity"), particles.at(3).at("velocity"));
  EXPECT_NE(particles.at(0).at("position"), particles.at(1).at("position"));
  Ok({"step", "s", "31"});
  EXPECT_EQ(Particles().size(), 0);
}

TEST_F(CliCommands, SpawnBatchReadsColumnsAndNamesABadRow) {
  Create("{}");
  Ok({"spawn-batch", "s",
      folder_.Write("a.yaml", "positions: [[1, 2, 3], [4, 5, 6]]\nradii: [1, 2]\nshared: {mass: 9}")});
  const Json second = Particles().at(1);
  ExpectNear(second.at("position"), {4, 5, 6});
  EXPECT_EQ(second.at("radius"), 2);
  EXPECT_EQ(second.at("mass"), 9);
  ExpectFailure(Try({"spawn-batch", "s",
                     folder_.Write("b.yaml", "positions:\n- [0, 0, 0]\n- [0, 1e20, 0]\n- [0, 0, 0]")}),
                1, "b.yaml:3: positions");
}

TEST_F(CliCommands, RemovesByIdGroupOrAll) {
  Create("particles: [{count: 5, spread: [1, 1, 1]}, {count: 2, spread: [1, 1, 1], group: g}]");
  EXPECT_EQ(Ok({"remove", "s", "1", "2,4"}), "tick 0: removed 3 particles\n");
  EXPECT_EQ(Particles().at(0).at("id"), 3);
  EXPECT_EQ(Ok({"remove", "s", "--group", "g"}), "tick 0: removed 2 particles\n");
  EXPECT_EQ(Ok({"remove", "s", "--all"}), "tick 0: removed 2 particles\n");
}

TEST_F(CliCommands, SetsStateStrikesAndResets) {
  Create("particles: [{velocity: [1, 0, 0], mass: 2}]");
  const Json start = State();
  Ok({"set-state", "s", "1", "--position", "0,-3,0"});
  Ok({"impulse", "s", "1", "-4,2,0"});
  Ok({"impulse", "s", "1", "-.0", "0", "-6"});
  Ok({"step", "s", "60"});
  ExpectNear(Particles().at(0).at("position"), {-1, -2, -3});
  Ok({"reset", "s"});
  EXPECT_EQ(State().at("hash"), start.at("hash"));
}

TEST_F(CliCommands, SetsParametersAndPairsAndKeepsTheRest) {
  Create("{wind: [1, 0, 0], drag: 2}");
  Ok({"set", "s", "--gravity", "0,-1.62,0", "--drag", "0", "--precision", "0.01"});
  Ok({"set-pair", "s", "a", "b", "Stick", "--restitution", "0.5"});
  const Json setting = Setting();
  ExpectNear(setting.at("gravity"), {0, -1.62, 0});
  ExpectNear(setting.at("wind"), {1, 0, 0});
  EXPECT_EQ(setting.at("drag"), 0);
  EXPECT_EQ(setting.at("precision"), 0.01);
  const Json& pair = setting.at("pairs").at(0);
  EXPECT_EQ(pair.at("groups"), Json::array({"a", "b"}));
  EXPECT_EQ(pair.at("response"), "stick");
  EXPECT_EQ(pair.at("material").at("restitution"), 0.5);
}

TEST_F(CliCommands, AddsEveryShape) {
  Create("{}");
  const std::string mesh = folder_.Write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  const std::string hash = Ok({"upload", mesh}).substr(0, 64);
  const std::vector<std::tuple<std::string, std::string, std::string, Json>> shapes = {
      {"--plane", "-1,0,0", "plane", {{"normal", {-1, 0, 0}}}},
      {"--box", "1,2,3", "box", {{"half_extents", {1, 2, 3}}}},
      {"--sphere", "4", "sphere", {{"radius", 4}}},
      {"--capsule", "1,2", "capsule", {{"radius", 1}, {"half_height", 2}}},
      {"--cylinder", "3,4", "cylinder", {{"radius", 3}, {"half_height", 4}}}};
  for (const auto& [flag, value, key, shape] : shapes) {
    Ok({"add-collider", "s", flag, value});
    EXPECT_EQ(Setting().at("colliders").back().at("collider").at(key), shape);
  }
  for (const auto& [flag, value] : {std::pair{"--mesh", mesh}, {"--mesh-hash", hash}}) {
    Ok({"add-collider", "s", flag, value, "--scale", "-2,1,1"});
    EXPECT_EQ(Setting().at("colliders").back().at("collider").at("mesh").at("hash"), hash);
  }
}

TEST_F(CliCommands, ChangesAndRemovesACollider) {
  Create("particles: [{velocity: [2, 0, 0], radius: 0.5}]");
  EXPECT_EQ(Ok({"add-collider", "s", "--sphere", "9", "--name", "room", "--restitution", "0.5"}),
            "tick 0: added collider 1\n");
  Ok({"change-collider", "s", "room", "--box", "1,1,1", "--hollow", "--position", "0.5,0,0"});
  Ok({"step", "s", "60"});
  ExpectNear(Particles().at(0).at("position"), {0.5, 0, 0});
  EXPECT_EQ(Ok({"remove-collider", "s", "1"}), "tick 60: removed collider 1\n");
  EXPECT_EQ(Setting().at("colliders").size(), 0);
}

TEST_F(CliCommands, DrivesTheClock) {
  Create("{}");
  Ok({"time-scale", "s", "4"});
  EXPECT_EQ(Ok({"pause", "s", "--at-tick", "10"}), "scheduled for tick 10\n");
  Ok({"resume", "s"});
  ASSERT_TRUE(WaitUntil([&] { return Info().at("paused").get<bool>(); }));
  EXPECT_EQ(Info().at("tick"), 10);
  EXPECT_EQ(Info().at("time_scale"), 4);
}

TEST_F(CliCommands, ARepeatedRequestIdAppliesOnce) {
  Create("{}");
  const std::string first = Ok({"spawn", "s", "--request-id", "once", "--json"});
  EXPECT_EQ(Json::parse(first).at("results").at(0).at("first_particle"), 1);
  EXPECT_EQ(Ok({"spawn", "s", "--request-id", "once", "--json"}), first);
  EXPECT_EQ(Particles().size(), 1);
}

TEST_F(CliCommands, ABatchAppliesWholeOrNotAtAll) {
  Create("{}");
  folder_.Write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  const std::string batch =
      "session: other\ncommands:\n- spawn: {count: 2, spread: [1, 1, 1]}\n- add_collider: {mesh: {file: "
      "a.obj}}\n";
  ExpectFailure(Try({"apply", "s", folder_.Write("bad.yaml", batch + "- remove: {ids: [99]}")}), 1,
                "bad.yaml:5: commands[2].remove");
  EXPECT_EQ(Particles().size(), 0);
  EXPECT_EQ(Ok({"apply", "s", folder_.Write("good.yaml", batch)}),
            "tick 0: spawned 2 particles, ids 1 to 2\ntick 0: added collider 1\n");
}

TEST_F(CliCommands, TheServersRefusalNamesTheOption) {
  Create("colliders: [{plane: {}}]");
  ExpectFailure(Try({"spawn", "s", "--radius", "-1"}), 1, "carom: --radius: -1");
  ExpectFailure(Try({"spawn", "s", "--restitution", "-1"}), 1, "carom: --restitution: -1");
  ExpectFailure(Try({"change-collider", "s", "1", "--sphere", "0"}), 1, "carom: --sphere: 0");
  ExpectFailure(Try({"time-scale", "s", "-1"}), 1, "carom: FACTOR: -1");
  ExpectFailure(Try({"impulse", "s", "7", "1,0,0"}), 1, "carom: ID: ");
  EXPECT_THAT(Try({"remove-collider", "s", "absent"}).err, HasSubstr("absent"));
}

}  // namespace
}  // namespace carom::test
