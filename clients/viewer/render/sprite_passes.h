// Draws balls and strokes, each as one instance of a square that its shader shapes.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "clients/viewer/model/stroke.h"
#include "clients/viewer/render/ball_numbers.h"
#include "clients/viewer/render/gl.h"
#include "clients/viewer/render/texture_cache.h"

namespace carom::viewer {

enum class Marking : std::uint8_t { kNone, kHeading, kSpin };

class BallPass {
 public:
  explicit BallPass(TextureCache& textures);

  // `marking` is for the balls that none of the looks fits. `looks` must last until they are drawn.
  void Upload(std::span<const Ball> balls, const Vec3& eye, Marking marking, std::span<const BallLook> looks,
              std::span<const std::string> groups);
  void DrawShadows() const;
  void Draw();

 private:
  struct Instance {
    glm::vec4 centre_and_radius;
    // The heading, of unit length or zero at rest; or x, y and z of the orientation, with w not negative.
    glm::vec3 bearing;
    glm::u8vec4 color;  // Opaque if it is the ball's own.
  };

  void DrawRange(const gl::Program& program, std::size_t first, std::size_t end) const;
  void UseLook(const BallLook& look);

  TextureCache& textures_;
  BallNumbers numbers_;
  gl::Program shadow_;
  std::array<gl::Program, 3> with_marking_;
  gl::Program painted_;
  Marking marking_ = Marking::kHeading;
  std::span<const BallLook> looks_;
  gl::VertexArray layout_;
  gl::Buffer buffer_;
  // Sorted by look, with those that have none last. Each look's, and then theirs, end at an entry of `ends_`.
  std::vector<Instance> instances_;
  std::vector<std::size_t> ends_;
};

class StrokePass {
 public:
  StrokePass();

  // Needs blending to be on.
  void Draw(std::span<const Stroke> strokes, const Vec3& eye);

 private:
  struct Instance {
    glm::vec4 from;
    glm::vec4 to;
    glm::vec2 opacities;
    Color color;
  };

  gl::Program program_;
  gl::VertexArray layout_;
  gl::Buffer buffer_;
  std::vector<Instance> instances_;
};

}  // namespace carom::viewer
