#include "clients/viewer/render/ball_numbers.h"

#include <stb_truetype.h>

#include <fstream>
#include <iterator>

namespace carom::viewer {
namespace {

constexpr int kNumberPixels = 128;
// The font's size, as a share of the disc's width. The corners of the digits must stay within the disc.
constexpr float kOneDigitShare = 0.86F;
constexpr float kTwoDigitShare = 0.6F;

Image DrawNumber(const stbtt_fontinfo& font, const std::string& number) {
  const float scale = stbtt_ScaleForMappingEmToPixels(
      &font, kNumberPixels * (number.size() == 1 ? kOneDigitShare : kTwoDigitShare));
  // All digits are as wide and as tall as a zero.
  int advance = 0;
  glm::ivec2 low{0};
  glm::ivec2 high{0};
  stbtt_GetCodepointHMetrics(&font, '0', &advance, nullptr);
  stbtt_GetCodepointBitmapBox(&font, '0', scale, scale, &low.x, &low.y, &high.x, &high.y);
  const auto step = static_cast<int>(scale * static_cast<float>(advance));
  glm::ivec2 pen{(kNumberPixels - step * static_cast<int>(number.size())) / 2,
                 (kNumberPixels - low.y - high.y) / 2};

  std::vector<unsigned char> ink(std::size_t{kNumberPixels} * kNumberPixels);
  for (const char digit : number) {
    stbtt_GetCodepointBitmapBox(&font, digit, scale, scale, &low.x, &low.y, &high.x, &high.y);
    const glm::ivec2 corner = glm::clamp(pen + low, 0, kNumberPixels - 1);
    const glm::ivec2 size = glm::min(high - low, kNumberPixels - corner);
    stbtt_MakeCodepointBitmap(&font, &ink[corner.y * kNumberPixels + corner.x], size.x, size.y, kNumberPixels,
                              scale, scale, digit);
    pen.x += step;
  }
  Image image{.size = glm::ivec2{kNumberPixels}};
  for (const unsigned char cover : ink) image.pixels.emplace_back(255 - cover, 255 - cover, 255 - cover, 255);
  return image;
}

}  // namespace

ImagePtr BallNumbers::PictureOf(const std::string& number) {
  if (number.empty() || number.size() > 2 || number.find_first_not_of("0123456789") != std::string::npos)
    return nullptr;
  const auto [entry, is_new] = pictures_.try_emplace(number);
  if (!is_new) return entry->second;
  if (font_.empty()) {
    std::ifstream file(CAROM_BOLD_FONT, std::ios::binary);
    font_.assign(std::istreambuf_iterator<char>(file), {});
  }
  stbtt_fontinfo font{};
  if (!font_.empty() && stbtt_InitFont(&font, font_.data(), 0) != 0)
    entry->second = std::make_shared<const Image>(DrawNumber(font, number));
  return entry->second;
}

}  // namespace carom::viewer
