#include "clients/cpp/files/message_file.h"

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include "carom/v1/sessions.pb.h"
#include "clients/cpp/files/limits.h"
#include "proto/mesh_hash.h"
#include "tests/files/mesh_samples.h"

namespace carom::files {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kScene = R"(tick_rate: 120
gravity: [0, -9.81, 0]
colliders:
  - name: room
    box: {half_extents: [6, 5, 4]}
    hollow: true
  - plane:
    material: {restitution: 0}
  - mesh:
      vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
      triangles: [[0, 1, 2]]
particles:
  - {position: [0.1, 2, 3], color: "#0000ff"}
  - count: 1000
    group: sparks
pairs:
  - {groups: [sparks, default], response: absorb}
)";

constexpr const char* kSceneAsProto = R"(
  tick_rate: 120 gravity: [0, -9.81, 0]
  colliders {name: "room" box {half_extents: [6, 5, 4]} hollow: true}
  colliders {plane {} material {restitution: 0}}
  colliders {mesh {vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0] triangles: [0, 1, 2]}}
  particles {position: [0.1, 2, 3] color: "#0000ff"}
  particles {count: 1000 group: "sparks"}
  pairs {groups: ["sparks", "default"] response: ABSORB})";

template <typename Message = v1::Scene>
Message FromProto(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

std::string Repeat(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

class SceneFile : public testing::Test {
 protected:
  template <typename Message = v1::Scene>
  Message Read(std::string_view text, const std::string& name = "a.yaml") {
    Message message;
    const MessageFile file(folder_.Write(name, text), message, meshes_);
    return message;
  }

  void ExpectReadAs(std::string_view text, const std::string& proto) {
    EXPECT_EQ(Read(text).DebugString(), FromProto(proto).DebugString()) << text;
  }

  std::string WithoutFolder(const FileError& error) {
    return Replace(error.what(), folder_.path().string() + "/", "");
  }

  std::string Refusal(std::string_view text) {
    try {
      Read(text);
      return "";
    } catch (const FileError& error) {
      return WithoutFolder(error);
    }
  }

  void ExpectRefusals(const std::vector<std::pair<std::string, std::string>>& cases) {
    for (const auto& [text, error] : cases) EXPECT_THAT(Refusal(text), StartsWith("a.yaml:" + error)) << text;
  }

  test::TempFolder folder_;
  MeshFiles meshes_;
};

TEST_F(SceneFile, MirrorsTheMessage) {
  ExpectReadAs(kScene, kSceneAsProto);
  ExpectReadAs("{}", "");
}

TEST_F(SceneFile, ReadsTheSameHoweverItWasSavedOrSpelled) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : Replace(kScene, "\n", "\r\n")) utf16 += {c, '\0'};
  const std::string text = kScene;
  for (const std::string& variant :
       {"\xEF\xBB\xBF" + text, utf16, Replace(text, "\n", "\r\n"), Replace(text, "\n", " \n\t\n\t# note\n"),
        "---\n" + text + "---\n", Replace(text, "absorb", "Absorb"), Replace(text, "true", "Yes"),
        Replace(text, "plane:", "plane: {}"), Replace(text, "plane:", "plane: null"),
        Replace(text, "\n", "\r\t\r"), "\uFEFF\t\n" + text, Replace(text, "-9.81", "\u22129.81"),
        Replace(text, "-9.81", "\u20139.81"), Replace(text, "120", "+1.2E2"), Replace(text, "0.1", ".1"),
        text + "drag: null\nwind: []\ncamera:\n"}) {
    ExpectReadAs(variant, kSceneAsProto);
  }
  for (const char* count : {"1e3", "1_000", "1000.0", "+1000", "01000", "0x3e8", "\"1000\""}) {
    ExpectReadAs(Replace(text, "1000", count), kSceneAsProto);
  }
  ExpectReadAs("seed: 18446744073709551615", "seed: 18446744073709551615");
}

