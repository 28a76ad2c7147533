#include "clients/cpp/files/gltf_asset.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

using nlohmann::json;

constexpr std::size_t kGlbHeaderBytes = 12;
constexpr std::size_t kChunkHeaderBytes = 8;

struct Chunks {
  std::string_view json;
  std::string_view binary;
};

// Chunks are taken at their declared lengths, as some exporters do not pad them.
Chunks SplitGlb(std::string_view bytes) {
  if (bytes.size() < kGlbHeaderBytes) throw BadValue("is cut off inside its header");
  if (const auto version = Load<std::uint32_t>(&bytes[4]); version != 2) {
    throw BadValue(fmt::format("is glTF version {}, and only version 2 is supported", version));
  }
  const std::size_t length = Load<std::uint32_t>(&bytes[8]);
  if (length > bytes.size()) {
    throw BadValue(
        fmt::format("is cut off: its header declares {} bytes, and it has {}", length, bytes.size()));
  }
  Chunks chunks;
  for (std::size_t at = kGlbHeaderBytes; at + kChunkHeaderBytes <= length;) {
    const std::size_t size = Load<std::uint32_t>(&bytes[at]);
    const std::string_view type = bytes.substr(at + 4, 4);
    at += kChunkHeaderBytes;
    if (size > length - at) throw BadValue("is cut off inside a chunk");
    if (type == "JSON") chunks.json = bytes.substr(at, size);
    if (type.starts_with("BIN")) chunks.binary = bytes.substr(at, size);
    at += size;
  }
  return chunks;
}

json ParseJson(std::string_view text) {
  // Each value but the first follows one of these, so they bound the memory that parsing takes.
  const std::size_t values =
      std::ranges::count_if(text, [](char c) { return c == ',' || c == '[' || c == '{'; });
  if (values > kMaxDocumentValues) {
    throw BadValue(fmt::format("has more JSON values than the limit of {}", kMaxDocumentValues));
  }
  return json::parse(text);
}

std::size_t ToSize(const json& value, const char* what) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > UINT32_MAX || number != std::floor(number)) {
    throw BadValue(fmt::format("{} must be a whole number from 0 to {}", what, UINT32_MAX));
  }
  return static_cast<std::size_t>(number);
}

struct Component {
  NumberType type;
  double full_scale;
};

Component ComponentOf(const json& holder) {
  switch (const std::size_t code = ToSize(holder.at("componentType"), "componentType")) {
    case 5120:
      return {kNumberType<std::int8_t>, INT8_MAX};
    case 5121:
      return {kNumberType<std::uint8_t>, UINT8_MAX};
    case 5122:
      return {kNumberType<std::int16_t>, INT16_MAX};
    case 5123:
      return {kNumberType<std::uint16_t>, UINT16_MAX};
    case 5125:
      return {kNumberType<std::uint32_t>, UINT32_MAX};
    case 5126:
      return {kNumberType<float>, 0};
    default:
      throw BadValue(fmt::format("unknown componentType {}", code));
  }
}

std::string DecodeDataUri(std::string_view uri) {
  constexpr std::string_view kMarker = ";base64,";
  const std::size_t marker = uri.find(kMarker);
  if (marker == std::string_view::npos) throw BadValue("a buffer's data URI is not base64");
  const std::string_view text = uri.substr(marker + kMarker.size());
  std::string bytes(text.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()),
                      static_cast<int>(text.size())) < 0) {
    throw BadValue("a buffer's base64 data is damaged");
  }
  return bytes;
}

std::string DecodePercents(std::string_view uri) {
  std::string path;
  for (std::size_t i = 0; i < uri.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = uri.data() + i + 1;
    const bool escaped = uri[i] == '%' && i + 2 < uri.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    path += escaped ? static_cast<char>(byte) : uri[i];
    if (escaped) i += 2;
  }
  return path;
}

std::string_view Slice(std::string_view bytes, std::size_t offset, std::size_t size, const char* what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw BadValue(fmt::format("is cut off or damaged: {} needs {} bytes at offset {}, and {} are there",
                               what, size, offset, bytes.size()));
  }
  return bytes.substr(offset, size);
}

}  // namespace

const json::array_t& GltfList(const json& object, const char* key) {
  static const json::array_t kEmpty;
  return object.contains(key) ? object.at(key).get_ref<const json::array_t&>() : kEmpty;
}

std::size_t GltfNumber(const json& object, const char* key, std::size_t fallback) {
  return object.contains(key) ? ToSize(object.at(key), key) : fallback;
}

