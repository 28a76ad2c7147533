// Counts connections and calls, for the server and for each client.
//
// Nobody knows whose a connection is until a call on it shows a token. Until then the connection is
// anonymous, and takes nothing from the quotas, so idle sockets cannot lock players out and a call past a
// quota can still be told why. Anonymous connections have room of their own on each port, in which a
// newcomer pushes out an old one.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "server/access/connection_state.h"
#include "server/access/eviction_queue.h"
#include "server/access/limits.h"
#include "server/access/remote_endpoint.h"
#include "server/access/token_bucket.h"

namespace carom::access {

using WallTime = std::chrono::system_clock::time_point;

// Safe on any thread.
class QuotaTracker {
 public:
  explicit QuotaTracker(const Limits& limits) : limits_(limits), call_rate_(limits.call_rate) {}

  // A transport reports each connection, before any call on it. No two may have the same remote endpoint.
  void Connected(const RemoteEndpoint& remote, std::shared_ptr<ConnectionState> state);
  void Disconnected(const RemoteEndpoint& remote);
  // For a connection that has closed, the result is the state of an unknown user.
  [[nodiscard]] std::shared_ptr<ConnectionState> StateOf(const RemoteEndpoint& remote) const;
  // The connection to close for lack of room, if there is one: the oldest anonymous one of the network that
  // has most.
  [[nodiscard]] std::optional<RemoteEndpoint> SurplusAnonymous(Protocol protocol) const;
  [[nodiscard]] std::size_t connection_count() const;

  struct Caller {
    std::string client;
    WallTime expires;
    bool exempt = false;  // Counted, but never refused for a quota.
  };
  // Throws a StatusError, and counts nothing, if the call or its connection would pass a limit.
  void BeginCall(const Caller& caller, const RemoteEndpoint& remote);
  void EndCall(const std::string& client);
  // A call on the connection has shown a fresh token, so the connection stays its client's until then.
  void Prolong(const RemoteEndpoint& remote, WallTime expires);
  // As BeginCall, for a call that needs no token. Each such method has limits of its own, and the connection
  // stays anonymous.
  void BeginAnonymousCall(std::string_view method, const std::string& client,
                          const AnonymousCallLimits& limits);
  void EndAnonymousCall(std::string_view method, const std::string& client);

 private:
  struct Connection {
    std::shared_ptr<ConnectionState> state;
    EvictionQueue<RemoteEndpoint>::Handle handle = 0;  // While the connection is anonymous.
    std::string owner;  // The client whose call it carried first. Empty while anonymous.
    WallTime expires;   // When its last token expires, and the connection is anonymous again.
  };
  struct AnonymousCalls {
    std::unordered_map<std::string, std::size_t> by_client;
    std::size_t count = 0;
  };
  struct Client {
    TokenBucket call_rate;
    std::size_t calls = 0;
    std::size_t connections = 0;
  };

  // The private methods need the lock.
  void CheckQuotas(const Client& client, const Connection& connection, server::TimePoint now) const;
  void AddAnonymous(const RemoteEndpoint& remote, Connection& connection);
  // Removes the connection from its owner's count, or from the queue of anonymous ones.
  void Release(const RemoteEndpoint& remote, Connection& connection);
  void Prune(server::TimePoint now);

  const Limits limits_;
  mutable std::mutex mutex_;
  TokenBucket call_rate_;
  std::size_t calls_ = 0;
  std::map<RemoteEndpoint, Connection> connections_;
  std::map<Protocol, EvictionQueue<RemoteEndpoint>> anonymous_{{Protocol::kGrpc, {}}, {Protocol::kHttp, {}}};
  std::size_t owned_count_ = 0;  // The connections that are not anonymous.
  std::unordered_map<std::string, Client> clients_;
  std::map<std::string, AnonymousCalls> anonymous_calls_;  // By method.
  server::TimePoint next_prune_;
};

}  // namespace carom::access