TEST_F(SceneFile, ReadsProtobufsOwnJsonCompactOrWithTabs) {
  for (const bool indented : {false, true}) {
    google::protobuf::util::JsonPrintOptions options;
    options.add_whitespace = indented;
    std::string json;
    ASSERT_TRUE(google::protobuf::util::MessageToJsonString(FromProto(kSceneAsProto), &json, options).ok());
    ExpectReadAs(indented ? Replace(json, " ", "\t") + "\t\n" : json, kSceneAsProto);
  }
}

TEST_F(SceneFile, ReadsJsonEscapes) {
  EXPECT_EQ(Read(R"({"colliders": [{"name": "\u00e9\/\ud83c\uDFB1"}]})").colliders(0).name(), "é/🎱");
}

TEST_F(SceneFile, ExpandsAliasesAndMerges) {
  ExpectReadAs("particles:\n- &ball {radius: 2, mass: 3}\n- *ball\n- {<<: *ball, mass: 4}\n",
               "particles {radius: 2 mass: 3} particles {radius: 2 mass: 3} particles {radius: 2 mass: 4}");
}

TEST_F(SceneFile, ReadsFieldsAndEmitters) {
  ExpectReadAs(
      R"(
air: {density: 1.2}
plane_lock: [0, 0, 1]
attractors: [{strength: -2}]
wind_regions: [{wind: [0, 3, 0]}]
emitters: [{rate: 5, particle: {material: {friction: 0.5}}}]
)",
      R"(air {density: 1.2} plane_lock: [0, 0, 1] attractors {strength: -2} wind_regions {wind: [0, 3, 0]}
                  emitters {rate: 5 particle {material {friction: 0.5}}})");
  ExpectRefusals(
      {{"emitters: [{speed: 1}]", R"(1: emitters[0]: unknown key "speed": it belongs in "particle")"},
       {"plane_lock: z", "1: plane_lock: expected 3 numbers in brackets"}});
}

TEST_F(SceneFile, ReadsMapsOfText) {
  ExpectReadAs("labels: &base {game: pool, level: 010}\nmetadata: {<<: *base, game: true, a.b: '', 7: 1.50}",
               R"(labels {key: "game" value: "pool"} labels {key: "level" value: "010"}
                  metadata {key: "game" value: "true"} metadata {key: "level" value: "010"}
                  metadata {key: "a.b" value: ""} metadata {key: "7" value: "1.50"})");
  ExpectReadAs("labels:\nmetadata: {}", "");
  const auto request = Read<v1::ApplyRequest>(R"({"commands": [{"setMetadata": {"entries": {"a": 2}}}]})");
  EXPECT_EQ(request.commands(0).set_metadata().entries().at("a"), "2");
  ExpectRefusals({{"labels:\n  a: 1\n  'a': 2", R"(3: labels["a"]: duplicate key, first given on line 2)"},
                  {"labels: [a, b]", "1: labels: expected keys and values"},
                  {"labels: {[a]: b}", "1: labels: expected a key"},
                  {"labels: {a: [1]}", R"(1: labels["a"]: expected a single value)"},
                  {"metadata:\n  title: #1", R"(2: metadata["title"]: has no value: write it in quotes)"}});
}

TEST_F(SceneFile, ReadsSignedNumbersAndTriggers) {
  ExpectReadAs("counters: [{value: -1e3}, {value: -9223372036854775808}, {value: +7}]",
               "counters {value: -1000} counters {value: -9223372036854775808} counters {value: 7}");
  ExpectReadAs("rules: [{when: {event: Enter}}, {when: {event: IMPACT}}]",
               "rules {when {event: ENTER}} rules {when {event: IMPACT}}");
  for (const std::string value : {"9223372036854775808", "-9223372036854775809", "-1.5", "--1", "-+1", "'-'"})
    ExpectRefusals({{"counters: [{value: " + value + "}]", "1: counters[0].value: expected a whole number"}});
}

