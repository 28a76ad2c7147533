// STL, binary or ASCII. Normals are passed over, and each facet keeps its own corners.
//
// No library at hand reads it safely. Assimp 5.2 and OpenMesh 9 round ASCII to single precision and return
// part of a cut-off file as if it were whole. Assimp can crash on a cut-off binary; OpenMesh reads "nan" as
// 0.
#include <fmt/format.h>

#include <array>
#include <vector>

#include "clients/cpp/files/binary.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/meshes/mesh_formats.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

constexpr std::size_t kCountOffset = 80;
constexpr std::size_t kHeaderBytes = 84;
constexpr std::size_t kVectorBytes = 12;
constexpr std::size_t kFacetBytes = 50;

// Binary headers may start with "solid" too. But a count within the limit ends in a zero byte, and text has
// none.
bool IsAscii(std::string_view bytes) {
  return bytes.substr(0, kHeaderBytes).find('\0') == std::string_view::npos &&
         Lower(TextScanner(bytes).WordOnAnyLine()).starts_with("solid");
}

void ReadBinary(std::string_view bytes, MeshBuilder& mesh) {
  if (bytes.size() < kHeaderBytes || bytes.substr(0, 2 * kHeaderBytes).find('\0') == std::string_view::npos) {
    throw BadValue("is cut off or is not STL: it has neither a binary header nor \"solid\" at its start");
  }
  const std::size_t count = Load<std::uint32_t>(&bytes[kCountOffset]);
  if (count > kMaxMeshFileBytes / kFacetBytes) {
    throw BadValue(
        "is not STL: it has neither a binary header that fits its size nor \"solid\" at its start");
  }
  CheckMeshSize(0, count);
  const std::size_t present = (bytes.size() - kHeaderBytes) / kFacetBytes;
  if (present != count) {
    throw BadValue(fmt::format("is {}: its header declares {} triangles, and it holds {}",
                               present < count ? "cut off" : "damaged", count, present));
  }
  for (std::size_t facet = 0; facet < count; ++facet) {
    const char* vector = &bytes[kHeaderBytes + facet * kFacetBytes];
    std::array<std::uint32_t, 3> corners{};
    for (std::uint32_t& corner : corners) {
      vector += kVectorBytes;
      corner = mesh.AddVertex({Load<float>(vector), Load<float>(vector + 4), Load<float>(vector + 8)});
    }
    mesh.AddPolygon(corners);
  }
}

class AsciiReader {
 public:
  AsciiReader(TextScanner& text, MeshBuilder& mesh) : text_(text), mesh_(mesh) {}

  void Read() {
    for (auto word = text_.WordOnAnyLine(); !word.empty(); word = text_.WordOnAnyLine()) {
      if (!Lower(word).starts_with("solid")) throw BadValue("expected \"solid\", found " + Quote(word));
      text_.NextLine();  // The rest of the line is a name.
      std::string keyword;
      while (!(keyword = Keyword()).starts_with("endsolid")) {
        Expect("facet", keyword);
        ReadFacet();
      }
      while (!text_.Word().empty()) {
      }
    }
  }

 private:
  std::string_view Word() {
    const std::string_view word = text_.WordOnAnyLine();
    if (word.empty()) throw BadValue("the file is cut off: \"endsolid\" is missing");
    return word;
  }

  std::string Keyword() { return Lower(Word()); }

  void Expect(std::string_view wanted, std::string_view found) const {
    if (found == wanted) return;
    throw BadValue(fmt::format("{}expected \"{}\", found {}", text_.at_end() ? "the file is cut off: " : "",
                               wanted, Quote(found)));
  }

  void ReadFacet() {
    std::string keyword = Keyword();
    if (keyword == "normal") {
      // Exporters write NaN here for a facet with no area.
      for (int axis = 0; axis < 3; ++axis) Word();
      keyword = Keyword();
    }
    Expect("outer", keyword);
    Expect("loop", Keyword());
    corners_.clear();
    while ((keyword = Keyword()) == "vertex") {
      glm::dvec3 vertex;
      for (int axis = 0; axis < 3; ++axis) vertex[axis] = ParseNumber(Word());
      corners_.push_back(mesh_.AddVertex(vertex));
    }
    Expect("endloop", keyword);
    mesh_.AddPolygon(corners_);
    Expect("endfacet", Keyword());
  }

  TextScanner& text_;
  MeshBuilder& mesh_;
  std::vector<std::uint32_t> corners_;
};

}  // namespace

void ReadStl(MeshSource& source, MeshBuilder& mesh) {
  if (IsAscii(source.bytes)) {
    AsciiReader(source.text, mesh).Read();
  } else {
    ReadBinary(source.bytes, mesh);
  }
}

}  // namespace carom::files
