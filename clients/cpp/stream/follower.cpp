#include "clients/cpp/follower.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <thread>
#include <utility>

#include "clients/cpp/playback_clock.h"
#include "clients/cpp/replica/assembled_frame.h"
#include "clients/cpp/replica/mirror.h"
#include "clients/cpp/stream/reconnection.h"
#include "clients/cpp/stream/uplink.h"

namespace carom::client {
namespace {

v1::FollowRequest FollowRequestFor(const std::string& session, const FollowOptions& options) {
  v1::FollowRequest request;
  request.set_session(session);
  request.set_max_rate(options.max_rate);
  if (options.events) *request.mutable_events() = *options.events;
  if (options.view) *request.mutable_view() = *options.view;
  if (options.resume) *request.mutable_resume() = *options.resume;
  request.set_key(options.key);
  request.set_movable(options.movable);
  request.set_quiet_at_rest(options.quiet_at_rest);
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

class Follower::Impl {
 public:
  Impl(Connection connection, const std::string& session, const FollowOptions& options, InputSource* inputs)
      : connection_(std::move(connection)),
        request_(FollowRequestFor(session, options)),
        wait_for_session_(options.wait_for_session),
        tap_(options.tap),
        inputs_(inputs),
        uplink_(connection_, request_.credits(), inputs),
        taken_cursor_(options.resume),
        thread_([this](const std::stop_token& stop) { Run(stop); }) {}

 private:
  friend class Follower;

  void Run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::shared_ptr<const v1::Ticket> moved_before = moved_;
      const Error end = FollowOnce(stop);
      if (inputs_ != nullptr) inputs_->OnDisconnect();
      if (moved_ != moved_before) {
        MoveTo(*moved_);
        continue;
      }
      if (end.code() == StatusCode::kUnavailable && !stop.stop_requested()) connection_.AbandonSocket();
      std::unique_lock lock(mutex_);
      OnStreamEnd(end);
      changed_.notify_all();
      if (status_.finished()) return;
      changed_.wait_for(lock, stop, backoff_, [] { return false; });
      backoff_ = std::min(2 * backoff_, kMaxBackoff);
    }
  }

  // Returns why the stream ended.
  Error FollowOnce(const std::stop_token& stop) {
    std::stop_source attempt;
    const std::stop_callback forward(stop, [&] { attempt.request_stop(); });
    // The first keyframe of a large session may take long. Only a follower with frames or a place to lose
    // gains by giving up on it.
    const bool watch_for_silence = status_.frames > 0 || !request_.key().empty();
    uplink_.Open(attempt, watch_for_silence ? silence_timeout_ : Uplink::kForever);
    frames_on_stream_ = 0;
    AssembledFrame frame;
    const auto on_message = [&](const v1::Frame& message) {
      uplink_.OnMessage();
      if (attempt.stop_requested()) return;
      if (message.has_moved()) {
        moved_ = std::make_shared<const v1::Ticket>(message.moved());
        attempt.request_stop();
        return;
      }
      frame.Add(message);
      if (tap_) tap_(message);
      if (!message.more()) OnFrame(frame);
      uplink_.AwaitNext(SilenceTimeout());
    };
    try {
      const v1::FollowRequest first = FirstRequest();
      connection_.Follow(first, on_message, std::bind_front(&Uplink::Next, &uplink_), attempt.get_token());
      if (!attempt.stop_requested() || stop.stop_requested())
        return {StatusCode::kUnavailable, "the server at " + connection_.address() + " closed the stream"};
      silence_timeout_ = std::min(2 * silence_timeout_, kMaxSilenceTimeout);
      return {StatusCode::kUnavailable, "the server at " + connection_.address() + " has gone silent"};
    } catch (const Error& error) {
      return error;
    } catch (const codec::DecodeError& error) {
      return {StatusCode::kDataLoss, error.what()};
    }
  }

