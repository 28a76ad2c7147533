// A virtual display for the viewer, and what can be seen on it or in a screenshot.
#pragma once

#include <glm/glm.hpp>
#include <string>
#include <vector>

#include "tests/support/process.h"

namespace carom::test {

struct Image {
  glm::ivec2 size{0};
  std::vector<glm::ivec3> pixels;  // Red, green and blue, from the top row down.

  [[nodiscard]] glm::ivec3 At(int x, int y) const { return pixels.at(y * size.x + x); }
};

// Throws if the file is not a PNG.
[[nodiscard]] Image ReadPng(const std::string& file);

// The pixels of an image that are plainly blue.
struct BluePatch {
  int area = 0;
  glm::dvec2 centre{0};  // Of the box around them, so that a marking on a ball does not shift it.
  glm::ivec2 size{0};
};

[[nodiscard]] BluePatch FindBlue(const Image& image);

// The same for the pixels of exactly one colour.
[[nodiscard]] BluePatch FindColor(const Image& image, const glm::ivec3& color);

// An Xvfb of its own, with no window manager: a window of the same size covers it exactly.
class Screen {
 public:
  static constexpr glm::ivec2 kSize{800, 600};

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] Image Capture() const;
  // Runs xdotool with these space-separated arguments, and throws if it fails.
  void Input(const std::string& arguments) const;

 private:
  TempFolder folder_;
  Process xvfb_;
  Environment environment_;
};

}  // namespace carom::test
