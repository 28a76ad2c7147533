// A .vtp file: VTK's XML format for points and triangles, with its arrays in Base64.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace carom::cli {

// It refers to its arrays' bytes, which are little-endian, without copying them.
struct PolyData {
  struct Array {
    std::string_view name;
    std::string_view type;  // Such as "Float64".
    int components = 1;
    std::string_view bytes;
  };

  template <typename Value>
  [[nodiscard]] static std::string_view BytesOf(const std::vector<Value>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
  }

  // Throws files::FileError.
  void Save(const std::filesystem::path& path) const;

  std::string_view points;  // Three doubles each.
  // The Int32 indices of the points of each cell. A cell has one, or three.
  std::string_view cells;
  int corners = 1;
  std::vector<Array> point_data;
  std::vector<Array> cell_data;
  std::vector<Array> field_data;  // With eight bytes for each component.
  std::string_view names_title;
  std::vector<std::string> names;  // They are field data too.
};

}  // namespace carom::cli
