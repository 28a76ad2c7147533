// JoinOrCreate in a cluster. A game's matches are spread over the servers. The server that holds the game's
// name seats its players one after another, so that two who come at once meet.
#pragma once

#include <deque>
#include <vector>

#include "carom/peer/peer.pb.h"
#include "server/cluster/membership.h"
#include "server/service/lobby_handler.h"
#include "server/service/request_decoder.h"

namespace carom::cluster {

// Safe on any thread.
class ClusterMatchmaker {
 public:
  ClusterMatchmaker(Peers& peers, HeldNames& names, const Membership& membership, server::LobbyHandler& lobby,
                    server::Matchmaker& local, MemoryPools& memory, server::Clock& clock);

  // For the server that holds the game's name, or is to.
  void JoinOrCreate(v1::JoinOrCreateRequest request, const server::OutboxPtr& caller);
  // The service carom.peer.Matches, through which that server asks the others.
  [[nodiscard]] std::vector<server::Method> MakePeerMethods(const server::RequestDecoder& decoder);

 private:
  [[nodiscard]] MemberId ChooseServer(const server::MatchRequest& match);
  void SeatOnBestServer(const server::MatchRequest& match, server::Outbox& caller);
  void Survey(const peer::Application& application, const server::OutboxPtr& caller);
  void Seat(peer::Application application, const server::OutboxPtr& caller);

  Peers& peers_;
  HeldNames& names_;
  const Membership& membership_;
  server::LobbyHandler& lobby_;
  server::Matchmaker& local_;
  MemoryPools& memory_;
  std::deque<BlockingPool> pools_;  // Of one thread each. A game always gets the same.
};

}  // namespace carom::cluster
