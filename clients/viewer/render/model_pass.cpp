#include "clients/viewer/render/model_pass.h"

#include <cstddef>

#include "clients/viewer/render/shaders.h"

namespace carom::viewer {

ModelPass::UploadedPart::UploadedPart(const files::PaintedModel::Part& part) {
  using Vertex = files::PaintedModel::Vertex;
  glBindVertexArray(layout.id());
  gl::Upload(GL_ARRAY_BUFFER, vertices, std::span{part.vertices}, GL_STATIC_DRAW);
  gl::SetInput(0, 3, GL_FLOAT, sizeof(Vertex), offsetof(Vertex, position));
  gl::SetInput(1, 3, GL_FLOAT, sizeof(Vertex), offsetof(Vertex, normal));
  gl::SetInput(2, 4, GL_FLOAT, sizeof(Vertex), offsetof(Vertex, color));
  gl::SetInput(3, 2, GL_FLOAT, sizeof(Vertex), offsetof(Vertex, uv));
  gl::Upload(GL_ELEMENT_ARRAY_BUFFER, triangles, std::span{part.triangles}, GL_STATIC_DRAW);
}

ModelPass::ModelPass(TextureCache& textures)
    : textures_(textures), shadow_(shaders::kModel, "#define SHADOW"), lit_(shaders::kModel) {}

void ModelPass::ForgetUnused() {
  std::erase_if(uploaded_, [](const auto& entry) { return entry.first.expired(); });
}

void ModelPass::Draw(const gl::Program& program, const RenderScene& scene, const Vec3& eye, bool blended) {
  using AlphaMode = files::PaintedModel::AlphaMode;
  if (!scene.looks) return;
  program.Use();
  program.Set("is_blended", blended ? 1.0F : 0.0F);
  for (const SceneModel& given : scene.looks->models) {
    const SceneModel model = InWorld(given, scene);
    program.Set("rotation", glm::mat3{model.rotation});
    program.Set("scale", glm::vec3{model.scale});
    program.Set("origin", glm::vec3{model.position - eye});
    std::deque<UploadedPart>& uploaded = uploaded_[model.art];
    for (std::size_t i = 0; i < model.art->parts.size(); ++i) {
      const files::PaintedModel::Part& part = model.art->parts[i];
      if (uploaded.size() == i) uploaded.emplace_back(part);
      if ((part.alpha_mode == AlphaMode::kBlend) != blended) continue;
      textures_.Bind(gl::kPictureUnit, part.texture ? model.art->images[part.texture->image] : nullptr,
                     part.texture.value_or(TextureCache::Sampling{}));
      program.Set("alpha_cutoff", part.alpha_mode == AlphaMode::kMask ? part.alpha_cutoff : 0.0F);
      glBindVertexArray(uploaded[i].layout.id());
      glDrawElements(GL_TRIANGLES, part.triangles.size(), GL_UNSIGNED_INT, nullptr);
    }
  }
}

}  // namespace carom::viewer
