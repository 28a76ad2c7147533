#include "server/persistence/encoding.h"
#include "server/core/meshes/asset_hash.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <array>
#include <boost/endian/arithmetic.hpp>

namespace carom::server {
namespace {

using Word = boost::endian::little_uint64_t;

std::string Checksum(const RecordAddress& address, std::string_view bytes) {
  const std::array<Word, 3> where{static_cast<std::uint64_t>(address.session), address.position,
                                  address.part};
  const Word sum = XXH3_64bits_withSeed(bytes.data(), bytes.size(), XXH3_64bits(where.data(), sizeof where));
  return {reinterpret_cast<const char*>(sum.data()), sizeof sum};
}

}  // namespace

stored::RequestKey Stored(const RequestKey& key) {
  stored::RequestKey stored;
  stored.set_id(key.id);
  stored.set_fingerprint(key.fingerprint);
  return stored;
}

RequestKey Loaded(const stored::RequestKey& key) { return {key.id(), key.fingerprint()}; }

stored::Status Stored(const Status& status) {
  stored::Status stored;
  stored.set_code(static_cast<std::uint32_t>(status.code));
  stored.set_message(status.message);
  return stored;
}

Status Loaded(const stored::Status& status) { return {static_cast<Code>(status.code()), status.message()}; }

std::string WithChecksum(const RecordAddress& address, std::string bytes) {
  bytes += Checksum(address, bytes);
  return bytes;
}

std::string_view WithoutChecksum(const RecordAddress& address, std::string_view bytes) {
  const std::string_view body = bytes.substr(0, bytes.size() - std::min(bytes.size(), sizeof(Word)));
  if (bytes.substr(body.size()) == Checksum(address, body)) return body;
  throw store::Damage(address.part == 0
                          ? fmt::format("row {} of the journal fails its checksum", address.position)
                          : fmt::format("part {} of the checkpoint fails its checksum", address.part - 1));
}

store::MeshUse UseOf(const ResourcePtr& resource, std::uint64_t position) {
  return {resource->hash(), position, [resource] {
            if (const auto* asset = dynamic_cast<const Asset*>(resource.get()))
              return std::string(kAssetPrefix).append(asset->data());
            const auto& mesh = static_cast<const Mesh&>(*resource);
            stored::MeshPart whole;
            whole.mutable_vertices()->Add(mesh.vertices().begin(), mesh.vertices().end());
            whole.mutable_triangles()->Add(mesh.triangles().begin(), mesh.triangles().end());
            return whole.SerializeAsString();
          }};
}

}  // namespace carom::server
