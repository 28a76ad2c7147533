// Draws one instant of a session.
#pragma once

#include "clients/viewer/render/canvas.h"
#include "clients/viewer/render/model_pass.h"
#include "clients/viewer/render/object_pass.h"
#include "clients/viewer/render/sprite_passes.h"

namespace carom::viewer {

struct RenderInput {
  const RenderScene& scene;
  const Cutaway& cutaway;
  std::span<const Ball> balls;
  std::span<const Stroke> strokes;
  const Camera& camera;
  Viewport viewport;  // In the canvas's pixels.
  bool shadows = true;
  Marking marking = Marking::kHeading;
  std::span<const std::string> groups;  // The names that Ball::group indexes.
};

class Renderer {
 public:
  Renderer();

  // Leaves the canvas bound.
  void Draw(const RenderInput& input, const Canvas& canvas);

 private:
  void SetFrameUniforms(const RenderInput& input);
  void DrawShadowMap(const RenderInput& input);

  gl::Buffer frame_uniforms_;
  gl::Texture shadow_map_;
  gl::Framebuffer shadow_framebuffer_;
  ObjectPass objects_;
  TextureCache textures_;
  ModelPass models_{textures_};
  BallPass balls_{textures_};
  StrokePass strokes_;
};

}  // namespace carom::viewer
