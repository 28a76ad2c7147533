// Turns what a seat wants into what its rights allow.
#pragma once

#include "server/core/commands/plan_draft.h"

namespace carom {

// After the field's path, a refusal that a player can meet is in words for that player.
v1::CommandResult PlanAct(PlanDraft& draft, const v1::Act& act, const Checker& checker);

// The first tick at which the rate of its right lets the seat do this. Zero if that has no rate.
[[nodiscard]] physics::Tick ReadyTickOf(const v1::Act& act, const Game& game, const Catalog& catalog,
                                        const physics::World& world);

}  // namespace carom
