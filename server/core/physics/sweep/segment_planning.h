// Chooses a particle's next segment. Each function starts a path where the ball is, and sweeps it to find
// where the segment ends.
#pragma once

#include "server/core/physics/sweep/swept_ball.h"

namespace carom::physics {

void PlanFlight(SweptBall& ball);

// Follows ResolveContacts: a slide or rest on the contacts that bear the ball, or flight if none does.
void PlanOnContacts(SweptBall& ball);

// For a segment that has ended with kRolling: goes on without a look for other contacts, if the roll is still
// steady.
[[nodiscard]] bool TryRollingOn(SweptBall& ball);

// A segment of no length, for the caller to go on from.
void PlanPause(SweptBall& ball);
// A stuck particle goes with its collider, on one chord a tick, until a fixed surface scrapes it off.
void PlanRide(SweptBall& ball);

}  // namespace carom::physics
