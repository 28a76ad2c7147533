// Says which particles a tick must look at to find those near a sensor or a driven collider.
//
// Each such collider has a zone, or fat AABB: a box with room for it to move in. A particle is looked at when
// its path changes, and again when it may reach a zone. A collider that leaves its zone gets a larger one,
// and all are looked at. The watch only saves time: no result depends on it, and a snapshot leaves it out.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/core/geometry/bvh.h"
#include "server/core/physics/colliders/collider_index.h"
#include "server/core/physics/storage/particle_store.h"

namespace carom::physics {

class ColliderWatch {
 public:
  // The slots to look at, in ascending order. Some may be empty. The index must have begun the tick.
  [[nodiscard]] std::span<const Slot> Begin(const ColliderIndex& colliders, const Flight& flight, Tick tick,
                                            Slot slot_count);
  // Puts off the next look at one of those slots, if the particle keeps clear of the zones. Threads may do
  // this for different slots at once.
  void PutOff(Slot slot, const Particle& particle, const ColliderIndex& colliders, const Flight& flight);

  // The slot has a new particle or path.
  void Note(Slot slot) {
    if (slot < next_looks_.size()) next_looks_[slot] = static_cast<std::uint16_t>(next_tick_);
  }
  // The tick has been taken back.
  void Rewind(Tick tick);

 private:
  struct Zone {
    std::uint32_t collider = 0;
    geometry::Bounds fitted;  // The collider's cover when the zone was made.
    geometry::Bounds box;
    bool has_moved = false;  // Only then does it matter to a particle that is still.
  };

  [[nodiscard]] bool AreInZones(const ColliderIndex& colliders) const;
  void FitZones(const ColliderIndex& colliders);
  void GrowZones(const ColliderIndex& colliders, double tick_seconds);
  [[nodiscard]] Tick TicksClear(const Particle& particle, const ColliderIndex& colliders,
                                const Flight& flight) const;

  std::vector<Zone> zones_;
  std::vector<std::uint32_t> tree_items_;
  geometry::Bvh tree_;
  std::vector<std::uint16_t> next_looks_;  // By slot, the low bits of a tick. Empty in a small world.
  std::vector<Slot> looked_at_;
  std::uint64_t looks_since_fit_ = 0;
  Tick next_tick_ = kNever;
};

}  // namespace carom::physics
