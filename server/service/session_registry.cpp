#include "server/service/session_registry.h"

#include <fmt/format.h>

#include "server/core/base/assert.h"
#include "server/core/validation/checker.h"
#include "server/runtime/log.h"
#include "server/runtime/random.h"

namespace carom::server {
namespace {

bool IsSameClaim(const store::Claim& a, const store::Claim& b) { return a.id == b.id && a.term == b.term; }

}  // namespace

SessionPtr SessionRegistry::Find(const Lock& lock, const std::string& name, std::string_view field) const {
  CAROM_ASSERT(Holds(lock));
  RequireNotStopped();
  if (const auto entry = running_.find(name); entry != running_.end()) return entry->second;
  if (recovering_.contains(name)) throw StillRecovering(name);
  if (const auto entry = set_aside_.find(name); entry != set_aside_.end()) {
    const Status& status = entry->second.status;
    Checker().Refuse(field, fmt::format("{} is set aside: {}", Quote(name), status.message), status.code);
  }
  if (cut_off_) RefuseAsMoved();
  Checker().Refuse(field, "there is no session named " + Quote(name), Code::kNotFound);
}

std::vector<SessionPtr> SessionRegistry::List(const Lock& lock, const std::string& prefix) const {
  CAROM_ASSERT(Holds(lock));
  std::vector<SessionPtr> sessions;
  for (auto entry = running_.lower_bound(prefix); entry != running_.end() && entry->first.starts_with(prefix);
       ++entry)
    sessions.push_back(entry->second);
  return sessions;
}

const std::map<std::string, SessionRegistry::SetAsideSession>& SessionRegistry::ListSetAside(
    const Lock& lock) const {
  CAROM_ASSERT(Holds(lock));
  return set_aside_;
}

bool SessionRegistry::Has(const std::string& name) const {
  const Lock lock(mutex_);
  return running_.contains(name) || recovering_.contains(name) || set_aside_.contains(name) ||
         (store_writer_ != nullptr && store_writer_->IsRemoving(name));
}

SessionRegistry::Counts SessionRegistry::counts() const {
  const Lock lock(mutex_);
  return {recovering_.size(), set_aside_.size()};
}

void SessionRegistry::Watch(const std::shared_ptr<SessionWatcher>& watcher) {
  const Lock lock(mutex_);
  RequireNotStopped();
  std::erase_if(watchers_, [](const auto& other) { return !other->caller().is_open(); });
  for (const auto& [name, session] : running_) watcher->NoteAdded(session);
  watcher->caller().OnRoom([weak = std::weak_ptr(watcher)] {
    if (const auto same = weak.lock()) same->Flush();
  });
  watcher->Flush();
  watchers_.push_back(watcher);
}

void SessionRegistry::Insert(const SessionPtr& session) {
  running_.emplace(session->creation().name, session);
  std::erase_if(watchers_, [](const auto& watcher) { return !watcher->caller().is_open(); });
  for (const auto& watcher : watchers_) {
    watcher->NoteAdded(session);
    watcher->Flush();
  }
}

void SessionRegistry::Erase(const std::string& name) {
  const auto entry = running_.extract(name);
  for (const auto& watcher : watchers_) {
    watcher->NoteRemoved(*entry.mapped());
    watcher->Flush();
  }
}

SessionPtr SessionRegistry::FindCreated(const Lock& lock, const Creation& creation) const {
  CAROM_ASSERT(Holds(lock));
  RequireNotStopped();
  const std::string& name = creation.name;
  if (const auto entry = running_.find(name); entry != running_.end()) {
    const RequestKey& key = creation.key;
    const RequestKey& first = entry->second->creation().key;
    if (!key.id.empty() && key.id == first.id && key.fingerprint == first.fingerprint) return entry->second;
    Checker().Refuse("session", Quote(name) + " exists already", Code::kAlreadyExists);
  }
  if (recovering_.contains(name)) RefuseAsMoved();
  if (set_aside_.contains(name))
    Checker().Refuse("session", Quote(name) + " exists already, and is set aside", Code::kAlreadyExists);
  RequireRoom(lock);
  return nullptr;
}

void SessionRegistry::RequireRoom(const Lock& lock) const {
  CAROM_ASSERT(Holds(lock));
  if (running_.size() < max_sessions_) return;
  throw StatusError(Code::kResourceExhausted,
                    fmt::format("the server has its limit of {} sessions", max_sessions_));
}

void SessionRegistry::AddNew(const Lock& lock, const SessionPtr& session,
                             const FencingTokenPtr& fencing_token) {
  const std::string& name = session->creation().name;
  CAROM_ASSERT(Holds(lock) && !stopped_ && running_.size() < max_sessions_);
  CAROM_ASSERT(!running_.contains(name) && !recovering_.contains(name) && !set_aside_.contains(name));
  if (fencing_token && fencing_token->is_void) RefuseAsMoved();
  if (store_writer_ != nullptr && !session->creation().ephemeral) {
    store_writer_->RequireWorking();
    const auto id = static_cast<std::int64_t>(RandomNumber() >> 1 | 1);
    const store::Claim claim{id, name, fencing_token ? fencing_token->term : 0};
    session->StoreNew(std::make_shared<Journal>(*store_writer_, claim, session->scene().family));
  }
  const v1::SessionInfo info = session->Info();
  Insert(session);
  Log(Level::kInfo, "session created",
      {{"session", name},
       {"particles", info.particle_count()},
       {"colliders", std::uint64_t{info.collider_count()}}});
}

SessionPtr SessionRegistry::Remove(const std::string& name, Outbox& caller) {
  const Lock lock(mutex_);
  RequireNotStopped();
  SessionPtr session;
  if (const auto entry = set_aside_.extract(name)) {
    store_writer_->Remove(entry.mapped().claim, nullptr, HoldUntilDone(caller));
  } else if (store_writer_ != nullptr && !running_.contains(name) &&
             store_writer_->HoldForRemoval(name, caller)) {
    // Until the first request is durable, a repeat must not hear that the session is gone.
    return nullptr;
  } else {
    session = Find(lock, name);
    RemoveRunning(lock, *session, &caller);
  }
  Log(Level::kInfo, "session deleted", {{"session", name}});
  return session;
}

void SessionRegistry::Expire(Session& session) {
  const std::string& name = session.creation().name;
  Lock lock(mutex_);
  const auto entry = running_.find(name);
  // Someone may have joined since the session last looked, and then wakes it.
  const Headcount count = session.roster().count();
  if (entry == running_.end() || entry->second.get() != &session || count.players + count.spectators > 0)
    return;
  RemoveRunning(lock, session, nullptr);
  lock.unlock();
  Log(Level::kInfo, "session expired", {{"session", name}});
  session.Close({Code::kNotFound, "session " + Quote(name) + " has expired"}, nullptr);
}

void SessionRegistry::RemoveRunning(const Lock& lock, const Session& session, Outbox* caller) {
  CAROM_ASSERT(Holds(lock) && running_.at(session.creation().name).get() == &session);
  if (const JournalPtr& journal = session.journal())
    store_writer_->Remove(journal->claim(), journal, caller != nullptr ? HoldUntilDone(*caller) : nullptr);
  Erase(session.creation().name);
}

void SessionRegistry::DropLost(const store::Claim& claim, const Status& status) {
  Lock lock(mutex_);
  const auto entry = running_.find(claim.name);
  if (entry == running_.end()) return;
  const SessionPtr session = entry->second;
  if (!session->journal() || !IsSameClaim(session->journal()->claim(), claim)) return;
  Erase(claim.name);
  const bool is_on_another_server =
      status.reason == StatusReason::kTakenOver && store_writer_->store().directory() != nullptr;
  if (!is_on_another_server) MarkSetAside(lock, claim, status);
  lock.unlock();
  session->Close(status, nullptr);
}

void SessionRegistry::BeginRecovery(const std::vector<store::Claim>& claims) {
  const Lock lock(mutex_);
  if (stopped_) return;
  for (const store::Claim& claim : claims) recovering_[claim.name].claim = claim;
}

bool SessionRegistry::AwaitsRecovery(const Lock& lock, const store::Claim& claim) const {
  CAROM_ASSERT(Holds(lock));
  const auto is_among = [&](const auto& entries) {
    const auto entry = entries.find(claim.name);
    return entry != entries.end() && IsSameClaim(entry->second.claim, claim);
  };
  return !stopped_ && (is_among(recovering_) || is_among(set_aside_));
}

void SessionRegistry::AddRecovered(const Lock& lock, const SessionPtr& session) {
  CAROM_ASSERT(session->journal() && AwaitsRecovery(lock, session->journal()->claim()));
  const std::string& name = session->creation().name;
  set_aside_.erase(name);
  Insert(session);
  EndRecovery(lock, name);
}

void SessionRegistry::SetAside(const Lock& lock, const store::Claim& claim, const Status& status) {
  CAROM_ASSERT(AwaitsRecovery(lock, claim));
  MarkSetAside(lock, claim, status);
  EndRecovery(lock, claim.name);
}

void SessionRegistry::MarkSetAside(const Lock& lock, const store::Claim& claim, const Status& status) {
  CAROM_ASSERT(Holds(lock) && !status.ok());
  Log(Level::kError, "session set aside", {{"session", claim.name}, {"error", status.message}});
  set_aside_.insert_or_assign(claim.name, SetAsideSession{claim, status});
}

void SessionRegistry::EndRecovery(const Lock& lock, const std::string& name) {
  CAROM_ASSERT(Holds(lock));
  const auto entry = recovering_.extract(name);
  if (entry.empty()) return;
  for (const WaitingCall& call : entry.mapped().calls) loaders_.Post(call.resume);
}

void SessionRegistry::RequireRecovered(const std::string& name) const {
  const Lock lock(mutex_);
  if (recovering_.contains(name)) throw StillRecovering(name);
}

void SessionRegistry::RequireAllRecovered(const std::string& prefix) const {
  const Lock lock(mutex_);
  const auto first = recovering_.lower_bound(prefix);
  if (first != recovering_.end() && first->first.starts_with(prefix))
    throw StillRecovering(first->first, "sessions are being recovered");
}

void SessionRegistry::AfterRecovery(const StillRecovering& error, const OutboxPtr& caller,
                                    std::function<void()> resume) {
  const Lock lock(mutex_);
  const auto entry = recovering_.find(error.session);
  if (entry == recovering_.end()) return loaders_.Post(std::move(resume));
  std::erase_if(entry->second.calls, [](const WaitingCall& call) { return !call.caller->is_open(); });
  entry->second.calls.push_back({caller, std::move(resume)});
}

std::optional<std::vector<SessionPtr>> SessionRegistry::Stop() {
  const Lock lock(mutex_);
  if (stopped_.exchange(true)) return std::nullopt;
  return Clear(lock);
}

void SessionRegistry::RequireNotStopped() const {
  if (stopped_) throw StatusError(StoppingStatus());
}

std::vector<SessionPtr> SessionRegistry::DropAll() {
  const Lock lock(mutex_);
  for (const auto& [name, recovering] : recovering_) {
    for (const WaitingCall& call : recovering.calls) call.caller->Close(MovedStatus());
  }
  set_aside_.clear();
  return Clear(lock);
}

std::vector<SessionPtr> SessionRegistry::Clear(const Lock& lock) {
  while (!recovering_.empty()) EndRecovery(lock, recovering_.begin()->first);
  std::vector<SessionPtr> sessions = List(lock);
  running_.clear();
  for (const auto& watcher : std::exchange(watchers_, {}))
    watcher->caller().Close(stopped_ ? StoppingStatus() : MovedStatus());
  return sessions;
}

}  // namespace carom::server
