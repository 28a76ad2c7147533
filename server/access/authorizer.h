// The one place where calls are checked, whatever transport brings them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "proto/token.h"
#include "server/access/call_permit.h"
#include "server/access/reloadable.h"

namespace carom::access {

// Whom a server without a secret admits, each as an admin for "*".
struct Users {
  std::set<uid_t> ids;
  bool anyone = false;  // Other machines included.
};

// Safe on any thread, and must outlive its permits.
class Authorizer {
 public:
  // With a secret, `users` count for nothing. Throws if they count and the kernel cannot tell them apart.
  Authorizer(std::optional<Secret> secret, const Limits& limits, Users users = {});

  // For a port that only the cluster's servers can connect to. They have checked tokens and quotas already.
  struct ForPeers {
    std::function<std::int64_t()> member_id;  // This server's, at the time of a call.
  };
  explicit Authorizer(ForPeers peers)
      : limits_(kLimitsWithoutSecret), quotas_(limits_), is_for_peers_(true), peers_(std::move(peers)) {}

  // The state of a connection that has just been accepted, for the quota tracker or for AdmitPage.
  [[nodiscard]] std::shared_ptr<ConnectionState> InspectConnection(int socket) const;

  // Checks a call before any of its messages is read, or throws a StatusError. `authorization` is the value
  // of that header, or empty. The quota tracker must know the connection, and `rule` must outlive the permit.
  [[nodiscard]] std::shared_ptr<CallPermit> Admit(const AccessRule& rule, std::string_view authorization,
                                                  const RemoteEndpoint& remote);
  // As Admit, for a page, which has no messages and counts against no quota.
  void AdmitPage(const AccessRule& rule, std::string_view authorization, User user) const;

  // Only for an authorizer that has a secret. Calls that are open go on until their tokens expire.
  void ReplaceSecret(Secret secret) { secret_->Set(std::move(secret)); }

  [[nodiscard]] bool has_secret() const { return secret_.has_value(); }
  [[nodiscard]] bool is_for_peers() const { return is_for_peers_; }
  [[nodiscard]] QuotaTracker& quotas() { return quotas_; }

 private:
  [[nodiscard]] Principal Authorize(const AccessRule& rule, std::string_view authorization, User user) const;
  WallTime Renew(const server::Identity& caller, const RemoteEndpoint& remote, std::string_view token);

  std::optional<Reloadable<Secret>> secret_;
  const Users users_;
  const Limits limits_;
  QuotaTracker quotas_;
  const bool is_for_peers_ = false;
  const ForPeers peers_;
};

}  // namespace carom::access
