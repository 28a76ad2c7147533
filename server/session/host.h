// Every session and mesh of a server, and the requests on them, whatever transport brings those.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "carom/v1/lobby.pb.h"
#include "carom/v1/meshes.pb.h"
#include "carom/v1/sessions.pb.h"
#include "carom/v1/streams.pb.h"
#include "server/session/outbox.h"
#include "server/session/resources.h"

namespace carom::session {

class Session;
class SnapshotReader;
class Uplink;
struct Applicant;
struct Creation;
struct Origin;
struct RequestKey;
struct Scene;

// Safe on any thread, and must outlive the outboxes that it has been given.
class Host {
 public:
  explicit Host(const Capacity& capacity) : resources_(capacity) {}
  ~Host();

  // Each request throws a Refusal, or answers `caller` now or later. It takes time in proportion to the
  // size of the message at most: anything longer happens on the host's own threads.
  void CreateSession(v1::CreateSessionRequest request, const OutboxPtr& caller);
  void ListSessions(const v1::ListSessionsRequest& request, const OutboxPtr& caller);
  void GetSession(const v1::GetSessionRequest& request, const OutboxPtr& caller);
  void DeleteSession(const v1::DeleteSessionRequest& request, const OutboxPtr& caller);
  void Apply(v1::ApplyRequest request, const OutboxPtr& caller);
  void Step(const v1::StepRequest& request, const OutboxPtr& caller);
  void StepMany(v1::StepManyRequest request, const OutboxPtr& caller);
  void GetState(const v1::GetStateRequest& request, const OutboxPtr& caller);
  void Query(v1::QueryRequest request, const OutboxPtr& caller);
  void SaveSession(const v1::SaveSessionRequest& request, const OutboxPtr& caller);
  // Takes a stream's first message, and a reader that has been given every chunk.
  void RestoreSession(const v1::RestoreSessionRequest& first, const std::shared_ptr<SnapshotReader>& reader,
                      const OutboxPtr& caller);
  void ForkSession(const v1::ForkSessionRequest& request, const OutboxPtr& caller);
  void Join(const v1::JoinRequest& request, const OutboxPtr& caller);
  void JoinOrCreate(v1::JoinOrCreateRequest request, const OutboxPtr& caller);
  void Leave(const v1::LeaveRequest& request, const OutboxPtr& caller);
  // Takes a stream's first message, and returns what takes the later ones.
  std::shared_ptr<Uplink> Follow(const v1::FollowRequest& request, const OutboxPtr& caller);
  void Watch(const v1::WatchRequest& request, const OutboxPtr& caller);
  void FinishUpload(const std::shared_ptr<const MeshUpload>& upload, const OutboxPtr& caller);
  void FindMesh(const v1::MeshRequest& request, const OutboxPtr& caller);
  void GetMesh(const v1::MeshRequest& request, const OutboxPtr& caller);

  // Closes every session, without waiting for that, and refuses all later requests on sessions.
  void Stop();

  // In the order of their names. Never waits for a tick.
  [[nodiscard]] std::vector<v1::SessionInfo> SessionInfos() const;
  [[nodiscard]] Resources& resources() { return resources_; }

 private:
  using Sessions = std::vector<std::shared_ptr<Session>>;

  // Has a loader call `make_origin`, unless the session exists already, and start a session from that.
  void Load(Creation creation, std::function<Origin()> make_origin, const OutboxPtr& caller);
  void LoadNow(const Creation& creation, const std::function<Origin()>& make_origin, Outbox& caller);
  // Answers a retry, and throws a Refusal if the name is taken. Returns false if the session is still to
  // make.
  [[nodiscard]] bool ReplyIfCreated(const Creation& creation, Outbox& caller) const;
  [[nodiscard]] std::shared_ptr<Session> Build(const Creation& creation, Origin origin);
  void Expire(Session& session);
  void StartMatch(const std::string& game, const Scene& scene, const Applicant& applicant, Outbox& caller);
  [[nodiscard]] Sessions AllSessions() const;

  // This group needs the lock.
  void Enter(const std::shared_ptr<Session>& session);
  [[nodiscard]] bool SeatInMatch(const std::string& game, const std::map<std::string, std::string>& labels,
                                 const Applicant& applicant, Outbox& caller);
  [[nodiscard]] Sessions MatchesOf(const std::string& game) const;
  void RequireFreePlace(const Identity& identity, const Sessions& sessions) const;
  void RequireRoomForMatch(const Identity& identity, const Sessions& matches) const;
  void RequireRoomForSession() const;
  [[nodiscard]] std::shared_ptr<Session> FindCreated(const std::string& name, const RequestKey& key) const;
  [[nodiscard]] std::shared_ptr<Session> FindLocked(const std::string& name, std::string_view field) const;
  void RequireRunning() const;

  // `field` is where the request has the name.
  [[nodiscard]] std::shared_ptr<Session> Find(const std::string& name,
                                              std::string_view field = "session") const;

  Resources resources_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
  bool stopped_ = false;
};

}  // namespace carom::session
