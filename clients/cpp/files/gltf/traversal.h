// Walks over all that a glTF file's default scene draws. Failures throw BadValue.
#pragma once

#include <cstdint>
#include <functional>
#include <glm/mat4x4.hpp>

#include "clients/cpp/files/gltf/pose.h"

namespace carom::files {

// Throws BadValue if a model of this size is too large.
using GltfSizeCheck = std::function<void(std::uint64_t vertices, std::uint64_t triangles)>;
using GltfVisitor =
    std::function<void(const GltfPrimitive& primitive, const GltfPose& pose, const glm::dmat4& transform)>;

// Visits each copy of each primitive that has triangles, once the size of them all has passed the check.
void ForEachPrimitive(const GltfModel& model, const GltfSizeCheck& check_size, const GltfVisitor& visit);

}  // namespace carom::files
