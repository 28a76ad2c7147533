// Files that last as long as a test.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace carom::test {

// A new, empty folder, removed with its contents on destruction.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Writes a file, and any folders in `name`, and returns its full path.
  std::string Write(const std::filesystem::path& name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

// Throws if the file cannot be opened.
[[nodiscard]] std::string ReadFile(const std::filesystem::path& path);

}  // namespace carom::test
