// The bytes of a file. Failures throw BadValue.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace carom::files {

// Reads a whole file or pipe, unless it has more than `max_bytes`.
[[nodiscard]] std::string ReadBytes(const std::filesystem::path& path, std::size_t max_bytes);

}  // namespace carom::files
