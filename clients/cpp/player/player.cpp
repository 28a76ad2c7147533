#include "clients/cpp/player.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "clients/cpp/player/input_queue.h"
#include "clients/cpp/player/predicted_view.h"
#include "clients/cpp/player/world_prediction.h"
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
        view_(queue_),
        world_(connection, world_mutex_, options.forecast && !ticket.member().seat().empty()),
        follower_(connection, ticket.session(), FollowOptionsFor(options, ticket), this) {}

  void Observe(const AssembledFrame& frame, double tick_rate, const Pace& pace, Time now) override {
    const std::scoped_lock world_lock(world_mutex_);
    world_.Receive(frame.exact);
    PassOnRequest();
    const std::scoped_lock lock(mutex_);
    queue_.Observe(frame, tick_rate, pace, now);
    if (tick_rate > 0) tick_rate_ = tick_rate;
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
    return exact_request_ ? Time() : queue_.NextSendTime();
  }

  void FillFirstRequest(v1::FollowRequest& request) override {
    const std::scoped_lock world_lock(world_mutex_);
    if (const std::optional<std::uint64_t> exact = world_.OpenStream()) request.set_exact(*exact);
    const std::scoped_lock lock(mutex_);
    exact_request_.reset();
  }

  void FillRequest(v1::FollowRequest& request, Time now) override {
    const std::scoped_lock lock(mutex_);
    queue_.FillRequest(request, now);
    if (const auto exact = std::exchange(exact_request_, std::nullopt)) request.set_exact(*exact);
  }

 private:
  friend class Player;

  // Calls use(ahead, pace) with the world's lock, once the world knows of every input so far.
  void UseWorld(Time now, const auto& use) {
    std::unique_lock world_lock(world_mutex_);
    std::unique_lock lock(mutex_);
    const std::vector<v1::Input> outstanding = queue_.Outstanding(now);
    const double ahead = queue_.TickAhead(now);
    const Pace pace = queue_.pace();
    lock.unlock();
    world_.Expect(outstanding);
    use(ahead, pace);
    const bool has_request = PassOnRequest();
    world_lock.unlock();
    if (has_request) follower_.Wake();
  }

  // Needs the world's lock. Returns whether there was a request to send.
  bool PassOnRequest() {
    const std::optional<std::uint64_t> request = world_.TakeRequest();
    const std::scoped_lock lock(mutex_);
    if (request) exact_request_ = request;
    return request.has_value();
  }

  // Guards the next four. It is locked after the uplink's lock or the world's, and before the follower's.
  mutable std::mutex mutex_;
  std::deque<v1::Ticket> tickets_;  // The last is the present one.
  InputQueue queue_;
  PredictedView view_;
  std::optional<std::uint64_t> exact_request_;

  // Guards the next two. It is a lock of its own, so that no input waits for the physics.
  mutable std::mutex world_mutex_;
  WorldPrediction world_;
  double tick_rate_ = 60;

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
  const std::scoped_lock world_lock(impl_->world_mutex_);
  const std::scoped_lock lock(impl_->mutex_);
  PlayerStatus status = impl_->queue_.status();
  impl_->world_.Describe(status);
  return status;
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
  {
    const std::scoped_lock lock(impl_->mutex_);
    impl_->view_.Show(snapshot, now);
  }
  impl_->UseWorld(now, [&](double ahead, const Pace& pace) {
    impl_->world_.Display(ahead, pace.paused ? 0 : pace.ticks_per_second, impl_->tick_rate_, now, snapshot);
  });
}

void Player::SampleAhead(Snapshot& snapshot) const {
  impl_->follower_.SampleLatest(snapshot);
  impl_->UseWorld(Clock::now(), [&](double ahead, const Pace& /*pace*/) {
    snapshot.tick = std::max(snapshot.tick, ahead);
    snapshot.time = snapshot.tick / impl_->tick_rate_;
    {
      const std::scoped_lock lock(impl_->mutex_);
      impl_->queue_.prediction().Sample(snapshot.tick, snapshot.colliders);
    }
    impl_->world_.Sample(snapshot.tick, impl_->tick_rate_, snapshot);
  });
}

std::optional<Preview> Player::PreviewStrike(const v1::StrikeIntent& strike,
                                             std::chrono::duration<double> limit) {
  std::optional<Preview> preview;
  impl_->UseWorld(Clock::now(), [&](double ahead, const Pace& /*pace*/) {
    preview = impl_->world_.PreviewStrike(strike, ahead, limit.count());
  });
  return preview;
}

}  // namespace carom::client
