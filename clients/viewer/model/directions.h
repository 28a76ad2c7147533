// What a player means by right, forward and up.
#pragma once

#include "carom/v1/state.pb.h"
#include "clients/viewer/model/camera.h"

namespace carom::viewer {

// The normal of `plane` that points against gravity, or else towards the camera. If `plane` is zero, straight
// against gravity, or else towards the camera. It has unit length.
[[nodiscard]] Vec3 UpOf(const v1::Setting& setting, const Camera& camera, const Vec3& plane);

// The directions within a plane that the camera sees as right and as up, or away. All have unit length.
[[nodiscard]] glm::dmat2x3 AxesAsSeen(const Camera& camera, const Vec3& normal);

}  // namespace carom::viewer
