// WatchSessions in a cluster: makes the call to every server, and merges what they send.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "carom/v1/sessions.pb.h"
#include "server/cluster/peers.h"

namespace carom::cluster {

// Safe on any thread. It takes in servers that join. When one that has answered goes, the call ends with
// UNAVAILABLE, since what becomes of that server's sessions is not known yet.
class ClusterWatch : public std::enable_shared_from_this<ClusterWatch> {
 public:
  ClusterWatch(Peers& peers, server::Clock& clock, const v1::WatchSessionsRequest& request,
               server::OutboxPtr caller);

  // The watch then lasts as long as its call.
  void Start();

 private:
  struct Source {
    std::weak_ptr<transport::PeerCall> call;
    bool has_answered = false;
  };

  void Poll();
  void Connect(MemberId id);
  bool Relay(MemberId id, const std::string& reply);
  void NoteEnd(MemberId id, const Status& status, bool is_broken);
  void NoteRoom();
  // Needs the lock.
  void Flush();

  Peers& peers_;
  server::Clock& clock_;
  const server::Message request_;
  const server::OutboxPtr caller_;
  const server::TimePoint first_reply_due_;

  std::mutex mutex_;
  std::map<MemberId, Source> sources_;
  std::map<std::string, MemberId> holders_;  // Of the sessions that have been added and not removed.
  // What the caller has yet to be told.
  std::set<std::string> removed_;
  std::map<std::string, v1::SessionInfo> added_;
  bool has_sent_ = false;
};

}  // namespace carom::cluster
