#include "server/broadcast/inputs.h"

#include <algorithm>
#include <utility>

#include "server/core/commands/game.h"
#include "server/core/prediction/rights.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate_seats.h"

namespace carom::server {
namespace {

constexpr InputQueue::Refusal kOverflow{"too many inputs were waiting", "that was too much at once"};
constexpr InputQueue::Refusal kTooEarly{"tick: is too far ahead", "that came too early"};
constexpr InputQueue::Refusal kTooLate{"tick: passed too long ago", "that reached the server too late"};
constexpr InputQueue::Refusal kReset{"the session was reset", "a new round has begun"};
constexpr InputQueue::Refusal kWaiting{"the session is waiting for players",
                                       "the match is waiting for players"};

}  // namespace

void InputQueue::Add(const v1::Input& input) {
  std::unique_lock lock(mutex_);
  if (input.sequence() <= last_sequence_) return;
  last_sequence_ = input.sequence();
  if (waiting_.size() == kMaxWaitingInputs) {
    dropped_ = {.sequence = waiting_.front().input.sequence(), .refusal = &kOverflow};
    waiting_.pop_front();
  }
  waiting_.push_back({input, is_session_waiting_});
  if (!std::exchange(may_session_rest_, false) && (!is_session_waiting_ || IsLasting(input.intent()))) return;
  const OutboxPtr stream = stream_.lock();
  lock.unlock();
  if (stream) stream->WakeSender();
}

std::vector<InputQueue::Due> InputQueue::SetWaiting(bool is_waiting) {
  const std::lock_guard lock(mutex_);
  is_session_waiting_ = is_waiting;
  const auto is_refused = [&](const Queued& queued) {
    return (is_waiting || queued.came_in_wait) && !IsLasting(queued.input.intent());
  };
  std::vector<Due> due;
  for (const Queued& queued : waiting_) {
    if (is_refused(queued)) due.push_back({.sequence = queued.input.sequence(), .refusal = &kWaiting});
  }
  std::erase_if(waiting_, is_refused);
  return due;
}

std::vector<InputQueue::Due> InputQueue::TakeDue(
    std::uint64_t now, double tick_rate, const std::function<double(const v1::Intent&)>& ticks_to_wait) {
  const std::lock_guard lock(mutex_);
  // Those behind one that waits use up their own time meanwhile, or a hasty player's queue would only grow.
  for (Queued& queued : waiting_) {
    if (!queued.due_since && queued.input.tick() <= now) queued.due_since = now;
  }
  std::vector<Due> due;
  if (dropped_) due.push_back(*std::exchange(dropped_, std::nullopt));
  for (; !waiting_.empty(); waiting_.pop_front()) {
    auto& [input, came_in_wait, due_since] = waiting_.front();
    const std::uint64_t tick = input.has_tick() ? input.tick() : now;
    const Refusal* refusal = nullptr;
    if (!due_since) {
      if (tick - now <= TicksIn(kMaxInputLeadSeconds, tick_rate)) break;
      refusal = &kTooEarly;
    } else if (!IsLasting(input.intent()) &&
               *due_since > tick + TicksIn(kMaxInputLatenessSeconds, tick_rate)) {
      // A late move still says where the player wants to be, but a late shot was aimed at another world.
      refusal = &kTooLate;
    } else if (const double wait = ticks_to_wait(input.intent());
               wait > 0 &&
               static_cast<double>(now - *due_since) + wait <= prediction::kMaxInputHoldSeconds * tick_rate) {
      break;
    }
    due.push_back({input.sequence(), now - std::min(tick, now), std::move(*input.mutable_intent()), refusal});
  }
  return due;
}

bool InputQueue::AllowRest() {
  const std::lock_guard lock(mutex_);
  return may_session_rest_ = waiting_.empty() && !dropped_;
}

void InputQueue::OnReset() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) return;
  dropped_ = {.sequence = waiting_.back().input.sequence(), .refusal = &kReset};
  waiting_.clear();
}

