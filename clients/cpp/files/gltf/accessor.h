// Checked views of a glTF file's arrays. Failures throw BadValue.
#pragma once

#include <cstddef>
#include <functional>
#include <glm/vec3.hpp>
#include <string_view>

#include "clients/cpp/files/gltf/model.h"

namespace carom::files {

// An accessor's "type".
struct GltfShape {
  std::string_view name;
  std::size_t width;
};

inline constexpr GltfShape kScalar{"SCALAR", 1};
inline constexpr GltfShape kVec2{"VEC2", 2};
inline constexpr GltfShape kVec3{"VEC3", 3};
inline constexpr GltfShape kVec4{"VEC4", 4};
inline constexpr GltfShape kMat4{"MAT4", 16};

// Every element below `count` is known to lie inside its buffer. It lasts as long as the model.
struct GltfAccessor {
  [[nodiscard]] glm::dvec3 Vec3At(std::size_t element) const {
    return {at(element, 0), at(element, 1), at(element, 2)};
  }

  std::size_t count = 0;
  std::function<double(std::size_t element, std::size_t component)> at;
};

// The entry of "accessors" that `owner` names under `key`.
[[nodiscard]] GltfObject AccessorEntry(const GltfModel& model, const GltfObject& owner, std::string_view key,
                                       GltfShape shape);

// An accessor without data is all zeros.
[[nodiscard]] bool HasData(const GltfObject& entry);

[[nodiscard]] GltfAccessor ReadAccessor(const GltfModel& model, const GltfObject& entry, GltfShape shape);

// Scales stored integers to the range from -1 or 0 to 1, if the entry asks for that.
[[nodiscard]] GltfAccessor Normalized(const GltfObject& entry, GltfAccessor stored);

// Passes the accessor on if it has at least `count` elements.
[[nodiscard]] GltfAccessor WithAtLeast(std::size_t count, const GltfObject& entry, GltfAccessor accessor);

}  // namespace carom::files
