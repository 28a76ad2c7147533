#include "clients/cpp/files/gltf/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "clients/cpp/files/binary.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/gltf/uri.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

constexpr std::size_t kGlbHeaderBytes = 12;
constexpr std::size_t kChunkHeaderBytes = 8;
constexpr const char* kWrongVersion = "is not glTF 2.0, the only version supported";

struct Chunks {
  std::string_view json;
  std::optional<std::string_view> binary;
};

Chunks SplitChunks(std::string_view bytes) {
  if (!bytes.starts_with("glTF")) return {bytes};
  if (bytes.size() < kGlbHeaderBytes || Load<std::uint32_t>(&bytes[8]) > bytes.size())
    throw BadValue("is cut off");
  const std::size_t length = Load<std::uint32_t>(&bytes[8]);
  const auto chunk_at = [&](std::size_t offset, std::string_view type) -> std::optional<std::string_view> {
    const std::size_t start = offset + kChunkHeaderBytes;
    if (start > length || Load<std::uint32_t>(&bytes[offset]) > length - start) throw BadValue("is cut off");
    if (bytes.substr(offset + 4, 4) != type) return std::nullopt;
    return bytes.substr(start, Load<std::uint32_t>(&bytes[offset]));
  };
  const auto json = chunk_at(kGlbHeaderBytes, "JSON");
  if (!json) throw BadValue(kWrongVersion);
  // Some exporters do not pad the first chunk, and no harm comes of it.
  const std::size_t next = kGlbHeaderBytes + kChunkHeaderBytes + json->size();
  if (next + kChunkHeaderBytes > length) return {*json};
  return {*json, chunk_at(next, {"BIN\0", 4})};
}

void CheckVersion(const GltfObject& asset) {
  // A later 2.x is readable as 2.0, unless it says otherwise.
  if (!asset.Text("version").starts_with('2') ||
      (asset.Has("minVersion") && asset.Text("minVersion") != "2.0"))
    throw BadValue(kWrongVersion);
}

void CheckExtension(const std::string& name) {
  constexpr std::array<std::string_view, 3> kUnderstood = {kDracoExtension, kInstancingExtension,
                                                           "KHR_mesh_quantization"};
  // An extension's name has its scope after the vendor's prefix. These scopes leave the geometry alone.
  constexpr std::array<std::string_view, 6> kHarmless = {"_materials_",  "_texture_",   "_lights_",
                                                         "_techniques_", "_animation_", "_xmp"};
  const std::string_view scope = std::string_view(name).substr(std::min(name.find('_'), name.size()));
  if (std::ranges::count(kUnderstood, name) > 0 ||
      std::ranges::any_of(kHarmless, [&](std::string_view start) { return scope.starts_with(start); })) {
    return;
  }
  throw BadValue(fmt::format("needs the extension {}, which is not supported: export the model without it",
                             Quote(name)));
}

}  // namespace

std::string_view CheckedSlice(std::string_view bytes, std::size_t offset, double size,
                              const GltfObject& user) {
  if (static_cast<double>(offset) + size <= static_cast<double>(bytes.size()))
    return bytes.substr(offset, static_cast<std::size_t>(size));
  throw BadValue(fmt::format("is cut off or damaged: {} needs {} bytes at offset {}, and {} are there",
                             user.path(), size, offset, bytes.size()));
}

GltfModel::GltfModel(std::string_view bytes, const std::optional<std::filesystem::path>& folder) {
  const Chunks chunks = SplitChunks(bytes);
  json_ = std::make_unique<nlohmann::json>(ParseGltfJson(chunks.json));
  CheckVersion(root().Object("asset"));
  for (const std::string& name : root().Texts("extensionsRequired")) {
    CheckExtension(name);
    if (name == kDracoExtension) requires_draco_ = true;
  }
  LoadBuffers(chunks.binary, folder);
}

GltfModel::~GltfModel() = default;

GltfObject GltfModel::root() const { return {*json_, ""}; }

std::string_view GltfModel::BytesOf(const GltfObject& view) const {
  const std::size_t buffer = view.Unsigned("buffer");
  if (buffer >= buffers_.size())
    throw BadValue(fmt::format("refers to buffers[{}], which is not there", buffer));
  return CheckedSlice(buffers_[buffer], view.Unsigned("byteOffset", 0),
                      static_cast<double>(view.Unsigned("byteLength")), view);
}

void GltfModel::LoadBuffers(std::optional<std::string_view> binary_chunk,
                            const std::optional<std::filesystem::path>& folder) {
  std::size_t total = 0;
  for (std::size_t i = 0; i < root().Length("buffers"); ++i) {
    const GltfObject buffer = root().Entry("buffers", i);
    const std::size_t declared = buffer.Unsigned("byteLength");
    total += declared;
    if (total > kMaxMeshFileBytes)
      throw BadValue(fmt::format("has buffers past the limit of {} MiB", kMaxMeshFileBytes >> 20));
    std::string_view content;
    if (binary_chunk && !buffer.Has("uri")) {
      content = *binary_chunk;
      binary_chunk.reset();
    } else if (declared > 0) {
      content = loaded_.emplace_back(LoadGltfUri(buffer, folder));
    }
    buffers_.push_back(CheckedSlice(content, 0, static_cast<double>(declared), buffer));
  }
}

}  // namespace carom::files
