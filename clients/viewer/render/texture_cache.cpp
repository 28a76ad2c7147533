#include "clients/viewer/render/texture_cache.h"

namespace carom::viewer {
namespace {

// Keeps a table's cloth sharp when it is seen from low down.
constexpr GLfloat kAnisotropy = 8;

GLint WrapCode(files::PaintedModel::Wrap wrap) {
  if (wrap == files::PaintedModel::Wrap::kClamp) return GL_CLAMP_TO_EDGE;
  return wrap == files::PaintedModel::Wrap::kMirror ? GL_MIRRORED_REPEAT : GL_REPEAT;
}

void UploadImage(const Image& image) {
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, image.size.x, image.size.y, 0, GL_RGBA, GL_UNSIGNED_BYTE,
               image.pixels.data());
  glGenerateMipmap(GL_TEXTURE_2D);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
  if (!gl::RunsOnProcessor() && epoxy_has_gl_extension("GL_EXT_texture_filter_anisotropic"))
    glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY_EXT, kAnisotropy);
}

}  // namespace

void TextureCache::Bind(GLint unit, const ImagePtr& image, const Sampling& sampling) {
  const ImagePtr& shown = image ? image : white_;
  const auto [entry, is_new] = textures_.try_emplace(shown);
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(GL_TEXTURE_2D, entry->second.id());
  if (is_new) UploadImage(*shown);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, WrapCode(sampling.wrap_u));
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, WrapCode(sampling.wrap_v));
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, sampling.is_pixelated ? GL_NEAREST : GL_LINEAR);
  glActiveTexture(GL_TEXTURE0);
}

void TextureCache::ForgetUnused() {
  std::erase_if(textures_, [](const auto& entry) { return entry.first.expired(); });
}

}  // namespace carom::viewer
