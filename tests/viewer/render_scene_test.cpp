// Placing colliders, cutting them away, and pointing at them.
#include "clients/viewer/model/render_scene.h"

#include <google/protobuf/text_format.h>

#include <glm/gtc/quaternion.hpp>

#include "carom/v1/state.pb.h"
#include "clients/viewer/model/framing.h"
#include "clients/viewer/model/gizmos.h"
#include "clients/viewer/model/picking.h"
#include "clients/viewer/model/tessellation.h"
#include "tests/viewer/matchers.h"

namespace carom::viewer {
namespace {

v1::Setting SettingOf(const std::vector<std::string>& colliders) {
  v1::Setting setting;
  for (const std::string& text : colliders) {
    v1::PlacedCollider& placed = *setting.add_colliders();
    placed.set_id(setting.colliders_size());
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, placed.mutable_collider()));
  }
  return setting;
}

// Every mesh is a cube of half-extent 1.
RenderScene SceneryOf(const std::vector<std::string>& colliders) {
  return RenderSceneBuilder([](const std::string&, const Smoothing&) { return TessellateCube(); })
      .Build(SettingOf(colliders));
}

std::vector<Ball> BallsAt(const std::vector<Vec3>& positions) {
  std::vector<Ball> balls;
  balls.reserve(positions.size());
  for (const Vec3& position : positions) balls.push_back({.position = position, .radius = 0.1});
  return balls;
}

TEST(RenderScene, ScalesThenTurnsAboutXThenYThenZThenMoves) {
  const RenderScene scene =
      SceneryOf({"mesh {hash: 'a'} scale: [-2, 3, 4] rotation: [90, 90, 180] position: [10, 0, 0]"});
  // (1, 1, 1) -> (-2, 3, 4) -> (-2, -4, 3) -> (3, -4, 2) -> (-3, 4, 2).
  EXPECT_THAT(scene.objects[0].PointToWorld(Vec3{1}), IsAt(7, 4, 2));
  EXPECT_THAT(scene.objects[0].PointToLocal({7, 4, 2}), IsAt(1, 1, 1));
  EXPECT_THAT(scene.bounds.min, IsAt(7, -4, -2));
}

TEST(RenderScene, AMotionTakesThePlaceOfThePoseButNotOfTheShape) {
  const RenderScene placed =
      SceneryOf({"box {half_extents: [3, 1, 1]} position: [9, 9, 9] rotation: [0, 45, 0]",
                 "sphere {radius: 1} position: [0, 0, -5]", "plane {normal: [1, 0, 0]}"});
  const glm::dquat quarter = glm::angleAxis(glm::radians(90.0), Vec3{0, 0, 1});
  const RenderScene moved =
      Moved(placed, std::vector<client::MovingCollider>{{1, {1, 0, 0}, quarter}, {3, Vec3{0}, quarter}});
  EXPECT_THAT(moved.bounds.max, IsAt(2, 3, 1));
  EXPECT_THAT(moved.bounds.min, IsAt(-1, -3, -6));
  EXPECT_TRUE(moved.objects[0].turned);
  EXPECT_FALSE(moved.objects[1].turned);
  EXPECT_THAT(moved.objects[2].rotation[1], IsAt(0, 1, 0));
}

TEST(Sensors, AreAlwaysGlassAndLetAClickThrough) {
  const RenderScene scene = SceneryOf({"box {half_extents: [1, 1, 1]} sensor: true"});
  Cutaway cutaway;
  cutaway.style = WallStyle::kSolid;
  EXPECT_EQ(cutaway.GlassFaces(scene.objects[0], {0, 0, 9}), Faces::kBoth);
  EXPECT_THAT(PlaceAlong({{0, 0, 9}}, 9, 0.1, scene, cutaway), IsAt(0, 0, 0));
}

TEST(Sensors, AreLabelledWithTheirCounts) {
  const RenderScene scene =
      SceneryOf({"sphere {radius: 1}", "sphere {radius: 1} sensor: true name: 'goal' position: [4, 0, 0]",
                 "plane {} sensor: true absorb: true"});
  const std::vector<Label> labels = SensorLabels(scene, {{2, {7, 3}}, {3, {12, 0}}});
  EXPECT_THAT(labels,
              testing::ElementsAre(testing::FieldsAre(IsAt(4, 1, 0), "goal\n3 inside, 7 entered", "3"),
                                   testing::FieldsAre(IsAt(0, 0, 0), "12 absorbed", "12")));
}

