// carom-viewer in a window, worked with a real pointer and keyboard.
#include <fmt/format.h>
#include <google/protobuf/text_format.h>

#include <csignal>
#include <glm/gtc/type_ptr.hpp>

#include "tests/viewer/from_text.h"
#include "tests/viewer/viewer_fixture.h"

namespace carom::test {
namespace {

// The middle of the part of the window that the panel leaves.
constexpr glm::dvec2 kCentre{546, 300};

class WindowTest : public ViewerFixture {
 protected:
  void SetUp() override {
    CreateWithBallAt("a", "[0, 0, 0]");
    viewer.emplace(Command({}), screen.environment());
    ASSERT_TRUE(BallComesTo(kCentre)) << viewer->Err();
    screen.Input("mousemove 700 550");
  }

  void CreateWithBallAt(const std::string& session, const std::string& position) const {
    Create(session, fmt::format("{}{}particles: [{{position: {}, radius: 4, color: '#0000ff'}}]", kFarCamera,
                                kRoom, position));
  }

  [[nodiscard]] bool BallComesTo(const glm::dvec2& pixel) const {
    return WaitUntil([&] { return glm::distance(FindBlue(screen.Capture()).centre, pixel) < 2; });
  }

  [[nodiscard]] v1::SessionInfo Info() const { return connection.GetSession("a").info(); }

  // The panel reads the pointer once a frame, so a test waits to see each step before it takes the next.
  [[nodiscard]] bool Shows(const glm::ivec3& color, int left, int right, int y) const {
    const Image image = screen.Capture();
    for (int x = left; x <= right; ++x) {
      if (image.At(x, y) == color) return true;
    }
    return false;
  }

  void ExpectCleanExit() {
    const Outcome outcome = viewer->Wait();
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.err, "");
  }

  std::optional<Process> viewer;
};

TEST_F(WindowTest, AClickSpawnsALikeBallUnderThePointerAndEscapeQuits) {
  screen.Input("mousemove 621 270 click 1");
  ASSERT_TRUE(WaitUntil([&] { return Info().particle_count() == 2; }));
  const v1::Particle spawned = connection.GetState("a").particles(1);
  const double depth = 300 - spawned.position(2);
  EXPECT_NEAR(kFocalLength * spawned.position(0) / depth, 75, 1);
  EXPECT_NEAR(kFocalLength * spawned.position(1) / depth, 30, 1);
  EXPECT_LT(std::abs(spawned.position(2)), 56);
  EXPECT_EQ(spawned.radius(), 4);
  screen.Input("key Escape");
  ExpectCleanExit();
}

TEST_F(WindowTest, ABannerStandsWhileARunningSessionCutsWorkShort) {
  const auto apply = [&](const std::string& text) {
    v1::Command command;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &command));
    connection.Apply("a", command);
  };
  // Its title is the only amber text above the room.
  const auto has_banner = [&] {
    const Image image = screen.Capture();
    int amber = 0;
    for (int y = 0; y < 60; ++y) {
      for (int x = 320; x < 780; ++x) amber += image.At(x, y).r > image.At(x, y).b + 80 ? 1 : 0;
    }
    return amber > 50;
  };
  ASSERT_FALSE(has_banner());
  // Each ball is as wide as the slot that it is thrown across, and jams.
  apply("add_collider { box { half_extents: [0.5, 1, 1] } hollow: true position: [0, -500, 0] }");
  apply("add_emitter { particle { position: [0, -500, 0] velocity: [1, 0, 0] radius: 0.5 lifetime: 0.05 } }");
  apply("set_clock { paused: false }");
  EXPECT_TRUE(WaitUntil(has_banner));
  apply("remove_emitter { id: 1 }");
  EXPECT_TRUE(WaitUntil([&] { return !has_banner(); }));
}

TEST_F(WindowTest, SeveralBallsFromOneClickStartApart) {
  v1::Command clear;
  clear.mutable_remove()->set_all(true);
  connection.Apply("a", clear);

  const auto count_slider_is_held = [&] { return Shows({76, 201, 240}, 135, 165, 441); };
  screen.Input("mousemove 150 441 mousedown 1");
  ASSERT_TRUE(WaitUntil(count_slider_is_held));
  screen.Input("mouseup 1");
  ASSERT_TRUE(WaitUntil([&] { return !count_slider_is_held(); }));
  screen.Input("mousemove 546 300 click 1");
  ASSERT_TRUE(WaitUntil([&] { return Info().particle_count() > 0; }));
  ASSERT_GT(Info().particle_count(), 5);

  const v1::GetStateResponse state = connection.GetState("a");
  const auto place = [&](int index) { return glm::make_vec3(state.particles(index).position().data()); };
  for (int i = 0; i < state.particles_size(); ++i) {
    for (int j = 0; j < i; ++j) ASSERT_GE(glm::distance(place(i), place(j)), 8) << i << " and " << j;
  }
}

TEST_F(WindowTest, DragsPanAndOrbitAndSpawnNothing) {
  screen.Input("mousemove 400 400 mousedown 3 mousemove 460 400 mouseup 3");
  EXPECT_TRUE(BallComesTo(kCentre + glm::dvec2{60, 0}));
  // Half a turn about the new target puts the ball on its other side.
  screen.Input("mousemove 790 400 mousedown 1 mousemove 190 400 mouseup 1");
  EXPECT_TRUE(BallComesTo(kCentre - glm::dvec2{60, 0}));
  screen.Input("mousemove 700 550 click --repeat 4 4");
  EXPECT_TRUE(BallComesTo(kCentre - glm::dvec2{60 * std::pow(1.12, 4), 0}));
  screen.Input("key f");
  EXPECT_TRUE(BallComesTo(kCentre));
  EXPECT_EQ(Info().particle_count(), 1);
}

