// Where a sphere may be within a window of time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "server/physics/types.h"

namespace carom::physics {

struct Reach {
  Vec3 centre{0};
  double radius = 0;

  [[nodiscard]] bool Overlaps(const Reach& other) const {
    return geometry::SquaredLength(centre - other.centre) <=
           (radius + other.radius) * (radius + other.radius);
  }
};

struct Track {
  Vec3 centre{0};
  // Left alone, all of the sphere stays within `width` of a point that goes steadily from `centre` by `move`.
  glm::vec3 move{0};
  float width = 0;
  // Whichever way it is turned, it stays this close to `centre`. That holds the above.
  float reach = 0;
};

// Which two tracks count as a pair.
enum class Closeness : std::uint8_t {
  kReach,   // Their reaches overlap.
  kCourse,  // They may meet even if both are left alone.
};

// Whether a point that goes from `offset` by `move` comes within `distance` of the origin.
template <class Vector, class Real>
[[nodiscard]] bool ComesWithin(const Vector& offset, const Vector& move, Real distance) {
  const Real approach = -glm::dot(offset, move);
  const Vector nearest =
      approach > 0 ? offset + move * std::min(approach / glm::dot(move, move), Real{1}) : offset;
  return glm::dot(nearest, nearest) <= distance * distance;
}

}  // namespace carom::physics
