// Vectors and colours as the protocol writes them.
#pragma once

#include <google/protobuf/repeated_field.h>

#include <charconv>
#include <string>

#include "clients/viewer/model/ball.h"

namespace carom::viewer {

using WireVector = google::protobuf::RepeatedField<double>;

[[nodiscard]] inline Vec3 FromWire(const WireVector& vector, const Vec3& if_empty = Vec3{0}) {
  return vector.size() == 3 ? Vec3{vector[0], vector[1], vector[2]} : if_empty;
}

inline void ToWire(const Vec3& vector, WireVector* wire) { *wire = WireVector(&vector.x, &vector.x + 3); }

[[nodiscard]] inline std::string GroupOrDefault(const std::string& group) {
  return group.empty() ? "default" : group;
}

// Reads "#rrggbb".
[[nodiscard]] inline Color FromWire(const std::string& color, const Color& if_empty) {
  if (color.empty()) return if_empty;
  std::uint32_t rrggbb = 0;
  std::from_chars(color.data() + 1, color.data() + color.size(), rrggbb, 16);
  return Rgb(rrggbb);
}

}  // namespace carom::viewer
