#include <sys/stat.h>

#include "clients/cpp/files/read_bytes.h"
#include "tests/files/mesh_samples.h"

namespace carom::files {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using Gltf = MeshTest;

// A unit square: four positions, each followed by four bytes of something else, then six indices.
std::string SquareBuffer() {
  return Bytes<float>({0, 0, 0, 9, 1, 0, 0, 9, 0, 1, 0, 9, 1, 1, 0, 9}) +
         Bytes<std::uint16_t>({0, 1, 2, 2, 1, 3});
}

std::string SquareJson(const std::string& nodes = R"({"mesh": 0})", const std::string& roots = "0") {
  return R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [)" + roots + R"(]}], "nodes": [)" + nodes +
         R"(],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
                  {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"}],
    "bufferViews": [{"buffer": 0, "byteLength": 64, "byteStride": 16},
                    {"buffer": 0, "byteOffset": 64, "byteLength": 12}],
    "buffers": [{"byteLength": 76}]})";
}

// The JSON chunk is left at an odd length, against the format's rule, as some exporters leave it.
std::string Glb(std::string json, const std::string& buffer = SquareBuffer()) {
  if (json.size() % 2 == 0) json += ' ';
  const auto size = [](std::size_t bytes) { return Bytes({static_cast<std::uint32_t>(bytes)}); };
  return "glTF" + size(2) + size(28 + json.size() + buffer.size()) + size(json.size()) + "JSON" + json +
         size(buffer.size()) + std::string("BIN\0", 4) + buffer;
}

std::string WithUri(const std::string& uri) {
  return Replace(SquareJson(), R"({"byteLength": 76)", R"({"uri": ")" + uri + R"(", "byteLength": 76)");
}

std::string Sample(const std::string& name) { return ReadBytes(CAROM_SAMPLES "/" + name, SIZE_MAX); }

TEST_F(Gltf, ReadsInterleavedDataFromAnUnpaddedGlb) {
  const TriangleMesh mesh = Read("square.GLB", Glb(SquareJson()));
  EXPECT_THAT(mesh.vertices, ElementsAre(0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0));
  EXPECT_THAT(mesh.triangles, ElementsAre(0, 1, 2, 2, 1, 3));
}

TEST_F(Gltf, ReadsABufferBesideTheFileOrInsideIt) {
  folder_.Write("model/my square.bin", SquareBuffer());
  EXPECT_EQ(AreaOf(Read("model/a.gltf", "\xEF\xBB\xBF" + WithUri("my%20square.bin"))), 1);
  EXPECT_EQ(
      AreaOf(Read("a.gltf",
                  WithUri("data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAAAQQQAAgD8AAA"
                          "AAAAAAAAAAEEEAAAAAAACAPwAAAAAAABBBAACAPwAAgD8AAAAAAAAQQQAAAQACAAIAAQADAA=="))),
      1);
}

TEST_F(Gltf, FindsABufferHoweverItsNameIsWritten) {
  for (const auto& [uri, name] : {std::pair{"a+b.bin", "a+b.bin"},
                                  {"c%2Bd%20%c3%a9.bin", "c+d é.bin"},
                                  {"100%.bin", "100%.bin"},
                                  {"not%20escaped.bin", "not%20escaped.bin"},
                                  {"..e #1?.bin", "..e #1?.bin"},
                                  {R"(.\\data\\f.bin)", "data/f.bin"},
                                  {"absent/../g.bin", "g.bin"}}) {
    folder_.Write(name, SquareBuffer());
    EXPECT_EQ(Refusal("a.gltf", WithUri(uri)), "") << uri;
  }
}

TEST_F(Gltf, ABufferMayBeLongerThanDeclaredButNotShorter) {
  folder_.Write("padded.bin", SquareBuffer() + std::string(100, '\0'));
  EXPECT_EQ(AreaOf(Read("a.gltf", WithUri("padded.bin"))), 1);
  EXPECT_THAT(Refusal("a.gltf", Replace(WithUri("padded.bin"), ": 76}", ": 75}")),
              HasSubstr("bufferViews[1] needs 12 bytes at offset 64, and 75 are there"));
  folder_.Write("short.bin", SquareBuffer().substr(1));
  EXPECT_EQ(Refusal("a.gltf", WithUri("short.bin")), "a.gltf: needs 76 bytes in \"short.bin\", which has 75");
}

