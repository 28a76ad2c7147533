// A glTF 2.0 or GLB file with its buffers.  Failures throw BadValue.
#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cpp/files/gltf/json.h"

namespace carom::files {

inline constexpr std::string_view kDracoExtension = "KHR_draco_mesh_compression";
inline constexpr std::string_view kInstancingExtension = "EXT_mesh_gpu_instancing";

// That part of `bytes`, which `user` needs. The size is a double, so that working it out cannot overflow.
[[nodiscard]] std::string_view CheckedSlice(std::string_view bytes, std::size_t offset, double size,
                                            const GltfObject& user);

class GltfModel {
 public:
  // Takes GLB or JSON, which must outlast the model. Buffers in other files are looked for in `folder`,
  // and refused without one.
  GltfModel(std::string_view bytes, const std::optional<std::filesystem::path>& folder);
  ~GltfModel();

  [[nodiscard]] GltfObject root() const;
  [[nodiscard]] bool requires_draco() const { return requires_draco_; }

  // The bytes of an entry of "bufferViews".
  [[nodiscard]] std::string_view BytesOf(const GltfObject& view) const;

 private:
  void LoadBuffers(std::optional<std::string_view> binary_chunk,
                   const std::optional<std::filesystem::path>& folder);

  std::unique_ptr<const nlohmann::json> json_;
  bool requires_draco_ = false;
  std::deque<std::string> loaded_;  // The buffers that are not in a GLB's binary chunk.
  std::vector<std::string_view> buffers_;
};

}  // namespace carom::files
