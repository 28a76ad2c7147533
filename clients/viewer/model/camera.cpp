#include "clients/viewer/model/camera.h"

#include <algorithm>
#include <cmath>
#include <glm/ext/matrix_clip_space.hpp>
#include <numbers>

namespace carom::viewer {
namespace {

constexpr double kMaxPitch = std::numbers::pi / 2;
constexpr double kMinDistance = 1e-6;  // The smallest radius that a particle has.
constexpr double kMaxDistance = 1e9;   // Well outside the largest world.
constexpr double kZoomPerStep = 1.12;
constexpr double kMargin = 1.08;     // Leaves some room around what is framed.
constexpr double kWidestLens = 1.2;  // 100 degrees; beyond it, spheres near the edge look like eggs.
// Of the distance to the target. Nearer costs depth resolution; farther cuts into walls when inside.
constexpr double kNearShare = 0.01;

// The free part of the viewport's width, over its height.
double Aspect(const Viewport& viewport) {
  return std::max(viewport.width - viewport.left_inset, 1.0) / viewport.height;
}

// How far from the line of sight a point is, in camera axes, with the width scaled to the height.
double Offset(const Vec3& point, const Viewport& viewport) {
  return kMargin * std::max(std::abs(point.x) / Aspect(viewport), std::abs(point.y));
}

}  // namespace

Camera Camera::Framing(std::span<const Vec3> points, const Viewport& viewport) {
  Camera camera;
  Bounds bounds;
  for (const Vec3& point : points) bounds.Add(point);
  camera.target_ = bounds.centre();
  const glm::dmat3 axes = camera.Axes();
  camera.distance_ = kMinDistance;
  for (const Vec3& point : points) {
    const Vec3 seen = (point - camera.target_) * axes;
    camera.distance_ = std::max(camera.distance_, seen.z + Offset(seen, viewport) / camera.lens_);
  }
  return camera;
}

Camera Camera::LookingAt(const Vec3& eye, const Vec3& target, std::span<const Vec3> points,
                         const Viewport& viewport) {
  Camera camera;
  const Vec3 back = eye - target;
  camera.target_ = target;
  camera.distance_ = std::max(glm::length(back), kMinDistance);
  camera.yaw_ = std::atan2(back.x, back.z);
  camera.pitch_ = std::atan2(back.y, std::hypot(back.x, back.z));
  const double needed = camera.LensToShow(points, viewport);
  if (needed <= kWidestLens) camera.lens_ = std::max(camera.lens_, needed);
  return camera;
}

Camera Camera::CloseUp(const Vec3& eye, const Vec3& target, const Viewport& viewport) {
  Camera camera = LookingAt(eye, target, {}, viewport);
  camera.distance_ /= std::min(Aspect(viewport), 1.0);
  return camera;
}

Camera Camera::Between(const Camera& from, const Camera& to, double share) {
  Camera camera;
  camera.target_ = glm::mix(from.target_, to.target_, share);
  camera.distance_ = std::lerp(from.distance_, to.distance_, share);
  camera.yaw_ = from.yaw_ + share * std::remainder(to.yaw_ - from.yaw_, 2 * std::numbers::pi);
  camera.pitch_ = std::lerp(from.pitch_, to.pitch_, share);
  camera.lens_ = std::lerp(from.lens_, to.lens_, share);
  return camera;
}

double Camera::LensToShow(std::span<const Vec3> points, const Viewport& viewport) const {
  const Vec3 from = eye();
  const glm::dmat3 axes = Axes();
  double lens = 0;
  for (const Vec3& point : points) {
    const Vec3 seen = (point - from) * axes;
    if (seen.z >= 0) return kInfinity;
    lens = std::max(lens, Offset(seen, viewport) / -seen.z);
  }
  return lens;
}

void Camera::Orbit(const glm::dvec2& pixels, const Viewport& viewport) {
  const glm::dvec2 turn = pixels * std::numbers::pi / viewport.height;
  yaw_ -= turn.x;
  pitch_ = std::clamp(pitch_ + turn.y, -kMaxPitch, kMaxPitch);
}

void Camera::Pan(const glm::dvec2& pixels, const Viewport& viewport) {
  target_ += Axes() * Vec3{-pixels.x, pixels.y, 0} * (distance_ / FocalLength(viewport));
}

void Camera::Zoom(double steps) {
  distance_ = std::clamp(distance_ * std::pow(kZoomPerStep, -steps), kMinDistance, kMaxDistance);
}

glm::dmat3 Camera::Axes() const {
  const Vec3 right{std::cos(yaw_), 0, -std::sin(yaw_)};
  const Vec3 back{std::sin(yaw_) * std::cos(pitch_), std::sin(pitch_), std::cos(yaw_) * std::cos(pitch_)};
  return {right, glm::cross(back, right), back};
}

double Camera::FocalLength(const Viewport& viewport) const { return viewport.height / (2 * lens_); }

glm::dmat4 Camera::ViewProjection(const Viewport& viewport, double reach) const {
  const double near = kNearShare * distance_;
  const double pixel = near / FocalLength(viewport);
  const double left = (viewport.width + viewport.left_inset) / 2;
  const double top = pixel * viewport.height / 2;
  return glm::frustum(-left * pixel, (viewport.width - left) * pixel, -top, top, near,
                      std::max(reach, 2 * distance_)) *
         glm::dmat4{glm::transpose(Axes())};
}

Ray Camera::RayThrough(const glm::dvec2& pixel, const Viewport& viewport) const {
  const Vec3 direction{pixel.x - (viewport.width + viewport.left_inset) / 2, viewport.height / 2 - pixel.y,
                       -FocalLength(viewport)};
  return {eye(), Axes() * glm::normalize(direction)};
}

std::optional<glm::dvec2> Camera::PixelOf(const Vec3& point, const Viewport& viewport) const {
  const Vec3 seen = (point - eye()) * Axes();
  if (seen.z >= 0) return std::nullopt;
  const glm::dvec2 pixel = glm::dvec2{viewport.width + viewport.left_inset, viewport.height} / 2.0 +
                           glm::dvec2{-seen.x, seen.y} * (FocalLength(viewport) / seen.z);
  if (glm::clamp(pixel, {viewport.left_inset, 0}, {viewport.width, viewport.height}) != pixel)
    return std::nullopt;
  return pixel;
}

}  // namespace carom::viewer
