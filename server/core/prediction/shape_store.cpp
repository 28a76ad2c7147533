#include "server/core/prediction/shape_store.h"

#include <algorithm>
#include <utility>

#include "server/core/prediction/records.h"

namespace carom::prediction {
namespace {

using geometry::ShapeSpec;

// Unused meshes stay up to this many triangles, for a game that brings one course after another.
constexpr std::size_t kMaxStoredTriangles = 4 * kMaxPredictedTriangles;

bool IsInRange(const ShapeSpec& spec) {
  const auto is_size = [](double size) { return size > 0 && size <= physics::kMaxCoordinate; };
  const Vec3& size = spec.size;
  switch (spec.kind) {
    case ShapeSpec::Kind::kPlane:
      return is_size(glm::length(size));
    case ShapeSpec::Kind::kBox:
      return is_size(size.x) && is_size(size.y) && is_size(size.z);
    case ShapeSpec::Kind::kCapsule:
    case ShapeSpec::Kind::kCylinder:
      return is_size(size.x) && (size.y == 0 || is_size(size.y));
    case ShapeSpec::Kind::kMesh:
      return geometry::IsFinite(size) && spec.crease_degrees >= 0 && spec.crease_degrees < 90;
  }
  return false;
}

}  // namespace

geometry::ShapePtr ShapeStore::Make(const ShapeSpec& spec) {
  if (!IsInRange(spec)) return nullptr;
  if (spec.kind != ShapeSpec::Kind::kMesh) return MakeShape(spec);
  const auto found = meshes_.find(spec.mesh);
  if (found == meshes_.end()) {
    missing_.insert(spec.mesh);
    return nullptr;
  }
  StoredMesh& mesh = found->second;
  mesh.is_used = true;
  std::erase_if(mesh.shapes, [](const auto& shape) { return shape.expired(); });
  for (const auto& made : mesh.shapes) {
    if (geometry::ShapePtr shape = made.lock(); SpecOf(*shape) == spec) return shape;
  }
  for (std::size_t i = 0; i < mesh.vertices.size(); ++i) {
    if (!(std::abs(mesh.vertices[i] * spec.size[static_cast<int>(i % 3)]) <= physics::kMaxCoordinate))
      return nullptr;
  }
  geometry::ShapePtr shape = MakeShape(spec, mesh.vertices, mesh.triangles);
  mesh.shapes.push_back(shape);
  return shape;
}

bool ShapeStore::AddMesh(const std::string& name, std::vector<double> vertices,
                         std::vector<std::uint32_t> triangles) {
  if (triangles.empty() || triangles.size() % 3 != 0 || triangles.size() > 3 * kMaxPredictedTriangles ||
      std::ranges::max(triangles) >= vertices.size() / 3)
    return false;
  std::size_t stored = 0;
  for (const auto& [other, mesh] : meshes_) stored += mesh.triangles.size() / 3;
  if (stored > kMaxStoredTriangles)
    std::erase_if(meshes_, [](const auto& entry) { return !entry.second.is_used; });
  meshes_.try_emplace(name, StoredMesh{std::move(vertices), std::move(triangles)});
  missing_.erase(name);
  return true;
}

void ShapeStore::BeginWorld() {
  missing_.clear();
  for (auto& [name, mesh] : meshes_) mesh.is_used = false;
}

}  // namespace carom::prediction
