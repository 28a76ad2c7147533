// Scenes, commands and any other message of the protocol, from YAML or JSON. See docs/reference/scenes.md.
#pragma once

#include <google/protobuf/message.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/mesh_file.h"

namespace carom::files {

class Document;

// The mesh and asset files that a message names. Upload each before sending the message.
class MeshFiles {
 public:
  struct Loaded {
    std::string hash;
    TriangleMesh mesh;
  };

  struct Asset {
    std::string hash;
    std::string data;
  };

  // Load and LoadAsset read the file, unless it has been read under any name. They throw FileError.
  const Loaded& Load(const std::filesystem::path& path);
  const Asset& LoadAsset(const std::filesystem::path& path);

  [[nodiscard]] const std::map<std::filesystem::path, Loaded>& by_path() const { return by_path_; }
  // By their absolute paths.
  [[nodiscard]] const std::map<std::filesystem::path, Asset>& assets() const { return assets_; }

 private:
  std::map<std::filesystem::path, Loaded> by_path_;
  std::map<std::filesystem::path, Asset> assets_;
};

class MessageFile {
 public:
  // Fills in `message` from the file, or from standard input if `path` is "-". The file of each v1::Mesh and
  // v1::Asset is loaded into `meshes` and replaced by its hash, and that of a v1::Script by its text. Throws
  // FileError.
  //
  // It checks keys, types and the lengths of vectors. Ranges are left to the server.
  MessageFile(const std::filesystem::path& path, google::protobuf::Message& message, MeshFiles& meshes);

  // Adds the file's name and line to an error of the form "particles[0].radius: ...", whose path starts at
  // the message. A key that the file leaves out gets the line of what would hold it. Returns nothing if the
  // error does not start with one of the message's fields.
  [[nodiscard]] std::optional<FileError> Locate(std::string_view error) const;

 private:
  std::shared_ptr<const Document> document_;
  const google::protobuf::Descriptor* type_;
};

}  // namespace carom::files
