#include "clients/viewer/source/image_decoder.h"

#include <fmt/format.h>

#include <cstddef>
#include <cstdlib>
#include <memory>

#include "clients/cpp/files/file_error.h"

// The system's build of stb reads seven more formats, and lets a small PNG inflate to gigabytes. This one is
// held to twice the largest image at 16 bits a channel.
#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_MALLOC(bytes) STBI_REALLOC(nullptr, bytes)
#define STBI_REALLOC(block, bytes) ((bytes) > (std::size_t{256} << 20) ? nullptr : std::realloc(block, bytes))
#define STBI_FREE(block) std::free(block)
#include <stb_image.h>

namespace carom::viewer {

Image DecodeImage(std::string_view bytes) {
  const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
  const auto length = static_cast<int>(bytes.size());
  Image image;
  glm::ivec2& size = image.size;
  if (stbi_info_from_memory(data, length, &size.x, &size.y, nullptr) == 0)
    throw files::BadValue("is not a PNG or JPEG picture");
  if (size.x > kMaxImageSide || size.y > kMaxImageSide) {
    throw files::BadValue(
        fmt::format("is {} by {} pixels, and the limit is {} each way", size.x, size.y, kMaxImageSide));
  }
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> decoded(
      stbi_load_from_memory(data, length, &size.x, &size.y, nullptr, STBI_rgb_alpha), stbi_image_free);
  if (!decoded) throw files::BadValue("is damaged or cut off");
  const auto* pixels = reinterpret_cast<const glm::u8vec4*>(decoded.get());
  image.pixels.assign(pixels, pixels + std::ptrdiff_t{size.x} * size.y);
  return image;
}

}  // namespace carom::viewer
