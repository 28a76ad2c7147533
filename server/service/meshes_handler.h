// The services carom.v1.Meshes and carom.v1.Assets.
#pragma once

#include <memory>
#include <utility>

#include "carom/v1/assets.pb.h"
#include "carom/v1/meshes.pb.h"
#include "server/core/commands/memory_pools.h"
#include "server/runtime/outbox.h"
#include "server/runtime/worker_pool.h"

namespace carom::server {

// Safe on any thread. Each request throws a StatusError, or answers `caller` now or later.
class MeshesHandler {
 public:
  MeshesHandler(MemoryPools& memory, WorkerPool& loaders) : memory_(memory), loaders_(loaders) {}

  void FindMesh(const v1::MeshRequest& request, const OutboxPtr& caller);
  void GetMesh(const v1::MeshRequest& request, const OutboxPtr& caller);
  void FindAsset(const v1::AssetRequest& request, const OutboxPtr& caller);
  void GetAsset(const v1::AssetRequest& request, const OutboxPtr& caller);

  // The requests of one UploadMesh or UploadAsset call.
  template <typename Chunk, typename Upload>
  class ChunkStream {
   public:
    using Request = Chunk;

    ChunkStream(MeshesHandler& handler, OutboxPtr caller)
        : loaders_(handler.loaders_),
          caller_(std::move(caller)),
          upload_(std::make_shared<Upload>(handler.memory_.held, handler.memory_.meshes)) {}

    void Receive(const Request& chunk);
    void End();

   private:
    WorkerPool& loaders_;
    OutboxPtr caller_;
    std::shared_ptr<Upload> upload_;
  };
  using UploadStream = ChunkStream<v1::MeshChunk, MeshUpload>;
  using AssetUploadStream = ChunkStream<v1::AssetChunk, AssetUpload>;

 private:
  MemoryPools& memory_;
  WorkerPool& loaders_;
};

}  // namespace carom::server
