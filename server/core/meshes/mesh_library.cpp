#include "server/core/meshes/mesh_library.h"

#include <fmt/format.h>

#include <utility>

#include "proto/mesh_hash.h"
#include "server/core/base/long_work.h"
#include "server/core/meshes/asset_hash.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate.h"

namespace carom {
namespace {

template <typename Kind>
std::shared_ptr<const Kind> RequireKind(const ResourcePtr& found, const std::string& hash,
                                        std::string_view kind, std::string_view other_kind,
                                        const Checker& checker) {
  if (auto wanted = std::dynamic_pointer_cast<const Kind>(found)) return wanted;
  // Clients take an error that ends in "upload it first" as a reason to upload again.
  const std::string advice = found ? fmt::format("that is the hash of {}", other_kind) : "upload it first";
  checker.Refuse("hash", fmt::format("the server holds no {} {}; {}", kind, Quote(hash), advice),
                 Code::kNotFound);
}

}  // namespace

MeshLibrary::MeshLibrary(MemoryBudget& budget, std::size_t most_bytes)
    : budget_(budget), most_bytes_(most_bytes) {
  budget.set_reclaim([this] { return EvictOne(); });
}

MeshPtr MeshLibrary::Add(std::span<const double> vertices, std::span<const std::uint32_t> triangles) {
  const std::string hash = MeshHash(vertices, triangles);
  if (const ResourcePtr known = Find(hash)) return std::static_pointer_cast<const Mesh>(known);

  const std::size_t bytes = vertices.size_bytes() + triangles.size_bytes();
  RequireRoomFor(bytes);
  MemoryReservation reservation(budget_, kRecordBytes + bytes, "the mesh");
  return std::static_pointer_cast<const Mesh>(Insert(std::make_shared<const Mesh>(
      std::vector(vertices.begin(), vertices.end()), std::vector(triangles.begin(), triangles.end()), hash,
      std::move(reservation))));
}

AssetPtr MeshLibrary::AddAsset(std::string_view data) {
  const std::string hash = AssetHash(data);
  if (const ResourcePtr known = Find(hash)) return std::static_pointer_cast<const Asset>(known);

  RequireRoomFor(data.size());
  MemoryReservation reservation(budget_, kRecordBytes + data.size(), "the asset");
  return std::static_pointer_cast<const Asset>(
      Insert(std::make_shared<const Asset>(std::string(data), hash, std::move(reservation))));
}

ResourcePtr MeshLibrary::Insert(const ResourcePtr& resource) {
  const std::string& hash = resource->hash();
  const std::size_t bytes = resource->size_bytes();
  do {
    const std::lock_guard lock(mutex_);
    if (const auto entry = by_hash_.find(hash); entry != by_hash_.end()) return *entry->second;
    // A recovery holds all the meshes that its session has had one after another.
    if (bytes_ + bytes > most_bytes_ && !MemoryBudget::Overdraft::is_granted()) continue;
    bytes_ += bytes;
    by_hash_.emplace(hash, by_last_use_.insert(by_last_use_.end(), resource));
    return resource;
  } while (EvictOne());
  RefuseMore();
}

void MeshLibrary::RequireRoomFor(std::size_t bytes) const {
  if (bytes > most_bytes_) RefuseMore();
}

void MeshLibrary::RefuseMore() const {
  throw StatusError(
      Code::kResourceExhausted,
      fmt::format("the server's meshes would take more than their limit of {} bytes", most_bytes_));
}

MeshPtr MeshLibrary::Get(const std::string& hash, const Checker& checker) {
  return RequireKind<Mesh>(Find(hash), hash, "mesh", "an asset", checker);
}

AssetPtr MeshLibrary::GetAsset(const std::string& hash, const Checker& checker) {
  return RequireKind<Asset>(Find(hash), hash, "asset", "a mesh", checker);
}

std::size_t MeshLibrary::size() const {
  const std::lock_guard lock(mutex_);
  return by_hash_.size();
}

ResourcePtr MeshLibrary::Find(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  const auto entry = by_hash_.find(hash);
  if (entry == by_hash_.end()) return nullptr;
  by_last_use_.splice(by_last_use_.end(), by_last_use_, entry->second);
  return *entry->second;
}

bool MeshLibrary::EvictOne() {
  ResourcePtr evicted;  // Freed after the lock.
  const std::lock_guard lock(mutex_);
  for (std::size_t unseen = by_last_use_.size(); unseen > 0; --unseen) {
    // A sole owner stays one: others get a resource only from the library, under this lock.
    if (by_last_use_.front().use_count() == 1) {
      evicted = std::move(by_last_use_.front());
      by_last_use_.pop_front();
      by_hash_.erase(evicted->hash());
      bytes_ -= evicted->size_bytes();
      return true;
    }
    by_last_use_.splice(by_last_use_.end(), by_last_use_, by_last_use_.begin());
  }
  return false;
}

void MeshUpload::Append(std::span<const double> vertices, std::span<const std::uint32_t> triangles) {
  ValidateMeshSize(vertices_.size() + vertices.size(), triangles_.size() + triangles.size(), Checker());
  library_->RequireRoomFor(std::span(vertices_).size_bytes() + std::span(triangles_).size_bytes() +
                           vertices.size_bytes() + triangles.size_bytes());
  // Twice the size, since that is how vectors grow.
  reservation_.Reserve(reservation_.bytes() + 2 * (vertices.size_bytes() + triangles.size_bytes()),
                       "the upload");
  vertices_.insert(vertices_.end(), vertices.begin(), vertices.end());
  triangles_.insert(triangles_.end(), triangles.begin(), triangles.end());
}

MeshPtr MeshUpload::Finish() const {
  const LongWork long_work(vertices_.size() + triangles_.size());
  ValidateMeshArrays(vertices_, triangles_, Checker());
  return library_->Add(vertices_, triangles_);
}

void AssetUpload::Append(std::string_view data) {
  if (data_.size() + data.size() > kMaxAssetBytes)
    Checker().Refuse("data", fmt::format("an asset may have at most {} MiB", kMaxAssetBytes >> 20));
  library_->RequireRoomFor(data_.size() + data.size());
  // Twice the size, since that is how strings grow.
  reservation_.Reserve(reservation_.bytes() + 2 * data.size(), "the upload");
  data_ += data;
}

AssetPtr AssetUpload::Finish() const {
  if (data_.empty()) Checker().Refuse("data", "an asset needs at least one byte");
  // Hashing a hundred bytes takes about as long as copying a particle.
  const LongWork long_work(data_.size() / 100);
  return library_->AddAsset(data_);
}

}  // namespace carom
