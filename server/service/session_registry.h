// Which session has each name on this server, and in what condition: running, recovering or set aside.
//
// One mutex guards all three, and the store hears of each addition and removal under that mutex, so it hears
// of them in the same order. Matchmaking holds the mutex too, so a match cannot expire while a player is
// seated.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/persistence/fencing_token.h"
#include "server/persistence/store_writer.h"
#include "server/service/session_watcher.h"
#include "server/session/session.h"

namespace carom::server {

using SessionPtr = std::shared_ptr<Session>;

// Thrown at a request that has come too early and has changed nothing. See SessionRegistry::AfterRecovery.
struct StillRecovering : StatusError {
  explicit StillRecovering(std::string name)
      : StatusError(Code::kUnavailable, "session " + Quote(name) + " is being recovered"),
        session(std::move(name)) {}
  // For a caller who has not named the session, and may not be allowed to know of it.
  StillRecovering(std::string name, const std::string& message)
      : StatusError(Code::kUnavailable, message), session(std::move(name)) {}

  std::string session;
};

// Safe on any thread. A method with a Lock parameter is one step of several that must be atomic: its caller
// holds the result of AcquireLock. Every other method locks for itself.
class SessionRegistry {
 public:
  using Lock = std::unique_lock<std::mutex>;

  // A session that the store has and this server cannot run.
  struct SetAsideSession {
    store::Claim claim;
    Status status;
  };
  struct Counts {
    std::size_t recovering = 0;
    std::size_t set_aside = 0;
  };

  // `store_writer` is null on a server without a store.
  SessionRegistry(StoreWriter* store_writer, WorkerPool& loaders, std::size_t max_sessions)
      : store_writer_(store_writer), loaders_(loaders), max_sessions_(max_sessions) {}

  [[nodiscard]] Lock AcquireLock() const { return Lock(mutex_); }

  // Throws a StatusError unless the session is running. `field` is where the request has the name.
  [[nodiscard]] SessionPtr Find(const Lock& lock, const std::string& name,
                                std::string_view field = "session") const;
  [[nodiscard]] SessionPtr Find(const std::string& name, std::string_view field = "session") const {
    return Find(AcquireLock(), name, field);
  }
  // The running sessions whose names begin with `prefix`, in the order of their names.
  [[nodiscard]] std::vector<SessionPtr> List(const Lock& lock, const std::string& prefix = "") const;
  [[nodiscard]] std::vector<SessionPtr> List() const { return List(AcquireLock()); }
  [[nodiscard]] const std::map<std::string, SetAsideSession>& ListSetAside(const Lock& lock) const;
  // Whether the name is here in any condition, or the store has yet to hear that its session is gone.
  [[nodiscard]] bool Has(const std::string& name) const;
  [[nodiscard]] Counts counts() const;
  // Tells the watcher of the running sessions, and of each that comes or goes, until its call ends.
  void Watch(const std::shared_ptr<SessionWatcher>& watcher);

  // Returns the session that this very request made before, or null if the name is free and there is room
  // for another session. Throws a StatusError otherwise.
  [[nodiscard]] SessionPtr FindCreated(const Lock& lock, const Creation& creation) const;
  void RequireRoom(const Lock& lock) const;
  // Adds a session for which FindCreated has returned null, and gives it a journal unless it is ephemeral.
  // Throws a StatusError if the store is failing. `fencing_token` is null outside a cluster.
  void AddNew(const Lock& lock, const SessionPtr& session, const FencingTokenPtr& fencing_token);
  // Holds the caller's reply back until the removal is durable. Returns the session, which is still to be
  // closed, or null if there was only stored data. Throws as Find does.
  [[nodiscard]] SessionPtr Remove(const std::string& name, Outbox& caller);
  // Removes and closes a session that has been idle for too long, unless someone has just joined it.
  void Expire(Session& session);
  // Removes and closes a session of which the store takes no more writes.
  void DropLost(const store::Claim& claim, const Status& status);

  void BeginRecovery(const std::vector<store::Claim>& claims);
  // Whether the claim's session is still to be recovered: it has not been deleted or dropped meanwhile.
  [[nodiscard]] bool AwaitsRecovery(const Lock& lock, const store::Claim& claim) const;
  // AddRecovered and SetAside each end a recovery, and resume the calls that wait for it.
  void AddRecovered(const Lock& lock, const SessionPtr& session);
  void SetAside(const Lock& lock, const store::Claim& claim, const Status& status);
  // Both throw StillRecovering, or nothing. The second is about every name that begins with `prefix`.
  void RequireRecovered(const std::string& name) const;
  void RequireAllRecovered(const std::string& prefix = "") const;
  // Has a loader call `resume`, which should make the request again, unless `caller` has gone by then.
  void AfterRecovery(const StillRecovering& error, const OutboxPtr& caller, std::function<void()> resume);

  // Refuses all later requests on sessions. Returns the running sessions, which are still to be closed, or
  // nothing if the registry has stopped before.
  [[nodiscard]] std::optional<std::vector<SessionPtr>> Stop();
  [[nodiscard]] bool is_stopped() const { return stopped_; }
  void RequireNotStopped() const;
  // Forgets every name and leaves the store as it is. Returns the running sessions, which are still to be
  // closed.
  [[nodiscard]] std::vector<SessionPtr> DropAll();
  // A server is cut off while its lease has lapsed, so a name that it lacks may be another's. Returns
  // whether it was cut off before.
  bool SetCutOff(bool is_cut_off) { return cut_off_.exchange(is_cut_off); }
  [[nodiscard]] bool is_cut_off() const { return cut_off_; }

 private:
  struct WaitingCall {
    OutboxPtr caller;
    std::function<void()> resume;
  };
  struct RecoveringSession {
    store::Claim claim;
    std::vector<WaitingCall> calls;
  };

  [[nodiscard]] bool Holds(const Lock& lock) const { return lock.mutex() == &mutex_ && lock.owns_lock(); }
  // Every change of `running_` but Clear goes through Insert or Erase, which tell the watchers.
  void Insert(const SessionPtr& session);
  void Erase(const std::string& name);
  // `caller` may be null.
  void RemoveRunning(const Lock& lock, const Session& session, Outbox* caller);
  void MarkSetAside(const Lock& lock, const store::Claim& claim, const Status& status);
  void EndRecovery(const Lock& lock, const std::string& name);
  [[nodiscard]] std::vector<SessionPtr> Clear(const Lock& lock);

  StoreWriter* const store_writer_;
  WorkerPool& loaders_;
  const std::size_t max_sessions_;

  mutable std::mutex mutex_;
  std::map<std::string, SessionPtr> running_;
  std::map<std::string, RecoveringSession> recovering_;
  std::map<std::string, SetAsideSession> set_aside_;
  std::vector<std::shared_ptr<SessionWatcher>> watchers_;
  std::atomic<bool> stopped_ = false;  // Changes only under the mutex.
  std::atomic<bool> cut_off_ = false;
};

}  // namespace carom::server
