// glTF 2.0 and GLB: every triangle of the default scene, where its node puts it.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <set>
#include <unordered_map>
#include <vector>

#include "clients/cpp/files/gltf_model.h"
#include "clients/cpp/files/mesh_formats.h"

namespace carom::files {
namespace {

// A node or a mesh, and where it is.
struct Placement {
  int index;
  glm::dmat4 transform;
};

std::vector<double> OrDefault(const std::vector<double>& given, const std::vector<double>& fallback) {
  if (given.empty()) return fallback;
  if (given.size() != fallback.size()) throw BadValue("a node's transform has the wrong number of values");
  return given;
}

glm::dmat4 LocalTransform(const tinygltf::Node& node) {
  if (!node.matrix.empty()) return glm::make_mat4(OrDefault(node.matrix, std::vector<double>(16)).data());
  const auto move = OrDefault(node.translation, {0, 0, 0});
  const auto turn = OrDefault(node.rotation, {0, 0, 0, 1});
  const auto scale = OrDefault(node.scale, {1, 1, 1});
  const glm::dmat4 identity(1);
  return glm::translate(identity, glm::dvec3(move[0], move[1], move[2])) *
         glm::mat4_cast(glm::normalize(glm::dquat(turn[3], turn[0], turn[1], turn[2]))) *
         glm::scale(identity, glm::dvec3(scale[0], scale[1], scale[2]));
}

// The nodes of the default scene or, in a file with no scenes, those that are nobody's child.
std::vector<int> FindRoots(const tinygltf::Model& model) {
  if (!model.scenes.empty()) return GltfEntry(model.scenes, std::max(model.defaultScene, 0), "scenes").nodes;
  std::set<int> children;
  for (const tinygltf::Node& node : model.nodes) children.insert(node.children.begin(), node.children.end());
  std::vector<int> roots;
  for (int i = 0; i < std::ssize(model.nodes); ++i) {
    if (!children.contains(i)) roots.push_back(i);
  }
  return roots;
}

std::vector<Placement> PlaceMeshes(const tinygltf::Model& model) {
  std::vector<Placement> meshes;
  for (int i = 0; model.nodes.empty() && i < std::ssize(model.meshes); ++i)
    meshes.push_back({i, glm::dmat4(1)});
  std::vector<Placement> nodes;
  std::set<int> seen;
  const auto enqueue = [&](int index, const glm::dmat4& parent) {
    if (!seen.insert(index).second) throw BadValue("a node has two parents or is its own ancestor");
    nodes.push_back({index, parent * LocalTransform(GltfEntry(model.nodes, index, "nodes"))});
  };
  for (const int root : FindRoots(model)) enqueue(root, glm::dmat4(1));
  for (std::size_t done = 0; done < nodes.size();) {
    const auto [index, transform] = nodes[done++];
    const tinygltf::Node& node = model.nodes[index];
    if (node.extensions.contains("EXT_mesh_gpu_instancing")) {
      throw BadValue("uses EXT_mesh_gpu_instancing, which is not supported: export the instances as nodes");
    }
    if (node.mesh >= 0) meshes.push_back({node.mesh, transform});
    for (const int child : node.children) enqueue(child, transform);
  }
  return meshes;
}

// Where a triangle's corners are in its primitive's list of indices.
std::array<std::size_t, 3> CornersOf(std::size_t triangle, int mode) {
  if (mode == TINYGLTF_MODE_TRIANGLE_STRIP)
    return {triangle, triangle + 1 + triangle % 2, triangle + 2 - triangle % 2};
  if (mode == TINYGLTF_MODE_TRIANGLE_FAN) return {0, triangle + 1, triangle + 2};
  return {3 * triangle, 3 * triangle + 1, 3 * triangle + 2};
}

void Decode(const tinygltf::Model& model, const tinygltf::Primitive& primitive, TriangleMesh& part) {
  const int mode = primitive.mode;
  if (mode < TINYGLTF_MODE_TRIANGLES) return;  // Points and lines.
  if (mode > TINYGLTF_MODE_TRIANGLE_FAN) throw BadValue(fmt::format("unknown primitive mode {}", mode));
  if (!primitive.attributes.contains("POSITION")) throw BadValue("a primitive has no POSITION");
  const GltfAccessor positions(model, primitive.attributes.at("POSITION"), TINYGLTF_TYPE_VEC3);
  const bool indexed = primitive.indices >= 0;
  const GltfAccessor indices =
      indexed ? GltfAccessor(model, primitive.indices, TINYGLTF_TYPE_SCALAR) : GltfAccessor();
  const std::size_t count = indexed ? indices.count() : positions.count();
  const bool separate = mode == TINYGLTF_MODE_TRIANGLES;
  if (separate && count % 3 != 0) {
    throw BadValue(fmt::format("a primitive has {} corners, which do not make whole triangles", count));
  }
  const std::size_t triangles = separate ? count / 3 : std::max<std::size_t>(count, 2) - 2;
  CheckMeshSize(0, triangles);
  CheckMeshSize(0, part.triangle_count() + triangles);

  // Primitives often share one long list of positions, so each takes only those that it uses.
  std::unordered_map<std::size_t, std::uint32_t> taken;
  for (std::size_t triangle = 0; triangle < triangles; ++triangle) {
    for (const std::size_t corner : CornersOf(triangle, mode)) {
      const double index = indexed ? indices.At(corner, 0) : static_cast<double>(corner);
      if (!(index >= 0 && index < static_cast<double>(positions.count()))) {
        throw BadValue(
            fmt::format("a triangle uses vertex {}, but its primitive has {}", index, positions.count()));
      }
      const auto [vertex, is_new] = taken.try_emplace(static_cast<std::size_t>(index), part.vertex_count());
      for (int axis = 0; is_new && axis < 3; ++axis)
        part.vertices.push_back(positions.At(vertex->first, axis));
      part.triangles.push_back(vertex->second);
    }
  }
}

void Append(const TriangleMesh& part, const glm::dmat4& transform, MeshBuilder& mesh) {
  const auto first = static_cast<std::uint32_t>(mesh.vertex_count());
  for (std::size_t i = 0; i < part.vertex_count(); ++i)
    mesh.AddVertex(glm::dvec3(transform * glm::dvec4(VertexAt(part, i), 1)));
  const std::vector<std::uint32_t>& corners = part.triangles;
  for (std::size_t i = 0; i < corners.size(); i += 3) {
    mesh.AddPolygon(std::array{first + corners[i], first + corners[i + 1], first + corners[i + 2]});
  }
}

}  // namespace

void ReadGltf(MeshSource& source, MeshBuilder& mesh) {
  const tinygltf::Model model = LoadGltf(source.bytes, source.path.parent_path());
  const std::vector<Placement> placements = PlaceMeshes(model);

  // One mesh used by many nodes makes a small file large, so count before copying.
  std::unordered_map<int, TriangleMesh> parts;
  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
  for (const Placement& placement : placements) {
    const auto& primitives = GltfEntry(model.meshes, placement.index, "meshes").primitives;
    const auto [part, is_new] = parts.try_emplace(placement.index);
    for (std::size_t i = 0; is_new && i < primitives.size(); ++i) Decode(model, primitives[i], part->second);
    CheckMeshSize(vertices += part->second.vertex_count(), triangles += part->second.triangle_count());
  }
  for (const Placement& placement : placements) Append(parts.at(placement.index), placement.transform, mesh);
}

}  // namespace carom::files
