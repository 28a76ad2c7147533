// What a follower sends after its first message, and its watch for a link that has gone silent.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <limits>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "clients/cpp/connection.h"
#include "clients/cpp/playback_clock.h"
#include "clients/cpp/replica/assembled_frame.h"

namespace carom::client {

// Sends a player's inputs on a follower's stream. Its methods are called on the stream's two threads.
class InputSource {
 public:
  using Time = std::chrono::steady_clock::time_point;

  virtual ~InputSource() = default;

  // Called with each whole frame, once the follower has applied it.
  virtual void Observe(const AssembledFrame& frame, double tick_rate, const Pace& pace, Time now) = 0;
  // The stream has ended. Another may follow.
  virtual void OnDisconnect() = 0;
  // The lobby has moved the player to another match, which the next stream follows.
  virtual void OnMoved(const v1::Ticket& ticket) = 0;
  // When a message must next go out for the inputs' sake.
  [[nodiscard]] virtual Time NextSendTime() const = 0;
  // Adds to the first message of a stream.
  virtual void FillFirstRequest(v1::FollowRequest& request) = 0;
  // Adds the inputs and the ping that are ready to a message that is about to go.
  virtual void FillRequest(v1::FollowRequest& request, Time now) = 0;
};

// A message costs the server about the same whatever it holds, so credits wait for one that is going anyway,
// until half the window is owed. Safe on any thread.
class Uplink {
 public:
  using Seconds = std::chrono::duration<double>;
  static constexpr Seconds kForever{std::numeric_limits<double>::infinity()};

  // It sends the connection's token whenever that changes. `inputs` may be null.
  Uplink(Connection connection, std::uint32_t window, InputSource* inputs)
      : connection_(std::move(connection)), window_(window), inputs_(inputs) {}

  // Starts on a new stream, which it stops if no message comes within the timeout.
  void Open(std::stop_source stream, Seconds silence_timeout);
  // Call OnMessage before the work on each message, and AwaitNext after. That work does not count as silence.
  void OnMessage();
  void AwaitNext(Seconds silence_timeout);
  // Call it when InputSource::NextSendTime has changed.
  void Wake();

  // Waits for the next message to send. Returns nothing at a stop, or after a silence.
  [[nodiscard]] std::optional<v1::FollowRequest> Next(const std::stop_token& stop);

 private:
  [[nodiscard]] bool CreditsAreDue() const { return credits_owed_ > 0 && credits_owed_ >= window_ / 2; }
  [[nodiscard]] InputSource::Time NextInputTime() const {
    return inputs_ != nullptr ? inputs_->NextSendTime() : InputSource::Time::max();
  }

  const Connection connection_;
  const std::uint32_t window_;
  InputSource* const inputs_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable_any changed_;
  std::stop_source stream_;
  std::string token_;  // The latest that the stream has shown.
  std::uint32_t credits_owed_ = 0;
  Seconds silence_left_ = kForever;
  InputSource::Time counted_until_;
};

}  // namespace carom::client
