// Takes the place of the C library's calls with which SQLite uses files, in a program that preloads or
// links it. It fails them as a FaultyDisk says, and keeps a copy of what has been synced.
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/disk_control.h"

namespace carom::test {
namespace {

namespace fs = std::filesystem;

struct Range {
  off64_t offset;
  std::size_t size;
};

// The writes since each file's last sync. One that this process has not yet synced has no entry.
std::map<fs::path, std::vector<Range>> unsynced;
std::mutex mutex;

fs::path SyncedCopyOf(const fs::path& file) {
  return file.parent_path() / kSyncedFolderName / file.filename();
}

// The log's index is left alone: a start frees its room before it takes it again, and it is never synced.
bool HasStoreName(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with(kFaultyStoreName) && !name.ends_with("-shm");
}

ssize_t RealWrite(int descriptor, const void* bytes, std::size_t size, off64_t offset) {
  return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

ssize_t RealRead(int descriptor, void* bytes, std::size_t size, off64_t offset) {
  return syscall(SYS_pread64, descriptor, bytes, size, offset);
}

int Fail(int error) {
  errno = error;
  return -1;
}

class StoreFile {
 public:
  static std::optional<StoreFile> Of(int descriptor) {
    const int error = errno;
    std::error_code ignored;
    const fs::path path = fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
    const auto control = HasStoreName(path) ? MapDiskControl(path.parent_path()) : nullptr;
    errno = error;
    if (!control) return std::nullopt;
    return StoreFile{descriptor, path, control};
  }

  ssize_t Read(void* bytes, std::size_t size, off64_t offset) const {
    return Hits(DiskFault::kReadError) ? Fail(EIO) : RealRead(descriptor, bytes, size, offset);
  }

  ssize_t Write(const void* bytes, std::size_t size, off64_t offset) const {
    if (Hits(DiskFault::kFull)) return Fail(ENOSPC);
    if (Hits(DiskFault::kWriteError)) return Fail(EIO);
    const bool is_torn = Hits(DiskFault::kTornWrite);
    if (is_torn || Hits(DiskFault::kShortWrite)) size = (size + 1) / 2;
    const std::scoped_lock lock(mutex);
    if (const auto ranges = unsynced.find(path); ranges != unsynced.end()) {
      ranges->second.push_back({offset, size});
    }
    control->bytes_written += static_cast<std::int64_t>(size);
    const ssize_t written = RealWrite(descriptor, bytes, size, offset);
    return is_torn ? Fail(EIO) : written;
  }

  // The copy stands for the disk, so the real one need not be waited for.
  [[nodiscard]] int Sync() const {
    if (Hits(DiskFault::kHangingSync)) {
      while (control->fault == DiskFault::kHangingSync)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    const std::scoped_lock lock(mutex);
    if (Hits(DiskFault::kSyncError)) {
      if (unsynced.contains(path)) unsynced[path].clear();
      return Fail(EIO);
    }
    struct stat status {};
    fstat(descriptor, &status);
    const auto [ranges, is_first] = unsynced.try_emplace(path);
    if (is_first) ranges->second.push_back({0, static_cast<std::size_t>(status.st_size)});
    const int copy = open(SyncedCopyOf(path).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    for (const Range& range : std::exchange(ranges->second, {})) {
      std::string bytes(range.size, '\0');
      const ssize_t size = RealRead(descriptor, bytes.data(), bytes.size(), range.offset);
      if (size > 0) RealWrite(copy, bytes.data(), static_cast<std::size_t>(size), range.offset);
    }
    const int result = ftruncate64(copy, status.st_size);
    close(copy);
    return result;
  }

  int descriptor;
  fs::path path;
  std::shared_ptr<DiskControl> control;

 private:
  [[nodiscard]] bool Hits(DiskFault fault) const {
    if (control->fault != fault || control->calls_to_spare-- > 0) return false;
    ++control->hits;
    return true;
  }
};

int Sync(int descriptor, long call) {
  const auto file = StoreFile::Of(descriptor);
  return file ? file->Sync() : static_cast<int>(syscall(call, descriptor));
}

}  // namespace

// The parameters are named as in the C library's header, but for its reserved underscores.
extern "C" ssize_t pwrite64(int fd, const void* buf, std::size_t n, off64_t offset) {
  const auto file = StoreFile::Of(fd);
  return file ? file->Write(buf, n, offset) : RealWrite(fd, buf, n, offset);
}

extern "C" ssize_t pread64(int fd, void* buf, std::size_t nbytes, off64_t offset) {
  const auto file = StoreFile::Of(fd);
  return file ? file->Read(buf, nbytes, offset) : RealRead(fd, buf, nbytes, offset);
}

extern "C" int fsync(int fd) { return Sync(fd, SYS_fsync); }

extern "C" int fdatasync(int fildes) { return Sync(fildes, SYS_fdatasync); }

extern "C" int unlink(const char* name) noexcept {
  if (HasStoreName(name)) {
    const std::scoped_lock lock(mutex);
    unsynced.erase(name);
    unlinkat(AT_FDCWD, SyncedCopyOf(name).c_str(), 0);
  }
  return unlinkat(AT_FDCWD, name, 0);
}

}  // namespace carom::test
