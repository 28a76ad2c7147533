#include "server/session/rest.h"

#include <algorithm>

#include "server/core/base/long_work.h"

namespace carom::server {
namespace {

// A rest is considered after this long a stillness, in which viewers' trails fade, and taken only if it can
// last as long. That also keeps a session from going in and out between commands, and from looking at every
// particle in every tick.
constexpr double kLeastSeconds = 1;
// Lists of sessions and the store lag by no more than this.
constexpr std::chrono::seconds kWakeInterval{1};

}  // namespace

void Rest::CatchUp() {
  if (!is_resting()) return;
  const TimePoint now = clock_.Now();
  const physics::Tick ticks = run_state_.pacer().SkipDue(now, idle_ticks_);
  if (ticks == 0) return;
  idle_ticks_ -= ticks;
  simulation_.Skip(ticks);
  if (stored::Entry* entry = journal_buffer_.AddEntry()) entry->set_idle_ticks(ticks);
  run_state_.pacer().Observe(now);
  run_state_.meter().Count(ticks, now);
  broadcaster_.MarkSkipped();
}

void Rest::Review() {
  const physics::World& world = simulation_.world();
  const Pacer& pacer = run_state_.pacer();
  if (still_ticks_ > 0) {
    const double least = kLeastSeconds * world.tick_rate() * std::max(pacer.time_scale(), 1.0);
    if (static_cast<double>(still_ticks_) < least) return;
    still_ticks_ = 0;
    if (pacer.paused() || !broadcaster_.AllowsRest()) return;
    const LongWork long_work(world.slot_count());
    if (const physics::Tick idle = simulation_.CountIdleTicks(); static_cast<double>(idle) >= least)
      idle_ticks_ = idle;
  }
  if (is_resting() && (pacer.paused() || !broadcaster_.AllowsRest() || !seating_.AllowRest())) Disturb();
}

TimePoint Rest::NextWake(TimePoint now) const {
  const Pacer& pacer = run_state_.pacer();
  const TimePoint routine = now + kWakeInterval;
  const bool lasts = static_cast<double>(idle_ticks_) > -pacer.TicksUntilDeadline(routine);
  return lasts ? routine : pacer.deadline(idle_ticks_);
}

}  // namespace carom::server
