// Writes a file whole or not at all.
#pragma once

#include <filesystem>
#include <string_view>

namespace carom::files {

// The bytes go to a new file beside the target, which takes its place on Commit. Until then the target is
// untouched, and destruction removes the new file. A symbolic link is followed, and the permissions of the
// old file are kept. A device or a pipe cannot be replaced, so it is written to directly.
//
// Every method throws FileError if it fails.
class ReplacingFile {
 public:
  explicit ReplacingFile(const std::filesystem::path& path);
  ReplacingFile(const ReplacingFile&) = delete;
  ReplacingFile& operator=(const ReplacingFile&) = delete;
  ~ReplacingFile();

  void Write(std::string_view bytes);
  void Commit();

 private:
  // Takes the cause from errno.
  void Check(bool succeeded) const;

  std::filesystem::path name_;  // As it was given, for errors.
  std::filesystem::path target_;
  std::filesystem::path draft_;  // Empty if there is none.
  int descriptor_ = -1;
};

}  // namespace carom::files
