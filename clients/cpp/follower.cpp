#include "clients/cpp/follower.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <thread>
#include <utility>

#include "clients/cpp/collider_tracks.h"
#include "clients/cpp/playback_clock.h"
#include "clients/cpp/replica.h"

namespace carom::client {
namespace {

using namespace std::chrono_literals;

// The pause before another attempt doubles from the first to the last.
constexpr std::chrono::milliseconds kFirstPause = 50ms;
constexpr std::chrono::milliseconds kLongestPause = 1s;

// gRPC's length prefix and the header of an HTTP/2 frame.
constexpr std::size_t kFramingBytes = 5 + 9;

// One frame, as far as its messages have come.
struct PartialFrame {
  std::optional<FrameHeader> header;
  codec::Changes changes;
  std::optional<v1::SessionInfo> info;
  std::shared_ptr<const v1::Setting> setting;
  std::shared_ptr<const std::vector<std::string>> groups;
  std::shared_ptr<const v1::Standing> standing;
  std::shared_ptr<const v1::Metadata> metadata;
  std::shared_ptr<const v1::Roster> roster;
  std::vector<v1::ColliderMotion> motions;
  std::vector<v1::SensorCount> sensors;
  std::chrono::microseconds completed{0};
  std::uint64_t bytes = 0;

  void Add(const v1::Frame& message) {
    if (!header) header = {message.epoch(), message.tick(), message.keyframe()};
    codec::Decode(message.particles(), changes);
    if (message.has_info()) info = message.info();
    if (message.has_setting()) setting = std::make_shared<const v1::Setting>(message.setting());
    if (message.has_standing()) standing = std::make_shared<const v1::Standing>(message.standing());
    if (message.has_metadata()) metadata = std::make_shared<const v1::Metadata>(message.metadata());
    if (message.has_roster()) roster = std::make_shared<const v1::Roster>(message.roster());
    if (!message.groups().empty()) {
      groups =
          std::make_shared<const std::vector<std::string>>(message.groups().begin(), message.groups().end());
    }
    motions.insert(motions.end(), message.motions().begin(), message.motions().end());
    sensors.insert(sensors.end(), message.sensors().begin(), message.sensors().end());
    if (message.completed_unix_micros() != 0)
      completed = std::chrono::microseconds(message.completed_unix_micros());
    bytes += message.ByteSizeLong() + kFramingBytes;
  }

  // Keeps the memory of the updates, but not as much as a keyframe took.
  void Clear() {
    codec::Changes kept = header && !header->keyframe ? std::move(changes) : codec::Changes();
    kept.Clear();
    *this = {.changes = std::move(kept)};
  }
};

Pace PaceOf(const v1::SessionInfo& info, double max_rate) {
  Pace pace{.paused = info.paused() || info.waiting()};
  const double asked = info.tick_rate() * info.time_scale();
  const double speed = info.overloaded() && info.measured_tick_rate() > 0 ? info.measured_tick_rate() : asked;
  if (std::isnormal(speed) && speed > 0) pace.ticks_per_second = speed;
  pace.frames_per_second = max_rate > 0 ? std::min(max_rate, pace.ticks_per_second) : pace.ticks_per_second;
  return pace;
}

// What gRPC reports when a connection or a proxy fails, as opposed to an answer from the server.
bool IsPassing(StatusCode code) {
  return code == StatusCode::kUnavailable || code == StatusCode::kDeadlineExceeded ||
         code == StatusCode::kInternal || code == StatusCode::kUnknown;
}

v1::FollowRequest RequestFor(const std::string& session, const FollowOptions& options) {
  v1::FollowRequest request;
  request.set_session(session);
  request.set_max_rate(options.max_rate);
  if (options.events) *request.mutable_events() = *options.events;
  if (options.view) *request.mutable_view() = *options.view;
  request.set_key(options.key);
  request.set_max_events(options.max_events);
  request.set_credits(std::max(options.window, 1U));
  return request;
}

}  // namespace

std::string_view NameOf(FollowState state) {
  switch (state) {
    case FollowState::kConnecting:
      return "connecting";
    case FollowState::kLive:
      return "live";
    case FollowState::kReconnecting:
      return "reconnecting";
    case FollowState::kEnded:
      return "ended";
    case FollowState::kRefused:
      break;
  }
  return "refused";
}

class Follower::Parts {
 public:
  Parts(Connection connection, const std::string& session, const FollowOptions& options)
      : connection_(std::move(connection)),
        request_(RequestFor(session, options)),
        wait_for_session_(options.wait_for_session),
        thread_([this](const std::stop_token& stop) { Run(stop); }) {}

