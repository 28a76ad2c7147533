// A particle as the viewer shows it at one instant.
#pragma once

#include <cstdint>
#include <glm/ext/quaternion_float.hpp>
#include <glm/ext/vector_uint3_sized.hpp>

#include "clients/viewer/model/space.h"

namespace carom::viewer {

using Color = glm::u8vec3;  // sRGB.

[[nodiscard]] inline Color Rgb(std::uint32_t rrggbb) { return {rrggbb >> 16, rrggbb >> 8, rrggbb}; }

struct Ball {
  std::uint64_t id = 0;
  Vec3 position{0};
  Vec3 velocity{0};
  double radius = 0;
  Color color{255};
  glm::quat orientation{1, 0, 0, 0};
  std::uint32_t group = 0;     // An index into the stream's list of group names.
  bool has_own_color = false;  // Otherwise the viewer has chosen its colour.
};

}  // namespace carom::viewer
