// Lays out a copy of a session as a snapshot file.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/core/commands/session_source.h"
#include "server/core/meshes/mesh_library.h"

namespace carom {

// Consecutive chunks of a file, each of which fits a message. None is encoded before it is asked for.
struct ChunkRun {
  std::size_t count = 0;
  std::function<std::string(std::size_t index)> build;
};

// Every mesh and asset that the copy refers to, in the order of their hashes.
[[nodiscard]] std::vector<ResourcePtr> MeshesOf(const SessionSource& copy, MeshLibrary& library);

// `copy->state` must be set. What is not a mesh, an asset or a particle is encoded at once, and counts
// against the budget even past its capacity: the copy's own room has some to spare.
[[nodiscard]] std::vector<ChunkRun> WriteSnapshot(const std::shared_ptr<const SessionSource>& copy,
                                                  const std::vector<ResourcePtr>& meshes,
                                                  MemoryBudget& budget);

}  // namespace carom
