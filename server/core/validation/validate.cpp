#include "server/core/validation/validate.h"

#include <fmt/format.h>

#include "proto/limits.h"
#include "server/core/physics/model/limits.h"
#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate_game.h"
#include "server/core/validation/validate_parts.h"
#include "server/core/validation/validate_seats.h"

namespace carom {
namespace {

using physics::kMaxSpeed;

void CheckRemove(const v1::RemoveParticles& remove, const Checker& checker) {
  if (int{!remove.ids().empty()} + int{!remove.group().empty()} + int{remove.all()} != 1) {
    checker.Refuse("", "needs exactly one of ids, group and all");
  }
  checker.Name("group", remove.group());
}

void CheckSetState(const v1::SetState& change, const Checker& checker) {
  CheckPosition("position", change.position(), checker);
  checker.Magnitude("velocity", change.velocity(), kMaxSpeed);
  checker.Magnitude("spin", change.spin(), physics::kMaxSpin);
}

void CheckRef(const auto& ref, std::string_view owner, const Checker& checker) {
  if (!ref.has_id() && ref.name().empty()) checker.Refuse("", fmt::format("needs {} id or name", owner));
  checker.Name("name", ref.name());
}

void CheckChange(const v1::ChangeCollider& change, const Checker& checker) {
  CheckRef(change.collider(), "a collider's", checker.In("collider"));
  const v1::Collider& changes = change.changes();
  for (const auto& [field, is_set] :
       {std::pair{"hollow", changes.hollow()}, {"sensor", changes.sensor()}, {"absorb", changes.absorb()}}) {
    if (is_set && changes.shape_case() == v1::Collider::SHAPE_NOT_SET) {
      checker.In("changes").Refuse(field, "can be changed only together with a shape");
    }
  }
  CheckColliderFields(changes, checker.In("changes"));
}

void CheckDrive(const v1::DriveCollider& drive, const Checker& checker) {
  CheckRef(drive.collider(), "a collider's", checker.In("collider"));
  CheckColliderVelocities(drive.velocity(), drive.angular_velocity(), checker);
  if (!drive.has_target()) return;
  if (!drive.velocity().empty() || !drive.angular_velocity().empty()) {
    checker.Refuse("", "needs either velocities or a target, not both");
  }
  const v1::Target& target = drive.target();
  const Checker at = checker.In("target");
  CheckPosition("position", target.position(), at);
  CheckRotation(target.rotation(), at);
  at.Number("seconds", target.seconds(), 0, physics::kMaxLifetime);
  at.Number("max_speed", target.max_speed(), 0, kMaxSpeed);
  at.Number("max_angular_speed", target.max_angular_speed(), 0, physics::kMaxColliderSpin);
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
      return CheckSetState(command.set_state(), checker);
    case v1::Command::kChangeParticle:
      return CheckChangeParticle(command.change_particle(), checker);
    case v1::Command::kImpulse:
      CheckPosition("offset", command.impulse().offset(), checker);
      return checker.Magnitude("impulse", command.impulse().impulse(), kMaxImpulse);
    case v1::Command::kSetParameters:
      CheckParameters(command.set_parameters(), checker);
      return CheckFields(command.set_parameters().fields(), checker.In("fields"));
    case v1::Command::kAddCollider:
      return CheckNewCollider(command.add_collider(), checker);
    case v1::Command::kChangeCollider:
      return CheckChange(command.change_collider(), checker);
    case v1::Command::kRemoveCollider:
      return CheckRef(command.remove_collider(), "a collider's", checker);
    case v1::Command::kDriveCollider:
      return CheckDrive(command.drive_collider(), checker);
    case v1::Command::kAddEmitter:
      return CheckEmitter(command.add_emitter(), checker);
    case v1::Command::kRemoveEmitter:
      return CheckRef(command.remove_emitter(), "an emitter's", checker);
    case v1::Command::kReset:
      if (!command.reset().snapshot().empty())
        checker.Refuse("snapshot", "is only for the resets of StepMany");
      return;
    case v1::Command::kSetClock:
      if (!command.set_clock().has_time_scale()) return;
      return checker.Number("time_scale", command.set_clock().time_scale(), kMinTimeScale, kMaxTimeScale);
    case v1::Command::kAct:
      checker.Name("seat", command.act().seat());
      return CheckIntent(command.act().intent(), checker.In("intent"));
    case v1::Command::kChangeCounter:
      return CheckChangeCounter(command.change_counter(), checker);
    case v1::Command::kSetMetadata:
      return CheckMetadata("entries", command.set_metadata().entries(), checker);
    case v1::Command::kEndRound:
      return CheckEndRound(command.end_round(), checker);
    case v1::Command::kChangeSeat:
      return CheckChangeSeat(command.change_seat(), checker);
    case v1::Command::kSetDisplay:
      return CheckSetDisplay(command.set_display(), checker);
    case v1::Command::kSetScript:
      return CheckScript(command.set_script(), checker);
    case v1::Command::kSetPlayers:
      return CheckSetPlayers(command.set_players(), checker);
    case v1::Command::kSetForce:
      checker.Name("group", command.set_force().group());
      checker.Magnitude("force", command.set_force().force(), physics::kMaxForce);
      return checker.Magnitude("torque", command.set_force().torque(), physics::kMaxForce);
    case v1::Command::kScriptProgress:
      checker.Refuse("", "is only for a session's own journal");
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
  checker.Entries("emitters", scene.emitters_size(), physics::kMaxEmitters);
  CheckCamera(scene.camera(), checker.In("camera"));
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

void ValidateEventFilter(const v1::EventFilter& filter, const Checker& checker) {
  checker.Entries("types", filter.types_size(), physics::kMaxGroups);
  for (const int type : filter.types()) {
    if (type != v1::Event::TYPE_UNSPECIFIED && v1::Event::Type_IsValid(type)) continue;
    checker.Refuse("types", fmt::format("{} is no type of event, such as IMPACT or JOINED", type));
  }
  checker.Entries("groups", filter.groups_size(), physics::kMaxGroups);
  for (const std::string& group : filter.groups()) checker.Name("groups", group);
  checker.Number("min_impulse", filter.min_impulse(), 0, kMaxImpulse);
}

void ValidateIdleTimeout(double seconds) {
  if (seconds != 0) Checker().Number("idle_timeout", seconds, kMinWaitSeconds, kMaxIdleSeconds);
}

void ValidateFrameRate(double rate) {
  if (rate != 0) Checker().Number("max_rate", rate, kMinFrameRate, kMaxFrameRate);
}

void ValidateTimedCommand(const v1::Command& command, const Checker& checker) {
  if (!command.has_drive_collider() && !command.has_set_force() && !command.has_impulse())
    checker.Refuse("",
                   "a timer can hold only drive_collider, set_force or impulse; apply any other in on_timer");
  ValidateCommand(command, checker);
}

}  // namespace carom
