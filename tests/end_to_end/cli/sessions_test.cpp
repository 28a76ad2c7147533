// Creating, reading, stepping and watching sessions.
#include <csignal>

#include "tests/end_to_end/cli/cli_fixture.h"
#include "tests/support/wait.h"

namespace carom::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using CliSessions = CliTest;

// The first ball meets the floor at 0.5 s, and the second at 0.25 s.
constexpr const char* kTwoDrops = R"(
colliders: [{plane: {}}]
particles:
  - {position: [0, 1.5, 0], velocity: [0, -2, 0], radius: 0.5, group: slow}
  - {position: [5, 1.5, 0], velocity: [0, -4, 0], radius: 0.5, group: fast}
)";

constexpr const char* kBusyRoom = R"(
colliders: [{box: {half_extents: [1, 1, 1]}, hollow: true}]
particles: [{count: 200, spread: [0.5, 0.5, 0.5], speed: 20}]
pairs: [{groups: [default, default], response: pass}]
)";

TEST_F(CliSessions, CreatesListsAndDeletes) {
  EXPECT_EQ(Ok({"create", "list", folder_.Write("a.yaml", kTwoDrops), "--paused"}),
            "created list: 2 particles, 1 collider, paused\n");
  EXPECT_THAT(Ok({"list"}), testing::ContainsRegex("\nlist +0 +60 +2 +1 +0 +- +paused +stored +-\n"));
  EXPECT_EQ(Json::parse(Ok({"list", "--json"})).at("sessions").at(0).at("tick"), 0);
  EXPECT_THAT(Ok({"info", "list"}), HasSubstr("collider   1 plane at [0, 0, 0], group default"));
  ExpectFailure(Try({"create", "list", folder_.Write("b.yaml", "{}")}), 1, "list");
  EXPECT_EQ(Ok({"delete", "list"}), "deleted list\n");
  EXPECT_EQ(Ok({"list", "--json"}), "{\"sessions\":[]}\n");
  for (const char* subcommand : {"info", "state", "watch", "delete", "pause"})
    ExpectFailure(Try({subcommand, "absent"}), 1, "absent");
}

TEST_F(CliSessions, TakesTheServerBeforeOrAfterTheSubcommand) {
  const DeadAddress dead;
  for (const Arguments& arguments :
       {Arguments{"--server", server_.address(), "list"}, {"list", "--server", server_.address()}}) {
    EXPECT_EQ(RunProgram(Carom(arguments), {{"CAROM_SERVER", dead.address()}}).exit_code, 0);
  }
}

TEST_F(CliSessions, ReadsASceneFromAPipe) {
  const std::string script = R"(echo 'tick_rate: 25' | "$0" create s - --paused)";
  ASSERT_EQ(RunProgram({"sh", "-c", script, ProgramPath("carom")}, environment()).exit_code, 0);
  EXPECT_EQ(Info().at("tick_rate"), 25);
}

TEST_F(CliSessions, StateHasNumbersZerosAndEveryBit) {
  Create(R"(particles: [{position: [0.30000000000000004, -1e-300, 1234567.123456789], group: 'a "b" \ é'}])");
  const Json state = State();
  EXPECT_EQ(state.at("tick"), 0);
  EXPECT_EQ(state.at("time"), 0);
  EXPECT_EQ(state.at("hash").get<std::string>().size(), 16);
  EXPECT_EQ(state.at("particles"),
            Json::parse(R"([{"id": 1, "position": [0.30000000000000004, -1e-300, 1234567.123456789],
      "velocity": [0, 0, 0], "spin": [0, 0, 0], "radius": 0.05, "mass": 1, "group": "a \"b\" \\ é", "color": "", "motion": "free"}])"));
  EXPECT_THAT(Ok({"state", "s"}), HasSubstr("1.23457e+06"));
}

