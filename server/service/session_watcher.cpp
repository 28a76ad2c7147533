#include "server/service/session_watcher.h"

#include <algorithm>

#include "proto/limits.h"
#include "server/service/match_request.h"

namespace carom::server {
namespace {

constexpr std::size_t kMaxQueuedChanges = 16;

}  // namespace

bool IsListed(const std::string& name, const Entries& labels, const Identity& caller,
              const google::protobuf::Map<std::string, std::string>& wanted) {
  if (!caller.Covers(name) || (caller.role != Role::kAdmin && IsUnlistedName(name))) return false;
  return std::all_of(wanted.begin(), wanted.end(), [&](const auto& label) {
    const auto found = labels.find(label.first);
    return found != labels.end() && (label.second.empty() || found->second == label.second);
  });
}

bool SessionWatcher::IsAbout(const Session& session) const {
  const std::string& name = session.creation().name;
  return (request_.game().empty() || name.starts_with(request_.game() + kMatchMark)) &&
         IsListed(name, session.scene().labels, caller_->identity(), request_.labels());
}

void SessionWatcher::NoteAdded(const std::shared_ptr<Session>& session) {
  if (!IsAbout(*session)) return;
  const std::lock_guard lock(mutex_);
  added_[session->creation().name] = session;
}

void SessionWatcher::NoteRemoved(const Session& session) {
  if (!IsAbout(session)) return;
  const std::lock_guard lock(mutex_);
  if (added_.erase(session.creation().name) == 0) removed_.insert(session.creation().name);
}

void SessionWatcher::Flush() {
  const std::lock_guard lock(mutex_);
  while ((!has_sent_ || !removed_.empty() || !added_.empty()) && caller_->is_open() &&
         caller_->HasRoom(kMaxQueuedChanges)) {
    v1::WatchSessionsResponse response;
    for (const std::string& name : std::exchange(removed_, {})) response.add_removed(name);
    for (std::size_t bytes = 0; !added_.empty() && bytes < kChunkBytes; added_.erase(added_.begin())) {
      const std::shared_ptr<Session> session = added_.begin()->second.lock();
      if (session) bytes += (*response.add_added() = session->Info()).ByteSizeLong();
    }
    has_sent_ = true;
    caller_->Send({1, [message = Message(response)](std::size_t) { return message; }});
  }
}

}  // namespace carom::server
