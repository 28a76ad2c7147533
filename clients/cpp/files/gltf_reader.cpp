// glTF 2.0 and GLB: every triangle of the default scene, where its node puts it.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/gltf_asset.h"
#include "clients/cpp/files/mesh_formats.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

using nlohmann::json;

// Lower modes draw points and lines.
constexpr std::size_t kTriangles = 4;
constexpr std::size_t kTriangleStrip = 5;
constexpr std::size_t kTriangleFan = 6;

constexpr std::size_t kMaxJsonMessageBytes = 200;

void CheckExtensions(const json& root) {
  // These change only how a surface looks, or are understood.
  constexpr std::array<std::string_view, 4> kHarmless = {"_materials_", "_texture_", "_lights_",
                                                         "KHR_mesh_quantization"};
  for (const json& entry : GltfList(root, "extensionsRequired")) {
    const auto& name = entry.get_ref<const std::string&>();
    if (std::ranges::none_of(kHarmless, [&](auto part) { return name.find(part) != std::string::npos; })) {
      throw BadValue(
          fmt::format("needs the extension {}, which is not supported: export the model without "
                      "compression or other extensions to its geometry",
                      Quote(name)));
    }
  }
}

template <std::size_t kSize>
std::array<double, kSize> Numbers(const json& node, const char* key, std::array<double, kSize> numbers) {
  if (!node.contains(key)) return numbers;
  const json::array_t& list = GltfList(node, key);
  if (list.size() != kSize) throw BadValue(fmt::format("a node's {} must have {} numbers", key, kSize));
  std::ranges::transform(list, numbers.begin(), [](const json& number) { return number.get<double>(); });
  return numbers;
}

glm::dmat4 LocalTransform(const json& node) {
  if (node.contains("matrix")) return glm::make_mat4(Numbers<16>(node, "matrix", {}).data());
  const auto move = Numbers<3>(node, "translation", {0, 0, 0});
  const auto turn = Numbers<4>(node, "rotation", {0, 0, 0, 1});
  const auto scale = Numbers<3>(node, "scale", {1, 1, 1});
  const glm::dmat4 identity(1);
  return glm::translate(identity, glm::dvec3(move[0], move[1], move[2])) *
         glm::mat4_cast(glm::normalize(glm::dquat(turn[3], turn[0], turn[1], turn[2]))) *
         glm::scale(identity, glm::dvec3(scale[0], scale[1], scale[2]));
}

// Where a triangle's corners are in its primitive's list of indices.
std::array<std::size_t, 3> CornersOf(std::size_t triangle, std::size_t mode) {
  if (mode == kTriangleStrip) return {triangle, triangle + 1 + triangle % 2, triangle + 2 - triangle % 2};
  if (mode == kTriangleFan) return {0, triangle + 1, triangle + 2};
  return {3 * triangle, 3 * triangle + 1, 3 * triangle + 2};
}

class GltfReader {
 public:
  GltfReader(const MeshSource& source, MeshBuilder& mesh)
      : asset_(source.bytes, source.path.parent_path()), mesh_(mesh) {}

  void Read() {
    CheckExtensions(asset_.root());
    const std::vector<Placement> placements = FindPlacements();
    // One mesh used by many nodes makes a small file large, so count before copying.
    std::uint64_t vertices = 0;
    std::uint64_t triangles = 0;
    for (const Placement& placement : placements) {
      const TriangleMesh& part = Decode(*placement.entry);
      CheckMeshSize(vertices += part.vertex_count(), triangles += part.triangle_count());
    }
    for (const Placement& placement : placements) Place(Decode(*placement.entry), placement.transform);
  }

 private:
  struct Placement {
    const json* entry;  // A node or a mesh.
    glm::dmat4 transform;
  };

  // The nodes of the default scene or, in a file with no scenes, those that are nobody's child.
  [[nodiscard]] std::vector<const json*> FindRoots() const {
    const json& root = asset_.root();
    std::vector<const json*> roots;
    if (!GltfList(root, "scenes").empty()) {
      const json& scene = asset_.Entry("scenes", GltfNumber(root, "scene", 0));
      for (const json& index : GltfList(scene, "nodes")) roots.push_back(&asset_.Entry("nodes", index));
      return roots;
    }
    std::unordered_set<const json*> children;
    for (const json& node : GltfList(root, "nodes")) {
      for (const json& index : GltfList(node, "children")) children.insert(&asset_.Entry("nodes", index));
    }
    for (const json& node : GltfList(root, "nodes")) {
      if (!children.contains(&node)) roots.push_back(&node);
    }
    return roots;
  }

