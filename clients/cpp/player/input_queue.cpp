#include "clients/cpp/player/input_queue.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "clients/cpp/rights.h"

namespace carom::client {
namespace {

using namespace std::chrono_literals;

// After kPingInterval a ping joins any message that goes; after kLongestPingInterval it gets its own.
constexpr auto kPingInterval = 100ms;
constexpr auto kLongestPingInterval = 500ms;
// The least time between two messages with inputs. With credits and pings, the total stays under the server's
// 200 a second.
constexpr auto kInputInterval = 8ms;
constexpr std::size_t kMaxInputsPerMessage = 32;
// Moves leave the rest of the queue to spawns and strikes.
constexpr std::size_t kMaxUnackedMoves = kMaxUnackedInputs / 2;
// A steady run of moves is sent this many ticks before it must be, as a thread wakes a little late.
constexpr double kSpareTicks = 0.5;
constexpr double kMinInputRate = 0.1;

std::uint64_t WholeTick(double tick) {
  return static_cast<std::uint64_t>(std::clamp(std::ceil(tick), 0.0, 0x1p63));
}

void KeepLatest(std::vector<v1::MoveIntent>& moves, const v1::MoveIntent& move) {
  std::erase_if(moves, [&](const v1::MoveIntent& pending) { return pending.collider() == move.collider(); });
  if (moves.size() == kMaxUnackedMoves) moves.erase(moves.begin());
  moves.push_back(move);
}

}  // namespace

InputQueue::InputQueue(const std::string& seat, double input_rate, std::uint64_t first_sequence)
    : seat_(seat),
      input_rate_(input_rate > 0 ? std::max(input_rate, kMinInputRate) : PlayerOptions().input_rate),
      first_sequence_(first_sequence),
      next_sequence_(first_sequence),
      prediction_(seat) {}

void InputQueue::Move(const v1::MoveIntent& move) {
  KeepLatest(pending_moves_, move);
  KeepLatest(latest_moves_, move);
}

void InputQueue::Hold(const v1::Intent& intent, Time now) {
  if (intent.has_steer()) steering_.Hold(intent);
  if (intent.has_drive()) drives_.Hold(intent);
  // A drive does not wait for the next message, or the end of a short tap would replace its start.
  if (CanDrive()) QueueHeld(drives_, now);
}

std::uint64_t InputQueue::Send(const v1::Intent& intent, Time now) {
  const std::uint64_t sequence = next_sequence_++;
  if (unacked_.size() >= kMaxUnackedInputs) {
    Refuse(sequence, std::to_string(kMaxUnackedInputs) + " inputs are already waiting for the server",
           "The server is not answering");
    return sequence;
  }
  v1::Input& input = unacked_.emplace_back();
  ++unsent_;
  input.set_sequence(sequence);
  // The tick is set even while the stream is down, so that the server can tell how stale the input is.
  if (!pace_.paused) input.set_tick(WholeTick(TickAhead(now)));
  *input.mutable_intent() = intent;
  if (intent.has_move() && may_move_) prediction_.Expect(input.tick(), intent.move());
  return sequence;
}

std::vector<v1::InputAck> InputQueue::TakeAcks() {
  std::vector<v1::InputAck> acks(acks_.begin(), acks_.end());
  acks_.clear();
  return acks;
}

PlayerStatus InputQueue::status() const {
  PlayerStatus status = status_;
  status.round_trip = clock_.round_trip();
  return status;
}

double InputQueue::TickAhead(Time now) const {
  return pace_.paused ? static_cast<double>(latest_) : clock_.At(now);
}

std::vector<v1::Input> InputQueue::Outstanding(Time now) const {
  std::vector<v1::Input> inputs(unacked_.begin(), unacked_.end());
  std::uint64_t sequence = next_sequence_;
  const auto add = [&](const std::vector<v1::Intent>& intents, Time due) {
    for (const v1::Intent& intent : intents) {
      v1::Input& input = inputs.emplace_back();
      input.set_sequence(sequence++);
      input.set_tick(WholeTick(TickAhead(std::max({now, due, last_inputs_ + kInputInterval}))));
      *input.mutable_intent() = intent;
    }
  };
  if (CanMove()) add(DueMoves(), next_move_);
  if (CanDrive()) add(drives_.ListDue(), now);
  if (CanSteer()) add(steering_.ListDue(), next_steer_);
  return inputs;
}

void InputQueue::Observe(const AssembledFrame& frame, double tick_rate, const Pace& pace, Time now) {
  const bool new_epoch = std::exchange(epoch_, frame.header->epoch) != frame.header->epoch;
  const double clock_before = TickAhead(now);
  latest_ = frame.header->tick;
  if (tick_rate > 0) tick_rate_ = tick_rate;
  for (const v1::InputAck& ack : frame.acks) OnAck(ack);
  Synchronise(frame, pace, now);
  if (new_epoch && live_) latest_moves_ = pending_moves_;
  if (new_epoch && !live_) RecoverFromRestart(clock_before, now);
  if (new_epoch || !live_) {
    steering_.Repeat();
    drives_.Repeat();
  }
  if (frame.standing) ReadRights(*frame.standing);
  live_ = true;

  if (frame.header->keyframe) {
    prediction_.Restart(tick_rate_);
    // The clock may have stood or started over since these moves were made, and ticks too far ahead would
    // hold up all later inputs.
    const std::uint64_t soonest = WholeTick(TickAhead(now));
    for (v1::Input& input : unacked_) {
      if (input.intent().has_move()) input.set_tick(std::min(input.tick(), soonest));
    }
  }
  prediction_.Observe(latest_, frame.setting, frame.motions);
  for (const v1::Input& input : unacked_) {
    if (input.intent().has_move() && may_move_) prediction_.Expect(input.tick(), input.intent().move());
  }
}

void InputQueue::ReadRights(const v1::Standing& standing) {
  round_over_ = standing.over();
  const bool could_move = std::exchange(may_move_, IsRightOn(standing, seat_, v1::Intent::kMove));
  may_steer_ = IsRightOn(standing, seat_, v1::Intent::kSteer);
  if (may_move_ && !could_move) pending_moves_ = latest_moves_;
  // The server lets go when a right is switched off. These then wait until it is on again.
  if (!may_move_) drives_.Repeat();
  if (!may_steer_) steering_.Repeat();
}

// The server may have restarted. Its clock has then stood while ours ran, and it may have lost inputs that it
// had acknowledged.
void InputQueue::RecoverFromRestart(double clock_before, Time now) {
  // Each input keeps its age, so that a stale shot is refused just as after any other break.
  const double shift = TickAhead(now) - clock_before;
  for (v1::Input& input : unacked_) {
    if (input.has_tick()) input.set_tick(WholeTick(static_cast<double>(input.tick()) + shift));
  }
  // Moves are sent again, since unlike a shot a move does no harm twice.
  pending_moves_ = latest_moves_;
}

void InputQueue::Synchronise(const AssembledFrame& frame, const Pace& pace, Time now) {
  const double time_scale = frame.info ? frame.info->time_scale() : time_scale_;
  // Few pongs correct the clock in a rest, and a device that has slept may have stopped it.
  const bool has_fallen_behind = pace_.resting && clock_.At(now) < static_cast<double>(latest_);
  if (frame.header->keyframe || pace.paused != pace_.paused || time_scale != time_scale_ ||
      has_fallen_behind) {
    clock_.Restart(latest_, pace.ticks_per_second, now);
    last_ping_ = next_move_ = {};
  }
  clock_.SetSpeed(pace.ticks_per_second, now);
  pace_ = pace;
  time_scale_ = time_scale;
  if (!frame.pong) return;
  const Time sent{Time::duration(frame.pong->ping())};
  if (sent > Time() && sent <= now)
    clock_.Observe(sent, frame.pong->arrived_at(), InputClock::Seconds(frame.pong->held()), now);
}

void InputQueue::OnAck(const v1::InputAck& ack) {
  // A stream's first frame repeats acks, which may even be those of an earlier player with this ticket.
  if (ack.sequence() < first_sequence_ || ack.sequence() <= last_acked_) return;
  last_acked_ = ack.sequence();
  const bool ours = ack.sequence() <= sent_up_to_;
  next_sequence_ = std::max(next_sequence_, ack.sequence() + 1);
  for (; !unacked_.empty() && unacked_.front().sequence() <= ack.sequence(); unacked_.pop_front()) {
    if (ours) {
      ++status_.acknowledged;
    } else {
      Refuse(unacked_.front().sequence(), "an earlier player with this ticket has used that sequence number",
             "That did not arrive: try again");
    }
  }
  unsent_ = std::min(unsent_, unacked_.size());
  if (ours) QueueAck(ack);
}

void InputQueue::QueueAck(const v1::InputAck& ack) {
  if (ack.ticks_late() > 0) ++status_.late;
  if (!ack.error().empty()) ++status_.refused;
  if (acks_.size() == kMaxQueuedAcks) acks_.pop_front();
  acks_.push_back(ack);
}

void InputQueue::Refuse(std::uint64_t sequence, const std::string& error, const std::string& reason) {
  v1::InputAck refusal;
  refusal.set_sequence(sequence);
  refusal.set_tick(latest_);
  refusal.set_error(error);
  refusal.set_reason(reason);
  QueueAck(refusal);
}

void InputQueue::OnDisconnect() {
  live_ = false;
  unsent_ = unacked_.size();
}

void InputQueue::ChangeSeat(const std::string& seat) {
  for (const v1::Input& input : unacked_)
    Refuse(input.sequence(), "the player was moved to another match", "You are in another match now");
  unacked_.clear();
  unsent_ = 0;
  pending_moves_.clear();
  latest_moves_.clear();
  steering_ = drives_ = {};
  seat_ = seat;
  prediction_ = Prediction(seat);
}

bool InputQueue::CanMove() const {
  return IsRunning() && may_move_ && !pending_moves_.empty() && unacked_.size() < kMaxUnackedMoves;
}

bool InputQueue::CanSteer() const {
  return IsRunning() && may_steer_ && !round_over_ && steering_.has_due() &&
         unacked_.size() < kMaxUnackedMoves;
}

bool InputQueue::CanDrive() const {
  return IsRunning() && may_move_ && !round_over_ && drives_.has_due() && unacked_.size() < kMaxUnackedMoves;
}

InputQueue::Time InputQueue::NextSendTime() const {
  Time inputs = Time::max();
  if (CanMove()) inputs = next_move_;
  if (CanSteer()) inputs = std::min(inputs, next_steer_);
  if (CanDrive() || (live_ && unsent_ > 0)) inputs = {};
  inputs = std::max(inputs, last_inputs_ + kInputInterval);
  return IsRunning() && !pace_.resting ? std::min(inputs, last_ping_ + kLongestPingInterval) : inputs;
}

void InputQueue::FillRequest(v1::FollowRequest& request, Time now) {
  if (live_ && now >= last_inputs_ + kInputInterval) {
    if (CanMove() && now >= next_move_) QueueMoves(now);
    if (CanDrive()) QueueHeld(drives_, now);
    if (CanSteer() && now >= next_steer_) {
      QueueHeld(steering_, now);
      next_steer_ = now + std::chrono::round<Time::duration>(InputClock::Seconds(1 / input_rate_));
    }
    for (std::size_t room = kMaxInputsPerMessage; unsent_ > 0 && room > 0; --unsent_, --room) {
      const v1::Input& input = unacked_[unacked_.size() - unsent_];
      *request.add_inputs() = input;
      if (input.sequence() > sent_up_to_) ++status_.sent;
      sent_up_to_ = std::max(sent_up_to_, input.sequence());
      last_inputs_ = now;
    }
  }
  if (IsRunning() && now >= last_ping_ + kPingInterval) {
    request.set_ping(now.time_since_epoch().count());
    last_ping_ = now;
  }
}

void InputQueue::QueueHeld(HeldIntents& held, Time now) {
  for (const v1::Intent& intent : held.TakeDue()) Send(intent, now);
}

// Moves are a whole number of ticks apart and each lasts until the next, so a pointer that moves steadily
// gives a steady speed.
double InputQueue::MoveStride() const {
  return std::max(std::ceil(pace_.ticks_per_second / input_rate_), 1.0);
}

std::vector<v1::Intent> InputQueue::DueMoves() const {
  std::vector<v1::Intent> moves;
  for (const v1::MoveIntent& pending : pending_moves_) {
    if (prediction_.IsRedundant(pending)) continue;
    v1::MoveIntent& move = *moves.emplace_back().mutable_move() = pending;
    move.set_seconds(MoveStride() / tick_rate_);
  }
  return moves;
}

void InputQueue::QueueMoves(Time now) {
  const std::vector<v1::Intent> moves = DueMoves();
  pending_moves_.clear();
  if (moves.empty()) return;
  for (const v1::Intent& move : moves) Send(move, now);
  const double ahead = TickAhead(now);
  const InputClock::Seconds wait((std::ceil(ahead) + MoveStride() - kSpareTicks - ahead) /
                                 pace_.ticks_per_second);
  next_move_ = now + std::chrono::round<Time::duration>(wait);
}

}  // namespace carom::client
