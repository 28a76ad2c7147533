#include "clients/cli/load/clients/player.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace carom::cli::load {
namespace {

// How long a lunge or a retreat lasts, in seconds.
constexpr double kShortestTurn = 0.25;
constexpr double kLongestTurn = 0.6;
// A player aims where the ball will be in this many seconds.
constexpr double kAnticipation = 0.1;
// Metres of noise in the aim, so that no two moves are alike and hits come off centre.
constexpr double kAimJitter = 0.03;

}  // namespace

Player::Player(const v1::Ticket& ticket, double rate, std::size_t index, Timings& timings)
    : Client(FirstRequestFor(ticket, rate), index, timings),
      seat_(ticket.member().seat()),
      interval_(1 / rate) {}

void Player::OnMessage(const v1::Frame& message, TimePoint now, Transport& transport) {
  if (message.has_setting()) FindHome(message.setting());
  if (message.keyframe()) ball_.reset();
  changes_.Clear();
  codec::Decode(message.particles(), changes_);
  if (changes_.rules) rules_ = *changes_.rules;
  for (const codec::Update& update : changes_.updates) {
    if (update.motion != codec::Motion::kRemoved) {
      ball_ = update;
      ball_arrived_ = now;
    } else if (ball_ && ball_->slot == update.slot) {
      ball_.reset();
    }
  }
  if (message.more()) return;

  ++counts().decoded_frames;
  if (is_live()) return;
  // Real players' clocks have nothing to do with each other's, or with the server's.
  next_move_ = After(now, Between(0, interval_));
  transport.WakeAt(next_move_);
}

void Player::OnWake(TimePoint now, Transport& transport) {
  v1::Intent intent;
  const codec::Vec3 aim = Aim(now);
  for (int axis = 0; axis < 3; ++axis)
    intent.mutable_move()->add_position(aim[axis] + Between(-kAimJitter, kAimJitter));
  intent.mutable_move()->set_seconds(interval_);
  SendInput(std::move(intent), now, transport);

  // Moves that a stall has cost are not made up for, so the report shows them as missing.
  while (next_move_ <= now) next_move_ = After(next_move_, interval_);
  transport.WakeAt(next_move_);
}

void Player::FindHome(const v1::Setting& setting) {
  const auto seat =
      std::ranges::find(setting.seats(), seat_, [](const v1::Seat& each) { return each.name(); });
  if (seat == setting.seats().end() || seat->colliders().empty()) {
    throw std::runtime_error("its seat has no collider to move");
  }
  for (const v1::PlacedCollider& placed : setting.colliders()) {
    const auto& position = placed.collider().position();
    if (placed.collider().name() == seat->colliders(0).name() && position.size() == 3) {
      home_ = {position[0], position[1], position[2]};
    }
  }
}

codec::Vec3 Player::Aim(TimePoint now) {
  if (now >= next_turn_) {
    lunging_ = !lunging_;
    next_turn_ = After(now, Between(kShortestTurn, kLongestTurn));
  }
  if (!lunging_ || !ball_) return home_;
  const codec::Trajectory path = codec::TrajectoryOf(*ball_, rules_);
  const double ticks = ball_->age + (Seconds(now - ball_arrived_).count() + kAnticipation) * rules_.tick_rate;
  return path.PositionAt(codec::WeightsAfter(ticks, 1 / rules_.tick_rate, path.drag));
}

}  // namespace carom::cli::load
