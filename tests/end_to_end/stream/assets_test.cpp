// A scene's looks and assets on a real server: their limits, and the copies that must have them.
#include <sstream>

#include "tests/end_to_end/stream/fixture.h"

namespace carom::client {
namespace {

class AssetsTest : public WithServer {
 protected:
  static std::string ModelOf(const std::string& hash) { return "models { asset { hash: '" + hash + "' } }"; }

  auto Creating(const std::string& looks, const std::string& rest = "colliders { name: 'floor' plane {} }") {
    return [this, scene = Parse<v1::Scene>(rest + " looks {" + looks + "}")] {
      connection_.CreateSession("s", scene, true);
    };
  }

  // Several chunks, in which any that is out of place shows.
  static std::string Picture() {
    std::string bytes;
    for (int i = 0; i < 200'000; ++i) bytes += std::to_string(i) + '\0';
    return bytes;
  }
};

TEST_F(AssetsTest, AnAssetComesBackAsItWentAndIsNeverTakenForAMesh) {
  const v1::AssetInfo info = connection_.UploadAsset(Picture());
  EXPECT_EQ(info.size(), Picture().size());
  EXPECT_TRUE(connection_.GetAsset(info.hash()) == Picture());
  EXPECT_FALSE(connection_.FindMesh(info.hash()));
  EXPECT_THAT(Creating("", "colliders { mesh { hash: '" + info.hash() + "' } }"),
              FailsWith(StatusCode::kNotFound, "that is the hash of an asset"));

  const std::string mesh =
      connection_
          .UploadMesh(std::vector<double>{0, 0, 0, 1, 0, 0, 0, 1, 0}, std::vector<std::uint32_t>{0, 1, 2})
          .hash();
  EXPECT_FALSE(connection_.FindAsset(mesh));
  EXPECT_THAT(Creating(ModelOf(mesh)), FailsWith(StatusCode::kNotFound, "that is the hash of a mesh"));
  EXPECT_THAT(Creating(ModelOf("abc")),
              FailsWith(StatusCode::kNotFound, "looks.models[0].asset.hash: the server holds no asset"));
}

TEST_F(AssetsTest, AnAssetAndASceneHaveLimitsInWhichARepeatCountsOnce) {
  constexpr std::size_t kMost = std::size_t{16} << 20;
  EXPECT_THAT([&] { connection_.UploadAsset(""); },
              FailsWith(StatusCode::kInvalidArgument, "at least one byte"));
  EXPECT_THAT([&] { connection_.UploadAsset(std::string(kMost + 1, 'a')); },
              FailsWith(StatusCode::kInvalidArgument, "at most 16 MiB"));
  std::string models;
  for (const char byte : {'a', 'b', 'c', 'd'})
    models += ModelOf(connection_.UploadAsset(std::string(kMost, byte)).hash());
  EXPECT_THAT(Creating(models + models + ModelOf(connection_.UploadAsset("e").hash())),
              FailsWith(StatusCode::kInvalidArgument,
                        "looks.models[8].asset: takes the scene's assets past their limit of 64 MiB"));
}

TEST_F(AssetsTest, BadLooksAreRefusedByTheirField) {
  const std::string asset = "asset { hash: '" + connection_.UploadAsset("x").hash() + "' } ";
  std::string many;
  for (int i = 0; i < 257; ++i) many += "balls {} ";
  for (const auto& [looks, error] : std::vector<std::pair<std::string, std::string>>{
           {many, "balls: has 257 entries, and the limit is 256"},
           {"background: 'red'", "background: \"red\" is not a colour"},
           {"balls { number: '100' }", "balls[0].number: \"100\" is not one or two digits"},
           {"balls { group: 'cue' }", "balls[0].group: the scene has no group \"cue\""},
           {"balls { texture { file: 'a.png' } }", "balls[0].texture.file: the server opens no files"},
           {"models {}", "models[0].asset: needs a hash"},
           {"models { " + asset + "scale: [1, 0, 1] }", "models[0].scale: 0 is closer to zero"},
           {"models { " + asset + "position: [nan, 0, 0] }", "models[0].position: x = nan"},
           {"models { " + asset + "collider: 'flor' }",
            "models[0].collider: the scene has no collider named"},
           {"sounds { " + asset + "volume: 2 }", "sounds[0].volume: 2 is outside the range 0 to 1"},
           {"sounds { " + asset + "when { counter: 'a' } }",
            "sounds[0].when: takes an event, and no counter"},
           {"sounds { " + asset + "when { event: ENTER collider: 'floor' } }",
            "sounds[0].when.event: \"floor\" is no sensor"}}) {
    EXPECT_THAT(Creating(looks), FailsWith(StatusCode::kInvalidArgument, "looks." + error));
  }
  // A script may add the collider later.
  Creating("models { " + asset + "collider: 'later' }", "script { source: 'local unused' }")();
}

TEST_F(AssetsTest, ArtIsInTheStoreInForksInMatchesAndInSnapshots) {
  const std::string hash = connection_.UploadAsset(Picture()).hash();
  const std::string sound = connection_.UploadAsset("click").hash();
  const std::string unused = connection_.UploadAsset("unused").hash();
  Creating(ModelOf(hash) + "sounds { asset { hash: '" + sound + "' } }",
           "seats { name: 'a' } colliders { mesh { vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0] triangles: [0, 1, "
           "2] } }")();
  const auto expect_art = [&](const Connection& connection, const std::string& session) {
    EXPECT_EQ(connection.GetSession(session).setting().looks().models().at(0).asset().hash(), hash);
    EXPECT_TRUE(connection.GetAsset(hash) == Picture()) << session;
    EXPECT_EQ(connection.GetAsset(sound), "click");
  };
  const std::string match =
      connection_.JoinOrCreate(Parse<v1::JoinOrCreateRequest>("session: 's'")).session();
  connection_.ForkSession(Parse<v1::ForkSessionRequest>("source: 's' session: 'fork' paused: true"));
  connection_.DeleteSession("s");
  server_.Restart();
  expect_art(connection_, match);
  expect_art(connection_, "fork");
  EXPECT_FALSE(connection_.FindAsset(unused));
  EXPECT_FALSE(connection_.VerifySession("fork").has_differs_at());

  std::stringstream file;
  connection_.SaveSession("fork", [&](std::string_view chunk) { file << chunk; });
  const test::Server other;
  const Connection elsewhere(other.address());
  elsewhere.RestoreSession(Parse<v1::RestoreSessionRequest>("session: 'copy'"), file);
  expect_art(elsewhere, "copy");
}

TEST_F(AssetsTest, AColliderStaysHiddenUntilAChangeShowsIt) {
  connection_.CreateSession("s", {}, true);
  const auto is_hidden = [&] {
    return connection_.GetSession("s").setting().colliders().at(0).collider().hidden();
  };
  Apply("add_collider { box {} hidden: true }");
  Apply("change_collider { collider { id: 1 } changes { sphere {} } }");
  EXPECT_TRUE(is_hidden());
  Apply("change_collider { collider { id: 1 } changes { hidden: false } }");
  EXPECT_FALSE(is_hidden());
}

}  // namespace
}  // namespace carom::client
