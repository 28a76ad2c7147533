// A glTF 2.0 file's JSON, and checked views of the arrays in its buffers.
// Failures throw BadValue, or nlohmann::json::exception where the JSON lacks a key or has the wrong type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "clients/cpp/files/binary.h"

namespace carom::files {

// Elements at a fixed stride, all known to lie inside their buffer.
struct GltfArray {
  const char* start = nullptr;
  std::size_t count = 0;
  std::size_t stride = 0;
  NumberType type{};

  [[nodiscard]] double At(std::size_t element, std::size_t component) const {
    return type.load(start + element * stride + component * type.size, std::endian::little);
  }
};

struct GltfAccessor {
  std::size_t count = 0;
  GltfArray dense;  // Empty if the values that are not sparse are zero.
  GltfArray sparse_indices;
  GltfArray sparse_values;
  double full_scale = 0;  // The integer that stands for 1, if the values are normalised.

  [[nodiscard]] double At(std::size_t element, std::size_t component) const;
};

class GltfAsset {
 public:
  // `bytes` must outlive the asset. Buffers in other files are looked for in `folder`.
  GltfAsset(std::string_view bytes, std::filesystem::path folder);

  [[nodiscard]] const nlohmann::json& root() const { return root_; }

  // The entry of a top-level list, such as "nodes", that `index` refers to.
  [[nodiscard]] const nlohmann::json& Entry(const char* list, const nlohmann::json& index) const;

  // `components` is 1 for a SCALAR and 3 for a VEC3. The result lives as long as the asset.
  [[nodiscard]] GltfAccessor Accessor(const nlohmann::json& index, std::size_t components);

 private:
  std::string_view Buffer(const nlohmann::json& index);
  std::string_view LoadUri(const std::string& uri);
  GltfArray Array(const nlohmann::json& place, NumberType type, std::size_t components, std::size_t count);

  nlohmann::json root_;
  std::filesystem::path folder_;
  std::string_view binary_chunk_;
  std::map<std::size_t, std::string_view> buffers_;
  std::map<std::string, std::string> loaded_uris_;
  std::size_t loaded_bytes_ = 0;
};

// The list under `key`; an empty one if there is no such key.
[[nodiscard]] const nlohmann::json::array_t& GltfList(const nlohmann::json& object, const char* key);

// The count, offset or constant under `key`.
[[nodiscard]] std::size_t GltfNumber(const nlohmann::json& object, const char* key, std::size_t fallback);

}  // namespace carom::files
