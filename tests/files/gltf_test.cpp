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

TEST_F(Gltf, RefusesCompressionButNotMaterials) {
  const auto requiring = [](const std::string& name) {
    return Glb(Replace(SquareJson(), "\"asset\"", R"("extensionsRequired": [")" + name + R"("], "asset")"));
  };
  for (const char* name : {"KHR_draco_mesh_compression", "EXT_meshopt_compression"}) {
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
  EXPECT_THAT(refusal(R"("count": 4)", R"("count": 4000000000)"), HasSubstr("an accessor needs"));
  EXPECT_THAT(refusal(R"("count": 4)", R"("count": -4)"), HasSubstr("count' property is not a positive"));
  EXPECT_THAT(refusal(R"("byteOffset": 64)", R"("byteOffset": 65)"), HasSubstr("a buffer view needs"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("mesh": 1)"), HasSubstr("refers to meshes[1]"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("children": [0])"), HasSubstr("its own ancestor"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("mesh": 0, "scale": [1e300, 1, 1])"),
              HasSubstr("it must be finite"));
  EXPECT_THAT(refusal("POSITION", "NORMAL"), HasSubstr("a primitive has no POSITION"));
  EXPECT_THAT(refusal("2.0", "1.0"), HasSubstr("is not glTF 2"));
  EXPECT_THAT(Refusal("a.gltf", "{\n\"asset\": ,"),
              HasSubstr("a.gltf: is not valid glTF: parse error at line 2"));
  EXPECT_THAT(Refusal("a.gltf", WithUri("absent.bin")), HasSubstr("File not found : absent.bin"));
  EXPECT_THAT(Refusal("a.gltf", WithUri("data:application/octet-stream;base64,AAAA")),
              HasSubstr("Failed to decode"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("mesh": "0")"), HasSubstr("takes whole numbers"));
  EXPECT_THAT(refusal(R"("mesh": 0)", R"("mesh": 0, "scale": [1, null, 1])"),
              HasSubstr("takes finite numbers"));
  EXPECT_THAT(refusal(R"("indices": 1})", R"("indices": 1}, {"attributes": {"POSITION": "0"}})"),
              HasSubstr("is not valid glTF"));
  EXPECT_THAT(refusal(R"("indices": 1})", R"("indices": 1}, {})"), HasSubstr("is not valid glTF"));
  EXPECT_THAT(refusal(": 76}", ": 4000000000}"), HasSubstr("buffers past the limit"));
  EXPECT_THAT(refusal(": 76}", ": 0}"), HasSubstr("a buffer is empty"));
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
