// A glTF 2.0 file as tinygltf loads it, and checked views of its arrays. Failures throw BadValue.
#pragma once

#include <tiny_gltf.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cpp/files/binary.h"
#include "clients/cpp/files/file_error.h"

namespace carom::files {

// Takes GLB or JSON. Buffers in other files are looked for in `folder`, and images are not decoded.
[[nodiscard]] tinygltf::Model LoadGltf(std::string_view bytes, const std::filesystem::path& folder);

// tinygltf leaves most indices unchecked.
template <typename Entry>
const Entry& GltfEntry(const std::vector<Entry>& list, int index, const char* name) {
  if (index >= 0 && static_cast<std::size_t>(index) < list.size()) return list[index];
  throw BadValue(std::string("refers to ") + name + "[" + std::to_string(index) + "], which is not there");
}

// Every element is known to lie inside its buffer. It lasts as long as the model.
class GltfAccessor {
 public:
  GltfAccessor() = default;
  // `type` is TINYGLTF_TYPE_SCALAR or TINYGLTF_TYPE_VEC3.
  GltfAccessor(const tinygltf::Model& model, int index, int type);

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] double At(std::size_t element, std::size_t component) const;

 private:
  struct Array {
    Array() = default;
    Array(const tinygltf::Model& model, int view_index, std::size_t offset, NumberType component_type,
          std::size_t components, std::size_t elements);

    [[nodiscard]] double At(std::size_t element, std::size_t component) const {
      return type.load(start + element * stride + component * type.size, std::endian::little);
    }

    const char* start = nullptr;
    std::size_t count = 0;
    std::size_t stride = 0;
    NumberType type{};
  };

  std::size_t count_ = 0;
  Array dense_;  // Empty if the values that are not sparse are zero.
  Array sparse_indices_;
  Array sparse_values_;
  double full_scale_ = 0;  // The integer that stands for 1, if the values are normalised.
};

}  // namespace carom::files
