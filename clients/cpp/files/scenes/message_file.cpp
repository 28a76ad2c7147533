// The reader walks the document and the message's descriptor side by side, so a new field in the protocol
// needs no work here.
#include "clients/cpp/files/message_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "carom/v1/scene.pb.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/read_bytes.h"
#include "clients/cpp/files/scenes/document.h"
#include "clients/cpp/files/scenes/fields.h"
#include "clients/cpp/files/script_file.h"
#include "clients/cpp/files/text.h"
#include "proto/mesh_hash.h"
#include "server/core/meshes/asset_hash.h"

namespace carom::files {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Node = Document::Node;
using Kind = Document::Kind;

class MessageReader {
 public:
  MessageReader(const Document& document, MeshFiles& meshes) : document_(document), meshes_(meshes) {}

  // `path` names the value in errors, as the server would: "colliders[2].box".
  void ReadMessage(const Node& node, Message& message, const std::string& path) {
    const Descriptor& type = *message.GetDescriptor();
    if (node.kind != Kind::kMapping) {
      const auto* likeliest = type.FindFieldByName("file");
      if (likeliest == nullptr && type.field_count() > 0) likeliest = type.field(0);
      const std::string example = likeliest == nullptr ? "" : std::string(likeliest->name()) + ": ...";
      Fail(node, path,
           fmt::format("expected keys and values such as {{{}}}, found {}", example, Describe(node)));
    }
    std::vector<std::uint32_t> line_of_field(type.field_count());
    for (const auto& [key, value, merged] : document_.Entries(node)) {
      if (key.kind != Kind::kScalar) Fail(key, path, "expected a key, found " + Describe(key));
      const FieldDescriptor* field = FindField(type, document_.Text(key));
      if (field == nullptr) Fail(key, path, DescribeUnknownKey(type, document_.Text(key)));
      const std::string field_path = (path.empty() ? "" : path + ".") + std::string(field->name());
      std::uint32_t& line = line_of_field[field->index()];
      if (line != 0 && merged) continue;
      if (line != 0) Fail(key, field_path, fmt::format("duplicate key, first given on line {}", line));
      line = key.line;
      At(key, path, [&] { CheckOneOf(message, *field); });
      ReadField(key, value, message, *field, field_path);
    }
    if (&type == v1::Mesh::descriptor()) FinishMesh(node, static_cast<v1::Mesh&>(message), path);
    if (&type == v1::Asset::descriptor()) FinishAsset(node, static_cast<v1::Asset&>(message), path);
    if (&type == v1::Script::descriptor()) FinishScript(node, static_cast<v1::Script&>(message), path);
  }

 private:
  [[noreturn]] void Fail(const Node& node, const std::string& path, const std::string& problem) const {
    throw FileError(document_.path(), node.line, path.empty() ? problem : path + ": " + problem);
  }

  template <typename Action>
  void At(const Node& node, const std::string& path, Action action) const {
    try {
      action();
    } catch (const BadValue& fault) {
      Fail(node, path, fault.what());
    }
  }

  [[nodiscard]] std::string Describe(const Node& node) const {
    if (node.kind == Kind::kList) return fmt::format("a list of {}", node.size);
    if (node.kind == Kind::kMapping) return "keys and values";
    return Document::IsBlank(node) ? "nothing" : Quote(document_.Text(node));
  }

  void ReadField(const Node& key, const Node& value, Message& message, const FieldDescriptor& field,
                 const std::string& path) {
    if (document_.IsNull(value)) {
      ReadNull(key, value, message, field, path);
    } else if (field.is_map()) {
      ReadMap(value, message, field, path);
    } else if (!field.is_repeated()) {
      ReadValue(value, message, field, path);
    } else if (ShapeOf(field) == ListShape::kVector) {
      // An empty list is the protocol's way to ask for the default.
      if (value.kind != Kind::kList || value.size != 0) ReadTriple(value, message, field, path);
    } else {
      ReadList(value, message, field, path);
    }
  }

  // Null leaves the default, as in protobuf's JSON. A blank where a value belongs is a slip.
  void ReadNull(const Node& key, const Node& value, Message& message, const FieldDescriptor& field,
                const std::string& path) {
    if (field.message_type() == nullptr) {
      if (!Document::IsBlank(value)) return;
      Fail(key, path,
           field.name() == "color" ? "has no value: write \"#rrggbb\" in quotes, as a bare # starts a comment"
                                   : "has no value");
    }
    // A bare "plane:" still chooses the shape.
    if (field.real_containing_oneof() != nullptr) {
      ReadMessage({.kind = Kind::kMapping, .line = key.line},
                  *message.GetReflection()->MutableMessage(&message, &field), path);
    }
  }

