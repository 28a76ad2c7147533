#include "server/core/geometry/shapes.h"

#include "server/core/geometry/shape.h"

namespace carom::geometry {
namespace {

ShapePtr MakeTwoSided(const ShapeSpec& spec, std::span<const double> vertices,
                      std::span<const std::uint32_t> triangles) {
  switch (spec.kind) {
    case ShapeSpec::Kind::kBox:
      return MakeBox(spec.size, spec.fill);
    case ShapeSpec::Kind::kCapsule:
      return MakeCapsule(spec.size.x, spec.size.y, spec.fill);
    case ShapeSpec::Kind::kCylinder:
      return MakeCylinder(spec.size.x, spec.size.y, spec.fill);
    case ShapeSpec::Kind::kMesh:
      return spec.crease_degrees > 0
                 ? MakeSmoothMesh(vertices, triangles, spec.crease_degrees, spec.size, spec.mesh)
                 : MakeMesh(vertices, triangles, spec.size, spec.mesh);
    case ShapeSpec::Kind::kPlane:
      break;
  }
  return MakePlane(spec.size);
}

}  // namespace

const ShapeSpec& SpecOf(const Shape& shape) { return *shape.spec; }

ShapePtr MakeShape(const ShapeSpec& spec, std::span<const double> vertices,
                   std::span<const std::uint32_t> triangles) {
  const ShapePtr shape = MakeTwoSided(spec, vertices, triangles);
  return spec.is_one_sided ? MakeOneSided(shape, spec.is_mirrored) : shape;
}

}  // namespace carom::geometry
