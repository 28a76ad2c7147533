// One reader for each mesh format. Each throws BadValue, to which ReadMeshFile adds the file's name and
// the line that `text` has reached.
#pragma once

#include <filesystem>
#include <string_view>

#include "clients/cpp/files/meshes/mesh_builder.h"
#include "clients/cpp/files/text_scanner.h"

namespace carom::files {

struct MeshSource {
  std::filesystem::path path;
  std::string_view bytes;
  TextScanner text;  // Over `bytes`, before the first line.

  [[nodiscard]] bool ends_in_mid_line() const { return !bytes.ends_with('\n') && !bytes.ends_with('\r'); }
};

void ReadObj(MeshSource& source, MeshBuilder& mesh);
void ReadStl(MeshSource& source, MeshBuilder& mesh);
void ReadPly(MeshSource& source, MeshBuilder& mesh);
// Tells GLB from JSON by the content.
void ReadGltf(MeshSource& source, MeshBuilder& mesh);

}  // namespace carom::files
