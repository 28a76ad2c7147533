#include "clients/viewer/render/renderer.h"

#include <algorithm>
#include <array>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

namespace carom::viewer {
namespace {

constexpr int kShadowMapSize = 2048;
// Past this, the balls' shadows merge into noise and double the cost of drawing them.
constexpr std::size_t kMaxBallsWithShadows = 20'000;
constexpr glm::vec3 kBackdrop{0.063F, 0.069F, 0.086F};
constexpr Vec3 kLight{-0.36, 0.8, 0.48};  // Of unit length: from above, the left and the front.
// In distances to the camera's target. Balls that fly off into the open stay in view this far.
constexpr double kLeastReach = 100;
constexpr float kArtShadowBlur = 1.5F;  // Texels.
// With more balls than this there is no ambient occlusion, since every pixel looks at each.
constexpr std::size_t kMaxOccluders = 24;

// Mirrors the block in common.glsl.
struct FrameUniforms {
  glm::mat4 to_clip;
  glm::mat4 to_light;
  glm::vec3 light;
  float pixel;
  glm::vec3 backdrop;
  float shadow_texel;
  float shadow_blur;
  int occluder_count = 0;
  alignas(16) std::array<glm::vec4, kMaxOccluders> occluders{};
};

glm::vec3 BackdropOf(const RenderScene& scene) {
  return scene.looks && scene.looks->background ? glm::vec3{*scene.looks->background} / 255.0F : kBackdrop;
}

}  // namespace

Renderer::Renderer() {
  glBindTexture(GL_TEXTURE_2D, shadow_map_.id());
  glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT16, kShadowMapSize, kShadowMapSize, 0, GL_DEPTH_COMPONENT,
               GL_FLOAT, nullptr);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
  glBindFramebuffer(GL_FRAMEBUFFER, shadow_framebuffer_.id());
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, shadow_map_.id(), 0);
  glDrawBuffer(GL_NONE);
  glReadBuffer(GL_NONE);
}

void Renderer::Draw(const RenderInput& input, const Canvas& canvas) {
  objects_.ForgetUnused();
  models_.ForgetUnused();
  textures_.ForgetUnused();
  SetFrameUniforms(input);
  balls_.Upload(input.balls, input.camera.eye(), input.marking,
                input.scene.looks ? input.scene.looks->balls : std::span<const BallLook>{}, input.groups);
  glEnable(GL_DEPTH_TEST);
  if (input.shadows) DrawShadowMap(input);

  canvas.Bind();
  glBindTexture(GL_TEXTURE_2D, shadow_map_.id());
  const glm::vec3 backdrop = BackdropOf(input.scene);
  glClearColor(backdrop.r, backdrop.g, backdrop.b, 1);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  // The canvas stays opaque whatever alpha a shader gives, or a compositor would see through the window.
  glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_FALSE);
  objects_.DrawSolids(input.scene, input.cutaway, input.camera);
  models_.DrawSolids(input.scene, input.camera.eye());
  balls_.Draw();

  glEnable(GL_BLEND);
  glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
  glDepthMask(GL_FALSE);
  models_.DrawBlended(input.scene, input.camera.eye());
  strokes_.Draw(input.strokes, input.camera.eye());
  objects_.DrawGlass(input.scene, input.cutaway, input.camera);
  glDepthMask(GL_TRUE);
  glDisable(GL_BLEND);
  glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
}

void Renderer::SetFrameUniforms(const RenderInput& input) {
  const Camera& camera = input.camera;
  const Bounds& bounds = input.scene.bounds;
  double reach = kLeastReach * camera.distance();
  if (!bounds.empty())
    reach = std::max(reach, glm::distance(camera.eye(), bounds.centre()) + bounds.radius());

  // The shadow map covers what is around the target, so its detail follows the zoom.
  const double span = camera.distance();
  const Vec3 target = camera.target() - camera.eye();
  const glm::dmat4 to_light = glm::ortho(-span, span, -span, span, -2 * span, 2 * span) *
                              glm::lookAt(target, target - span * kLight, Vec3{0, 1, 0});

  FrameUniforms uniforms{.to_clip = glm::mat4{camera.ViewProjection(input.viewport, reach)},
                         .to_light = glm::mat4{to_light},
                         .light = kLight,
                         .pixel = static_cast<float>(1 / camera.FocalLength(input.viewport)),
                         .backdrop = BackdropOf(input.scene),
                         .shadow_texel = input.shadows ? static_cast<float>(2 * span / kShadowMapSize) : 0,
                         .shadow_blur = input.scene.looks ? kArtShadowBlur : 0};
  if (input.scene.looks && input.shadows && input.balls.size() <= kMaxOccluders) {
    for (const Ball& ball : input.balls)
      uniforms.occluders[uniforms.occluder_count++] = {ball.position - camera.eye(), ball.radius};
  }
  gl::Upload<FrameUniforms>(GL_UNIFORM_BUFFER, frame_uniforms_, {&uniforms, 1}, GL_STREAM_DRAW);
  glBindBufferBase(GL_UNIFORM_BUFFER, 0, frame_uniforms_.id());
}

void Renderer::DrawShadowMap(const RenderInput& input) {
  glBindTexture(GL_TEXTURE_2D, 0);
  glBindFramebuffer(GL_FRAMEBUFFER, shadow_framebuffer_.id());
  glViewport(0, 0, kShadowMapSize, kShadowMapSize);
  glClear(GL_DEPTH_BUFFER_BIT);
  glEnable(GL_DEPTH_CLAMP);  // Whatever lies between the map and the light still casts its shadow.
  objects_.DrawShadows(input.scene, input.cutaway, input.camera, kLight);
  models_.DrawShadows(input.scene, input.camera.eye());
  if (input.balls.size() <= kMaxBallsWithShadows) balls_.DrawShadows();
  glDisable(GL_DEPTH_CLAMP);
}

}  // namespace carom::viewer
