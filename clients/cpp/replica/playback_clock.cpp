#include "clients/cpp/playback_clock.h"

#include <algorithm>
#include <cmath>

namespace carom::client {
namespace {

// The delay is the longest recent wait between frames, and this much more. Less makes the clock catch
// up with the stream and stutter; more makes commands slow to show.
constexpr double kDelayFactor = 1.25;
constexpr double kDelayMarginSeconds = 0.01;

// A frame that is later than this is a stall, which no bearable delay would hide.
constexpr double kMaxLatenessSeconds = 0.2;
// How long a late frame keeps the delay up.
constexpr double kMemorySeconds = 3;

// How long a correction takes. Shorter passes the network's jitter on to the display.
constexpr double kCorrectionSeconds = 0.4;
// Further behind than this and its delay, the clock jumps.
constexpr double kJumpSeconds = 0.5;

double Seconds(PlaybackClock::Time::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace

void PlaybackClock::Reset(std::uint64_t tick, const Pace& pace, Time now) {
  pace_ = pace;
  latest_ = shown_ = static_cast<double>(tick);
  latest_arrival_ = shown_at_ = now;
  longest_wait_ = 0;
}

void PlaybackClock::Observe(std::uint64_t tick, const Pace& pace, Time now) {
  const bool advanced = static_cast<double>(tick) > latest_;
  const bool has_stood = pace_.paused || pace_.resting;
  if (advanced && !has_stood) {
    const double wait = Seconds(now - latest_arrival_);
    longest_wait_ = std::min(std::max(wait, longest_wait_ * std::exp(-wait / kMemorySeconds)),
                             1 / pace.frames_per_second + kMaxLatenessSeconds);
  }
  if (advanced || has_stood) latest_arrival_ = now;
  latest_ = static_cast<double>(tick);
  // There is nothing to show of a rest.
  if (pace_.resting) shown_ = std::max(shown_, latest_ - Delay() * pace.ticks_per_second);
  pace_ = pace;
}

double PlaybackClock::Delay() const {
  return kDelayFactor * std::max(longest_wait_, 1 / pace_.frames_per_second) + kDelayMarginSeconds;
}

double PlaybackClock::Advance(Time now) {
  const double elapsed = std::max(Seconds(now - shown_at_), 0.0);
  shown_at_ = std::max(now, shown_at_);

  const double speed = pace_.ticks_per_second;
  const double delay = Delay();
  const double goal =
      pace_.paused ? latest_ : std::min(latest_ + (Seconds(now - latest_arrival_) - delay) * speed, latest_);
  const double steady = shown_ + elapsed * speed;
  const bool far_behind = goal - steady > (kJumpSeconds + delay) * speed;
  const double corrected =
      far_behind ? goal : std::lerp(steady, goal, -std::expm1(-elapsed / kCorrectionSeconds));
  shown_ = std::min(std::max(corrected, shown_), latest_);
  return shown_;
}

}  // namespace carom::client
