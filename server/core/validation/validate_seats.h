// The checks on seats and on what their players do that need only the request.
// Each throws a StatusError that names the field.
#pragma once

#include "carom/v1/command.pb.h"
#include "server/core/validation/checker.h"

namespace carom {

struct Known;

void CheckSeats(const v1::Scene& scene, const Known& known);
void CheckIntent(const v1::Intent& intent, const Checker& checker);
void CheckChangeSeat(const v1::ChangeSeat& change, const Checker& checker);
void CheckSetPlayers(const v1::SetPlayers& players, const Checker& checker);

}  // namespace carom
