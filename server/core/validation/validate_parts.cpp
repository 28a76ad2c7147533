#include "server/core/validation/validate_parts.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "proto/limits.h"
#include "server/core/physics/model/limits.h"
#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate.h"

namespace carom {
namespace {

using physics::kMaxCoordinate;
using physics::kMaxFriction;
using physics::kMaxSpeed;

constexpr double kLargest = std::numeric_limits<double>::max();

// Any message with a material.
void CheckMaterialFields(const v1::Material& material, const Checker& checker) {
  checker.Number("restitution", material.restitution(), 0, physics::kMaxRestitution);
  checker.Number("friction", material.friction(), 0, kMaxFriction);
  checker.Number("rolling_resistance", material.rolling_resistance(), 0, kMaxFriction);
  checker.Number("spinning_resistance", material.spinning_resistance(), 0, kMaxFriction);
  checker.Number("diffuse", material.diffuse(), 0, 1);
  checker.Number("tangential_restitution", material.tangential_restitution(), 0, 1);
  checker.Number("kick", material.kick(), 0, kMaxSpeed);
  checker.Number("temperature", material.temperature(), 0, physics::kMaxTemperature);
}

void CheckMaterial(const auto& message, const Checker& owner) {
  if (message.has_material()) CheckMaterialFields(message.material(), owner.In("material"));
}

void CheckColumn(std::string_view field, const auto& column, int size, double low, double high,
                 const Checker& checker) {
  if (!column.empty() && column.size() != size) {
    checker.Refuse(field,
                   fmt::format("has {} numbers, but the positions call for {} or none", column.size(), size));
  }
  for (int i = 0; i < column.size(); ++i) {
    const auto value = static_cast<double>(column[i]);
    if (!IsWithin(value, low, high)) checker.In(field, i).Refuse("", OutsideRange(value, low, high));
  }
}

// A column of vectors, whose lengths are a `quantity` of at most `most`.
void CheckVectors(std::string_view field, const Numbers& column, int size, std::string_view quantity,
                  double most, const Checker& checker) {
  CheckColumn(field, column, size, -most, most, checker);
  for (int i = 0; i < column.size() / 3; ++i) {
    const double length = glm::length(Vec3At(column, i));
    if (length > most)
      checker.In(field, 3 * i).Refuse("", fmt::format("the {} {}", quantity, OutsideRange(length, 0, most)));
  }
}

void CheckIndexColumn(std::string_view field, const google::protobuf::RepeatedField<std::uint32_t>& column,
                      int size, std::string_view list, int entries, const Checker& checker) {
  if (column.empty() != (entries == 0)) checker.Refuse(field, fmt::format("and {} must come together", list));
  CheckColumn(field, column, size, 0, entries - 1, checker);
}

// Any message with a radius, a mass, a material, a group and a colour.
void CheckBody(const auto& body, const Checker& checker) {
  if (body.has_radius()) checker.Number("radius", body.radius(), physics::kMinRadius, physics::kMaxRadius);
  if (body.has_mass()) checker.Number("mass", body.mass(), physics::kMinMass, physics::kMaxMass);
  CheckMaterial(body, checker);
  checker.Name("group", body.group());
  checker.Color("color", body.color());
}

// A hinge or a slider, whose positions and speeds go up to these.
void CheckJoint(const auto& joint, double range, double top_speed, const Checker& checker) {
  if (joint.axis().empty()) checker.Refuse("axis", "is needed");
  CheckDirection("axis", joint.axis(), checker);
  if (!joint.limits().empty()) {
    if (joint.limits_size() != 2)
      checker.Refuse("limits", fmt::format("needs 2 numbers, but has {}", joint.limits_size()));
    for (const double limit : joint.limits()) checker.Number("limits", limit, -range, range);
    if (joint.limits(0) > joint.limits(1))
      checker.Refuse("limits",
                     fmt::format("the least, {}, is above the most, {}", joint.limits(0), joint.limits(1)));
    if (joint.limits(0) > 0 || joint.limits(1) < 0)
      checker.Refuse("limits", "must include 0, which is the pose that the collider is placed in");
  }
  checker.Number("stiffness", joint.stiffness(), 0, physics::kMaxJointQuantity);
  checker.Number("damping", joint.damping(), 0, physics::kMaxJointQuantity);
  checker.Number("friction", joint.friction(), 0, physics::kMaxJointQuantity);
  checker.Number("rest", joint.rest(), -range, range);
  if (!joint.has_motor()) return;
  checker.Number("motor.max_force", joint.motor().max_force(), 0, physics::kMaxJointQuantity);
  if (joint.motor().max_force() == 0) checker.Refuse("motor.max_force", "is needed");
  checker.Number("motor.speed", joint.motor().speed(), -top_speed, top_speed);
}

void CheckJoints(const v1::Collider& collider, const Checker& checker) {
  if (collider.has_hinge() && collider.has_slider())
    checker.Refuse("slider", "a collider may have a hinge or a slider, but not both");
  if (collider.has_slider()) {
    const Checker at = checker.In("slider");
    CheckJoint(collider.slider(), kMaxCoordinate, kMaxSpeed, at);
    at.Number("mass", collider.slider().mass(), physics::kMinMass, physics::kMaxMass);
  }
  if (!collider.has_hinge()) return;
  const Checker at = checker.In("hinge");
  CheckJoint(collider.hinge(), kMaxRotationDegrees, physics::kMaxColliderSpin, at);
  at.Number("inertia", collider.hinge().inertia(), physics::kMinInertia, physics::kMaxJointQuantity);
  at.Number("mass", collider.hinge().mass(), 0, physics::kMaxMass);
  CheckPosition("center_of_mass", collider.hinge().center_of_mass(), at);
}

void CheckOscillation(const v1::Oscillation& oscillation, const Checker& checker) {
  CheckPosition("amplitude", oscillation.amplitude(), checker);
  checker.Number("frequency", oscillation.frequency(), 0, physics::kMaxFrequency);
  const geometry::Oscillation swing{ToVec3(oscillation.amplitude()), oscillation.frequency()};
  if (swing.amplitude != Vec3{0} && swing.frequency == 0) checker.Refuse("frequency", "is needed");
  if (const double speed = glm::length(swing.amplitude) * swing.AngularFrequency(); speed > kMaxSpeed)
    checker.Refuse("frequency", "with the amplitude, the speed " + OutsideRange(speed, 0, kMaxSpeed));
}

void CheckCloud(const v1::Spawn& spawn, const Checker& checker) {
  checker.Count("count", spawn.count(), 0, physics::kMaxParticles);
  checker.Vector("spread", spawn.spread(), 0, kMaxCoordinate);
  checker.Number("speed", spawn.speed(), 0, kMaxSpeed);
  const double reach =
      geometry::LargestMagnitude(glm::abs(ToVec3(spawn.position())) + ToVec3(spawn.spread()));
  if (reach > kMaxCoordinate) {
    checker.Refuse("spread", "with the position, " + OutsideRange(reach, 0, kMaxCoordinate));
  }
  const double top_speed = glm::length(ToVec3(spawn.velocity())) + spawn.speed();
  if (spawn.speed() > 0 && top_speed > kMaxSpeed) {
    checker.Refuse("speed", "with the velocity, " + OutsideRange(top_speed, 0, kMaxSpeed));
  }
}

void CheckPair(const v1::Pair& pair, const Checker& checker) {
  if (pair.groups_size() != 2)
    checker.Refuse("groups", fmt::format("needs 2 names, but has {}", pair.groups_size()));
  for (const std::string& group : pair.groups()) checker.Name("groups", group);
  if (!v1::Pair::Response_IsValid(pair.response())) {
    checker.Refuse("response", fmt::format("{} is none of BOUNCE, PASS, STICK and ABSORB",
                                           static_cast<int>(pair.response())));
  }
  CheckMaterial(pair, checker);
}

void CheckAir(const v1::Air& air, const Checker& checker) {
  checker.Number("density", air.density(), 0, physics::kMaxAirDensity);
  checker.Number("drag_coefficient", air.drag_coefficient(), 0, physics::kMaxAirCoefficient);
  checker.Number("lift_coefficient", air.lift_coefficient(), 0, physics::kMaxAirCoefficient);
}

void CheckMesh(const v1::Mesh& mesh, const Checker& checker) {
  checker.Number("smooth", mesh.smooth(), 0, kMaxSmoothDegrees);
  if (!mesh.file().empty()) {
    checker.Refuse("file", "the server opens no files: upload " + Quote(mesh.file()) + " and give its hash");
  }
  if (mesh.hash().empty()) {
    ValidateMeshArrays(SpanOf(mesh.vertices()), SpanOf(mesh.triangles()), checker);
  } else if (!mesh.vertices().empty() || !mesh.triangles().empty()) {
    checker.Refuse("", "needs either a hash or vertices and triangles, not both");
  }
}

// A sphere, a capsule or a cylinder.
void CheckRound(const auto& shape, const Checker& checker) {
  if (shape.has_radius()) checker.Number("radius", shape.radius(), physics::kMinRadius, kMaxCoordinate);
  if constexpr (requires { shape.half_height(); }) {
    if (!shape.has_half_height()) return;
    checker.Number("half_height", shape.half_height(), physics::kMinRadius, kMaxCoordinate);
  }
}

void CheckShape(const v1::Collider& collider, const Checker& checker) {
  switch (collider.shape_case()) {
    case v1::Collider::kPlane:
      return CheckDirection("normal", collider.plane().normal(), checker.In("plane"));
    case v1::Collider::kBox:
      return checker.In("box").Vector("half_extents", collider.box().half_extents(), physics::kMinRadius,
                                      kMaxCoordinate);
    case v1::Collider::kSphere:
      return CheckRound(collider.sphere(), checker.In("sphere"));
    case v1::Collider::kCapsule:
      return CheckRound(collider.capsule(), checker.In("capsule"));
    case v1::Collider::kCylinder:
      return CheckRound(collider.cylinder(), checker.In("cylinder"));
    case v1::Collider::kMesh:
      return CheckMesh(collider.mesh(), checker.In("mesh"));
    case v1::Collider::SHAPE_NOT_SET:
      return;
  }
}

}  // namespace

void CheckPosition(std::string_view field, const Numbers& value, const Checker& checker) {
  checker.Vector(field, value, -kMaxCoordinate, kMaxCoordinate);
}

void CheckDirection(std::string_view field, const Numbers& value, const Checker& checker) {
  checker.Vector(field, value, -kLargest, kLargest);
  if (ToVec3(value, Vec3{1}) == Vec3{0}) checker.Refuse(field, "must not be [0, 0, 0]");
}

void CheckRotation(const Numbers& degrees, const Checker& checker) {
  checker.Vector("rotation", degrees, -kMaxRotationDegrees, kMaxRotationDegrees);
}

void CheckColliderVelocities(const Numbers& velocity, const Numbers& angular_velocity,
                             const Checker& checker) {
  checker.Magnitude("velocity", velocity, kMaxSpeed);
  checker.Magnitude("angular_velocity", angular_velocity, physics::kMaxColliderSpin);
}

void CheckSpawn(const v1::Spawn& spawn, const Checker& checker) {
  CheckPosition("position", spawn.position(), checker);
  checker.Magnitude("velocity", spawn.velocity(), kMaxSpeed);
  checker.Magnitude("spin", spawn.spin(), physics::kMaxSpin);
  CheckBody(spawn, checker);
  checker.Number("lifetime", spawn.lifetime(), 0, physics::kMaxLifetime);
  CheckCloud(spawn, checker);
}

void CheckSpawnBatch(const v1::SpawnBatch& batch, const Checker& checker) {
  const int numbers = batch.positions_size();
  const int count = numbers / 3;
  if (numbers % 3 != 0)
    checker.Refuse("positions", fmt::format("has {} numbers, not a multiple of 3", numbers));
  CheckColumn("positions", batch.positions(), numbers, -physics::kMaxCoordinate, physics::kMaxCoordinate,
              checker);
  CheckVectors("velocities", batch.velocities(), numbers, "speed", kMaxSpeed, checker);
  CheckVectors("spins", batch.spins(), numbers, "rate", physics::kMaxSpin, checker);
  CheckColumn("radii", batch.radii(), count, physics::kMinRadius, physics::kMaxRadius, checker);
  CheckColumn("masses", batch.masses(), count, physics::kMinMass, physics::kMaxMass, checker);
  CheckColumn("lifetimes", batch.lifetimes(), count, 0, physics::kMaxLifetime, checker);
  CheckColumn("colors", batch.colors(), count, -1, 0xFFFFFF, checker);
  CheckIndexColumn("groups", batch.groups(), count, "group_names", batch.group_names_size(), checker);
  CheckIndexColumn("material_indices", batch.material_indices(), count, "materials", batch.materials_size(),
                   checker);
  for (int i = 0; i < batch.group_names_size(); ++i)
    checker.In("group_names", i).Name("", batch.group_names(i));
  for (int i = 0; i < batch.materials_size(); ++i)
    CheckMaterialFields(batch.materials(i), checker.In("materials", i));
  if (!batch.shared().position().empty() || IsCloud(batch.shared())) {
    checker.Refuse("shared", "must leave out position, count, spread, speed and seed");
  }
  CheckSpawn(batch.shared(), checker.In("shared"));
}

void CheckChangeParticle(const v1::ChangeParticle& change, const Checker& checker) {
  CheckBody(change, checker);
}

void CheckEmitter(const v1::Emitter& emitter, const Checker& checker) {
  checker.Name("name", emitter.name());
  CheckSpawn(emitter.particle(), checker.In("particle"));
  checker.Number("rate", emitter.rate(), 0, physics::kMaxEmitterRate);
  CheckDirection("direction", emitter.direction(), checker);
  checker.Number("cone", emitter.cone(), 0, 180);
}

void CheckColliderFields(const v1::Collider& collider, const Checker& checker) {
  checker.Name("name", collider.name());
  CheckShape(collider, checker);
  CheckPosition("position", collider.position(), checker);
  CheckRotation(collider.rotation(), checker);
  CheckColliderVelocities(collider.velocity(), collider.angular_velocity(), checker);
  checker.Vector("scale", collider.scale(), -kMaxScale, kMaxScale);
  for (const double factor : collider.scale()) {
    if (std::abs(factor) >= kMinScale) continue;
    checker.Refuse("scale", fmt::format("{} is closer to zero than the limit of {:g}", factor, kMinScale));
  }
  CheckMaterial(collider, checker);
  checker.Name("group", collider.group());
  checker.Color("color", collider.color());
  CheckPosition("pivot", collider.pivot(), checker);
  checker.Magnitude("surface_velocity", collider.surface_velocity(), kMaxSpeed);
  CheckOscillation(collider.oscillate(), checker.In("oscillate"));
  CheckJoints(collider, checker);
  if (collider.absorb() && !collider.sensor()) {
    checker.Refuse("absorb", "needs a sensor; a solid collider absorbs by a rule in pairs");
  }
}

void CheckNewCollider(const v1::Collider& collider, const Checker& checker) {
  if (collider.shape_case() == v1::Collider::SHAPE_NOT_SET) {
    checker.Refuse("", "needs a shape: plane, box, sphere, capsule, cylinder or mesh");
  }
  CheckColliderFields(collider, checker);
  CheckColliderAsWhole(collider, checker);
}

void CheckAlongJoint(const v1::Collider& part, const Numbers& velocity, const Numbers& angular_velocity,
                     const Checker& checker) {
  // Allows for an axis and a velocity that were each typed to a few digits.
  constexpr double kTypedShare = 1e-3;
  const std::optional<physics::Joint> joint = ToJoint(part);
  if (!joint) return;
  const char* const kind = joint->turns() ? "hinge" : "slider";
  const Vec3 along = ToVec3(joint->turns() ? angular_velocity : velocity);
  if (ToVec3(joint->turns() ? velocity : angular_velocity) != Vec3{0})
    checker.Refuse(joint->turns() ? "velocity" : "angular_velocity",
                   fmt::format("must be zero on a {}", kind));
  if (glm::length(geometry::Across(along, joint->axis)) > kTypedShare * glm::length(along)) {
    checker.Refuse(joint->turns() ? "angular_velocity" : "velocity",
                   fmt::format("must lie along the axis of the {}", kind));
  }
}

void CheckColliderAsWhole(const v1::Collider& collider, const Checker& checker) {
  if (collider.one_sided() && ((!collider.has_plane() && !collider.has_mesh()) || collider.sensor()))
    checker.Refuse("one_sided", "is only for a plane or a mesh that is no sensor");
  if (collider.triangle_forces() && !collider.has_mesh())
    checker.Refuse("triangle_forces", "is only for a mesh");
  const std::optional<physics::Joint> joint = ToJoint(collider);
  if (!joint) return;
  if (collider.sensor())
    checker.Refuse("sensor", "balls pass through a sensor, so it can have no hinge or slider");
  if (ToVec3(collider.oscillate().amplitude()) != Vec3{0})
    checker.Refuse("oscillate", "a part moves by its hinge or slider alone");
  CheckAlongJoint(collider, collider.velocity(), collider.angular_velocity(), checker);

  constexpr double kTypedShare = 0.99;
  const geometry::Pose pose(Vec3{0}, ToVec3(collider.rotation()));
  const Vec3 arm = pose.DirectionToWorld(joint->centre_of_mass - ToVec3(collider.pivot()));
  const double least = joint->mass * geometry::SquaredLength(geometry::Across(arm, joint->axis));
  if (joint->inertia < kTypedShare * least) {
    checker.Refuse("hinge.inertia", fmt::format("{} is less than the {:g} that its mass has about the axis",
                                                joint->inertia, least));
  }
}

void CheckParameters(const v1::SetParameters& parameters, const Checker& checker) {
  checker.Magnitude("gravity", parameters.gravity(), physics::kMaxGravity);
  checker.Magnitude("wind", parameters.wind(), kMaxSpeed);
  checker.Number("drag", parameters.drag(), 0, physics::kMaxDrag);
  if (parameters.has_precision()) {
    checker.Number("precision", parameters.precision(), kMinPrecision, kMaxPrecision);
  }
  CheckAir(parameters.air(), checker.In("air"));
  checker.Number("max_speed", parameters.max_speed(), 0, kMaxSpeed);
  checker.Vector("plane_lock", parameters.plane_lock(), -kLargest, kLargest);
  checker.Vector("periodic", parameters.periodic(), 0, kMaxCoordinate);
  for (const double period : parameters.periodic()) {
    if (period != 0) checker.Number("periodic", period, 4 * physics::kMinRadius, kMaxCoordinate);
  }
  checker.Entries("pairs", parameters.pairs_size(), kMaxPairs);
  for (int i = 0; i < parameters.pairs_size(); ++i) CheckPair(parameters.pairs(i), checker.In("pairs", i));
}

void CheckFields(const v1::Fields& fields, const Checker& checker) {
  checker.Entries("attractors", fields.attractors_size(), physics::kMaxFields);
  for (int i = 0; i < fields.attractors_size(); ++i) {
    const v1::Attractor& attractor = fields.attractors(i);
    const Checker at = checker.In("attractors", i);
    CheckPosition("position", attractor.position(), at);
    at.Number("strength", attractor.strength(), -physics::kMaxAttraction, physics::kMaxAttraction);
    if (attractor.has_radius()) at.Number("radius", attractor.radius(), physics::kMinRadius, kMaxCoordinate);
  }
  checker.Entries("wind_regions", fields.wind_regions_size(), physics::kMaxFields);
  for (int i = 0; i < fields.wind_regions_size(); ++i) {
    const v1::WindRegion& region = fields.wind_regions(i);
    const Checker at = checker.In("wind_regions", i);
    CheckPosition("position", region.position(), at);
    at.Vector("half_extents", region.half_extents(), 0, kMaxCoordinate);
    at.Magnitude("wind", region.wind(), kMaxSpeed);
  }
}

}  // namespace carom
