// A session as its store has it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "carom/stored/journal.pb.h"
#include "server/core/commands/session_source.h"
#include "server/store/store.h"

namespace carom::server {

struct History {
  stored::Head head;
  SessionSource source;
  std::vector<std::string> rows;  // Each a stored::Row.
  std::uint64_t position = 0;     // Of the last row, or else of the checkpoint.
  std::size_t row_bytes = 0;
  std::vector<ResourcePtr> meshes;  // Held for the batches in the rows.
};

enum class MeshCheck { kUnlessHeld, kAlways };

// May take seconds. Throws a store's Failure or Damage, or a StatusError if the session does not fit.
[[nodiscard]] History ReadHistory(store::Store& store, std::int64_t id, MeshCheck check, MemoryPools& memory);

}  // namespace carom::server
