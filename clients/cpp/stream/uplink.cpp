#include "clients/cpp/stream/uplink.h"

#include <algorithm>
#include <utility>

namespace carom::client {
namespace {

using Clock = std::chrono::steady_clock;

// Silence is counted in steps of at most this. If this process was frozen, frames are waiting to be read, and
// the time that it lost says nothing about the link.
constexpr std::chrono::milliseconds kWatchInterval{250};

}  // namespace

void Uplink::Open(std::stop_source stream, Seconds silence_timeout) {
  const std::scoped_lock lock(mutex_);
  stream_ = std::move(stream);
  token_ = connection_.token();
  credits_owed_ = 0;
  silence_left_ = silence_timeout;
  counted_until_ = Clock::now();
}

void Uplink::OnMessage() {
  const std::scoped_lock lock(mutex_);
  silence_left_ = kForever;
}

void Uplink::AwaitNext(Seconds silence_timeout) {
  const std::scoped_lock lock(mutex_);
  ++credits_owed_;
  silence_left_ = silence_timeout;
  counted_until_ = Clock::now();
  if (CreditsAreDue() || inputs_ != nullptr) changed_.notify_one();
}

void Uplink::Wake() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_one();
}

std::optional<v1::FollowRequest> Uplink::Next(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Clock::time_point now = Clock::now();
    silence_left_ -= std::min<Seconds>(now - std::exchange(counted_until_, now), kWatchInterval);
    if (silence_left_.count() <= 0) {
      stream_.request_stop();
      break;
    }
    if (std::string token = connection_.token(); token != token_ && !token.empty()) {
      v1::FollowRequest request;
      request.set_token(token);
      token_ = std::move(token);
      return request;
    }
    const Clock::time_point due = NextInputTime();
    if (CreditsAreDue() || due <= now) {
      v1::FollowRequest request;
      if (inputs_ != nullptr) inputs_->FillRequest(request, now);
      if (!CreditsAreDue() && request.ByteSizeLong() == 0) continue;
      request.set_credits(std::exchange(credits_owed_, 0));
      return request;
    }
    changed_.wait_until(lock, stop, std::min(due, now + kWatchInterval),
                        [&] { return CreditsAreDue() || NextInputTime() < due; });
  }
  return std::nullopt;
}

}  // namespace carom::client