  void MoveTo(const v1::Ticket& ticket) {
    request_.set_session(ticket.session());
    request_.set_key(ticket.key());
    request_.clear_resume();
    silence_timeout_ = kInitialSilenceTimeout;
    if (inputs_ != nullptr) inputs_->OnMoved(ticket);
    const std::scoped_lock lock(mutex_);
    cursor_.reset();
    taken_cursor_.reset();
  }

  [[nodiscard]] v1::FollowRequest FirstRequest() const {
    v1::FollowRequest request = request_;
    if (cursor_) *request.mutable_resume() = *cursor_;
    if (inputs_ != nullptr) inputs_->FillFirstRequest(request);
    return request;
  }

  [[nodiscard]] Uplink::Seconds SilenceTimeout() const {
    if (pace_.paused || status_.frames == 0) return Uplink::kForever;
    return silence_timeout_ + SilenceGrace(pace_);
  }

  void OnFrame(AssembledFrame& frame) {
    const auto now = std::chrono::steady_clock::now();
    {
      const std::scoped_lock lock(mutex_);
      Commit(frame);
    }
    if (inputs_ != nullptr) inputs_->Observe(frame, status_.info.tick_rate(), pace_, now);
    changed_.notify_all();
    frame.Clear();
    if (++frames_on_stream_ == kFramesToResetTimeout) silence_timeout_ = kInitialSilenceTimeout;
  }

  void OnStreamEnd(const Error& end) {
    const bool has_been_live = status_.frames > 0;
    const bool missing = end.code() == StatusCode::kNotFound;
    // The broken stream may count against a quota until the server notices that it is gone.
    const bool over_quota = end.code() == StatusCode::kResourceExhausted && has_been_live;
    if (IsTransient(end.code()) || over_quota || (missing && wait_for_session_)) {
      status_.state = has_been_live ? FollowState::kReconnecting : FollowState::kConnecting;
    } else {
      status_.state = missing && has_been_live ? FollowState::kEnded : FollowState::kRefused;
    }
    status_.code = end.code();
    status_.message = end.what();
  }

  // Only whole frames count: the events of one that is cut off come again after the cursor.
  void QueueEvents(AssembledFrame& frame) {
    status_.events_dropped += frame.events_dropped;
    if (frame.events_gap) ++status_.event_gaps;
    for (v1::Event& event : frame.events) {
      if (events_.size() == kMaxQueuedEvents) {
        events_.pop_front();
        ++status_.events_dropped;
      }
      events_.push_back(std::move(event));
    }
    if (frame.cursor) cursor_ = frame.cursor;
    if (events_.empty() && cursor_) taken_cursor_ = cursor_;
  }

  void QueueFailures(AssembledFrame& frame) {
    status_.failed_batch_count += frame.failed_batch_count;
    for (v1::FailedBatch& batch : frame.failed_batches) {
      if (failed_batches_.size() == kMaxQueuedFailures) failed_batches_.pop_front();
      failed_batches_.push_back(std::move(batch));
    }
  }

  void Commit(AssembledFrame& frame) {
    const FrameHeader& header = *frame.header;
    const std::uint64_t tick_before = status_.info.tick();
    mirror_.Apply(frame, frames_on_stream_ == 0, status_);
    status_.moved = moved_;
    Count(frame, header.keyframe ? 0 : header.tick - tick_before);
    QueueEvents(frame);
    QueueFailures(frame);

    pace_ = PaceOf(status_.info, request_.max_rate());
    if (header.keyframe) {
      clock_.Reset(header.tick, pace_, std::chrono::steady_clock::now());
    } else {
      clock_.Observe(header.tick, pace_, std::chrono::steady_clock::now());
    }

    if (status_.state == FollowState::kReconnecting) ++status_.reconnects;
    status_.state = FollowState::kLive;
    status_.code = StatusCode::kOk;
    status_.message.clear();
    backoff_ = kInitialBackoff;
  }

