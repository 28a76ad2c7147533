// A script's text, from a file as people's editors save it.
#pragma once

#include <filesystem>
#include <string>

#include "clients/cpp/files/file_error.h"

namespace carom::files {

// Reads UTF-8, or UTF-16 with a byte-order mark. Returns UTF-8 without that mark, whose lines end in LF.
// Throws FileError.
[[nodiscard]] std::string ReadScript(const std::filesystem::path& path);

}  // namespace carom::files
