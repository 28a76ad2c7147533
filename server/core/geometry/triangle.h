// A sphere and one two-sided triangle.
#pragma once

#include <array>
#include <cstdint>

#include "server/core/geometry/shape.h"

namespace carom::geometry {

// Aligned so that it never spans a third cache line.
class alignas(32) Triangle {
 public:
  Triangle(const Vec3& a, const Vec3& b, const Vec3& c);

  [[nodiscard]] const std::array<Vec3, 3>& corners() const { return corners_; }
  [[nodiscard]] Bounds Extent() const;
  // On the side from which the corners go anticlockwise. Zero if the triangle is degenerate.
  [[nodiscard]] const Vec3& normal() const { return normal_; }
  // The normal of a plane that holds the triangle, and then those of three planes that stand on its edges and
  // face outwards. Each is of unit length or zero.
  [[nodiscard]] std::array<Vec3, 4> BoundingNormals() const;

  // False only if the point is further than `range` from it.
  [[nodiscard]] bool MayBeWithin(const Vec3& point, double range) const;

  // Whether none of it rises by more than `margin` out of the plane of `floor`, on the side of `point`.
  [[nodiscard]] bool IsBelow(const Triangle& floor, const Vec3& point, double margin) const;

  // Measure and TimeOnFace are those of Shape, for one piece.
  [[nodiscard]] Touch Measure(const Sphere& sphere) const;
  [[nodiscard]] double TimeOnFace(const MovingSphere& sphere) const;

  // A sweep has two steps, each from a `time` before which there is no hit. The first settles most cases from
  // the triangle's plane. If an edge or a corner may be hit, it returns true and may raise the time, and the
  // second must follow.
  [[nodiscard]] bool SweepFace(const MovingSphere& sphere, double& time, std::uint32_t piece,
                               FirstHit& hit) const;
  void SweepRim(const MovingSphere& sphere, double time, std::uint32_t piece, FirstHit& hit) const;

 private:
  [[nodiscard]] bool HasFace() const { return normal_ != Vec3{0}; }
  // Whether `point` is on the inner side of the edge that starts at `corner`.
  [[nodiscard]] bool IsWithinEdge(int corner, const Vec3& point) const;
  [[nodiscard]] bool IsOverFace(const Vec3& point) const;
  [[nodiscard]] Touch MeasureFace(const Sphere& sphere) const;

  std::array<Vec3, 3> corners_;  // The longest edge is the first.
  Vec3 normal_{0};               // Zero if the triangle is degenerate.
};

}  // namespace carom::geometry