void InputQueue::Acknowledge(v1::InputAck ack, bool held) {
  const std::lock_guard lock(mutex_);
  if (ack.sequence() <= last_settled_) return;
  last_settled_ = ack.sequence();
  if (!held && delayed_.empty()) return Keep(std::move(ack));
  if (delayed_.size() == kMaxKeptAcks) {
    // The ack of a move is missed least, since a spawn's has the particle's id.
    const auto spare = std::ranges::find(delayed_, false, &Delayed::held);
    delayed_.erase(spare == delayed_.end() ? delayed_.begin() : spare);
  }
  delayed_.push_back({std::move(ack), held});
}

void InputQueue::Release(std::uint64_t sequence) {
  std::unique_lock lock(mutex_);
  for (; !delayed_.empty(); delayed_.pop_front()) {
    Delayed& next = delayed_.front();
    if (next.held && next.ack.sequence() > sequence) break;
    Keep(std::move(next.ack));
  }
  const OutboxPtr stream = stream_.lock();
  lock.unlock();
  if (stream) stream->WakeSender();
}

void InputQueue::set_stream(const OutboxPtr& stream) {
  const std::lock_guard lock(mutex_);
  stream_ = stream;
  // This stream may be the one that the session has waited for.
  is_session_waiting_ = false;
}

std::uint64_t InputQueue::last_settled() {
  const std::lock_guard lock(mutex_);
  return last_settled_;
}

bool InputQueue::HasAcksAfter(std::uint64_t sent) {
  const std::lock_guard lock(mutex_);
  return ack_count_ > sent;
}

void InputQueue::Keep(v1::InputAck ack) {
  if (acks_.size() == kMaxKeptAcks) acks_.pop_front();
  acks_.push_back(std::move(ack));
  ++ack_count_;
}

void InputQueue::AppendAcks(std::uint64_t& sent, google::protobuf::RepeatedPtrField<v1::InputAck>& acks) {
  const std::lock_guard lock(mutex_);
  const auto unsent = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(ack_count_ - sent, acks_.size()));
  acks.Add(acks_.end() - unsent, acks_.end());
  sent = ack_count_;
}

std::optional<v1::InputAck> InputQueue::LastAck() {
  const std::lock_guard lock(mutex_);
  if (!delayed_.empty()) return delayed_.back().ack;
  return acks_.empty() ? std::nullopt : std::optional(acks_.back());
}

void InputQueue::ResumeAfter(const v1::InputAck& ack) {
  const std::lock_guard lock(mutex_);
  if (ack.sequence() <= last_settled_) return;
  Keep(ack);
  last_sequence_ = last_settled_ = ack.sequence();
}

void Uplink::Receive(const v1::FollowRequest& request) {
  const Checker checker;
  if (!request.inputs().empty() && !inputs_) {
    checker.Refuse("inputs", "need the key to a seat", Code::kPermissionDenied);
  }
  checker.Entries("inputs", request.inputs_size(), kMaxWaitingInputs);
  for (int i = 0; i < request.inputs_size(); ++i) {
    const Checker at = checker.In("inputs", i);
    if (request.inputs(i).sequence() == 0) at.Refuse("sequence", "is needed, and counts from 1");
    CheckIntent(request.inputs(i).intent(), at.In("intent"));
  }
  // A stream that has lost its place may still have messages on their way.
  if (caller_->is_open()) {
    for (const v1::Input& input : request.inputs()) inputs_->Add(input);
  }
  if (request.ping() != 0) {
    const std::lock_guard lock(mutex_);
    ping_ = {request.ping(), clock_.Now()};
  }
  if (request.has_exact() && inputs_) {
    {
      const std::lock_guard lock(mutex_);
      exact_request_ = request.exact();
    }
    caller_->WakeSender();
  }
  caller_->Grant(request.credits());
}

std::optional<std::uint64_t> Uplink::TakeExactRequest() {
  const std::lock_guard lock(mutex_);
  return std::exchange(exact_request_, std::nullopt);
}

bool Uplink::has_exact_request() {
  const std::lock_guard lock(mutex_);
  return exact_request_.has_value();
}

std::optional<Uplink::Ping> Uplink::TakePing() {
  const std::lock_guard lock(mutex_);
  return std::exchange(ping_, std::nullopt);
}

}  // namespace carom::server
