// A client uploads a mesh or an asset to one server and uses it on another, so a server asks the rest for
// what it lacks.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "server/cluster/membership.h"
#include "server/core/commands/memory_pools.h"

namespace carom::cluster {

struct ResourceName {
  auto operator<=>(const ResourceName&) const = default;

  std::string hash;
  bool is_asset = false;  // Otherwise a mesh.
};

// The meshes and assets that a request names anywhere.
[[nodiscard]] std::vector<ResourceName> ResourcesIn(const google::protobuf::Message& request);

// Safe on any thread.
class MeshFetcher {
 public:
  MeshFetcher(Peers& peers, const Membership& membership, MemoryPools& memory)
      : peers_(peers), membership_(membership), memory_(memory) {}

  // Copies a resource from whichever server has it, and returns null if none does. Waits for other servers,
  // and throws a StatusError if it does not fit.
  [[nodiscard]] ResourcePtr Fetch(const ResourceName& name);

 private:
  [[nodiscard]] std::optional<MemberId> FindHolder(const std::string& method, const server::Message& request);
  template <typename Chunk>
  void Download(MemberId holder, const std::string& method, const server::Message& request,
                const auto& append);

  Peers& peers_;
  const Membership& membership_;
  MemoryPools& memory_;
};

}  // namespace carom::cluster
