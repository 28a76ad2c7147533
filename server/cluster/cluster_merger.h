// Moves a waiting player to a match on another server, once MatchMerger has found no company on this one.
//
// The player's own server decides. It asks the others for the rank of their best waiting match, and moves the
// player if one is higher, with the servers' ids to break ties. The answers may be stale, but a match takes
// nobody in while one of its players is on the way out, so two cannot swap.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "carom/peer/peer.pb.h"
#include "server/cluster/membership.h"
#include "server/service/match_merger.h"
#include "server/service/request_decoder.h"

namespace carom::cluster {

// Safe on any thread. It becomes the remote of `local`.
class ClusterMerger {
 public:
  ClusterMerger(Peers& peers, const Membership& membership, server::MatchMerger& local, server::Clock& clock);

  // The service carom.peer.Company.
  [[nodiscard]] std::vector<server::Method> MakePeerMethods(const server::RequestDecoder& decoder);

 private:
  void SeekCompany(const server::SessionPtr& match);
  // Returns whether a player has been moved.
  [[nodiscard]] bool MoveOne(server::Session& match);
  [[nodiscard]] std::optional<MemberId> FindHigher(const server::MatchRequest& request,
                                                   server::Roster::Rank own);
  void GiveUp(const v1::Ticket& ticket);
  void Rank(const peer::Application& application, const server::OutboxPtr& caller);
  void TakeIn(const peer::Application& application, const server::OutboxPtr& caller);

  Peers& peers_;
  const Membership& membership_;
  server::MatchMerger& local_;
  BlockingPool pool_;
  std::mutex mutex_;
  std::set<std::string> seeking_;  // The matches that have a job in the pool.
};

}  // namespace carom::cluster
