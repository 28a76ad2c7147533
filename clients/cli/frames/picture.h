// Draws a frame without a graphics card: plain colours, with the viewers' camera and their cut-away walls.
#pragma once

#include <optional>
#include <string>

#include "clients/cli/frames/frame.h"
#include "clients/viewer/model/camera_director.h"
#include "clients/viewer/model/cutaway.h"

namespace carom::cli {

// For the frames of one scene. The camera stays where it was for the first, unless the scene moves it.
class Painter {
 public:
  // With a seat's name, it looks through that seat's camera.
  Painter(int width, int height, std::string seat);

  // Returns a binary PPM file. Throws if the scene lacks the seat.
  [[nodiscard]] std::string Draw(const Frame& frame);

 private:
  const viewer::Viewport viewport_;
  const std::string seat_;
  viewer::Cutaway cutaway_;
  viewer::CameraDirector director_;
  std::optional<viewer::Camera> camera_;
};

}  // namespace carom::cli
