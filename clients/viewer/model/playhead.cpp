#include "clients/viewer/model/playhead.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace carom::viewer {

void Playhead::Advance(double seconds) {
  if (paused_ || held_) return;
  position_ = std::min(position_ + seconds * speed_ * tick_rate_, length_);
  paused_ = at_end();
}

void Playhead::SetPaused(bool paused) {
  if (paused) position_ = std::ceil(position_);
  if (!paused && at_end()) JumpTo(0);
  paused_ = paused;
}

void Playhead::Step(int ticks) {
  paused_ = true;
  if (ticks < 0) return JumpTo(std::ceil(position_) + ticks);
  position_ = std::min(std::floor(position_) + ticks, length_);
}

void Playhead::JumpTo(double position) {
  const double before = std::exchange(position_, std::clamp(std::round(position), 0.0, length_));
  jumped_ = jumped_ || position_ != before;
}

void Playhead::SetSpeed(double speed) { speed_ = std::clamp(speed, kMinSpeed, kMaxSpeed); }

std::string Playhead::TimeAt(double position) const {
  const double hundredths = std::round(100 * position / tick_rate_);
  const double minutes = std::floor(hundredths / 6000);
  const double seconds = std::fmod(hundredths, 6000) / 100;
  if (minutes < 60) return fmt::format("{:.0f}:{:05.2f}", minutes, seconds);
  return fmt::format("{:.0f}:{:02.0f}:{:05.2f}", std::floor(minutes / 60), std::fmod(minutes, 60), seconds);
}

}  // namespace carom::viewer
