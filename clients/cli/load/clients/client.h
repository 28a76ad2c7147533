// One simulated viewer or player: what it does on its stream, and what it counts. It knows nothing of gRPC.
#pragma once

#include <deque>
#include <optional>
#include <random>
#include <string>

#include "carom/v1/lobby.pb.h"
#include "carom/v1/sessions.pb.h"
#include "carom/v1/streams.pb.h"
#include "clients/cli/load/clients/counts.h"
#include "clients/cpp/playback_clock.h"

namespace carom::cli::load {

// How a client reaches the server. No method waits.
class Transport {
 public:
  virtual ~Transport() = default;

  // Sends credits and inputs. Those that find a write under way go together in the next.
  virtual void Send(v1::FollowRequest request) = 0;
  // Calls Apply on a second connection, as a script would. A refusal fails the client, and a lost connection
  // breaks the stream.
  virtual void Apply(const v1::ApplyRequest& request) = 0;
  // Has OnWake called once, unless the stream breaks first.
  virtual void WakeAt(TimePoint time) = 0;
};

// What a player asks for, as on the page: every event, and no frames at rest.
[[nodiscard]] v1::FollowRequest FirstRequestFor(const v1::Ticket& ticket, double rate);

// The base class is a viewer that reads frames and returns credits, and decodes no particle.
class Client {
 public:
  // `index` tells the clients of a run apart, so that they do not all return credits at once.
  Client(v1::FollowRequest first_request, std::size_t index, Timings& timings);
  virtual ~Client() = default;

  // The first message of its next stream.
  [[nodiscard]] v1::FollowRequest FirstRequest() const;
  [[nodiscard]] const std::string& session() const { return first_request_.session(); }
  [[nodiscard]] client::Pace pace() const;

  // Receive and OnWake may throw to fail the client.
  void Receive(const v1::Frame& message, TimePoint now, Transport& transport);
  virtual void OnWake(TimePoint /*now*/, Transport& /*transport*/) {}

  enum class Break { kSilence, kLostConnection };
  // The client's stream has ended, and another will follow.
  void OnDisconnect(Break kind, const std::string& reason);
  // Why the latest attempt ended, while it has no frame from a new stream. Otherwise empty.
  [[nodiscard]] const std::string& break_reason() const { return break_reason_; }

  // Only the first reason is kept.
  void Fail(const std::string& reason);
  [[nodiscard]] const std::string& failure() const { return failure_; }

  [[nodiscard]] bool has_been_live() const { return last_.has_value(); }
  // Whether its present stream has brought a whole frame.
  [[nodiscard]] bool is_live() const { return has_been_live() && break_reason_.empty(); }
  // The latest SessionInfo that the stream brought.
  [[nodiscard]] const v1::SessionInfo& info() const { return info_; }

  // Forgets what it has counted.
  virtual void BeginMeasuring(TimePoint /*now*/) { counts_ = {}; }
  // Fails the client if its stream has gone silent.
  Counts EndMeasuring(TimePoint now);

 protected:
  // Sees each message. Those of a stream's first frame are seen while the client is not yet live.
  virtual void OnMessage(const v1::Frame& /*message*/, TimePoint /*now*/, Transport& /*transport*/) {}
  // The stream may have ended within a frame.
  virtual void OnBreak() {}

  // Sends an input, together with the credits that are owed. After a break, only the latest is sent again.
  void SendInput(v1::Intent intent, TimePoint now, Transport& transport);

  // Seconds from one frame to the next, if all is well.
  [[nodiscard]] double FrameInterval() const;
  // A random number, from a series of this client's own.
  [[nodiscard]] double Between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  [[nodiscard]] Counts& counts() { return counts_; }
  [[nodiscard]] Timings& timings() { return timings_; }

 private:
  struct FrameStamp {
    std::uint64_t epoch;
    std::uint64_t tick;
    std::uint64_t completed_unix_micros;
    TimePoint arrived;
  };

  void OnInfo(const v1::SessionInfo& info);
  void OnAck(const v1::InputAck& ack, TimePoint now);
  void EndFrame(const FrameStamp& stamp);

  v1::FollowRequest first_request_;
  Timings& timings_;
  std::minstd_rand random_;
  Counts counts_;
  std::string failure_;
  std::string break_reason_;
  v1::SessionInfo info_;
  std::optional<FrameStamp> begun_;  // Of a frame that has more messages to come.
  std::optional<FrameStamp> last_;
  std::optional<v1::EventCursor> cursor_;
  std::uint32_t owed_credits_ = 0;
  std::uint32_t credit_batch_;
  v1::Input latest_input_;
  std::deque<TimePoint> unacked_;  // When each input that lacks an ack was sent.
};

}  // namespace carom::cli::load
