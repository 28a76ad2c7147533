// Decides which of a tick's events are kept. Each filter has a quota of its own, so that a flood of events
// for one never costs another any.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "server/core/physics/execution/threads.h"
#include "server/core/physics/execution/tick_budget.h"
#include "server/core/physics/model/types.h"

namespace carom::physics {

// By filter: how many of the events that pass it were not kept.
using DroppedEvents = std::array<std::uint64_t, kMaxEventFilters>;

class EventQuotas {
 public:
  void BeginTick(std::span<const EventFilter> filters);
  // Without a budget, each filter may have kMaxEventsPerTick.
  void SetBudget(TickBudget* budget) { budget_ = budget; }
  [[nodiscard]] std::span<const EventFilter> filters() const { return filters_; }

  // Whether to keep the event. It counts against the first filter that passes it and has room, or else as
  // dropped. Safe on any thread.
  [[nodiscard]] bool Admit(const Event& event, DroppedEvents& dropped);

 private:
  struct Quota {
    std::atomic<std::size_t> taken = 0;
    std::atomic<std::size_t> granted = 0;
    std::atomic<bool> is_spent = false;
  };

  [[nodiscard]] bool TryReserve(std::size_t filter);

  std::vector<EventFilter> filters_;
  std::array<Quota, kMaxEventFilters> quotas_;
  TickBudget* budget_ = nullptr;
  Mutex asking_;
};

}  // namespace carom::physics
