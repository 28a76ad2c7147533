#include "server/access/call_permit.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "server/core/base/status.h"

namespace carom::access {

CallPermit::CallPermit(const AccessRule& rule, Principal principal, QuotaTracker& quotas,
                       std::shared_ptr<ConnectionState> state, std::size_t message_rate, Renewer renewer)
    : rule_(rule),
      principal_(std::move(principal)),
      renewer_(std::move(renewer)),
      expires_(principal_.expires),
      quotas_(quotas),
      connection_(std::move(state)),
      message_rate_(message_rate),
      messages_(message_rate),
      // An admin's request may be large enough to take longer.
      request_due_(identity().role == server::Role::kAdmin
                       ? kNever
                       : std::chrono::system_clock::now() + kFirstRequestTimeout) {
  if (rule_.least_role) return;
  pending_as_ = ++connection_->arrivals;
  connection_->pending.Add(pending_as_);
}

CallPermit::~CallPermit() {
  if (pending_as_ != 0) connection_->pending.Remove(pending_as_);
  if (rule_.least_role) {
    quotas_.EndCall(identity().client);
  } else {
    quotas_.EndAnonymousCall(rule_.path, identity().client);
  }
}

void CallPermit::CheckArrival(std::size_t bytes) {
  if (pending_as_ != 0) connection_->pending.Remove(std::exchange(pending_as_, 0));
  ++connection_->arrivals;
  const bool is_guest = identity().role != server::Role::kAdmin;
  if (is_guest && bytes > kMaxGuestMessageBytes) {
    throw StatusError(Code::kResourceExhausted,
                      fmt::format("the request has {} bytes, but a {}'s limit is {}", bytes,
                                  NameOf(identity().role), kMaxGuestMessageBytes));
  }
  // The first message has been counted as the call.
  if (!std::exchange(any_arrived_, true)) return;
  // The transport's alarm is for an earlier token, which may have lasted longer than the fresh one.
  if (renewer_) CheckTime();
  if (message_rate_ == 0) return;
  const server::TimePoint now = server::SteadyClock::now();
  const std::size_t cost = 1 + (is_guest ? bytes / kBytesPerMessage : 0);
  if (!messages_.Has(cost, now)) {
    throw StatusError(
        Code::kResourceExhausted,
        fmt::format("this stream has its limit of {} messages a second (--max-message-rate)", message_rate_));
  }
  messages_.Spend(cost, now);
}

void CallPermit::NoteSent() {
  messages_.RefundOne();
  ++connection_->messages_sent;
}

WallTime CallPermit::NextTimeCheck() const {
  return any_arrived_ ? expires_.load() : std::min(expires_.load(), request_due_);
}

void CallPermit::CheckTime() const {
  const WallTime now = std::chrono::system_clock::now();
  if (now >= expires_.load()) throw StatusError(Code::kUnauthenticated, "the token has expired");
  if (now >= NextTimeCheck()) {
    throw StatusError(Code::kUnavailable,
                      fmt::format("no request came within {} s", kFirstRequestTimeout.count()));
  }
}

void CallPermit::CheckRequest(const google::protobuf::Message& request) {
  if (!names_checked_) CheckNames(rule_, identity(), request);
  names_checked_ = true;
  CheckPrivilege(rule_, identity(), request);
  if (!renewer_) return;
  if (const std::string token = FreshTokenIn(rule_, request); !token.empty()) expires_ = renewer_(token);
}

}  // namespace carom::access
