// How the readers of scene and mesh files fail.
#pragma once

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace carom::files {

// Reads "scene.yaml:12: problem", or "scene.yaml: problem" if `line` is zero.
class FileError : public std::runtime_error {
 public:
  FileError(const std::filesystem::path& file, std::size_t line, const std::string& problem)
      : std::runtime_error(file.string() + (line == 0 ? "" : ":" + std::to_string(line)) + ": " + problem) {}
};

// A fault found by code that does not know where its input came from. The caller adds the place.
class BadValue : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace carom::files
