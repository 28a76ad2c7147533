// A particle as the viewer shows it at one instant.
#pragma once

#include <array>
#include <cstdint>
#include <glm/ext/quaternion_float.hpp>
#include <glm/ext/vector_uint3_sized.hpp>

#include "clients/viewer/model/space.h"

namespace carom::viewer {

using Color = glm::u8vec3;  // sRGB.

[[nodiscard]] inline Color Rgb(std::uint32_t rrggbb) { return {rrggbb >> 16, rrggbb >> 8, rrggbb}; }

// For a particle that has no colour. Trails go to every 2^n-th id, so an odd number gives them every colour.
[[nodiscard]] inline Color PaletteColor(std::uint64_t id) {
  constexpr std::array<std::uint32_t, 7> kPalette{0x4cc9f0, 0xff6b6b, 0xffd166, 0x06d6a0,
                                                  0xb892ff, 0xff9f43, 0xf77fbe};
  return Rgb(kPalette[(id - 1) % kPalette.size()]);
}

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
