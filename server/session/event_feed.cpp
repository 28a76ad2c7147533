#include "server/session/event_feed.h"

#include <algorithm>
#include <utility>

namespace carom::session {
namespace {

// The protocol numbers them in the same order, from 1.
static_assert(v1::Event::IMPACT == 1 + static_cast<int>(physics::EventType::kImpact) &&
              v1::Event::PINCH == 1 + static_cast<int>(physics::EventType::kPinch));

physics::EventFilter Resolve(const v1::EventFilter& filter, const Catalog& catalog) {
  physics::EventFilter resolved{.min_impulse = filter.min_impulse()};
  if (!filter.types().empty()) resolved.types.reset();
  for (const int type : filter.types()) resolved.types.set(type - 1);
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
    const physics::Event& found = entries[i].event;
    v1::Event& event = *events.Add();
    event.set_type(static_cast<v1::Event::Type>(1 + static_cast<int>(found.type)));
    event.set_time(found.time);
    event.set_tick(entries[i].tick);
    event.set_particle(static_cast<std::uint64_t>(found.particle));
    event.set_collider(static_cast<std::uint32_t>(found.collider));
    event.set_other(static_cast<std::uint64_t>(found.other));
    if (found.triangle) event.set_triangle(*found.triangle);
    SetVector(*event.mutable_position(), found.position);
    SetVector(*event.mutable_normal(), found.normal);
    event.set_impulse(found.impulse);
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
  wanted->types |= resolved_.types;
  wanted->min_impulse = std::min(wanted->min_impulse, resolved_.min_impulse);
}

void EventFeed::Gather(const physics::World& world) {
  if (!filter_) return;
  constexpr std::size_t kFirstRoom = 16;
  std::vector<EventLog::Entry>& entries = log_.entries;
  const physics::Tick tick = world.tick();
  for (const physics::Event& found : world.events().list) {
    if (!resolved_.Passes(found)) continue;
    if (entries.size() == capacity_) {
      ++log_.dropped;
      continue;
    }
    if (entries.size() == entries.capacity()) {
      const std::size_t room = std::min(capacity_, std::max(kFirstRoom, 2 * entries.size()));
      log_.lease.Reserve(room * sizeof(EventLog::Entry), "the events");
      entries.reserve(room);
    }
    entries.push_back({found, tick});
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
