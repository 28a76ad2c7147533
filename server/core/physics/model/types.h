// The things that a world is made of, and what it reports. Units are SI.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "server/core/geometry/moving_pose.h"
#include "server/core/geometry/pose.h"
#include "server/core/geometry/shapes.h"
#include "server/core/geometry/vector.h"
#include "server/core/physics/model/limits.h"

namespace carom::physics {

using geometry::Vec3;

// A count of completed ticks. The world at tick n is the world at time n / tick_rate.
using Tick = std::uint64_t;

// Ids count from 1, and are never used twice in a world.
enum class ParticleId : std::uint64_t {};
enum class ColliderId : std::uint32_t {};
enum class EmitterId : std::uint32_t {};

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
  double friction = 0;
  // Rolling on the level slows a ball by this share of gravity.
  double rolling_resistance = 0;
  // A torque like that of rolling resistance, against spin about the normal.
  double spinning_resistance = 0;
  double diffuse = 0;                 // The share of bounces that leave by the cosine law.
  double tangential_restitution = 0;  // The share of the slip that an impact reverses.
  double kick = 0;                    // Metres a second, added along the normal at each impact.
  double temperature = 0;  // As kT, in joules. It sets the speed of a diffuse bounce off a collider.

  // Whether an impact does more than restitution and friction say.
  [[nodiscard]] bool Scatters() const { return diffuse > 0 || kick > 0; }
  [[nodiscard]] bool HasFriction() const {
    return friction > 0 || rolling_resistance > 0 || spinning_resistance > 0;
  }
};

// Pulls with strength / distance²; within `radius` the pull fades to nothing, as inside a planet.
struct Attractor {
  Vec3 position{0};
  double strength = 0;  // Negative repels.
  double radius = 1;

  bool operator==(const Attractor&) const = default;
};

// Adds to the wind within a box.
struct WindRegion {
  Vec3 position{0};
  Vec3 half_extents{0};
  Vec3 wind{0};

  bool operator==(const WindRegion&) const = default;
};

struct Environment {
  Vec3 gravity{0};
  Vec3 wind{0};
  double drag = 0;  // Per second: acceleration = drag * (wind - velocity).

  // With w the velocity through the air and A the cross-section, the air's force is
  // density * A / 2 * (lift_coefficient * radius * spin x w - drag_coefficient * |w| * w).
  double air_density = 0;
  double drag_coefficient = 0.47;
  double lift_coefficient = 1;

  double max_speed = 0;  // Zero: none but kMaxSpeed.
  // Particles move only across this direction, which may have any length. Zero: no lock.
  Vec3 plane_lock{0};
  std::vector<Attractor> attractors;
  std::vector<WindRegion> wind_regions;
  Vec3 period{0};  // The size of space along each axis. Zero: it does not wrap.

  bool operator==(const Environment&) const = default;
};

// Acts on every ball of a group, beside the environment.
struct HeldForce {
  Group group = 0;
  Vec3 force{0};
  Vec3 torque{0};

  bool operator==(const HeldForce&) const = default;
};

// Whether a ball is narrow enough for a space with these periods.
[[nodiscard]] inline bool Fits(double radius, const Vec3& period) {
  const auto fits = [&](double length) { return length == 0 || 2 * radius <= kMaxWidthInPeriods * length; };
  return fits(period.x) && fits(period.y) && fits(period.z);
}

// What only a command changes of a particle.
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

// Scatters copies of a particle around its position and velocity. Those that can collide are placed
// apart, as far as there is room.
struct Cloud {
  std::uint64_t count = 1;
  Vec3 spread{0};                     // Half-extents of the box that they fill uniformly.
  double speed = 0;                   // Added to each velocity, in a uniform direction.
  std::optional<std::uint64_t> seed;  // Default: from the world's seed and the first new id.
};

// One of several clouds that are spawned together.
struct CloudSpec {
  ParticleSpec particle;
  Cloud cloud;
  // Keeping clear of the particles that the world has already takes time in proportion to its slots.
  bool avoids_others = true;
};

