// Plans the commands on what the Setting describes: parameters, pairs, colliders and emitters.
#pragma once

#include "server/core/commands/plan_draft.h"

namespace carom {

// Each adds one validated command to the draft, or throws a StatusError.
void PlanSetParameters(PlanDraft& draft, const v1::SetParameters& parameters, const Checker& checker);
std::uint32_t PlanAddCollider(PlanDraft& draft, const v1::Collider& collider, const Checker& checker);
std::uint32_t PlanChangeCollider(PlanDraft& draft, const v1::ChangeCollider& change, const Checker& checker);
std::uint32_t PlanDriveCollider(PlanDraft& draft, const v1::DriveCollider& drive, const Checker& checker);
std::uint32_t PlanRemoveCollider(PlanDraft& draft, const v1::ColliderRef& ref, const Checker& checker);
std::uint32_t PlanAddEmitter(PlanDraft& draft, v1::Emitter emitter, const Checker& checker);
std::uint32_t PlanRemoveEmitter(PlanDraft& draft, const v1::EmitterRef& ref, const Checker& checker);

// Throws a StatusError if the batch leaves anything that does not go with a period or a pair that it has set.
// `before` is the catalog that it starts from.
void CheckNewParameters(const PlanDraft& draft, const Catalog& before);
// Throws a StatusError if the collider is a part with no motor.
void RequireDrivable(const v1::Collider& collider, std::string_view field, const Checker& checker);

// Takes a collider with its defaults filled in. For a mesh whose shape is not built, it adds to `missing`
// and returns null. Throws a StatusError.
[[nodiscard]] geometry::ShapePtr FindShape(const v1::Collider& collider, MeshLibrary& meshes,
                                           std::vector<ShapeOrder>& missing, const Checker& checker);

}  // namespace carom
