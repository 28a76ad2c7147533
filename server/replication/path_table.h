// The paths that viewers hold, and how long each stays within the precision.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "proto/codec/trajectory.h"
#include "proto/codec/update.h"
#include "server/core/base/prefetch.h"
#include "server/core/physics/world.h"
#include "server/replication/packed_steps.h"
#include "server/replication/slot_index.h"

namespace carom::replication {

// A moving particle is published again at this age, so that 16 bits can hold its anchor.
inline constexpr physics::Tick kMaxAge = 30'000;

// The first tick at which a published path may be too far from the true one; kNever if both are still.
using Expiry = physics::Tick;

// A particle's true path, seen from the present tick.
struct TruePath {
  geometry::Arc arc;
  geometry::Vec3 rim_spin{0};  // The spin times the radius.
  codec::Motion motion = codec::Motion::kFlying;
  std::uint8_t lead = 0;
  bool began_mid_tick = false;  // As a path does after a bounce.
  bool on_surface = false;      // Its spin changes steadily, if at all.
};

[[nodiscard]] TruePath TruePathOf(const physics::World& world, physics::Slot slot);

class PathTable {
 public:
  // Returns whether the rules changed. If so, every path must be published again.
  bool SetRules(const physics::Flight& flight, double tick_rate, double precision);
  [[nodiscard]] const codec::Rules& rules() const { return rules_; }

  // Spares a table that grows in slices from being moved as a whole. It touches no memory.
  void Reserve(physics::Slot slot_count);
  // New slots are empty.
  void Resize(physics::Slot slot_count) { entries_.resize(slot_count); }
  [[nodiscard]] physics::Slot slot_count() const { return static_cast<physics::Slot>(entries_.size()); }
  void Prefetch(physics::Slot slot) const { FetchAll(entries_[slot]); }
  [[nodiscard]] bool IsEmpty(physics::Slot slot) const {
    return entries_[slot].motion == codec::Motion::kRemoved;
  }

  // Whether publishing `actual` needs no table to grow. If so, it touches no other slot, and threads may
  // publish different slots at once.
  [[nodiscard]] bool HasRoomFor(physics::Slot slot, const TruePath& actual) const {
    return (actual.motion != codec::Motion::kAccelerating || slot < accelerations_.size()) &&
           (actual.rim_spin == geometry::Vec3{0} || slot < spins_.size()) &&
           (IsNarrow(actual.arc) || slot < wide_.size());
  }
  // What the slot held must be the same particle under the same rules: otherwise remove it first.
  Expiry Publish(physics::Slot slot, const TruePath& actual, physics::Tick now);
  void Remove(physics::Slot slot) { entries_[slot] = Entry(); }

  // If the published path can stand for `actual`, sets `expiry` and returns true.
  [[nodiscard]] bool IsStillAccurate(physics::Slot slot, const TruePath& actual, physics::Tick now,
                                     Expiry& expiry) const;

  void CopyRules(const PathTable& other);
  void CopySlot(const PathTable& other, physics::Slot slot);
  // The memory that the slots take.
  [[nodiscard]] std::size_t bytes() const;

  // The slot's published path, without an identity.
  [[nodiscard]] codec::Update UpdateOf(physics::Slot slot, physics::Tick now) const;
  // The viewers' copy of a slot that is not empty, anchored at `now`.
  [[nodiscard]] codec::Trajectory TrajectoryFrom(physics::Slot slot, physics::Tick now) const;

 private:
  struct Entry {
    // Unused if the entry is wide. At a precision of 1 mm, these reach 1,000 km and 250 km/s.
    std::array<std::int32_t, 3> position{};
    std::array<std::int32_t, 3> velocity{};
    std::uint16_t anchor = 0;  // The low bits of the tick.
    std::uint8_t lead = 0;
    codec::Motion motion : 6 = codec::Motion::kRemoved;
    bool spins : 1 = false;
    bool is_wide : 1 = false;
  };

  struct Wide {
    PackedSteps position;
    PackedSteps velocity;
  };

  struct Spin {
    PackedSteps start;
    PackedSteps rate;
  };

  [[nodiscard]] bool IsNarrow(const geometry::Arc& arc) const {
    constexpr double kMostSteps = 2e9;
    return geometry::LargestMagnitude(arc.position) < kMostSteps * rules_.position_step &&
           geometry::LargestMagnitude(arc.velocity) < kMostSteps * rules_.velocity_step;
  }

  // PublishSpin and SpinExpiryOf return the tick by which the published spin may be too far from the true
  // one.
  Expiry PublishSpin(physics::Slot slot, const TruePath& actual, physics::Tick now);
  [[nodiscard]] Expiry SpinExpiryOf(const codec::Update& update, const TruePath& actual,
                                    physics::Tick now) const;
  Expiry PublishPath(physics::Slot slot, const TruePath& actual, physics::Tick now);

  [[nodiscard]] Expiry ExpiryOf(const TruePath& actual, const geometry::Arc& error, physics::Tick now,
                                physics::Tick age) const;
  [[nodiscard]] double TicksOfFlight(const geometry::Arc& error) const;
  [[nodiscard]] double TicksOfAcceleration(const geometry::Arc& error) const;

  codec::Rules rules_;
  double tolerance_ = 0;       // Metres, for drift.
  double spin_tolerance_ = 0;  // m/s at the rim.
  double rounding_room_ = 0;   // Metres: the rest of the precision.
  double drag_reach_ = 0;      // Seconds: how far drag lets an error in velocity carry, for each m/s.
  std::vector<Entry> entries_;
  std::vector<PackedSteps> accelerations_;  // Only as far as the last slot that has accelerated.
  std::vector<Wide> wide_;                  // Only as far as the last slot that has been wide.
  std::vector<Spin> spins_;                 // Only as far as the last slot that has spun.
};

}  // namespace carom::replication