double GltfAccessor::At(std::size_t element, std::size_t component) const {
  double value = dense.count > 0 ? dense.At(element, component) : 0;
  // The format keeps sparse indices in ascending order.
  for (std::size_t low = 0, high = sparse_indices.count; low < high;) {
    const std::size_t middle = (low + high) / 2;
    const double index = sparse_indices.At(middle, 0);
    if (index == static_cast<double>(element)) value = sparse_values.At(middle, component);
    if (index < static_cast<double>(element)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return full_scale > 0 ? std::max(value / full_scale, -1.0) : value;
}

GltfAsset::GltfAsset(std::string_view bytes, std::filesystem::path folder) : folder_(std::move(folder)) {
  const Chunks chunks = bytes.starts_with("glTF") ? SplitGlb(bytes) : Chunks{.json = bytes};
  root_ = ParseJson(chunks.json);
  binary_chunk_ = chunks.binary;
  const auto& version = root_.at("asset").at("version").get_ref<const std::string&>();
  if (!version.starts_with('2')) {
    throw BadValue(fmt::format("is glTF version {}, and only version 2 is supported", Quote(version)));
  }
}

const json& GltfAsset::Entry(const char* list, const json& index) const {
  const json::array_t& entries = GltfList(root_, list);
  const std::size_t position = ToSize(index, "an index");
  if (position >= entries.size() || !entries[position].is_object()) {
    throw BadValue(fmt::format("refers to {}[{}], which is not there", list, position));
  }
  return entries[position];
}

GltfAccessor GltfAsset::Accessor(const json& index, std::size_t components) {
  const json& entry = Entry("accessors", index);
  const char* shape = components == 1 ? "SCALAR" : "VEC3";
  if (entry.at("type") != shape)
    throw BadValue(fmt::format("accessors[{}] must be a {}", index.dump(), shape));
  if (!entry.contains("bufferView") && !entry.contains("sparse")) {
    throw BadValue(
        fmt::format("accessors[{}] has no data: export the model without compression", index.dump()));
  }
  const Component component = ComponentOf(entry);
  GltfAccessor accessor{.count = ToSize(entry.at("count"), "count")};
  if (entry.value("normalized", false)) accessor.full_scale = component.full_scale;
  if (entry.contains("bufferView")) accessor.dense = Array(entry, component.type, components, accessor.count);
  if (entry.contains("sparse")) {
    const json& sparse = entry.at("sparse");
    const std::size_t count = ToSize(sparse.at("count"), "count");
    accessor.sparse_indices = Array(sparse.at("indices"), ComponentOf(sparse.at("indices")).type, 1, count);
    accessor.sparse_values = Array(sparse.at("values"), component.type, components, count);
  }
  return accessor;
}

GltfArray GltfAsset::Array(const json& place, NumberType type, std::size_t components, std::size_t count) {
  const json& view = Entry("bufferViews", place.at("bufferView"));
  const std::string_view bytes = Slice(Buffer(view.at("buffer")), GltfNumber(view, "byteOffset", 0),
                                       ToSize(view.at("byteLength"), "byteLength"), "a buffer view");
  const std::size_t element_bytes = components * type.size;
  const std::size_t stride = std::max(GltfNumber(view, "byteStride", 0), element_bytes);
  const std::size_t size = count == 0 ? 0 : (count - 1) * stride + element_bytes;
  return {Slice(bytes, GltfNumber(place, "byteOffset", 0), size, "an accessor").data(), count, stride, type};
}

std::string_view GltfAsset::Buffer(const json& index) {
  const json& entry = Entry("buffers", index);
  const auto [buffer, is_new] = buffers_.try_emplace(index.get<std::size_t>());
  if (is_new) {
    const std::string_view bytes =
        entry.contains("uri") ? LoadUri(entry.at("uri").get_ref<const std::string&>()) : binary_chunk_;
    buffer->second = Slice(bytes, 0, ToSize(entry.at("byteLength"), "byteLength"), "a buffer");
  }
  return buffer->second;
}

std::string_view GltfAsset::LoadUri(const std::string& uri) {
  const auto [loaded, is_new] = loaded_uris_.try_emplace(uri);
  std::string& bytes = loaded->second;
  if (!is_new) return bytes;
  if (uri.starts_with("data:")) return bytes = DecodeDataUri(uri);
  try {
    const std::filesystem::path path = folder_ / DecodePercents(uri);
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
      throw BadValue("is not a file beside this one");
    }
    bytes = ReadBytes(path, kMaxMeshFileBytes - loaded_bytes_);
  } catch (const BadValue& fault) {
    throw BadValue(fmt::format("its buffer {} {}", Quote(uri), fault.what()));
  }
  loaded_bytes_ += bytes.size();
  return bytes;
}

}  // namespace carom::files
