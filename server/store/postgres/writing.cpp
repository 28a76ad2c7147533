#include "server/store/postgres/writing.h"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

namespace carom::store::postgres {
namespace {

// The database holds several copies of a statement's arguments.
constexpr std::size_t kFullBatchBytes = std::size_t{32} << 20;
// Between its upload and its use, another server can collect a mesh only by using it and letting it go. A
// server that does so in a loop can keep in step with this one for many rounds.
constexpr int kMaxUploadRounds = 256;

void PutMesh(Pool& pool, MemberId self_id, const MeshUse& use, bool replaces) {
  pool.Run("SELECT carom.put_mesh($1, $2, $3, $4)", {self_id, use.hash, use.bytes(), replaces});
}

// The arguments of carom.write. It refers to the changes.
class Batch {
 public:
  [[nodiscard]] bool CanTake(const Change& change) const {
    return !sessions_.contains(change.claim.id) &&
           row_bytes_.bytes().size() + part_bytes_.bytes().size() < kFullBatchBytes;
  }

  void Add(const Change& change) {
    const std::int64_t id = change.claim.id;
    sessions_.insert(id);
    ids_.Add(id);
    terms_.Add(static_cast<std::int64_t>(change.claim.term));
    if (change.is_new) {
      new_numbers_.Add(ids_.size());
      new_names_.Add(change.claim.name);
      new_kins_.Add(static_cast<std::int64_t>(change.family));
    }
    for (const MeshUse& use : change.meshes) {
      meshes_.emplace(use.hash, &use);
      use_ids_.Add(id);
      use_positions_.Add(static_cast<std::int64_t>(use.position));
      use_hashes_.Add(use.hash);
    }
    AddRows(change);
    for (const CheckpointPart& part : change.parts) {
      part_ids_.Add(id);
      part_positions_.Add(static_cast<std::int64_t>(part.position));
      part_numbers_.Add(part.index);
      part_is_last_.Add(part.is_last);
      part_bytes_.Add(part.bytes);
    }
  }

  void Write(Pool& pool, MemberId self_id, std::vector<std::int64_t>& stale) const {
    for (int round = 0; round < kMaxUploadRounds; ++round) {
      const Result result = pool.Run(
          "SELECT stale, lacking FROM carom.write($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, "
          "$14, "
          "$15, $16, $17, $18)",
          {self_id, ids_, terms_, starts_, stops_, skips_, row_bytes_, new_numbers_, new_names_, new_kins_,
           use_ids_, use_positions_, use_hashes_, part_ids_, part_positions_, part_numbers_, part_is_last_,
           part_bytes_});
      if (result.size() == 0 || result.IsNull(0, 1)) {
        for (int i = 0; i < result.size(); ++i) stale.push_back(result.Integer(i, 0));
        return;
      }
      for (int i = 0; i < result.size(); ++i) PutMesh(pool, self_id, *meshes_.at(result.Bytes(i, 1)), false);
    }
    throw Failure("a mesh keeps being deleted before its use is stored");
  }

 private:
  void AddRows(const Change& change) {
    // With no rows, it still says how far the journal must reach.
    std::uint64_t position = change.parts.empty() ? 0 : change.parts.front().position;
    if (!change.rows.empty()) position = change.rows.front().position - 1;
    starts_.Add(static_cast<std::int64_t>(position));
    skips_.Add(row_bytes_.size());
    for (const Row& row : change.rows) {
      if (row.position != ++position) {
        throw Damage(
            fmt::format("row {} of the journal does not follow on from row {}", row.position, position - 1));
      }
      row_bytes_.Add(row.bytes);
    }
    stops_.Add(static_cast<std::int64_t>(position));
  }

  std::unordered_set<std::int64_t> sessions_;
  std::unordered_map<std::string_view, const MeshUse*> meshes_;
  Integers ids_, terms_, starts_, stops_, skips_, new_numbers_, use_ids_, use_positions_;
  Integers new_kins_, part_ids_, part_positions_, part_numbers_;
  Flags part_is_last_;
  Blobs row_bytes_, new_names_, use_hashes_, part_bytes_;
};

}  // namespace

std::vector<std::int64_t> WriteChanges(Pool& pool, MemberId self_id, std::span<const Change> changes) {
  std::vector<std::int64_t> stale;
  for (auto next = changes.begin(); next != changes.end();) {
    Batch batch;
    while (next != changes.end() && batch.CanTake(*next)) batch.Add(*next++);
    batch.Write(pool, self_id, stale);
  }
  return stale;
}

void ReplaceMesh(Pool& pool, MemberId self_id, const MeshUse& use) { PutMesh(pool, self_id, use, true); }

}  // namespace carom::store::postgres
