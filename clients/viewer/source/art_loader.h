// Turns a setting's looks into what is drawn. Art that cannot be shown is left out, with the reason.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "carom/v1/scene.pb.h"
#include "clients/viewer/model/render_scene.h"

namespace carom::viewer {

// Of one scene: the pixels of its different images, and the triangles of its models, each time they are used.
inline constexpr std::size_t kMaxScenePixels = std::size_t{64} << 20;
inline constexpr std::size_t kMaxSceneTriangles = 4'000'000;

// Fetches and decodes each asset once, for as long as the looks stay the same. One thread at a time.
class ArtLoader {
 public:
  // Returns nothing for an asset that will never come.
  using AssetSource = std::function<std::optional<std::string>(const std::string& hash)>;

  explicit ArtLoader(AssetSource fetch) : fetch_(std::move(fetch)) {}

  // Sets the scene's looks, and passes on what the source throws. If a model cannot be shown, the solid
  // colliders that are hidden are shown instead, so that the game can still be played.
  void Dress(RenderScene& scene, const v1::Looks& looks);

 private:
  template <typename Art>
  struct Decoded {
    std::shared_ptr<const Art> art;  // Null if there is a problem.
    std::string problem;
  };
  template <typename Art>
  using Cache = std::map<std::string, Decoded<Art>>;  // By hash.

  template <typename Art>
  const Decoded<Art>& Load(const std::string& hash, Cache<Art>& cache,
                           Art (ArtLoader::*decode)(std::string_view));
  // Both throw files::BadValue.
  Image ReadImage(std::string_view bytes);
  ModelArt ReadModel(std::string_view bytes);
  // Returns whether every model can be shown.
  bool AddModels(const v1::Looks& given, const RenderScene& scene, SceneLooks& looks);

  AssetSource fetch_;
  std::string looks_;  // Those that the caches are for, serialised.
  Cache<Image> images_;
  Cache<ModelArt> models_;
  std::size_t pixels_ = 0;
  std::size_t triangles_ = 0;
};

}  // namespace carom::viewer
