#include "clients/cpp/files/replacing_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "clients/cpp/files/file_error.h"

namespace carom::files {

ReplacingFile::ReplacingFile(const std::filesystem::path& path) : name_(path), target_(path) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    Check(descriptor_ >= 0);
    return;
  }
  if (exists) {
    // A rename asks only the folder for permission, and would replace a file that was made read-only.
    Check(access(path.c_str(), W_OK) == 0);
    target_ = std::filesystem::canonical(path);
  }
  draft_ = target_.parent_path() / fmt::format("carom-{:08x}.partial", std::random_device()());
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  Check(descriptor_ >= 0);
  // Gives back what the umask took. A file system without permissions may refuse, which does no harm.
  if (exists) fchmod(descriptor_, mode);
}

ReplacingFile::~ReplacingFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void ReplacingFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    Check(written >= 0 || errno == EINTR);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void ReplacingFile::Commit() {
  // Without this, a power cut could leave the new name on a file that has no contents yet.
  if (!draft_.empty()) Check(fsync(descriptor_) == 0);
  Check(close(std::exchange(descriptor_, -1)) == 0);
  if (!draft_.empty()) Check(std::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

void ReplacingFile::Check(bool succeeded) const {
  if (!succeeded) throw FileError(name_, 0, "cannot be written: " + std::generic_category().message(errno));
}

}  // namespace carom::files
