#include "server/session/event_feed.h"

#include <algorithm>
#include <utility>

namespace carom::session {
namespace {

physics::EventFilter Resolve(const v1::EventFilter& filter, const Catalog& catalog) {
  physics::EventFilter resolved{.min_impulse = filter.min_impulse()};
  if (filter.groups().empty()) return resolved;
  resolved.groups.reset();
  for (const std::string& name : filter.groups()) {
    const auto known = catalog.groups.find(GroupName(name));
    if (known != catalog.groups.end()) resolved.groups.set(known->second);
  }
  return resolved;
}

}  // namespace

void EventLog::CopyTo(google::protobuf::RepeatedPtrField<v1::Event>& events, std::size_t first,
                      std::size_t count) const {
  for (std::size_t i = first; i < std::min(first + count, entries.size()); ++i) {
    const physics::Event& impact = entries[i].impact;
    v1::Event& event = *events.Add();
    event.set_type(v1::Event::IMPACT);
    event.set_time(impact.time);
    event.set_tick(entries[i].tick);
    event.set_particle(static_cast<std::uint64_t>(impact.particle));
    event.set_collider(static_cast<std::uint32_t>(impact.collider));
    if (impact.triangle) event.set_triangle(*impact.triangle);
    SetVector(*event.mutable_position(), impact.position);
    SetVector(*event.mutable_normal(), impact.normal);
    event.set_impulse(impact.impulse);
  }
}

EventFeed::EventFeed(std::optional<v1::EventFilter> filter, std::size_t capacity, Budget& budget)
    : filter_(std::move(filter)), capacity_(capacity), budget_(&budget), log_{.lease = Lease(budget)} {}

void EventFeed::Request(const Simulation& simulation, std::optional<physics::EventFilter>& wanted) {
  if (!filter_) return;
  if (resolved_for_ != simulation.group_names()) {
    resolved_for_ = simulation.group_names();
    resolved_ = Resolve(*filter_, simulation.catalog());
  }
  if (!wanted) wanted = resolved_;
  wanted->groups |= resolved_.groups;
  wanted->min_impulse = std::min(wanted->min_impulse, resolved_.min_impulse);
}

void EventFeed::Gather(const physics::World& world) {
  if (!filter_) return;
  constexpr std::size_t kFirstRoom = 16;
  std::vector<EventLog::Entry>& entries = log_.entries;
  const physics::Tick tick = world.tick();
  for (const physics::Event& impact : world.events().list) {
    if (!resolved_.Passes(impact)) continue;
    if (entries.size() == capacity_) {
      ++log_.dropped;
      continue;
    }
    if (entries.size() == entries.capacity()) {
      const std::size_t room = std::min(capacity_, std::max(kFirstRoom, 2 * entries.size()));
      log_.lease.Reserve(room * sizeof(EventLog::Entry), "the events");
      entries.reserve(room);
    }
    entries.push_back({impact, tick});
  }
  log_.dropped += world.events().dropped;
}

void EventFeed::Drop() {
  log_.dropped += log_.entries.size();
  log_.entries.clear();
}

std::shared_ptr<const EventLog> EventFeed::Take() {
  return std::make_shared<const EventLog>(std::exchange(log_, {.lease = Lease(*budget_)}));
}

}  // namespace carom::session