TEST_F(SceneFile, ReadsCommands) {
  const auto request = Read<v1::ApplyRequest>(
      "at_tick: 0\ncommands:\n- reset:\n- remove: {ids: [4, 5]}\n- spawn_batch: {positions: [[1, 2, 3]], "
      "radii: [2]}\n");
  EXPECT_EQ(request.DebugString(),
            FromProto<v1::ApplyRequest>("at_tick: 0 commands {reset {}} commands {remove {ids: [4, 5]}}"
                                        "commands {spawn_batch {positions: [1, 2, 3] radii: 2}}")
                .DebugString());
}

TEST_F(SceneFile, SuggestsWhatAnUnknownKeyMeant) {
  ExpectRefusals(
      {{"seed: 1\ngravty: [0, 1, 0]", R"(2: unknown key "gravty": did you mean "gravity"?)"},
       {"Tick-Rate: 1", R"(1: unknown key "Tick-Rate": did you mean "tick_rate"?)"},
       {"particles:\n- {}\n- colour: red", R"(3: particles[1]: unknown key "colour": did you mean "color"?)"},
       {"particles: [{restitution: 1}]",
        R"(1: particles[0]: unknown key "restitution": it belongs in "material")"},
       {"particles: [{count: 1,000}]", R"(1: particles[0]: unknown key "000": write numbers as 1234.5)"},
       {"particles: [{count:5}]", R"(1: particles[0]: unknown key "count:5": put a space after the colon)"},
       {"camera: {zoom: 2}", R"(1: camera: unknown key "zoom": the keys here are position, target)"}});
}

TEST_F(SceneFile, NamesTheLineAndFieldOfEachBadValue) {
  ExpectRefusals({
      {"drag: 1\n\ndrag: 2", "3: drag: duplicate key, first given on line 1"},
      {"tick_rate: 1\ntickRate: 2", "2: tick_rate: duplicate key"},
      {"\ngravity: [0, -1]", "2: gravity: expected 3 numbers in brackets"},
      {"gravity: 0, -1, 0", "1: gravity: expected 3 numbers in brackets"},
      {"gravity: [0, -9,81, 0]", "1: gravity: expected 3 numbers in brackets"},
      {"gravity:\n- 0\n- .nan\n- 0", "3: gravity: expected a finite number, found \".nan\""},
      {R"({"drag": Infinity})", "1: drag: expected a finite number"},
      {"drag: 1e400", "1: drag: \"1e400\" is beyond the range"},
      {"drag: 0,5", "1: drag: expected a finite number, found \"0,5\" (write numbers as 1234.5"},
      {"drag: [1]", "1: drag: expected a single value, found a list of 1"},
      {"drag:\nseed: 1", "1: drag: has no value"},
      {"seed: -1", "1: seed: expected a whole number"},
      {"seed: 1.5", "1: seed: expected a whole number"},
      {"seed: 18446744073709551616", "1: seed: expected a whole number"},
      {"particles: {radius: 1}", "1: particles: expected a list"},
      {"particles:\n- 5", "2: particles[0]: expected keys and values"},
      {"particles:\n- color: #ff0000", "2: particles[0].color: has no value: write \"#rrggbb\" in quotes"},
      {"colliders:\n- hollow: maybe", "2: colliders[0].hollow: expected true or false"},
      {"colliders:\n- box:\n  sphere:", R"(3: colliders[0]: give "box" or "sphere", not both)"},
      {"pairs: [{response: glue}]", "1: pairs[0].response: expected one of bounce, pass, stick, absorb"},
      {"[1, 2]", "1: expected keys and values"},
  });
}

