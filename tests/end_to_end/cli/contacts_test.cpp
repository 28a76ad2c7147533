// Spin, moving colliders, sensors, emitters and fields, as the command line reaches them.
#include <cmath>
#include <numbers>

#include "tests/end_to_end/cli/cli_fixture.h"

namespace carom::test {
namespace {

using testing::HasSubstr;

constexpr const char* kPaddleAndBall = R"(
colliders: [{name: paddle, box: {half_extents: [0.5, 1, 1]}}]
particles: [{position: [2, 0, 0], radius: 0.5}]
)";

class CliContacts : public CliTest {
 protected:
  Json Motion() { return Json::parse(Ok({"info", "s", "--json"})).at("motions").at(0); }
};

TEST_F(CliContacts, AnImpactOfTwoBallsNamesTheOtherAndNoCollider) {
  Create("particles: [{velocity: [2, 0, 0], radius: 0.5}, {position: [2, 0, 0], radius: 0.5}]");
  const std::vector<Json> events = ParseLines(Ok({"step", "s", "60", "--events"}));
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].at("particle"), 1);
  EXPECT_EQ(events[0].at("other"), 2);
  EXPECT_FALSE(events[0].contains("collider"));
  ExpectNear(events[0].at("normal"), {-1, 0, 0});
  ExpectNear(Particles().at(1).at("position"), {3, 0, 0});
}

TEST_F(CliContacts, ABallStruckTwoFifthsAboveItsCentreRollsAtOnce) {
  Create("{gravity: [0, -10, 0], particles: [{position: [0, 0.5, 0], radius: 0.5, mass: 2}]}");
  Ok({"add-collider", "s", "--plane", "0,1,0", "--friction", "0.5"});
  Ok({"impulse", "s", "1", "14,0,0", "--offset", "0,0.2,0"});
  Ok({"spawn", "s", "--position", "0,0.5,5", "--velocity", "7,0,0", "--radius", "0.5"});
  Ok({"step", "s", "60"});
  const Json particles = Particles();
  ExpectNear(particles.at(0).at("velocity"), {7, 0, 0});
  ExpectNear(particles.at(0).at("spin"), {0, 0, -14});
  // The one without spin slides first, and keeps five sevenths.
  ExpectNear(particles.at(1).at("velocity"), {5, 0, 0});
}

TEST_F(CliContacts, ADrivenColliderHitsTheBallUntilItIsStopped) {
  Create(kPaddleAndBall);
  EXPECT_EQ(Ok({"drive-collider", "s", "paddle", "--velocity", "2,0,0"}), "tick 0: drove collider 1\n");
  Ok({"step", "s", "60"});
  ExpectNear(Particles().at(0).at("position"), {4, 0, 0});
  EXPECT_THAT(Ok({"info", "s"}), HasSubstr("box at [2, 0, 0], group default, moving at [2, 0, 0] m/s"));
  Ok({"drive-collider", "s", "1", "--stop"});
  Ok({"step", "s", "60"});
  ExpectNear(Motion().at("position"), {2, 0, 0});
}

TEST_F(CliContacts, ATargetIsSweptAndATeleportIsNot) {
  Create(kPaddleAndBall);
  Ok({"change-collider", "s", "paddle", "--position", "4,0,0"});
  EXPECT_EQ(Ok({"step", "s", "60", "--events"}), "");
  Ok({"drive-collider", "s", "paddle", "--to-position", "0,0,0", "--max-speed", "4"});
  EXPECT_EQ(Motion().at("stops_at"), 120);
  Ok({"step", "s", "90"});
  ExpectNear(Particles().at(0).at("velocity"), {-8, 0, 0});
  ExpectNear(Motion().at("position"), {0, 0, 0});
}

TEST_F(CliContacts, AColliderTurnsToItsTargetInTheGivenTime) {
  Create(kPaddleAndBall);
  Ok({"drive-collider", "s", "paddle", "--to-rotation", "0,90,0", "--seconds", "0.5"});
  ExpectNear(Motion().at("angular_velocity"), {0, std::numbers::pi, 0});
  Ok({"step", "s", "60"});
  ExpectNear(Motion().at("orientation"), {0, std::sqrt(0.5), 0, std::sqrt(0.5)});
}

TEST_F(CliContacts, APinchIsOneEvent) {
  Create(R"(
colliders: [{plane: {normal: [1, 0, 0]}}]
particles: [{position: [0.5, 0, 0], radius: 0.5, material: {restitution: 0}}]
)");
  Ok({"add-collider", "s", "--box", "1,1,1", "--position", "3,0,0", "--velocity", "-2,0,0"});
  const std::vector<Json> events = ParseLines(Ok({"step", "s", "180", "--type", "pinch"}));
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].at("type"), "pinch");
  EXPECT_EQ(events[0].at("collider"), 2);
  EXPECT_NEAR(events[0].at("time"), 0.5, 1e-6);
}

