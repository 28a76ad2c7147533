// A seat's keys, buttons, sticks and strikes, in a real window.
#include <cmath>
#include <optional>

#include "tests/viewer/from_text.h"
#include "tests/viewer/viewer_fixture.h"

namespace carom::test {
namespace {

class ControlsTest : public ViewerFixture {
 protected:
  // The ball is in the middle of the window, where a metre is 2.5 pixels.
  void Play(const std::string& more) {
    Create("g", std::string(kFarCamera) + "particles: [{radius: 8, mass: 1, color: '#0000ff'}]\n" + more);
    Apply("set_clock {paused: false}");
    viewer.emplace(Command({"g", "--play"}), screen.environment());
    ASSERT_TRUE(WaitUntil([&] { return FindBlue(screen.Capture()).area > 0; })) << viewer->Err();
    screen.Input("mousemove 100 200");
  }

  void Apply(const std::string& command) const { connection.Apply("g", FromText<v1::Command>(command)); }
  [[nodiscard]] v1::Particle Ball() const { return connection.GetState("g").particles(0); }

  [[nodiscard]] bool PlungerComesTo(double y) const {
    return WaitUntil([&] {
      const v1::GetSessionResponse now = connection.GetSession("g");
      return !now.motions().empty() && std::abs(now.motions(0).position(1) - y) < 0.1;
    });
  }

  std::optional<Process> viewer;
};

TEST_F(ControlsTest, AKeyOrAButtonDrivesAPartAndHoldsItThroughAResetAndATimeWithoutTheRight) {
  Play(R"(
colliders:
  - {name: plunger, sphere: {radius: 4}, position: [60, 0, 0], slider: {axis: [0, 1, 0], mass: 1, motor: {max_force: 1000}}}
seats:
  - name: a
    colliders: [{name: plunger, max_speed: 100}]
    bindings: [{label: Pull, keys: [h], side: left, press: {drive: {to: 20}}, release: {drive: {to: -10}}}])");
  screen.Input("keydown h");
  EXPECT_TRUE(PlungerComesTo(20));
  Apply("reset {}");
  EXPECT_TRUE(PlungerComesTo(20));
  screen.Input("keyup h");
  EXPECT_TRUE(PlungerComesTo(-10));

  Apply("change_seat {rights {move: false} status: 'Tilt'}");
  screen.Input("mousemove 50 570 mousedown 1");
  Apply("change_seat {rights {move: true}}");
  EXPECT_TRUE(PlungerComesTo(20)) << "the button is there only if H has not brought the panel up";
  screen.Input("mouseup 1");
  EXPECT_TRUE(PlungerComesTo(-10));
}

TEST_F(ControlsTest, AStickSteersUntilItsKeyIsLetGoAndGoesOnAfterARestart) {
  Play(R"(
drag: 10
seats: [{name: a, steers: [{max_force: 50, plane: [0, 0, 1]}], bindings: [{keys: [w, a, s, d], stick: {}}]}])");
  const auto speed_comes_to = [&](double x) {
    return WaitUntil([&] { return std::abs(Ball().velocity(0) - x) < 0.01; });
  };
  screen.Input("keydown a");
  EXPECT_TRUE(speed_comes_to(-5));
  server.Restart();
  screen.Input("keyup a keydown d");
  EXPECT_TRUE(speed_comes_to(5));
  screen.Input("keyup d");
  EXPECT_TRUE(speed_comes_to(0));
}

TEST_F(ControlsTest, ADragPlacesTheBallAndAPullFromElsewhereStrikesItWithSpin) {
  Play(R"(
seats:
  - name: a
    places: [{region: {min: [-50, -50, 0], max: [50, 50, 0]}}]
    strikes: [{max_impulse: 4, plane: [0, 0, 1], max_offset: 0.5}])");
  screen.Input("mousemove 400 300 mousedown 1 mousemove 450 100 mouseup 1");
  ASSERT_TRUE(WaitUntil([&] { return Ball().position(1) == 50; }));
  EXPECT_NEAR(Ball().position(0), 20, 1e-6);
  // The right rim of the ball's face, and then half a pull.
  screen.Input(
      "mousemove 750 548 mousedown 1 mousemove 799 548 mouseup 1 mousemove 100 200 mousedown 1 mousemove 100 "
      "320 mouseup 1");
  ASSERT_TRUE(WaitUntil([&] { return Ball().velocity(1) != 0; }));
  EXPECT_NEAR(Ball().velocity(1), 1, 1e-6);
  EXPECT_NEAR(Ball().spin(2), 4 / (0.4 * 8 * 8), 1e-3);
}

TEST_F(ControlsTest, AScriptsRefusalIsShownAndAMessageMovesTheCamera) {
  Play(R"(
seats: [{name: a, strikes: [{max_impulse: 2}], messages: {}, bindings: [{keys: [space], press: {message: look}}]}]
script:
  source: |
    function on_act(seat, intent) if intent.strike then return "Not yet" end end
    function on_event(event)
      if event.type ~= "message" then return end
      carom.apply{change_seat = {camera = {position = {40, 0, 300}, target = {40, 0, 0}}}}
    end)");
  screen.Input("mousedown 1 mousemove 100 275 mouseup 1");
  EXPECT_TRUE(WaitUntil([&] { return FindColor(screen.Capture(), {255, 209, 102}).area > 20; }));
  screen.Input("key space");
  EXPECT_TRUE(WaitUntil([&] { return glm::distance(FindBlue(screen.Capture()).centre, {300, 300}) < 2; }));
}

}  // namespace
}  // namespace carom::test