TEST_F(Gltf, ABufferCannotLeaveTheModelsFolder) {
  namespace fs = std::filesystem;
  const std::string outside = folder_.Write("model2/private.bin", SquareBuffer());
  const fs::path inside = folder_.Write("model/data/square.bin", SquareBuffer());
  const fs::path model = folder_.path() / "model";
  fs::create_symlink(outside, model / "file.bin");
  fs::create_directory_symlink("../model2", model / "folder");
  for (const std::string& uri : std::vector<std::string>{
           "../model2/private.bin", "data/../../model2/private.bin", "%2e%2E%2fmodel2/private.bin",
           R"(..\\model2\\private.bin)", outside, "%2F" + outside, "file://" + outside, "C:/private.bin",
           "../absent.bin", "file.bin", "folder/private.bin"}) {
    EXPECT_THAT(Refusal("model/a.gltf", WithUri(uri)), HasSubstr("outside the model's folder")) << uri;
  }
  EXPECT_THAT(Refusal("model/a.gltf", WithUri("data/square.bin%00.txt")), HasSubstr("a zero byte"));
  EXPECT_THAT(Refusal("model/a.gltf", WithUri("https://example.invalid/a.bin")), HasSubstr("never fetched"));
  ASSERT_EQ(mkfifo((model / "pipe.bin").c_str(), 0600), 0);
  EXPECT_THAT(Refusal("model/a.gltf", WithUri("pipe.bin")), HasSubstr("is not a regular file"));

  // Links that stay inside do no harm, and nor does one that leads to the folder.
  fs::create_symlink(inside, model / "near.bin");
  fs::create_directory_symlink(model, folder_.path() / "alias");
  EXPECT_EQ(Refusal("alias/a.gltf", WithUri("near.bin")), "");
}

// The armature's scale cancels the inverse bind matrices. One joint stays, and the other has moved by 3. The
// vertices follow the first, the second, both, and the second; a morph target lifts the last by half of 2.
TEST_F(Gltf, MorphsAndSkinsAMeshAsItIsDrawn) {
  const std::string posed = Sample("posed.gltf");
  EXPECT_THAT(Read("a.gltf", posed).vertices,
              Pointwise(DoubleNear(1e-12), {0., 0., 0., 4., 0., 0., 1.5, 1., 0., 4., 1., 1.}));
  EXPECT_DOUBLE_EQ(
      Read("a.gltf", Replace(posed, R"("skin": 0)", R"("skin": 0, "weights": [-1, 0])")).vertices[11], -2);
  EXPECT_THAT(Refusal("a.gltf", Replace(posed, R"("joints": [2, 3])", R"("joints": [2])")),
              HasSubstr("a vertex uses joint 1, but its skin has 1"));
}

TEST_F(Gltf, ReadsDraco) {
  ExpectUnitCube(Read("a.gltf", Sample("draco_quantized.gltf")));
  // The cube's top follows a joint that has moved up by 2.
  const TriangleMesh tall = Read("a.gltf", Sample("draco_skinned.gltf"));
  EXPECT_EQ(AreaOf(tall), 14);
  EXPECT_THAT(BoundsOf(tall).max, ElementsAre(1, 1, 3));
  EXPECT_EQ(Refusal("a.gltf", Replace(Sample("draco_skinned.gltf"), ": 259}", ": 100}")),
            "a.gltf: the Draco data in bufferViews[0] is damaged");
}

TEST_F(Gltf, RefusesDracoThatDeclaresTooMuchBeforeDecodingIt) {
  const std::string json = Replace(
      SquareJson(), R"("indices": 1)",
      R"("extensions": {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}})");
  // A header for the edgebreaker method, 8 vertices, and a billion faces.
  const std::string data = Bytes<std::uint8_t>({2, 2, 1, 1, 0, 0, 0, 8, 0x80, 0x94, 0xEB, 0xDC, 3});
  EXPECT_EQ(Refusal("a.glb", Glb(Replace(json, R"("bufferView": 0, "componentType")", R"("componentType")"),
                                 "DRACO" + data + std::string(76, '\0'))),
            "a.glb: has at least 1000000000 triangles; the limit is 5000000");
}

TEST_F(Gltf, PlacesEachInstance) {
  const TriangleMesh mesh = Read("a.gltf", Sample("instanced.gltf"));
  EXPECT_EQ(AreaOf(mesh), 7);
  EXPECT_THAT(BoundsOf(mesh).min, ElementsAre(-2, -3, 0));
  EXPECT_THAT(BoundsOf(mesh).max, ElementsAre(1, 1, 10));
}

