// How often a session has ticked lately, and at what cost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "server/runtime/clock.h"

namespace carom::server {

class TickMeter {
 public:
  // Call it when the session starts or stops ticking.
  void Restart(TimePoint now) {
    window_start_ = now;
    window_ticks_ = 0;
    rate_ = 0;
  }

  // Counts time spent on the present tick.
  void AddWork(Seconds work) { work_ += work; }

  [[nodiscard]] Seconds work() const { return work_; }
  void CancelTick() { work_ = {}; }
  // Returns the time that the tick took.
  Seconds EndTick(TimePoint now) {
    // The longer a tick, the more of "lately" it makes up.
    const double weight =
        cost_ == Seconds(0) ? 1 : std::clamp(std::max(work_, cost_) / kWindow, kLeastWeight, 1.0);
    cost_ += (work_ - cost_) * weight;
    Count(1, now);
    return std::exchange(work_, Seconds(0));
  }
  // Counts ticks towards the rate alone.
  void Count(std::uint64_t ticks, TimePoint now) {
    window_ticks_ += ticks;
    if (const Seconds window = now - window_start_; window >= kWindow) {
      const double rate = static_cast<double>(window_ticks_) / window.count();
      Restart(now);
      rate_ = rate;
    }
  }

  // The rate and the cost allow for a very long tick that is still going on.
  [[nodiscard]] double rate() const { return work_ > kWindow ? std::min(rate_, 1 / work_.count()) : rate_; }
  [[nodiscard]] Seconds cost() const { return std::max(cost_, work_); }

 private:
  static constexpr Seconds kWindow{0.5};
  static constexpr double kLeastWeight = 0.05;

  TimePoint window_start_;
  std::uint64_t window_ticks_ = 0;
  double rate_ = 0;
  Seconds work_{0};
  Seconds cost_{0};
};

}  // namespace carom::server
