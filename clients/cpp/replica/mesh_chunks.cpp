#include "clients/cpp/replica/mesh_chunks.h"

#include <algorithm>

#include "clients/cpp/error.h"
#include "proto/limits.h"
#include "proto/mesh_hash.h"
#include "server/core/meshes/asset_hash.h"

namespace carom::client {
namespace {

// Whole vertices or triangles; no number takes more than eight bytes.
constexpr std::size_t kNumbersPerChunk = kChunkBytes / (3 * sizeof(double)) * 3;

}  // namespace

void CutIntoChunks(std::span<const double> vertices, std::span<const std::uint32_t> triangles,
                   const std::function<bool(const v1::MeshChunk&)>& send) {
  while (!vertices.empty() || !triangles.empty()) {
    const auto coordinates = vertices.first(std::min(vertices.size(), kNumbersPerChunk));
    const auto indices = triangles.first(std::min(triangles.size(), kNumbersPerChunk - coordinates.size()));
    v1::MeshChunk chunk;
    chunk.mutable_vertices()->Add(coordinates.begin(), coordinates.end());
    chunk.mutable_triangles()->Add(indices.begin(), indices.end());
    if (!send(chunk)) return;
    vertices = vertices.subspan(coordinates.size());
    triangles = triangles.subspan(indices.size());
  }
}

void AppendChunk(const v1::MeshChunk& chunk, v1::Mesh& mesh) {
  if (SpanOf(mesh.vertices()).size() + chunk.vertices_size() > 3 * kMaxMeshVertices ||
      SpanOf(mesh.triangles()).size() + chunk.triangles_size() > 3 * kMaxMeshTriangles) {
    throw Error(StatusCode::kDataLoss, "the server sent a mesh that is larger than the limit");
  }
  mesh.mutable_vertices()->MergeFrom(chunk.vertices());
  mesh.mutable_triangles()->MergeFrom(chunk.triangles());
}

void CheckDownload(const v1::Mesh& mesh, const std::string& hash) {
  const auto vertices = SpanOf(mesh.vertices());
  const auto triangles = SpanOf(mesh.triangles());
  const auto is_vertex = [&](std::uint32_t index) { return index < vertices.size() / 3; };
  if (vertices.size() % 3 != 0 || triangles.size() % 3 != 0 || !std::ranges::all_of(triangles, is_vertex) ||
      MeshHash(vertices, triangles) != hash) {
    throw Error(StatusCode::kDataLoss, "the server sent a damaged copy of the mesh " + hash);
  }
}

void CutIntoChunks(std::string_view asset, const std::function<bool(const v1::AssetChunk&)>& send) {
  v1::AssetChunk chunk;
  for (std::size_t start = 0; start < asset.size(); start += kChunkBytes) {
    *chunk.mutable_data() = asset.substr(start, kChunkBytes);
    if (!send(chunk)) return;
  }
}

void AppendChunk(const v1::AssetChunk& chunk, std::string& asset) {
  if (asset.size() + chunk.data().size() > kMaxAssetBytes)
    throw Error(StatusCode::kDataLoss, "the server sent an asset that is larger than the limit");
  asset += chunk.data();
}

void CheckDownload(std::string_view asset, const std::string& hash) {
  if (AssetHash(asset) != hash)
    throw Error(StatusCode::kDataLoss, "the server sent a damaged copy of the asset " + hash);
}

std::set<std::string> AssetsOf(const v1::Looks& looks) {
  std::set<std::string> hashes;
  for (const v1::BallLook& look : looks.balls()) hashes.insert(look.texture().hash());
  for (const v1::Model& model : looks.models()) hashes.insert(model.asset().hash());
  for (const v1::Sound& sound : looks.sounds()) hashes.insert(sound.asset().hash());
  hashes.erase("");
  return hashes;
}

}  // namespace carom::client
