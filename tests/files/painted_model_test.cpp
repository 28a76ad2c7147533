#include "clients/cpp/files/painted_model.h"

#include <gmock/gmock.h>

#include <tuple>

#include "clients/cpp/files/file_error.h"
#include "tests/files/painted_square.h"

namespace carom::files {
namespace {

using test::PaintedSquare;

std::string RefusalOfModel(const std::string& glb) {
  try {
    std::ignore = ReadPaintedModel(glb);
    return "";
  } catch (const BadValue& fault) {
    return fault.what();
  }
}

TEST(PaintedModelTest, MultipliesItsColoursAndJoinsWhatSharesAMaterial) {
  const PaintedModel model = ReadPaintedModel(PaintedSquare{
      .nodes = R"({"mesh": 0}, {"mesh": 0, "translation": [5, 0, 0], "rotation": [0, 1, 0, 0]})",
      .attributes = R"(, "NORMAL": 3, "COLOR_0": 4)",
      .material = R"({"alphaMode": "MASK", "alphaCutoff": 0.25, "pbrMetallicRoughness":
                      {"baseColorFactor": [0.5, 0.25, 1, 0.75], "baseColorTexture": {"index": 0}}})",
      .image = "never decoded here"}
                                                  .Glb());
  ASSERT_EQ(model.parts.size(), 1);
  const PaintedModel::Part& part = model.parts[0];
  EXPECT_THAT(part.triangles, testing::ElementsAre(0, 1, 2, 2, 1, 3, 4, 5, 6, 6, 5, 7));
  EXPECT_EQ(part.vertices[0].color, glm::vec4(0.5, 0, 0, 0.75));
  EXPECT_EQ(part.vertices[1].color, glm::vec4(0, 0.25, 0, 0.75));
  EXPECT_EQ(part.vertices[1].uv, glm::vec2(1, 1));
  EXPECT_EQ(part.vertices[5].position, glm::vec3(4, -1, 0));
  EXPECT_EQ(part.vertices[5].normal, glm::vec3(0, 0, -1));
  EXPECT_EQ(part.alpha_mode, PaintedModel::AlphaMode::kMask);
  EXPECT_EQ(part.alpha_cutoff, 0.25);
  const PaintedModel::Texture texture = part.texture.value_or(PaintedModel::Texture{});
  EXPECT_EQ(std::tuple(texture.wrap_u, texture.wrap_v, texture.is_pixelated),
            std::tuple(PaintedModel::Wrap::kClamp, PaintedModel::Wrap::kRepeat, true));
  EXPECT_THAT(model.images, testing::ElementsAre("never decoded here"));
}

TEST(PaintedModelTest, TakesAnImageInBase64AndOpensNoFile) {
  PaintedSquare square{.material = test::kTextured,
                       .image_entry = R"({"uri": "data:image/png;base64,aGk="})"};
  EXPECT_THAT(ReadPaintedModel(square.Glb()).images, testing::ElementsAre("hi"));
  square.image_entry = R"({"uri": "cloth.png"})";
  EXPECT_EQ(RefusalOfModel(square.Glb()), "needs the file \"cloth.png\": export it with everything inside");
  EXPECT_THAT(RefusalOfModel(PaintedSquare{.buffer_keys = R"("uri": "a.bin", )"}.Glb()),
              testing::StartsWith("needs the file \"a.bin\""));
}

TEST(PaintedModelTest, RefusesWhatCannotBeDrawn) {
  EXPECT_EQ(RefusalOfModel("v 0 0 0"), "is not a GLB file");
  EXPECT_EQ(RefusalOfModel(PaintedSquare{.nodes = "{}"}.Glb()), "has no triangles");
  EXPECT_EQ(RefusalOfModel(PaintedSquare{.nodes = R"({"mesh": 0, "scale": [1e300, 1, 1]})"}.Glb()),
            "has a vertex that is out of range");
}

TEST(PaintedModelTest, DamageNeverGivesAnIndexOutOfRange) {
  const std::string glb =
      PaintedSquare{.attributes = R"(, "NORMAL": 3, "COLOR_0": 4)", .material = test::kTextured, .image = "x"}
          .Glb();
  for (std::size_t at = 0; at < glb.size(); ++at) {
    if (glb[at] == ' ') continue;
    std::string damaged = glb;
    damaged[at] = '9';
    if (!RefusalOfModel(damaged).empty()) continue;
    const PaintedModel model = ReadPaintedModel(damaged);
    for (const PaintedModel::Part& part : model.parts) {
      ASSERT_THAT(part.triangles, testing::Each(testing::Lt(part.vertices.size()))) << "byte " << at;
      ASSERT_TRUE(!part.texture || part.texture->image < model.images.size()) << "byte " << at;
    }
  }
}

}  // namespace
}  // namespace carom::files
