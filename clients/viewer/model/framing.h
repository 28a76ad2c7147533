// Where the camera starts.
#pragma once

#include <span>

#include "clients/viewer/model/camera.h"
#include "clients/viewer/model/render_scene.h"

namespace carom::v1 {
class Camera;
class Seat;
}  // namespace carom::v1

namespace carom::viewer {

// Points around what is worth looking at: the colliders, the cell of periodic space, and the balls that have
// not strayed far from them. There always are some.
[[nodiscard]] std::vector<Vec3> PointsToFrame(const RenderScene& scene, std::span<const Ball> balls);

// The seat's camera, or else the scene's, which may be empty. `seat` may be null.
[[nodiscard]] const v1::Camera& GivenCamera(const v1::Setting& setting, const v1::Seat* seat);

// The seat's camera, or else the scene's, or else one that frames the subject. `seat` may be null.
[[nodiscard]] Camera OpeningCamera(const v1::Setting& setting, const RenderScene& scene,
                                   std::span<const Ball> balls, const Viewport& viewport,
                                   const v1::Seat* seat = nullptr);

}  // namespace carom::viewer
