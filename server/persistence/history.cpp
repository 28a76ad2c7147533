#include "server/persistence/history.h"

#include <fmt/format.h>

#include <utility>

#include "server/core/commands/memory_pools.h"
#include "server/core/meshes/asset_hash.h"
#include "server/core/snapshot/reader.h"
#include "server/core/validation/convert.h"
#include "server/persistence/encoding.h"

namespace carom::server {
namespace {

// The hash of a mesh or an asset is its checksum.
ResourcePtr LoadResource(const std::string& hash, const std::string& bytes, MemoryPools& memory) {
  try {
    if (bytes.starts_with(kAssetPrefix)) {
      AssetPtr asset = memory.meshes.AddAsset(std::string_view(bytes).substr(kAssetPrefix.size()));
      if (asset->hash() == hash) return asset;
    } else if (stored::MeshPart whole; whole.ParseFromString(bytes)) {
      MeshUpload upload(memory.held, memory.meshes);
      upload.Append(SpanOf(whole.vertices()), SpanOf(whole.triangles()));
      if (MeshPtr mesh = upload.Finish(); mesh->hash() == hash) return mesh;
    }
  } catch (const StatusError& refusal) {
    if (refusal.code() == Code::kResourceExhausted) throw;
  }
  throw store::Damage(fmt::format("the {} {} does not have its hash",
                                  bytes.starts_with(kAssetPrefix) ? "asset" : "mesh", Quote(hash)));
}

SessionSource SourceOf(stored::Head& head, SnapshotReader& snapshot, MemoryPools& memory) {
  if (head.has_scene()) {
    v1::CreateSessionRequest creation;
    creation.mutable_scene()->Swap(head.mutable_scene());
    return {MakeScene(std::move(creation), memory)};
  }
  SessionSource source = std::move(snapshot).Finish();
  const std::vector<BatchPtr>& scheduled = source.state->scheduled;
  if (std::ssize(scheduled) != head.scheduled_size())
    throw store::Damage("the checkpoint's scheduled batches do not match their keys");
  for (int i = 0; i < head.scheduled_size(); ++i) scheduled[i]->key = Loaded(head.scheduled(i));
  return source;
}

}  // namespace

History ReadHistory(store::Store& store, std::int64_t id, MeshCheck check, MemoryPools& memory) {
  History history;
  SnapshotReader snapshot(memory);
  const auto on_mesh = [&](const std::string& hash, const std::function<std::string()>& read) {
    const ResourcePtr held = check == MeshCheck::kUnlessHeld ? memory.meshes.Find(hash) : nullptr;
    history.meshes.push_back(held ? held : LoadResource(hash, read(), memory));
  };
  const auto on_part = [&](std::uint64_t position, std::uint32_t index, std::string_view bytes) {
    const std::string_view part = WithoutChecksum({id, position, index + 1}, bytes);
    history.position = position;
    if (index > 0) return snapshot.Append(part);
    if (!history.head.ParseFromArray(part.data(), static_cast<int>(part.size())))
      throw store::Damage("the checkpoint's head cannot be read");
  };
  const auto on_row = [&](std::uint64_t position, std::string_view bytes) {
    history.rows.emplace_back(WithoutChecksum({id, position}, bytes));
    history.position = position;
    history.row_bytes += bytes.size();
  };
  store.Read(id, {on_mesh, on_part, on_row});
  history.source = SourceOf(history.head, snapshot, memory);
  history.source.scene.family = history.head.family();
  return history;
}

}  // namespace carom::server
