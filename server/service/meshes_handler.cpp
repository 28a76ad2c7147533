#include "server/service/meshes_handler.h"

#include <algorithm>
#include <span>

#include "server/core/validation/convert.h"

namespace carom::server {
namespace {

// Numbers of each array in one MeshChunk.
constexpr std::size_t kNumbersPerChunk = std::size_t{3} << 13;
constexpr std::size_t kAssetBytesPerChunk = std::size_t{256} << 10;

Message DescribeResource(const Mesh& mesh) {
  v1::MeshInfo info;
  info.set_hash(mesh.hash());
  info.set_vertex_count(mesh.vertices().size() / 3);
  info.set_triangle_count(mesh.triangles().size() / 3);
  return Message(info);
}

Message DescribeResource(const Asset& asset) {
  v1::AssetInfo info;
  info.set_hash(asset.hash());
  info.set_size(asset.size_bytes());
  return Message(info);
}

void AppendChunk(const v1::MeshChunk& chunk, MeshUpload& upload) {
  upload.Append(SpanOf(chunk.vertices()), SpanOf(chunk.triangles()));
}

void AppendChunk(const v1::AssetChunk& chunk, AssetUpload& upload) { upload.Append(chunk.data()); }

template <typename T>
void AddChunk(std::span<const T> all, std::size_t index, google::protobuf::RepeatedField<T>& chunk) {
  chunk.Add(all.begin() + std::min(all.size(), index * kNumbersPerChunk),
            all.begin() + std::min(all.size(), (index + 1) * kNumbersPerChunk));
}

}  // namespace

void MeshesHandler::FindMesh(const v1::MeshRequest& request, const OutboxPtr& caller) {
  caller->Reply(DescribeResource(*memory_.meshes.Get(request.hash(), Checker())));
}

void MeshesHandler::GetMesh(const v1::MeshRequest& request, const OutboxPtr& caller) {
  const MeshPtr mesh = memory_.meshes.Get(request.hash(), Checker());
  const std::size_t numbers = std::max(mesh->vertices().size(), mesh->triangles().size());
  caller->Send({(numbers + kNumbersPerChunk - 1) / kNumbersPerChunk, [mesh](std::size_t index) {
                  v1::MeshChunk chunk;
                  AddChunk(mesh->vertices(), index, *chunk.mutable_vertices());
                  AddChunk(mesh->triangles(), index, *chunk.mutable_triangles());
                  return Message(chunk);
                }});
  caller->Close();
}

void MeshesHandler::FindAsset(const v1::AssetRequest& request, const OutboxPtr& caller) {
  caller->Reply(DescribeResource(*memory_.meshes.GetAsset(request.hash(), Checker())));
}

void MeshesHandler::GetAsset(const v1::AssetRequest& request, const OutboxPtr& caller) {
  const AssetPtr asset = memory_.meshes.GetAsset(request.hash(), Checker());
  caller->Send(
      {(asset->size_bytes() + kAssetBytesPerChunk - 1) / kAssetBytesPerChunk, [asset](std::size_t index) {
         v1::AssetChunk chunk;
         *chunk.mutable_data() = asset->data().substr(index * kAssetBytesPerChunk, kAssetBytesPerChunk);
         return Message(chunk);
       }});
  caller->Close();
}

template <typename Chunk, typename Upload>
void MeshesHandler::ChunkStream<Chunk, Upload>::Receive(const Request& chunk) {
  AppendChunk(chunk, *upload_);
}

template <typename Chunk, typename Upload>
void MeshesHandler::ChunkStream<Chunk, Upload>::End() {
  loaders_.Post([upload = std::move(upload_), caller = caller_] {
    if (caller->is_open()) caller->Guard([&] { caller->Reply(DescribeResource(*upload->Finish())); });
  });
}

template class MeshesHandler::ChunkStream<v1::MeshChunk, MeshUpload>;
template class MeshesHandler::ChunkStream<v1::AssetChunk, AssetUpload>;

}  // namespace carom::server