TEST(Emitters, ShowTheirConeAndAreInTheOpeningView) {
  v1::Setting setting = SettingOf({"sphere {radius: 1}"});
  ASSERT_TRUE(google::protobuf::TextFormat::MergeFromString(
      "emitters {emitter {particle {position: [0, 5, 0] speed: 1} direction: [3, 0, 0] cone: 60}}",
      &setting));
  std::vector<Stroke> strokes;
  AppendGizmos(setting, 2, strokes);
  Bounds drawn;
  for (const Stroke& stroke : strokes) drawn.Add(stroke.to.position);
  EXPECT_THAT(drawn.max, IsAt(2, 5 + std::sqrt(3), std::sqrt(3)));

  const Viewport viewport{800, 600};
  const Camera camera = OpeningCamera(setting, SceneryOf({"sphere {radius: 1}"}), {}, viewport);
  const std::optional<glm::dvec2> pixel = camera.PixelOf({0, 5, 0}, viewport);
  ASSERT_TRUE(pixel);
  EXPECT_THAT(camera.RayThrough(*pixel, viewport).direction,
              IsWithin(1e-9, glm::normalize(Vec3{0, 5, 0} - camera.eye())));
  EXPECT_FALSE(camera.PixelOf(2.0 * camera.eye() - camera.target(), viewport));
}

TEST(RenderScene, SizesEachPrimitive) {
  EXPECT_THAT(SceneryOf({"box {half_extents: [1, 2, 3]}"}).bounds.max, IsAt(1, 2, 3));
  EXPECT_THAT(SceneryOf({"sphere {radius: 2}"}).bounds.max, IsAt(2, 2, 2));
  EXPECT_THAT(SceneryOf({"capsule {radius: 2 half_height: 3}"}).bounds.max, IsAt(2, 5, 2));
  EXPECT_THAT(SceneryOf({"cylinder {radius: 2 half_height: 3}"}).bounds.max, IsAt(2, 3, 2));
}

TEST(RenderScene, TurnsAPlanesNormal) {
  EXPECT_THAT(SceneryOf({"plane {normal: [0, -5, 0]}"}).objects[0].rotation[1], IsAt(0, -1, 0));
  EXPECT_THAT(SceneryOf({"plane {normal: [3, 0, 4]} rotation: [0, 0, 90]"}).objects[0].rotation[1],
              IsAt(0, 0.6, 0.8));
}

TEST(RenderScene, FetchesAMeshOnceWhileItIsInUse) {
  int fetches = 0;
  RenderSceneBuilder builder([&](const std::string&, const Smoothing&) {
    ++fetches;
    return TessellateCube();
  });
  const v1::Setting setting = SettingOf({"mesh {hash: 'a'}", "mesh {hash: 'a'}", "mesh {hash: 'b'}"});
  RenderScene scene = builder.Build(setting);
  scene = builder.Build(setting);
  EXPECT_EQ(fetches, 2);
  const std::weak_ptr<const Surface> surface = scene.objects[0].surface;
  scene = {};
  EXPECT_TRUE(surface.expired());
}

TEST(Cutaway, OpensACaveButNotAStatue) {
  const RenderScene scene = SceneryOf({"mesh {hash: 'a'} scale: [-10, 10, 10]", "mesh {hash: 'a'}"});
  const Vec3 eye{0, 0, 50};
  Cutaway cutaway;
  cutaway.Classify(scene, BallsAt({{5, 0, 0}, {0, 1.1, 0}, {0, 99, 0}, {0, 98, 0}, {0, 97, 0}}));
  EXPECT_EQ(cutaway.GlassFaces(scene.objects[0], eye), Faces::kFront);
  EXPECT_EQ(cutaway.GlassFaces(scene.objects[1], eye), Faces::kNone);

  cutaway.Classify(scene, BallsAt({{0, 99, 0}}));
  EXPECT_EQ(cutaway.GlassFaces(scene.objects[0], eye), Faces::kFront);
  cutaway.style = WallStyle::kSolid;
  EXPECT_EQ(cutaway.GlassFaces(scene.objects[0], eye), Faces::kNone);
  cutaway.style = WallStyle::kCutAway;
  EXPECT_EQ(cutaway.GlassFaces(scene.objects[1], eye), Faces::kFront);
}

TEST(Cutaway, AFlatWallIsGlassOnlyBetweenTheEyeAndTheBalls) {
  const RenderScene scene =
      SceneryOf({"plane {}", "box {half_extents: [9, 1, 9]}", "box {half_extents: [1, 1, 1]}"});
  Cutaway cutaway;
  const auto glass = [&](double eye_height) {
    std::vector<bool> found;
    found.reserve(scene.objects.size());
    for (const SceneObject& object : scene.objects)
      found.push_back(cutaway.GlassFaces(object, {0, eye_height, 30}) == Faces::kBoth);
    return found;
  };
  cutaway.Classify(scene, BallsAt({{0, 3, 0}, {1, 4, 0}}));
  EXPECT_THAT(glass(20), testing::ElementsAre(false, false, false));
  EXPECT_THAT(glass(-20), testing::ElementsAre(true, true, false));
  cutaway.Classify(scene, BallsAt({{0, 3, 0}, {1, -4, 0}}));
  EXPECT_THAT(glass(-20), testing::ElementsAre(false, false, false));
}

