// PLY, ASCII or binary in either byte order: the positions of "vertex" and the corners of "face".
//
// No library at hand reads it safely. Assimp 5.2 and OpenMesh 9 round ASCII doubles to single precision and
// accept a cut-off ASCII file, and Assimp misreads binary data that starts with a line feed.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "clients/cpp/files/binary.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/meshes/mesh_formats.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

constexpr std::size_t kMaxHeaderLines = 10'000;

enum class Use { kX, kY, kZ, kCorners, kNone };

struct Property {
  NumberType type;
  std::optional<NumberType> length_type;  // Only for a list.
  Use use = Use::kNone;
};

struct Element {
  std::string name;
  std::uint64_t count;
  std::vector<Property> properties;

  [[nodiscard]] bool HasOne(Use use) const {
    return std::ranges::count(properties, use, &Property::use) == 1;
  }
};

struct Header {
  std::optional<std::endian> byte_order;  // None for ASCII.
  std::vector<Element> elements;
  std::uint64_t vertex_count = 0;
};

NumberType ParseType(std::string_view word) {
  const std::string name = Lower(word);
  if (name == "char" || name == "int8") return kNumberType<std::int8_t>;
  if (name == "uchar" || name == "uint8") return kNumberType<std::uint8_t>;
  if (name == "short" || name == "int16") return kNumberType<std::int16_t>;
  if (name == "ushort" || name == "uint16") return kNumberType<std::uint16_t>;
  if (name == "int" || name == "int32") return kNumberType<std::int32_t>;
  if (name == "uint" || name == "uint32") return kNumberType<std::uint32_t>;
  if (name == "float" || name == "float32") return kNumberType<float>;
  if (name == "double" || name == "float64") return kNumberType<double>;
  throw BadValue("unknown property type " + Quote(word));
}

std::optional<std::endian> ParseByteOrder(const std::string& format) {
  if (format == "ascii") return std::nullopt;
  if (format == "binary_little_endian") return std::endian::little;
  if (format == "binary_big_endian") return std::endian::big;
  throw BadValue("unknown format " + Quote(format));
}

Property ParseProperty(TextScanner& text, std::string_view element) {
  const std::string_view type = text.Word();
  if (Lower(type) == "list") {
    Property list{.length_type = ParseType(text.Word())};
    list.type = ParseType(text.Word());
    const std::string name = Lower(text.Word());
    if (element == "face" && (name == "vertex_indices" || name == "vertex_index")) list.use = Use::kCorners;
    return list;
  }
  Property scalar{.type = ParseType(type)};
  const std::string name = Lower(text.Word());
  if (element == "vertex" && (name == "x" || name == "y" || name == "z")) {
    scalar.use = static_cast<Use>(name[0] - 'x');
  }
  return scalar;
}

void CheckElements(Header& header) {
  for (const Element& element : header.elements) {
    if (element.count == 0) continue;
    if (element.name == "vertex") {
      if (!element.HasOne(Use::kX) || !element.HasOne(Use::kY) || !element.HasOne(Use::kZ)) {
        throw BadValue("the vertex element needs the properties x, y and z");
      }
      header.vertex_count += element.count;
      CheckMeshSize(header.vertex_count, 0);
    } else if (element.name == "face") {
      if (!element.HasOne(Use::kCorners)) throw BadValue("the face element needs the list vertex_indices");
      CheckMeshSize(0, element.count);
    } else if (element.name == "tristrips") {
      throw BadValue("triangle strips are not supported: export the model with faces");
    }
  }
}

Header ParseHeader(TextScanner& text) {
  if (Lower(text.WordOnAnyLine()) != "ply") throw BadValue("is not PLY: it does not start with \"ply\"");
  Header header;
  while (text.NextLine()) {
    if (text.line() > kMaxHeaderLines) {
      throw BadValue(fmt::format("the header is longer than the limit of {} lines", kMaxHeaderLines));
    }
    const std::string keyword = Lower(text.Word());
    if (keyword == "format") {
      header.byte_order = ParseByteOrder(Lower(text.Word()));
    } else if (keyword == "element") {
      std::string name = Lower(text.Word());
      header.elements.push_back({std::move(name), ParseCount(text.Word(), UINT32_MAX)});
    } else if (keyword == "property") {
      if (header.elements.empty()) throw BadValue("a property comes before any element");
      Element& element = header.elements.back();
      element.properties.push_back(ParseProperty(text, element.name));
    } else if (keyword == "end_header") {
      CheckElements(header);
      return header;
    }
  }
  throw BadValue("the file is cut off: \"end_header\" is missing");
}

