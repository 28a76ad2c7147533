// The paths that viewers hold, and how long each stays within the precision.
#pragma once

#include <array>
#include <cstdint>

#include <vector>

#include "proto/codec/update.h"
#include "server/physics/path.h"
#include "server/replication/slot_index.h"

namespace carom::replication {

// A moving particle is published again at this age, so that 16 bits can hold its anchor.
inline constexpr physics::Tick kMaxAge = 30'000;

// The first tick at which a published path may be too far from the true one; kNever for a still particle.
using Expiry = physics::Tick;

// A particle's true path, seen from the present tick.
struct Course {
  geometry::Arc arc;
  codec::Motion motion = codec::Motion::kFlying;
  std::uint8_t lead = 0;
  bool began_mid_tick = false;  // As a path does after a bounce.
};

[[nodiscard]] Course CourseOf(const physics::Path& path, const physics::Flight& flight, physics::Tick now);

class PathTable {
 public:
  // Returns whether the rules changed. If so, every path must be published again.
  bool SetRules(const physics::Flight& flight, double tick_rate, double precision);
  [[nodiscard]] const codec::Rules& rules() const { return rules_; }

  // New slots are empty.
  void Resize(physics::Slot slot_count) { entries_.resize(slot_count); }
  void Prefetch(physics::Slot slot) const {
    __builtin_prefetch(&entries_[slot].position);
    __builtin_prefetch(&entries_[slot].motion);
  }
  [[nodiscard]] bool IsEmpty(physics::Slot slot) const {
    return entries_[slot].motion == codec::Motion::kRemoved;
  }

  Expiry Publish(physics::Slot slot, const Course& course, physics::Tick now);
  void Remove(physics::Slot slot) { entries_[slot] = {}; }

  // If the published path can stand for `course`, sets `expiry` and returns true.
  [[nodiscard]] bool StillServes(physics::Slot slot, const Course& course, physics::Tick now,
                                 Expiry& expiry) const;

  // Without an identity.
  [[nodiscard]] codec::Update UpdateOf(physics::Slot slot, physics::Tick now) const;

 private:
  // Three numbers of 48 bits, which span the world at the finest precision.
  class PackedSteps {
   public:
    void Set(const codec::Steps& steps);
    [[nodiscard]] codec::Steps Get() const;

   private:
    std::array<std::uint16_t, 9> words_{};
  };

  struct Entry {
    PackedSteps position;
    PackedSteps velocity;
    std::uint16_t anchor = 0;  // The low bits of the tick.
    std::uint8_t lead = 0;
    codec::Motion motion = codec::Motion::kRemoved;
  };

  [[nodiscard]] Expiry ExpiryOf(const Course& course, const geometry::Arc& error, physics::Tick now,
                                physics::Tick age) const;
  [[nodiscard]] double TicksOfFlight(const geometry::Arc& error) const;
  [[nodiscard]] double TicksOfAcceleration(const geometry::Arc& error) const;

  codec::Rules rules_;
  double tolerance_ = 0;      // Metres, for drift.
  double rounding_room_ = 0;  // Metres: the rest of the precision.
  double drag_reach_ = 0;     // Seconds: how far drag lets an error in velocity carry, for each m/s.
  std::vector<Entry> entries_;
  std::vector<PackedSteps> accelerations_;  // Only as far as the last slot that has slid.
};

}  // namespace carom::replication
