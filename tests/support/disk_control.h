// What a test shares with the library that stands between a store and its disk (disk_faults.cpp).
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>

namespace carom::test {

// The library acts on files whose names start with the first of these, in a folder that has the second.
inline constexpr const char* kFaultyStoreName = "sessions.db";
inline constexpr const char* kDiskControlName = "control";
// It keeps in this subfolder what a power cut would leave of them.
inline constexpr const char* kSyncedFolderName = "synced";

enum class DiskFault : std::uint8_t {
  kNone,
  kFull,         // Writes fail with ENOSPC.
  kWriteError,   // Writes fail with EIO.
  kTornWrite,    // Writes fail with EIO, after half of their bytes.
  kShortWrite,   // Writes take half of their bytes, and say so, which is no error.
  kSyncError,    // Syncs fail with EIO. As in Linux, no later sync makes up for them.
  kHangingSync,  // Syncs do not return.
  kReadError,    // Reads fail with EIO.
};

// The contents of the control file, which both sides map.
struct DiskControl {
  std::atomic<DiskFault> fault;
  std::atomic<std::int64_t> calls_to_spare;  // So many of the calls that the fault would hit pass first.
  std::atomic<std::int64_t> hits;
  std::atomic<std::int64_t> bytes_written;
};

// Null if the folder has no control file.
inline std::shared_ptr<DiskControl> MapDiskControl(const std::filesystem::path& folder) {
  const int file = open((folder / kDiskControlName).c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* memory = mmap(nullptr, sizeof(DiskControl), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory == MAP_FAILED) return nullptr;
  return {static_cast<DiskControl*>(memory), [](DiskControl* control) { munmap(control, sizeof *control); }};
}

}  // namespace carom::test
