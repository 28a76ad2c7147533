#include "clients/cpp/player.h"

#include <deque>
#include <mutex>

#include "clients/cpp/player/input_queue.h"
#include "clients/cpp/player/predicted_view.h"
#include "clients/cpp/stream/uplink.h"

namespace carom::client {
namespace {

using Clock = std::chrono::steady_clock;

FollowOptions FollowOptionsFor(const PlayerOptions& player, const v1::Ticket& ticket) {
  FollowOptions options = player.follow;
  options.key = ticket.key();
  options.movable = player.movable && !ticket.member().seat().empty();
  return options;
}

// The server ignores the numbers that an earlier player with the same ticket has used, in any process.
std::uint64_t FirstSequence() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

}  // namespace

class Player::Impl : public InputSource {
 public:
  Impl(const Connection& connection, const v1::Ticket& ticket, const PlayerOptions& options)
      : tickets_{ticket},
        queue_(ticket.member().seat(), options.input_rate, FirstSequence()),
        view_(
            queue_, [this](double tick, Snapshot& snapshot) { follower_.Sample(tick, snapshot); },
            options.forecast),
        follower_(connection, ticket.session(), FollowOptionsFor(options, ticket), this) {}

  void Observe(const AssembledFrame& frame, double tick_rate, const Pace& pace, Time now) override {
    const std::scoped_lock lock(mutex_);
    queue_.Observe(frame, tick_rate, pace, now);
    view_.Observe(frame, tick_rate, pace);
  }

  void OnDisconnect() override {
    const std::scoped_lock lock(mutex_);
    queue_.OnDisconnect();
  }

  void OnMoved(const v1::Ticket& ticket) override {
    const std::scoped_lock lock(mutex_);
    tickets_.push_back(ticket);
    queue_.ChangeSeat(ticket.member().seat());
  }

  [[nodiscard]] Time NextSendTime() const override {
    const std::scoped_lock lock(mutex_);
    return queue_.NextSendTime();
  }

  void FillRequest(v1::FollowRequest& request, Time now) override {
    const std::scoped_lock lock(mutex_);
    queue_.FillRequest(request, now);
  }

 private:
  friend class Player;

  // Guards the rest. It is locked after the uplink's lock, and before the follower's.
  mutable std::mutex mutex_;
  std::deque<v1::Ticket> tickets_;  // The last is the present one.
  InputQueue queue_;
  PredictedView view_;

  Follower follower_;  // Last, so that its threads start after the rest and end before.
};

Player::Player(const Connection& connection, const v1::Ticket& ticket, const PlayerOptions& options)
    : impl_(std::make_unique<Impl>(connection, ticket, options)) {}

Player::~Player() = default;

const v1::Ticket& Player::ticket() const {
  const std::scoped_lock lock(impl_->mutex_);
  return impl_->tickets_.back();
}

Follower& Player::follower() { return impl_->follower_; }

PlayerStatus Player::status() const {
  const std::scoped_lock lock(impl_->mutex_);
  return impl_->queue_.status();
}

void Player::Move(const v1::MoveIntent& move) {
  {
    const std::scoped_lock lock(impl_->mutex_);
    impl_->queue_.Move(move);
  }
  impl_->follower_.Wake();
}

void Player::Hold(const v1::Intent& intent) {
  {
    const std::scoped_lock lock(impl_->mutex_);
    impl_->queue_.Hold(intent, Clock::now());
  }
  impl_->follower_.Wake();
}

std::uint64_t Player::Send(const v1::Intent& intent) {
  std::unique_lock lock(impl_->mutex_);
  const std::uint64_t sequence = impl_->queue_.Send(intent, Clock::now());
  lock.unlock();
  impl_->follower_.Wake();
  return sequence;
}

std::vector<v1::InputAck> Player::TakeAcks() {
  const std::scoped_lock lock(impl_->mutex_);
  return impl_->queue_.TakeAcks();
}

void Player::SampleForDisplay(Snapshot& snapshot) {
  const Clock::time_point now = Clock::now();
  impl_->follower_.SampleForDisplay(snapshot);
  const std::scoped_lock lock(impl_->mutex_);
  impl_->view_.Show(snapshot, now);
}

void Player::SampleAhead(Snapshot& snapshot) const {
  const std::scoped_lock lock(impl_->mutex_);
  impl_->view_.SampleAhead(snapshot, Clock::now());
}

}  // namespace carom::client
