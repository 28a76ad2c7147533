// A round, the script and the session's metadata, to and from a snapshot.
#pragma once

#include "carom/stored/snapshot.pb.h"
#include "server/core/commands/session_source.h"

namespace carom {

void StoreRound(const SimulationState& state, stored::World& world);
void StoreScript(const ScriptSlot& slot, stored::World& world);
// Both throw a StatusError at values that no session of this game could hold.
void LoadRound(const stored::World& world, const Game& game, SimulationState& state);
void LoadScript(const stored::World& world, const Game& game, ScriptSlot& slot);

}  // namespace carom
