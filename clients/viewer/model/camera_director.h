// Keeps the camera where the scene wants it, as the scene's or the seat's camera changes or follows a ball.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "carom/v1/state.pb.h"
#include "clients/viewer/model/camera.h"
#include "clients/viewer/model/render_scene.h"

namespace carom::viewer {

class CameraDirector {
 public:
  // Refers to its parts without copying them, so make one for each frame.
  struct Subject {
    const v1::Setting& setting;
    const RenderScene& scene;
    std::span<const Ball> balls;
    std::function<std::string(std::size_t)> group_of;  // Takes an index into `balls`.
    const v1::Seat* seat = nullptr;
    Viewport viewport;
    // Pixels that the scoreboard and the buttons take. The scene is framed between them.
    double covered_above = 0;
    double covered_below = 0;
  };

  static constexpr double kEaseSeconds = 0.7;

  // Puts the camera in its place at once.
  void Cut(const Subject& subject, Camera& camera);
  // Call it once a frame, after Cut. The user may turn and zoom the camera in between.
  void Update(const Subject& subject, double elapsed_seconds, Camera& camera);

 private:
  std::string given_;  // The camera that the setting gave last, serialised.
  Viewport viewport_;
  std::optional<Camera> untouched_;  // Where the camera was left, unless the user has moved it since Cut.
  std::optional<Camera> easing_from_;
  double eased_seconds_ = 0;
};

}  // namespace carom::viewer
