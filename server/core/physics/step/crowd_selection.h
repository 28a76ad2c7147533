// Chooses which of the crowd take part in a tick.
//
// If few are awake, it takes those and the dormant ones that they are likely to reach. The CrowdStepper then
// says what they did reach. If that was not taken, the tick begins again with more, and in the end with all.
// The choice changes a tick's rounding, so it follows from the world alone, and never from what is cached
// here.
#pragma once

#include <optional>
#include <span>
#include <tuple>

#include "server/core/physics/parts/parts.h"
#include "server/core/physics/state/world_state.h"
#include "server/core/physics/step/dormant_index.h"

namespace carom::physics {

class CrowdSelection {
 public:
  // The crowd is the particles of these groups.
  CrowdSelection(const WorldState& world, const Parts& parts, const GroupSet& groups)
      : world_(world), parts_(parts), groups_(groups) {}

  // Call it for each slot of the crowd that is due, or has a new path.
  void Note(Slot slot) {
    if (dormant_) dormant_->Note(slot);
  }

  // Chooses for the tick that has begun. After Widen, it keeps that choice.
  void Choose(std::size_t crowd_size);
  [[nodiscard]] bool has_all() const { return has_all_; }
  // In ascending order.
  [[nodiscard]] std::span<const Slot> slots() const { return has_all_ ? all_ : chosen_; }

  // What the tick has reached. Unless all have been taken, each may find the choice lacking.
  void Require(const BoundingSphere& region);
  void RequireIslands(std::span<const ParticleId> islands);
  void RequireAroundParts();
  void RequireAll() { lacks_all_ = !has_all_; }
  [[nodiscard]] bool is_lacking() const { return lacks_all_ || !lacking_.empty(); }
  // Takes what was lacking, for another attempt at the tick.
  void Widen();

 private:
  // Returns false if it would be about as quick to take all.
  [[nodiscard]] bool TakeAround(std::span<const BoundingSphere> regions);
  [[nodiscard]] bool TakeAroundAwake();
  void TakeAll();
  [[nodiscard]] BoundingSphere ReachOfPart(std::uint32_t part) const;
  [[nodiscard]] bool HasAllFound() const;

  const WorldState& world_;
  const Parts& parts_;
  const GroupSet groups_;
  std::size_t crowd_size_ = 0;
  std::optional<DormantIndex> dormant_;

  bool has_all_ = true;
  ScratchVector<Slot> all_;
  std::tuple<std::uint64_t, std::size_t, std::uint64_t> all_key_;  // What `all_` was listed for.
  ScratchVector<Slot> chosen_;
  ScratchVector<BoundingSphere> part_bounds_;  // As the tick began.

  int attempts_ = 0;  // Those that have failed, in this tick.
  bool is_widened_ = false;
  bool lacks_all_ = false;
  ScratchVector<BoundingSphere> lacking_;
  ScratchVector<DormantIndex::Found> found_;
};

}  // namespace carom::physics
