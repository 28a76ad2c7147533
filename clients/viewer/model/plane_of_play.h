// Where a click spawns under a plane lock, which gives a direction but no level.
#pragma once

#include <optional>
#include <span>

#include "carom/v1/state.pb.h"
#include "clients/viewer/model/render_scene.h"

namespace carom::viewer {

struct Plane {
  Vec3 normal{0, 1, 0};  // Of unit length.
  double level = 0;      // From the origin, along the normal.

  // Where the ray meets the plane. If it never does, the plane's nearest point to `depth` along the ray.
  [[nodiscard]] Vec3 PointUnder(const Ray& ray, double depth) const;
};

// At the median level of the balls, or else of where they come from, or else of the colliders. Nothing
// without a plane lock.
[[nodiscard]] std::optional<Plane> PlaneOfPlay(const v1::Setting& setting, const RenderScene& scene,
                                               std::span<const Ball> balls);

}  // namespace carom::viewer
