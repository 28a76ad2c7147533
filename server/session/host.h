// Every session and mesh of a server, and the requests on them, whatever transport brings those.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "carom/v1/meshes.pb.h"
#include "carom/v1/sessions.pb.h"
#include "carom/v1/streams.pb.h"
#include "server/session/outbox.h"
#include "server/session/resources.h"

namespace carom::session {

class Session;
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
  void GetState(const v1::GetStateRequest& request, const OutboxPtr& caller);
  // Takes a stream's first message. Later credits go straight to the outbox.
  void Follow(const v1::FollowRequest& request, const OutboxPtr& caller);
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
  void Load(const std::string& name, const Scene& scene, bool paused, Outbox& caller);
  // These three need the lock.
  [[nodiscard]] std::shared_ptr<Session> FindCreated(const std::string& name, const RequestKey& key) const;
  [[nodiscard]] std::shared_ptr<Session> FindLocked(const std::string& name) const;
  void RequireRunning() const;
  [[nodiscard]] std::shared_ptr<Session> Find(const std::string& name) const;

  Resources resources_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
  bool stopped_ = false;
};

}  // namespace carom::session
