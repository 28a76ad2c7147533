#include "server/core/physics/events/event_quotas.h"

#include <algorithm>

#include "server/core/base/assert.h"

namespace carom::physics {
namespace {

// A filter keeps this many events without asking, which spares most ticks any call to the budget.
constexpr std::size_t kFreeEvents = 32;

}  // namespace

void EventQuotas::BeginTick(std::span<const EventFilter> filters) {
  CAROM_ASSERT(filters.size() <= kMaxEventFilters);
  filters_.assign(filters.begin(), filters.end());
  for (Quota& quota : std::span(quotas_).first(filters.size())) {
    quota.taken.store(0, std::memory_order_relaxed);
    quota.granted.store(kFreeEvents, std::memory_order_relaxed);
    quota.is_spent.store(false, std::memory_order_relaxed);
  }
}

bool EventQuotas::Admit(const Event& event, DroppedEvents& dropped) {
  for (std::size_t filter = 0; filter < filters_.size(); ++filter) {
    if (filters_[filter].Passes(event) && TryReserve(filter)) return true;
  }
  for (std::size_t filter = 0; filter < filters_.size(); ++filter) {
    if (filters_[filter].Passes(event)) ++dropped[filter];
  }
  return false;
}

bool EventQuotas::TryReserve(std::size_t filter) {
  Quota& quota = quotas_[filter];
  if (quota.is_spent.load(std::memory_order_relaxed)) return false;
  const std::size_t count = quota.taken.fetch_add(1, std::memory_order_relaxed) + 1;
  if (count <= quota.granted.load(std::memory_order_relaxed)) return true;

  const Lock lock(asking_);
  while (count > quota.granted && !quota.is_spent) {
    // The budget is also asked for the first event past the limit, so that a caller that must not lose one
    // can throw.
    const std::size_t wanted =
        std::max(std::min(quota.granted + quota.granted / 4, kMaxEventsPerTick), quota.granted + 1);
    if ((budget_ == nullptr || budget_->GrantEvents(filter, wanted)) && wanted <= kMaxEventsPerTick) {
      quota.granted = wanted;
    } else {
      quota.is_spent = true;
    }
  }
  return count <= quota.granted;
}

}  // namespace carom::physics
