// The images that are on the graphics card.
#pragma once

#include <map>
#include <memory>

#include "clients/viewer/model/looks.h"
#include "clients/viewer/render/gl.h"

namespace carom::viewer {

class TextureCache {
 public:
  using Sampling = files::PaintedModel::Texture;

  // Uploads the image if it is new. Null stands for plain white. Leaves texture unit zero active.
  void Bind(GLint unit, const ImagePtr& image, const Sampling& sampling);
  // Frees the textures of the images that have gone.
  void ForgetUnused();

 private:
  ImagePtr white_ = std::make_shared<const Image>(Image{{1, 1}, {glm::u8vec4{255}}});
  std::map<std::weak_ptr<const Image>, gl::Texture, std::owner_less<>> textures_;
};

}  // namespace carom::viewer