 private:
  friend class Follower;

  void Run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Error end = FollowOnce(stop);
      std::unique_lock lock(mutex_);
      NoteEnd(end);
      changed_.notify_all();
      if (status_.finished()) return;
      changed_.wait_for(lock, stop, pause_, [] { return false; });
      pause_ = std::min(2 * pause_, kLongestPause);
    }
  }

  // Returns why the stream ended.
  Error FollowOnce(const std::stop_token& stop) {
    PartialFrame frame;
    std::uint32_t owed = 0;
    const auto on_message = [&](const v1::Frame& message) {
      frame.Add(message);
      {
        const std::scoped_lock lock(mutex_);
        QueueEvents(message);
        if (!message.more()) Commit(frame);
      }
      if (!message.more()) {
        changed_.notify_all();
        frame.Clear();
      }
      // Half the window stays in flight while the other half's credits travel.
      return ++owed >= request_.credits() / 2 ? std::exchange(owed, 0) : 0;
    };
    try {
      connection_.Follow(request_, on_message, stop);
      return {StatusCode::kUnavailable, "the server at " + connection_.address() + " closed the stream"};
    } catch (const Error& error) {
      return error;
    } catch (const codec::DecodeError& error) {
      return {StatusCode::kDataLoss, error.what()};
    }
  }

  void NoteEnd(const Error& end) {
    const bool has_been_live = status_.frames > 0;
    const bool missing = end.code() == StatusCode::kNotFound;
    if (IsPassing(end.code()) || (missing && wait_for_session_)) {
      status_.state = has_been_live ? FollowState::kReconnecting : FollowState::kConnecting;
    } else {
      status_.state = missing && has_been_live ? FollowState::kEnded : FollowState::kRefused;
    }
    status_.code = end.code();
    status_.message = end.what();
  }

  void QueueEvents(const v1::Frame& message) {
    status_.events_dropped += message.events_dropped();
    for (const v1::Event& event : message.events()) {
      if (events_.size() == kMaxQueuedEvents) {
        events_.pop_front();
        ++status_.events_dropped;
      }
      events_.push_back(event);
    }
  }

  void Commit(PartialFrame& frame) {
    const FrameHeader& header = *frame.header;
    const std::uint64_t tick_before = replica_.latest_tick();
    replica_.Apply(header, frame.changes);
    Count(frame, header.keyframe ? 0 : header.tick - tick_before);

    if (frame.info) status_.info = *std::move(frame.info);
    status_.info.set_epoch(header.epoch);
    status_.info.set_tick(header.tick);
    status_.info.set_particle_count(replica_.particle_count());
    if (header.keyframe) colliders_.Restart(status_.info.tick_rate());
    colliders_.Apply(header.tick, frame.setting, frame.motions);
    TakeSensorCounts(frame);
    if (frame.setting) status_.setting = std::move(frame.setting);
    if (frame.groups) status_.groups = std::move(frame.groups);
    if (frame.standing) status_.standing = std::move(frame.standing);
    if (frame.metadata) status_.metadata = std::move(frame.metadata);
    if (frame.roster) status_.roster = std::move(frame.roster);
    if (!status_.setting) status_.setting = std::make_shared<const v1::Setting>();
    if (!status_.groups) status_.groups = std::make_shared<const std::vector<std::string>>();

    const Pace pace = PaceOf(status_.info, request_.max_rate());
    if (header.keyframe) {
      clock_.Reset(header.tick, pace, std::chrono::steady_clock::now());
    } else {
      clock_.Observe(header.tick, pace, std::chrono::steady_clock::now());
    }

    if (status_.state == FollowState::kReconnecting) ++status_.reconnects;
    status_.state = FollowState::kLive;
    status_.code = StatusCode::kOk;
    status_.message.clear();
    pause_ = kFirstPause;
  }

  void TakeSensorCounts(const PartialFrame& frame) {
    const bool afresh = frame.header->keyframe || frame.setting;
    if (!afresh && frame.sensors.empty()) return;
    SensorCounts counts = afresh ? SensorCounts() : *status_.sensors;
    for (const v1::SensorCount& count : frame.sensors) counts[count.id()] = {count.entered(), count.inside()};
    status_.sensors = std::make_shared<const SensorCounts>(std::move(counts));
  }

  void Sample(double tick, Snapshot& snapshot) const {
    replica_.Sample(tick, snapshot);
    colliders_.Sample(snapshot.tick, snapshot.colliders);
  }

  void Count(const PartialFrame& frame, std::uint64_t ticks) {
    ++status_.frames;
    status_.bytes += frame.bytes;
    status_.updates += frame.changes.updates.size();
    status_.particle_ticks += ticks * replica_.particle_count();
    if (frame.header->keyframe) {
      ++status_.keyframes;
      status_.keyframe_bytes += frame.bytes;
    }
    if (ticks > 0 && frame.completed.count() > 0) {
      using Seconds = std::chrono::duration<double>;
      status_.lag = Seconds(std::chrono::system_clock::now().time_since_epoch()) - Seconds(frame.completed);
    }
  }

  const Connection connection_;
  const v1::FollowRequest request_;
  const bool wait_for_session_;
  std::chrono::milliseconds pause_ = kFirstPause;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable_any changed_;
  FollowStatus status_;
  Replica replica_;
  ColliderTracks colliders_;
  PlaybackClock clock_;
  std::deque<v1::Event> events_;

  std::jthread thread_;  // Last, so that it starts after the rest and ends before.
};

