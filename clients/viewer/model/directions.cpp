#include "clients/viewer/model/directions.h"

#include <cmath>

#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

constexpr double kLeastCosine = 1e-3;  // Below this, two directions count as being at right angles.

// The one of the two normals on whose side the camera is or, edge on, that it sees as up.
Vec3 TowardsCamera(const Camera& camera, const Vec3& normal) {
  const Vec3 seen = normal * camera.Axes();
  return (std::abs(seen.z) > kLeastCosine ? seen.z : seen.y) < 0 ? -normal : normal;
}

}  // namespace

Vec3 UpOf(const v1::Setting& setting, const Camera& camera, const Vec3& plane) {
  const Vec3 gravity = FromWire(setting.gravity());
  if (plane == Vec3{0}) return gravity == Vec3{0} ? camera.Axes()[2] : -glm::normalize(gravity);
  const Vec3 normal = glm::normalize(plane);
  const double along = glm::dot(normal, gravity);
  if (std::abs(along) <= kLeastCosine * glm::length(gravity)) return TowardsCamera(camera, normal);
  return along > 0 ? -normal : normal;
}

glm::dmat2x3 AxesAsSeen(const Camera& camera, const Vec3& normal) {
  const Vec3 facing = TowardsCamera(camera, normal);
  const Vec3 across = glm::cross(facing, camera.Axes()[0]);
  const Vec3 forward = glm::length(across) > kLeastCosine ? glm::normalize(across) : camera.Axes()[1];
  return {glm::cross(forward, facing), forward};
}

}  // namespace carom::viewer