// The values after the header, one row for each instance of an element.
class Body {
 public:
  Body(TextScanner& text, std::optional<std::endian> byte_order) : text_(text), byte_order_(byte_order) {
    if (byte_order_) bytes_ = text.TakeFollowingBytes();
  }

  double Read(const NumberType& type) {
    return byte_order_ ? type.load(TakeBytes(type.size), *byte_order_) : ParseNumber(TakeWord());
  }

  // A normal or a colour may be NaN without harm.
  void Skip(const NumberType& type) {
    if (byte_order_) {
      TakeBytes(type.size);
    } else {
      TakeWord();
    }
  }

  void EndRow() {
    if (!byte_order_ && !text_.Word().empty())
      throw BadValue("the line has more values than the header declares");
    in_row_ = false;
  }

  void End() {
    constexpr std::string_view kPadding("\0\r\n ", 4);
    if (bytes_.find_first_not_of(kPadding) != std::string_view::npos || !text_.WordOnAnyLine().empty()) {
      throw BadValue("there is more data than the header declares");
    }
  }

 private:
  const char* TakeBytes(std::size_t size) {
    if (bytes_.size() < size) throw BadValue("the file is cut off");
    const char* start = bytes_.data();
    bytes_.remove_prefix(size);
    return start;
  }

  std::string_view TakeWord() {
    const std::string_view word = in_row_ ? text_.Word() : text_.WordOnAnyLine();
    in_row_ = true;
    if (!word.empty()) return word;
    throw BadValue(text_.at_end() ? "the file is cut off"
                                  : "the line has fewer values than the header declares");
  }

  TextScanner& text_;
  std::optional<std::endian> byte_order_;
  std::string_view bytes_;
  bool in_row_ = false;
};

std::uint32_t WholeNumberBelow(double value, std::uint64_t bound, std::string_view what) {
  if (value >= 0 && value < static_cast<double>(bound) && value == std::floor(value)) {
    return static_cast<std::uint32_t>(value);
  }
  throw BadValue(fmt::format("{} is {}; it must be a whole number from 0 to below {}", what, value, bound));
}

void ReadList(const Property& list, std::uint64_t vertex_count, Body& body,
              std::vector<std::uint32_t>& corners) {
  const bool wanted = list.use == Use::kCorners;
  const std::uint32_t length = WholeNumberBelow(
      body.Read(*list.length_type), wanted ? kMaxPolygonCorners + 1 : UINT32_MAX, "a list's length");
  for (std::uint32_t i = 0; i < length; ++i) {
    if (wanted) {
      corners.push_back(WholeNumberBelow(body.Read(list.type), vertex_count, "a vertex index"));
    } else {
      body.Skip(list.type);
    }
  }
}

void ReadElement(const Element& element, std::uint64_t vertex_count, Body& body, MeshSource::Row& row,
                 MeshBuilder& mesh) {
  const bool is_vertex = element.name == "vertex";
  const bool is_face = element.name == "face";
  std::vector<std::uint32_t> corners;
  for (; row.index < element.count; ++row.index) {
    glm::dvec3 vertex(0);
    corners.clear();
    for (const Property& property : element.properties) {
      if (property.length_type) {
        ReadList(property, vertex_count, body, corners);
      } else if (property.use == Use::kNone) {
        body.Skip(property.type);
      } else {
        vertex[static_cast<int>(property.use)] = body.Read(property.type);
      }
    }
    body.EndRow();
    if (is_vertex) mesh.AddVertex(vertex);
    if (is_face) mesh.AddPolygon(corners);
  }
}

}  // namespace

void ReadPly(MeshSource& source, MeshBuilder& mesh) {
  const Header header = ParseHeader(source.text);
  Body body(source.text, header.byte_order);
  for (const Element& element : header.elements) {
    if (element.properties.empty()) continue;
    source.row = {.element = element.name, .index = 0, .count = element.count};
    ReadElement(element, header.vertex_count, body, *source.row, mesh);
  }
  source.row.reset();
  body.End();
}

}  // namespace carom::files
