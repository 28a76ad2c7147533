#include "clients/cpp/files/mesh_file.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/meshes/mesh_formats.h"
#include "clients/cpp/files/read_bytes.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

struct Format {
  std::string_view extension;
  MeshReader read;
};

constexpr std::array<Format, 5> kFormats = {
    {{".obj", ReadObj}, {".stl", ReadStl}, {".ply", ReadPly}, {".gltf", ReadGltf}, {".glb", ReadGltf}}};

const Format* FormatOf(const std::filesystem::path& path) {
  const auto* format = std::ranges::find(kFormats, Lower(path.extension().string()), &Format::extension);
  return format == kFormats.end() ? nullptr : format;
}

}  // namespace

bool IsMeshFile(const std::filesystem::path& path) { return FormatOf(path) != nullptr; }

TriangleMesh ReadMeshFile(const std::filesystem::path& path) {
  const Format* format = FormatOf(path);
  if (format == nullptr) {
    throw FileError(path, 0, "is not a mesh file: the name must end in .obj, .stl, .ply, .gltf or .glb");
  }
  std::string bytes;
  MeshSource source{.path = path};
  try {
    bytes = ReadBytes(path, kMaxMeshFileBytes);
    source.bytes = bytes;
    return ReadMesh(format->read, source);
  } catch (const BadValue& fault) {
    throw FileError(path, LineOfFault(source), ExplainFault(fault.what(), source));
  }
}

}  // namespace carom::files
