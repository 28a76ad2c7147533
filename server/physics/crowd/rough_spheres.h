// Spheres in single precision, to cull many at once. Each is made larger by more than its rounding, so no
// overlap is missed.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "server/physics/types.h"

namespace carom::physics {

class RoughSpheres {
 public:
  using Sphere = std::array<float, 4>;  // The centre, and the radius.
  static constexpr std::size_t kBlock = 32;

  // Precision is best near `origin`.
  void Reset(std::size_t count, const Vec3& origin) {
    origin_ = origin;
    for (std::vector<float>& column : columns_) column.resize(count + kBlock);
  }

  [[nodiscard]] Sphere Round(const Vec3& centre, double radius) const {
    constexpr double kRounding = 2e-6;
    const Vec3 offset = centre - origin_;
    return {static_cast<float>(offset.x), static_cast<float>(offset.y), static_cast<float>(offset.z),
            static_cast<float>(radius + kRounding * (radius + geometry::LargestMagnitude(offset)))};
  }

  void Set(std::size_t place, const Sphere& sphere) {
    for (std::size_t part = 0; part < sphere.size(); ++part) columns_[part][place] = sphere[part];
  }

  // Bit i is set if the sphere at first + i may overlap `sphere`, for i below `count` and kBlock.
  [[nodiscard]] std::uint32_t MayOverlap(const Sphere& sphere, std::size_t first, std::size_t count) const;

 private:
  Vec3 origin_{0};
  std::array<std::vector<float>, 4> columns_;
};

}  // namespace carom::physics
