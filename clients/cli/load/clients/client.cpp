#include "clients/cli/load/clients/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "clients/cpp/stream/reconnection.h"

namespace carom::cli::load {
namespace {

// As the library's Follower has them by default.
constexpr std::uint32_t kWindow = 16;
constexpr std::uint32_t kCreditBatch = kWindow / 2;

// The longest silence that does not fail a client, beyond the two frame intervals that are normal.
constexpr double kMaxSilenceSeconds = 10;

std::minstd_rand RandomFor(std::size_t index) {
  std::seed_seq seed{index};
  return std::minstd_rand(seed);
}

}  // namespace

v1::FollowRequest FirstRequestFor(const v1::Ticket& ticket, double rate) {
  v1::FollowRequest request;
  request.set_session(ticket.session());
  request.set_key(ticket.key());
  request.set_max_rate(rate);
  request.set_quiet_at_rest(true);
  request.mutable_events();
  return request;
}

Client::Client(v1::FollowRequest first_request, std::size_t index, Timings& timings)
    : first_request_(std::move(first_request)),
      timings_(timings),
      random_(RandomFor(index)),
      credit_batch_(1 + index % kCreditBatch) {
  first_request_.set_credits(kWindow);
}

v1::FollowRequest Client::FirstRequest() const {
  v1::FollowRequest request = first_request_;
  if (cursor_) *request.mutable_resume() = *cursor_;
  // Only the latest input is sent again, since its ack covers the earlier ones.
  if (!unacked_.empty()) *request.add_inputs() = latest_input_;
  return request;
}

client::Pace Client::pace() const { return client::PaceOf(info_, first_request_.max_rate()); }

void Client::Receive(const v1::Frame& message, TimePoint now, Transport& transport) {
  ++owed_credits_;
  counts_.bytes += message.ByteSizeLong();
  if (message.has_info()) OnInfo(message.info());
  for (const v1::InputAck& ack : message.acks()) OnAck(ack, now);
  OnMessage(message, now, transport);

  if (!begun_) begun_ = FrameStamp{message.epoch(), message.tick(), message.completed_unix_micros(), now};
  if (!message.more()) {
    if (message.has_cursor()) cursor_ = message.cursor();
    begun_->arrived = now;
    EndFrame(*std::exchange(begun_, std::nullopt));
  }
  if (owed_credits_ < credit_batch_) return;
  credit_batch_ = kCreditBatch;
  v1::FollowRequest request;
  request.set_credits(std::exchange(owed_credits_, 0));
  transport.Send(std::move(request));
}

void Client::OnDisconnect(Break kind, const std::string& reason) {
  if (kind == Break::kLostConnection) ++counts_.lost_connections;
  break_reason_ = reason;
  begun_.reset();
  owed_credits_ = 0;
  OnBreak();
}

void Client::Fail(const std::string& reason) {
  if (failure_.empty()) failure_ = reason;
}

Counts Client::EndMeasuring(TimePoint now) {
  Counts counts = counts_;
  if (!last_) return counts;
  // A session that has stopped sends nothing to say so.
  const double overdue = Seconds(now - last_->arrived).count() - 2 * FrameInterval() -
                         (info_.resting() ? kRestingFrameSeconds : 0);
  counts.tick_span += std::max(overdue, 0.0);
  if (overdue > kMaxSilenceSeconds && is_live())
    Fail(fmt::format("no frame came for over {} s", kMaxSilenceSeconds));
  return counts;
}

void Client::SendInput(v1::Intent intent, TimePoint now, Transport& transport) {
  v1::FollowRequest request;
  request.set_credits(std::exchange(owed_credits_, 0));
  latest_input_.set_sequence(latest_input_.sequence() + 1);
  *latest_input_.mutable_intent() = std::move(intent);
  *request.add_inputs() = latest_input_;
  unacked_.push_back(now);
  ++counts_.inputs;
  transport.Send(std::move(request));
}

double Client::FrameInterval() const {
  return 1 / (first_request_.max_rate() > 0 ? std::min(first_request_.max_rate(), info_.tick_rate())
                                            : info_.tick_rate());
}

void Client::OnInfo(const v1::SessionInfo& info) {
  if (is_live() && info.epoch() == info_.epoch()) {
    counts_.impacts += info.impacts() - info_.impacts();
    counts_.impact_ticks += info.tick() - info_.tick();
  }
  info_ = info;
}

void Client::OnAck(const v1::InputAck& ack, TimePoint now) {
  // The start of a round refuses the inputs that were waiting, which is no failure.
  if (!ack.error().empty() && ack.tick() > 0)
    throw std::runtime_error("an input was refused: " + ack.error());
  while (!unacked_.empty() && latest_input_.sequence() - unacked_.size() < ack.sequence()) {
    timings_.ack_seconds.push_back(Seconds(now - unacked_.front()).count());
    unacked_.pop_front();
    ++counts_.acks;
  }
}

void Client::EndFrame(const FrameStamp& stamp) {
  ++counts_.frames;
  const auto seconds_of = [](const FrameStamp& of) {
    return 1e-6 * static_cast<double>(of.completed_unix_micros);
  };
  // Ticks of different epochs cannot be compared, and a crash may take a session back.
  const bool follows = last_ && last_->epoch == stamp.epoch && stamp.tick >= last_->tick;
  if (follows) counts_.ticks += stamp.tick - last_->tick;
  if (last_ && !is_live()) {
    // The session may be on another machine now, with another clock.
    const double outage = Seconds(stamp.arrived - last_->arrived).count();
    timings_.outage_seconds.push_back(outage);
    counts_.tick_span += outage;
  } else if (follows) {
    counts_.tick_span += seconds_of(stamp) - seconds_of(*last_);
    const Seconds unix_time = std::chrono::system_clock::now().time_since_epoch();
    if (stamp.tick != last_->tick) timings_.lag_seconds.push_back(unix_time.count() - seconds_of(stamp));
  }
  last_ = stamp;
  break_reason_.clear();
}

}  // namespace carom::cli::load
