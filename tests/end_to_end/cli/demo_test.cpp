// What ./run starts once it has built the programs, on a machine with no display.
#include <csignal>
#include <filesystem>
#include <iterator>

#include "tests/end_to_end/cli/cli_fixture.h"

namespace carom::test {
namespace {

using testing::HasSubstr;

class Demo : public testing::Test {
 protected:
  void Start(const std::string& scene, const std::string& mode) {
    const std::string bin = std::filesystem::path(ProgramPath("carom")).parent_path();
    script_.emplace(
        Arguments{"bash", "-c", R"(set -euo pipefail; source "$0/common.sh"; source "$0/demo.sh"; demo "$@")",
                  CAROM_SCRIPTS, bin, scene, mode},
        Environment{{"DISPLAY", ""},
                    {"WAYLAND_DISPLAY", ""},
                    {"CAROM_LISTEN", "127.0.0.1:0"},
                    {"CAROM_HTTP", "127.0.0.1:0"}});
  }

  // Killed outright, the script could not stop its children.
  void TearDown() override {
    script_->Signal(SIGTERM);
    script_->Wait();
  }

  [[nodiscard]] bool Prints(const std::string& text) const {
    return WaitUntil([&] { return script_->Out().find(text) != std::string::npos; });
  }

  [[nodiscard]] std::string Address() const {
    const std::string err = script_->Err();
    const std::size_t start = err.find("127.0.0.1:");
    return err.substr(start, err.find(". ", start) - start);
  }

  [[nodiscard]] Json Info() const {
    return Json::parse(RunProgram(Carom({"--server", Address(), "info", "demo", "--json"})).out).at("info");
  }

  [[nodiscard]] std::vector<pid_t> Children() const {
    const std::string id = std::to_string(script_->id());
    std::istringstream ids(ReadFile("/proc/" + id + "/task/" + id + "/children"));
    return {std::istream_iterator<pid_t>(ids), {}};
  }

  std::optional<Process> script_;
};

TEST_F(Demo, TwoBotsPlayHockeyUntilCtrlCEndsEverything) {
  Start(kHockey, "");
  ASSERT_TRUE(Prints("red 0, blue 0\n")) << script_->Err();
  ASSERT_TRUE(WaitUntil([&] { return Info().at("impacts") > 0; }));
  EXPECT_THAT(script_->Err(), HasSubstr("--friend"));
  const std::vector<pid_t> children = Children();
  EXPECT_EQ(children.size(), 4) << "the server, two bots and the score";
  script_->Signal(SIGINT);
  EXPECT_EQ(script_->Wait().exit_code, 130);
  for (const pid_t child : children) EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(child)));
}

TEST_F(Demo, ForAFriendNoBotTakesASeat) {
  Start(kHockey, "friend");
  ASSERT_TRUE(Prints("red 0, blue 0\n")) << script_->Err();
  EXPECT_THAT(script_->Err(), HasSubstr("carom-viewer --server " + Address() + " demo --play"));
  EXPECT_EQ(Children().size(), 2) << "the server and the score";
}

TEST_F(Demo, NoBotTakesASeatInAGameWithAScript) {
  const TempFolder folder;
  Start(folder.Write("turns.yaml", R"(
seats: [{name: a, messages: {}}, {name: b, messages: {}}]
lobby: {min_players: 2, min_to_continue: 1, early_start: true}
script: {source: 'function on_start() carom.apply{set_display = {status = "Welcome"}} end'})"),
        "");
  ASSERT_TRUE(Prints("status: Welcome\n")) << script_->Err();
  EXPECT_THAT(script_->Err(), HasSubstr("/?session=demo"));
  EXPECT_THAT(script_->Err(), HasSubstr("To wait for other players before the start, add --friend"));
  EXPECT_EQ(Children().size(), 2) << "the server and the score";
}

TEST_F(Demo, SaysWhyABotCannotPlayAndGoesOn) {
  const TempFolder folder;
  Start(folder.Write("range.yaml", "seats: [{name: a b, spawns: [{}]}]"), "");
  ASSERT_TRUE(WaitUntil([&] { return script_->Err().find("A bot has left") != std::string::npos; }));
  EXPECT_THAT(script_->Err(), HasSubstr("with --play. carom: "));
  EXPECT_EQ(Info().at("seats_taken"), 0);
}

}  // namespace
}  // namespace carom::test