Follower::Follower(const Connection& connection, const std::string& session, const FollowOptions& options)
    : parts_(std::make_unique<Parts>(connection, session, options)) {}

Follower::~Follower() = default;

FollowStatus Follower::status() const {
  const std::scoped_lock lock(parts_->mutex_);
  return parts_->status_;
}

bool Follower::WaitUntil(const std::function<bool(const FollowStatus&)>& condition,
                         std::chrono::milliseconds timeout) const {
  std::unique_lock lock(parts_->mutex_);
  bool holds = false;
  parts_->changed_.wait_for(lock, timeout, [&] {
    holds = condition(parts_->status_);
    return holds || parts_->status_.finished();
  });
  return holds;
}

void Follower::SampleForDisplay(Snapshot& snapshot) {
  // Read before any wait for the lock, which would show as uneven motion.
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(parts_->mutex_);
  parts_->Sample(parts_->clock_.Advance(now), snapshot);
}

void Follower::SampleLatest(Snapshot& snapshot) const {
  Sample(std::numeric_limits<double>::infinity(), snapshot);
}

void Follower::Sample(double tick, Snapshot& snapshot) const {
  const std::scoped_lock lock(parts_->mutex_);
  parts_->Sample(tick, snapshot);
}

std::vector<v1::Event> Follower::TakeEvents() {
  std::deque<v1::Event> events;
  {
    const std::scoped_lock lock(parts_->mutex_);
    events.swap(parts_->events_);
  }
  return {std::make_move_iterator(events.begin()), std::make_move_iterator(events.end())};
}

}  // namespace carom::client
