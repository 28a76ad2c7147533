// What a viewer asks for.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "carom/v1/streams.pb.h"
#include "server/broadcast/inputs.h"

namespace carom::server {

struct Subscription {
  bool plain = false;   // Whole states in place of the live stream.
  double max_rate = 0;  // Frames a second; zero for no limit.
  bool quiet_at_rest = false;
  std::optional<v1::EventFilter> events;
  std::size_t max_events = 0;
  std::optional<v1::View> view;
  std::optional<v1::EventCursor> resume;
  std::shared_ptr<Uplink> uplink;  // Only for the live stream.
};

// Both throw a StatusError at a bad request.
[[nodiscard]] Subscription ToSubscription(const v1::FollowRequest& request);
[[nodiscard]] Subscription ToSubscription(const v1::WatchRequest& request);
// Lowers the rate and the events to what a caller in this role may have.
void LimitFor(Role role, Subscription& subscription);

}  // namespace carom::server
