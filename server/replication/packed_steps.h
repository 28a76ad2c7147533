// Vectors in whole steps, as the server keeps them.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <glm/common.hpp>

#include "proto/codec/update.h"

namespace carom::replication {

// Three numbers of 48 bits, which span the world at the finest precision.
class PackedSteps {
 public:
  static constexpr double kMaxSteps = 0x1p47 - 1;

  void Set(const codec::Steps& steps) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      words_[3 * axis] = static_cast<std::uint16_t>(steps[axis]);
      words_[3 * axis + 1] = static_cast<std::uint16_t>(steps[axis] >> 16);
      words_[3 * axis + 2] = static_cast<std::uint16_t>(steps[axis] >> 32);
    }
  }

  [[nodiscard]] codec::Steps Get() const {
    const auto get = [&](std::size_t first) {
      const std::int64_t high = static_cast<std::int16_t>(words_[first + 2]);
      return (high << 32) | (std::int64_t{words_[first + 1]} << 16) | words_[first];
    };
    return {get(0), get(3), get(6)};
  }

 private:
  std::array<std::uint16_t, 9> words_{};
};

// A value that is clamped here shows as an error, and so expires early.
[[nodiscard]] inline codec::Steps Quantize(const codec::Vec3& value, double step) {
  const codec::Vec3 steps = glm::clamp(value * (1 / step), -PackedSteps::kMaxSteps, PackedSteps::kMaxSteps);
  return {std::llrint(steps.x), std::llrint(steps.y), std::llrint(steps.z)};
}

}  // namespace carom::replication
