// The checks on a call that go on after it has been admitted.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "server/access/access_rule.h"
#include "server/access/quota_tracker.h"

namespace carom::access {

inline constexpr WallTime kNever = WallTime::max();

// Who a token says is calling, and until when.
struct Principal {
  server::Identity identity;
  WallTime expires = kNever;
  bool is_operator = false;  // Has shown an admin's token for "*", which no limit on calls binds.
  bool is_scraper = false;   // Has the role "metrics", and so an identity that covers nothing.
};

// An admitted call's rights, and its share of the quotas. Each check throws a StatusError that ends the call.
class CallPermit {
 public:
  // Checks a fresh token for the call, and returns its expiry or throws a StatusError.
  using Renewer = std::function<WallTime(std::string_view token)>;

  // Without a `renewer`, fresh tokens are ignored. `quotas` has counted the call: as a client's, or as an
  // anonymous one if its rule needs no token.
  CallPermit(const AccessRule& rule, Principal principal, QuotaTracker& quotas,
             std::shared_ptr<ConnectionState> state, std::size_t message_rate, Renewer renewer = nullptr);
  CallPermit(const CallPermit&) = delete;
  CallPermit& operator=(const CallPermit&) = delete;
  ~CallPermit();

  [[nodiscard]] const server::Identity& identity() const { return principal_.identity; }

  // All but CheckRequest are for the transport's thread. CheckArrival comes before anything reads a message.
  void CheckArrival(std::size_t bytes);
  // A client may answer each message that it is sent, on top of its rate.
  void NoteSent();
  [[nodiscard]] WallTime NextTimeCheck() const;
  void CheckTime() const;

  // Checks each request once it is parsed, in order, and before a handler sees it. Takes any fresh token.
  void CheckRequest(const google::protobuf::Message& request);

 private:
  const AccessRule& rule_;
  const Principal principal_;
  const Renewer renewer_;
  std::atomic<WallTime> expires_;
  QuotaTracker& quotas_;
  const std::shared_ptr<ConnectionState> connection_;
  const std::size_t message_rate_;
  TokenBucket messages_;
  WallTime request_due_;
  std::uint64_t pending_as_ = 0;  // The call's number in ConnectionState::pending, or zero.
  bool any_arrived_ = false;
  bool names_checked_ = false;
};

}  // namespace carom::access
