#include "clients/cpp/files/limits.h"
#include "tests/files/mesh_samples.h"

namespace carom::files {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Obj = MeshTest;

constexpr const char* kTriangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
constexpr const char* kCube = R"(# A cube
mtllib absent.mtl
o cube
v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
v 0 0 1
v 1 0 1
v 1 1 1
v 0 1 1
vt 0 0
vn 0 0 1
usemtl
f 1 4 3 2
f 5/1 6/1 7/1 8/1
f 1//1 2//1 6//1 5//1
g other
f 3/1/1 4/1/1 8/1/1 7/1/1
f -7 -6 -2 -3
f -8 -4 -1 -5
l 1 7
)";

TEST_F(Obj, ReadsQuadsAndEveryKindOfIndex) { ExpectUnitCube(Read("cube.obj", kCube)); }

TEST_F(Obj, ReadsAFileHoweverItWasSaved) {
  const std::string bare = std::string(kCube).substr(std::string(kCube).find("v 0 0 0"));
  for (const std::string& text :
       {Replace(kCube, "\n", "\r\n"), Replace(kCube, "\n", "\r"), Replace(kCube, " ", " \t"),
        "\xEF\xBB\xBF" + bare, Replace(kCube, "\n", " # note \\\n\n  "), Replace(kCube, "\nl 1 7\n", ""),
        Replace(kCube, "v 1 ", "V +1.0e0 "), Replace(kCube, "f 1 4 3 2", "f 1 4 \\\r\n3\\\n2"),
        Replace(kCube, "v 0 1 1", "v 0 1 1 0.5 0.5 0.5")}) {
    SCOPED_TRACE(text);
    ExpectUnitCube(Read("CUBE.OBJ", text));
  }
}

TEST_F(Obj, KeepsDoublePrecision) {
  const TriangleMesh mesh = Read("far.obj", "v 1000000.123456789 0.1 1e-300\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  EXPECT_THAT(mesh.vertices, ElementsAre(1000000.123456789, 0.1, 1e-300, 1, 0, 0, 0, 1, 0));
}

TEST_F(Obj, CountsNegativeIndicesFromTheLatestVertexAndDropsUnusedOnes) {
  const TriangleMesh mesh = Read("a.obj", "v 9 9 9\n" + std::string(kTriangle) + "f -3 -2 -1\nv 7 7 7\n");
  EXPECT_THAT(mesh.vertices, ElementsAre(0, 0, 0, 1, 0, 0, 0, 1, 0));
  EXPECT_THAT(mesh.triangles, ElementsAre(0, 1, 2));
}

TEST_F(Obj, KeepsTheOrderOfFacesThatComeBeforeTheirVertices) {
  EXPECT_THAT(Read("a.obj", "f 1 2 4 3\nf 3 2 1\n" + std::string(kTriangle) + "v 1 1 0\n").triangles,
              ElementsAre(0, 1, 3, 0, 3, 2, 2, 1, 0));
}

TEST_F(Obj, LeavesTheDoorwayInAWallOpen) {
  const TriangleMesh wall = Read("wall.obj",
                                 "v 0 0 0\nv 0 0 4\nv 0 5 4\nv 0 5 6\nv 0 0 6\nv 0 0 10\nv 0 8 10\nv 0 8 0\n"
                                 "f 1 2 3 4 5 6 7 8\n");
  EXPECT_EQ(wall.triangle_count(), 6);
  EXPECT_DOUBLE_EQ(AreaOf(wall), 70);
}

TEST_F(Obj, NamesTheLineOfEachFault) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"f 1 2 4\nf 1 2 3\n", "a face uses vertex 4, but the file has 3"},
      {"f 1 2 4294967297\n", "a face uses vertex 4294967297"},
      {"f 1 2 -4\n", "a face uses vertex -4, but only 3 come before it"},
      {"f 0 1 2\n", "expected a vertex's number, counted from 1, found \"0\""},
      {"f 1 2 x\n", "expected a vertex's number"},
      {"f 1 2", "a face needs at least 3 corners"},
      {"f 1/1/1 2/2/2 3", "the file is cut off inside a face"},
      {"f 1 2 3 \\\n", "the file is cut off after a backslash"},
      {"v 1 2", "a vertex needs 3 coordinates, and this one has 2"},
      {"v 1 nan 3\n", "expected a finite number, found \"nan\""},
      {"v 1 -inf 3\n", "expected a finite number"},
      {"v 1 1e999 3\n", "\"1e999\" is beyond the range"},
      {"v 1 1e200 3\n", "a vertex has the coordinate 1e+200"},
      {"v 1,5 2 3\n", "expected a finite number, found \"1,5\" (write numbers as 1234.5"},
      {"v 1 \x1b[2J 3\n", R"(expected a finite number, found "\x1b[2J")"},
      {"v1 2 3\n", "expected a space after the v"},
      {"surf 0 1 0 1 1 2 3\n", "free-form surfaces are not supported"}};
  for (const auto& [line, problem] : faults)
    EXPECT_THAT(Refusal("a.obj", kTriangle + line), HasSubstr("a.obj:4: " + problem));
}

TEST_F(Obj, CallsAFileThatEndsInMidLineCutOff) {
  for (const char* rest : {"v 1 2", "v 1 2 -", "v 1 2 3.1", "f 1 2 "})
    EXPECT_THAT(Refusal("a.obj", kTriangle + std::string(rest)), HasSubstr("seems to be cut off")) << rest;
  EXPECT_EQ(Refusal("a.obj", kTriangle + std::string("v 1 2\n")),
            "a.obj:4: a vertex needs 3 coordinates, and this one has 2");
}

TEST_F(Obj, RefusesAFileWithNoSurface) {
  EXPECT_EQ(Refusal("a.obj", ""), "a.obj: is empty");
  EXPECT_THAT(Refusal("a.obj", kTriangle), HasSubstr("a.obj: has no triangles"));
  EXPECT_THAT(Refusal("a.obj", kCube + std::string(100, '\0')), HasSubstr("a.obj: has zero bytes"));
  EXPECT_THAT(Refusal("a.obj", std::string("\xFF\xFEv\0", 4)), HasSubstr("save it as UTF-8"));
  EXPECT_THAT(Refusal("a.fbx", kCube), HasSubstr("must end in .obj, .stl, .ply, .gltf or .glb"));
}

TEST_F(Obj, RefusesAFacePastTheLimit) {
  std::string face = "f";
  for (std::size_t i = 0; i <= kMaxPolygonCorners; ++i) face += " 1";
  EXPECT_EQ(Refusal("a.obj", kTriangle + face), "a.obj:4: a face has more corners than the limit of 20000");
}

TEST_F(Obj, SaysWhyAFileCannotBeRead) {
  const auto fails_with = [](const char* text) { return testing::ThrowsMessage<FileError>(HasSubstr(text)); };
  const auto path = folder_.path() / "a.obj";
  const auto read = [&] { (void)ReadMeshFile(path); };
  EXPECT_THAT(read, fails_with("a.obj: cannot be read: No such file or directory"));
  std::filesystem::create_directory(path);
  EXPECT_THAT(read, fails_with("a.obj: cannot be read: Is a directory"));
  std::filesystem::remove(path);
  std::filesystem::resize_file(folder_.Write("a.obj", kCube), kMaxMeshFileBytes + 1);
  EXPECT_THAT(read, fails_with("a.obj: is larger than the limit of 2048 MiB"));
}

TEST_F(Obj, SurvivesDamage) { ExpectDamageIsHarmless("cube.obj", kCube); }

}  // namespace
}  // namespace carom::files
