#include "clients/viewer/source/membership.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace carom::viewer {
namespace {

using namespace std::chrono_literals;
using client::StatusCode;
using Severity = StatusMessage::Severity;

constexpr auto kJoinDeadline = 10s;
constexpr auto kJoinInterval = 2s;
constexpr auto kLeaveDeadline = 2s;

bool IsSeat(const v1::Ticket& ticket) { return !ticket.member().seat().empty(); }

bool Fits(const v1::Ticket& ticket, const JoinTarget& target) {
  if (target.kind == JoinTarget::Kind::kSpectator) return false;
  if (target.kind != JoinTarget::Kind::kSeat)
    return ticket.session() != target.session && GameOf(ticket.session()) == target.session;
  return ticket.session() == target.session && (target.seat.empty() || target.seat == ticket.member().seat());
}

std::string ExplainLoss(const client::FollowStatus& status) {
  if (status.code == StatusCode::kFailedPrecondition) return "You were away for too long.";
  if (status.code == StatusCode::kNotFound) return "The match has ended, and is gone.";
  return InPlainWords(status.message);
}

}  // namespace

Membership::Membership(const client::Endpoint& server, Applicant applicant, const std::string& subject)
    : server_(server),
      connection_(server, {.deadline = kJoinDeadline}),
      applicant_(std::move(applicant)),
      file_(server.address + '\n' + subject + '\n' + applicant_.name) {}

Membership::~Membership() {
  if (answer_.valid()) OnAnswer(answer_.get());
  if (!ticket_) return;
  try {
    client::Connection(server_, {.deadline = kLeaveDeadline}).Leave(*ticket_);
  } catch (const client::Error& error) {
    if (error.code() != StatusCode::kNotFound && seconds_held() > 0) {
      const char* cause = error.code() == StatusCode::kUnauthenticated ? "the token is no longer good"
                                                                       : "the server did not answer";
      std::cerr << fmt::format(
          "carom-viewer: the seat may still be held, since {}. The server frees it after {:.0f} s without "
          "you. "
          "Until then, start the viewer again to take it back.\n",
          cause, seconds_held());
      return;
    }
  }
  Drop();
}

void Membership::JoinNow(const JoinTarget& target) {
  target_ = target;
  ticket_ = file_.Reclaim([&](const v1::Ticket& ticket) { return Fits(ticket, target); });
  is_reclaimed_ = ticket_.has_value();
  if (is_reclaimed_) return;
  const Answer answer = LeaveAndJoin(std::nullopt, target);
  if (answer.error && answer.error->code() != StatusCode::kResourceExhausted)
    throw client::Error(*answer.error);
  OnAnswer(answer);
}

void Membership::Ask(const JoinTarget& target) {
  target_ = target;
  has_no_room_ = false;
  join_at_ = Clock::now();
  status_message_ = {"Joining", Severity::kQuiet, "Asking the server for a place."};
}

void Membership::Rejoin() {
  if (target_ && state() == PlaceState::kLost) Ask(JoinTarget(*target_));
}

bool Membership::Update() {
  if (suspended_at_ && std::exchange(has_fresh_token_, false)) {
    suspended_at_.reset();
    return true;
  }
  if (target_ && join_at_ && Clock::now() >= *join_at_ && !answer_.valid()) {
    join_at_.reset();
    answer_ = std::async(std::launch::async,
                         [this, held = ticket_, target = *target_] { return LeaveAndJoin(held, target); });
  }
  return answer_.valid() && answer_.wait_for(0s) == std::future_status::ready && OnAnswer(answer_.get());
}

void Membership::Track(const v1::Ticket& ticket) {
  if (ticket_ && ticket_->key() != ticket.key()) Hold(ticket);
}

void Membership::Lose(const client::FollowStatus& status) {
  if (status.code == StatusCode::kUnauthenticated || status.code == StatusCode::kPermissionDenied) {
    suspended_at_ = Clock::now();
    return OnRefusal({status.code, status.message});
  }
  const bool was_stale = is_reclaimed_ && status.frames == 0;
  Drop();
  if (was_stale) return Rejoin();
  reason_ = status.message;
  status_message_ = {wants_seat() ? "Seat lost" : "Place lost", Severity::kBad, ExplainLoss(status)};
}

