#include "clients/viewer/render/canvas.h"

#include <fmt/format.h>

#include <stdexcept>

namespace carom::viewer {
namespace {

constexpr int kSamples = 4;  // The most that OpenGL 3.3 promises.

}  // namespace

Canvas::Canvas(const glm::ivec2& size, bool multisampled) : size_(size), multisampled_(multisampled) {
  Bind();
  const auto attach = [&](const gl::Renderbuffer& buffer, GLenum format, GLenum attachment) {
    glBindRenderbuffer(GL_RENDERBUFFER, buffer.id());
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, multisampled ? kSamples : 0, format, size.x, size.y);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer.id());
  };
  attach(color_, GL_RGBA8, GL_COLOR_ATTACHMENT0);
  attach(depth_, GL_DEPTH_COMPONENT24, GL_DEPTH_ATTACHMENT);
  if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
    throw std::runtime_error(
        fmt::format("the graphics driver cannot draw an image of {}x{}", size.x, size.y));
  }
}

void Canvas::Bind() const {
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_.id());
  glViewport(0, 0, size_.x, size_.y);
}

void Canvas::Present() const { CopyTo(0, false); }

std::vector<std::uint8_t> Canvas::ReadPixels() const {
  // Samples can be averaged and rows reversed by copying, but not both in one copy.
  const Canvas averaged(size_, false);
  const Canvas reversed(size_, false);
  CopyTo(averaged.framebuffer_.id(), false);
  averaged.CopyTo(reversed.framebuffer_.id(), true);

  std::vector<std::uint8_t> pixels(std::size_t{3} * size_.x * size_.y);
  reversed.Bind();
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, size_.x, size_.y, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
  return pixels;
}

void Canvas::CopyTo(GLuint framebuffer, bool upside_down) const {
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer_.id());
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
  glBlitFramebuffer(0, 0, size_.x, size_.y, 0, upside_down ? size_.y : 0, size_.x, upside_down ? 0 : size_.y,
                    GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

}  // namespace carom::viewer
