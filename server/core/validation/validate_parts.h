// The checks on a session's parts, wherever they come from: a scene, a command or a snapshot.
// Each throws a StatusError that names the field.
#pragma once

#include <string_view>

#include "carom/v1/command.pb.h"
#include "server/core/validation/checker.h"

namespace carom {

void CheckPosition(std::string_view field, const Numbers& value, const Checker& checker);
// Accepts any non-zero vector, or an empty list.
void CheckDirection(std::string_view field, const Numbers& value, const Checker& checker);
void CheckRotation(const Numbers& degrees, const Checker& checker);
void CheckColliderVelocities(const Numbers& velocity, const Numbers& angular_velocity,
                             const Checker& checker);

void CheckSpawn(const v1::Spawn& spawn, const Checker& checker);
void CheckSpawnBatch(const v1::SpawnBatch& batch, const Checker& checker);
void CheckChangeParticle(const v1::ChangeParticle& change, const Checker& checker);
void CheckEmitter(const v1::Emitter& emitter, const Checker& checker);
// A whole collider, or the changes to one.
void CheckColliderFields(const v1::Collider& collider, const Checker& checker);
void CheckNewCollider(const v1::Collider& collider, const Checker& checker);
// That the fields of a whole collider, each of which is valid, go together.
void CheckColliderAsWhole(const v1::Collider& collider, const Checker& checker);
// That a part could have these velocities.
void CheckAlongJoint(const v1::Collider& part, const Numbers& velocity, const Numbers& angular_velocity,
                     const Checker& checker);
// Leaves out the field `fields`, which a scene has under other paths.
void CheckParameters(const v1::SetParameters& parameters, const Checker& checker);
void CheckFields(const v1::Fields& fields, const Checker& checker);

}  // namespace carom
