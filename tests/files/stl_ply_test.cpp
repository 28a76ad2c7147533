#include <limits>

#include "tests/files/mesh_samples.h"

namespace carom::files {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Stl = MeshTest;
using Ply = MeshTest;

std::string Words(const std::array<float, 3>& corner) {
  return std::to_string(corner[0]) + " " + std::to_string(corner[1]) + " " + std::to_string(corner[2]);
}

// Its header starts as an ASCII file does.
std::string BinaryStlCube() {
  std::string bytes = "solid cube\n" + std::string(69, ' ') + Bytes<std::uint32_t>({12});
  for (const auto& [a, b, c, d] : kCubeFaces) {
    for (const auto& triangle : {std::array{a, b, c}, std::array{a, c, d}}) {
      bytes += Bytes<float>({0, 0, 0});
      for (const int i : triangle)
        bytes += Bytes({kCubeCorners[i][0], kCubeCorners[i][1], kCubeCorners[i][2]});
      bytes += Bytes<std::uint16_t>({0});
    }
  }
  return bytes;
}

// Each face is a solid of its own, and its two triangles are wound against each other.
std::string AsciiStlCube() {
  std::string text;
  for (const auto& [a, b, c, d] : kCubeFaces) {
    text += "solid facet of a cube\n";
    for (const auto& triangle : {std::array{a, b, c}, std::array{d, c, a}}) {
      text += " facet normal nan -1.#IND 1E-014\n  outer loop\n";
      for (const int i : triangle) text += "   vertex " + Words(kCubeCorners[i]) + "\n";
      text += "  endloop\n endfacet\n";
    }
    text += "endsolid facet of a cube\n";
  }
  return text;
}

TEST_F(Stl, ReadsBinaryWhoseHeaderStartsWithSolid) { ExpectUnitCube(Read("cube.STL", BinaryStlCube())); }

TEST_F(Stl, ReadsSeveralAsciiSolidsHoweverTheyWereSaved) {
  const std::string text = AsciiStlCube();
  for (const std::string& variant :
       {text, Replace(text, "\n", "\r\n\r\n"), "\xEF\xBB\xBF\n" + text,
        Replace(Replace(text, "vertex", "VERTEX"), "solid", "SOLID"), Replace(text, "\n  ", " ")}) {
    SCOPED_TRACE(variant);
    ExpectUnitCube(Read("cube.stl", variant));
  }
}

TEST_F(Stl, RefusesEveryCut) {
  ExpectEveryCutRefused("cube.stl", BinaryStlCube());
  const std::string text = AsciiStlCube();
  ExpectEveryCutRefused("cube.stl", text.substr(0, text.find("endsolid") + 8));
  EXPECT_EQ(Refusal("a.stl", BinaryStlCube().substr(0, 200)),
            "a.stl: is cut off: its header declares 12 triangles, and it holds 2");
  EXPECT_EQ(Refusal("a.stl", text.substr(0, text.find("endsolid"))),
            "a.stl:15: the file is cut off: \"endsolid\" is missing");
}

TEST_F(Stl, CallsAFileOfAnotherKindWhatItIs) {
  const std::string noise = std::string(1, '\0') + std::string(200, 'z');
  EXPECT_EQ(Refusal("a.stl", "\x89PNG\r\n" + noise), "a.stl: is a PNG picture, not a mesh");
  EXPECT_THAT(Refusal("a.stl", noise), HasSubstr("a.stl: is not STL"));
}

TEST_F(Stl, RefusesAWrongCount) {
  const auto with_count = [](std::uint32_t count) { return BinaryStlCube().replace(80, 4, Bytes({count})); };
  EXPECT_THAT(Refusal("a.stl", with_count(11)), HasSubstr("declares 11 triangles, and it holds 12"));
  EXPECT_THAT(Refusal("a.stl", with_count(5'000'001)), HasSubstr("the limit is 5000000"));
  EXPECT_THAT(Refusal("a.stl", with_count(0).substr(0, 84)), HasSubstr("has no triangles"));
}

TEST_F(Stl, RefusesCoordinatesThatAreNotFinite) {
  const std::string nan = Bytes({std::numeric_limits<float>::quiet_NaN()});
  EXPECT_THAT(Refusal("a.stl", BinaryStlCube().replace(96, 4, nan)),
              HasSubstr("a.stl: a vertex has the coordinate nan"));
  EXPECT_THAT(Refusal("a.stl", Replace(AsciiStlCube(), "vertex 0.000000", "vertex inf")),
              HasSubstr("a.stl:4: expected a finite"));
}

TEST_F(Stl, SurvivesDamage) {
  ExpectDamageIsHarmless("cube.stl", BinaryStlCube().replace(80, 1, "\2").substr(0, 184));
}

std::string PlyHeader(const std::string& format) {
  return "ply\nformat " + format + R"( 1.0
comment element vertex 99
element vertex 8
property uchar red
property float x
property double y
property short z
element face 6
property list uchar int vertex_indices
property list uchar float texcoord
element edge 1
property int vertex1
end_header
)";
}

