// carom-viewer --screenshot, its refusals, and the example scenes.
#include <filesystem>
#include <set>

#include "tests/viewer/viewer_fixture.h"

namespace carom::test {
namespace {

using testing::HasSubstr;
using ScreenshotTest = ViewerFixture;

bool IsGrey(const glm::ivec3& pixel) {
  return pixel.r > 70 && pixel.r < 220 && std::abs(pixel.r - pixel.g) < 4 && std::abs(pixel.r - pixel.b) < 4;
}

bool IsBackdrop(const glm::ivec3& pixel) { return pixel.r < 30 && pixel.g < 30 && pixel.b < 30; }

// A closed tetrahedron around the origin, with two faces wound each way.
const std::string kTetrahedron =
    "colliders:\n"
    "- mesh: {vertices: [[50, 50, 50], [50, -50, -50], [-50, 50, -50], [-50, -50, 50]],\n"
    "         triangles: [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]}\n";

TEST_F(ScreenshotTest, ShowsTheBallWhereTheCameraSaysInsideGreyWalls) {
  Create("s", std::string(kFarCamera) + kRoom +
                  "particles: [{position: [30, 20, 50], radius: 4, color: '#0000ff'}]");
  const Image image = Screenshot("s");
  ASSERT_EQ(image.size, Screen::kSize);
  const BluePatch ball = FindBlue(image);
  EXPECT_NEAR(ball.centre.x, 400 + kFocalLength * 30 / 250, 1);
  EXPECT_NEAR(ball.centre.y, 300 - kFocalLength * 20 / 250, 1);
  EXPECT_NEAR(ball.size.y, 2 * kFocalLength * 4 / 250, 2);
  // The near face spans 187.5 pixels each way, and the far one 125.
  for (const glm::ivec2 wall : {glm::ivec2{0, 0}, {-180, 0}, {180, 0}, {0, -180}, {0, 180}}) {
    EXPECT_TRUE(IsGrey(image.At(400 + wall.x, 300 + wall.y))) << wall.x << ", " << wall.y;
  }
  EXPECT_TRUE(IsBackdrop(image.At(400 + 195, 300)));
}

TEST_F(ScreenshotTest, ABallIsMarkedOnTheSideThatItFliesTo) {
  for (const int sign : {1, -1}) {
    const std::string name = sign > 0 ? "right" : "left";
    Create(name, std::string(kFarCamera) + "particles: [{radius: 40, color: '#0000ff', velocity: [" +
                     std::to_string(sign) + ", 0, 0]}]");
    const Image image = Screenshot(name);
    EXPECT_GT(image.At(400 + 55 * sign, 300).r, 120);
    EXPECT_LT(image.At(400 - 55 * sign, 300).r, 60);
  }
}

TEST_F(ScreenshotTest, AMovingColliderIsWhereItHasMovedAndTurnedTo) {
  Create("s", std::string(kFarCamera) +
                  "colliders: [{box: {half_extents: [40, 4, 0.1]}, color: '#0000ff', velocity: [20, 0, 0],"
                  " angular_velocity: [0, 0, 1.5707963]}]");
  connection.Step("s", 60);
  const BluePatch bar = FindBlue(Screenshot("s"));
  EXPECT_LT(glm::distance(bar.centre, {400 + kFocalLength * 20 / 300, 300}), 1.5);
  EXPECT_NEAR(bar.size.x, kFocalLength * 8 / 300, 2);
  EXPECT_NEAR(bar.size.y, kFocalLength * 80 / 300, 2);
}

TEST_F(ScreenshotTest, ASensorIsTintedShowsWhatIsBehindItAndHasItsCount) {
  Create("s", std::string(kFarCamera) +
                  "colliders: [{box: {half_extents: [60, 60, 5]}, sensor: true, color: '#00ff00'}]\n"
                  "particles: [{position: [0, 40, -20], velocity: [0, 0, 20], radius: 6, color: '#0000ff'}]");
  const Image before = Screenshot("s");
  EXPECT_GT(FindBlue(before).area, 200);
  EXPECT_GT(before.At(400, 400).g, before.At(400, 400).r + 30);
  connection.Step("s", 60);
  const Image after = Screenshot("s");
  int changed = 0;
  for (int y = 125; y < 147; ++y) {
    for (int x = 320; x < 480; ++x) changed += before.At(x, y) != after.At(x, y) ? 1 : 0;
  }
  EXPECT_GT(changed, 30) << "the digits of the label";
}

TEST_F(ScreenshotTest, TheTiniestBallIsSeen) {
  Create("s", std::string(kFarCamera) + "particles: [{radius: 1e-6, color: '#0000ff'}]");
  const BluePatch ball = FindBlue(Screenshot("s"));
  EXPECT_GE(ball.area, 4);
  EXPECT_LT(glm::distance(ball.centre, {400, 300}), 1);
}

TEST_F(ScreenshotTest, AMeshIsOpenedForABallInsideItAndHidesOneBehindIt) {
  const std::string ball = "particles: [{radius: 4, color: '#0000ff', position: ";
  Create("inside", kFarCamera + kTetrahedron + ball + "[0, 0, 0]}]");
  Create("mirrored", kFarCamera + kTetrahedron + "  scale: [-1, 1, 1]\n" + ball + "[0, 0, 0]}]");
  Create("behind", kFarCamera + kTetrahedron + ball + "[0, 0, -70]}]");
  EXPECT_GT(FindBlue(Screenshot("inside")).area, 250);
  EXPECT_GT(FindBlue(Screenshot("mirrored")).area, 250);
  EXPECT_EQ(FindBlue(Screenshot("behind")).area, 0);
}

TEST_F(ScreenshotTest, FramesATinySceneFarFromTheOrigin) {
  Create("s",
         "colliders: [{sphere: {radius: 0.01}, hollow: true, position: [1e6, 0, 0]}]\n"
         "particles: [{position: [1e6, 0, 0], radius: 0.001, color: '#0000ff'}]");
  const BluePatch ball = FindBlue(Screenshot("s"));
  EXPECT_LT(glm::distance(ball.centre, {400, 300}), 1);
  EXPECT_THAT(ball.size.y, testing::AllOf(testing::Gt(25), testing::Lt(60)));
}

TEST_F(ScreenshotTest, FailuresNameTheirCause) {
  Create("s", "{}");
  const std::string file = folder.path() / "shot.png";
  const auto expect_failure = [](const Outcome& outcome, const std::string& cause) {
    EXPECT_EQ(outcome.exit_code, 1) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  };
  const DeadAddress dead;
  Environment elsewhere = screen.environment();
  elsewhere["CAROM_SERVER"] = dead.address();
  expect_failure(RunProgram({ProgramPath("carom-viewer")}, elsewhere), "no server at " + dead.address());
  expect_failure(RunProgram(Command({"s", "--screenshot", file}), {{"DISPLAY", ""}}), "no display");
  expect_failure(RunProgram(Command({"absent", "--screenshot", file}), screen.environment()), "absent");
  expect_failure(RunProgram(Command({"s", "--screenshot", file + "/x.png"}), screen.environment()),
                 file + "/x.png: No such file or directory");
  expect_failure(RunProgram(Command({"s", "--screenshot", "/dev/full"}), screen.environment()),
                 "No space left");
  EXPECT_FALSE(std::filesystem::exists(file));
}

TEST(ViewerUsage, BadArgumentsExitWithTwo) {
  const DeadAddress dead;
  const std::vector<std::vector<std::string>> cases{{"--colour"},
                                                    {"a", "b"},
                                                    {"--screenshot", "x.png"},
                                                    {"a", "--delay", "1"},
                                                    {"--size", "10x10"},
                                                    {"--size", "banana"},
                                                    {"--size", "800"},
                                                    {"a", "--screenshot", "x.png", "--delay", "nan"},
                                                    {"a", "--screenshot", ""},
                                                    {"--play"},
                                                    {"a", "--match", "--seat", "red"},
                                                    {"a", "--name", "\xFF"}};
  for (std::vector<std::string> arguments : cases) {
    arguments.insert(arguments.begin(), ProgramPath("carom-viewer"));
    const Outcome outcome = RunProgram(arguments, {{"CAROM_SERVER", dead.address()}});
    EXPECT_EQ(outcome.exit_code, 2) << arguments.back() << ": " << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("--help"));
  }
}

TEST_F(ScreenshotTest, TheClassicSceneShowsItsBallAndTheWholeCube) {
  CreateFromFile("classic", CAROM_EXAMPLES "/classic.yaml");
  const Image image = Screenshot("classic");
  EXPECT_LT(glm::distance(FindBlue(image).centre, {400, 300}), 1.5);
  EXPECT_GT(std::count_if(image.pixels.begin(), image.pixels.end(), IsGrey), image.pixels.size() / 3);
  for (int x = 0; x < 800; ++x) ASSERT_TRUE(IsBackdrop(image.At(x, 0)) && IsBackdrop(image.At(x, 599))) << x;
  for (int y = 0; y < 600; ++y) ASSERT_TRUE(IsBackdrop(image.At(0, y)) && IsBackdrop(image.At(799, y))) << y;
}

TEST_F(ScreenshotTest, EveryExampleIsSeenAndTheEndlessOnesAreStillLivelyAfterAMinute) {
  // These play out and come to rest.
  const std::set<std::string> games{"eight-ball", "galton", "golf", "hockey",
                                    "pinball",    "pit",    "pool", "sumo"};
  int examples = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(CAROM_EXAMPLES)) {
    if (file.extension() != ".yaml") continue;
    const std::string name = file.stem();
    SCOPED_TRACE(name);
    ++examples;
    CreateFromFile(name, file);
    const bool endless = !games.contains(name);
    connection.Step(name, endless ? 3600 : 60);
    const v1::GetStateResponse state = connection.GetState(name);
    int moving = 0;
    for (const v1::Particle& particle : state.particles()) {
      const double speed = std::hypot(particle.velocity(0), particle.velocity(1), particle.velocity(2));
      moving += speed > 1 ? 1 : 0;
      ASSERT_LT(speed, 200) << "it gains energy without end";
      ASSERT_LT(std::hypot(particle.position(0), particle.position(1), particle.position(2)), 104)
          << "it escaped";
    }
    EXPECT_TRUE(!endless || 4 * moving > state.particles_size()) << moving << " are moving";
    const Image image = Screenshot(name);
    EXPECT_LT(std::count_if(image.pixels.begin(), image.pixels.end(), IsBackdrop), 0.8 * image.pixels.size());
  }
  EXPECT_GE(examples, 5);
}

}  // namespace
}  // namespace carom::test
