#include "server/core/simulation/tick_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "server/core/base/status.h"
#include "server/core/validation/limits.h"

namespace carom {
namespace {

// A tick holds each event as a thread found it and in the merged list, in vectors that may be half full.
constexpr std::size_t kEventBytes = 4 * sizeof(physics::Event);
// Memory is granted in steps of this part of what is asked, so that a tick seldom asks.
constexpr std::size_t kGrantedPart = 16;

}  // namespace

std::vector<physics::EventFilter> TickLimits::BeginTick(const std::optional<physics::EventFilter>& rules,
                                                        const EventDemand& demand, std::size_t world_bytes) {
  std::vector<physics::EventFilter> filters;
  has_rules_ = rules.has_value();
  if (rules) filters.push_back(*rules);
  if (demand.caller) filters.push_back(*demand.caller);
  first_viewer_ = filters.size();
  filters.insert(filters.end(), demand.viewers.begin(), demand.viewers.end());
  // The overdraft is this thread's, and the tick has others.
  is_recovering_ = MemoryBudget::Overdraft::is_granted();
  world_bytes_ = world_bytes;
  events_ = {};
  viewers_reservation_.SetUsed(0);
  return filters;
}

void TickLimits::EndTick(std::size_t world_bytes) {
  share_.RecordTick(world_bytes + EventBytes(0, first_viewer_));
}

void TickLimits::Release(std::size_t world_bytes) {
  viewers_reservation_.SetUsed(0);
  share_.SetWorking(world_bytes);
}

std::size_t TickLimits::GrantMemory(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::size_t granted = bytes + bytes / kGrantedPart;
  world_bytes_ = std::max(world_bytes_, granted);
  share_.ReserveWorking(world_bytes_ + EventBytes(0, first_viewer_), is_recovering_);
  return world_bytes_;
}

bool TickLimits::GrantEvents(std::size_t filter, std::size_t count) {
  const std::lock_guard lock(mutex_);
  if (filter >= first_viewer_) {
    // No frame would carry more.
    if (events_[filter] >= kMaxEventsPerFrame) return false;
    events_[filter] = count;
    return viewers_reservation_.TryReserve(EventBytes(first_viewer_, events_.size()));
  }
  if (count > physics::kMaxEventsPerTick && has_rules_ && filter == 0) {
    throw StatusError(
        Code::kResourceExhausted,
        fmt::format("a tick has more events for the scene's rules and script than their limit of {}",
                    physics::kMaxEventsPerTick));
  }
  events_[filter] = count;
  share_.ReserveWorking(world_bytes_ + EventBytes(0, first_viewer_), is_recovering_);
  return true;
}

void TickLimits::ThrowIfCancelled() {
  if (should_cancel_ != nullptr && *should_cancel_ && (*should_cancel_)()) throw TickCancelled();
}

std::size_t TickLimits::EventBytes(std::size_t first_filter, std::size_t end) const {
  return kEventBytes * std::reduce(&events_[first_filter], events_.data() + end);
}

}  // namespace carom
