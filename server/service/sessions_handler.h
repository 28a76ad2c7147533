// The service carom.v1.Sessions, but for StepMany and VerifySession, which have handlers of their own.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "carom/v1/sessions.pb.h"
#include "server/core/snapshot/reader.h"
#include "server/service/session_factory.h"

namespace carom::server {

// Safe on any thread. Each request throws a StatusError, or answers `caller` now or later.
// It takes time in proportion to the size of the message at most: anything longer happens on a worker or a
// loader.
class SessionsHandler {
 public:
  SessionsHandler(SessionRegistry& registry, SessionFactory& factory, MemoryPools& memory,
                  Executors& executors)
      : registry_(registry), factory_(factory), memory_(memory), executors_(executors) {}

  void CreateSession(v1::CreateSessionRequest request, const OutboxPtr& caller);
  void ListSessions(const v1::ListSessionsRequest& request, const OutboxPtr& caller);
  void WatchSessions(v1::WatchSessionsRequest request, const OutboxPtr& caller);
  void GetSession(const v1::GetSessionRequest& request, const OutboxPtr& caller);
  void DeleteSession(const v1::DeleteSessionRequest& request, const OutboxPtr& caller);
  void Apply(v1::ApplyRequest request, const OutboxPtr& caller);
  void Step(v1::StepRequest request, const OutboxPtr& caller);
  void GetState(const v1::GetStateRequest& request, const OutboxPtr& caller);
  void Query(v1::QueryRequest request, const OutboxPtr& caller);
  void SaveSession(const v1::SaveSessionRequest& request, const OutboxPtr& caller);
  void ForkSession(const v1::ForkSessionRequest& request, const OutboxPtr& caller);

  // The requests of one RestoreSession call.
  class RestoreStream {
   public:
    using Request = v1::RestoreSessionRequest;

    RestoreStream(SessionsHandler& handler, OutboxPtr caller)
        : handler_(handler),
          caller_(std::move(caller)),
          reader_(std::make_shared<SnapshotReader>(handler.memory_)) {}

    void Receive(Request request);
    void End();

   private:
    SessionsHandler& handler_;
    OutboxPtr caller_;
    std::shared_ptr<SnapshotReader> reader_;
    std::optional<Request> first_;  // Without its chunk.
  };

 private:
  void Save(const SessionPtr& session, const OutboxPtr& caller, TimePoint deadline);

  SessionRegistry& registry_;
  SessionFactory& factory_;
  MemoryPools& memory_;
  Executors& executors_;
};

}  // namespace carom::server
