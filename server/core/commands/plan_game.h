// Plans the commands of a game, but for its players' acts.
#pragma once

#include "server/core/commands/plan_draft.h"

namespace carom {

// Each adds one validated command to the draft, or throws a StatusError.
void PlanChangeCounter(PlanDraft& draft, const v1::ChangeCounter& change, const Checker& checker);
void PlanChangeSeat(PlanDraft& draft, const v1::ChangeSeat& change, const Checker& checker);
void PlanSetDisplay(PlanDraft& draft, const v1::SetDisplay& change);
void PlanSetScript(PlanDraft& draft, const v1::Script& script);
void PlanSetPlayers(PlanDraft& draft, const v1::SetPlayers& players, const Checker& checker);
void PlanScriptProgress(PlanDraft& draft, const v1::ScriptProgress& progress, const Checker& checker);
void PlanEndRound(PlanDraft& draft, const v1::EndRound& end, const Checker& checker);
void PlanSetMetadata(PlanDraft& draft, const v1::SetMetadata& change, const Checker& checker);

// Names the groups that seats may spawn. An input never adds a group then, so the event filters that are set
// up for its tick know of its particle.
void UseGroupsOfSeats(PlanDraft& draft);

}  // namespace carom