// Spawns copies of a particle at the start of each tick, as many as its rate has come to.
struct Emitter {
  ParticleSpec particle;
  double rate = 0;  // Particles a second.
  Vec3 spread{0};   // As in a Cloud.
  // Each particle gets this speed in a direction that is uniform within the cone, added to its velocity.
  double speed = 0;
  Vec3 direction{0, 1, 0};            // Of any length but zero.
  double cone_degrees = 0;            // From the axis to the rim: 0 to 180.
  std::uint64_t count = 0;            // It stops after this many. Zero: never.
  std::optional<std::uint64_t> seed;  // Default: from the world's seed and the emitter's id.
};

// Makes a collider a part that balls push, with one degree of freedom. Its position counts from the
// collider's pose. For a hinge, lengths are radians, the inertia is a moment, and forces are torques.
struct Joint {
  enum class Kind : std::uint8_t { kHinge, kSlider };

  Kind kind = Kind::kHinge;
  Vec3 axis{0, 0, 1};  // Of unit length, in the world's frame.
  double inertia = 1;
  double low = -geometry::kInfinity;
  double high = geometry::kInfinity;
  double stiffness = 0;
  double rest = 0;  // Where the spring is slack.
  double damping = 0;
  double friction = 0;
  double motor_force = 0;  // Zero: there is no motor.
  double motor_speed = 0;  // Until it is driven.
  // What gravity pulls on, for a hinge. The centre is in the collider's frame.
  double mass = 0;
  Vec3 centre_of_mass{0};

  [[nodiscard]] bool turns() const { return kind == Kind::kHinge; }
};

struct JointState {
  double position = 0;
  double velocity = 0;
  double motor_speed = 0;  // With a target, the most that it may have.
  std::optional<double> motor_target;
  ParticleId island{};  // The sleeping pile that it sleeps with, if any.
  double still_at = 0;  // Under a pile: where it has been for `still_seconds`.
  double still_seconds = 0;

  bool operator==(const JointState&) const = default;
};

struct Collider {
  geometry::ShapePtr shape;
  geometry::Pose pose;
  Material material;
  Group group = 0;
  Vec3 velocity{0};
  Vec3 angular_velocity{0};  // About the pivot.
  // Stops nothing, but notices each particle that begins or ceases to touch it.
  bool sensor = false;
  // For a sensor: removes whatever enters, as does a pair rule that absorbs.
  bool absorbs = false;
  bool measures_triangles = false;  // Keeps the force on each triangle of its mesh.
  Vec3 belt_velocity{0};            // How its surface runs along itself, in its own frame.
  Vec3 pivot{0};                    // In its own frame.
  geometry::Oscillation oscillation;
  // A part starts with the velocities above, as far as they lie along its axis. It is no sensor, and does not
  // oscillate.
  std::optional<Joint> joint;
};

// Takes a collider to a pose at a steady rate, in a whole number of ticks, and stops it there.
struct Target {
  geometry::Pose pose;
  // The move takes the longest time that any of these asks for, and at least one tick. Zero asks for none.
  double seconds = 0;
  double max_speed = 0;
  double max_angular_speed = 0;
};

// A Target as commands give it. What is left out stays as it is, and without a position a turn is about the
// pivot.
struct Goal {
  std::optional<Vec3> position;
  std::optional<Vec3> rotation_degrees;
  double seconds = 0;
  double max_speed = 0;
  double max_angular_speed = 0;
};

// What a part's motor is to do. Without a target it runs at the speed, and with one at no more than that.
struct MotorDrive {
  double speed = 0;
  std::optional<double> target;
};

struct SensorCount {
  std::uint64_t entered = 0;
  std::uint64_t inside = 0;
};

// Between two particles, kStick leaves both with one velocity, or makes one that meets a stuck particle
// stuck too; kAbsorb removes the lighter, or of two alike the younger.
enum class Response : std::uint8_t { kBounce, kPass, kStick, kAbsorb };

struct PairRule {
  Response response = Response::kBounce;
  std::optional<Material> material;  // Replaces what the two sides would combine to.
};

inline constexpr std::uint32_t kNoTriangle = ~std::uint32_t{0};

// What particles have done to a collider, or to one of its triangles, over some time.
struct ColliderImpulse {
  ColliderId collider{};
  std::uint32_t triangle = kNoTriangle;
  Vec3 linear{0};
  Vec3 angular{0};  // About the pivot.
};

