// Plans the commands on particles.
#pragma once

#include "server/core/commands/plan_draft.h"

namespace carom {

// Each adds one validated command to the draft, or throws a StatusError.
v1::CommandResult PlanSpawn(PlanDraft& draft, const v1::Spawn& spawn, const Checker& checker);
v1::CommandResult PlanSpawnBatch(PlanDraft& draft, const v1::SpawnBatch& batch, const Checker& checker);
v1::CommandResult PlanRemove(PlanDraft& draft, const v1::RemoveParticles& remove, const Checker& checker);
void PlanSetState(PlanDraft& draft, const v1::SetState& change, const Checker& checker);
void PlanChangeParticle(PlanDraft& draft, const v1::ChangeParticle& change, const Checker& checker);
void PlanApplyImpulse(PlanDraft& draft, const v1::ApplyImpulse& impulse, const Checker& checker);
void PlanHoldForce(PlanDraft& draft, const physics::HeldForce& held);

}  // namespace carom
