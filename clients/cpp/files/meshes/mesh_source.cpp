#include "clients/cpp/files/meshes/mesh_source.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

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

}  // namespace

TriangleMesh ReadMesh(MeshReader read, MeshSource& source, MeshBuilder mesh) {
  CheckKind(source.bytes);
  source.text = TextScanner(source.bytes);
  read(source, mesh);
  source.text = {};
  return std::move(mesh).Finish();
}

std::size_t LineOfFault(const MeshSource& source) { return source.blamed_line.value_or(source.text.line()); }

std::string ExplainFault(std::string problem, const MeshSource& source) {
  if (source.blamed_line) return problem;
  if (const auto& row = source.row) {
    problem += fmt::format(" ({} {} of {})", Quote(row->element), row->index + 1, row->count);
  }
  const bool is_cut = source.text.line() > 0 && source.text.at_end() && source.ends_in_mid_line();
  const bool has_cause =
      problem.find("cut off") != std::string::npos || problem.find("the limit") != std::string::npos;
  if (is_cut && !has_cause) problem += "; the file ends in mid-line, so it seems to be cut off";
  return problem;
}

}  // namespace carom::files