TEST_F(CliContacts, SensorsCountAndAbsorb) {
  Create("particles: [{velocity: [9, 0, 0]}, {position: [0, 1, 0], velocity: [2, 0, 0]}]");
  Ok({"add-collider", "s", "--box", "1,2,1", "--position", "2,0,0", "--sensor", "--name", "zone"});
  Ok({"add-collider", "s", "--sphere", "1", "--position", "6,0,0", "--sensor", "--absorb"});
  Ok({"step", "s", "60"});
  EXPECT_EQ(Json::parse(Ok({"info", "s", "--json"})).at("sensors"),
            Json::parse(R"([{"id": 1, "entered": 2, "inside": 1}, {"id": 2, "entered": 1, "inside": 0}])"));
  EXPECT_THAT(
      Ok({"info", "s"}),
      testing::AllOf(HasSubstr("sensor     1 zone: box at [2, 0, 0], group default, 2 entered, 1 inside"),
                     HasSubstr("1 absorbed")));
  EXPECT_EQ(Particles().size(), 1);
}

TEST_F(CliContacts, AnEmitterKeepsItsRateAndConeUntilItIsRemoved) {
  Create("pairs: [{groups: [drops, drops], response: pass}]");
  EXPECT_EQ(Ok({"add-emitter", "s", "--name", "tap", "--rate", "30", "--speed", "2", "--direction", "-3,0,0",
                "--cone", "60", "--group", "drops"}),
            "tick 0: added emitter 1\n");
  EXPECT_THAT(Ok({"info", "s"}), HasSubstr("emitter    1 tap: 30 a second at [0, 0, 0]"));
  Ok({"step", "s", "120"});
  EXPECT_EQ(Ok({"remove-emitter", "s", "tap"}), "tick 120: removed emitter 1\n");
  Ok({"step", "s", "60"});
  const Json particles = Particles();
  ASSERT_EQ(particles.size(), 60);
  double widest = -2;
  for (const Json& particle : particles) widest = std::max<double>(widest, particle.at("velocity").at(0));
  EXPECT_LE(widest, -1);
  EXPECT_GT(widest, -1.2);
}

TEST_F(CliContacts, AirGivesATerminalSpeedAndTheCapALowerOne) {
  Create("{gravity: [0, -10, 0], particles: [{radius: 1}]}");
  Ok({"set", "s", "--air-density", "2", "--drag-coefficient", "0.5", "--lift-coefficient", "0"});
  Ok({"step", "s", "600"});
  EXPECT_NEAR(Particles().at(0).at("velocity").at(1), -std::sqrt(20 / std::numbers::pi), 1e-6);
  Ok({"set", "s", "--max-speed", "1"});
  Ok({"step", "s", "60"});
  ExpectNear(Particles().at(0).at("velocity"), {0, -1, 0});
}

TEST_F(CliContacts, APlaneLockHoldsUntilItIsTakenAway) {
  Create("{gravity: [0, -2, 2], particles: [{}]}");
  Ok({"set", "s", "--plane-lock", "0,0,1"});
  Ok({"step", "s", "60"});
  ExpectNear(Particles().at(0).at("position"), {0, -1, 0});
  Ok({"set", "s", "--plane-lock", "0,0,0"});
  Ok({"step", "s", "60"});
  ExpectNear(Particles().at(0).at("position"), {0, -4, 1});
}

TEST_F(CliContacts, FieldsAreReplacedAsAWhole) {
  Create("particles: [{position: [1, 0, 0], velocity: [0, 1, 0]}]");
  // Together they hold the ball on a circle, at a radian a second.
  Ok({"set-fields", "s", "--attractor", "0,0,0,3,0.5", "--attractor", "0,0,0,-2,0.5"});
  Ok({"step", "s", "60"});
  EXPECT_NEAR(Particles().at(0).at("position").at(0), std::cos(1), 1e-3);
  Ok({"set-fields", "s", "--wind-region", "-1,2,3,4,5,6,7,8,-9"});
  EXPECT_EQ(Setting().at("attractors").size(), 0);
  EXPECT_EQ(Setting().at("wind_regions"),
            Json::parse(R"([{"position": [-1, 2, 3], "half_extents": [4, 5, 6], "wind": [7, 8, -9]}])"));
  Ok({"set-fields", "s", "--none"});
  EXPECT_EQ(Setting().at("wind_regions").size(), 0);
}

TEST_F(CliContacts, TheServersRefusalNamesTheOption) {
  Create(kPaddleAndBall);
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"spawn", "s", "--friction", "-1"}, "--friction: "},
      {{"set-pair", "s", "a", "b", "bounce", "--rolling-resistance", "-1"}, "--rolling-resistance: "},
      {{"set", "s", "--air-density", "-1"}, "--air-density: "},
      {{"set-fields", "s", "--attractor", "0,0,0,1,1", "--attractor", "0,0,0,1,-1"},
       "--attractor[1].radius: "},
      {{"add-emitter", "s", "--cone", "181"}, "--cone: "},
      {{"add-emitter", "s", "--radius", "0"}, "--radius: "},
      {{"drive-collider", "s", "1", "--to-position", "1,0,0", "--seconds", "-1"}, "--seconds: "},
      {{"drive-collider", "s", "1", "--angular-velocity", "0,1e9,0"}, "--angular-velocity: "}};
  for (const auto& [arguments, message] : cases) ExpectFailure(Try(arguments), 1, "carom: " + message);
  ExpectFailure(Try({"remove-emitter", "s", "absent"}), 1, "absent");
  ExpectFailure(Try({"drive-collider", "s", "absent", "--stop"}), 1, "absent");
}

}  // namespace
}  // namespace carom::test
