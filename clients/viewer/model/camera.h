// A perspective camera that orbits a target, with y up.
#pragma once

#include <optional>
#include <span>

#include "clients/viewer/model/space.h"

namespace carom::viewer {

// In pixels, from the top left corner.
struct Viewport {
  double width = 1;
  double height = 1;
  // Covered by the panel. The target appears in the middle of what is left.
  double left_inset = 0;
};

class Camera {
 public:
  // Looks at `points` from above and to one side, from as near as shows them all. There must be some.
  [[nodiscard]] static Camera Framing(std::span<const Vec3> points, const Viewport& viewport);

  // Stands at `eye`, which must differ from `target`. The lens widens until it takes in `points`, unless
  // no reasonable lens would: then the view is taken for a close-up.
  [[nodiscard]] static Camera LookingAt(const Vec3& eye, const Vec3& target, std::span<const Vec3> points,
                                        const Viewport& viewport);

  // Stands at `eye` with the usual lens, or farther back if the view is higher than it is wide.
  [[nodiscard]] static Camera CloseUp(const Vec3& eye, const Vec3& target, const Viewport& viewport);

  // Part of the way from one camera to another, turning the shorter way. `share` runs from 0 to 1.
  [[nodiscard]] static Camera Between(const Camera& from, const Camera& to, double share);

  // The scene turns with a pointer that moves by `pixels`.
  void Orbit(const glm::dvec2& pixels, const Viewport& viewport);
  // The target's point of the scene stays under a pointer that moves by `pixels`.
  void Pan(const glm::dvec2& pixels, const Viewport& viewport);
  // Positive steps move towards the target.
  void Zoom(double steps);
  // The eye moves along.
  void MoveTarget(const Vec3& target) { target_ = target; }
  // Takes in this many times as much, from the same place.
  void WidenLens(double factor) { lens_ *= factor; }

  bool operator==(const Camera&) const = default;

  [[nodiscard]] Vec3 eye() const { return target_ + distance_ * Axes()[2]; }
  [[nodiscard]] const Vec3& target() const { return target_; }
  [[nodiscard]] double distance() const { return distance_; }

  // Columns: right, up and backward.
  [[nodiscard]] glm::dmat3 Axes() const;
  // The size in pixels of one metre, seen from one metre away.
  [[nodiscard]] double FocalLength(const Viewport& viewport) const;
  // Takes a point relative to the eye to clip space. Sees at least as far as `reach`.
  [[nodiscard]] glm::dmat4 ViewProjection(const Viewport& viewport, double reach) const;
  // From the eye, with a direction of unit length.
  [[nodiscard]] Ray RayThrough(const glm::dvec2& pixel, const Viewport& viewport) const;
  // Where a point appears, if it is in view.
  [[nodiscard]] std::optional<glm::dvec2> PixelOf(const Vec3& point, const Viewport& viewport) const;

  // The tangent of half the vertical field of view that would just show `points`; infinite if none does.
  [[nodiscard]] double LensToShow(std::span<const Vec3> points, const Viewport& viewport) const;

 private:
  Vec3 target_{0};
  double distance_ = 10;
  double yaw_ = 0.55;    // Radians about y; at zero the eye is on the +z side.
  double pitch_ = 0.38;  // Radians above the level.
  double lens_ = 0.4;    // The tangent of half the vertical field of view.
};

}  // namespace carom::viewer
