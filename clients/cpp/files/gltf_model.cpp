// tinygltf 2.7 trusts its input in ways that the checks here make up for: it overflows the stack on deep
// JSON, passes over a property of the wrong type, and reports success after dropping a damaged primitive.
#include "clients/cpp/files/gltf_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

using nlohmann::json;

// The libraries' messages may hold a whole buffer in base64.
constexpr std::size_t kMaxMessageBytes = 200;

[[noreturn]] void Invalid(std::string_view problem) {
  throw BadValue(fmt::format("is not valid glTF: {}",
                             problem.substr(0, std::min(problem.find('\n'), kMaxMessageBytes))));
}

std::string_view JsonChunk(std::string_view glb) {
  constexpr std::size_t kJsonOffset = 20;
  if (glb.size() < kJsonOffset || Load<std::uint32_t>(&glb[8]) > glb.size()) throw BadValue("is cut off");
  const std::size_t length = Load<std::uint32_t>(&glb[8]);
  const std::size_t binary_at = kJsonOffset + Load<std::uint32_t>(&glb[12]);
  // tinygltf forgets the second chunk's header when it checks that the chunk fits.
  if (binary_at + 8 <= length && binary_at + 8 + Load<std::uint32_t>(&glb[binary_at]) > length)
    throw BadValue("is cut off");
  return glb.substr(kJsonOffset, binary_at - kJsonOffset);
}

// Refuses an index or a transform that tinygltf would take for absent, such as a NaN written as null.
void CheckNumbers(std::string_view key, const json& value) {
  constexpr std::array<std::string_view, 8> kWhole = {"scene", "mesh",       "children",   "indices",
                                                      "mode",  "bufferView", "byteOffset", "byteStride"};
  constexpr std::array<std::string_view, 4> kReal = {"matrix", "translation", "rotation", "scale"};
  const auto is_whole = [](const json& number) { return number.is_number_unsigned() && number <= INT_MAX; };
  if (value.is_object()) return;
  if (std::ranges::count(kWhole, key) > 0 &&
      (value.is_null() || !std::all_of(value.begin(), value.end(), is_whole))) {
    Invalid(fmt::format("\"{}\" takes whole numbers from 0 to {}", key, INT_MAX));
  }
  if (std::ranges::count(kReal, key) > 0 &&
      !std::all_of(value.begin(), value.end(), std::mem_fn(&json::is_number))) {
    Invalid(fmt::format("\"{}\" takes finite numbers", key));
  }
}

void CheckValues(const json& value, std::size_t depth, bool free_form) {
  if (!value.is_structured()) return;
  if (depth > kMaxDocumentDepth)
    throw BadValue(fmt::format("passes the limit of {} levels of nesting", kMaxDocumentDepth));
  for (auto child = value.begin(); child != value.end(); ++child) {
    const std::string_view key = value.is_object() ? child.key() : std::string_view();
    if (!free_form) CheckNumbers(key, *child);
    CheckValues(*child, depth + 1, free_form || key == "extras" || key == "extensions");
  }
}

void CheckExtensions(const json& required) {
  // These change only how a surface looks, or are understood.
  constexpr std::array<std::string_view, 4> kHarmless = {"_materials_", "_texture_", "_lights_",
                                                         "KHR_mesh_quantization"};
  for (const json& entry : required) {
    const auto& name = entry.get_ref<const std::string&>();
    if (std::ranges::none_of(kHarmless, [&](auto part) { return name.find(part) != std::string::npos; })) {
      throw BadValue(
          fmt::format("needs the extension {}, which is not supported: export the model without "
                      "compression or other extensions to its geometry",
                      Quote(name)));
    }
  }
}

void CheckJson(std::string_view text) {
  // Each value but the first follows one of these signs, so they bound the memory that parsing takes.
  const auto count = [&](char sign) -> std::size_t { return std::ranges::count(text, sign); };
  if (count('{') > kMaxDocumentMappings || count('{') + count('[') + count(',') > kMaxDocumentValues) {
    throw BadValue(fmt::format("passes the limit of {} JSON objects or {} values", kMaxDocumentMappings,
                               kMaxDocumentValues));
  }
  json root = json::parse(text);
  CheckValues(root, 1, false);
  if (!root.at("asset").at("version").get<std::string>().starts_with('2'))
    throw BadValue("is not glTF 2, the only version supported");
  CheckExtensions(root["extensionsRequired"]);
  double buffer_bytes = 0;
  for (const json& buffer : root["buffers"]) buffer_bytes += std::abs(buffer.at("byteLength").get<double>());
  if (buffer_bytes > kMaxMeshFileBytes)
    throw BadValue(fmt::format("has buffers past the limit of {} MiB", kMaxMeshFileBytes >> 20));
}

// tinygltf's own callbacks would also look in the working directory, and read a file of any kind or size.
struct Folder {
  std::filesystem::path path;

  static bool Has(const std::string& name, void* self) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(static_cast<Folder*>(self)->path / name, ignored);
  }

  static bool Read(std::vector<unsigned char>* bytes, std::string* error, const std::string& name,
                   void* self) {
    try {
      const std::string content = ReadBytes(static_cast<Folder*>(self)->path / name, kMaxMeshFileBytes);
      bytes->assign(content.begin(), content.end());
      return true;
    } catch (const BadValue& fault) {
      *error = fault.what();
      return false;
    }
  }
};

