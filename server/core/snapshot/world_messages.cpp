#include "server/core/snapshot/world_messages.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <map>

#include "server/core/validation/convert.h"

namespace carom {
namespace {

using physics::ColliderId;
using physics::ParticleId;

// By their numbers in the file, which must outlast any change to the simulation's own.
constexpr std::array kMotions{physics::Motion::kFree,       physics::Motion::kSliding,
                              physics::Motion::kResting,    physics::Motion::kStuck,
                              physics::Motion::kIntegrated, physics::Motion::kPiled};
constexpr std::array kEndings{physics::SegmentEnding::kUnknown, physics::SegmentEnding::kClear,
                              physics::SegmentEnding::kCoasted, physics::SegmentEnding::kSingleHit,
                              physics::SegmentEnding::kRolling};

template <typename Stored>
Stored NumberOf(const auto& table, auto value) {
  return static_cast<Stored>(std::ranges::find(table, value) - table.begin());
}

auto ValueOf(const auto& table, int number, std::string_view field) {
  Checker().Count(field, number, 0, table.size() - 1);
  return table[number];
}

// Leaves out zeros, but not negative ones.
void StoreVectors(std::initializer_list<Vec3> vectors, Numbers& list) {
  for (const Vec3& vector : vectors) {
    for (int axis = 0; axis < 3; ++axis) list.Add(vector[axis]);
  }
  if (std::ranges::all_of(list, [](double number) { return number == 0 && !std::signbit(number); }))
    list.Clear();
}

template <std::size_t kCount>
std::array<Vec3, kCount> LoadVectors(const Numbers& list, std::string_view field) {
  std::array<Vec3, kCount> vectors;
  if (!list.empty() && list.size() != 3 * kCount) {
    Checker().Refuse(field, fmt::format("has {} numbers, not {}", list.size(), 3 * kCount));
  }
  for (std::size_t i = 0; i < kCount; ++i) vectors[i] = list.empty() ? Vec3{0} : Vec3At(list, i);
  return vectors;
}

Vec3 LoadVector(const Numbers& list, std::string_view field) { return LoadVectors<1>(list, field)[0]; }

void StorePose(const geometry::Pose& pose, Numbers& list) {
  StoreVectors({pose.position(), pose.rotation()[0], pose.rotation()[1], pose.rotation()[2]}, list);
}

geometry::Pose LoadPose(const Numbers& list, std::string_view field) {
  const auto [position, x, y, z] = LoadVectors<4>(list, field);
  return geometry::Pose::FromMatrix(position, {x, y, z});
}

void StoreExtras(const physics::ParticleExtras& extras, stored::Ties& message) {
  for (const ColliderId id : extras.pinched_by) message.add_pinched_by(static_cast<std::uint32_t>(id));
  for (const ColliderId id : extras.sensors) message.add_sensors(static_cast<std::uint32_t>(id));
  StoreVectors({extras.still_at}, *message.mutable_still_at());
  message.set_still_seconds(extras.still_seconds);
  message.set_island(static_cast<std::uint64_t>(extras.island));
  StoreVectors({extras.wrapped_by}, *message.mutable_wrapped_by());
}

void StoreJoint(const physics::JointState& state, stored::Joint& message) {
  message.set_position(state.position);
  message.set_velocity(state.velocity);
  message.set_motor_speed(state.motor_speed);
  if (state.motor_target) message.set_motor_target(*state.motor_target);
  message.set_island(static_cast<std::uint64_t>(state.island));
  message.set_still_at(state.still_at);
  message.set_still_seconds(state.still_seconds);
}

physics::JointState LoadJoint(const stored::Joint& message) {
  return {.position = message.position(),
          .velocity = message.velocity(),
          .motor_speed = message.motor_speed(),
          .motor_target = message.has_motor_target() ? std::optional(message.motor_target()) : std::nullopt,
          .island = ParticleId{message.island()},
          .still_at = message.still_at(),
          .still_seconds = message.still_seconds()};
}

physics::ParticleExtras LoadExtras(const stored::Ties& message) {
  physics::ParticleExtras extras{.still_at = LoadVector(message.still_at(), "still_at"),
                                 .still_seconds = message.still_seconds(),
                                 .island = ParticleId{message.island()},
                                 .wrapped_by = LoadVector(message.wrapped_by(), "wrapped_by")};
  for (const std::uint32_t id : message.pinched_by()) extras.pinched_by.push_back(ColliderId{id});
  for (const std::uint32_t id : message.sensors()) extras.sensors.push_back(ColliderId{id});
  return extras;
}

}  // namespace

void Store(const physics::ParticleSnapshot& particle, stored::Particle& message) {
  const auto& [id, path, segment, body, expiry, spin, extras] = particle;
  if (id == ParticleId{}) return;
  message.set_id(static_cast<std::uint64_t>(id));
  message.set_radius(body.radius);
  message.set_mass(body.mass);
  message.set_restitution(body.material.restitution);
  message.set_friction(body.material.friction);
  message.set_rolling_resistance(body.material.rolling_resistance);
  message.set_spinning_resistance(body.material.spinning_resistance);
  message.set_diffuse(body.material.diffuse);
  message.set_tangential_restitution(body.material.tangential_restitution);
  message.set_kick(body.material.kick);
  message.set_temperature(body.material.temperature);
  if (body.color != physics::kNoColor) message.set_color(body.color);
  message.set_group(body.group);
  if (expiry != physics::kNever) message.set_expiry(expiry);
  StoreVectors({path.arc.position, path.arc.velocity, path.arc.acceleration}, *message.mutable_arc());
  message.set_path_tick(path.tick);
  message.set_path_offset(path.offset);
  message.set_motion(NumberOf<stored::Particle::Motion>(kMotions, path.motion));
  StoreVectors({spin}, *message.mutable_spin());
  message.set_leg_duration(segment.duration);
  message.set_ending(NumberOf<stored::Particle::Ending>(kEndings, segment.ending));
  message.set_hit_collider(segment.collider);
  message.set_hit_piece(segment.piece);
  message.set_clear_ticks(segment.clear_ticks);
  message.set_stuck_to(static_cast<std::uint32_t>(segment.stuck_to));
  if (extras) StoreExtras(*extras, *message.mutable_ties());
}

physics::ParticleSnapshot Load(const stored::Particle& message) {
  if (message.id() == 0) return {};
  Checker().Count("group", message.group(), 0, physics::kMaxGroups - 1);
  Checker().Count("clear_ticks", message.clear_ticks(), 0, UINT8_MAX);
  const auto [position, velocity, acceleration] = LoadVectors<3>(message.arc(), "arc");
  return {
      .id = ParticleId{message.id()},
      .path = {.arc = {position, velocity, acceleration},
               .tick = message.path_tick(),
               .offset = message.path_offset(),
               .motion = ValueOf(kMotions, message.motion(), "motion")},
      .segment = {.duration = message.leg_duration(),
                  .collider = message.hit_collider(),
                  .piece = message.hit_piece(),
                  .stuck_to = ColliderId{message.stuck_to()},
                  .ending = ValueOf(kEndings, message.ending(), "ending"),
                  .clear_ticks = static_cast<std::uint8_t>(message.clear_ticks())},
      .body = {.radius = message.radius(),
               .mass = message.mass(),
               .material = {message.restitution(), message.friction(), message.rolling_resistance(),
                            message.spinning_resistance(), message.diffuse(),
                            message.tangential_restitution(), message.kick(), message.temperature()},
               .color = message.has_color() ? message.color() : physics::kNoColor,
               .group = static_cast<physics::Group>(message.group())},
      .expiry = message.has_expiry() ? message.expiry() : physics::kNever,
      .spin = LoadVector(message.spin(), "spin"),
      .extras = message.has_ties() ? LoadExtras(message.ties()) : physics::Boxed<physics::ParticleExtras>()};
}

void Store(const physics::WarmStartImpulse& warm_start, stored::Bond& message) {
  message.set_other(static_cast<std::uint64_t>(warm_start.other));
  message.set_load(warm_start.load);
  StoreVectors({warm_start.normal}, *message.mutable_normal());
  StoreVectors({warm_start.friction}, *message.mutable_friction());
  StoreVectors({warm_start.torque}, *message.mutable_torque());
}

physics::WarmStartImpulse Load(const stored::Bond& message) {
  return {.other = ParticleId{message.other()},
          .normal = LoadVector(message.normal(), "normal"),
          .load = message.load(),
          .friction = LoadVector(message.friction(), "friction"),
          .torque = LoadVector(message.torque(), "torque")};
}

void Store(const physics::PlacedCollider& placed, stored::Collider& message) {
  message.set_since(placed.since);
  StorePose(placed.collider.pose, *message.mutable_pose());
  StoreVectors({placed.collider.velocity}, *message.mutable_velocity());
  StoreVectors({placed.collider.angular_velocity}, *message.mutable_angular_velocity());
  if (placed.until != physics::kNever) {
    message.set_until(placed.until);
    StorePose(placed.destination, *message.mutable_destination());
  }
  message.set_has_target(placed.has_target);
  message.set_driven(placed.driven);
  message.set_entered(placed.count.entered);
  message.set_inside(placed.count.inside);
  if (placed.collider.joint) StoreJoint(placed.joint, *message.mutable_joint());
}

physics::PlacedCollider Load(const stored::Collider& message, physics::Collider described) {
  described.pose = LoadPose(message.pose(), "pose");
  described.velocity = LoadVector(message.velocity(), "velocity");
  described.angular_velocity = LoadVector(message.angular_velocity(), "angular_velocity");
  physics::PlacedCollider placed{.collider = std::move(described),
                                 .since = message.since(),
                                 .driven = message.driven(),
                                 .count = {message.entered(), message.inside()},
                                 .has_target = message.has_target(),
                                 .joint = LoadJoint(message.joint())};
  if (message.has_until()) {
    placed.until = message.until();
    placed.destination = LoadPose(message.destination(), "destination");
  }
  return placed;
}

void Store(const physics::TickImpulses& impulses, stored::World& message) {
  std::map<ColliderId, physics::ColliderImpulse> wholes;
  for (const physics::ColliderImpulse& impulse : impulses.on_colliders) {
    wholes[impulse.collider].linear += impulse.linear;
    wholes[impulse.collider].angular += impulse.angular;
  }
  for (stored::Collider& collider : *message.mutable_colliders()) {
    const auto whole = wholes.find(ColliderId{collider.id()});
    if (whole == wholes.end()) continue;
    StoreVectors({whole->second.linear}, *collider.mutable_impulse());
    StoreVectors({whole->second.angular}, *collider.mutable_angular_impulse());
  }
  StoreVectors({impulses.virial[0], impulses.virial[1], impulses.virial[2]}, *message.mutable_virial());
}

physics::TickImpulses LoadImpulses(const stored::World& message) {
  const auto [x, y, z] = LoadVectors<3>(message.virial(), "virial");
  physics::TickImpulses impulses{.virial = {x, y, z}};
  for (const stored::Collider& collider : message.colliders()) {
    if (collider.impulse().empty() && collider.angular_impulse().empty()) continue;
    impulses.on_colliders.push_back({.collider = ColliderId{collider.id()},
                                     .linear = LoadVector(collider.impulse(), "impulse"),
                                     .angular = LoadVector(collider.angular_impulse(), "angular_impulse")});
  }
  return impulses;
}

}  // namespace carom
