// An image to draw into. Unlike a window's, its pixels exist even when nobody can see them.
#pragma once

#include <cstdint>
#include <vector>

#include "clients/viewer/render/gl.h"

namespace carom::viewer {

class Canvas {
 public:
  // Throws if the driver cannot make one of this size.
  Canvas(const glm::ivec2& size, bool multisampled);

  [[nodiscard]] const glm::ivec2& size() const { return size_; }
  [[nodiscard]] bool multisampled() const { return multisampled_; }

  // Makes this where drawing goes.
  void Bind() const;
  // Copies the image to the window, which must have its size.
  void Present() const;
  // Red, green and blue bytes, from the top row down.
  [[nodiscard]] std::vector<std::uint8_t> ReadPixels() const;

 private:
  void CopyTo(GLuint framebuffer, bool upside_down) const;

  glm::ivec2 size_;
  bool multisampled_;
  gl::Framebuffer framebuffer_;
  gl::Renderbuffer color_;
  gl::Renderbuffer depth_;
};

}  // namespace carom::viewer
