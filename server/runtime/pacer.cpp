#include "server/runtime/pacer.h"

#include <algorithm>

namespace carom::server {

void Pacer::SetPaused(bool paused, TimePoint now) {
  if (paused == paused_) return;
  paused_ = paused;
  overloaded_ = false;
  SetDeadline(After(now, Seconds(1 / (tick_rate_ * time_scale_))));
}

void Pacer::SetTimeScale(double time_scale, TimePoint now) {
  if (time_scale == time_scale_) return;
  // Lateness is a debt of ticks, which a slower clock must not stretch into an overload.
  const Seconds remaining = paused_ ? Seconds(0) : Seconds(deadline() - now);
  SetDeadline(After(now, std::max(remaining, Seconds(0)) * (time_scale_ / time_scale)));
  time_scale_ = time_scale;
}

void Pacer::Observe(TimePoint now) {
  if (paused_) return;
  if (now - deadline() > kMaxLag) {
    SetDeadline(now - kMaxLag);
    last_loss_ = now;
    overloaded_ = true;
  } else if (now - last_loss_ > kRecovery) {
    overloaded_ = false;
  }
}

std::uint64_t Pacer::SkipDue(TimePoint now, std::uint64_t most) {
  if (!IsDue(now)) return 0;
  const std::uint64_t due = std::min(static_cast<std::uint64_t>(-TicksUntilDeadline(now)) + 1, most);
  ticks_ += due;
  return due;
}

TimePoint Pacer::deadline(std::uint64_t later) const {
  return After(origin_, Seconds(static_cast<double>(ticks_ + later) / (tick_rate_ * time_scale_)));
}

double Pacer::TicksUntilDeadline(TimePoint moment) const {
  return paused_ ? 0 : Seconds(deadline() - moment).count() * tick_rate_ * time_scale_;
}

void Pacer::SetDeadline(TimePoint deadline) {
  origin_ = deadline;
  ticks_ = 0;
}

}  // namespace carom::server
