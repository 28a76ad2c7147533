#include "clients/viewer/source/art_loader.h"

#include <fmt/format.h>

#include <algorithm>
#include <glm/gtc/quaternion.hpp>
#include <utility>

#include "clients/cpp/files/file_error.h"
#include "clients/viewer/model/wire.h"
#include "clients/viewer/source/image_decoder.h"

namespace carom::viewer {
namespace {

std::size_t TrianglesOf(const std::vector<files::PaintedModel::Part>& parts) {
  std::size_t corners = 0;
  for (const files::PaintedModel::Part& part : parts) corners += part.triangles.size();
  return corners / 3;
}

std::string TooManyTriangles() {
  return fmt::format("takes the scene past {} triangles", kMaxSceneTriangles);
}

}  // namespace

template <typename Art>
const ArtLoader::Decoded<Art>& ArtLoader::Load(const std::string& hash, Cache<Art>& cache,
                                               Art (ArtLoader::*decode)(std::string_view)) {
  if (const auto known = cache.find(hash); known != cache.end()) return known->second;
  const std::optional<std::string> bytes = fetch_(hash);
  Decoded<Art> decoded;
  try {
    if (!bytes) throw files::BadValue("is missing");
    decoded.art = std::make_shared<const Art>((this->*decode)(*bytes));
  } catch (const files::BadValue& fault) {
    decoded.problem = fault.what();
  }
  return cache[hash] = std::move(decoded);
}

void ArtLoader::Dress(RenderScene& scene, const v1::Looks& looks) {
  if (std::string bytes = looks.SerializeAsString(); bytes != looks_) {
    *this = ArtLoader(fetch_);
    looks_ = std::move(bytes);
  }
  SceneLooks made;
  if (!looks.background().empty()) made.background = FromWire(looks.background(), Color{0});
  for (const v1::BallLook& look : looks.balls()) {
    made.balls.push_back({look.group(), look.particle(), look.number(), look.stripe()});
    if (!look.has_texture()) continue;
    const auto& [image, problem] = Load(look.texture().hash(), images_, &ArtLoader::ReadImage);
    made.balls.back().texture = image;
    if (!image)
      made.problems.push_back(fmt::format("looks.balls[{}].texture {}", made.balls.size() - 1, problem));
  }
  if (!AddModels(looks, scene, made)) {
    for (SceneObject& object : scene.objects) object.hidden = object.hidden && object.sensor;
  }
  scene.looks = std::make_shared<const SceneLooks>(std::move(made));
}

bool ArtLoader::AddModels(const v1::Looks& given, const RenderScene& scene, SceneLooks& looks) {
  const std::size_t earlier_problems = looks.problems.size();
  std::size_t drawn = 0;
  for (int i = 0; i < given.models_size(); ++i) {
    const v1::Model& model = given.models(i);
    const auto& [art, problem] = Load(model.asset().hash(), models_, &ArtLoader::ReadModel);
    if (!art || drawn + TrianglesOf(art->parts) > kMaxSceneTriangles) {
      looks.problems.push_back(
          fmt::format("looks.models[{}].asset {}", i, art ? TooManyTriangles() : problem));
      continue;
    }
    SceneModel placed{.art = art,
                      .scale = FromWire(model.scale(), Vec3{1}),
                      .rotation = glm::mat3_cast(glm::dquat{glm::radians(FromWire(model.rotation()))}),
                      .position = FromWire(model.position())};
    if (!model.collider().empty()) {
      const auto carrier = std::ranges::find(scene.objects, model.collider(), &SceneObject::name);
      if (carrier == scene.objects.end()) continue;
      placed.carrier = carrier - scene.objects.begin();
    }
    drawn += TrianglesOf(art->parts);
    looks.models.push_back(std::move(placed));
  }
  return looks.problems.size() == earlier_problems;
}

// What has been decoded counts even if it is then refused, so that the limits bound the work too.
Image ArtLoader::ReadImage(std::string_view bytes) {
  if (pixels_ <= kMaxScenePixels) {
    Image image = DecodeImage(bytes);
    pixels_ += image.pixels.size();
    if (pixels_ <= kMaxScenePixels) return image;
  }
  throw files::BadValue(fmt::format("takes the scene past {} megapixels", kMaxScenePixels >> 20));
}

ModelArt ArtLoader::ReadModel(std::string_view bytes) {
  if (triangles_ > kMaxSceneTriangles) throw files::BadValue(TooManyTriangles());
  files::PaintedModel model = files::ReadPaintedModel(bytes);
  triangles_ += TrianglesOf(model.parts);
  ModelArt art{.parts = std::move(model.parts)};
  try {
    for (const std::string& file : model.images)
      art.images.push_back(std::make_shared<const Image>(ReadImage(file)));
  } catch (const files::BadValue& fault) {
    throw files::BadValue(fmt::format("has an image that {}", fault.what()));
  }
  return art;
}

}  // namespace carom::viewer
