// When a live stream counts as broken, and how soon it is opened again: for Follower and `carom load`.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>

#include "carom/v1/state.pb.h"
#include "clients/cpp/error.h"
#include "clients/cpp/playback_clock.h"
#include "proto/limits.h"

namespace carom::client {

// The wait before another attempt doubles, from the initial value up to the maximum.
inline constexpr std::chrono::milliseconds kInitialBackoff{50};
inline constexpr std::chrono::milliseconds kMaxBackoff{1000};

// A running session whose stream is silent for this long, and a few frames more, has lost its link. A shorter
// timeout mistakes a stall for a break; a longer one uses up a seat's grace period. The timeout doubles each
// time it runs out, since the cause may be a slow tick, which reconnecting does not cure.
inline constexpr std::chrono::seconds kInitialSilenceTimeout{3};
inline constexpr std::chrono::seconds kMaxSilenceTimeout{24};
inline constexpr double kSilenceGraceFrames = 3;
// After this many frames on one stream, the silence timeout returns to its initial value.
inline constexpr std::uint64_t kFramesToResetTimeout = 300;

[[nodiscard]] inline Pace PaceOf(const v1::SessionInfo& info, double max_rate) {
  Pace pace{.paused = info.paused() || info.waiting(), .resting = info.resting()};
  const double asked = info.tick_rate() * info.time_scale();
  const bool is_slow = info.overloaded() && !info.resting() && info.measured_tick_rate() > 0;
  const double speed = is_slow ? info.measured_tick_rate() : asked;
  if (std::isnormal(speed) && speed > 0) pace.ticks_per_second = speed;
  pace.frames_per_second = max_rate > 0 ? std::min(max_rate, pace.ticks_per_second) : pace.ticks_per_second;
  return pace;
}

// How long a healthy stream of a running session may be silent, beyond the silence timeout.
[[nodiscard]] inline std::chrono::duration<double> SilenceGrace(const Pace& pace) {
  return std::chrono::duration<double>(kSilenceGraceFrames / pace.frames_per_second +
                                       (pace.resting ? kRestingFrameSeconds : 0));
}

// Whether the code is one that gRPC reports when a connection or a proxy fails, as opposed to an answer from
// the server.
[[nodiscard]] inline bool IsTransient(StatusCode code) {
  return code == StatusCode::kUnavailable || code == StatusCode::kDeadlineExceeded ||
         code == StatusCode::kInternal || code == StatusCode::kUnknown;
}

}  // namespace carom::client
