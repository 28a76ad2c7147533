// Vectors, boxes and parabolas, in doubles.
#pragma once

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <limits>

namespace carom::geometry {

using Vec3 = glm::dvec3;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

[[nodiscard]] inline double SquaredLength(const Vec3& v) { return glm::dot(v, v); }

[[nodiscard]] inline double LargestMagnitude(const Vec3& v) {
  return std::max(std::abs(v.x), std::max(std::abs(v.y), std::abs(v.z)));
}

[[nodiscard]] inline bool IsFinite(const Vec3& v) {
  return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z);
}

// The part of `v` that is perpendicular to the unit vector `axis`.
[[nodiscard]] inline Vec3 Across(const Vec3& v, const Vec3& axis) { return v - glm::dot(v, axis) * axis; }

[[nodiscard]] inline Vec3 Shortened(const Vec3& v, double longest) {
  const double squared = SquaredLength(v);
  return squared <= longest * longest ? v : v * (longest / std::sqrt(squared));
}

// Aligned with the axes; empty until it is grown.
struct Bounds {
  Vec3 low{kInfinity};
  Vec3 high{-kInfinity};

  void Grow(const Bounds& other) {
    low = glm::min(low, other.low);
    high = glm::max(high, other.high);
  }
  void Grow(const Vec3& point) { Grow({point, point}); }

  [[nodiscard]] Bounds Padded(double margin) const { return {low - margin, high + margin}; }

  // The point within that is nearest to `point`.
  [[nodiscard]] Vec3 Nearest(const Vec3& point) const { return glm::clamp(point, low, high); }
  [[nodiscard]] double DistanceTo(const Vec3& point) const { return glm::distance(point, Nearest(point)); }

  // The largest coordinate of any point within.
  [[nodiscard]] double Reach() const { return std::max(LargestMagnitude(low), LargestMagnitude(high)); }
};

// Motion under constant acceleration, from time zero.
struct Arc {
  Vec3 position{0};
  Vec3 velocity{0};
  Vec3 acceleration{0};

  [[nodiscard]] Vec3 PositionAt(double time) const {
    return position + (velocity + acceleration * (0.5 * time)) * time;
  }
  [[nodiscard]] Vec3 VelocityAt(double time) const { return velocity + acceleration * time; }
  // The same motion, with `time` as its time zero.
  [[nodiscard]] Arc From(double time) const { return {PositionAt(time), VelocityAt(time), acceleration}; }
  // An upper bound on the distance covered in `duration`.
  [[nodiscard]] double Travel(double duration) const {
    return (glm::length(velocity) + 0.5 * glm::length(acceleration) * duration) * duration;
  }
};

}  // namespace carom::geometry
