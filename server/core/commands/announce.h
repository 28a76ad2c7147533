// What a script has put off, as players' predictions get it.
#pragma once

#include <vector>

#include "server/core/commands/catalog.h"
#include "server/core/prediction/records.h"

namespace carom {

// No prediction reaches further.
inline constexpr double kAnnouncedSeconds = 1;

// The commands of the script's timers that are due within kAnnouncedSeconds, in their order.
[[nodiscard]] std::vector<prediction::TimedChange> AnnouncedChanges(const Catalog& catalog,
                                                                    const physics::World& world);

}  // namespace carom
