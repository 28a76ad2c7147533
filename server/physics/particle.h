// A particle as it is stored.
#pragma once

#include <cstdint>
#include <limits>

#include "server/physics/path.h"
#include "server/physics/types.h"

namespace carom::physics {

inline constexpr Tick kNever = std::numeric_limits<Tick>::max();

// What a particle finds at the end of a leg.
enum class Ending : std::uint8_t {
  kUnknown,  // It must look at what it touches.
  kClear,    // Nothing: the sweep looked no further.
  kCoasted,  // Nothing, after whole ticks of flight with drag.
  kLoneHit,  // One piece of one collider, and nothing else.
  kSubstep,  // The end of a substep on a curved surface. Never outlasts the tick.
};

// The stretch of a path that is known to be clear. The particle costs nothing until it ends.
struct Leg {
  double duration = 0;  // From the start of the path.
  // For a lone hit: the collider's index in the Scenery, and the piece.
  std::uint32_t collider = 0;
  std::uint32_t piece = 0;
  ColliderId stuck_to{};
  Ending ending = Ending::kUnknown;
};

struct alignas(64) Particle {
  Path path;
  Leg leg;
  Body body;
  ParticleId id{};       // Zero in an empty slot.
  Tick expiry = kNever;  // The first tick at which it is gone.
  Vec3 spin{0};
};

}  // namespace carom::physics
