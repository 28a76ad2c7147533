// A place for a store, on a disk that fails when a test says so.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "tests/support/disk_control.h"
#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace carom::test {

// It holds for a program that has environment(), or that links carom_disk_faults.
class FaultyDisk {
 public:
  FaultyDisk();

  [[nodiscard]] std::filesystem::path store() const { return folder_.path() / kFaultyStoreName; }
  [[nodiscard]] static Environment environment();

  // The fault lasts until the next is set.
  void Set(DiskFault fault, std::int64_t calls_to_spare = 0);
  // How many calls the latest fault has hit.
  [[nodiscard]] std::int64_t hits() const { return control_->hits; }
  [[nodiscard]] std::int64_t bytes_written() const { return control_->bytes_written; }

  // Puts in `folder` what a power cut would leave of the store, and returns the store's path there.
  std::filesystem::path CopySynced(const std::filesystem::path& folder) const;
  // Throws away all that was not synced. The store's program must have ended.
  void CutPower();

 private:
  TempFolder folder_;
  std::shared_ptr<DiskControl> control_;
};

}  // namespace carom::test
