#include "clients/cpp/files/gltf/pose.h"

#include <fmt/format.h>

#include <cmath>
#include <glm/geometric.hpp>
#include <utility>

#include "clients/cpp/files/file_error.h"

namespace carom::files {
namespace {

GltfPose::Vertex Transform(const glm::dmat4& matrix, const glm::dvec3& position) {
  const double determinant =
      glm::dot(glm::dvec3(matrix[0]), glm::cross(glm::dvec3(matrix[1]), glm::dvec3(matrix[2])));
  return {glm::dvec3(matrix * glm::dvec4(position, 1)), determinant < 0};
}

}  // namespace

GltfPose::GltfPose(const GltfPrimitive& primitive, std::span<const double> weights,
                   std::span<const glm::dmat4> joints)
    : positions_(primitive.positions()), joints_(joints) {
  for (std::size_t target = 0; target < weights.size(); ++target) {
    if (weights[target] == 0) continue;
    if (auto displacements = primitive.Displacements(target))
      targets_.push_back({weights[target], std::move(*displacements)});
  }
  for (std::size_t set = 0; !joints.empty() && primitive.Has(fmt::format("JOINTS_{}", set)); ++set) {
    influences_.push_back({primitive.Attribute(fmt::format("JOINTS_{}", set), kVec4),
                           primitive.Attribute(fmt::format("WEIGHTS_{}", set), kVec4)});
  }
}

GltfPose::Vertex GltfPose::Place(std::size_t element, const glm::dmat4& transform) const {
  glm::dvec3 position = positions_.Vec3At(element);
  for (const Target& target : targets_) position += target.weight * target.displacements.Vec3At(element);
  return influences_.empty() ? Transform(transform, position) : Skin(element, position);
}

// Linear blend skinning. Rounded weights seldom add up to exactly 1, so their sum divides them.
GltfPose::Vertex GltfPose::Skin(std::size_t element, const glm::dvec3& position) const {
  glm::dvec3 sum(0);
  double total = 0;
  double mirrored = 0;
  for (const Influences& influences : influences_) {
    for (std::size_t i = 0; i < kVec4.width; ++i) {
      const double weight = influences.weights.at(element, i);
      if (weight == 0) continue;
      const Vertex moved = Transform(Joint(influences.joints.at(element, i)), position);
      sum += weight * moved.position;
      total += weight;
      if (moved.mirrored) mirrored += weight;
    }
  }
  // As three.js draws a vertex that has no weights.
  if (total == 0) return Transform(Joint(influences_[0].joints.at(element, 0)), position);
  return {sum / total, 2 * mirrored > total};
}

const glm::dmat4& GltfPose::Joint(double index) const {
  if (index >= 0 && index < static_cast<double>(joints_.size()) && index == std::floor(index))
    return joints_[static_cast<std::size_t>(index)];
  throw BadValue(fmt::format("a vertex uses joint {}, but its skin has {}", index, joints_.size()));
}

}  // namespace carom::files
