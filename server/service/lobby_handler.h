// The service carom.v1.Lobby.
#pragma once

#include "carom/v1/lobby.pb.h"
#include "server/service/match_merger.h"
#include "server/service/matchmaker.h"

namespace carom::server {

// Safe on any thread. Each request throws a StatusError, or answers `caller` now or later.
class LobbyHandler {
 public:
  LobbyHandler(SessionRegistry& registry, Matchmaker& matchmaker, MatchMerger& merger, MemoryPools& memory)
      : registry_(registry), matchmaker_(matchmaker), merger_(merger), memory_(memory) {}

  void Join(const v1::JoinRequest& request, const OutboxPtr& caller);
  void JoinOrCreate(v1::JoinOrCreateRequest request, const OutboxPtr& caller);
  void Leave(const v1::LeaveRequest& request, const OutboxPtr& caller);
  void Ready(const v1::ReadyRequest& request, const OutboxPtr& caller);

  // The first half of JoinOrCreate: checks the request, and finds the scene for a new match.
  [[nodiscard]] MatchRequest ToMatchRequest(v1::JoinOrCreateRequest request, const Outbox& caller);

 private:
  SessionRegistry& registry_;
  Matchmaker& matchmaker_;
  MatchMerger& merger_;
  MemoryPools& memory_;
};

}  // namespace carom::server