  void Count(const AssembledFrame& frame, std::uint64_t ticks) {
    ++status_.frames;
    status_.bytes += frame.bytes;
    status_.updates += frame.changes.updates.size();
    status_.particle_ticks += ticks * status_.info.particle_count();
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
  v1::FollowRequest request_;  // Only the stream's thread uses it.
  const bool wait_for_session_;
  const std::function<void(const v1::Frame&)> tap_;
  InputSource* const inputs_;  // May be null.
  Uplink uplink_;

  // Only the stream's thread uses the next five.
  std::chrono::milliseconds backoff_ = kInitialBackoff;
  std::chrono::seconds silence_timeout_ = kInitialSilenceTimeout;
  std::uint64_t frames_on_stream_ = 0;
  Pace pace_;
  std::shared_ptr<const v1::Ticket> moved_;

  std::mutex
      mutex_;  // Guards the rest. Only the thread changes the status, so it reads that without the lock.
  std::condition_variable_any changed_;
  FollowStatus status_;
  Mirror mirror_;
  PlaybackClock clock_;
  std::deque<v1::Event> events_;
  std::deque<v1::FailedBatch> failed_batches_;
  std::optional<v1::EventCursor> cursor_;        // Just after the events received.
  std::optional<v1::EventCursor> taken_cursor_;  // Just after those that TakeEvents has returned.

  std::jthread thread_;  // Last, so that it starts after the rest and ends before.
};

Follower::Follower(const Connection& connection, const std::string& session, const FollowOptions& options)
    : Follower(connection, session, options, nullptr) {}

Follower::Follower(const Connection& connection, const std::string& session, const FollowOptions& options,
                   InputSource* inputs)
    : impl_(std::make_unique<Impl>(connection, session, options, inputs)) {}

Follower::~Follower() = default;

FollowStatus Follower::status() const {
  const std::scoped_lock lock(impl_->mutex_);
  return impl_->status_;
}

bool Follower::WaitUntil(const std::function<bool(const FollowStatus&)>& condition,
                         std::chrono::milliseconds timeout) const {
  std::unique_lock lock(impl_->mutex_);
  bool holds = false;
  impl_->changed_.wait_for(lock, timeout, [&] {
    holds = condition(impl_->status_);
    return holds || impl_->status_.finished();
  });
  return holds;
}

void Follower::SampleForDisplay(Snapshot& snapshot) {
  // Read before any wait for the lock, which would show as uneven motion.
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(impl_->mutex_);
  impl_->mirror_.Sample(impl_->clock_.Advance(now), snapshot);
}

void Follower::SampleLatest(Snapshot& snapshot) const {
  Sample(std::numeric_limits<double>::infinity(), snapshot);
}

void Follower::Sample(double tick, Snapshot& snapshot) const {
  const std::scoped_lock lock(impl_->mutex_);
  impl_->mirror_.Sample(tick, snapshot);
}

std::vector<v1::Event> Follower::TakeEvents() {
  std::deque<v1::Event> events;
  {
    const std::scoped_lock lock(impl_->mutex_);
    events.swap(impl_->events_);
    if (impl_->cursor_) impl_->taken_cursor_ = impl_->cursor_;
  }
  return {std::make_move_iterator(events.begin()), std::make_move_iterator(events.end())};
}

std::vector<v1::FailedBatch> Follower::TakeFailedBatches() {
  const std::scoped_lock lock(impl_->mutex_);
  std::vector<v1::FailedBatch> batches(impl_->failed_batches_.begin(), impl_->failed_batches_.end());
  impl_->failed_batches_.clear();
  return batches;
}

std::optional<v1::EventCursor> Follower::cursor() const {
  const std::scoped_lock lock(impl_->mutex_);
  return impl_->taken_cursor_;
}

void Follower::Wake() { impl_->uplink_.Wake(); }

}  // namespace carom::client
