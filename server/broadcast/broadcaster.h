// A session's viewers: who is due a frame, and what goes in it.
//
// Nothing is queued for a viewer that is out of credits or behind with reading. It is skipped, and its
// next frame covers all that it missed, so a frozen viewer costs a bounded amount of memory and no time.
// The same goes for a viewer whose frame is more work than the session can do between two ticks: it is
// skipped until a loader can take that work, and while the loader has it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "server/broadcast/collider_tracker.h"
#include "server/broadcast/deferred_frames.h"
#include "server/broadcast/exact_feed.h"
#include "server/broadcast/failed_batches.h"
#include "server/broadcast/frame_work_budget.h"
#include "server/broadcast/frames.h"
#include "server/broadcast/packet_source.h"
#include "server/broadcast/parked_events.h"
#include "server/broadcast/subscription.h"
#include "server/broadcast/views.h"
#include "server/runtime/metrics.h"
#include "server/runtime/pacer.h"

namespace carom::server {

// For one thread at a time, between ticks.
class Broadcaster {
 public:
  Broadcaster(Simulation& simulation, const Pacer& pacer, MemoryBudget& budget, Executors& executors,
              Metrics& metrics);

  // Throws a StatusError.
  void Add(const Subscription& subscription, OutboxPtr outbox);
  // Forgets the viewers whose calls have ended.
  void Prune();
  void CloseAll(const Status& status);
  [[nodiscard]] std::size_t size() const { return viewers_.size(); }
  // Whether no viewer needs the ticks in which nothing moves.
  [[nodiscard]] bool AllowsRest() const;

  // Call it after each step and each batch.
  void MarkChanged() { changed_at_ = clock_.WallNow(); }
  // Call it after each Simulation::Skip, which is no reason for a frame.
  void MarkSkipped() {
    MarkChanged();
    ++skips_;
  }
  // Call these before and after each tick, and after each reset.
  void RequestEvents(std::vector<physics::EventFilter>& wanted);
  void GatherEvents();
  void OnReset();
  void OnBatchFailed(const FailedBatchPtr& batch);
  // Takes an event that is about no particle, and gives it the present tick and time.
  void Announce(v1::Event event);
  void Announce(const Notice& notice);
  void SetRoster(const v1::Roster& roster);

  // Sends a frame to each viewer that lacks something and is ready for it. Rates are measured against
  // `moment`. Returns when to call again for those that their rate or a loader held back.
  std::optional<TimePoint> Publish(const v1::SessionInfo& info, TimePoint moment);
  // Whether Publish would have a frame to send. It may be asked within a tick.
  [[nodiscard]] bool IsOwedFrames(const v1::SessionInfo& info, TimePoint moment) const;

 private:
  struct Viewer {
    OutboxPtr outbox;
    bool plain;
    bool quiet_at_rest;
    double max_rate;
    ViewerEvents events;
    bool events_gap = false;
    std::shared_ptr<NamedView> view;
    std::shared_ptr<Uplink> uplink;
    TimePoint next_frame;
    std::optional<TimePoint> behind_since;  // When it was first due a frame that it had no room for.
    DeferredFrames::Sent deferred;          // Of its latest frame, if a loader had that.
    FailedBatches failed_batches;
    // What it has been sent.
    std::uint64_t revision = 0;
    // Weak, so that a frozen viewer keeps no old one alive.
    std::weak_ptr<const std::string> setting, standing, metadata, roster;
    PacketSource::Position position;
    GroupNames group_names;
    ColliderTracker colliders;
    ExactFeed::Reader exact;
    std::uint64_t acks = 0;
    v1::SessionInfo info;
    TimePoint info_sent;
  };

  // What the frames of one call to Publish share.
  struct FrameCache {
    const v1::SessionInfo& info;
    TimePoint moment;
    FrameWorkBudget work;
    PacketSource::FrameCache packets;
    bool is_plain_loader_busy = false;
    bool is_state_deferred = false;
    StateCopy::Maker state;
  };

  [[nodiscard]] std::uint64_t revision() const { return simulation_.revision() + announcements_ - skips_; }
  [[nodiscard]] std::shared_ptr<NamedView> ViewFor(const Subscription& subscription, const Identity& caller);
  [[nodiscard]] std::optional<ViewerEvents> Resume(const v1::EventCursor& cursor);
  void ForEachFeed(const auto& visit);
  [[nodiscard]] TimePoint NextOnGrid(TimePoint moment, double rate) const;
  [[nodiscard]] bool LacksSomething(const Viewer& viewer, const v1::SessionInfo& info) const;
  // SendPlainFrame and SendLiveFrame return false if the viewer must wait for a loader.
  [[nodiscard]] bool SendPlainFrame(Viewer& viewer, FrameCache& cache);
  [[nodiscard]] bool SendLiveFrame(Viewer& viewer, FrameCache& cache);
  // Without `deferred`, it makes the frame at once.
  void Send(Viewer& viewer, const FrameCache& cache, DeferredFrames* deferred, std::function<Pages()> make);
  [[nodiscard]] std::shared_ptr<const EventLog> TakeEvents(Viewer& viewer);
  [[nodiscard]] FrameExtras NewExtras(Viewer& viewer);
  [[nodiscard]] v1::Frame HeaderFor(Viewer& viewer, bool keyframe, const FrameCache& cache) const;
  void AnswerUplink(Viewer& viewer, v1::Frame& header);

  Simulation& simulation_;
  const Pacer& pacer_;
  MemoryBudget& budget_;
  const Clock& clock_;
  Metrics& metrics_;
  WallTime changed_at_ = clock_.WallNow();
  SteadyClock::duration grid_offset_;
  std::vector<Viewer> viewers_;
  ParkedEvents parked_;
  Views views_;
  SharedBytes roster_;
  std::uint64_t announcements_ = 0;
  std::uint64_t skips_ = 0;
  PacketSource packets_;
  ExactFeed exact_;
  DeferredFrames deferred_live_;
  DeferredFrames deferred_plain_;
};

}  // namespace carom::server
