// A mesh or an asset as a series of chunks, as it travels to a server and lies in a recording.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "carom/v1/assets.pb.h"
#include "carom/v1/meshes.pb.h"
#include "carom/v1/scene.pb.h"

namespace carom::client {

template <typename Number>
[[nodiscard]] std::span<const Number> SpanOf(const google::protobuf::RepeatedField<Number>& field) {
  return {field.data(), static_cast<std::size_t>(field.size())};
}

// Passes the mesh or the asset to `send` in chunks of at most about kChunkBytes, until it returns false.
void CutIntoChunks(std::span<const double> vertices, std::span<const std::uint32_t> triangles,
                   const std::function<bool(const v1::MeshChunk&)>& send);
void CutIntoChunks(std::string_view asset, const std::function<bool(const v1::AssetChunk&)>& send);

// AppendChunk and CheckDownload throw Error with kDataLoss, so that nothing a server sends can make a caller
// read out of bounds.
void AppendChunk(const v1::MeshChunk& chunk, v1::Mesh& mesh);
void CheckDownload(const v1::Mesh& mesh, const std::string& hash);
void AppendChunk(const v1::AssetChunk& chunk, std::string& asset);
void CheckDownload(std::string_view asset, const std::string& hash);

// The hashes of all textures, models and sounds.
[[nodiscard]] std::set<std::string> AssetsOf(const v1::Looks& looks);

}  // namespace carom::client
