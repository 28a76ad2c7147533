// save, restore and fork.
#include <filesystem>

#include "tests/end_to_end/cli/cli_fixture.h"

namespace carom::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// A pile that a paddle stirs and an emitter feeds, on a mesh, with a sensor in it.
constexpr const char* kStirredPile = R"(
seed: 3
gravity: [0, -9.81, 0]
colliders:
  - {box: {half_extents: [0.3, 1, 0.3]}, hollow: true, position: [0, 1, 0]}
  - mesh: {vertices: [[-0.3, 0.1, -0.3], [0.3, 0, -0.3], [0, 0, 0.3]], triangles: [[0, 1, 2]]}
  - {box: {half_extents: [0.1, 0.05, 0.01]}, position: [0, 0.25, 0], angular_velocity: [0, 2, 0]}
  - {sphere: {radius: 0.2}, sensor: true}
particles:
  - {count: 60, position: [0, 0.8, 0], spread: [0.24, 0.4, 0.24], material: {restitution: 0.2, friction: 0.4}}
emitters:
  - {rate: 7, cone: 30, particle: {position: [0, 1.6, 0], speed: 1, lifetime: 1.5, group: drops}}
)";

class CliSnapshots : public CliTest {
 protected:
  [[nodiscard]] std::string PathOf(const std::string& name) const { return folder_.path() / name; }

  [[nodiscard]] std::vector<std::string> Files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path()))
      names.push_back(entry.path().filename());
    return names;
  }

  // All that a session shows of its next second.
  Json Future(const std::string& session, const std::string& server) {
    const std::string events = Ok({"step", session, "60", "--events", "--server", server});
    Json state = Json::parse(Ok({"state", session, "--json", "--server", server}));
    state.erase("epoch");
    const Json info = Json::parse(Ok({"info", session, "--json", "--server", server}));
    return {events, state, info.at("setting"), info.at("motions"), info.at("sensors")};
  }
};

TEST_F(CliSnapshots, AFileGoesOnBitForBitOnAnotherServer) {
  Create(kStirredPile);
  Ok({"step", "s", "100"});
  ASSERT_THAT(Ok({"state", "s"}), HasSubstr("piled"));
  const std::string path = PathOf("pile.carom");
  const Json saved = Json::parse(Ok({"save", "s", path, "--json"}));
  EXPECT_EQ(saved.at("bytes"), std::filesystem::file_size(path));

  const Server other({"--threads", "1"});
  EXPECT_THAT(Ok({"restore", "copy", path, "--paused", "--server", other.address()}),
              testing::MatchesRegex("restored copy at tick 100: [0-9]+ particles, 4 colliders, paused\n"));
  EXPECT_EQ(Future("copy", other.address()), Future("s", server_.address()));
}

TEST_F(CliSnapshots, AForkGoesOnBitForBitAndByItself) {
  Create(kStirredPile);
  Ok({"step", "s", "100"});
  EXPECT_THAT(Ok({"fork", "s", "copy", "--paused"}), testing::StartsWith("forked copy at tick 100: "));
  const Json future = Future("copy", server_.address());
  Ok({"remove", "copy", "--all"});
  EXPECT_EQ(Future("s", server_.address()), future);
  ExpectFailure(Try({"fork", "s", "copy"}), 1, "copy");
  ExpectFailure(Try({"fork", "absent", "third"}), 1, "absent");
}

TEST_F(CliSnapshots, ManyChunksPassThroughAPipe) {
  Create("particles: [{count: 5e4, spread: [90, 90, 90], speed: 1}]");
  const std::string script = R"("$0" save s - | "$0" restore copy - --paused)";
  const Outcome outcome = RunProgram({"sh", "-c", script, ProgramPath("carom")}, environment());
  ASSERT_EQ(outcome.out, "restored copy: 50000 particles, 0 colliders, paused\n") << outcome.err;
  EXPECT_GT(Ok({"save", "s", "-"}).size(), 1 << 20);
  EXPECT_EQ(Json::parse(Ok({"state", "copy", "--json"})).at("hash"), State().at("hash"));
}

TEST_F(CliSnapshots, AFailedSaveLeavesTheOlderFileAndNothingElse) {
  const std::string path = folder_.Write("old.carom", "older");
  ExpectFailure(Try({"save", "absent", path}), 1, "absent");
  EXPECT_EQ(ReadFile(path), "older");
  EXPECT_THAT(Files(), testing::ElementsAre("old.carom"));
  Create("{}");
  ExpectFailure(Try({"save", "s", PathOf("absent/new.carom")}), 1, "new.carom: cannot be written");
}

TEST_F(CliSnapshots, ABadFileIsRefusedByNameAndLeavesNoSession) {
  Create(kStirredPile);
  const std::string whole = Ok({"save", "s", "-"});
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  const std::vector<std::pair<std::string, std::string>> files = {
      {"empty", ""},
      {"foreign", kStirredPile},
      {"half", whole.substr(0, whole.size() / 2)},
      {"all-but-one", whole.substr(0, whole.size() - 1)},
      {"flipped", flipped}};
  for (const auto& [name, bytes] : files) {
    SCOPED_TRACE(name);
    const Outcome outcome = Try({"restore", "refused", folder_.Write(name, bytes)});
    ExpectFailure(outcome, 1, name + ": ");
    EXPECT_THAT(outcome.err, HasSubstr("snapshot"));
  }
  ExpectFailure(Try({"restore", "refused", PathOf("absent")}), 1, "absent: cannot be read");
  ExpectFailure(Try({"restore", "refused", folder_.path()}), 1, "cannot be read");
  EXPECT_THAT(Ok({"list"}), Not(HasSubstr("refused")));
}

TEST_F(CliSnapshots, ABadNameIsNotBlamedOnTheFile) {
  Create("{}");
  const std::string path = PathOf("good.carom");
  Ok({"save", "s", path});
  for (const char* name : {"s", "no spaces"}) {
    const Outcome outcome = Try({"restore", name, path});
    ExpectFailure(outcome, 1, "carom: ");
    EXPECT_THAT(outcome.err, Not(HasSubstr("good.carom")));
  }
}

}  // namespace
}  // namespace carom::test
