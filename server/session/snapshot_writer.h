// Lays out a copy of a session as a snapshot file.
#pragma once

#include <memory>
#include <vector>

#include "server/session/origin.h"
#include "server/session/outbox.h"

namespace carom::session {

// Returns runs of SaveSessionResponse. Meshes and particles are encoded only as they are sent. The copy must
// have progress. Throws a Refusal if the rest does not fit the budget.
[[nodiscard]] std::vector<Pages> WriteSnapshot(const std::shared_ptr<const Origin>& copy,
                                               Resources& resources);

}  // namespace carom::session
