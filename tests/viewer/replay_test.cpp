// carom-viewer on a recording, once its server has gone.
#include <fmt/format.h>

#include <csignal>

#include "tests/viewer/viewer_fixture.h"

namespace carom::test {
namespace {

using testing::HasSubstr;

// The ends and the height of the scrub bar, and the button that plays, in a window with the panel.
constexpr int kBarLeft = 310;
constexpr int kBarRight = 782;
constexpr int kBarY = 547;
constexpr glm::ivec2 kPlayButton{369, 577};

// At one tick a second, a ball crosses the view from x = -40 to 40 in 20 seconds: ten pixels in each.
class ReplayTest : public ViewerFixture {
 protected:
  void SetUp() override {
    Create("a", fmt::format("{}{}tick_rate: 1\nparticles: [{{position: [-40, 0, 0], velocity: [4, 0, 0], "
                            "radius: 4, color: '#0000ff'}}]",
                            kFarCamera, kRoom));
    Process recorder({ProgramPath("carom"), "record", "a", file, "--server", server.address()});
    ASSERT_TRUE(WaitUntil([&] { return !recorder.Err().empty(); }));
    connection.Step("a", 20);
    recorder.Signal(SIGINT);
    ASSERT_EQ(recorder.Wait().exit_code, 0) << recorder.Err();
    server.Stop();
  }

  // In a view whose middle is at `middle`.
  static bool Shows(const Image& image, double seconds, double middle) {
    return glm::distance(FindBlue(image).centre, glm::dvec2{middle - 100 + 10 * seconds, 300}) < 2;
  }

  [[nodiscard]] bool ComesTo(double seconds) const {
    return WaitUntil([&] { return Shows(screen.Capture(), seconds, 546); });
  }

  void Open() {
    viewer.emplace(Command({file, "--paused"}), screen.environment());
    ASSERT_TRUE(ComesTo(0)) << viewer->Err();
    screen.Input("mousemove 700 100");
  }

  static int BarAt(double seconds) {
    return kBarLeft + static_cast<int>((kBarRight - kBarLeft) * seconds / 20);
  }

  const std::string file = folder.path() / "a.carec";
  const std::string shot = folder.path() / "shot.png";
  std::optional<Process> viewer;
};

TEST_F(ReplayTest, TheScrubBarFollowsThePointerAndLeavesTheCameraAlone) {
  Open();
  screen.Input(fmt::format("mousemove {} {} mousedown 1", BarAt(15), kBarY));
  EXPECT_TRUE(ComesTo(15));
  screen.Input(fmt::format("mousemove {} 100", BarAt(4)));
  EXPECT_TRUE(ComesTo(4));
  screen.Input("mousemove 799 300");
  EXPECT_TRUE(ComesTo(20));
  screen.Input("mouseup 1 key Escape");
  const Outcome outcome = viewer->Wait();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(ReplayTest, KeysStepSkipAndPlay) {
  Open();
  const std::vector<std::pair<std::string, double>> moves = {
      {"period period", 2}, {"comma", 1}, {"Right Right", 11}, {"Left", 6}, {"End", 20}, {"Home", 0}};
  for (const auto& [keys, seconds] : moves) {
    screen.Input("key " + keys);
    ASSERT_TRUE(ComesTo(seconds)) << keys;
  }
  screen.Input("key Up Up Up Up Up space");
  EXPECT_TRUE(ComesTo(20));
}

TEST_F(ReplayTest, TheButtonPlays) {
  Open();
  screen.Input(fmt::format("mousemove {} {} click 1", kPlayButton.x, kPlayButton.y));
  EXPECT_TRUE(WaitUntil([&] { return FindBlue(screen.Capture()).centre.x > 546 - 100 + 5; }));
}

TEST_F(ReplayTest, AScreenshotShowsTheTimeAskedFor) {
  const Outcome outcome =
      RunProgram(Command({"--play", file, "--screenshot", shot, "--at", "13"}), screen.environment());
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(Shows(ReadPng(shot), 13, 400));
}

TEST_F(ReplayTest, SaysWhatItCannotPlay) {
  const std::vector<std::tuple<std::vector<std::string>, int, std::string>> cases = {
      {{file, "--at", "21"}, 1, "the recording ends at 20 s"},
      {{file, "--at", "nan"}, 2, "--at"},
      {{file, "--speed", "0"}, 2, "--speed"},
      {{file, "--seat", "red"}, 2, "this is a recording"},
      {{"a", "--at", "1"}, 2, "this names a session"},
      {{folder.Write("b.carec", "text")}, 1, "is not a Carom recording"},
      {{CAROM_EXAMPLES "/../tests/session/samples/version1.carom"}, 1, "is a snapshot"}};
  for (const auto& [arguments, exit_code, message] : cases) {
    const Outcome outcome = RunProgram(Command(arguments), screen.environment());
    EXPECT_EQ(outcome.exit_code, exit_code) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace carom::test