tinygltf::Model Parse(std::string_view bytes, bool binary, Folder folder) {
  tinygltf::TinyGLTF loader;
  loader.SetFsCallbacks(
      {Folder::Has, [](const std::string& name, void*) { return name; }, Folder::Read, nullptr, &folder});
  loader.SetImageLoader([](auto...) { return true; }, nullptr);
  tinygltf::Model model;
  std::string errors;
  std::string warnings;
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const bool loaded =
      binary ? loader.LoadBinaryFromMemory(&model, &errors, &warnings, data, bytes.size())
             : loader.LoadASCIIFromString(&model, &errors, &warnings, bytes.data(), bytes.size(), "");
  // Some exporters do not pad that chunk, and no harm comes of it.
  constexpr std::string_view kUnpadded = "JSON Chunk end does not aligned to a 4-byte boundary.";
  if (errors.starts_with(kUnpadded)) errors.erase(0, kUnpadded.size());
  if (!loaded) Invalid(errors);
  for (const char* dropped : {"Primitive", "'attributes'"}) {
    if (errors.find(dropped) != std::string::npos) Invalid(errors);
  }
  return model;
}

struct Component {
  NumberType type;
  double full_scale;
};

Component ComponentOf(int code) {
  switch (code) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
      return {kNumberType<std::int8_t>, INT8_MAX};
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
      return {kNumberType<std::uint8_t>, UINT8_MAX};
    case TINYGLTF_COMPONENT_TYPE_SHORT:
      return {kNumberType<std::int16_t>, INT16_MAX};
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
      return {kNumberType<std::uint16_t>, UINT16_MAX};
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
      return {kNumberType<std::uint32_t>, UINT32_MAX};
    case TINYGLTF_COMPONENT_TYPE_FLOAT:
      return {kNumberType<float>, 0};
    default:
      Invalid(fmt::format("unknown componentType {}", code));
  }
}

void CheckFits(std::size_t offset, std::size_t size, std::size_t room, const char* what) {
  if (offset <= room && size <= room - offset) return;
  throw BadValue(fmt::format("is cut off or damaged: {} needs {} bytes at offset {}, and {} are there", what,
                             size, offset, room));
}

}  // namespace

tinygltf::Model LoadGltf(std::string_view bytes, const std::filesystem::path& folder) {
  const bool binary = bytes.starts_with("glTF");
  try {
    CheckJson(binary ? JsonChunk(bytes) : bytes);
    return Parse(bytes, binary, {folder});
  } catch (const json::exception& fault) {
    const std::string_view message = fault.what();
    Invalid(message.substr(message.find("] ") + 2));  // After the library's code in brackets.
  } catch (const std::out_of_range&) {
    Invalid("a buffer is empty");
  }
}

GltfAccessor::Array::Array(const tinygltf::Model& model, int view_index, std::size_t offset,
                           NumberType component_type, std::size_t components, std::size_t elements)
    : count(elements), type(component_type) {
  const tinygltf::BufferView& view = GltfEntry(model.bufferViews, view_index, "bufferViews");
  const std::vector<unsigned char>& buffer = GltfEntry(model.buffers, view.buffer, "buffers").data;
  CheckFits(view.byteOffset, view.byteLength, buffer.size(), "a buffer view");
  if (count > UINT32_MAX) Invalid(fmt::format("an accessor has the count {}", count));
  stride = std::max(view.byteStride, components * type.size);
  CheckFits(offset, count == 0 ? 0 : (count - 1) * stride + components * type.size, view.byteLength,
            "an accessor");
  start = reinterpret_cast<const char*>(buffer.data()) + view.byteOffset + offset;
}

GltfAccessor::GltfAccessor(const tinygltf::Model& model, int index, int type) {
  const tinygltf::Accessor& entry = GltfEntry(model.accessors, index, "accessors");
  if (entry.type != type) Invalid(fmt::format("accessors[{}] has the wrong type for its use", index));
  if (entry.bufferView < 0 && !entry.sparse.isSparse) {
    throw BadValue(fmt::format("accessors[{}] has no data: export the model without compression", index));
  }
  const Component component = ComponentOf(entry.componentType);
  const std::size_t components = tinygltf::GetNumComponentsInType(type);
  count_ = entry.count;
  if (entry.normalized) full_scale_ = component.full_scale;
  if (entry.bufferView >= 0)
    dense_ = {model, entry.bufferView, entry.byteOffset, component.type, components, count_};
  if (const auto& sparse = entry.sparse; sparse.isSparse) {
    const NumberType index_type = ComponentOf(sparse.indices.componentType).type;
    sparse_indices_ =
        Array(model, sparse.indices.bufferView, sparse.indices.byteOffset, index_type, 1, sparse.count);
    sparse_values_ = Array(model, sparse.values.bufferView, sparse.values.byteOffset, component.type,
                           components, sparse.count);
  }
}

double GltfAccessor::At(std::size_t element, std::size_t component) const {
  double value = dense_.count > 0 ? dense_.At(element, component) : 0;
  // The format keeps sparse indices in ascending order.
  for (std::size_t low = 0, high = sparse_indices_.count; low < high;) {
    const std::size_t middle = (low + high) / 2;
    const double index = sparse_indices_.At(middle, 0);
    if (index == static_cast<double>(element)) value = sparse_values_.At(middle, component);
    if (index < static_cast<double>(element)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return full_scale_ > 0 ? std::max(value / full_scale_, -1.0) : value;
}

}  // namespace carom::files
