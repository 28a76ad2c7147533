#include "tests/support/faulty_disk.h"

#include <cstdlib>
#include <string>

namespace carom::test {

namespace fs = std::filesystem;

FaultyDisk::FaultyDisk() {
  folder_.Write(kDiskControlName, std::string(sizeof(DiskControl), '\0'));
  fs::create_directory(folder_.path() / kSyncedFolderName);
  control_ = MapDiskControl(folder_.path());
}

Environment FaultyDisk::environment() {
  // AddressSanitizer otherwise insists on being the first library.
  const char* options = std::getenv("ASAN_OPTIONS");
  return {{"LD_PRELOAD", CAROM_DISK_FAULTS},
          {"ASAN_OPTIONS", std::string(options != nullptr ? options : "") + ":verify_asan_link_order=0"}};
}

void FaultyDisk::Set(DiskFault fault, std::int64_t calls_to_spare) {
  control_->calls_to_spare = calls_to_spare;
  control_->hits = 0;
  control_->fault = fault;
}

fs::path FaultyDisk::CopySynced(const fs::path& folder) const {
  fs::copy(folder_.path() / kSyncedFolderName, folder);
  return folder / kFaultyStoreName;
}

void FaultyDisk::CutPower() {
  for (const char* suffix : {"", "-wal", "-shm", "-journal"}) fs::remove(store().string() + suffix);
  CopySynced(folder_.path());
}

}  // namespace carom::test
