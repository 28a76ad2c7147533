#include "server/access/quota_tracker.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/core/base/status.h"

namespace carom::access {
namespace {

// There is room for as many anonymous connections as there is for others, so that all can reconnect at once,
// or for this many.
constexpr std::size_t kLeastAnonymous = 256;
constexpr std::chrono::seconds kPruneInterval{1};

[[noreturn]] void Exhaust(std::string_view who, std::size_t limit, std::string_view what) {
  throw StatusError(Code::kResourceExhausted, fmt::format("{} has its limit of {} {}", who, limit, what));
}

bool Reached(std::size_t count, std::size_t limit) { return limit != 0 && count >= limit; }

}  // namespace

void QuotaTracker::Connected(const RemoteEndpoint& remote, std::shared_ptr<ConnectionState> state) {
  const std::lock_guard lock(mutex_);
  AddAnonymous(remote, connections_[remote] = {.state = std::move(state)});
}

void QuotaTracker::Disconnected(const RemoteEndpoint& remote) {
  const std::lock_guard lock(mutex_);
  Release(remote, connections_.at(remote));
  connections_.erase(remote);
}

std::shared_ptr<ConnectionState> QuotaTracker::StateOf(const RemoteEndpoint& remote) const {
  const std::lock_guard lock(mutex_);
  const auto found = connections_.find(remote);
  return found == connections_.end() ? std::make_shared<ConnectionState>(std::nullopt) : found->second.state;
}

std::optional<RemoteEndpoint> QuotaTracker::SurplusAnonymous(Protocol protocol) const {
  const std::lock_guard lock(mutex_);
  const EvictionQueue<RemoteEndpoint>& anonymous = anonymous_.at(protocol);
  if (limits_.connections == 0 || anonymous.size() <= std::max(limits_.connections, kLeastAnonymous)) {
    return std::nullopt;
  }
  return anonymous.Next();
}

std::size_t QuotaTracker::connection_count() const {
  const std::lock_guard lock(mutex_);
  return connections_.size();
}

void QuotaTracker::BeginCall(const Caller& caller, const RemoteEndpoint& remote) {
  const std::lock_guard lock(mutex_);
  const server::TimePoint now = server::SteadyClock::now();
  if (now >= next_prune_) Prune(now);
  const auto found = connections_.find(remote);
  if (found == connections_.end()) throw StatusError(Code::kUnavailable, "the connection has closed");
  Connection& connection = found->second;
  Client& client =
      clients_.try_emplace(caller.client, Client{TokenBucket(limits_.client_call_rate)}).first->second;

  if (!caller.exempt) {
    CheckQuotas(client, connection, now);
    client.call_rate.Spend(1, now);
    call_rate_.Spend(1, now);
  }
  ++client.calls;
  ++calls_;
  if (connection.owner.empty()) {
    Release(remote, connection);
    connection.owner = caller.client;
    ++client.connections;
    ++owned_count_;
  }
  connection.expires = std::max(connection.expires, caller.expires);
}

void QuotaTracker::BeginAnonymousCall(std::string_view method, const std::string& client,
                                      const AnonymousCallLimits& limits) {
  const std::lock_guard lock(mutex_);
  AnonymousCalls& anonymous_calls = anonymous_calls_[std::string(method)];
  if (anonymous_calls.count == limits.in_all || anonymous_calls.by_client[client] == limits.of_client)
    throw StatusError(Code::kResourceExhausted, "too many calls without a token are open");
  ++anonymous_calls.by_client[client];
  ++anonymous_calls.count;
}

void QuotaTracker::EndAnonymousCall(std::string_view method, const std::string& client) {
  const std::lock_guard lock(mutex_);
  AnonymousCalls& anonymous_calls = anonymous_calls_.at(std::string(method));
  if (--anonymous_calls.by_client.at(client) == 0) anonymous_calls.by_client.erase(client);
  --anonymous_calls.count;
}

void QuotaTracker::EndCall(const std::string& client) {
  const std::lock_guard lock(mutex_);
  --clients_.at(client).calls;
  --calls_;
}

void QuotaTracker::Prolong(const RemoteEndpoint& remote, WallTime expires) {
  const std::lock_guard lock(mutex_);
  const auto found = connections_.find(remote);
  if (found != connections_.end()) found->second.expires = std::max(found->second.expires, expires);
}

void QuotaTracker::CheckQuotas(const Client& client, const Connection& connection,
                               server::TimePoint now) const {
  if (connection.owner.empty()) {
    if (Reached(client.connections, limits_.client_connections)) {
      Exhaust("this client", limits_.client_connections, "connections (--max-client-connections)");
    }
    if (Reached(owned_count_, limits_.connections)) {
      Exhaust("the server", limits_.connections, "connections (--max-connections)");
    }
  }
  if (Reached(client.calls, limits_.client_calls)) {
    Exhaust("this client", limits_.client_calls, "open calls (--max-client-calls)");
  }
  if (Reached(calls_, kMaxOpenCalls)) Exhaust("the server", kMaxOpenCalls, "open calls");
  if (!client.call_rate.Has(1, now)) {
    Exhaust("this client", limits_.client_call_rate, "calls a second (--max-client-call-rate)");
  }
  if (!call_rate_.Has(1, now)) Exhaust("the server", limits_.call_rate, "calls a second (--max-call-rate)");
}

void QuotaTracker::AddAnonymous(const RemoteEndpoint& remote, Connection& connection) {
  connection.handle = anonymous_.at(remote.protocol).Add(remote.Network(), remote);
}

void QuotaTracker::Release(const RemoteEndpoint& remote, Connection& connection) {
  if (!connection.owner.empty()) {
    --clients_.at(std::exchange(connection.owner, {})).connections;
    --owned_count_;
    return;
  }
  anonymous_.at(remote.protocol).Remove(remote.Network(), connection.handle);
}

void QuotaTracker::Prune(server::TimePoint now) {
  next_prune_ = now + kPruneInterval;
  const WallTime wall_time = std::chrono::system_clock::now();
  for (auto& [remote, connection] : connections_) {
    if (connection.owner.empty() || wall_time < connection.expires) continue;
    Release(remote, connection);
    AddAnonymous(remote, connection);
  }
  std::erase_if(clients_, [&](const auto& entry) {
    const Client& client = entry.second;
    return client.calls == 0 && client.connections == 0 && client.call_rate.IsFull(now);
  });
}

}  // namespace carom::access