std::string AsciiPlyCube() {
  std::string text = PlyHeader("ascii");
  for (const auto& corner : kCubeCorners) text += "10 " + Words(corner) + "\n";
  for (const auto& face : kCubeFaces) {
    text += "4";
    for (const int i : face) text += " " + std::to_string(i);
    text += " 2 nan 0\n";
  }
  return text + "7";
}

// Its first byte of data is a line feed.
std::string BinaryPlyCube(std::endian order) {
  std::string bytes = PlyHeader(order == std::endian::big ? "binary_big_endian" : "binary_little_endian");
  for (const auto& [x, y, z] : kCubeCorners) {
    bytes +=
        "\n" + Bytes({x}, order) + Bytes<double>({y}, order) + Bytes({static_cast<std::int16_t>(z)}, order);
  }
  for (const auto& [a, b, c, d] : kCubeFaces)
    bytes += "\4" + Bytes({a, b, c, d}, order) + "\1" + Bytes<float>({0});
  return bytes + Bytes({7}, order);
}

TEST_F(Ply, ReadsAsciiHoweverItWasSaved) {
  const std::string text = AsciiPlyCube();
  for (const std::string& variant :
       {text, "\xEF\xBB\xBF" + Replace(text, "\n", " \r\n\r\n") + "\n", Replace(text, "indices", "index")}) {
    ExpectUnitCube(Read("cube.Ply", variant));
  }
}

TEST_F(Ply, ReadsBinaryThatStartsWithALineFeedInEitherByteOrder) {
  ExpectUnitCube(Read("cube.ply", BinaryPlyCube(std::endian::little)));
  ExpectUnitCube(Read("cube.ply", BinaryPlyCube(std::endian::big)));
  ExpectUnitCube(
      Read("cube.ply", Replace(BinaryPlyCube(std::endian::big), "end_header\n", "end_header\r\n")));
}

TEST_F(Ply, KeepsDoublePrecision) {
  const std::string bytes = Replace(BinaryPlyCube(std::endian::little), Bytes<double>({1}), Bytes({0.1}));
  EXPECT_THAT(BoundsOf(Read("a.ply", bytes)).max, ElementsAre(1, 0.1, 1));
}

TEST_F(Ply, RefusesEveryCut) {
  ExpectEveryCutRefused("cube.ply", BinaryPlyCube(std::endian::little));
  ExpectEveryCutRefused("cube.ply", AsciiPlyCube());
}

TEST_F(Ply, NamesEachFault) {
  const auto refusal = [&](const char* from, const char* to) {
    return Refusal("a.ply", Replace(AsciiPlyCube(), from, to));
  };
  EXPECT_EQ(refusal("4 0 3 2 1", "4 0 3 2 8"),
            "a.ply:23: a vertex index is 8; it must be a whole number from 0 to below 8 (\"face\" 1 of 6)");
  EXPECT_THAT(refusal("4 0 3 2 1", "4 0 3 2 -1"), HasSubstr("a.ply:23: a vertex index is -1"));
  EXPECT_THAT(refusal("4 0 3 2 1", "2 0 3"), HasSubstr("a.ply:23: a face needs at least 3 corners"));
  EXPECT_THAT(refusal("4 0 3 2 1", "4000000000 0"), HasSubstr("a.ply:23: a list's length is 4000000000"));
  EXPECT_THAT(refusal("10 0.000000", "10 nan"), HasSubstr("a.ply:15: expected a finite number"));
  EXPECT_THAT(refusal("\n7", "\n7\n7"), HasSubstr("a.ply:30: there is more data than the header declares"));
  EXPECT_THAT(refusal("vertex 8", "vertex 9"), HasSubstr("a.ply:23: the line has more values"));
  EXPECT_THAT(refusal("vertex 8", "vertex 4000000000"), HasSubstr("the limit is 15000000"));
  EXPECT_THAT(refusal("face 6", "face 5000001"), HasSubstr("the limit is 5000000"));
  EXPECT_THAT(refusal("short z", "short w"), HasSubstr("needs the properties x, y and z"));
  EXPECT_THAT(refusal("short z", "half z"), HasSubstr("a.ply:8: unknown property type \"half\""));
  EXPECT_THAT(refusal("element face", "element cell"), HasSubstr("a.ply: has no triangles"));
}

TEST_F(Ply, SurvivesDamage) { ExpectDamageIsHarmless("cube.ply", BinaryPlyCube(std::endian::little)); }

}  // namespace
}  // namespace carom::files
