#include "clients/cpp/files/gltf/traversal.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "clients/cpp/files/gltf/nodes.h"
#include "proto/limits.h"

namespace carom::files {
namespace {

// An entry of "meshes".
struct GltfMesh {
  std::vector<GltfPrimitive> primitives;  // Those that have triangles.
  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
};

GltfMesh ReadGltfMesh(const GltfModel& model, const GltfObject& entry, const GltfSizeCheck& check_size) {
  GltfMesh part;
  for (std::size_t i = 0; i < entry.Length("primitives"); ++i) {
    GltfPrimitive primitive(model, entry.Entry("primitives", i));
    check_size(part.vertices += primitive.elements().size(),
               part.triangles += primitive.triangles().size() / 3);
    if (!primitive.triangles().empty()) part.primitives.push_back(std::move(primitive));
  }
  return part;
}

void VisitPlacement(const GltfModel& model, const GltfPlacement& placement, const GltfMesh& part,
                    GltfSkins& skins, const GltfVisitor& visit) {
  const auto& node = placement.node;
  const std::vector<double> weights = node && node->Length("weights") > 0
                                          ? node->Numbers("weights")
                                          : model.root().Entry("meshes", placement.mesh).Numbers("weights");
  std::span<const glm::dmat4> joints;
  if (node && node->Has("skin")) joints = skins.JointsOf(node->Unsigned("skin"));
  const GltfInstances instances(model, placement);
  for (const GltfPrimitive& primitive : part.primitives) {
    const GltfPose pose(primitive, weights, joints);
    for (std::size_t i = 0; i < instances.count(); ++i) visit(primitive, pose, instances.TransformOf(i));
  }
}

}  // namespace

void ForEachPrimitive(const GltfModel& model, const GltfSizeCheck& check_size, const GltfVisitor& visit) {
  const std::vector<GltfPlacement> placements = PlaceMeshes(model.root());

  // One mesh used many times makes a small file large, so count before visiting.
  std::unordered_map<std::size_t, GltfMesh> parts;
  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
  for (const GltfPlacement& placement : placements) {
    const auto [known, is_new] = parts.try_emplace(placement.mesh);
    GltfMesh& part = known->second;
    if (is_new) part = ReadGltfMesh(model, model.root().Entry("meshes", placement.mesh), check_size);
    // Capped, so that the products cannot overflow.
    const auto copies =
        std::min<std::uint64_t>(GltfInstances(model, placement).count(), kMaxMeshTriangles + 1);
    check_size(vertices += copies * part.vertices, triangles += copies * part.triangles);
  }
  GltfSkins skins(model);
  for (const GltfPlacement& placement : placements)
    VisitPlacement(model, placement, parts.at(placement.mesh), skins, visit);
}

}  // namespace carom::files
