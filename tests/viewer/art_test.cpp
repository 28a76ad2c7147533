// What carom-viewer draws of a scene's looks.
#include <stb_image_write.h>

#include <algorithm>
#include <csignal>

#include "tests/files/painted_square.h"
#include "tests/viewer/viewer_fixture.h"

namespace carom::test {
namespace {

class ArtTest : public ViewerFixture {
 protected:
  static constexpr glm::ivec2 kMiddle{400, 300};

  // Four bytes a pixel, from the top row down.
  static std::string Png(const glm::ivec2& size, const std::vector<std::uint8_t>& pixels) {
    std::string file;
    const auto append = [](void* text, void* bytes, int count) {
      static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
    };
    stbi_write_png_to_func(append, &file, size.x, size.y, 4, pixels.data(), 0);
    return file;
  }

  // Red and green above, blue and a transparent white below.
  static std::string Quarters() {
    return Png({2, 2}, {255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 255, 255, 255, 0});
  }

  // The first letters of the colours at these offsets from the middle: red, green, blue, white, k for black
  // and ? for any other.
  static std::string ColoursAt(const Image& image, const std::vector<glm::ivec2>& offsets) {
    std::string letters;
    for (const glm::ivec2& offset : offsets) {
      const glm::ivec3 pixel = image.At(kMiddle.x + offset.x, kMiddle.y + offset.y);
      const int most = std::max({pixel.r, pixel.g, pixel.b});
      const auto is_strong = [&](int channel) { return 10 * pixel[channel] > 7 * most ? 1 << channel : 0; };
      letters += most < 70 ? 'k' : "?rg?b??w"[is_strong(0) + is_strong(1) + is_strong(2)];
    }
    return letters;
  }

  // The square is 200 pixels wide, in front of a green background.
  Image ShotOf(const std::string& name, const PaintedSquare& square) const {
    folder.Write("square.glb", square.Glb());
    Create(name,
           std::string(kFarCamera) +
               "looks: {background: '#008000', models: [{asset: {file: square.glb}, scale: [40, 40, 40]}]}");
    return Screenshot(name);
  }

  // Steps the session "s" by a second, and returns the file of a recording of that.
  [[nodiscard]] std::string RecordOneSecond() const {
    std::string file = folder.path() / "a.carec";
    Process recorder({ProgramPath("carom"), "record", "s", file, "--server", server.address()});
    EXPECT_TRUE(WaitUntil([&] { return !recorder.Err().empty(); }));
    connection.Step("s", 60);
    recorder.Signal(SIGINT);
    EXPECT_EQ(recorder.Wait().exit_code, 0) << recorder.Err();
    return file;
  }

  [[nodiscard]] Image ShotAfterOneSecond(const std::string& recording) const {
    const std::string file = folder.path() / "shot.png";
    EXPECT_EQ(RunProgram(Command({recording, "--at", "1", "--screenshot", file}), screen.environment()).err,
              "");
    return ReadPng(file);
  }

