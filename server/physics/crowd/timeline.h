// Takes the members that are not in a pile through a window, from event to event in time order.
//
// An event is the end of a member's leg or a meeting of two neighbours. Whenever a member takes a new path
// its events are predicted afresh; those of its old path stay in the queue, and are passed over.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "server/physics/crowd/collision.h"

namespace carom::physics {

class Timeline {
 public:
  Timeline(Members& members, Neighbours& neighbours, Mover& mover, Report& report)
      : members_(members),
        neighbours_(neighbours),
        mover_(mover),
        collision_(members, neighbours, mover, report) {}

  void Begin(const BroadPhase& broad_phase, double start, double end);

  // Returns false if it yielded before the window's end.
  [[nodiscard]] bool Continue(const std::function<bool()>& should_yield);

 private:
  struct Entry {
    double time;
    MemberIndex a;
    MemberIndex b;  // The same as a for the end of a leg.
    std::uint32_t version_a;
    std::uint32_t version_b;
  };

  // `own` is the first member's arc from `now`.
  [[nodiscard]] std::optional<Entry> PredictMeeting(MemberPair pair, const geometry::Arc& own,
                                                    double now) const;
  [[nodiscard]] std::optional<Entry> PredictLegEnd(MemberIndex member) const;
  [[nodiscard]] Entry Pop();
  void Prefetch() const;
  void Push(const Entry& entry);
  void FinishLeg(MemberIndex member, double now);
  void Predict(MemberIndex member, double now);
  void Meet(MemberPair pair, double now);

  Members& members_;
  Neighbours& neighbours_;
  Mover& mover_;
  Collision collision_;
  double end_ = 0;
  std::uint64_t work_ = 0;
  // Most events are known at the window's start. They are sorted, with the earliest last, so that what they
  // need can be fetched ahead; those found later are in a heap.
  std::vector<Entry> foreseen_;
  std::vector<Entry> queue_;
  std::vector<std::vector<Entry>> predicted_;
  std::vector<MemberIndex> concerned_;
};

}  // namespace carom::physics
