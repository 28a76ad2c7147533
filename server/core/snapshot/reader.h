// Reads a snapshot file, and trusts none of it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "carom/stored/snapshot.pb.h"
#include "server/core/commands/session_source.h"
#include "server/core/meshes/mesh_library.h"
#include "server/core/snapshot/framing.h"

namespace carom {

// Append and Finish throw a StatusError at a file that is foreign, cut off, damaged, too new or too large.
class SnapshotReader {
 public:
  explicit SnapshotReader(MemoryPools& memory);

  // Takes time in proportion to the bytes.
  void Append(std::string_view bytes);
  // May take seconds.
  [[nodiscard]] SessionSource Finish() &&;

  // Tells one file from another.
  [[nodiscard]] std::uint64_t digest() const { return splitter_.digest(); }

 private:
  void ReadRecord(stored::Record& record);
  void ReadSlots(const stored::Slots& slots);
  void ReadWarmStarts(const stored::Bonds& bonds);
  void ReserveMore(std::size_t bytes);
  [[nodiscard]] SessionSource Assemble();

  MemoryPools& memory_;
  RecordSplitter splitter_;
  MemoryReservation reservation_;
  int last_kind_ = 0;
  v1::Scene scene_;
  stored::World world_;
  std::vector<stored::ScheduledBatch> scheduled_;
  std::vector<MeshUpload> meshes_;
  std::vector<AssetUpload> assets_;
  std::vector<physics::ParticleSnapshot> slots_;
};

}  // namespace carom