TEST_F(SceneFile, ChecksInlineMeshes) {
  const std::string mesh = "colliders:\n- mesh:\n    vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]]\n";
  ExpectRefusals(
      {{mesh + "    triangles:\n    - [0, 1, 2]\n    - [0, 1, 3]",
        "6: colliders[0].mesh.triangles[1]: uses vertex 3, but there are 3"},
       {mesh + "    triangles: [[0, 1, 2, 0]]", "4: colliders[0].mesh.triangles[0]: expected 3 numbers"},
       {mesh + "    triangles: [0, 1]", "4: colliders[0].mesh.triangles: expected rows of 3"},
       {mesh + "    triangles: [[0, 1, 4294967296]]",
        "4: colliders[0].mesh.triangles[0]: expected a whole number"},
       {mesh, "3: colliders[0].mesh.triangles: needs at least one triangle"},
       {mesh + "    file: a.obj", "3: colliders[0].mesh: give one of"},
       {"colliders:\n- mesh:", "2: colliders[0].mesh: give one of"}});
}

TEST_F(SceneFile, ExplainsBrokenFiles) {
  ExpectRefusals({{"", " is empty"},
                  {"# only a comment\n", " is empty"},
                  {"seed: 1\n---\nseed: 2", "3: a second document starts here"},
                  {"seed: 1\ngravity: [0, 1",
                   "3: did not find expected ',' or ']' while parsing a flow sequence that starts on line 2"},
                  {"seed: 1\n# caf\xE9 \n", "2: invalid trailing UTF-8 octet: save the file as UTF-8"},
                  {"camera: *absent", "1: the alias \"absent\" has no complete anchor"},
                  {"camera: &self {target: *self}", "1: the alias \"self\" has no complete anchor"},
                  {"camera: !include a.yaml", "1: the tag \"!include\" is not supported"}});
  EXPECT_THAT(Refusal("// note\n{\n\"seed\": 1}"), HasSubstr("start the comment on line 1 with #"));
  EXPECT_THAT(Refusal("```yaml\nseed: 1\n```"), HasSubstr("remove the backticks on line 1"));
  EXPECT_THAT(Refusal("seed:\u00A01\ndrag: 2"), HasSubstr("1: text outside quotes has a no-break space"));
  EXPECT_THAT(Refusal("wind: []\nseed:\u00A01\ndrag: 2"), HasSubstr("line 2 has a no-break space"));
  EXPECT_THAT(Refusal("camera:\n\ttarget: [0, 0, 0]"), HasSubstr("indent with spaces, not tabs"));
  EXPECT_THAT(Refusal("particles:\n- {color: #ff0000}\n- {}"),
              HasSubstr("put the color on line 2 in quotes"));
}

TEST_F(SceneFile, ExplainsWhatAWordProcessorOrWindowsPutIn) {
  ExpectRefusals({{"particles:\n- group: “balls”", "2: text outside quotes has a curly quote"},
                  {"particles:\n- group: balls\u00A0# All", "2: text outside quotes has a no-break space"},
                  {"pairs: [{groups: [a,\u00A0b]}]", "1: text outside quotes has a no-break space"},
                  {"particles:\n- group: balls\u200B", "2: text outside quotes has a zero-width space"},
                  {R"(colliders: [mesh: {file: "parts\ramp.obj"}])",
                   "1: colliders[0].mesh.file: has a control character: write / in place of"},
                  {"seed: 1\r\r# caf\xE9 \r", "3: invalid trailing UTF-8 octet"}});
  for (const char* path : {R"("parts\cube.obj")", R"("C:\Users\a.obj")"})
    EXPECT_THAT(Refusal(std::string("file: ") + path), HasSubstr("write / in place of"));
  EXPECT_THAT(Refusal("particles:\n  – count: 1\n    mass: 2"), HasSubstr("line 2 has a dash"));
  EXPECT_THAT(Refusal("drag: 1\nseed:1\nwind: []"), HasSubstr("with a space after the colon"));
  ExpectReadAs("metadata: {a: Ada’s “final”}", "metadata {key: 'a' value: 'Ada’s “final”'}");
  ExpectReadAs("metadata: {a: \"“5\u00A0m”\"}", "metadata {key: 'a' value: '“5\u00A0m”'}");
  ExpectReadAs("counters: [value: \u22125]", "counters {value: -5}");
}