  [[nodiscard]] std::vector<Placement> FindPlacements() const {
    std::vector<Placement> meshes;
    if (GltfList(asset_.root(), "nodes").empty()) {
      for (const json& mesh : GltfList(asset_.root(), "meshes")) meshes.push_back({&mesh, glm::dmat4(1)});
    }
    std::vector<Placement> nodes;
    std::unordered_set<const json*> seen;
    const auto enqueue = [&](const json& node, const glm::dmat4& parent) {
      if (!seen.insert(&node).second) throw BadValue("a node has two parents or is its own ancestor");
      nodes.push_back({&node, parent * LocalTransform(node)});
    };
    for (const json* root : FindRoots()) enqueue(*root, glm::dmat4(1));
    for (std::size_t done = 0; done < nodes.size();) {
      const auto [node, transform] = nodes[done++];
      if (node->contains("extensions") && node->at("extensions").contains("EXT_mesh_gpu_instancing")) {
        throw BadValue("uses EXT_mesh_gpu_instancing, which is not supported: export the instances as nodes");
      }
      if (node->contains("mesh")) meshes.push_back({&asset_.Entry("meshes", node->at("mesh")), transform});
      for (const json& child : GltfList(*node, "children")) enqueue(asset_.Entry("nodes", child), transform);
    }
    return meshes;
  }

  const TriangleMesh& Decode(const json& mesh) {
    const auto [decoded, is_new] = decoded_.try_emplace(&mesh);
    if (is_new) {
      for (const json& primitive : mesh.at("primitives")) DecodePrimitive(primitive, decoded->second);
    }
    return decoded->second;
  }

  void DecodePrimitive(const json& primitive, TriangleMesh& part) {
    const std::size_t mode = GltfNumber(primitive, "mode", kTriangles);
    if (mode < kTriangles) return;
    if (mode > kTriangleFan) throw BadValue(fmt::format("unknown primitive mode {}", mode));
    const GltfAccessor positions = asset_.Accessor(primitive.at("attributes").at("POSITION"), 3);
    const bool indexed = primitive.contains("indices");
    const GltfAccessor indices = indexed ? asset_.Accessor(primitive.at("indices"), 1) : GltfAccessor();
    const std::size_t count = indexed ? indices.count : positions.count;
    if (mode == kTriangles && count % 3 != 0) {
      throw BadValue(fmt::format("a primitive has {} corners, which do not make whole triangles", count));
    }
    const std::size_t triangles = mode == kTriangles ? count / 3 : std::max<std::size_t>(count, 2) - 2;
    CheckMeshSize(0, part.triangle_count() + triangles);

    // Primitives often share one long list of positions, so each takes only those that it uses.
    std::unordered_map<std::size_t, std::uint32_t> taken;
    for (std::size_t triangle = 0; triangle < triangles; ++triangle) {
      for (const std::size_t corner : CornersOf(triangle, mode)) {
        const double index = indexed ? indices.At(corner, 0) : static_cast<double>(corner);
        if (!(index >= 0 && index < static_cast<double>(positions.count))) {
          throw BadValue(
              fmt::format("a triangle uses vertex {}, but its primitive has {}", index, positions.count));
        }
        const auto [vertex, is_new] = taken.try_emplace(static_cast<std::size_t>(index), part.vertex_count());
        for (int axis = 0; is_new && axis < 3; ++axis)
          part.vertices.push_back(positions.At(vertex->first, axis));
        part.triangles.push_back(vertex->second);
      }
    }
  }

  void Place(const TriangleMesh& part, const glm::dmat4& transform) {
    const auto first = static_cast<std::uint32_t>(mesh_.vertex_count());
    for (std::size_t i = 0; i < part.vertex_count(); ++i) {
      mesh_.AddVertex(glm::dvec3(transform * glm::dvec4(VertexAt(part, i), 1)));
    }
    const std::vector<std::uint32_t>& corners = part.triangles;
    for (std::size_t i = 0; i < corners.size(); i += 3) {
      mesh_.AddPolygon(std::array{first + corners[i], first + corners[i + 1], first + corners[i + 2]});
    }
  }

  GltfAsset asset_;
  MeshBuilder& mesh_;
  std::unordered_map<const json*, TriangleMesh> decoded_;
};

}  // namespace

void ReadGltf(MeshSource& source, MeshBuilder& mesh) {
  try {
    GltfReader(source, mesh).Read();
  } catch (const json::exception& fault) {
    // The library's messages start with a code in brackets, and may end with a whole buffer in base64.
    const std::string_view message = fault.what();
    throw BadValue(
        fmt::format("is not valid glTF: {}", message.substr(message.find("] ") + 2, kMaxJsonMessageBytes)));
  }
}

}  // namespace carom::files
