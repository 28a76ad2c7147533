#include "server/access/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "server/access/vouching.h"
#include "server/session/status.h"

namespace carom::access {
namespace {

using session::Code;
using session::Refusal;
using session::Role;
using std::chrono::system_clock;

std::string_view TokenIn(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (authorization.empty()) {
    throw Refusal(Code::kUnauthenticated,
                  "this server needs a token: give --token or CAROM_TOKEN, or the header "
                  "\"authorization: Bearer TOKEN\"");
  }
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const std::size_t start = authorization.find_first_not_of(' ', kScheme.size());
  if (start == std::string_view::npos ||
      !std::ranges::equal(authorization.substr(0, kScheme.size()), kScheme, {}, lower)) {
    throw Refusal(Code::kUnauthenticated, "the authorization header must be \"Bearer TOKEN\"");
  }
  return authorization.substr(start);
}

Bearer Authenticate(const Secret& secret, std::string_view authorization) try {
  Claims claims = secret.Verify(TokenIn(authorization), system_clock::now());
  Role role = Role::kViewer;
  for (const Role higher : {Role::kPlayer, Role::kAdmin}) {
    if (claims.role == NameOf(higher)) role = higher;
  }
  const bool is_operator = role == Role::kAdmin && claims.session == session::kEverySession;
  return {{role, std::move(claims.session), std::move(claims.subject), std::move(claims.name)},
          claims.expires,
          is_operator};
} catch (const BadToken& fault) {
  throw Refusal(Code::kUnauthenticated, fault.what());
}

}  // namespace

Pass::Pass(const Rule& rule, Bearer bearer, Ledger& ledger, std::size_t message_rate)
    : rule_(rule),
      bearer_(std::move(bearer)),
      ledger_(ledger),
      message_rate_(message_rate),
      messages_(message_rate),
      // An admin's request may be large enough to take longer.
      request_due_(identity().role == Role::kAdmin ? kNever : system_clock::now() + kRequestPatience) {}

Pass::~Pass() {
  if (rule_.least_role) {
    ledger_.EndCall(identity().client);
  } else {
    ledger_.EndVisit(identity().client);
  }
}

void Pass::CheckArrival(std::size_t bytes) {
  const bool is_guest = identity().role != Role::kAdmin;
  if (is_guest && bytes > kMaxGuestMessageBytes) {
    throw Refusal(Code::kResourceExhausted,
                  fmt::format("the request has {} bytes, but a {}'s limit is {}", bytes,
                              NameOf(identity().role), kMaxGuestMessageBytes));
  }
  // The first has been counted as the call.
  if (!std::exchange(any_arrived_, true) || message_rate_ == 0) return;
  const session::TimePoint now = session::Clock::now();
  const std::size_t cost = 1 + (is_guest ? bytes / kBytesPerMessage : 0);
  if (!messages_.Has(cost, now)) {
    throw Refusal(
        Code::kResourceExhausted,
        fmt::format("this stream has its limit of {} messages a second (--max-message-rate)", message_rate_));
  }
  messages_.Spend(cost, now);
}

WallTime Pass::NextTimeCheck() const {
  return any_arrived_ ? bearer_.expires : std::min(bearer_.expires, request_due_);
}

void Pass::CheckTime() const {
  const WallTime now = system_clock::now();
  if (now >= bearer_.expires) throw Refusal(Code::kUnauthenticated, "the token has expired");
  if (now >= NextTimeCheck()) {
    throw Refusal(Code::kUnavailable, fmt::format("no request came within {} s", kRequestPatience.count()));
  }
}

void Pass::CheckRequest(const google::protobuf::Message& request) {
  if (!names_checked_) CheckNames(rule_, identity(), request);
  names_checked_ = true;
  CheckPrivilege(rule_, identity(), request);
}

std::shared_ptr<Pass> Gate::Admit(std::string_view method, std::string_view authorization, const Peer& peer) {
  const Rule& rule = RuleFor(method);
  Bearer bearer = Authorize(rule, authorization);
  session::Identity& identity = bearer.identity;
  // The words keep a subject from passing for an address.
  if (identity.client.empty())
    identity.client = identity.subject.empty() ? "address " + peer.Origin() : "subject " + identity.subject;
  if (!rule.least_role) {
    ledger_.BeginVisit(identity.client);
    return std::make_shared<Pass>(rule, std::move(bearer), ledger_, 0);
  }
  ledger_.BeginCall({identity.client, bearer.expires, bearer.is_operator}, peer);
  const std::size_t message_rate = bearer.is_operator ? 0 : limits_.message_rate;
  return std::make_shared<Pass>(rule, std::move(bearer), ledger_, message_rate);
}

void Gate::AdmitPage(std::string_view path, std::string_view authorization) const {
  std::ignore = Authorize(RuleFor(path), authorization);
}

Bearer Gate::Authorize(const Rule& rule, std::string_view authorization) const {
  if (!rule.least_role) return {{.role = Role::kViewer, .scope = ""}};
  Bearer bearer = secret_ ? Authenticate(*secret_, authorization) : Bearer{};
  if (is_for_peers_) bearer = {.identity = VouchedFor(authorization), .is_operator = true};
  CheckCaller(rule, bearer.identity);
  return bearer;
}

}  // namespace carom::access
