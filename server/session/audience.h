// A session's viewers: who is due a frame, and what goes in it.
//
// Nothing is queued for a viewer that is out of credits or behind with reading. It is skipped, and its
// next frame covers all that it missed, so a frozen viewer costs a bounded amount of memory and no time.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "carom/v1/streams.pb.h"
#include "server/replication/publisher.h"
#include "server/session/clock.h"
#include "server/session/collider_news.h"
#include "server/session/event_feed.h"
#include "server/session/outbox.h"
#include "server/session/state_copy.h"

namespace carom::session {

struct Subscription {
  bool plain = false;   // Whole states in place of the live stream.
  double max_rate = 0;  // Frames a second; zero for no limit.
  std::optional<v1::EventFilter> events;
  std::size_t max_events = 0;
};

// Both throw a Refusal at a bad request.
[[nodiscard]] Subscription ToSubscription(const v1::FollowRequest& request);
[[nodiscard]] Subscription ToSubscription(const v1::WatchRequest& request);

// For one thread at a time, between ticks.
class Audience {
 public:
  Audience(Simulation& simulation, Resources& resources) : simulation_(simulation), resources_(resources) {}

  void Add(const Subscription& subscription, OutboxPtr outbox);
  // Forgets the viewers whose calls have ended.
  void Prune();
  void CloseAll(const Status& status);
  [[nodiscard]] std::size_t size() const { return viewers_.size(); }

  // Call these before and after each tick, and after each reset.
  void RequestEvents(std::optional<physics::EventFilter>& wanted);
  void GatherEvents();
  void NoteReset();

  // Sends a frame to each viewer that lacks something and is ready for it. Rates are measured against
  // `moment`. Returns when to call again for those that their rate held back.
  std::optional<TimePoint> Publish(const v1::SessionInfo& info, TimePoint moment);

 private:
  struct Viewer {
    OutboxPtr outbox;
    bool plain;
    double max_rate;
    EventFeed events;
    TimePoint next_frame;
    // What it has been sent.
    std::uint64_t revision = 0;
    std::uint64_t setting_revision = 0;
    replication::Version version = replication::kNoVersion;
    GroupNames group_names;
    ColliderNews colliders;
    v1::SessionInfo info;
    TimePoint info_sent;
  };

  // What the frames of one call to Publish share.
  struct Edition {
    const v1::SessionInfo& info;
    TimePoint moment;
    std::map<replication::Version, std::shared_ptr<const replication::Packet>> packets;
    std::shared_ptr<const StateCopy> state;
  };

  void UpdatePublisher();
  void SendFrame(Viewer& viewer, Edition& edition);
  std::shared_ptr<const replication::Packet> PacketSince(replication::Version held, Edition& edition);
  v1::Frame HeaderFor(Viewer& viewer, bool keyframe, const Edition& edition) const;

  Simulation& simulation_;
  Resources& resources_;
  std::vector<Viewer> viewers_;
  std::optional<replication::Publisher> publisher_;  // Only while there are live viewers.
  std::uint64_t published_revision_ = 0;
  std::uint64_t published_epoch_ = 0;
};

}  // namespace carom::session
