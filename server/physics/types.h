// The things that a world is made of, and what it reports. Units are SI.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "server/geometry/pose.h"
#include "server/geometry/shapes.h"
#include "server/geometry/vector.h"
#include "server/physics/limits.h"

namespace carom::physics {

using geometry::Vec3;

// A count of completed ticks. The world at tick n is the world at time n / tick_rate.
using Tick = std::uint64_t;

// Ids count from 1, and are never used twice in a world.
enum class ParticleId : std::uint64_t {};
enum class ColliderId : std::uint32_t {};

// Where a particle is stored: a small, dense index that a later particle may use again.
using Slot = std::uint32_t;

// Below kMaxGroups. The caller keeps the names.
using Group = std::uint16_t;
inline constexpr Group kDefaultGroup = 0;

// Carried for viewers and never read by the simulation: 0xRRGGBB, or kNoColor.
using Color = std::uint32_t;
inline constexpr Color kNoColor = 0xFF000000;

struct Material {
  double restitution = 1;
};

struct Environment {
  Vec3 gravity{0};
  Vec3 wind{0};
  double drag = 0;  // Per second: acceleration = drag * (wind - velocity).

  bool operator==(const Environment&) const = default;
};

// What stays the same over a particle's life.
struct Body {
  double radius = 0.05;
  double mass = 1;
  Material material;
  Color color = kNoColor;
  Group group = 0;
};

struct State {
  Vec3 position{0};
  Vec3 velocity{0};
  Vec3 spin{0};
};

struct ParticleSpec {
  Body body;
  State state;
  double lifetime = 0;  // Seconds, rounded up to whole ticks; zero for no end.
};

// Scatters copies of a particle around its position and velocity.
struct Cloud {
  std::uint64_t count = 1;
  Vec3 spread{0};                     // Half-extents of the box that they fill uniformly.
  double speed = 0;                   // Added to each velocity, in a uniform direction.
  std::optional<std::uint64_t> seed;  // Default: from the world's seed and the first new id.
};

struct Collider {
  geometry::ShapePtr shape;
  geometry::Pose pose;
  Material material;
  Group group = 0;
};

enum class Response : std::uint8_t { kBounce, kPass, kStick, kAbsorb };

struct PairRule {
  Response response = Response::kBounce;
  std::optional<Material> material;  // Replaces what the two sides would combine to.
};

struct Impact {
  double time = 0;  // Seconds since tick 0.
  ParticleId particle{};
  ColliderId collider{};
  std::optional<std::uint32_t> triangle;  // For a mesh.
  Group particle_group = 0;
  Group collider_group = 0;
  Vec3 position{0};  // The point of contact.
  Vec3 normal{0};    // Unit length, pointing at the particle.
  double impulse = 0;
};

struct EventFilter {
  // The particle or the collider must be in one of these.
  std::bitset<kMaxGroups> groups = std::bitset<kMaxGroups>().set();
  double min_impulse = 0;

  [[nodiscard]] bool Passes(const Impact& impact) const {
    return impact.impulse >= min_impulse && (groups[impact.particle_group] || groups[impact.collider_group]);
  }
};

struct Counters {
  std::uint64_t impacts = 0;
  std::uint64_t cut_short = 0;  // Times that a particle used up its tick's budget, and waited.
  std::uint64_t lost = 0;       // Particles removed for passing kMaxCoordinate.

  Counters& operator+=(const Counters& other) {
    impacts += other.impacts;
    cut_short += other.cut_short;
    lost += other.lost;
    return *this;
  }
};

}  // namespace carom::physics
