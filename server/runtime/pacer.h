// When a session's ticks are due. It reads no clock: the caller says what time it is.
#pragma once

#include <cstdint>

#include "server/runtime/clock.h"

namespace carom::server {

// Deadlines are counted from one origin, so neither late ticks nor rounding add up to a drift.
class Pacer {
 public:
  // A session catches up on this much lateness. Time lost beyond it stays lost: that is an overload.
  static constexpr std::chrono::milliseconds kMaxLag{250};
  // An overload counts as over after this long without losing time.
  static constexpr std::chrono::seconds kRecovery{1};

  // Starts paused.
  explicit Pacer(double tick_rate) : tick_rate_(tick_rate) {}

  void SetPaused(bool paused, TimePoint now);
  // Keeps the share of the present tick that has gone by.
  void SetTimeScale(double time_scale, TimePoint now);
  // Notes the time, and gives up any lateness beyond kMaxLag.
  void Observe(TimePoint now);
  // Moves on to the next deadline.
  void BeginTick() { ++ticks_; }
  // Moves past the deadlines that are due, but at most `most`. Returns how many.
  [[nodiscard]] std::uint64_t SkipDue(TimePoint now, std::uint64_t most);

  // When the next tick, or so many after it, should begin if the session is running.
  [[nodiscard]] TimePoint deadline(std::uint64_t later = 0) const;
  // With a fraction, and zero while paused.
  [[nodiscard]] double TicksUntilDeadline(TimePoint moment) const;
  [[nodiscard]] bool IsDue(TimePoint now) const { return !paused_ && deadline() <= now; }
  [[nodiscard]] bool paused() const { return paused_; }
  [[nodiscard]] double time_scale() const { return time_scale_; }
  [[nodiscard]] bool overloaded() const { return overloaded_; }

 private:
  void SetDeadline(TimePoint deadline);

  double tick_rate_;
  double time_scale_ = 1;
  bool paused_ = true;
  bool overloaded_ = false;
  TimePoint origin_;         // The deadline of some tick.
  std::uint64_t ticks_ = 0;  // How many have begun, from that one on.
  TimePoint last_loss_;
};

}  // namespace carom::server