TEST_F(CliSessions, StateIsOneObjectForNoParticlesOrManyChunks) {
  Create("{}");
  EXPECT_EQ(Particles(), Json::array());
  Ok({"spawn", "s", "--count", "2e4", "--spread", "9,9,9"});
  const Json particles = Particles();
  ASSERT_EQ(particles.size(), 20'000);
  EXPECT_EQ(particles.back().at("id"), 20'000);
}

TEST_F(CliSessions, StepPrintsEventsInOrderAndNothingElse) {
  Create(kTwoDrops);
  EXPECT_EQ(Ok({"step", "s", "6"}), "tick 6\n");
  const std::vector<Json> events = ParseLines(Ok({"step", "s", "54", "--events"}));
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0].at("type"), "impact");
  EXPECT_EQ(events[0].at("particle"), 2);
  EXPECT_EQ(events[0].at("collider"), 1);
  EXPECT_NEAR(events[0].at("time"), 0.25, 1e-9);
  EXPECT_NEAR(events[0].at("impulse"), 8, 1e-9);
  ExpectNear(events[0].at("position"), {5, 0, 0});
  ExpectNear(events[0].at("normal"), {0, 1, 0});
  EXPECT_NEAR(events[1].at("time"), 0.5, 1e-9);
}

TEST_F(CliSessions, StepFiltersEvents) {
  Create(kTwoDrops);
  const auto only_particle = [&](const Arguments& arguments) {
    Ok({"reset", "s"});
    const std::vector<Json> events = ParseLines(Ok(arguments));
    return events.size() == 1 ? events[0].at("particle").get<int>() : 0;
  };
  EXPECT_EQ(only_particle({"step", "--group", "slow", "s", "60"}), 1);
  EXPECT_EQ(only_particle({"step", "s", "60", "--min-impulse", "5"}), 2);
  EXPECT_EQ(only_particle({"step", "s", "60", "--group", "fast,slow", "--min-impulse", "5"}), 2);
}

TEST_F(CliSessions, CtrlCCancelsAStep) {
  Create(kBusyRoom);
  Process step(Carom({"step", "s", "1e9"}), environment());
  ASSERT_TRUE(WaitUntil([&] { return Info().at("tick") > 0; }));
  step.Signal(SIGINT);
  ExpectFailure(step.Wait(), 128 + SIGINT, "cancelled after");
  // The server accepts another step once it has heard of the cancellation. Only steps move the session then.
  ASSERT_TRUE(WaitUntil([&] { return Try({"step", "s", "1"}).exit_code == 0; }));
  const std::uint64_t before = Info().at("tick");
  EXPECT_EQ(Ok({"step", "s", "1"}), "tick " + std::to_string(before + 1) + "\n");
}

TEST_F(CliSessions, ProgressShowsOnATerminal) {
  Create(kBusyRoom);
  Process terminal(
      {"script", "--quiet", "--command", "exec '" + ProgramPath("carom") + "' step s 1e9", "/dev/null"},
      environment());
  EXPECT_TRUE(WaitUntil([&] { return terminal.Out().find(" of 1000000000 ticks (") != std::string::npos; }));
}

TEST_F(CliSessions, WatchSummarisesTheStreamAsJson) {
  Create(kBusyRoom);
  Process watch(Carom({"watch", "s", "--json", "--events"}), environment());
  ASSERT_TRUE(WaitUntil([&] {
    Ok({"step", "s", "5"});
    return !watch.Out().empty();
  }));
  // The figures count from the frame that the watch first sees, which may be the one with those events.
  const Json later = ParseLines(Ok({"step", "s", "30", "--events"})).back();
  ASSERT_TRUE(WaitUntil([&] {
    const std::string out = watch.Out();
    return ParseLines(out.substr(0, out.rfind('\n'))).back() == later;
  }));
  watch.Signal(SIGINT);
  const Outcome outcome = watch.Wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  const std::vector<Json> lines = ParseLines(outcome.out);
  EXPECT_EQ(lines.front().at("type"), "impact");
  const Json& summary = lines.back();
  EXPECT_EQ(summary.at("session"), "s");
  EXPECT_EQ(summary.at("particles"), 200);
  EXPECT_EQ(summary.at("keyframes"), 1);
  ASSERT_GT(summary.at("ticks"), 0);
  EXPECT_GT(summary.at("bytes"), 0);
  EXPECT_DOUBLE_EQ(summary.at("bytes_per_particle_tick"),
                   summary.at("bytes").get<double>() / (200 * summary.at("ticks").get<double>()));
}

TEST_F(CliSessions, WatchEndsByItselfAfterItsSeconds) {
  Create(kTwoDrops);
  const std::string out = Ok({"watch", "s", "--seconds", "1"});
  EXPECT_THAT(out, testing::ContainsRegex("^tick 0 .* 2 particles .* paused\nin [0-9.]+ s: 0 ticks"));
}

