// A quick estimate of a median.
#pragma once

#include <algorithm>
#include <array>
#include <span>

namespace carom::physics {

// The median of a few of `count` values, spread evenly: enough to choose a scale by.
template <class Value>
[[nodiscard]] double Typical(std::size_t count, const Value& value_of) {
  std::array<double, 63> room{};
  const std::span<double> samples = std::span(room).first(std::min(count, room.size()));
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = value_of(i * count / samples.size());
  std::ranges::nth_element(samples, samples.begin() + samples.size() / 2);
  return room[samples.size() / 2];
}

}  // namespace carom::physics
