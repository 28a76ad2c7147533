// Makes the shapes that colliders have. A shape is immutable, so colliders, sessions and threads can
// share one. Sizes must be positive and finite; shapes are centred on their own origin.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "server/core/geometry/vector.h"

namespace carom::geometry {

class Shape;
using ShapePtr = std::shared_ptr<const Shape>;

// A hollow primitive is a shell without thickness: spheres bounce inside it, and off its outside.
enum class Fill : std::uint8_t { kSolid, kHollow };

// What a shape was made of, so that another process can make the same.
struct ShapeSpec {
  enum class Kind : std::uint8_t { kPlane, kBox, kCapsule, kCylinder, kMesh };

  Kind kind = Kind::kPlane;
  // A plane's normal, a box's half extents, a radius and a half height, or a mesh's scale.
  Vec3 size{0};
  Fill fill = Fill::kSolid;
  std::string mesh;  // The name that a mesh was given.
  double crease_degrees = 0;
  bool is_one_sided = false;
  bool is_mirrored = false;

  bool operator==(const ShapeSpec&) const = default;
};

[[nodiscard]] const ShapeSpec& SpecOf(const Shape& shape);
// Only a mesh needs the arrays.
[[nodiscard]] ShapePtr MakeShape(const ShapeSpec& spec, std::span<const double> vertices = {},
                                 std::span<const std::uint32_t> triangles = {});

// Two-sided. The normal may have any length but zero.
[[nodiscard]] ShapePtr MakePlane(const Vec3& normal);
[[nodiscard]] ShapePtr MakeBox(const Vec3& half_extents, Fill fill);
[[nodiscard]] ShapePtr MakeSphere(double radius, Fill fill);
// Along y; `half_height` is that of the straight part.
[[nodiscard]] ShapePtr MakeCapsule(double radius, double half_height, Fill fill);
// Along y, closed at both ends.
[[nodiscard]] ShapePtr MakeCylinder(double radius, double half_height, Fill fill);

// Takes three coordinates a vertex and three valid indices a triangle, of which there is at least one.
// Winding does not matter, and a degenerate triangle acts as its edges. This builds a search tree, at
// about a second and 160 MB for a million triangles: keep it off the tick.
[[nodiscard]] ShapePtr MakeMesh(std::span<const double> vertices, std::span<const std::uint32_t> triangles,
                                const Vec3& scale = Vec3{1}, std::string name = {});
// As MakeMesh, but creases of under `crease_degrees`, which is less than 90, stand for a curve. It takes
// about three times the time and the memory.
[[nodiscard]] ShapePtr MakeSmoothMesh(std::span<const double> vertices,
                                      std::span<const std::uint32_t> triangles, double crease_degrees,
                                      const Vec3& scale = Vec3{1}, std::string name = {});

// A plane or a mesh that is solid only from its front. A mirrored mesh has its front where its back was.
[[nodiscard]] ShapePtr MakeOneSided(ShapePtr shape, bool is_mirrored = false);

}  // namespace carom::geometry
