// Keeps the RenderScene and its Cutaway up to date. Meshes and art are fetched and prepared on another
// thread, so nothing here waits but the destructor.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <stop_token>

#include "carom/v1/state.pb.h"
#include "clients/viewer/model/cutaway.h"
#include "clients/viewer/source/art_loader.h"

namespace carom::viewer {

class SceneLoader {
 public:
  // Both sources throw std::runtime_error if they fail. An asset that will never come is empty.
  using MeshSource = std::function<v1::Mesh(const std::string& hash, const std::stop_token& stop)>;
  using AssetSource =
      std::function<std::optional<std::string>(const std::string& hash, const std::stop_token& stop)>;

  SceneLoader(MeshSource meshes, AssetSource assets);
  SceneLoader(const SceneLoader&) = delete;
  SceneLoader& operator=(const SceneLoader&) = delete;
  ~SceneLoader();

  // Call once a frame. `setting` is null while there is none.
  void Update(const std::shared_ptr<const v1::Setting>& setting, std::span<const Ball> balls,
              std::span<const client::MovingCollider> colliders);
  // Drops the scene to make way for another session, and abandons the work for this one.
  void Clear();
  void SetWallStyle(WallStyle style) { shown_.cutaway.style = style; }

  // Whether there is a scene. It may be that of an earlier setting of the session.
  [[nodiscard]] bool ready() const { return shown_.setting != nullptr; }
  // With the moving colliders where the latest update put them.
  [[nodiscard]] const std::shared_ptr<const RenderScene>& scene() const { return moved_; }
  [[nodiscard]] const Cutaway& cutaway() const { return shown_.cutaway; }
  // Why the latest attempt failed, or empty. Another follows by itself.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Loaded {
    std::shared_ptr<const v1::Setting> setting;
    std::shared_ptr<const RenderScene> scene = std::make_shared<const RenderScene>();
    Cutaway cutaway;
    Clock::duration classify_time{0};
  };

  void Start(const std::shared_ptr<const v1::Setting>& setting, std::span<const Ball> balls,
             std::span<const client::MovingCollider> colliders);
  void Finish();

  MeshSource meshes_;
  Loaded shown_;
  std::shared_ptr<const RenderScene> moved_ = shown_.scene;
  std::string error_;
  Clock::time_point next_job_;
  // Only one job at a time uses the stop source, the builder and the art loader.
  std::stop_source stop_job_;
  RenderSceneBuilder builder_;
  ArtLoader art_;
  std::future<Loaded> job_;
};

}  // namespace carom::viewer
