#include "clients/viewer/model/framing.h"

#include <algorithm>

#include "carom/v1/state.pb.h"
#include "clients/viewer/model/plume.h"
#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

constexpr double kStrayDistance = 4;   // In radii of the colliders' bounds.
constexpr double kRoomAroundBall = 8;  // In its radii, where there is nothing else to go by.
constexpr double kEmptySceneRadius = 5;
constexpr double kDefaultRadius = 0.05;  // Of a Spawn.
// Vertices frame a round shape more closely than its box does. Past this many, boxes are used for speed.
constexpr std::size_t kMaxVertices = 500'000;
constexpr double kRoomAroundPlume = 0.05;    // In its radii, for the balls to bounce and roll in.
constexpr double kPlumeStrayDistance = 1.5;  // In radii of the room around the plumes.
// A game's camera is meant to show the whole table if a lens this wide does so in a wide window.
constexpr double kWholeTableLens = 0.55;
constexpr Viewport kWideWindow{16, 9};

void AppendCorners(const Bounds& bounds, std::vector<Vec3>& points) {
  for (int i = 0; i < Bounds::kCorners && !bounds.empty(); ++i) points.push_back(bounds.Corner(i));
}

std::vector<Vec3> PointsAround(const RenderScene& scene) {
  std::vector<Vec3> points;
  AppendCorners(scene.cell, points);
  for (const SceneObject& object : scene.objects) {
    const Surface& surface = *object.surface;
    if (object.kind == SceneObject::Kind::kPlane || (object.hidden && object.sensor)) continue;
    if (surface.vertices.empty() || points.size() + surface.vertices.size() > kMaxVertices) {
      AppendCorners(object.bounds, points);
      continue;
    }
    for (const Surface::Vertex& vertex : surface.vertices) {
      points.push_back(object.PointToWorld(surface.origin + Vec3{vertex.position}));
    }
  }
  return points;
}

// The room to frame in a scene with no colliders but planes. Each plane is shown where it comes nearest to
// the balls.
Bounds RoomAround(std::span<const Ball> balls, std::span<const SceneObject> planes) {
  Bounds room;
  for (const Ball& ball : balls) room.Add(ball.position, kRoomAroundBall * ball.radius);
  if (room.empty()) room.Add(Vec3{0}, kEmptySceneRadius);
  const Vec3 centre = room.centre();
  for (const SceneObject& plane : planes)
    room.Add(plane.PointToWorld(plane.PointToLocal(centre) * Vec3{1, 0, 1}));
  return room;
}

// Balls from an emitter roll away for ever, so where they fly counts for more than where they are.
std::vector<Vec3> PointsAroundPlumes(const v1::Setting& setting, std::span<const SceneObject> planes,
                                     std::span<const Ball> balls) {
  Bounds room;
  for (const v1::PlacedEmitter& placed : setting.emitters())
    room.Add(PlumeOf(placed.emitter(), setting, planes));
  const double margin = kRoomAroundPlume * room.radius();
  room = {room.min - margin, room.max + margin};
  std::vector<Ball> near;
  std::ranges::copy_if(balls, std::back_inserter(near), [&](const Ball& ball) {
    return glm::distance(ball.position, room.centre()) <= kPlumeStrayDistance * room.radius() + ball.radius;
  });
  if (!near.empty()) room.Add(RoomAround(near, planes));
  std::vector<Vec3> points;
  AppendCorners(room, points);
  return points;
}

Camera CameraAt(const Vec3& eye, const Vec3& target, bool follows, bool is_game, const RenderScene& scene,
                const Viewport& viewport) {
  const Camera close_up = Camera::CloseUp(eye, target, viewport);
  if (follows) return close_up;
  const std::vector<Vec3> points = PointsAround(scene);
  const bool shows_all =
      !is_game ||
      Camera::LookingAt(eye, target, {}, kWideWindow).LensToShow(points, kWideWindow) <= kWholeTableLens;
  return shows_all ? Camera::LookingAt(eye, target, points, viewport) : close_up;
}

}  // namespace

std::vector<Vec3> PointsToFrame(const RenderScene& scene, std::span<const Ball> balls) {
  std::vector<Vec3> points = PointsAround(scene);
  if (points.empty()) {
    AppendCorners(RoomAround(balls, scene.objects), points);
    return points;
  }
  const Vec3 centre = scene.bounds.centre();
  const double limit = kStrayDistance * scene.bounds.radius();
  Bounds outside;
  for (const Ball& ball : balls) {
    if (scene.bounds.Contains(ball.position) || glm::distance(ball.position, centre) > limit) continue;
    outside.Add(ball.position, ball.radius);
  }
  AppendCorners(outside, points);
  return points;
}

const v1::Camera& GivenCamera(const v1::Setting& setting, const v1::Seat* seat) {
  return seat != nullptr && seat->has_camera() ? seat->camera() : setting.camera();
}

Camera OpeningCamera(const v1::Setting& setting, const RenderScene& scene, std::span<const Ball> balls,
                     const Viewport& viewport, const v1::Seat* seat) {
  const v1::Camera& given = GivenCamera(setting, seat);
  const Vec3 eye = FromWire(given.position());
  const Vec3 target = FromWire(given.target());
  if (eye != target)
    return CameraAt(eye, target, !given.follow().empty(), !setting.seats().empty(), scene, viewport);
  // An emitter counts as a ball that fills its box.
  std::vector<Ball> sources(balls.begin(), balls.end());
  for (const v1::PlacedEmitter& placed : setting.emitters()) {
    const v1::Spawn& spawn = placed.emitter().particle();
    sources.push_back({.position = FromWire(spawn.position()),
                       .radius = (spawn.has_radius() ? spawn.radius() : kDefaultRadius) +
                                 glm::length(FromWire(spawn.spread()))});
  }
  if (scene.bounds.empty() && !setting.emitters().empty())
    return Camera::Framing(PointsAroundPlumes(setting, scene.objects, sources), viewport);
  return Camera::Framing(PointsToFrame(scene, sources), viewport);
}

}  // namespace carom::viewer