  void ReadMap(const Node& node, Message& message, const FieldDescriptor& map,
               const std::string& path) const {
    if (node.kind != Kind::kMapping)
      Fail(node, path, "expected keys and values such as {key: value}, found " + Describe(node));
    std::map<std::string_view, std::uint32_t> line_of_key;
    for (const Document::Entry& entry : document_.Entries(node)) {
      if (entry.key.kind != Kind::kScalar || Document::IsBlank(entry.key))
        Fail(entry.key, path, "expected a key, found " + Describe(entry.key));
      const std::string_view key = document_.Text(entry.key);
      const std::string entry_path = fmt::format("{}[{}]", path, Quote(key));
      const auto [first, is_new] = line_of_key.emplace(key, entry.key.line);
      if (!is_new && entry.merged) continue;
      if (!is_new)
        Fail(entry.key, entry_path, fmt::format("duplicate key, first given on line {}", first->second));
      if (document_.IsNull(entry.value))
        Fail(entry.key, entry_path, "has no value: write it in quotes, or \"\" for an empty one");
      if (entry.value.kind != Kind::kScalar)
        Fail(entry.value, entry_path, "expected a single value, found " + Describe(entry.value));
      At(entry.key, entry_path, [&] { StoreEntry(message, map, key, document_.Text(entry.value)); });
    }
  }

  void ReadList(const Node& list, Message& message, const FieldDescriptor& field, const std::string& path) {
    if (list.kind != Kind::kList) {
      Fail(list, path,
           fmt::format("expected a list, found {} (start each entry with \"- \", or use [ ])",
                       Describe(list)));
    }
    const auto items = document_.Items(list);
    const bool in_rows = ShapeOf(field) == ListShape::kRows;
    // Rows may also be run together, as the protocol has them.
    const bool nested = in_rows && !items.empty() && items[0].kind != Kind::kScalar;
    if (in_rows && !nested && items.size() % 3 != 0)
      Fail(list, path, "expected rows of 3 numbers, found " + Describe(list));
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::string item_path = fmt::format("{}[{}]", path, i);
      if (nested) {
        ReadTriple(items[i], message, field, item_path);
      } else {
        ReadValue(items[i], message, field, item_path);
      }
    }
  }

  void ReadTriple(const Node& list, Message& message, const FieldDescriptor& field, const std::string& path) {
    const auto items = document_.Items(list);
    if (items.size() != 3) {
      Fail(list, path,
           "expected 3 numbers in brackets with commas between, as in [1, 2, 3], found " + Describe(list));
    }
    for (const Node& item : items) ReadValue(item, message, field, path);
  }

  void ReadValue(const Node& value, Message& message, const FieldDescriptor& field, const std::string& path) {
    const auto& reflection = *message.GetReflection();
    if (field.message_type() != nullptr) {
      Message* inner = field.is_repeated() ? reflection.AddMessage(&message, &field)
                                           : reflection.MutableMessage(&message, &field);
      return ReadMessage(value, *inner, path);
    }
    if (value.kind != Kind::kScalar || document_.IsNull(value))
      Fail(value, path, "expected a single value, found " + Describe(value));
    At(value, path, [&] { StoreText(message, field, document_.Text(value)); });
  }

  void FinishMesh(const Node& node, v1::Mesh& mesh, const std::string& path) {
    const bool has_arrays = !mesh.vertices().empty() || !mesh.triangles().empty();
    const std::array sources = {has_arrays, !mesh.file().empty(), !mesh.hash().empty()};
    if (std::ranges::count(sources, true) != 1)
      Fail(node, path, "give one of: file, hash, or vertices and triangles");
    if (has_arrays) CheckTriangles(ValueOf(node, "triangles"), mesh, path + ".triangles");
    if (mesh.file().empty()) return;
    WithFile(node, mesh.file(), path, [&](const auto& file) { mesh.set_hash(meshes_.Load(file).hash); });
    mesh.clear_file();
  }

  void FinishAsset(const Node& node, v1::Asset& asset, const std::string& path) {
    if (asset.file().empty() == asset.hash().empty()) Fail(node, path, "give one of: file or hash");
    if (asset.file().empty()) return;
    WithFile(node, asset.file(), path,
             [&](const auto& file) { asset.set_hash(meshes_.LoadAsset(file).hash); });
    asset.clear_file();
  }

  void FinishScript(const Node& node, v1::Script& script, const std::string& path) const {
    if (script.file().empty()) return;
    if (!script.source().empty()) Fail(node, path, "give one of: file or source");
    WithFile(node, script.file(), path, [&](const auto& file) { script.set_source(ReadScript(file)); });
    script.clear_file();
  }

  // Calls `read` with the path that the key "file" of `node` stands for, and adds that key to its error.
  void WithFile(const Node& node, std::string file, const std::string& path, const auto& read) const {
    // As in "parts\ramp.obj", where YAML has read \r as an escape.
    if (std::ranges::any_of(file, [](unsigned char c) { return c < ' '; }))
      Fail(ValueOf(node, "file"), path + ".file", "has a control character: write / in place of \\");
    std::ranges::replace(file, '\\', '/');
    try {
      read(document_.path().parent_path() / file);
    } catch (const FileError& fault) {
      Fail(ValueOf(node, "file"), path + ".file", fault.what());
    }
  }

