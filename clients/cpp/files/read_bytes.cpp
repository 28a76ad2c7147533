#include "clients/cpp/files/read_bytes.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <system_error>

#include "clients/cpp/files/file_error.h"

namespace carom::files {

std::string ReadBytes(const std::filesystem::path& path, std::size_t max_bytes) {
  const auto check_size = [&](std::uintmax_t size) {
    if (size > max_bytes) throw BadValue(fmt::format("is larger than the limit of {} MiB", max_bytes >> 20));
  };
  std::string bytes;
  std::error_code size_unknown;
  if (const auto size = std::filesystem::file_size(path, size_unknown); !size_unknown) {
    check_size(size);
    bytes.reserve(size);
  }
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 16> block;
  while (file) {
    file.read(block.data(), block.size());
    check_size(bytes.size() + file.gcount());
    bytes.append(block.data(), file.gcount());
  }
  if (!file.eof()) throw BadValue("cannot be read: " + std::generic_category().message(errno));
  return bytes;
}

}  // namespace carom::files
