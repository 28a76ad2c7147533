#include "clients/viewer/model/camera_director.h"

#include "tests/viewer/from_text.h"
#include "tests/viewer/matchers.h"

namespace carom::viewer {
namespace {

using test::FromText;

class CameraDirectorTest : public testing::Test {
 protected:
  void Open(const std::string& setting) {
    setting_ = FromText<v1::Setting>(setting);
    scene_ = RenderSceneBuilder(nullptr).Build(setting_);
    director_.Cut(subject(), camera_);
  }

  void Pass(double seconds) { director_.Update(subject(), seconds, camera_); }

  [[nodiscard]] CameraDirector::Subject subject() const {
    const auto group_of = [](std::size_t index) { return index == 0 ? "others" : "own"; };
    return {setting_, scene_, balls_, group_of, nullptr, viewport_};
  }

  v1::Setting setting_;
  RenderScene scene_;
  std::vector<Ball> balls_;
  Viewport viewport_{800, 600};
  Camera camera_;
  CameraDirector director_;
};

TEST_F(CameraDirectorTest, EasesToAChangedCameraAndOtherwiseLeavesTheUserAlone) {
  Open("camera {position: [0, 0, 10]}");
  camera_.Zoom(1);
  Pass(1);
  EXPECT_THAT(camera_.eye(), IsAt(0, 0, 10 / 1.12));
  setting_ = FromText<v1::Setting>("camera {position: [4, 0, 10] target: [4, 0, 0]}");
  Pass(CameraDirector::kEaseSeconds / 2);
  EXPECT_THAT(camera_.target(), IsAt(2, 0, 0));
  Pass(CameraDirector::kEaseSeconds);
  EXPECT_THAT(camera_.eye(), IsAt(4, 0, 10));
}

TEST_F(CameraDirectorTest, FollowsTheFirstBallOfItsGroup) {
  balls_ = {{.id = 1}, {.id = 3}, {.id = 2, .position = {1, 0, 0}}};
  Open("camera {position: [0, 2, 5] follow: 'own'}");
  EXPECT_THAT(camera_.eye(), IsAt(1, 2, 5));
  balls_[2].position = {7, 0, 0};
  Pass(10);
  EXPECT_THAT(camera_.eye(), IsAt(7, 2, 5));
}

TEST_F(CameraDirectorTest, AGamesCloseUpIsNotWidenedAndBacksOffInANarrowWindow) {
  Open("seats {} colliders {collider {box {half_extents: [15, 1, 1]}}} camera {position: [0, 0, 12]}");
  EXPECT_DOUBLE_EQ(camera_.FocalLength(viewport_), 750);
  viewport_ = {300, 600};
  Pass(0);
  EXPECT_THAT(camera_.eye(), IsAt(0, 0, 24));
}

TEST_F(CameraDirectorTest, TheSceneIsFramedInWhatTheScoreboardLeaves) {
  Open("camera {position: [0, 0, 10]}");
  CameraDirector::Subject covered = subject();
  covered.covered_above = 100;
  director_.Cut(covered, camera_);
  EXPECT_NEAR(camera_.PixelOf({0, 4, 0}, viewport_).value().y, 100, 1e-9);
  EXPECT_NEAR(camera_.PixelOf({0, 0, 0}, viewport_).value().y, 350, 1e-9);
}

TEST_F(CameraDirectorTest, AFountainOverAPlaneIsSeenFromItsTopToWhereItLands) {
  Open(R"(gravity: [0, -10, 0] colliders {collider {plane {}}}
          emitters {emitter {particle {position: [0, 0.1, 0] speed: 10} direction: [0, 1, 0] cone: 15}})");
  for (const Vec3& point : {Vec3{0, 5, 0}, Vec3{5, 0, 0}, Vec3{-5, 0, 0}})
    EXPECT_TRUE(camera_.PixelOf(point, viewport_));
  EXPECT_LT(camera_.distance(), 40);
}

}  // namespace
}  // namespace carom::viewer
