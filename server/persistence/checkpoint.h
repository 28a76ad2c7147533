// A session at one moment, on its way to the store. The runner begins it, a loader finishes the copy, and the
// store writer encodes it part by part, so none of that holds up a tick.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "carom/stored/journal.pb.h"
#include "server/core/commands/session_source.h"
#include "server/core/snapshot/writer.h"
#include "server/store/store.h"

namespace carom::server {

class Checkpoint {
 public:
  // `is_required`: the journal cannot lead to this state, so nothing later may be stored without it.
  Checkpoint(stored::Head head, std::function<SessionSource()> finish_copy, bool is_required)
      : head_(std::move(head)), finish_copy_(std::move(finish_copy)), is_required_(is_required) {}

  // Call it once. It may take seconds.
  void Prepare(MeshLibrary& meshes, MemoryBudget& budget) noexcept;

  [[nodiscard]] bool is_required() const { return is_required_; }
  [[nodiscard]] bool is_prepared() const { return prepared_; }

  // Once it is prepared: adds parts, and takes their size from `room`, for as long as that is positive.
  // Returns true with the last. Throws what Prepare could not.
  [[nodiscard]] bool AddParts(std::uint64_t position, store::Change& change, std::int64_t& room);

 private:
  [[nodiscard]] std::string NextPart();

  stored::Head head_;
  std::function<SessionSource()> finish_copy_;
  const bool is_required_;
  std::atomic<bool> prepared_ = false;
  std::exception_ptr error_;
  std::vector<ResourcePtr> meshes_;
  std::vector<ChunkRun> runs_;
  std::uint32_t next_part_ = 0;
  std::size_t next_run_ = 0;
  std::size_t next_chunk_ = 0;
};

using CheckpointPtr = std::shared_ptr<Checkpoint>;

}  // namespace carom::server
