// The meshes that the server holds, by hash.
#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/session/budget.h"
#include "server/session/checker.h"
#include "server/session/mesh.h"

namespace carom::session {

// A mesh that nothing uses stays until the budget needs its memory; the longest unused goes first.
// Safe on any thread.
class MeshLibrary {
 public:
  explicit MeshLibrary(Budget& budget);

  // Takes valid arrays. Throws a Refusal if they are new and do not fit.
  MeshPtr Add(std::span<const double> vertices, std::span<const std::uint32_t> triangles);
  // Throws a Refusal about the field "hash" of `checker` if there is no such mesh.
  [[nodiscard]] MeshPtr Get(const std::string& hash, const Checker& checker);
  [[nodiscard]] std::size_t size() const;

 private:
  MeshPtr Find(const std::string& hash);
  bool EvictOne();

  Budget& budget_;
  mutable std::mutex mutex_;
  std::list<MeshPtr> by_last_use_;
  std::unordered_map<std::string, std::list<MeshPtr>::iterator> by_hash_;
};

// Gathers the chunks of one mesh. Both methods throw a Refusal at bad or oversized input.
class MeshUpload {
 public:
  explicit MeshUpload(Budget& budget) : lease_(budget) {}

  void Append(std::span<const double> vertices, std::span<const std::uint32_t> triangles);
  // May take seconds.
  MeshPtr Finish(MeshLibrary& library) const;

 private:
  Lease lease_;
  std::vector<double> vertices_;
  std::vector<std::uint32_t> triangles_;
};

}  // namespace carom::session
