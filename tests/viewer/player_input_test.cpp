#include "clients/viewer/model/player_input.h"

#include "clients/viewer/model/wire.h"
#include "tests/viewer/from_text.h"

namespace carom::viewer {
namespace {

using test::FromText;

void ExpectNear(const WireVector& vector, const Vec3& expected) {
  const Vec3 found = FromWire(vector);
  EXPECT_LT(glm::distance(found, expected), 1e-9) << found.x << ", " << found.y << ", " << found.z;
}

class PlayerInputTest : public testing::Test {
 protected:
  PlayerInput HandFor(const std::string& seat, const std::string& setting = "gravity: [0, -10, 0]") {
    seat_ = FromText<v1::Seat>(seat);
    setting_ = FromText<v1::Setting>(setting);
    const auto group_of = [](std::size_t index) { return index == 0 ? "default" : "others"; };
    return {setting_, seat_, scenery_, balls_, group_of, camera_, viewport_};
  }

  [[nodiscard]] glm::dvec2 PixelOf(const Vec3& point) const {
    return camera_.PixelOf(point, viewport_).value();
  }

  v1::Seat seat_;
  v1::Setting setting_;
  RenderScene scenery_{.objects = {{.name = "bat", .position = {0, 1, 0}}}};
  std::vector<Ball> balls_{{.id = 7, .radius = 0.1}, {.id = 8, .position = {2, 0, 0}, .radius = 0.1}};
  Viewport viewport_{800, 600};
  Camera camera_ = Camera::LookingAt({0, 4, 10}, Vec3{0}, {}, viewport_);
};

TEST_F(PlayerInputTest, MovesInTheRegionsPlaneAndWithinIt) {
  const PlayerInput input =
      HandFor("colliders {name: 'bat' max_speed: 1 region {min: [-1, -2, 3] max: [1, 2, 3]}}");
  ExpectNear(input.Move(PixelOf({0.5, 1.5, 3})).value().position(), {0.5, 1.5, 3});
  ExpectNear(input.Move(PixelOf({2, 0, 3})).value().position(), {1, 0, 3});
}

TEST_F(PlayerInputTest, WithoutAFlatRegionFollowsThePlaneLockOrGravityOrTheCamera) {
  const std::string seat = "colliders {name: 'flipper'} colliders {name: 'bat' max_speed: 1}";
  ExpectNear(HandFor(seat).Move(PixelOf({1, 1, 2})).value().position(), {1, 1, 2});
  EXPECT_FALSE(HandFor(seat).Move({400, -500})) << "above the horizon";
  for (const char* setting : {"gravity: [0, -10, 0] plane_lock: [0, 0, 2]", "plane_lock: [1, 0, 0]", ""})
    ExpectNear(HandFor(seat, setting).Move(PixelOf({1, 2, 0})).value().position(), {1, 2, 0});
  EXPECT_FALSE(HandFor("").Move({400, 300}));
}

TEST_F(PlayerInputTest, APullStrikesTheSeatsOwnBallTheOtherWayUpToItsLimit) {
  const PlayerInput input = HandFor("strikes {max_impulse: 6}");
  const glm::dvec2 start = PixelOf({2, 0, 0});
  const v1::StrikeIntent half = input.Aim({start, start + glm::dvec2{75, 0}}).value().intent.strike();
  EXPECT_EQ(half.particle(), 7);
  ExpectNear(half.impulse(), {-3, 0, 0});
  ExpectNear(input.Aim({{400, 300}, {400, 590}}).value().intent.strike().impulse(), {0, 0, -6});
  EXPECT_FALSE(input.Aim({start, start})) << "a click has no power";
}

TEST_F(PlayerInputTest, APullSpawnsUnlessItStartsOnABallToStrike) {
  const PlayerInput input =
      HandFor("strikes {max_impulse: 6} spawns {max_speed: 8 region {min: [-3, 0, -3] max: [3, 0, 3]}}");
  const glm::dvec2 start = PixelOf({-1, 0, 2});
  const v1::SpawnIntent thrown = input.Aim({start, start - glm::dvec2{150, 0}}).value().intent.spawn();
  ExpectNear(thrown.position(), {-1, 0, 2});
  ExpectNear(thrown.velocity(), {8, 0, 0});
  EXPECT_TRUE(input.Aim({start, start}).value().intent.has_spawn());
  EXPECT_TRUE(input.Aim({{405, 300}, {405, 400}}).value().intent.has_strike());
}

TEST_F(PlayerInputTest, APullThatStartsAboveTheHorizonAimsLikeAnyOther) {
  const Shot shot = HandFor("spawns {max_speed: 8}").Aim({{400, -200}, {400, -50}}).value();
  ExpectNear(shot.intent.spawn().velocity(), {0, 0, -8});
  EXPECT_LT(shot.to.z, -1);
}

TEST_F(PlayerInputTest, AStrikeKeepsToItsPlaneAndLandsWhereTheSpinSays) {
  const Pull pull{{400, 300}, {400, 540}};
  ExpectNear(HandFor("strikes {max_impulse: 6 plane: [0, 0, 3]}").Aim(pull).value().intent.strike().impulse(),
             {0, 6, 0});
  PlayerInput input = HandFor("strikes {max_impulse: 6 plane: [0, -1, 0] max_offset: 0.5}");
  input.spin = {0.6, -0.8};
  ExpectNear(input.Aim(pull).value().intent.strike().offset(), {0.03, -0.04, 0});
  // Struck to the right, the ball has its right side towards the camera.
  ExpectNear(input.Aim({{400, 300}, {300, 300}}).value().intent.strike().offset(), {0, -0.04, 0.03});
}

TEST_F(PlayerInputTest, AStrikeWithinAPlaneIsSoftAtHalfAPull) {
  const PlayerInput input = HandFor("strikes {max_impulse: 8 plane: [0, 1, 0]}");
  const Shot shot = input.Aim({{400, 300}, {280, 300}}).value();
  ExpectNear(shot.intent.strike().impulse(), {2, 0, 0});
  EXPECT_TRUE(shot.has_sight_line);
}

TEST_F(PlayerInputTest, APreviewTakesThePlaceOfTheSightLineAndEndsWithTheBallsThatTheStruckOneHits) {
  const PlayerInput input = HandFor("strikes {max_impulse: 8 plane: [0, 1, 0]}");
  Shot shot = input.Aim({{400, 300}, {280, 300}}).value();
  shot.courses = {{1, 0.1, 0, {{0, 0, 0}, {1, 0, 0}, {1, 0, 2}}},
                  {2, 0.1, 1, {{1, 0, 0}, {3, 0, 0}}},
                  {3, 0.1, 2, {{3, 0, 0}, {9, 0, 0}}}};
  std::vector<Stroke> strokes;
  AppendShot(shot, input.camera, 100, strokes);
  const auto count_to = [&](const Vec3& end) {
    return std::ranges::count(strokes, end, [](const Stroke& stroke) { return stroke.to.position; });
  };
  EXPECT_EQ(count_to({1, 0, 2}), 1);
  EXPECT_EQ(count_to({3, 0, 0}), 1);
  for (const Stroke& stroke : strokes) EXPECT_LT(stroke.to.position.x, 4);
}

TEST_F(PlayerInputTest, ADragPlacesTheBallThatItStartsOnAndAPullFromElsewhereStrikes) {
  const PlayerInput input =
      HandFor("strikes {max_impulse: 6} places {region {min: [-1, 0, -3] max: [1, 0, 3]}}");
  const v1::PlaceIntent placed = input.Aim({PixelOf(Vec3{0}), PixelOf({2, 0, 2})}).value().intent.place();
  EXPECT_EQ(placed.particle(), 7);
  ExpectNear(placed.position(), {1, 0, 2});
  EXPECT_TRUE(input.Aim({{100, 100}, {100, 200}}).value().intent.has_strike());
}

TEST_F(PlayerInputTest, ThePointerLeavesABoundColliderAlone) {
  EXPECT_FALSE(
      HandFor("colliders {name: 'bat' max_speed: 1} bindings {press {drive {to: 1}}}").Move({400, 300}));
}

TEST(UsableRights, LeavesOutWhatIsOffAndHelpFollows) {
  const auto seat = FromText<v1::Seat>(R"(name: "a" colliders {name: "bat" max_speed: 1} strikes {} places {}
      bindings {label: "Jump" keys: ["z", "left shift"] press {message: "j"}}
      bindings {keys: ["up", "left", "down", "right", "w", "a", "s", "d"] stick {}})");
  const auto standing = FromText<v1::Standing>("seats {name: 'a' rights {place: false move: false}}");
  EXPECT_EQ(HelpFor(UsableRights(seat, standing, true)),
            "Pull back and let go to strike  ·  Jump: Z or Left Shift  ·  Steer: Arrows or WASD");
  EXPECT_EQ(UsableRights(seat, {}, false).strikes_size(), 0);
  EXPECT_EQ(UsableRights(seat, {}, false).colliders_size(), 1);
}

}  // namespace
}  // namespace carom::viewer
