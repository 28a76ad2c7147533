// Keeps apart the crowd's dormant particles, which stay where they are until something disturbs them, and
// finds them by place or by island. Other engines call this a tree of sleeping bodies.
//
// They lie in a few k-d trees of falling size, which merge as the digits of a counter carry (Bentley and
// Saxe, 1980). What a search returns follows from the world alone, but its order does not.
#pragma once

#include <cstdint>
#include <span>

#include "server/core/physics/broadphase/swept_bound.h"
#include "server/core/physics/colliders/pair_rules.h"
#include "server/core/physics/execution/working_memory.h"
#include "server/core/physics/storage/particle_store.h"

namespace carom::physics {

class DormantIndex {
 public:
  struct Found {
    Slot slot;
    ParticleId island;
    BoundingSphere ball;  // With a margin, within which another ball may act on it.
  };

  // The crowd is the particles of these groups.
  DormantIndex(const ParticleStore& particles, const GroupSet& groups);

  // Call it for each slot of the crowd that is due, or has a new path.
  void Note(Slot slot) {
    if (slot >= places_.size() || places_[slot] != kLoose) Loosen(slot);
  }

  // Lists the particles that are not dormant, in ascending order, and takes in the others. Returns false, and
  // does neither, if there are more than `most`.
  [[nodiscard]] bool ListAwake(std::size_t most, ScratchVector<Slot>& awake);

  // Both append to `found`, as things were at the latest ListAwake. In periodic space a particle may come
  // twice.
  void FindNear(const BoundingSphere& region, const geometry::Space& space,
                ScratchVector<Found>& found) const;
  void FindInIslands(std::span<const ParticleId> sorted_islands, ScratchVector<Found>& found) const;

 private:
  // A slot's place is the number of its tier, or one of these.
  static constexpr std::uint8_t kLoose = 254;
  static constexpr std::uint8_t kOutside = 255;

  // A node has a range of the entries, and its children 2n + 1 and 2n + 2 have the halves.
  struct Tier {
    void Build(std::size_t node, std::span<Found> range);
    void FindNear(std::size_t node, std::span<const Found> range, const BoundingSphere& region,
                  ScratchVector<Found>& found) const;

    ScratchVector<Found> entries;
    ScratchVector<geometry::Bounds> boxes;  // By node.
    std::size_t left = 0;                   // How many have not been taken out.
  };

  void Loosen(Slot slot);
  [[nodiscard]] bool IsIn(std::size_t tier, Slot slot) const {
    return places_[slot] == tier && groups_[particles_.GroupOf(slot)];
  }
  void TakeIn(ScratchVector<Slot> slots);

  const ParticleStore& particles_;
  const GroupSet groups_;
  ScratchVector<std::uint8_t> places_;
  ScratchVector<Slot> loose_;
  ScratchVector<Tier> tiers_;
};

}  // namespace carom::physics
