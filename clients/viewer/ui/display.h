// The window with its camera and renderer: all that a live session and a recording are shown with alike.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "clients/viewer/model/camera_director.h"
#include "clients/viewer/model/player_input.h"
#include "clients/viewer/model/view_settings.h"
#include "clients/viewer/render/renderer.h"
#include "clients/viewer/source/render_state.h"
#include "clients/viewer/source/scene_loader.h"
#include "clients/viewer/ui/gui.h"

namespace carom::viewer {

class Display {
 public:
  using Update = std::function<void(const std::vector<int>& keys, const Gestures& gestures)>;

  // Throws if there is no display.
  Display(const glm::ivec2& size, bool visible, bool shows_panel);

  // Calls `update` and `draw` once a frame, but `draw` only while the window can be seen. Returns when the
  // user quits, or soon after `interrupted` is set.
  void Run(const std::atomic<bool>& interrupted, const Update& update, const std::function<void()>& draw);

  // `state` is null until the scene has arrived, and `aim` unless a player is aiming.
  void DrawScene(const SceneLoader& loader, const RenderState* state, const Shot* aim = nullptr);
  // Widgets go between BeginOverlay and EndOverlay, after the scene.
  void BeginOverlay(const SceneLoader& loader, const RenderState* state);
  void EndOverlay() { gui_.EndFrame(); }
  // Writes what has been drawn as a PNG.
  void Save(const std::filesystem::path& file);

  // Chooses what to show at first, once a scene has arrived.
  void ChooseDefaultsFor(const v1::Setting& setting);
  // Puts the camera where the scene or the seat wants it. `seat` may be null.
  void FrameScene(const SceneLoader& loader, const RenderState& state, const v1::Seat* seat = nullptr);
  // Call it once a frame, after FrameScene: the camera then goes along with changes, and follows a ball.
  void DirectCamera(const SceneLoader& loader, const RenderState& state, const v1::Seat* seat = nullptr);
  // These keys, named as in bindings, are a game's. They reach `update` only among its gestures.
  void SetBoundKeys(std::set<std::string> names) { bound_keys_ = std::move(names); }
  // Leaves this many pixels at the bottom to widgets.
  void ReserveBottom(double height) { bottom_ = height; }

  [[nodiscard]] Window& window() { return window_; }
  [[nodiscard]] Camera& camera() { return camera_; }
  [[nodiscard]] ViewSettings& settings() { return settings_; }
  [[nodiscard]] bool shows_panel() const { return shows_panel_; }
  [[nodiscard]] Viewport viewport() const;

 private:
  Window window_;
  Gui gui_;
  Renderer renderer_;
  std::optional<Canvas> canvas_;
  ViewSettings settings_;
  Camera camera_;
  CameraDirector director_;
  std::chrono::steady_clock::time_point directed_at_;
  std::set<std::string> bound_keys_;
  std::vector<Stroke> strokes_;
  bool shows_panel_;
  std::optional<double> bottom_;
};

}  // namespace carom::viewer
