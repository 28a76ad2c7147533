// ListSessions and WatchSessions in a cluster: lists the sessions of all servers as one server would.
#pragma once

#include "carom/v1/sessions.pb.h"
#include "server/cluster/peers.h"

namespace carom::cluster {

// Safe on any thread.
class SessionLister {
 public:
  SessionLister(Peers& peers, server::Clock& clock) : peers_(peers), clock_(clock), pool_(kThreads, clock) {}

  void ListSessions(const v1::ListSessionsRequest& request, const server::OutboxPtr& caller);
  void WatchSessions(const v1::WatchSessionsRequest& request, const server::OutboxPtr& caller);

 private:
  static constexpr std::size_t kThreads = 2;

  Peers& peers_;
  server::Clock& clock_;
  BlockingPool pool_;
};

}  // namespace carom::cluster