  const std::vector<glm::ivec2> corners{{-80, -80}, {80, -80}, {-80, 80}, {80, 80}};
};

// From above, the ball's radius is 100 pixels and its own +y points up the screen.
TEST_F(ArtTest, ABallHasItsStripeAndNumberWhichTurnWithIt) {
  Create("s", R"(
camera: {position: [0, 300, 0.01]}
particles: [{radius: 40, color: '#0000ff', spin: [0, 1.5707963, 0]}]
looks: {balls: [{particle: 2}, {group: default, number: 1, stripe: true}]})");
  const Image before = Screenshot("s");
  EXPECT_EQ(ColoursAt(before, {{-80, 0}, {80, 0}, {0, -80}, {0, 80}, {-40, 0}, {2, 0}, {2, -20}, {22, 0}}),
            "bbwwwkkw");
  // Only a viewer that has seen the ball turn knows of that.
  const Image after = ShotAfterOneSecond(RecordOneSecond());
  EXPECT_EQ(ColoursAt(after, {{-80, 0}, {80, 0}, {0, -80}, {0, 80}, {-20, -2}, {0, -22}}), "wwbbkw");
}

TEST_F(ArtTest, ATextureHasItsTopRowAtPlusYAndOnlyTheBallsOwnColourTintsIt) {
  folder.Write("a.png", Quarters());
  const std::string scene =
      "camera: {position: [0, 300, 0.01]}\nlooks: {balls: [{texture: {file: a.png}}]}\n";
  const std::vector<glm::ivec2> quarters{{-66, -66}, {66, -66}, {-66, 66}};
  Create("plain", scene + "particles: [{radius: 40}]");
  EXPECT_EQ(ColoursAt(Screenshot("plain"), quarters), "rgb");
  Create("tinted", scene + "particles: [{radius: 40, color: '#ff0000'}]");
  EXPECT_EQ(ColoursAt(Screenshot("tinted"), {quarters[0], quarters[2]}), "rk");
}

TEST_F(ArtTest, AModelHasItsTextureItsVertexColoursAndItsAlpha) {
  PaintedSquare square{.material = kTextured, .image = Quarters()};
  EXPECT_EQ(ColoursAt(ShotOf("opaque", square), corners), "rgbw");
  square.material.insert(1, R"("alphaMode": "MASK", )");
  const Image masked = ShotOf("masked", square);
  EXPECT_EQ(ColoursAt(masked, corners), "rgbg");
  EXPECT_EQ(masked.At(480, 380), glm::ivec3(0, 128, 0));
  EXPECT_EQ(ColoursAt(ShotOf("vertices", {.attributes = R"(, "COLOR_0": 4)"}), corners), "rgrg");
  const Image blended = ShotOf(
      "blended",
      {.material = R"({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 0.5]}})"});
  EXPECT_NEAR(blended.At(400, 300).g, 64, 2);
  EXPECT_GT(blended.At(400, 300).r, 80);
}

TEST_F(ArtTest, AModelRidesOnItsHiddenColliderLiveAndInARecording) {
  folder.Write(
      "a.glb",
      PaintedSquare{.material = R"({"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, 1]}})"}.Glb());
  Create("s", std::string(kFarCamera) + R"(
colliders: [{name: arm, box: {half_extents: [80, 80, 9]}, hidden: true, color: '#0000ff',
             velocity: [20, 0, 0], angular_velocity: [0, 0, 1.5707963]}]
looks: {models: [{asset: {file: a.glb}, collider: arm, position: [40, 0, 0], scale: [20, 4, 1]}]})");
  const auto expect_bar = [](const Image& image) {
    const BluePatch bar = FindBlue(image);
    EXPECT_LT(glm::distance(bar.centre, {450, 200}), 1.5);
    EXPECT_LT(glm::distance(glm::dvec2{bar.size}, {20, 100}), 3);
  };
  const std::string recording = RecordOneSecond();
  expect_bar(Screenshot("s"));
  v1::Command removal;
  removal.mutable_remove_collider()->set_name("arm");
  connection.Apply("s", removal);
  EXPECT_EQ(FindBlue(Screenshot("s")).area, 0);
  server.Stop();
  expect_bar(ShotAfterOneSecond(recording));
}

TEST_F(ArtTest, BadArtIsReportedAndTheHiddenCollidersAreShownInstead) {
  folder.Write("wide.png", Png({4097, 1}, std::vector<std::uint8_t>(std::size_t{4} * 4097)));
  folder.Write("cut.png", Quarters().substr(0, 45));
  folder.Write("text.glb", "hello");
  folder.Write("gif.glb", PaintedSquare{.material = kTextured, .image = "GIF89a"}.Glb());
  Create("s", std::string(kFarCamera) + R"(
colliders: [{sphere: {radius: 20}, hidden: true, color: '#ff0000'}]
particles: [{position: [60, 0, 0], radius: 20, color: '#0000ff'}]
looks:
  balls: [{texture: {file: wide.png}}, {texture: {file: cut.png}}]
  models: [{asset: {file: text.glb}}, {asset: {file: gif.glb}}])");
  const std::string file = folder.path() / "shot.png";
  const Outcome outcome = RunProgram(Command({"s", "--screenshot", file}), screen.environment());
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err,
            "carom-viewer: looks.balls[0].texture is 4097 by 1 pixels, and the limit is 4096 each way\n"
            "carom-viewer: looks.balls[1].texture is damaged or cut off\n"
            "carom-viewer: looks.models[0].asset is not a GLB file\n"
            "carom-viewer: looks.models[1].asset has an image that is not a PNG or JPEG picture\n");
  EXPECT_EQ(ColoursAt(ReadPng(file), {{10, 10}, {160, 10}}), "rb");
}

TEST_F(ArtTest, AGamesBallsHaveNoMarksUnlessItsLooksAsk) {
  const std::string game =
      std::string(kFarCamera) +
      "seats: [{name: a}]\nparticles: [{radius: 40, color: '#0000ff', velocity: [1, 0, 0]}]\n";
  Create("plain", game);
  EXPECT_EQ(ColoursAt(Screenshot("plain"), {{55, 0}}), "b");
  Create("marked", game + "looks: {spin_marks: true}");
  EXPECT_EQ(ColoursAt(Screenshot("marked"), {{55, 0}}), "w");
}

}  // namespace
}  // namespace carom::test
