// The requests that describe a session and change nothing.
#pragma once

#include <vector>

#include "carom/v1/sessions.pb.h"
#include "server/session/session_state.h"

namespace carom::server {

// The messages of GetState, of which there is at least one. Throws a StatusError if they do not fit.
[[nodiscard]] std::vector<Pages> StateReply(const Simulation& simulation, const v1::GetStateRequest& request,
                                            MemoryBudget& transit);

// Each answers `caller`, or throws a StatusError.
void ReplyWithState(const SessionState& state, const v1::GetStateRequest& request, Outbox& caller);
void ReplyWithDescription(SessionState& state, Outbox& caller);

}  // namespace carom::server
