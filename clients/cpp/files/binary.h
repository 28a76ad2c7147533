// Numbers from binary files.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace carom::files {

// The caller makes sure that sizeof(Number) bytes are there. They need not be aligned.
template <typename Number>
Number Load(const char* bytes, std::endian order = std::endian::little) {
  std::array<char, sizeof(Number)> copy;
  std::memcpy(copy.data(), bytes, copy.size());
  if (order != std::endian::native) std::ranges::reverse(copy);
  return std::bit_cast<Number>(copy);
}

// A type of number that a file names at run time. A double holds every value of each.
struct NumberType {
  std::size_t size;
  double (*load)(const char* bytes, std::endian order);
};

template <typename Number>
inline constexpr NumberType kNumberType = {
    sizeof(Number),
    [](const char* bytes, std::endian order) -> double { return Load<Number>(bytes, order); }};

}  // namespace carom::files
