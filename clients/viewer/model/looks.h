// A scene's art, decoded and ready to be drawn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <glm/ext/vector_uint4_sized.hpp>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clients/cpp/files/painted_model.h"
#include "clients/viewer/model/ball.h"

namespace carom::viewer {

struct Image {
  glm::ivec2 size{0};
  std::vector<glm::u8vec4> pixels;  // sRGB with alpha, from the top row down.
};

using ImagePtr = std::shared_ptr<const Image>;

struct ModelArt {
  std::vector<files::PaintedModel::Part> parts;
  std::vector<ImagePtr> images;
};

// A model in its place: scaled, turned and then moved, within the world or a collider's frame.
struct SceneModel {
  std::shared_ptr<const ModelArt> art;
  Vec3 scale{1};
  glm::dmat3 rotation{1};
  Vec3 position{0};
  std::optional<std::size_t> carrier;  // That collider's index in RenderScene::objects.
};

struct BallLook {
  std::string group;           // Empty: any.
  std::uint64_t particle = 0;  // Zero: any.
  std::string number;
  bool stripe = false;
  ImagePtr texture;  // May be null.
};

struct SceneLooks {
  std::vector<BallLook> balls;
  std::vector<SceneModel> models;
  std::optional<Color> background;
  // One line for each asset that cannot be shown, such as "looks.models[0].asset is not a GLB file".
  std::vector<std::string> problems;
};

// Finds the first look that fits a ball, in a time that does not grow with the number of looks.
class BallLookFinder {
 public:
  // `groups` has the names that Ball::group indexes. Both lists must outlast the finder.
  BallLookFinder(std::span<const BallLook> looks, std::span<const std::string> groups);

  // An index into the looks, or their count if none fits.
  [[nodiscard]] std::size_t Find(const Ball& ball) const;

 private:
  [[nodiscard]] bool FitsGroup(const BallLook& look, std::size_t group) const;

  std::span<const BallLook> looks_;
  std::span<const std::string> groups_;
  std::vector<std::size_t> by_group_;  // The last is for a group whose name has not come yet.
  std::multimap<std::uint64_t, std::size_t> by_particle_;
};

}  // namespace carom::viewer
