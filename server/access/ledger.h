// Counts connections and calls, for the server and for each client.
//
// Nobody knows whose a connection is until a call on it shows a token. Until then it is a stranger, which
// takes nothing from the quotas, so idle sockets cannot lock players out and a call past a quota can still be
// told why. Strangers have room of their own at each door, in which a newcomer pushes out an old one.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "server/access/allowance.h"
#include "server/access/limits.h"
#include "server/access/peer.h"

namespace carom::access {

using WallTime = std::chrono::system_clock::time_point;

// Safe on any thread.
class Ledger {
 public:
  explicit Ledger(const Limits& limits) : limits_(limits), call_rate_(limits.call_rate) {}

  // A transport reports each connection, before any call on it. No two may have the same peer.
  void Connected(const Peer& peer);
  void Disconnected(const Peer& peer);
  // The connection to close for lack of room, if there is one: the oldest stranger of the origin with most.
  [[nodiscard]] std::optional<Peer> SurplusStranger(Door door) const;
  [[nodiscard]] std::size_t connection_count() const;

  struct Caller {
    std::string client;
    WallTime expires;
    bool exempt = false;  // Counted, but never refused for a quota.
  };
  // Throws a Refusal, and counts nothing, if the call or its connection would pass a limit.
  void BeginCall(const Caller& caller, const Peer& peer);
  void EndCall(const std::string& client);
  // The same for a call that needs no token. Those have small limits of their own, and their connections stay
  // strangers.
  void BeginVisit(const std::string& client);
  void EndVisit(const std::string& client);

 private:
  struct Connection {
    std::uint64_t serial = 0;
    std::string owner;  // The client whose call it carried first. Empty for a stranger.
    WallTime expires;   // When the last of the tokens shown on it does, and it becomes a stranger again.
  };
  struct Strangers {
    std::map<std::string, std::map<std::uint64_t, Peer>> by_origin;  // And then by serial.
    std::size_t count = 0;
  };
  struct Client {
    Allowance call_rate;
    std::size_t calls = 0;
    std::size_t connections = 0;
  };

  // All of these need the lock.
  void CheckQuotas(const Client& client, const Connection& connection, session::TimePoint now) const;
  void AddStranger(const Peer& peer, const Connection& connection);
  // Takes the connection from its owner, or from among the strangers.
  void Release(const Peer& peer, Connection& connection);
  void Tidy(session::TimePoint now);

  const Limits limits_;
  mutable std::mutex mutex_;
  Allowance call_rate_;
  std::size_t calls_ = 0;
  std::map<Peer, Connection> connections_;
  std::map<Door, Strangers> strangers_{{Door::kGrpc, {}}, {Door::kHttp, {}}};
  std::size_t owned_count_ = 0;  // The connections that are no strangers.
  std::unordered_map<std::string, Client> clients_;
  std::multiset<std::string> visitors_;
  std::uint64_t next_serial_ = 0;
  session::TimePoint next_tidy_;
};

}  // namespace carom::access
