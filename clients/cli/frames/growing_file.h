// A file that gets one frame after another, and is whole after each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace carom::cli {

// The constructor and the methods throw files::FileError.
class GrowingFile {
 public:
  // Leaves the file as it is, or absent.
  static void CheckWritable(const std::filesystem::path& path);

  // Empties the file. `ending` follows the last frame.
  explicit GrowingFile(std::filesystem::path path, std::string ending = "");
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  // Takes back a frame that was not ended, as on a full disk.
  ~GrowingFile();

  void Write(std::string_view bytes);
  void EndFrame();

 private:
  void Check() const;

  const std::filesystem::path path_;
  const std::string ending_;
  std::ofstream stream_;
  std::uint64_t whole_bytes_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace carom::cli
