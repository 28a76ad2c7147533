// Notices when a particle begins and ceases to touch sensors.
#pragma once

#include "server/physics/report.h"

namespace carom::physics {

// Follows `arc`, which the particle has flown from the time `start` for `duration`. Returns false if a
// sensor absorbed it on the way.
[[nodiscard]] bool Sense(const TickContext& context, Particle& particle, const geometry::Arc& arc,
                         double start, double duration, Report& report);

}  // namespace carom::physics
