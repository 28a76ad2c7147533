// The packed particles for a session's live viewers, made so that no viewer holds up a tick.
//
// The session encodes one packet for each tick: the one that all viewers share who had the tick before. Any
// other may visit every slot, so beyond a FrameWorkBudget it is left to a loader, which works on a copy of
// the publication. The publisher and that copy are both filled in slices.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "server/broadcast/frame_work_budget.h"
#include "server/broadcast/views.h"
#include "server/core/simulation/simulation.h"
#include "server/replication/publication_copy.h"
#include "server/replication/publisher.h"
#include "server/runtime/executors.h"

namespace carom::server {

using PacketPtr = std::shared_ptr<const replication::Packet>;

// For one thread at a time, between ticks.
class PacketSource {
 public:
  // What one viewer holds.
  struct Position {
    replication::Version version = replication::kNoVersion;
    std::shared_ptr<replication::View> view;
  };
  struct Order {
    bool keyframe = false;
    bool is_deferred = false;  // Then only a loader may call `make`.
    // Throws a StatusError if the packet does not fit the budget.
    std::function<PacketPtr()> make;
  };
  // What the frames of one moment share.
  struct FrameCache {
    // A loader has deferred packets to make, and so has the copy and the views.
    bool is_loader_busy = false;
    bool has_extended = false;
    std::optional<bool> is_copy_current;
    std::map<std::pair<replication::View*, replication::Version>, Order> orders;
  };

  PacketSource(Simulation& simulation, MemoryBudget& budget, Executors& executors)
      : simulation_(simulation), budget_(budget), executors_(executors) {}

  // Brings the publisher up to date, if there is one and the session ticks. Frees a copy that is no longer
  // used.
  void Update(bool is_paused, bool is_resting);
  // Frees everything, until the next order.
  void Stop();

  // Moves `position` on to the present, or returns nothing if the viewer must wait. `view` may be null.
  // Throws a StatusError if the view, the copy or the packet does not fit the budget.
  [[nodiscard]] std::optional<Order> OrderPacket(Position& position, NamedView* view, FrameCache& cache,
                                                 FrameWorkBudget& work);

 private:
  struct Copy {
    MemoryReservation reservation;
    replication::PublicationCopy slices;
  };

  void UpdatePublisher();
  [[nodiscard]] bool MayRunSlice(const FrameWorkBudget& work);
  [[nodiscard]] bool CompletePublisher(FrameCache& cache, const FrameWorkBudget& work);
  [[nodiscard]] bool UpdateCopy(FrameCache& cache, const FrameWorkBudget& work);
  [[nodiscard]] std::optional<Order> MakeOrder(const Position& position, FrameCache& cache,
                                               FrameWorkBudget& work);
  // Giving much memory back to the system takes milliseconds, so a loader does that.
  void Discard(std::shared_ptr<void> part);

  Simulation& simulation_;
  MemoryBudget& budget_;
  Executors& executors_;
  std::shared_ptr<replication::Publisher> publisher_;  // Only while there are live viewers.
  std::uint64_t published_revision_ = 0;
  std::uint64_t published_epoch_ = 0;
  std::shared_ptr<Copy> copy_;  // Only while packets are deferred.
  TimePoint copy_used_at_;
  std::optional<TimePoint> waiting_since_;  // For slices.
};

}  // namespace carom::server