TEST_F(WindowTest, KeysStepResetAndResume) {
  const std::uint64_t epoch = Info().epoch();
  screen.Input("key s");
  EXPECT_TRUE(WaitUntil([&] { return Info().tick() == 1; }));
  screen.Input("key r");
  EXPECT_TRUE(WaitUntil([&] { return Info().epoch() != epoch; }));
  screen.Input("key space");
  EXPECT_TRUE(WaitUntil([&] { return !Info().paused(); }));
}

TEST_F(WindowTest, ABallsMarkingTurnsWithItsSpin) {
  v1::Command command;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      "spawn {position: [0, 0, 40] radius: 18 color: '#0000ff' spin: [0, 0, 1.5707963]}", &command));
  connection.Apply("a", command);
  // The octant towards +x, +y and +z starts pale. The ball's radius is 52 pixels, and its
  // highlight ends within 46.
  const auto pale_at = [&](int degrees) {
    const auto red = [image = screen.Capture()](double angle) {
      return image
          .At(kCentre.x + 46 * std::cos(glm::radians(angle)), kCentre.y - 46 * std::sin(glm::radians(angle)))
          .r;
    };
    return red(degrees) > 90 && red(degrees + 180) > 90 && red(degrees + 90) < 60 && red(degrees + 270) < 60;
  };
  EXPECT_TRUE(WaitUntil([&] { return pale_at(15) && pale_at(75); }));
  connection.Step("a", 20);
  EXPECT_TRUE(WaitUntil([&] { return pale_at(45) && pale_at(105); })) << "a twelfth of a turn, anticlockwise";
}

TEST_F(WindowTest, ASliderSetsGravity) {
  screen.Input("mousemove 170 329 mousedown 1");
  EXPECT_TRUE(WaitUntil([&] { return connection.GetSession("a").setting().gravity(1) < -5; }));
  screen.Input("mouseup 1");
  EXPECT_EQ(connection.GetSession("a").setting().gravity(0), 0);
  EXPECT_EQ(Info().particle_count(), 1);
}

TEST_F(WindowTest, AClickThatOnlyLeavesATextFieldSpawnsNothing) {
  // Ctrl and a click turn the slider of the count into a field, with its text selected.
  const auto is_selected = [&] { return Shows({50, 82, 124}, 90, 120, 435); };
  screen.Input("mousemove 250 441 keydown ctrl mousedown 1");
  ASSERT_TRUE(WaitUntil(is_selected));
  screen.Input("mouseup 1 keyup ctrl keydown Home");
  ASSERT_TRUE(WaitUntil([&] { return !is_selected(); }));
  screen.Input("keyup Home mousemove 700 300 mousedown 1");
  ASSERT_TRUE(WaitUntil([&] { return Shows({52, 95, 114}, 90, 120, 435); })) << "the slider is back";
  screen.Input("mouseup 1");
  // A command is sent after any spawn, and the keys are the viewer's again by the frame that shows this.
  connection.Apply("a", FromText<v1::Command>("set_state {id: 1 position: [20, 0, 0]}"));
  ASSERT_TRUE(BallComesTo(kCentre + glm::dvec2{50, 0}));
  screen.Input("key s");
  ASSERT_TRUE(WaitUntil([&] { return Info().tick() == 1; }));
  EXPECT_EQ(Info().particle_count(), 1);
}

TEST_F(WindowTest, ThePickerOpensAnotherSession) {
  CreateWithBallAt("b", "[20, 0, 0]");
  screen.Input("mousemove 180 47 click 1");
  // The open list reaches this far down once it has learnt of the second session.
  ASSERT_TRUE(WaitUntil([&] { return Shows({32, 36, 45}, 200, 200, 110); }));
  screen.Input("mousemove 180 97 click 1");
  EXPECT_TRUE(WaitUntil([&] { return connection.GetSession("b").info().viewer_count() == 1; }));
  EXPECT_TRUE(BallComesTo(kCentre + glm::dvec2{50, 0}));
}

TEST_F(WindowTest, FollowsTheNameThroughADeletionAndARestart) {
  connection.DeleteSession("a");
  EXPECT_TRUE(WaitUntil([&] { return FindBlue(screen.Capture()).area == 0; }));
  CreateWithBallAt("a", "[20, 0, 0]");
  EXPECT_TRUE(BallComesTo(kCentre + glm::dvec2{50, 0}));
  server.Restart();
  const Outcome moved = RunProgram(
      {ProgramPath("carom"), "set-state", "a", "1", "--position", "0,20,0", "--server", server.address()});
  ASSERT_EQ(moved.exit_code, 0) << moved.err;
  EXPECT_TRUE(BallComesTo(kCentre - glm::dvec2{0, 50}));
}

TEST_F(WindowTest, KeepsDrawingAndQuitsWhileTheServerIsFrozen) {
  server.process().Signal(SIGSTOP);
  screen.Input("click 1 key s mousemove 400 400 mousedown 3 mousemove 400 440 mouseup 3");
  EXPECT_TRUE(BallComesTo(kCentre + glm::dvec2{0, 40}));
  viewer->Signal(SIGTERM);
  ExpectCleanExit();
}

TEST_F(WindowTest, AnInterruptEndsItCleanly) {
  viewer->Signal(SIGINT);
  ExpectCleanExit();
}

}  // namespace
}  // namespace carom::test
