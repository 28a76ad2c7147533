// Follows a session's live stream on a thread of its own.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cpp/connection.h"
#include "clients/cpp/snapshot.h"

namespace carom::client {

// The most events that wait for TakeEvents. Past this, the oldest count as dropped.
inline constexpr std::size_t kMaxQueuedEvents = 100'000;
// The most failed batches that wait for TakeFailedBatches. Past this, the oldest are only counted.
inline constexpr std::size_t kMaxQueuedFailures = 1024;

struct FollowOptions {
  // The most frames a second. Zero: one for every tick.
  double max_rate = 0;
  // Which events to receive; none without it.
  std::optional<v1::EventFilter> events;
  // The most events in one frame. Zero: the server's limit.
  std::uint32_t max_events = 0;
  // How many messages may be on their way. It should cover two round trips.
  std::uint32_t window = 16;
  // Keeps trying while the session does not exist, instead of ending.
  bool wait_for_session = false;
  // Which particles to receive; all without it.
  std::optional<v1::View> view;
  // The key of a ticket, whose seat or spectator's place the stream then holds.
  std::string key;
  // With the key to a seat: while the match waits for players, the lobby may move this one to another that
  // waits too. The follower goes on there by itself: see FollowStatus::moved.
  bool movable = false;
  // Lets the session rest while nothing moves. Frames, and so the tick, then come only every few seconds.
  bool quiet_at_rest = false;
  // Another follower's cursor(), from which events go on.
  std::optional<v1::EventCursor> resume;
  // Sees each message before the follower applies it, on the stream's thread, and holds the stream up
  // meanwhile. It may throw only Error or codec::DecodeError, which break the stream.
  std::function<void(const v1::Frame&)> tap;
};

enum class FollowState : std::uint8_t {
  kConnecting,    // No frame has come yet.
  kLive,          // The replica follows the session.
  kReconnecting,  // The stream broke. The replica keeps its last frame.
  kEnded,         // The session is gone. This is final.
  kRefused,       // The server refused, or the stream is unreadable: see the code. This is final.
};

// In lower case, such as "live".
[[nodiscard]] std::string_view NameOf(FollowState state);

struct SensorCount {
  std::uint64_t entered = 0;  // In this epoch.
  std::uint64_t inside = 0;

  bool operator==(const SensorCount&) const = default;
};

// By the id of the sensor's collider.
using SensorCounts = std::map<std::uint32_t, SensorCount>;

struct FollowStatus {
  FollowState state = FollowState::kConnecting;
  // Why the stream is not live, once an attempt has failed.
  StatusCode code = StatusCode::kOk;
  std::string message;

  // As last sent, but with the epoch, tick and particle count of the latest frame.
  v1::SessionInfo info;
  // Null until the first frame. Each stays the same object until the server sends another.
  std::shared_ptr<const v1::Setting> setting;
  std::shared_ptr<const std::vector<std::string>> groups;
  std::shared_ptr<const SensorCounts> sensors;
  std::shared_ptr<const v1::Standing> standing;
  std::shared_ptr<const v1::Metadata> metadata;
  std::shared_ptr<const v1::Roster> roster;
  // The place to which the lobby last moved this player, from the first frame of that match on. Else null.
  std::shared_ptr<const v1::Ticket> moved;

  // Totals since the follower was made. Take differences for rates.
  std::uint64_t frames = 0;
  std::uint64_t keyframes = 0;
  std::uint64_t bytes = 0;           // Of messages, with the 14 bytes that gRPC and HTTP/2 put before each.
  std::uint64_t keyframe_bytes = 0;  // The part of `bytes` that was in keyframes.
  std::uint64_t updates = 0;         // Paths and removals.
  std::uint64_t particle_ticks = 0;  // Particles times ticks, over the frames that were not keyframes.
  std::uint64_t events_dropped = 0;
  std::uint64_t event_gaps = 0;  // Reconnections at which an unknown number of events went missing.
  std::uint64_t reconnects = 0;
  std::uint64_t failed_batch_count = 0;  // Scheduled batches that were not applied.

  // From the end of the latest tick on the server until the replica had it. It compares the two
  // machines' clocks, and only frames that advance the tick count.
  std::chrono::duration<double> lag{0};

  [[nodiscard]] bool finished() const {
    return state == FollowState::kEnded || state == FollowState::kRefused;
  }
};

class InputSource;

// Connects, returns credits and reconnects by itself until it is destroyed. Its methods are safe on any
// thread, never throw Error and, but for WaitUntil, never wait for the network.
class Follower {
 public:
  Follower(const Connection& connection, const std::string& session, const FollowOptions& options = {});
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower();

  [[nodiscard]] FollowStatus status() const;

  // Returns true once `condition` holds, and false if the time runs out or the stream finishes first.
  // The condition must not call this follower.
  bool WaitUntil(const std::function<bool(const FollowStatus&)>& condition,
                 std::chrono::milliseconds timeout) const;

  // What to draw now. It runs a frame or two behind the stream, so that motion is smooth at any frame
  // rate and balls are seen to touch what they hit. It comes to rest on the tick of a paused session.
  void SampleForDisplay(Snapshot& snapshot);
  // At the latest tick received, where every particle is within the session's precision.
  void SampleLatest(Snapshot& snapshot) const;
  // At any recent tick, whole or not: see Replica::Sample and ColliderTracks::Sample.
  void Sample(double tick, Snapshot& snapshot) const;

  // The events since the last call, in order. Show one when a snapshot's time has reached its time.
  [[nodiscard]] std::vector<v1::Event> TakeEvents();
  // The scheduled batches that have failed since the last call, as far as the server has named them.
  [[nodiscard]] std::vector<v1::FailedBatch> TakeFailedBatches();
  // Just after the events that have been taken, for FollowOptions::resume. Empty until the server has sent
  // one.
  [[nodiscard]] std::optional<v1::EventCursor> cursor() const;

 private:
  friend class Player;
  Follower(const Connection& connection, const std::string& session, const FollowOptions& options,
           InputSource* inputs);
  // Tells the stream that the InputSource has something new to send.
  void Wake();

  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace carom::client
