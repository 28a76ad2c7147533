// From a mesh file's bytes to its mesh, or to the place of its fault.
//
// The web page runs this and the readers of OBJ, STL and PLY as WebAssembly, where nothing can be caught. So
// those readers never catch a fault to add its place: they keep the place in MeshSource as they go.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "clients/cpp/files/meshes/mesh_builder.h"
#include "clients/cpp/files/text_scanner.h"

namespace carom::files {

struct MeshSource {
  // One instance of a PLY element.
  struct Row {
    std::string element;
    std::uint64_t index;  // From 0.
    std::uint64_t count;
  };

  std::filesystem::path path;  // Only glTF needs it, to find its buffers.
  std::string_view bytes;
  TextScanner text;                        // Over `bytes`. A reader gets it before the first line.
  std::optional<Row> row;                  // The row that is being read.
  std::optional<std::size_t> blamed_line;  // For a fault that came to light only after its line was left.

  [[nodiscard]] bool ends_in_mid_line() const { return !bytes.ends_with('\n') && !bytes.ends_with('\r'); }
};

using MeshReader = void (*)(MeshSource& source, MeshBuilder& mesh);

// Reads `source.bytes` into `mesh`. Throws BadValue, and leaves `source` at the fault.
[[nodiscard]] TriangleMesh ReadMesh(MeshReader read, MeshSource& source, MeshBuilder mesh = {});

// The line at which ReadMesh threw. Zero if no one line is to blame.
[[nodiscard]] std::size_t LineOfFault(const MeshSource& source);

// Adds the row and the likely cause to the message that ReadMesh threw.
[[nodiscard]] std::string ExplainFault(std::string problem, const MeshSource& source);

}  // namespace carom::files