TEST_F(Gltf, AMirrorKeepsTheFrontInFront) {
  const auto scaled = [&](const std::string& scale) {
    return Read("a.glb", Glb(SquareJson(R"({"mesh": 0, "scale": )" + scale + "}"))).triangles;
  };
  EXPECT_THAT(scaled("[-1, 1, 1]"), ElementsAre(0, 2, 1, 2, 3, 1));
  EXPECT_THAT(scaled("[-1, -1, 1]"), ElementsAre(0, 1, 2, 2, 1, 3));
}

TEST_F(Gltf, SkipsAPrimitiveWithoutPositions) {
  const std::string json = Replace(SquareJson(), R"("primitives": [)",
                                   R"("primitives": [{"attributes": {"NORMAL": 0}, "indices": 1}, )");
  EXPECT_EQ(AreaOf(Read("a.glb", Glb(json))), 1);
}

TEST_F(Gltf, AppliesNestedTransformsInOrder) {
  // The child stretches the square to 2 by 1 and moves it 1 along x. Its parent stretches y by 3, turns a
  // quarter about z, and moves 10 along z.
  const TriangleMesh mesh = Read("a.glb", Glb(SquareJson(R"(
      {"children": [1], "scale": [1, 3, 1], "rotation": [0, 0, 0.70710678, 0.70710678], "translation": [0, 0, 10]},
      {"mesh": 0, "matrix": [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1]})")));
  EXPECT_THAT(BoundsOf(mesh).min, Pointwise(DoubleNear(1e-12), {-3.0, 1.0, 10.0}));
  EXPECT_THAT(BoundsOf(mesh).max, Pointwise(DoubleNear(1e-12), {0.0, 3.0, 10.0}));
}

TEST_F(Gltf, PlacesAMeshOnceForEachNodeOfTheScene) {
  const std::string json =
      SquareJson(R"({"mesh": 0}, {"mesh": 0, "scale": [2, -2, 1]}, {"mesh": 0, "scale": [4, 4, 4]})", "0, 1");
  EXPECT_EQ(AreaOf(Read("a.glb", Glb(json))), 5);
  EXPECT_EQ(AreaOf(Read("a.glb", Glb(Replace(json, "\"scenes\"", "\"extras\"")))), 21);
}

TEST_F(Gltf, ReadsStripsAndFansAndSkipsLines) {
  const auto with_mode = [](const std::string& mode) {
    return Glb(Replace(SquareJson(), R"("indices": 1)", "\"mode\": " + mode));
  };
  EXPECT_THAT(Read("a.glb", with_mode("5")).triangles, ElementsAre(0, 1, 2, 1, 3, 2));
  EXPECT_THAT(Read("a.glb", with_mode("6")).triangles, ElementsAre(0, 1, 2, 0, 2, 3));
  EXPECT_THAT(Refusal("a.glb", with_mode("1")), HasSubstr("has no triangles"));
  EXPECT_THAT(Refusal("a.glb", with_mode("4")),
              HasSubstr("has 4 corners, which do not make whole triangles"));
}

TEST_F(Gltf, ReadsSparseAndQuantisedPositions) {
  // Vertex 3 takes the three floats that start at the first 9.
  const std::string sparse =
      Replace(SquareJson(), R"("type": "VEC3")", R"("type": "VEC3", "sparse": {"count": 1,
      "indices": {"bufferView": 1, "byteOffset": 10, "componentType": 5123}, "values": {"bufferView": 0, "byteOffset": 12}})");
  EXPECT_THAT(Read("a.glb", Glb(sparse)).vertices, ElementsAre(0, 0, 0, 1, 0, 0, 0, 1, 0, 9, 1, 0));

  const std::string shorts =
      SquareBuffer().replace(0, 64, 64, '\0').replace(16, 4, Bytes<std::int16_t>({32767, -32768}));
  const Bounds bounds =
      BoundsOf(Read("a.glb", Glb(Replace(SquareJson(), "5126", R"(5122, "normalized": true)"), shorts)));
  EXPECT_THAT(bounds.min, ElementsAre(0, -1, 0));
  EXPECT_THAT(bounds.max, ElementsAre(1, 0, 0));
}

TEST_F(Gltf, RefusesUnknownExtensionsButNotMaterials) {
  const auto requiring = [](const std::string& name) {
    return Glb(Replace(SquareJson(), "\"asset\"", R"("extensionsRequired": [")" + name + R"("], "asset")"));
  };
  for (const char* name :
       {"EXT_meshopt_compression", "ACME_displace_by_texture_map", "KHR_mesh_quantization2"}) {
    EXPECT_THAT(Refusal("a.glb", requiring(name)),
                HasSubstr(std::string("a.glb: needs the extension \"") + name));
  }
  EXPECT_EQ(Refusal("a.glb", requiring("KHR_materials_unlit")), "");
}

TEST_F(Gltf, NamesEachFault) {
  const auto refusal = [&](const char* from, const char* to) {
    return Refusal("a.glb", Glb(Replace(SquareJson(), from, to)));
  };
  EXPECT_EQ(refusal(R"("count": 4)", R"("count": 3)"),
            "a.glb: a triangle uses vertex 3, but its primitive has 3");
  EXPECT_THAT(refusal(R"("count": 4)", R"("count": 4000000000)"), HasSubstr("accessors[0] needs"));
  EXPECT_THAT(refusal(R"("count": 4)", R"("count": -4)"),
              HasSubstr("accessors[0].count must be a whole number"));
  EXPECT_THAT(refusal(R"("byteOffset": 64)", R"("byteOffset": 65)"), HasSubstr("bufferViews[1] needs"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("mesh": 1)"), HasSubstr("refers to meshes[1]"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("children": [0])"), HasSubstr("its own ancestor"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("mesh": 0, "scale": [1e300, 1, 1])"),
              HasSubstr("it must be finite"));
  EXPECT_THAT(refusal("POSITION", "NORMAL"), HasSubstr("has no triangles"));
  EXPECT_THAT(refusal("2.0", "1.0"), HasSubstr("is not glTF 2"));
  EXPECT_THAT(Refusal("a.gltf", "{\n\"asset\": ,"),
              HasSubstr("a.gltf: is not valid glTF: parse error at line 2"));
  EXPECT_THAT(Refusal("a.gltf", WithUri("absent.bin")),
              HasSubstr("\"absent.bin\" cannot be read: No such file"));
  EXPECT_THAT(Refusal("a.gltf", WithUri("data:application/octet-stream;base64,AAAA")),
              HasSubstr("buffers[0] needs 76 bytes"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("mesh": "0")"), HasSubstr("nodes[0].mesh must be a whole number"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("mesh": 0, "scale": [1, null, 1])"),
              HasSubstr("nodes[0].scale must be a list of 3 numbers"));
  EXPECT_THAT(refusal(R"("indices": 1})", R"("indices": 1}, {"attributes": {"POSITION": "0"}})"),
              HasSubstr("is not valid glTF"));
  EXPECT_THAT(refusal(R"("indices": 1})", R"("indices": 1}, {})"), HasSubstr("is not valid glTF"));
  EXPECT_THAT(refusal(": 76}", ": 4000000000}"), HasSubstr("buffers past the limit"));
  EXPECT_THAT(refusal(": 76}", ": 0}"), HasSubstr("and 0 are there"));
}

TEST_F(Gltf, RefusesInstancesPastTheLimitBeforeCopyingThem) {
  constexpr std::size_t kIndices = 3 * 10'000;
  std::string nodes = R"({"mesh": 0})";
  for (int i = 0; i < 500; ++i) nodes += R"(, {"mesh": 0})";
  std::string json = Replace(SquareJson(nodes), "\"scenes\"", "\"extras\"");
  json = Replace(json, R"("count": 6)", "\"count\": " + std::to_string(kIndices));
  json = Replace(Replace(json, ": 12}", ": 60000}"), ": 76}", ": 60064}");
  EXPECT_EQ(Refusal("a.glb", Glb(json, SquareBuffer() + std::string(2 * kIndices, '\0'))),
            "a.glb: has at least 5010000 triangles; the limit is 5000000");
}

TEST_F(Gltf, RefusesDeepNesting) {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  EXPECT_EQ(Refusal("a.glb", Glb(Replace(SquareJson(), "\"asset\"", "\"extras\": " + deep + ", \"asset\""))),
            "a.glb: passes the limit of 32 levels of nesting");
}

TEST_F(Gltf, NeedsNoTextures) {
  const std::string images =
      R"("images": [{"uri": "absent.png"}, {"bufferView": 0, "mimeType": "image/png"}], "asset")";
  EXPECT_EQ(Refusal("a.glb", Glb(Replace(SquareJson(), "\"asset\"", images))), "");
}

TEST_F(Gltf, RefusesEveryCut) { ExpectEveryCutRefused("a.glb", Glb(SquareJson())); }

TEST_F(Gltf, SurvivesDamage) { ExpectDamageIsHarmless("a.glb", Glb(SquareJson())); }

}  // namespace
}  // namespace carom::files