TEST_F(CliSessions, WatchFailsWhenTheSessionEnds) {
  Create(kTwoDrops);
  Process watch(Carom({"watch", "s"}), environment());
  ASSERT_TRUE(WaitUntil([&] { return !watch.Out().empty(); }));
  Ok({"delete", "s"});
  const Outcome outcome = watch.Wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("of keyframes"));
  EXPECT_THAT(outcome.err, HasSubstr("deleted"));
}

TEST_F(CliSessions, BadScenesAreRefusedByFileLineAndFieldAndLeaveNothing) {
  const std::vector<std::pair<std::string, std::string>> scenes = {
      {"gravty: [0, -1, 0]", "2: unknown key \"gravty\""},
      {"gravity: [0, -1]", "2: gravity: "},
      {"tick_rate: -5", "2: tick_rate: "},
      {"particles:\n- {}\n- mass: 2\n  radius: -1", "5: particles[1].radius: "},
      {"particles:\n- material: {restitution: -0.5}", "3: particles[0].material.restitution: "},
      {"particles:\n- velocity: [1e300, 0, 0]", "3: particles[0].velocity: "},
      {"particles:\n- count: 4000000000", "3: particles[0].count: "},
      {"colliders:\n- mesh: {vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]], triangles: [[0, 1, 7]]}",
       "3: colliders[0].mesh.triangles[0]: "},
      {"colliders:\n- mesh: {vertices: [[0, 0, 0], [1e20, 0, 0], [0, 1, 0]], triangles: [[0, 1, 2]]}",
       "3: colliders[0].mesh.vertices"},
      {"emitters:\n- rate: 1\n  particle: {mass: -1}", "4: emitters[0].particle.mass: "},
      {"attractors:\n- radius: -1", "3: attractors[0].radius: "},
      {"air: {density: -1}", "2: air.density: "},
      {"colliders:\n- mesh: {file: absent.obj}", "3: colliders[0].mesh.file: "}};
  for (const auto& [scene, error] : scenes) {
    ExpectFailure(Try({"create", "refused", folder_.Write("bad.yaml", "seed: 1\n" + scene)}), 1,
                  "bad.yaml:" + error);
  }
  ExpectFailure(Try({"create", "refused", folder_.Write("model.fbx", "\x1A")}), 1, "a model must be OBJ");
  EXPECT_THAT(Ok({"list"}), Not(HasSubstr("refused")));
}

TEST_F(CliSessions, TheDoorwayInAConcavePolygonStaysOpen) {
  folder_.Write(
      "wall.obj",
      "v 0 0 0\nv 0 0 4\nv 0 5 4\nv 0 5 6\nv 0 0 6\nv 0 0 10\nv 0 8 10\nv 0 8 0\nf 1 2 3 4 \\\r\n5 6 7 8\n");
  Create(R"(
colliders: [{mesh: {file: wall.obj}}]
particles:
  - {position: [1, 4.5, 4.5], velocity: [-1, 0, 0], radius: 0.1}
  - {position: [1, 5.5, 4.5], velocity: [-1, 0, 0], radius: 0.1}
)");
  const std::vector<Json> events = ParseLines(Ok({"step", "s", "120", "--events"}));
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].at("particle"), 2);
}

TEST_F(CliSessions, AShowerKeepsHittingAModelOfAnySizeAndLosesNoBall) {
  for (const char* corners :
       {"v 0 0 0\nv 1e-3 0 0\nv 0 5e-4 1e-3\n", "v 9e5 0 0\nv 9.1e5 0 0\nv 9e5 0 1e4\n"}) {
    Ok({"create", "s", folder_.Write("model.obj", std::string(corners) + "f 1 2 3\n"), "--paused"});
    const Json count = Info().at("particle_count");
    Ok({"step", "s", "3600"});
    const std::vector<Json> events = ParseLines(Ok({"step", "s", "60", "--events"}));
    EXPECT_GT(
        std::ranges::count(events, 1, [](const Json& event) { return event.at("collider").get<int>(); }), 50);
    const Json particles = Particles();
    EXPECT_EQ(particles.size(), count);
    for (const Json& particle : particles) ASSERT_GT(particle.at("position").at(1), -6);
    Ok({"delete", "s"});
  }
}

}  // namespace
}  // namespace carom::test
