// Draws the models of a scene's looks.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "clients/viewer/model/render_scene.h"
#include "clients/viewer/render/texture_cache.h"

namespace carom::viewer {

class ModelPass {
 public:
  explicit ModelPass(TextureCache& textures);

  // Frees the models that no scene uses any more.
  void ForgetUnused();

  // Blended materials cast no shadow.
  void DrawShadows(const RenderScene& scene, const Vec3& eye) {
    Draw(shadow_, scene, eye, /*blended=*/false);
  }
  void DrawSolids(const RenderScene& scene, const Vec3& eye) { Draw(lit_, scene, eye, /*blended=*/false); }
  // Needs blending to be on. Draws in the scene's order, and not by distance.
  void DrawBlended(const RenderScene& scene, const Vec3& eye) { Draw(lit_, scene, eye, /*blended=*/true); }

 private:
  struct UploadedPart {
    explicit UploadedPart(const files::PaintedModel::Part& part);

    gl::VertexArray layout;
    gl::Buffer vertices;
    gl::Buffer triangles;
  };

  void Draw(const gl::Program& program, const RenderScene& scene, const Vec3& eye, bool blended);

  TextureCache& textures_;
  gl::Program shadow_;
  gl::Program lit_;
  std::map<std::weak_ptr<const ModelArt>, std::deque<UploadedPart>, std::owner_less<>> uploaded_;
};

}  // namespace carom::viewer