Vec3 Place(const std::vector<std::string>& colliders, double depth, double radius = 0.5) {
  return PlaceAlong({{0, 0, 50}, {0, 0, -1}}, depth, radius, SceneryOf(colliders), {});
}

TEST(Picking, KeepsItsDepthInTheOpen) {
  EXPECT_THAT(Place({"sphere {radius: 1} position: [5, 0, 0]"}, 48), IsAt(0, 0, 2));
}

TEST(Picking, StopsThreeRadiiBeforeAnOpaqueWall) {
  EXPECT_THAT(Place({"box {half_extents: [4, 4, 4]}"}, 50), IsAt(0, 0, 5.5));
  EXPECT_THAT(Place({"mesh {hash: 'a'} scale: [-2, 3, 7]"}, 50), IsAt(0, 0, 8.5));
  EXPECT_THAT(Place({"plane {normal: [0, 4, 3]}"}, 80), IsAt(0, 0, 1.5 / 0.6));
}

TEST(Picking, GoesThroughGlassIntoAContainer) {
  const std::string room = "box {half_extents: [4, 4, 4]} hollow: true";
  EXPECT_THAT(Place({room}, 10), IsAt(0, 0, 2.5));
  EXPECT_THAT(Place({room}, 49), IsAt(0, 0, 1));
  EXPECT_THAT(Place({room}, 90), IsAt(0, 0, -2.5));
  EXPECT_THAT(Place({room}, 90, 3), IsAt(0, 0, 0));
}

Bounds SubjectBounds(const RenderScene& scene, const std::vector<Ball>& balls) {
  Bounds bounds;
  for (const Vec3& point : PointsToFrame(scene, balls)) bounds.Add(point);
  return bounds;
}

TEST(Framing, TakesInNearbyBallsButNotStrays) {
  const Bounds subject = SubjectBounds(SceneryOf({"sphere {radius: 1}"}), BallsAt({{0, 3, 0}, {0, -1e4, 0}}));
  EXPECT_THAT(subject.min, IsAt(-1, -1, -1));
  EXPECT_THAT(subject.max, IsAt(1, 3.1, 1));
}

TEST(Framing, ShowsTheGroundUnderABallAndSomethingOfNothing) {
  const Bounds subject = SubjectBounds(SceneryOf({"plane {}"}), BallsAt({{100, 10, 0}}));
  EXPECT_THAT(subject.min, IsAt(99.2, 0, -0.8));
  EXPECT_THAT(subject.max, IsAt(100.8, 10.8, 0.8));
  EXPECT_THAT(SubjectBounds({}, {}).max, IsAt(5, 5, 5));
}

TEST(RenderScene, PeriodicSpaceIsOutlinedAndFramedAndWrapsAMovingCollider) {
  v1::Setting setting = SettingOf({"sphere {radius: 1}"});
  for (const double size : {10.0, 0.0, 6.0}) setting.add_periodic(size);
  const RenderScene scene = RenderSceneBuilder({}).Build(setting);
  std::vector<Stroke> strokes;
  AppendCellOutline(scene, 1, strokes);
  EXPECT_EQ(strokes.size(), 12);
  Bounds framed;
  for (const Vec3& point : PointsToFrame(scene, {})) framed.Add(point);
  EXPECT_THAT(framed.max, IsAt(5, 1, 3));
  EXPECT_THAT(Moved(scene, std::vector<client::MovingCollider>{{1, {27, 27, -4}}}).objects[0].position,
              IsAt(-3, 27, 2));
}

TEST(RenderScene, AMeshHasASurfaceForEachWayOfSmoothingIt) {
  std::vector<double> asked;
  const RenderScene scene = RenderSceneBuilder([&](const std::string&, const Smoothing& smoothing) {
                              asked.push_back(smoothing.degrees);
                              return TessellateCube();
                            })
                                .Build(SettingOf({"mesh {hash: 'a'}", "mesh {hash: 'a' smooth: 50}",
                                                  "mesh {hash: 'a' smooth: 50} scale: [2, 2, 2]"}));
  EXPECT_THAT(asked, testing::ElementsAre(0, 50));
}

TEST(Cutaway, AShieldIsSolidAgainOnceTheBallHasGoneBy) {
  const RenderScene scene = SceneryOf({"box {half_extents: [0.4, 0.4, 0.05]}"});
  Cutaway cutaway;
  const auto faces_with = [&](const std::vector<Ball>& balls) {
    cutaway.Classify(scene, balls);
    return cutaway.GlassFaces(scene.objects[0], {0, 0, 9});
  };
  ASSERT_EQ(faces_with(BallsAt({{0, 0, -1}})), Faces::kBoth);
  EXPECT_EQ(faces_with(BallsAt({{0, -2, -3}})), Faces::kNone);
  ASSERT_EQ(faces_with(BallsAt({{0, 0, -1}})), Faces::kBoth);
  EXPECT_EQ(faces_with({}), Faces::kNone);
}

}  // namespace
}  // namespace carom::viewer
