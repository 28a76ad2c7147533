// Wavefront OBJ: vertices and faces. Materials, normals, groups, lines and points are passed over.
//
// No library at hand reads it safely. tinyobjloader 2.0, Assimp 5.2 and OpenMesh 9 all lose the first vertex
// behind a byte-order mark. tinyobjloader refuses continued lines and reads "nan" as 0 and "1,5" as 1, which
// only a second parser could notice; the other two round to single precision.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/meshes/mesh_formats.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

// Whether a statement's name looks like "v" or "f" with something other than a blank after it. To pass over
// such a line would shift every later index or leave a hole.
bool IsDamagedStatement(std::string_view name) {
  return name.size() > 1 && (name[0] == 'v' || name[0] == 'f') && (name[1] < 'a' || name[1] > 'z');
}

class ObjReader {
 public:
  ObjReader(MeshSource& source, MeshBuilder& mesh) : source_(source), text_(source.text), mesh_(mesh) {}

  void Read() {
    while (text_.NextLine()) {
      const std::string name = Lower(Word());
      if (name == "v") {
        ReadVertex();
      } else if (name == "f") {
        ReadFace();
      } else if (name == "surf") {
        throw BadValue("free-form surfaces are not supported: export the model as polygons");
      } else if (IsDamagedStatement(name)) {
        throw BadValue(fmt::format("expected a space after the {} of {}", name[0], Quote(name)));
      }
      in_comment_ = false;
    }
    if (mesh_.triangle_count() == 0 && mesh_.vertex_count() > 0 && source_.ends_in_mid_line()) {
      throw BadValue("no face follows the vertices");
    }
    if (highest_index_ > mesh_.vertex_count()) {
      source_.blamed_line = highest_index_line_;
      throw BadValue(
          fmt::format("a face uses vertex {}, but the file has {}", highest_index_, mesh_.vertex_count()));
    }
  }

 private:
  // The statement's next word. A backslash continues it on the next line, and a hash sign ends it.
  std::string_view Word() {
    while (!in_comment_) {
      std::string_view word = text_.Word();
      if (const auto hash = word.find('#'); hash != std::string_view::npos) {
        in_comment_ = true;
        return word.substr(0, hash);
      }
      if (!word.ends_with('\\')) return word;
      if (!text_.Word().empty()) throw BadValue("a backslash must be the last thing on its line");
      if (!text_.NextLine()) throw BadValue("the file is cut off after a backslash");
      if (word.size() > 1) return word.substr(0, word.size() - 1);
    }
    return {};
  }

  // A weight or a colour may follow the coordinates.
  void ReadVertex() {
    glm::dvec3 vertex;
    for (int axis = 0; axis < 3; ++axis) {
      const std::string_view word = Word();
      if (word.empty())
        throw BadValue(fmt::format("a vertex needs 3 coordinates, and this one has {}", axis));
      vertex[axis] = ParseNumber(word);
    }
    mesh_.AddVertex(vertex);
  }

  void ReadFace() {
    corners_.clear();
    std::string_view first;
    std::string_view last;
    for (auto word = Word(); !word.empty() && corners_.size() <= kMaxPolygonCorners; word = Word()) {
      if (first.empty()) first = word;
      last = word;
      corners_.push_back(VertexIndex(word));
    }
    // OBJ declares no counts, so a last corner unlike the first is the only sign of a cut inside a number.
    if (text_.at_end() && std::ranges::count(last, '/') < std::ranges::count(first, '/')) {
      throw BadValue("the file is cut off inside a face");
    }
    mesh_.AddPolygon(corners_);
  }

  // A corner is "vertex/texture/normal". Vertices count from 1, or back from the latest if negative.
  std::uint32_t VertexIndex(std::string_view corner) {
    const std::string_view text = corner.substr(0, corner.find('/'));
    std::int64_t index = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
    if (error != std::errc() || end != text.data() + text.size() || index == 0) {
      throw BadValue("expected a vertex's number, counted from 1, found " + Quote(corner));
    }
    const auto so_far = static_cast<std::int64_t>(mesh_.vertex_count());
    if (index < -so_far) {
      throw BadValue(fmt::format("a face uses vertex {}, but only {} come before it", index, so_far));
    }
    if (index < 0) return static_cast<std::uint32_t>(so_far + index);
    if (static_cast<std::uint64_t>(index) > highest_index_) {
      highest_index_ = index;
      highest_index_line_ = text_.line();
    }
    // An index that does not fit is refused at the end, by `highest_index_`.
    return static_cast<std::uint32_t>(index - 1);
  }

  MeshSource& source_;
  TextScanner& text_;
  MeshBuilder& mesh_;
  bool in_comment_ = false;
  std::vector<std::uint32_t> corners_;
  // A face may come before its vertices, so this is checked at the end.
  std::uint64_t highest_index_ = 0;
  std::size_t highest_index_line_ = 0;
};

}  // namespace

void ReadObj(MeshSource& source, MeshBuilder& mesh) {
  // An interrupted download or copy leaves zeros in place of the missing part.
  const std::string_view content = source.bytes.substr(0, source.bytes.size() - 1);
  if (content.find('\0') != std::string_view::npos) {
    throw BadValue("has zero bytes in it, so it is damaged or is not OBJ text");
  }
  ObjReader(source, mesh).Read();
}

}  // namespace carom::files