  // Arrays reach the server as an upload, apart from the message, so its refusal could not name their line.
  void CheckTriangles(const Node& list, const v1::Mesh& mesh, const std::string& path) const {
    if (mesh.triangles().empty()) Fail(list, path, "needs at least one triangle");
    const auto items = document_.Items(list);
    const auto vertex_count = static_cast<std::uint32_t>(mesh.vertices_size() / 3);
    for (int i = 0; i < mesh.triangles_size(); ++i) {
      if (mesh.triangles(i) < vertex_count) continue;
      const int item = items[0].kind == Kind::kList ? i / 3 : i;
      Fail(items[item], fmt::format("{}[{}]", path, item),
           fmt::format("uses vertex {}, but there are {}, counted from 0", mesh.triangles(i), vertex_count));
    }
  }

  // The value under `key`, or the mapping itself if it lacks the key, so that an error has a line.
  [[nodiscard]] Node ValueOf(const Node& mapping, std::string_view key) const {
    for (const auto& entry : document_.Entries(mapping)) {
      if (document_.Text(entry.key) == key) return entry.value;
    }
    return mapping;
  }

  const Document& document_;
  MeshFiles& meshes_;
};

std::shared_ptr<const Document> ReadDocument(const std::filesystem::path& path) {
  const bool standard_input = path == "-";
  const std::filesystem::path name = standard_input ? "(standard input)" : path;
  try {
    return std::make_shared<Document>(name,
                                      ReadBytes(standard_input ? "/dev/stdin" : path, kMaxDocumentBytes));
  } catch (const BadValue& fault) {
    throw FileError(name, 0, fault.what());
  }
}

// Follows a path such as "particles[0].radius" as far as the document goes. Zero if it fits no field.
std::size_t LineOf(const Document& document, const Descriptor* type, std::string_view path) {
  Node node = document.root();
  std::size_t line = 0;
  while (type != nullptr && !path.empty()) {
    const std::string_view step = path.substr(0, path.find('.'));
    path.remove_prefix(std::min(step.size() + 1, path.size()));
    const std::string_view name = step.substr(0, step.find('['));
    const FieldDescriptor* field = FindField(*type, name);
    if (field == nullptr) break;
    const auto entries = document.Entries(node);
    const auto entry = std::ranges::find(
        entries, field, [&](const auto& e) { return FindField(*type, document.Text(e.key)); });
    if (entry == entries.end()) return line == 0 ? node.line : line;
    line = entry->key.line;
    node = entry->value;
    type = field->message_type();
    if (name == step) continue;
    std::size_t index = SIZE_MAX;
    std::from_chars(step.data() + name.size() + 1, step.data() + step.size(), index);
    const auto items = document.Items(node);
    // The server counts numbers, not rows.
    if (ShapeOf(*field) == ListShape::kRows && !items.empty() && items[0].kind == Kind::kList) index /= 3;
    if (index >= items.size()) break;
    node = items[index];
    line = node.line;
  }
  return line;
}

}  // namespace

const MeshFiles::Loaded& MeshFiles::Load(const std::filesystem::path& path) {
  std::error_code missing;
  const std::filesystem::path real_path = std::filesystem::canonical(path, missing);
  if (const auto known = by_path_.find(real_path); known != by_path_.end()) return known->second;
  TriangleMesh mesh = ReadMeshFile(path);
  std::string hash = MeshHash(mesh.vertices, mesh.triangles);
  return by_path_.emplace(missing ? path : real_path, Loaded{std::move(hash), std::move(mesh)}).first->second;
}

const MeshFiles::Asset& MeshFiles::LoadAsset(const std::filesystem::path& path) try {
  std::error_code missing;
  const std::filesystem::path real_path = std::filesystem::canonical(path, missing);
  if (const auto known = assets_.find(real_path); known != assets_.end()) return known->second;
  std::string data = ReadBytes(path, kMaxAssetBytes);
  if (data.empty()) throw BadValue("is empty");
  std::string hash = AssetHash(data);
  return assets_.emplace(missing ? path : real_path, Asset{std::move(hash), std::move(data)}).first->second;
} catch (const BadValue& fault) {
  throw FileError(path, 0, fault.what());
}

MessageFile::MessageFile(const std::filesystem::path& path, Message& message, MeshFiles& meshes)
    : document_(ReadDocument(path)), type_(message.GetDescriptor()) {
  MessageReader(*document_, meshes).ReadMessage(document_->root(), message, "");
}

std::optional<FileError> MessageFile::Locate(std::string_view error) const {
  const std::size_t line = LineOf(*document_, type_, error.substr(0, error.find(':')));
  if (line == 0) return std::nullopt;
  return FileError(document_->path(), line, std::string(error));
}

}  // namespace carom::files
