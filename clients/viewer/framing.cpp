#include "clients/viewer/framing.h"

#include <algorithm>

#include "carom/v1/state.pb.h"
#include "clients/viewer/wire.h"

namespace carom::viewer {
namespace {

constexpr double kStrayDistance = 4;   // In radii of the colliders' bounds.
constexpr double kRoomAroundBall = 8;  // In its radii, where there is nothing else to go by.
constexpr double kEmptySceneRadius = 5;

}  // namespace

Bounds Subject(const Scenery& scenery, std::span<const Ball> balls) {
  Bounds subject = scenery.bounds;
  if (!subject.empty()) {
    const Vec3 centre = subject.centre();
    const double limit = kStrayDistance * subject.radius();
    for (const Ball& ball : balls) {
      if (glm::distance(ball.position, centre) < limit) subject.Add(ball.position, ball.radius);
    }
    return subject;
  }

  for (const Ball& ball : balls) subject.Add(ball.position, kRoomAroundBall * ball.radius);
  if (subject.empty()) subject.Add(Vec3{0}, kEmptySceneRadius);
  // All that is left are planes. Each is shown where it comes nearest to the balls.
  const Vec3 centre = subject.centre();
  for (const Prop& plane : scenery.props) {
    subject.Add(plane.PointToWorld(plane.PointToLocal(centre) * Vec3{1, 0, 1}));
  }
  return subject;
}

Camera OpeningCamera(const v1::Setting& setting, const Scenery& scenery, std::span<const Ball> balls,
                     const Viewport& viewport) {
  const Vec3 eye = FromWire(setting.camera().position());
  const Vec3 target = FromWire(setting.camera().target());
  if (eye == target) return Camera::Framing(Subject(scenery, balls), viewport);
  return Camera::LookingAt(eye, target, scenery.bounds, viewport);
}

}  // namespace carom::viewer
