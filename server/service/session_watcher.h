// One WatchSessions call: which sessions it is about, and what it has yet to be told.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "carom/v1/sessions.pb.h"
#include "server/session/session.h"

namespace carom::server {

// Whether the caller may see the session in a list, and it has the wanted labels. An empty value stands for
// any.
[[nodiscard]] bool IsListed(const std::string& name, const Entries& labels, const Identity& caller,
                            const google::protobuf::Map<std::string, std::string>& wanted);

// Safe on any thread. Changes gather while the caller is behind with reading, and a session that comes and
// goes meanwhile is left out, so a frozen caller costs at most two names for each session.
class SessionWatcher {
 public:
  SessionWatcher(v1::WatchSessionsRequest request, OutboxPtr caller)
      : request_(std::move(request)), caller_(std::move(caller)) {}

  [[nodiscard]] Outbox& caller() const { return *caller_; }
  // Both ignore a session that the call is not about.
  void NoteAdded(const std::shared_ptr<Session>& session);
  void NoteRemoved(const Session& session);
  // Sends what has been noted, as far as the caller has room. The first call sends even if that is nothing.
  void Flush();

 private:
  [[nodiscard]] bool IsAbout(const Session& session) const;

  const v1::WatchSessionsRequest request_;
  const OutboxPtr caller_;
  std::mutex mutex_;
  std::set<std::string> removed_;
  std::map<std::string, std::weak_ptr<Session>> added_;
  bool has_sent_ = false;
};

}  // namespace carom::server
