#include "server/broadcast/event_feed.h"

#include <algorithm>
#include <utility>

#include "server/broadcast/arrays.h"
#include "server/core/queries/describe.h"
#include "server/core/validation/limits.h"

namespace carom::server {
namespace {

physics::EventFilter Resolve(const v1::EventFilter& filter, const Catalog& catalog) {
  physics::EventFilter resolved{.groups = catalog.GroupsNamed(filter.groups()),
                                .min_impulse = filter.min_impulse()};
  if (!filter.types().empty()) resolved.types.reset();
  for (const int type : filter.types()) {
    if (type <= v1::Event::PINCH) resolved.types.set(type - 1);
  }
  return resolved;
}

}  // namespace

Notice MakeNotice(v1::Event event, const physics::World& world) {
  event.set_tick(world.tick());
  event.set_time(static_cast<double>(world.tick()) / world.tick_rate());
  return std::make_shared<const v1::Event>(std::move(event));
}

void EventLog::CopyTo(google::protobuf::RepeatedPtrField<v1::Event>& events, std::size_t first,
                      std::size_t count) const {
  for (std::size_t i = first; i < std::min(first + count, entries.size()); ++i) {
    if (entries[i].notice) {
      *events.Add() = *entries[i].notice;
    } else {
      DescribeEvent(entries[i].event, entries[i].tick, *events.Add());
    }
  }
}

void EventLog::AppendRows(v1::EventArray& array, std::size_t first, std::size_t count,
                          std::uint32_t session) const {
  for (std::size_t i = first; i < std::min(first + count, entries.size()); ++i) {
    const physics::Event& event = entries[i].event;
    AppendBytes(*array.mutable_rows(), event.time, entries[i].tick, event.particle, event.other,
                event.position, event.normal, event.impulse, event.collider,
                event.triangle ? static_cast<std::int32_t>(*event.triangle) : -1,
                1 + static_cast<std::uint32_t>(event.type), session);
  }
}

EventFeed::EventFeed(std::optional<v1::EventFilter> filter, std::size_t capacity, MemoryBudget& budget)
    : filter_(std::move(filter)),
      capacity_(capacity),
      budget_(&budget),
      log_{.reservation = MemoryReservation(budget)} {}

void EventFeed::Request(const Simulation& simulation, std::optional<physics::EventFilter>& wanted) {
  if (!filter_) return;
  if (resolved_for_ != simulation.group_names()) {
    resolved_for_ = simulation.group_names();
    resolved_ = Resolve(*filter_, simulation.catalog());
  }
  Widen(wanted, resolved_);
}

void EventFeed::Request(const Simulation& simulation, std::vector<physics::EventFilter>& wanted) {
  std::optional<physics::EventFilter> own;
  Request(simulation, own);
  if (!own || std::ranges::find(wanted, *own) != wanted.end()) return;
  if (wanted.size() < EventDemand::kMaxViewerFilters) return wanted.push_back(*own);
  Widen(own, wanted.back());
  wanted.back() = *own;
}

void EventFeed::Gather(const physics::World& world) {
  // A feed that began within the tick has not asked for its events.
  if (!resolved_for_ || resolved_.types.none()) return;
  const physics::Tick tick = world.tick();
  for (const physics::Event& found : world.events().list) {
    if (!resolved_.Passes(found)) continue;
    if (size() < capacity_) {
      Keep({found, tick});
    } else {
      ++log_.dropped;
    }
  }
  log_.dropped += world.events().DroppedOf(resolved_);
}

void EventFeed::Announce(const Notice& notice, bool has_script) {
  const v1::Event::Type type = notice->type();
  if (!filter_ || (hides_texts_ && (type == v1::Event::MESSAGE || type == v1::Event::PRINT))) return;
  const auto& types = filter_->types();
  const bool passes = types.empty() ? has_script || type < v1::Event::STRIKE
                                    : std::find(types.begin(), types.end(), type) != types.end();
  if (passes) Keep({.notice = notice});
}

void EventFeed::PutBack(std::span<const EventLog::Entry> earlier, std::uint64_t dropped) {
  const std::shared_ptr<const EventLog> later = Take();
  log_.dropped = dropped + later->dropped;
  for (const EventLog::Entry& entry : earlier) Keep(entry);
  for (const EventLog::Entry& entry : later->entries) Keep(entry);
}

void EventFeed::DropParticleEvents() {
  log_.dropped += std::erase_if(log_.entries, [](const EventLog::Entry& entry) { return !entry.notice; });
}

void EventFeed::Shrink(std::size_t capacity) {
  capacity_ = std::min(capacity_, capacity);
  std::vector<EventLog::Entry> kept;
  for (EventLog::Entry& entry : log_.entries) {
    if (kept.size() < RoomFor(entry)) kept.push_back(std::move(entry));
  }
  log_.dropped += log_.entries.size() - kept.size();
  kept.shrink_to_fit();
  log_.entries = std::move(kept);
  log_.reservation.SetUsed(log_.entries.capacity() * sizeof(EventLog::Entry));
}

std::shared_ptr<const EventLog> EventFeed::Take() {
  return std::make_shared<const EventLog>(std::exchange(log_, {.reservation = MemoryReservation(*budget_)}));
}

std::size_t EventFeed::RoomFor(const EventLog::Entry& entry) const {
  return entry.notice ? capacity_ + kMaxExtraNotices : capacity_;
}

void EventFeed::Keep(EventLog::Entry entry) {
  constexpr std::size_t kFirstRoom = 16;
  const std::size_t most = RoomFor(entry);
  std::vector<EventLog::Entry>& entries = log_.entries;
  if (entries.size() >= most) {
    ++log_.dropped;
    return;
  }
  if (entries.size() == entries.capacity()) {
    const std::size_t room = std::min(most, std::max(kFirstRoom, 2 * entries.size()));
    log_.reservation.Reserve(room * sizeof(EventLog::Entry), "the events");
    entries.reserve(room);
  }
  entries.push_back(std::move(entry));
}

}  // namespace carom::server
