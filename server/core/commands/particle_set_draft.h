// Which particles would exist part of the way through a batch, worked out without touching the world.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "server/core/physics/world.h"

namespace carom {

// The world must stay as it is meanwhile.
class ParticleSetDraft {
 public:
  explicit ParticleSetDraft(const physics::World& world);
  // Starts from a new, empty world.
  ParticleSetDraft() = default;

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::optional<physics::Group> GroupOf(std::uint64_t id) const;
  [[nodiscard]] bool Exists(std::uint64_t id) const { return GroupOf(id).has_value(); }
  [[nodiscard]] bool IsGone(std::uint64_t id) const { return id > 0 && id < next_id_ && !Exists(id); }

  // Returns the first of the new ids.
  std::uint64_t Spawn(std::uint64_t count, physics::Group group);
  // For Remove and SetGroup, the particle must exist.
  void Remove(std::uint64_t id);
  void SetGroup(std::uint64_t id, physics::Group group);
  // RemoveGroup and RemoveAll return the number of particles removed.
  std::size_t RemoveGroup(physics::Group group);
  std::size_t RemoveAll();

 private:
  struct Run {
    std::uint64_t first;
    physics::Group group;
  };

  const physics::World* world_ = nullptr;  // Null once none of its particles remain.
  bool world_counted_ = false;
  std::size_t count_ = 0;
  std::uint64_t next_id_ = 1;
  std::vector<Run> spawned_;
  std::unordered_set<std::uint64_t> removed_;
  std::unordered_map<std::uint64_t, physics::Group> regrouped_;
  // For each group: ids below this one are gone.
  std::map<physics::Group, std::uint64_t> cleared_below_;
  // The world's own particles are added to these only if a group is removed, since that takes a scan.
  std::map<physics::Group, std::int64_t> group_sizes_;
};

}  // namespace carom
