// Brings together players who wait in different matches of one game.
//
// While any player is movable, it looks at the matches twice a second. Among those that wait and have the
// same labels, players go from the lowest Roster::Rank to the highest that wants company, and names break
// ties.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/service/match_request.h"
#include "server/service/session_registry.h"

namespace carom::server {

// Safe on any thread.
class MatchMerger {
 public:
  // How a cluster reaches the matches on its other servers. Neither function may block or throw.
  struct Remote {
    // Gets a match with a player who has found no company on this server.
    std::function<void(const SessionPtr&)> seek_company;
    std::function<void(const v1::Ticket&)> give_up;
  };

  MatchMerger(SessionRegistry& registry, Executors& executors) : registry_(registry), executors_(executors) {}

  // A server in a cluster calls this before any request comes.
  void SetRemote(Remote remote) { remote_ = std::move(remote); }
  // Call it once a roster has admitted a movable stream.
  void Arm();
  // Frees the place that a player was moved to, wherever that is.
  void GiveUp(const v1::Ticket& ticket);

  // For the players of other servers. BestRank is that of the match that TakeIn would choose now. TakeIn
  // replies with a ticket, or throws a StatusError.
  [[nodiscard]] std::optional<Roster::Rank> BestRank(const MatchRequest& request) const;
  void TakeIn(const MatchRequest& request, Outbox& caller);

 private:
  using Lock = SessionRegistry::Lock;
  struct Candidate {
    Roster::Rank rank;
    SessionPtr match;
  };

  void Sweep();
  // Takes the waiting matches of one game and labels. Returns one that still has a player to move, or null.
  [[nodiscard]] SessionPtr Merge(std::vector<Candidate> candidates);
  [[nodiscard]] bool Move(Session& source, Session& target);
  [[nodiscard]] std::optional<Candidate> FindBest(const Lock& lock, const MatchRequest& request) const;

  SessionRegistry& registry_;
  Executors& executors_;
  Remote remote_;  // Empty outside a cluster.
  std::atomic<bool> is_armed_ = false;
};

// The name of the game that a match belongs to.
[[nodiscard]] inline std::string GameOf(const std::string& match) {
  return match.substr(0, match.find(kMatchMark));
}

[[nodiscard]] inline v1::LeaveRequest LeaveRequestOf(const v1::Ticket& ticket) {
  v1::LeaveRequest request;
  request.set_session(ticket.session());
  request.set_key(ticket.key());
  return request;
}

}  // namespace carom::server
