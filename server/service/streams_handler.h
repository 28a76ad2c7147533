// The service carom.v1.Streams.
#pragma once

#include <memory>
#include <utility>

#include "carom/v1/streams.pb.h"
#include "server/broadcast/inputs.h"
#include "server/service/match_merger.h"
#include "server/service/session_registry.h"

namespace carom::server {

// Safe on any thread. Each request throws a StatusError, or answers `caller` now or later.
class StreamsHandler {
 public:
  StreamsHandler(SessionRegistry& registry, MatchMerger& merger, const Clock& clock)
      : registry_(registry), merger_(merger), clock_(clock) {}

  // Serves a stream's first request, and returns what receives the later ones.
  std::shared_ptr<Uplink> Follow(const v1::FollowRequest& request, const OutboxPtr& caller);
  void Watch(const v1::WatchRequest& request, const OutboxPtr& caller);

  // The requests of one Follow call.
  class FollowStream {
   public:
    using Request = v1::FollowRequest;

    FollowStream(StreamsHandler& handler, OutboxPtr caller) : handler_(handler), caller_(std::move(caller)) {}

    void Receive(const Request& request);
    void End();

   private:
    StreamsHandler& handler_;
    OutboxPtr caller_;
    std::shared_ptr<Uplink> uplink_;
  };

 private:
  SessionRegistry& registry_;
  MatchMerger& merger_;
  const Clock& clock_;
};

}  // namespace carom::server
