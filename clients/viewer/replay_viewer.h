// The viewer of a recording. It has no connection, so nothing in it can reach a server.
#pragma once

#include "clients/viewer/model/status_message.h"
#include "clients/viewer/source/replay_source.h"
#include "clients/viewer/ui/display.h"

namespace carom::viewer {

struct ReplayOptions {
  double seconds = 0;  // Where to start.
  double speed = 1;
  bool paused = false;
  glm::ivec2 size{1280, 800};
  bool visible = true;
  bool panel = true;
};

class ReplayViewer {
 public:
  // Throws if there is no display, or if the recording is damaged or over at the start. Both ways of running
  // end soon after `interrupted` is set. The recording must outlive it.
  ReplayViewer(const recording::Recording& recording, const ReplayOptions& options,
               const std::atomic<bool>& interrupted);

  // Until the user quits.
  void Run();
  // Writes the instant at which it starts as a PNG, with the trails that lead there. Throws if that fails.
  void SaveScreenshot(const std::filesystem::path& file);

 private:
  void Update();
  void HandleKey(int key);
  void Draw(bool with_controls);
  [[nodiscard]] StatusMessage status_message() const;

  const recording::Recording& recording_;
  const std::atomic<bool>& interrupted_;
  std::vector<double> cuts_;  // The positions of the recording's cuts.
  ReplaySource replay_;
  SceneLoader loader_;
  Display display_;
  bool framed_ = false;  // The meshes have been read, and the camera has been put in its place.
};

}  // namespace carom::viewer
