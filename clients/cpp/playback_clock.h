// Chooses which instant of a session to draw.
#pragma once

#include <chrono>
#include <cstdint>

namespace carom::client {

// How fast a session's ticks go by in real time.
struct Pace {
  double ticks_per_second = 60;
  double frames_per_second = 60;  // What the stream should deliver.
  bool paused = false;
  bool resting = false;  // Its ticks go by, but few frames come.
};

// Frames come unevenly, and out of step with the display. This clock runs steadily, just far enough
// behind them that the next has come before it is needed, and corrects itself by changing speed. It
// never runs backwards or passes the latest tick, and jumps only when it has fallen far behind.
class PlaybackClock {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Starts over at a keyframe.
  void Reset(std::uint64_t tick, const Pace& pace, Time now);
  // Notes a later frame.
  void Observe(std::uint64_t tick, const Pace& pace, Time now);

  // The tick to draw at `now`, with its fraction.
  [[nodiscard]] double Advance(Time now);

 private:
  // How many seconds it runs behind the frames.
  [[nodiscard]] double Delay() const;

  Pace pace_;
  double latest_ = 0;
  Time latest_arrival_;
  double longest_wait_ = 0;  // The longest recent wait between two frames, in seconds.
  double shown_ = 0;
  Time shown_at_;
};

}  // namespace carom::client