// What particles did in one tick, but for those that it left on their paths.
struct TickImpulses {
  std::vector<ColliderImpulse> on_colliders;
  // The sum of offset ⊗ impulse over impacts between particles, with a column for each axis of the impulse.
  glm::dmat3 virial{0};
};

enum class EventType : std::uint8_t { kImpact, kEnter, kExit, kPinch };

struct Event {
  EventType type = EventType::kImpact;
  double time = 0;  // Seconds since tick 0.
  ParticleId particle{};
  // What the particle met: either `collider` or `other` is zero. Of two particles, `particle` has the lower
  // id.
  ColliderId collider{};
  ParticleId other{};
  std::optional<std::uint32_t> triangle;  // For a mesh.
  Group particle_group = 0;
  Group other_group = 0;  // The collider's or the other particle's.
  Vec3 position{0};       // The point of contact.
  Vec3 normal{0};         // Unit length, pointing at `particle`.
  double impulse = 0;
};

struct EventFilter {
  // The group of either side of an event must be among these.
  std::bitset<kMaxGroups> groups = std::bitset<kMaxGroups>().set();
  // By the collider's id, modulo the size. An event between two particles has the first bit.
  std::bitset<256> colliders = std::bitset<256>().set();
  double min_impulse = 0;                         // Holds only for impacts.
  std::bitset<4> types = std::bitset<4>().set();  // By EventType.

  [[nodiscard]] bool Passes(const Event& event) const {
    return types[static_cast<std::size_t>(event.type)] &&
           (event.type != EventType::kImpact || event.impulse >= min_impulse) &&
           (groups[event.particle_group] || groups[event.other_group]) && colliders[BitOf(event.collider)];
  }
  // Whether it passes every event that `other` does.
  [[nodiscard]] bool Covers(const EventFilter& other) const {
    return (other.groups & ~groups).none() && (other.colliders & ~colliders).none() &&
           (other.types & ~types).none() && min_impulse <= other.min_impulse;
  }
  [[nodiscard]] std::size_t BitOf(ColliderId id) const {
    return static_cast<std::size_t>(id) % colliders.size();
  }
  bool operator==(const EventFilter&) const = default;
};

struct TickEvents {
  // How many events that pass `filter` are not in the list: exactly, for one of the step's filters, and at
  // most, for one that any of them covers.
  [[nodiscard]] std::uint64_t DroppedOf(const EventFilter& filter) const {
    std::optional<std::uint64_t> least;
    for (const auto& [asked, count] : dropped) {
      if (asked.Covers(filter)) least = std::min(least.value_or(count), count);
    }
    return least.value_or(0);
  }

  std::vector<Event> list;                                     // In time order.
  std::vector<std::pair<EventFilter, std::uint64_t>> dropped;  // For each of the step's filters.
};

// The kinds of work that a tick may cut short.
enum class Shortfall : std::uint8_t {
  kFlight,      // A particle used up its budget, and waits where it is until the next tick.
  kJam,         // A particle between two surfaces lost its speed across them.
  kNeighbours,  // A particle had more neighbours than it looks for.
  kEmission,    // An emitter had no room for a particle.
  kImages,      // A collider moved too far through periodic space for its images to follow.
};

struct Counters {
  std::uint64_t impacts = 0;
  std::uint64_t cut_short = 0;
  std::uint64_t lost = 0;  // Particles removed for passing kMaxCoordinate.

  // Snapshots do not keep `shortfalls`, `pinches` or `worst_overlap`.
  std::bitset<5> shortfalls;  // The kinds that `cut_short` has counted.
  std::uint64_t pinches = 0;
  // The deepest overlap of two balls that are awake at the end of a tick, as a share of their mean diameter.
  double worst_overlap = 0;

  void CutShort(Shortfall kind, std::uint64_t times = 1) {
    cut_short += times;
    if (times > 0) shortfalls.set(static_cast<std::size_t>(kind));
  }

  Counters& operator+=(const Counters& other) {
    impacts += other.impacts;
    cut_short += other.cut_short;
    shortfalls |= other.shortfalls;
    lost += other.lost;
    pinches += other.pinches;
    worst_overlap = std::max(worst_overlap, other.worst_overlap);
    return *this;
  }
};

}  // namespace carom::physics
