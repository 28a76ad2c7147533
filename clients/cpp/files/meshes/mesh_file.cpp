#include "clients/cpp/files/mesh_file.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/meshes/mesh_formats.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

struct Format {
  std::string_view extension;
  void (*read)(MeshSource&, MeshBuilder&);
};

constexpr std::array<Format, 5> kFormats = {
    {{".obj", ReadObj}, {".stl", ReadStl}, {".ply", ReadPly}, {".gltf", ReadGltf}, {".glb", ReadGltf}}};

const Format* FormatOf(const std::filesystem::path& path) {
  const auto* format = std::ranges::find(kFormats, Lower(path.extension().string()), &Format::extension);
  return format == kFormats.end() ? nullptr : format;
}

struct Signature {
  std::string_view start;
  std::string_view kind;
};

// What people most often take for a model. Binary STL has no signature of its own to tell them by.
constexpr std::array<Signature, 4> kOtherKinds = {{{"\x89PNG", "a PNG picture"},
                                                   {"\xFF\xD8\xFF", "a JPEG picture"},
                                                   {"%PDF-", "a PDF document"},
                                                   {"PK\x03\x04", "a ZIP archive"}}};

void CheckKind(std::string_view bytes) {
  if (bytes.empty()) throw BadValue("is empty");
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw BadValue("is UTF-16 text: save it as UTF-8 or ASCII");
  }
  for (const auto& [start, kind] : kOtherKinds) {
    if (bytes.starts_with(start)) throw BadValue("is " + std::string(kind) + ", not a mesh");
  }
}

// Adds the likely cause to a fault at the very end of a text whose last line is unfinished.
std::string Explain(std::string problem, const MeshSource& source) {
  const bool is_cut = source.text.line() > 0 && source.text.at_end() && source.ends_in_mid_line();
  const bool has_cause =
      problem.find("cut off") != std::string::npos || problem.find("the limit") != std::string::npos;
  if (is_cut && !has_cause) problem += "; the file ends in mid-line, so it seems to be cut off";
  return problem;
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
    CheckKind(bytes);
    source.bytes = bytes;
    source.text = TextScanner(bytes);
    MeshBuilder mesh;
    format->read(source, mesh);
    source.text = {};
    return std::move(mesh).Finish();
  } catch (const BadValue& fault) {
    throw FileError(path, source.text.line(), Explain(fault.what(), source));
  }
}

}  // namespace carom::files
