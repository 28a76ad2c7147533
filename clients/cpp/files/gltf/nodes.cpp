#include "clients/cpp/files/gltf/nodes.h"

#include <fmt/format.h>

#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <set>
#include <string_view>
#include <utility>

#include "clients/cpp/files/file_error.h"

namespace carom::files {
namespace {

using Numbers = std::vector<double>;
// Nodes, each with its transform to the scene's coordinates.
using Placed = std::vector<std::pair<std::size_t, glm::dmat4>>;

glm::dmat4 Compose(const Numbers& move, const Numbers& turn, const Numbers& scale) {
  const glm::dmat4 identity(1);
  return glm::translate(identity, glm::dvec3(move[0], move[1], move[2])) *
         glm::mat4_cast(glm::normalize(glm::dquat(turn[3], turn[0], turn[1], turn[2]))) *
         glm::scale(identity, glm::dvec3(scale[0], scale[1], scale[2]));
}

glm::dmat4 LocalTransform(const GltfObject& node) {
  if (node.Length("matrix") > 0) return glm::make_mat4(node.Numbers("matrix", Numbers(16)).data());
  return Compose(node.Numbers("translation", {0, 0, 0}), node.Numbers("rotation", {0, 0, 0, 1}),
                 node.Numbers("scale", {1, 1, 1}));
}

Numbers ElementOr(const std::optional<GltfAccessor>& accessor, std::size_t element, Numbers numbers) {
  for (std::size_t i = 0; accessor && i < numbers.size(); ++i) numbers[i] = accessor->at(element, i);
  return numbers;
}

std::vector<std::size_t> ParentlessNodes(const GltfObject& root) {
  std::set<std::size_t> children;
  for (std::size_t i = 0; i < root.Length("nodes"); ++i) {
    for (const std::size_t child : root.Entry("nodes", i).Unsigneds("children")) children.insert(child);
  }
  std::vector<std::size_t> parentless;
  for (std::size_t i = 0; i < root.Length("nodes"); ++i) {
    if (!children.contains(i)) parentless.push_back(i);
  }
  return parentless;
}

// The nodes of `tops` and their descendants, breadth first.
Placed PlaceNodes(const GltfObject& root, const std::vector<std::size_t>& tops) {
  Placed nodes;
  std::set<std::size_t> seen;
  const auto enqueue = [&](std::size_t index, const glm::dmat4& parent) {
    if (!seen.insert(index).second) throw BadValue("a node has two parents or is its own ancestor");
    nodes.emplace_back(index, parent * LocalTransform(root.Entry("nodes", index)));
  };
  for (const std::size_t top : tops) enqueue(top, glm::dmat4(1));
  for (std::size_t done = 0; done < nodes.size();) {
    const auto [index, transform] = nodes[done++];
    for (const std::size_t child : root.Entry("nodes", index).Unsigneds("children"))
      enqueue(child, transform);
  }
  return nodes;
}

}  // namespace

std::vector<GltfPlacement> PlaceMeshes(const GltfObject& root) {
  std::vector<GltfPlacement> meshes;
  for (std::size_t i = 0; root.Length("nodes") == 0 && i < root.Length("meshes"); ++i)
    meshes.push_back({i, std::nullopt, glm::dmat4(1)});
  const auto tops = root.Length("scenes") > 0
                        ? root.Entry("scenes", root.Unsigned("scene", 0)).Unsigneds("nodes")
                        : ParentlessNodes(root);
  for (const auto& [index, transform] : PlaceNodes(root, tops)) {
    const GltfObject node = root.Entry("nodes", index);
    if (node.Has("mesh")) meshes.push_back({node.Unsigned("mesh"), node, transform});
  }
  return meshes;
}

GltfInstances::GltfInstances(const GltfModel& model, const GltfPlacement& placement)
    : transform_(placement.transform) {
  if (!placement.node) return;
  const auto extension = placement.node->Extension(kInstancingExtension);
  if (!extension) return;
  if (placement.node->Has("skin")) {
    throw BadValue(fmt::format("{} has both a skin and {}, which is not supported", placement.node->path(),
                               kInstancingExtension));
  }
  const GltfObject attributes = extension->Object("attributes");
  bool counted = false;
  const auto read = [&](std::string_view key, GltfShape shape) -> std::optional<GltfAccessor> {
    if (!attributes.Has(key)) return std::nullopt;
    GltfAccessor accessor = ReadAccessor(model, AccessorEntry(model, attributes, key, shape), shape);
    if (std::exchange(counted, true) && accessor.count != count_)
      ThrowInvalidGltf(attributes.path() + " differ in their counts");
    count_ = accessor.count;
    return accessor;
  };
  translations_ = read("TRANSLATION", kVec3);
  rotations_ = read("ROTATION", kVec4);
  scales_ = read("SCALE", kVec3);
}

glm::dmat4 GltfInstances::TransformOf(std::size_t instance) const {
  if (!translations_ && !rotations_ && !scales_) return transform_;
  return transform_ * Compose(ElementOr(translations_, instance, {0, 0, 0}),
                              ElementOr(rotations_, instance, {0, 0, 0, 1}),
                              ElementOr(scales_, instance, {1, 1, 1}));
}

const std::vector<glm::dmat4>& GltfSkins::JointsOf(std::size_t skin) {
  const auto [known, is_new] = joints_.try_emplace(skin);
  if (!is_new) return known->second;
  const GltfObject root = model_.root();
  // Some exporters leave the skeleton out of the scene.
  if (transforms_.empty()) {
    const Placed all = PlaceNodes(root, ParentlessNodes(root));
    transforms_.insert(all.begin(), all.end());
  }
  const GltfObject entry = root.Entry("skins", skin);
  const std::vector<std::size_t> nodes = entry.Unsigneds("joints");
  std::optional<GltfAccessor> inverses;
  if (entry.Has("inverseBindMatrices")) {
    const GltfObject matrices = AccessorEntry(model_, entry, "inverseBindMatrices", kMat4);
    inverses = WithAtLeast(nodes.size(), matrices, ReadAccessor(model_, matrices, kMat4));
  }
  for (std::size_t joint = 0; joint < nodes.size(); ++joint) {
    const auto node = transforms_.find(nodes[joint]);
    if (node == transforms_.end()) {
      ThrowInvalidGltf(fmt::format("{}.joints[{}] is no node, or is its own ancestor", entry.path(), joint));
    }
    known->second.push_back(inverses ? node->second *
                                           glm::make_mat4(ElementOr(inverses, joint, Numbers(16)).data())
                                     : node->second);
  }
  return known->second;
}

}  // namespace carom::files
