#include "server/session/validate.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "proto/limits.h"
#include "server/physics/limits.h"
#include "server/replication/publisher.h"
#include "server/session/convert.h"
#include "server/session/limits.h"

namespace carom::session {
namespace {

using physics::kMaxCoordinate;
using physics::kMaxSpeed;

constexpr double kLargest = std::numeric_limits<double>::max();
// Enough to give the heaviest particle the top speed.
constexpr double kMaxImpulse = physics::kMaxMass * kMaxSpeed;

void CheckPosition(std::string_view field, const Numbers& value, const Checker& checker) {
  checker.Vector(field, value, -kMaxCoordinate, kMaxCoordinate);
}

// Any message with a position, a velocity and a spin.
void CheckState(const auto& message, const Checker& checker) {
  CheckPosition("position", message.position(), checker);
  checker.Magnitude("velocity", message.velocity(), kMaxSpeed);
  checker.Magnitude("spin", message.spin(), physics::kMaxSpin);
}

// Any message with a material.
void CheckMaterial(const auto& message, const Checker& owner) {
  if (!message.has_material()) return;
  const v1::Material& material = message.material();
  const Checker checker = owner.In("material");
  checker.Number("restitution", material.restitution(), 0, physics::kMaxRestitution);
  const auto require_zero = [&](std::string_view field, double value) {
    if (value != 0) checker.Refuse(field, fmt::format("must be 0, not {}: contacts are frictionless", value));
  };
  require_zero("friction", material.friction());
  require_zero("rolling_resistance", material.rolling_resistance());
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

void CheckSpawn(const v1::Spawn& spawn, const Checker& checker) {
  CheckState(spawn, checker);
  if (spawn.has_radius()) checker.Number("radius", spawn.radius(), physics::kMinRadius, physics::kMaxRadius);
  if (spawn.has_mass()) checker.Number("mass", spawn.mass(), physics::kMinMass, physics::kMaxMass);
  CheckMaterial(spawn, checker);
  checker.Name("group", spawn.group());
  checker.Color("color", spawn.color());
  checker.Number("lifetime", spawn.lifetime(), 0, physics::kMaxLifetime);
  CheckCloud(spawn, checker);
}

void CheckColumn(std::string_view field, const Numbers& column, int size, double low, double high,
                 const Checker& checker) {
  if (!column.empty() && column.size() != size) {
    checker.Refuse(field,
                   fmt::format("has {} numbers, but the positions call for {} or none", column.size(), size));
  }
  for (int i = 0; i < column.size(); ++i) {
    if (!IsWithin(column[i], low, high)) checker.In(field, i).Refuse("", OutsideRange(column[i], low, high));
  }
}

void CheckSpawnBatch(const v1::SpawnBatch& batch, const Checker& checker) {
  const int numbers = batch.positions_size();
  if (numbers % 3 != 0)
    checker.Refuse("positions", fmt::format("has {} numbers, not a multiple of 3", numbers));
  CheckColumn("positions", batch.positions(), numbers, -kMaxCoordinate, kMaxCoordinate, checker);
  CheckColumn("velocities", batch.velocities(), numbers, -kMaxSpeed, kMaxSpeed, checker);
  CheckColumn("radii", batch.radii(), numbers / 3, physics::kMinRadius, physics::kMaxRadius, checker);
  CheckColumn("masses", batch.masses(), numbers / 3, physics::kMinMass, physics::kMaxMass, checker);
  for (int i = 0; i < batch.velocities_size() / 3; ++i) {
    const double speed = glm::length(Vec3At(batch.velocities(), i));
    if (speed <= kMaxSpeed) continue;
    checker.In("velocities", 3 * i).Refuse("", "the speed " + OutsideRange(speed, 0, kMaxSpeed));
  }
  if (!batch.shared().position().empty() || IsCloud(batch.shared())) {
    checker.Refuse("shared", "must leave out position, count, spread, speed and seed");
  }
  CheckSpawn(batch.shared(), checker.In("shared"));
}

void CheckRemove(const v1::RemoveParticles& remove, const Checker& checker) {
  if (int{!remove.ids().empty()} + int{!remove.group().empty()} + int{remove.all()} != 1) {
    checker.Refuse("", "needs exactly one of ids, group and all");
  }
  checker.Name("group", remove.group());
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

void CheckParameters(const v1::SetParameters& parameters, const Checker& checker) {
  checker.Magnitude("gravity", parameters.gravity(), physics::kMaxGravity);
  checker.Magnitude("wind", parameters.wind(), kMaxSpeed);
  checker.Number("drag", parameters.drag(), 0, physics::kMaxDrag);
  if (parameters.has_precision()) {
    checker.Number("precision", parameters.precision(), replication::kMinPrecision,
                   replication::kMaxPrecision);
  }
  checker.Entries("pairs", parameters.pairs_size(), kMaxPairs);
  for (int i = 0; i < parameters.pairs_size(); ++i) CheckPair(parameters.pairs(i), checker.In("pairs", i));
}

void CheckMesh(const v1::Mesh& mesh, const Checker& checker) {
  if (!mesh.file().empty()) {
    checker.Refuse("file", "the server opens no files: upload " + Quote(mesh.file()) + " and give its hash");
  }
  if (mesh.hash().empty()) {
    ValidateMeshArrays(SpanOf(mesh.vertices()), SpanOf(mesh.triangles()), checker);
  } else if (!mesh.vertices().empty() || !mesh.triangles().empty()) {
    checker.Refuse("", "needs either a hash or vertices and triangles, not both");
  }
}

void CheckPlane(const v1::Plane& plane, const Checker& checker) {
  checker.Vector("normal", plane.normal(), -kLargest, kLargest);
  if (ToVec3(plane.normal(), Vec3{1}) == Vec3{0}) checker.Refuse("normal", "must not be [0, 0, 0]");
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
      return CheckPlane(collider.plane(), checker.In("plane"));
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

// A whole collider, or the changes to one.
void CheckColliderFields(const v1::Collider& collider, const Checker& checker) {
  checker.Name("name", collider.name());
  CheckShape(collider, checker);
  CheckPosition("position", collider.position(), checker);
  checker.Vector("rotation", collider.rotation(), -kMaxRotationDegrees, kMaxRotationDegrees);
  checker.Vector("scale", collider.scale(), -kMaxScale, kMaxScale);
  for (const double factor : collider.scale()) {
    if (std::abs(factor) >= kMinScale) continue;
    checker.Refuse("scale", fmt::format("{} is closer to zero than the limit of {:g}", factor, kMinScale));
  }
  CheckMaterial(collider, checker);
  checker.Name("group", collider.group());
  checker.Color("color", collider.color());
}

void CheckNewCollider(const v1::Collider& collider, const Checker& checker) {
  if (collider.shape_case() == v1::Collider::SHAPE_NOT_SET) {
    checker.Refuse("", "needs a shape: plane, box, sphere, capsule, cylinder or mesh");
  }
  CheckColliderFields(collider, checker);
}

void CheckColliderRef(const v1::ColliderRef& ref, const Checker& checker) {
  if (!ref.has_id() && ref.name().empty()) checker.Refuse("", "needs a collider's id or name");
  checker.Name("name", ref.name());
}

void CheckChange(const v1::ChangeCollider& change, const Checker& checker) {
  CheckColliderRef(change.collider(), checker.In("collider"));
  CheckColliderFields(change.changes(), checker.In("changes"));
  if (change.changes().hollow() && change.changes().shape_case() == v1::Collider::SHAPE_NOT_SET) {
    checker.Refuse("changes.hollow", "can be changed only together with a shape");
  }
}

}  // namespace

void ValidateCommand(const v1::Command& command, const Checker& checker) {
  switch (command.kind_case()) {
    case v1::Command::kSpawn:
      return CheckSpawn(command.spawn(), checker);
    case v1::Command::kSpawnBatch:
      return CheckSpawnBatch(command.spawn_batch(), checker);
    case v1::Command::kRemove:
      return CheckRemove(command.remove(), checker);
    case v1::Command::kSetState:
      return CheckState(command.set_state(), checker);
    case v1::Command::kImpulse:
      return checker.Magnitude("impulse", command.impulse().impulse(), kMaxImpulse);
    case v1::Command::kSetParameters:
      return CheckParameters(command.set_parameters(), checker);
    case v1::Command::kAddCollider:
      return CheckNewCollider(command.add_collider(), checker);
    case v1::Command::kChangeCollider:
      return CheckChange(command.change_collider(), checker);
    case v1::Command::kRemoveCollider:
      return CheckColliderRef(command.remove_collider(), checker);
    case v1::Command::kReset:
      return;
    case v1::Command::kSetClock:
      if (!command.set_clock().has_time_scale()) return;
      return checker.Number("time_scale", command.set_clock().time_scale(), kMinTimeScale, kMaxTimeScale);
    case v1::Command::KIND_NOT_SET:
      checker.Refuse("", "is empty: it needs a command, such as spawn");
  }
}

void ValidateSceneHeader(const v1::Scene& scene) {
  const Checker checker;
  if (scene.has_tick_rate()) {
    checker.Number("tick_rate", scene.tick_rate(), physics::kMinTickRate, physics::kMaxTickRate);
  }
  checker.Entries("colliders", scene.colliders_size(), kMaxColliders);
  CheckPosition("camera.position", scene.camera().position(), checker);
  CheckPosition("camera.target", scene.camera().target(), checker);
}

void ValidateMeshSize(std::size_t coordinates, std::size_t indices, const Checker& checker) {
  if (coordinates > 3 * kMaxMeshVertices) {
    checker.Refuse("vertices", fmt::format("has more than the limit of {} vertices", kMaxMeshVertices));
  }
  if (indices > 3 * kMaxMeshTriangles) {
    checker.Refuse("triangles", fmt::format("has more than the limit of {} triangles", kMaxMeshTriangles));
  }
}

void ValidateMeshArrays(std::span<const double> vertices, std::span<const std::uint32_t> triangles,
                        const Checker& checker) {
  ValidateMeshSize(vertices.size(), triangles.size(), checker);
  for (const auto& [field, size] :
       {std::pair{"vertices", vertices.size()}, {"triangles", triangles.size()}}) {
    if (size == 0) checker.Refuse(field, "is empty, and a mesh needs at least one triangle");
    if (size % 3 != 0) checker.Refuse(field, fmt::format("has {} numbers, not a multiple of 3", size));
  }
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    if (IsWithin(vertices[i], -kMaxMeshCoordinate, kMaxMeshCoordinate)) continue;
    checker.Refuse("vertices",
                   fmt::format("in vertex {}, {} = {}", i / 3, "xyz"[i % 3],
                               OutsideRange(vertices[i], -kMaxMeshCoordinate, kMaxMeshCoordinate)));
  }
  const std::size_t vertex_count = vertices.size() / 3;
  for (std::size_t i = 0; i < triangles.size(); ++i) {
    if (triangles[i] < vertex_count) continue;
    checker.Refuse("triangles", fmt::format("in triangle {}, the index {} is outside the range 0 to {}",
                                            i / 3, triangles[i], vertex_count - 1));
  }
}

void ValidateSessionName(std::string_view name) {
  // Such a name needs no escaping in a URL, a file name or a command line.
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
  if (name.empty() || name.size() > kMaxNameBytes || name.starts_with('.') || name.starts_with('-') ||
      name.find_first_not_of(kAllowed) != std::string_view::npos) {
    Checker().Refuse("session",
                     fmt::format("{} is not a valid name: use 1 to {} of A-Z, a-z, 0-9, '_', '.' and "
                                 "'-', and do not start with '.' or '-'",
                                 Quote(name), kMaxNameBytes));
  }
}

void ValidateRequestId(std::string_view id) {
  if (id.size() <= kMaxRequestIdBytes) return;
  Checker().Refuse("request_id",
                   fmt::format("has {} bytes, and the limit is {}", id.size(), kMaxRequestIdBytes));
}

void ValidateEventFilter(const v1::EventFilter& filter) {
  const Checker checker("events");
  checker.Entries("groups", filter.groups_size(), physics::kMaxGroups);
  for (const std::string& group : filter.groups()) checker.Name("groups", group);
  checker.Number("min_impulse", filter.min_impulse(), 0, kMaxImpulse);
}

void ValidateFrameRate(double rate) {
  if (rate != 0) Checker().Number("max_rate", rate, kMinFrameRate, kMaxFrameRate);
}

}  // namespace carom::session
