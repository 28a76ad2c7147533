// Real time, as the server measures it.
#pragma once

#include <chrono>

namespace carom::session {

using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using Seconds = std::chrono::duration<double>;

}  // namespace carom::session
