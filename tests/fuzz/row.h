// An input that is several pieces, each after its length in two bytes. Any bytes make a row.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace carom::fuzz {

using Row = std::vector<std::string>;

[[nodiscard]] inline Row SplitRow(std::string_view bytes) {
  Row row;
  while (bytes.size() >= 2) {
    const std::size_t size = static_cast<std::uint8_t>(bytes[0]) + 256U * static_cast<std::uint8_t>(bytes[1]);
    bytes.remove_prefix(2 + row.emplace_back(bytes.substr(2, size)).size());
  }
  return row;
}

[[nodiscard]] inline std::string JoinRow(const Row& row) {
  std::string bytes;
  for (const std::string& piece : row) {
    const std::size_t size = std::min<std::size_t>(piece.size(), 0xFFFF);
    bytes += {static_cast<char>(size % 256), static_cast<char>(size / 256)};
    bytes.append(piece, 0, size);
  }
  return bytes;
}

}  // namespace carom::fuzz
