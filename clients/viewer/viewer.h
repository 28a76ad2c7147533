// The viewer as a whole: it joins a session's feed to the camera, the renderer and the panel.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>

#include "clients/viewer/render/renderer.h"
#include "clients/viewer/stage.h"
#include "clients/viewer/ui/gui.h"
#include "clients/viewer/ui/panel.h"

namespace carom::viewer {

struct ViewerOptions {
  std::string session;  // Empty: the first that the server has.
  glm::ivec2 size{1280, 800};
  bool visible = true;
  bool panel = true;
};

class Viewer {
 public:
  // Throws if there is no display. Both ways of running end soon after `interrupted` is set.
  Viewer(const client::Connection& connection, const ViewerOptions& options,
         const std::atomic<bool>& interrupted);

  // Until the user quits.
  void Run();

  // Waits for the scene, follows it for `delay`, and writes it as a PNG. Throws if any of that fails.
  void SaveScreenshot(const std::filesystem::path& file, std::chrono::duration<double> delay);

 private:
  void Open(const std::string& session);
  void Update();
  void FrameScene();
  void MatchSpawnToScene();
  void HandleKey(int key);
  void HandleGestures(const Gestures& gestures);
  void Draw();
  void DrawOverlay(bool with_banners);

  [[nodiscard]] Viewport viewport() const;
  [[nodiscard]] Condition condition() const;

  client::Connection connection_;
  const std::atomic<bool>& interrupted_;
  // Before the window, which therefore closes without waiting for their threads.
  Remote remote_;
  Stage stage_;
  std::optional<Feed> feed_;

  Window window_;
  Gui gui_;
  Renderer renderer_;
  std::optional<Canvas> canvas_;
  Panel panel_;

  Look look_;
  SpawnSettings spawn_;
  Camera camera_;
  std::vector<Streak> streaks_;
  bool show_panel_;
  bool framed_ = false;  // The scene has arrived, and the camera has been put in its place.
  bool quit_ = false;
};

}  // namespace carom::viewer
