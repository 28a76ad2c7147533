// A particle as it is stored.
#pragma once

#include <cstdint>
#include <vector>

#include "server/core/base/prefetch.h"
#include "server/core/physics/model/boxed.h"
#include "server/core/physics/model/path.h"
#include "server/core/physics/model/traits.h"

namespace carom::physics {

// What a particle finds at the end of a segment.
enum class SegmentEnding : std::uint8_t {
  kUnknown,    // The particle must look at what it touches.
  kClear,      // Nothing: the sweep looked no further.
  kCoasted,    // Nothing, after whole ticks of flight with drag.
  kSingleHit,  // One piece of one fixed collider, and nothing else.
  kRolling,    // The end of the tick, in a steady roll on one piece of one fixed collider.
  kSubstep,    // The end of a substep on a curved or moving surface. Never outlasts the tick.
};

// The part of a path that is known to be clear of the fixed colliders. A particle that can meet no other
// costs nothing until its segment ends.
struct Segment {
  double duration = 0;  // From the start of the path.
  // For kSingleHit and kRolling: the collider's index in the ColliderIndex, and the piece.
  std::uint32_t collider = 0;
  std::uint32_t piece = 0;
  ColliderId stuck_to{};  // Zero unless it is stuck.
  SegmentEnding ending = SegmentEnding::kUnknown;
  std::uint8_t clear_ticks =
      0;  // For kRolling: through how many more ticks its parabola is known to be clear.

  [[nodiscard]] bool NamesPiece() const {
    return ending == SegmentEnding::kSingleHit || ending == SegmentEnding::kRolling;
  }
};

// What one contact in a pile bore when last solved, per second. The next solution starts from it.
struct WarmStartImpulse {
  ParticleId other{};  // Zero for a collider.
  Vec3 normal{0};
  double load = 0;
  Vec3 friction{0};
  Vec3 torque{0};
};

// What only few particles need, kept apart so that a Particle stays small.
struct ParticleExtras {
  std::vector<ColliderId> pinched_by;         // Ignored until the particle is clear of them.
  std::vector<ColliderId> sensors;            // The sensors that the particle is in.
  std::vector<WarmStartImpulse> warm_starts;  // With colliders, and with particles of higher ids.
  Vec3 still_at{0};                           // In a pile: where it has been for `still_seconds`.
  double still_seconds = 0;
  ParticleId island{};  // In a sleeping pile: an id that all its particles share.
  Vec3 wrapped_by{0};   // The unwrapped position, less the position.

  void PrefetchWarmStarts() const {
    for (const WarmStartImpulse& warm_start : warm_starts) FetchAll(warm_start);
  }
  [[nodiscard]] std::size_t Bytes() const {
    return sizeof(ParticleExtras) + (pinched_by.capacity() + sensors.capacity()) * sizeof(ColliderId) +
           warm_starts.capacity() * sizeof(WarmStartImpulse);
  }
};

// A Body, with the material left to traits that outlive it.
struct StoredBody {
  double radius = 0;
  double mass = 0;
  const Traits* traits = &kPlainTraits;
  Color color = kNoColor;
  Group group = 0;
  std::uint16_t revision = 0;  // The low bits of the world's body_revision, as its latest change left that.

  [[nodiscard]] const Material& material() const { return traits->material; }
  [[nodiscard]] Body Unpacked() const { return {radius, mass, material(), color, group}; }
};

[[nodiscard]] inline StoredBody Stored(const Body& body, const Traits& traits) {
  return {body.radius, body.mass, &traits, body.color, body.group};
}

// Three cache lines, which leaves one for its timers and the live stream in a budget of 256 bytes.
struct alignas(kCacheLine) Particle {
  Path path;
  Segment segment;
  ParticleId id{};  // Zero in an empty slot.
  StoredBody body;
  Vec3 spin{0};
  Boxed<ParticleExtras> extras;

  [[nodiscard]] Tick expiry() const { return body.traits->expiry; }
  [[nodiscard]] bool IsStuck() const { return segment.stuck_to != ColliderId{}; }
  [[nodiscard]] ParticleId island() const { return extras ? extras->island : ParticleId{}; }
  [[nodiscard]] ParticleExtras& MakeExtras() {
    if (!extras) extras = ParticleExtras();
    return *extras;
  }
  // Moves it back by whole periods of space.
  void Wrap(const Vec3& excess) {
    path.arc.position -= excess;
    MakeExtras().wrapped_by += excess;
    extras->still_at -= excess;
    // It will now meet another image of that collider.
    if (segment.NamesPiece()) segment.ending = SegmentEnding::kUnknown;
  }
};
static_assert(sizeof(Particle) == 3 * kCacheLine);

// A Particle as plain data, which needs no TraitTable.
struct ParticleSnapshot {
  ParticleId id{};  // Zero for an empty slot, whose other fields mean nothing.
  Path path;
  Segment segment;
  Body body;
  Tick expiry = kNever;
  Vec3 spin{0};
  Boxed<ParticleExtras> extras;
};

}  // namespace carom::physics