TEST_F(SceneFile, RefusesWhatIsPastALimit) {
  const auto bomb = [](const std::string& leaf) {
    std::string text = "- &a " + leaf + "\n";
    for (char name = 'b'; name < 'm'; ++name) {
      text += std::string("- &") + name + " [" +
              Repeat(std::string("*") + static_cast<char>(name - 1) + ",", 10) + "]\n";
    }
    return text;
  };
  ExpectRefusals(
      {{Repeat("[", 1'000'000), "1: passes the limit of 32 levels of nesting"},
       {"- &a " + Repeat("[", 20) + Repeat("]", 20) + "\n- " + Repeat("[", 20) + "*a" + Repeat("]", 20),
        "2: passes the limit of 32 levels"},
       {bomb("1"), "8: passes the limit of 10000000 values"},
       {bomb("{}"), "7: passes the limit of 1000000 mappings"},
       {bomb(Repeat("x", 10'000)), "5: passes the limit of 33554432 bytes"}});
  EXPECT_EQ(Refusal(std::string(kMaxDocumentBytes + 1, ' ')), "a.yaml: is larger than the limit of 32 MiB");
}

TEST_F(SceneFile, ReadsEachMeshFileOnceFromBesideTheScene) {
  folder_.Write("scenes/parts/ramp.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  const v1::Scene scene = Read(
      "colliders:\n- mesh: {file: parts/ramp.obj}\n- mesh: {file: ../scenes/parts/ramp.obj}\n"
      "- mesh: {file: .\\parts\\ramp.obj}",
      "scenes/a.yaml");
  const std::string hash =
      MeshHash(std::vector<double>{0, 0, 0, 1, 0, 0, 0, 1, 0}, std::vector<std::uint32_t>{0, 1, 2});
  EXPECT_EQ(scene.DebugString(),
            FromProto(Repeat("colliders {mesh {hash: '" + hash + "'}}", 3)).DebugString());
  ASSERT_EQ(meshes_.by_path().size(), 1);
  EXPECT_EQ(meshes_.by_path().begin()->second.hash, hash);
}

TEST_F(SceneFile, ReadsAScriptAsEditorsSaveIt) {
  using namespace std::string_literals;
  for (const std::string& bytes : {"a\n\xC3\xA9\n"s,
                                   "\xEF\xBB\xBF"
                                   "a\r\n\xC3\xA9\r\n"s,
                                   "a\r\xC3\xA9\r"s,
                                   "\xFF\xFE"
                                   "a\0\r\0\n\0\xE9\0\n\0"s,
                                   "\xFE\xFF\0a\0\n\0\xE9\0\n"s}) {
    folder_.Write("game/rules.lua", bytes);
    EXPECT_EQ(Read("script: {file: rules.lua}", "game/a.yaml").ShortDebugString(),
              FromProto(R"(script {source: "a\n\303\251\n"})").ShortDebugString());
  }
  EXPECT_EQ(Read<v1::Command>("set_script: {file: game/rules.lua}").set_script().source(), "a\n\xC3\xA9\n");
}

TEST_F(SceneFile, ReplacesEachAssetFileByItsHash) {
  folder_.Write("art/a.png", "abc");
  const v1::Scene scene =
      Read("looks: {balls: [{texture: {file: art/a.png}}], sounds: [{asset: {file: ./art/a.png}}]}");
  // printf '\xff\xff\xff\xff\xff\xff\xff\xffabc' | sha256sum
  const std::string hash = "39dcb0019554b11ad980b1e5bcdacf298df18fd17f39eef2d9d08b2289fdf1ae";
  EXPECT_EQ(scene.DebugString(),
            FromProto("looks {balls {texture {hash: '" + hash + "'}} sounds {asset {hash: '" + hash + "'}}}")
                .DebugString());
  ASSERT_EQ(meshes_.assets().size(), 1);
  EXPECT_EQ(meshes_.assets().begin()->second.data, "abc");
}

TEST_F(SceneFile, NamesBothFilesWhenAScriptOrAnAssetIsBad) {
  folder_.Write("latin.lua", "-- one\n-- caf\xE9\n");
  folder_.Write("long.lua", std::string((256 << 10) + 1, ' '));
  folder_.Write("empty.png", "");
  std::filesystem::resize_file(folder_.Write("huge.glb", ""), (16 << 20) + 1);
  ExpectRefusals(
      {{"script: {file: latin.lua}", "1: script.file: latin.lua:2: is not UTF-8 text"},
       {"script: {file: long.lua}", "1: script.file: long.lua: is larger than a script's limit of 256 KiB"},
       {"script: {file: absent.lua}", "1: script.file: absent.lua: cannot be read"},
       {"script: {file: a.lua, source: x}", "1: script: give one of: file or source"},
       {"looks:\n  balls: [{texture: {file: empty.png}}]",
        "2: looks.balls[0].texture.file: empty.png: is empty"},
       {"looks: {models: [{asset: {file: huge.glb}}]}",
        "1: looks.models[0].asset.file: huge.glb: is larger than the limit of 16 MiB"},
       {"looks: {models: [{asset: {}}]}", "1: looks.models[0].asset: give one of: file or hash"}});
}

TEST_F(SceneFile, ReadsBindings) {
  ExpectReadAs(
      "seats: [{bindings: [{side: Left, keys: [1], press: {drive: {to: 30}}, release: {message: up}}]}]",
      "seats {bindings {side: LEFT keys: '1' press {drive {to: 30}} release {message: 'up'}}}");
}

TEST_F(SceneFile, NamesBothFilesWhenAMeshIsBad) {
  folder_.Write("bad.obj", "v 0 0 0\nf 1 1 2\n");
  ExpectRefusals(
      {{"colliders:\n- mesh:\n    file: bad.obj",
        "3: colliders[0].mesh.file: bad.obj:2: a face uses vertex 2"},
       {"colliders:\n- mesh: {file: absent.obj}", "2: colliders[0].mesh.file: absent.obj: cannot be read"}});
}

TEST_F(SceneFile, FindsTheLineOfAServersError) {
  v1::Scene scene;
  const MessageFile file(folder_.Write("a.yaml", kScene), scene, meshes_);
  const std::vector<std::pair<std::string, int>> lines = {{"tick_rate", 1},
                                                          {"gravity[1]", 2},
                                                          {"colliders[0].box.half_extents", 5},
                                                          {"colliders[1].material.restitution", 8},
                                                          {"particles[1].group", 15},
                                                          {"particles[1].radius", 14},
                                                          {"particles[7].radius", 12}};
  for (const auto& [path, line] : lines) {
    const std::optional<FileError> located = file.Locate(path + ": too large");
    ASSERT_TRUE(located) << path;
    EXPECT_EQ(WithoutFolder(*located), "a.yaml:" + std::to_string(line) + ": " + path + ": too large");
  }
  EXPECT_FALSE(file.Locate("session: exists already"));
  EXPECT_FALSE(file.Locate("no server at 127.0.0.1:1"));
}

TEST_F(SceneFile, FindsTheLineOfAnErrorAboutAGame) {
  v1::Scene scene;
  const MessageFile file(folder_.Write("a.yaml", R"(labels:
  game: pool
  a.b: c
seats:
  - name: red
  - colliders:
      - name: paddle
        max_speed: -1
rules:
  - when:
      collider: goal
)"),
                         scene, meshes_);
  const std::vector<std::pair<std::string, int>> lines = {
      {"labels", 1}, {"seats[1].colliders[0].max_speed", 8}, {"rules[0].when.collider", 11}};
  for (const auto& [path, line] : lines) {
    const std::optional<FileError> located = file.Locate(path + ": bad");
    ASSERT_TRUE(located) << path;
    EXPECT_EQ(WithoutFolder(*located), "a.yaml:" + std::to_string(line) + ": " + path + ": bad");
  }
}

}  // namespace
}  // namespace carom::files
