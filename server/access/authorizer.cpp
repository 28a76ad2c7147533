#include "server/access/authorizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <tuple>

#include "server/access/forwarded_identity.h"
#include "server/core/base/status.h"

namespace carom::access {
namespace {

using server::Role;
using std::chrono::system_clock;

std::string_view TokenIn(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (authorization.empty()) {
    throw StatusError(Code::kUnauthenticated,
                      "this server needs a token: give --token or CAROM_TOKEN, or the header "
                      "\"authorization: Bearer TOKEN\"");
  }
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const std::size_t start = authorization.find_first_not_of(' ', kScheme.size());
  if (start == std::string_view::npos ||
      !std::ranges::equal(authorization.substr(0, kScheme.size()), kScheme, {}, lower)) {
    throw StatusError(Code::kUnauthenticated, "the authorization header must be \"Bearer TOKEN\"");
  }
  return authorization.substr(start);
}

Principal Authenticate(const Secret& secret, std::string_view token) try {
  Claims claims = secret.Verify(token, system_clock::now());
  if (claims.role == kMetricsRole)
    return {.identity = {.role = Role::kViewer, .scope = ""}, .expires = claims.expires, .is_scraper = true};
  Role role = Role::kViewer;
  for (const Role higher : {Role::kPlayer, Role::kAdmin}) {
    if (claims.role == NameOf(higher)) role = higher;
  }
  const bool is_operator = role == Role::kAdmin && claims.session == server::kEverySession;
  return {{role, std::move(claims.session), std::move(claims.subject), std::move(claims.name)},
          claims.expires,
          is_operator};
} catch (const BadToken& fault) {
  throw StatusError(Code::kUnauthenticated, fault.what());
}

bool Includes(const Users& users, User user) { return users.anyone || (user && users.ids.contains(*user)); }

[[noreturn]] void RefuseUser(User user) {
  if (!user) {
    throw StatusError(
        Code::kPermissionDenied,
        "this server has no secret, and cannot tell which user of its machine is calling: start it "
        "with --secret-file and send a token, or with --insecure to admit everyone");
  }
  throw StatusError(
      Code::kPermissionDenied,
      fmt::format("this server has no secret, so it admits only its own user and root, not user {0}: "
                  "call as one of those, or start it with --allow-user {0} (CAROM_ALLOW_USER), or "
                  "with --secret-file and send a token",
                  *user));
}

}  // namespace

Authorizer::Authorizer(std::optional<Secret> secret, const Limits& limits, Users users)
    : users_(std::move(users)), limits_(limits), quotas_(limits) {
  if (secret) secret_.emplace(std::move(*secret));
  // carom.local() and ./run look for "it has no sock_diag", and then start the server with a secret.
  if (!secret_ && !users_.anyone && !KernelTellsUsers()) {
    throw std::runtime_error(
        "this kernel or sandbox does not tell which user is calling (it has no sock_diag), so without a "
        "secret nobody would be admitted: give --secret-file or CAROM_SECRET and send a token, or --insecure "
        "to admit everyone");
  }
}

std::shared_ptr<ConnectionState> Authorizer::InspectConnection(int socket) const {
  const bool goes_by_user = !secret_ && !is_for_peers_ && !users_.anyone;
  auto state = std::make_shared<ConnectionState>(goes_by_user ? UserAtOtherEnd(socket) : std::nullopt);
  state->is_admin = is_for_peers_ || (!secret_ && Includes(users_, state->user));
  return state;
}

std::shared_ptr<CallPermit> Authorizer::Admit(const AccessRule& rule, std::string_view authorization,
                                              const RemoteEndpoint& remote) {
  std::shared_ptr<ConnectionState> state = quotas_.StateOf(remote);
  ++state->arrivals;
  Principal principal = Authorize(rule, authorization, state->user);
  server::Identity& identity = principal.identity;
  // The prefixes keep a subject from passing for an address.
  if (identity.client.empty())
    identity.client =
        identity.subject.empty() ? "address " + remote.Network() : "subject " + identity.subject;
  if (!rule.least_role) {
    quotas_.BeginAnonymousCall(rule.path, identity.client, rule.anonymous_calls);
    return std::make_shared<CallPermit>(rule, std::move(principal), quotas_, std::move(state), 0);
  }
  quotas_.BeginCall({identity.client, principal.expires, principal.is_operator}, remote);
  if (identity.role == Role::kAdmin) state->is_admin = true;
  state->has_shown_token = true;
  const std::size_t message_rate = principal.is_operator ? 0 : limits_.message_rate;
  CallPermit::Renewer renewer;
  if (secret_ && !rule.token_field.empty())
    renewer = std::bind_front(&Authorizer::Renew, this, identity, remote);
  return std::make_shared<CallPermit>(rule, std::move(principal), quotas_, std::move(state), message_rate,
                                      std::move(renewer));
}

WallTime Authorizer::Renew(const server::Identity& caller, const RemoteEndpoint& remote,
                           std::string_view token) {
  const Principal fresh = Authenticate(*secret_->Get(), token);
  const server::Identity& claimed = fresh.identity;
  if (std::tie(claimed.role, claimed.scope, claimed.subject) !=
      std::tie(caller.role, caller.scope, caller.subject)) {
    throw StatusError(Code::kPermissionDenied,
                      "token: a fresh token must have the role, session and subject of the one before");
  }
  quotas_.Prolong(remote, fresh.expires);
  return fresh.expires;
}

void Authorizer::AdmitPage(const AccessRule& rule, std::string_view authorization, User user) const {
  std::ignore = Authorize(rule, authorization, user);
}

Principal Authorizer::Authorize(const AccessRule& rule, std::string_view authorization, User user) const {
  if (!rule.least_role) return {{.role = Role::kViewer, .scope = ""}};
  Principal principal;
  if (is_for_peers_) {
    principal = {.identity = ReadForwardedIdentity(authorization, peers_.member_id()), .is_operator = true};
  } else if (secret_) {
    principal = Authenticate(*secret_->Get(), TokenIn(authorization));
  } else if (!Includes(users_, user)) {
    RefuseUser(user);
  }
  principal.is_scraper ? CheckScraper(rule) : CheckCaller(rule, principal.identity);
  return principal;
}

}  // namespace carom::access