void Membership::SetToken(const std::string& token) {
  server_.token = token;
  connection_.SetToken(token);
  has_fresh_token_ = true;
}

PlaceState Membership::state() const {
  if (!target_) return PlaceState::kNone;
  if (has_no_room_) return PlaceState::kNoRoom;
  if (join_at_ || answer_.valid() || suspended_at_) return PlaceState::kBusy;
  return ticket_ ? PlaceState::kHeld : PlaceState::kLost;
}

double Membership::seconds_held() const {
  if (!ticket_ || !IsSeat(*ticket_)) return 0;
  const std::chrono::duration<double> passed =
      suspended_at_ ? Clock::now() - *suspended_at_ : Clock::duration(0);
  return std::max(ticket_->grace() - passed.count(), 0.0);
}

std::string Membership::TakeNotice() { return std::exchange(notice_, ""); }

Membership::Answer Membership::LeaveAndJoin(const std::optional<v1::Ticket>& held,
                                            const JoinTarget& target) const {
  Answer answer;
  try {
    if (held) connection_.Leave(*held);
  } catch (const client::Error& error) {
    if (error.code() != StatusCode::kNotFound) return {.error = error};
  }
  answer.has_left = true;
  try {
    answer.ticket = Join(target);
  } catch (const client::Error& error) {
    answer.error = error;
  }
  return answer;
}

v1::Ticket Membership::Join(const JoinTarget& target) const {
  if (target.kind == JoinTarget::Kind::kSpectator || target.kind == JoinTarget::Kind::kSeat) {
    v1::JoinRequest request;
    request.set_session(target.session);
    request.set_name(applicant_.name);
    request.set_seat(target.seat);
    request.set_spectator(target.kind == JoinTarget::Kind::kSpectator);
    return connection_.Join(request);
  }
  v1::JoinOrCreateRequest request;
  request.set_session(target.session);
  request.set_name(applicant_.name);
  request.mutable_labels()->insert(applicant_.labels.begin(), applicant_.labels.end());
  request.set_unlisted(target.kind == JoinTarget::Kind::kPrivateMatch);
  return connection_.JoinOrCreate(request);
}

bool Membership::OnAnswer(const Answer& answer) {
  if (!answer.has_left) {
    notice_ = "The server could not be told that you are leaving, so you stay in this match.";
    return false;
  }
  Drop();
  if (answer.error && !join_at_) OnRefusal(*answer.error);
  if (answer.ticket) Hold(*answer.ticket);
  return answer.ticket.has_value();
}

void Membership::OnRefusal(const client::Error& error) {
  reason_ = error.what();
  status_message_ = DescribeRefusal(error.code(), reason_);
  if (error.code() == StatusCode::kUnavailable || error.code() == StatusCode::kUnknown ||
      error.code() == StatusCode::kDeadlineExceeded)
    status_message_ = {"No answer", Severity::kBad,
                       "The server is out of reach, or cannot take players just now."};
  has_no_room_ = error.code() == StatusCode::kResourceExhausted;
  if (!has_no_room_) return;
  join_at_ = Clock::now() + kJoinInterval;
  status_message_.detail += "\nYou join as soon as there is room.";
}

void Membership::Hold(const v1::Ticket& ticket) {
  ticket_ = ticket;
  is_reclaimed_ = has_no_room_ = false;
  if (IsSeat(ticket)) file_.Save(ticket);
  // From now on, to join again is to join this session.
  if (target_ && !join_at_ && target_->session != ticket.session())
    target_ = {JoinTarget::Kind::kSeat, ticket.session()};
}

void Membership::Drop() {
  ticket_.reset();
  suspended_at_.reset();
  is_reclaimed_ = false;
  file_.Remove();
}

}  // namespace carom::viewer
