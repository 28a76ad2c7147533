#include "server/persistence/checkpoint.h"

#include <utility>

#include "server/persistence/encoding.h"
#include "server/runtime/worker_pool.h"

namespace carom::server {

void Checkpoint::Prepare(MeshLibrary& meshes, MemoryBudget& budget) noexcept {
  try {
    const auto copy = std::make_shared<const SessionSource>(std::exchange(finish_copy_, nullptr)());
    meshes_ = MeshesOf(*copy, meshes);
    if (copy->state) {
      runs_ = WriteSnapshot(copy, {}, budget);
    } else {
      const LongWork long_work(copy->scene.batch->commands.size());
      *head_.mutable_scene() = DescribeScene(copy->scene);
    }
  } catch (const std::exception&) {
    error_ = std::current_exception();
  }
  prepared_ = true;
}

bool Checkpoint::AddParts(std::uint64_t position, store::Change& change, std::int64_t& room) {
  if (error_) std::rethrow_exception(error_);
  while (room > 0) {
    store::CheckpointPart part{.position = position, .index = next_part_};
    part.bytes = WithChecksum({change.claim.id, position, part.index + 1}, NextPart());
    room -= std::ssize(part.bytes);
    const bool is_last = part.is_last = next_run_ == runs_.size();
    change.parts.push_back(std::move(part));
    if (!is_last) continue;
    for (const ResourcePtr& mesh : meshes_) change.meshes.push_back(UseOf(mesh, position));
    return true;
  }
  return false;
}

std::string Checkpoint::NextPart() {
  if (next_part_++ == 0) return head_.SerializeAsString();
  std::string bytes = runs_[next_run_].build(next_chunk_++);
  if (next_chunk_ == runs_[next_run_].count) {
    ++next_run_;
    next_chunk_ = 0;
  }
  return bytes;
}

}  // namespace carom::server
