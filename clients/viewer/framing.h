// Where the camera starts.
#pragma once

#include <span>

#include "clients/viewer/camera.h"
#include "clients/viewer/scenery.h"

namespace carom::viewer {

// Points around what is worth looking at: the colliders, and the balls that have not strayed far from them.
// There always are some.
[[nodiscard]] std::vector<Vec3> Subject(const Scenery& scenery, std::span<const Ball> balls);

// The scene's own camera if it has one, and otherwise one that frames the subject.
[[nodiscard]] Camera OpeningCamera(const v1::Setting& setting, const Scenery& scenery,
                                   std::span<const Ball> balls, const Viewport& viewport);

}  // namespace carom::viewer
