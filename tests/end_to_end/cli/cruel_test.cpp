// Scenes that are legal but cruel, on a server with one thread and other sessions.
#include "tests/end_to_end/cli/cli_fixture.h"

namespace carom::test {
namespace {

using ::testing::HasSubstr;

struct Case {
  const char* scene;
  const char* cut_short;
};

class CruelScene : public CliTest, public testing::WithParamInterface<Case> {
 protected:
  CruelScene() : CliTest({"--threads", "1"}, {}) {}
};

TEST_P(CruelScene, TicksOnSaysWhatItCutShortAndLetsOthersRun) {
  const Outcome created = Try({"create", "cruel", std::string(CAROM_CRUEL "/") + GetParam().scene + ".yaml"});
  ASSERT_EQ(created.exit_code, 0) << created.err;
  EXPECT_EQ(created.err.empty(), std::string_view(GetParam().scene) != "heap") << created.err;
  const auto said = [&] {
    return std::ranges::count_if(ParseLines(server_.Log()), [](const Json& line) {
      return line.at("message") == "session cut work short" && line.at("session") == "cruel" &&
             line.at("what").get<std::string>().find(GetParam().cut_short) != std::string::npos;
    });
  };
  ASSERT_TRUE(WaitUntil([&] { return said() > 0; })) << server_.Log();

  Ok({"create", "other", CAROM_EXAMPLES "/classic.yaml", "--paused"});
  Ok({"step", "other", "600"});
  EXPECT_EQ(Json::parse(Ok({"state", "other", "--json"})).at("tick"), 600);
  EXPECT_THAT(Ok({"info", "cruel"}), testing::Not(HasSubstr("(0 times cut short)")));
  EXPECT_THAT(Ok({"info", "other"}), HasSubstr("(0 times cut short)"));
  EXPECT_EQ(said(), 1);
}

INSTANTIATE_TEST_SUITE_P(, CruelScene,
                         testing::Values(Case{"slot", "jammed"}, Case{"heap", "too many neighbours"},
                                         Case{"bumpers", "waited for the next tick"},
                                         Case{"top-speed", "waited for the next tick"}),
                         [](const auto& test) { return std::string(test.param.scene).substr(0, 3); });

}  // namespace
}  // namespace carom::test
