// The meshes and assets that the server holds, by hash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "server/core/base/memory_budget.h"
#include "server/core/meshes/mesh.h"
#include "server/core/validation/checker.h"

namespace carom {

// A resource that nothing uses stays until the budget needs its memory; the longest unused goes first.
// Safe on any thread.
class MeshLibrary {
 public:
  // `most_bytes` is for all meshes and assets together.
  MeshLibrary(MemoryBudget& budget, std::size_t most_bytes);

  // Takes valid arrays. Throws a StatusError if they are new and do not fit.
  MeshPtr Add(std::span<const double> vertices, std::span<const std::uint32_t> triangles);
  // Throws a StatusError if the asset is new and does not fit.
  AssetPtr AddAsset(std::string_view data);
  // Returns null if there is no such mesh or asset.
  [[nodiscard]] ResourcePtr Find(const std::string& hash);
  // Get and GetAsset throw a StatusError about the field "hash" of `checker` if it names none of their kind.
  [[nodiscard]] MeshPtr Get(const std::string& hash, const Checker& checker);
  [[nodiscard]] AssetPtr GetAsset(const std::string& hash, const Checker& checker);
  [[nodiscard]] std::size_t size() const;
  // Throws a StatusError if a resource of this size would not fit even alone.
  void RequireRoomFor(std::size_t bytes) const;

 private:
  // Returns the library's own, which is another if the same content has just been added.
  ResourcePtr Insert(const ResourcePtr& resource);
  bool EvictOne();
  [[noreturn]] void RefuseMore() const;

  MemoryBudget& budget_;
  std::size_t most_bytes_;
  mutable std::mutex mutex_;
  std::size_t bytes_ = 0;
  std::list<ResourcePtr> by_last_use_;
  std::unordered_map<std::string, std::list<ResourcePtr>::iterator> by_hash_;
};

// Gathers the chunks of one mesh. Both methods throw a StatusError at bad or oversized input.
class MeshUpload {
 public:
  MeshUpload(MemoryBudget& budget, MeshLibrary& library) : reservation_(budget), library_(&library) {}

  void Append(std::span<const double> vertices, std::span<const std::uint32_t> triangles);
  // May take seconds.
  MeshPtr Finish() const;

 private:
  MemoryReservation reservation_;
  MeshLibrary* library_;
  std::vector<double> vertices_;
  std::vector<std::uint32_t> triangles_;
};

// Gathers the chunks of one asset. Both methods throw a StatusError at empty or oversized input.
class AssetUpload {
 public:
  AssetUpload(MemoryBudget& budget, MeshLibrary& library) : reservation_(budget), library_(&library) {}

  void Append(std::string_view data);
  AssetPtr Finish() const;

 private:
  MemoryReservation reservation_;
  MeshLibrary* library_;
  std::string data_;
};

}  // namespace carom
