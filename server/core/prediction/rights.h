// A seat's rights and a player's intents as plain data, and what the server will make of the two.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "server/core/physics/world.h"

namespace carom::prediction {

using geometry::Vec3;

// The planner of acts shares what follows, up to the rights, since a prediction must round as it does.

// A placed ball may overlap by this share of its radius, so that it can be put on a table without a gap.
inline constexpr double kPlacedOverlap = 0.01;
// An input that comes too soon for its right's rate waits for up to this long, since a link's delay varies.
inline constexpr double kMaxInputHoldSeconds = 0.25;
inline constexpr double kMaxPreviewSeconds = 60;

[[nodiscard]] inline Vec3 NoLongerThan(const Vec3& wanted, double most) {
  const double length = glm::length(wanted);
  return length <= most ? wanted : wanted * (most / length);
}

// A normal of zero stands for no plane.
[[nodiscard]] inline Vec3 InPlane(const Vec3& wanted, const Vec3& normal) {
  return normal == Vec3{0} ? wanted : geometry::Across(wanted, glm::normalize(normal));
}

// Keeps the sum of many thirds of a tick from falling just short of a whole one.
[[nodiscard]] inline double FirstTickFrom(double ready_at) { return std::floor(ready_at + 1e-6); }

// `to` is in degrees for a hinge. `most` is the highest speed that the seat allows.
[[nodiscard]] physics::MotorDrive LimitDrive(std::optional<double> to, double speed, bool is_hinge,
                                             double most);

struct Region {
  Vec3 low{-geometry::kInfinity};
  Vec3 high{geometry::kInfinity};

  [[nodiscard]] Vec3 Clamp(const Vec3& point) const { return glm::min(glm::max(point, low), high); }
  [[nodiscard]] bool IsBounded() const { return low != Region().low || high != Region().high; }
};

struct Rate {
  double ticks_apart = 0;
  double ready_at = 0;  // The tick, with its fraction, from which the right may be used again.
};

// The rights are as in scene.proto, with the numbers that their names have at present.
struct MoveRight {
  std::string name;
  physics::ColliderId collider{};  // Zero if it has been removed, or cannot be driven.
  double max_speed = 0;
  Region region;
  double max_angular_speed = 0;
  Region rotation;
};

struct SpawnRight {
  std::string name;  // Of the group.
  physics::ParticleSpec particle;
  std::optional<Region> region;
  double max_speed = 0;
  Rate rate;
};

struct StrikeRight {
  physics::Group group = 0;
  Region region;
  double max_impulse = 0;
  Vec3 plane{0};
  std::optional<double> max_offset;
  bool at_rest = false;
  double preview_seconds = 0;
  Rate rate;
};

struct PlaceRight {
  physics::Group group = 0;
  Region region;
  bool at_rest = false;
};

struct SteerRight {
  std::string name;  // Of the group.
  physics::Group group = 0;
  double max_force = 0;
  double max_torque = 0;
  Vec3 plane{0};
};

// Only those that are switched on.
struct SeatRights {
  std::vector<MoveRight> moves;
  std::vector<SpawnRight> spawns;
  std::vector<StrikeRight> strikes;
  std::vector<PlaceRight> places;
  std::vector<SteerRight> steers;

  [[nodiscard]] bool empty() const {
    return moves.empty() && spawns.empty() && strikes.empty() && places.empty() && steers.empty();
  }
};

// The intents are as in intent.proto. An empty name stands for the seat's first right of that kind.
struct MoveIntent {
  std::string name;
  std::optional<Vec3> position;
  std::optional<Vec3> rotation;
  double seconds = 0;

  bool operator==(const MoveIntent&) const = default;
};

struct DriveIntent {
  std::string name;
  std::optional<double> to;
  double speed = 0;

  bool operator==(const DriveIntent&) const = default;
};

struct SpawnIntent {
  std::string name;
  std::optional<Vec3> position;
  Vec3 velocity{0};

  bool operator==(const SpawnIntent&) const = default;
};

struct StrikeIntent {
  physics::ParticleId particle{};
  Vec3 impulse{0};
  Vec3 offset{0};

  bool operator==(const StrikeIntent&) const = default;
};

struct PlaceIntent {
  physics::ParticleId particle{};
  Vec3 position{0};

  bool operator==(const PlaceIntent&) const = default;
};

struct SteerIntent {
  std::string name;
  Vec3 force{0};
  Vec3 torque{0};

  bool operator==(const SteerIntent&) const = default;
};

using Intent = std::variant<MoveIntent, DriveIntent, SpawnIntent, StrikeIntent, PlaceIntent, SteerIntent>;

// Null if the seat may not strike that particle, or there is none.
[[nodiscard]] const StrikeRight* RightToStrike(physics::ParticleId particle, const SeatRights& rights,
                                               const physics::World& world);
// Null unless the intent uses a right that has a rate.
[[nodiscard]] const Rate* RateOf(const Intent& intent, const SeatRights& rights, const physics::World& world);
// What the intent would do to the world now, or nothing if it would be refused. It knows no rates or scripts.
[[nodiscard]] std::optional<physics::Change> ChangeFor(const Intent& intent, const SeatRights& rights,
                                                       const physics::World& world);

}  // namespace carom::prediction
