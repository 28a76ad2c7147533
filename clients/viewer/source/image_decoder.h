// Decodes the pictures that a scene's art has.
#pragma once

#include <string_view>

#include "clients/viewer/model/looks.h"

namespace carom::viewer {

// Every graphics card takes a texture of this size.
inline constexpr int kMaxImageSide = 4096;

// Takes a PNG or a JPEG, which may come from a stranger. Throws files::BadValue.
[[nodiscard]] Image DecodeImage(std::string_view bytes);

}  // namespace carom::viewer
