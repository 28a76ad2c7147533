// glTF 2.0 and GLB: every triangle of the default scene, where it is drawn.
//
// No library at hand reads it safely. tinygltf 2.7 refuses a padded buffer and a plus sign in its name, takes
// a property of the wrong type for absent, and reports success after dropping a damaged primitive.
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "clients/cpp/files/gltf/traversal.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/meshes/mesh_formats.h"

namespace carom::files {
namespace {

void Append(const GltfPrimitive& primitive, const GltfPose& pose, const glm::dmat4& transform,
            MeshBuilder& mesh) {
  const auto first = static_cast<std::uint32_t>(mesh.vertex_count());
  std::vector<bool> mirrored;
  for (const std::size_t element : primitive.elements()) {
    const GltfPose::Vertex vertex = pose.Place(element, transform);
    mesh.AddVertex(vertex.position);
    mirrored.push_back(vertex.mirrored);
  }
  const std::vector<std::uint32_t>& corners = primitive.triangles();
  for (std::size_t i = 0; i < corners.size(); i += 3) {
    std::array triangle{first + corners[i], first + corners[i + 1], first + corners[i + 2]};
    // A mirror turns the order of the corners round, and the front must stay the front.
    if (mirrored[corners[i]]) std::swap(triangle[1], triangle[2]);
    mesh.AddPolygon(triangle);
  }
}

}  // namespace

void ReadGltf(MeshSource& source, MeshBuilder& mesh) {
  const GltfModel model(source.bytes, source.path.parent_path());
  ForEachPrimitive(model, CheckMeshSize,
                   [&](const GltfPrimitive& primitive, const GltfPose& pose, const glm::dmat4& transform) {
                     Append(primitive, pose, transform, mesh);
                   });
}

}  // namespace carom::files
