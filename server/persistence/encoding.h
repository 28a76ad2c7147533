// The stored form of request keys, statuses, meshes and assets, and the checksums of rows.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "carom/stored/journal.pb.h"
#include "server/core/base/status.h"
#include "server/core/commands/batch.h"
#include "server/store/store.h"

namespace carom::server {

[[nodiscard]] stored::RequestKey Stored(const RequestKey& key);
[[nodiscard]] RequestKey Loaded(const stored::RequestKey& key);
[[nodiscard]] stored::Status Stored(const Status& status);
[[nodiscard]] Status Loaded(const stored::Status& status);

// Where a row or a checkpoint's part belongs. Its checksum depends on that, so it fails anywhere else.
struct RecordAddress {
  std::int64_t session = 0;
  std::uint64_t position = 0;
  std::uint64_t part = 0;  // Zero for a row, and from 1 on for parts.
};

[[nodiscard]] std::string WithChecksum(const RecordAddress& address, std::string bytes);
// Throws Damage.
[[nodiscard]] std::string_view WithoutChecksum(const RecordAddress& address, std::string_view bytes);

[[nodiscard]] store::MeshUse UseOf(const ResourcePtr& resource, std::uint64_t position);

}  // namespace carom::server
