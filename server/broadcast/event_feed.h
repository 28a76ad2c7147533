// The events that one client asked for, gathered until they are sent.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "carom/v1/arrays.pb.h"
#include "carom/v1/state.pb.h"
#include "server/core/simulation/simulation.h"

namespace carom::server {

// An event that the physics has not raised.
using Notice = std::shared_ptr<const v1::Event>;

// Gives the event the world's tick and time.
[[nodiscard]] Notice MakeNotice(v1::Event event, const physics::World& world);

struct EventLog {
  struct Entry {
    physics::Event event;
    physics::Tick tick;
    Notice notice;  // If set, it replaces `event` and `tick`.
  };

  // Appends those of the entries from `first` to `first + count` that exist.
  void CopyTo(google::protobuf::RepeatedPtrField<v1::Event>& events, std::size_t first = 0,
              std::size_t count = std::numeric_limits<std::uint32_t>::max()) const;
  // AppendRows is CopyTo for an EventArray, with rows of this size. The entries must all be about particles.
  static constexpr std::size_t kRowBytes = 104;
  void AppendRows(v1::EventArray& array, std::size_t first, std::size_t count,
                  std::uint32_t session = 0) const;

  MemoryReservation reservation;
  std::vector<Entry> entries;  // In time order.
  std::uint64_t dropped = 0;
};

// For one thread at a time.
class EventFeed {
 public:
  // Without a filter it gathers nothing. Events past `capacity` count as dropped.
  EventFeed(std::optional<v1::EventFilter> filter, std::size_t capacity, MemoryBudget& budget);

  // Call it before each tick: widens `wanted` to cover this feed's events.
  void Request(const Simulation& simulation, std::optional<physics::EventFilter>& wanted);
  // For a viewer: adds its filter, with its own quota, or widens the last filter if `wanted` is full.
  void Request(const Simulation& simulation, std::vector<physics::EventFilter>& wanted);
  // Call it after each tick. Gather, Announce and PutBack throw a StatusError if the budget runs out.
  void Gather(const physics::World& world);
  // Some types pass a filter that names none only in a session with a script.
  void Announce(const Notice& notice, bool has_script);
  // Puts earlier events before those that have been gathered.
  void PutBack(std::span<const EventLog::Entry> earlier, std::uint64_t dropped);
  // Drops the events about particles, and counts them. After a reset, they belong to a past epoch.
  void DropParticleEvents();
  // Lowers the capacity to at most this, drops the events past it, and frees their memory.
  void Shrink(std::size_t capacity);
  // Returns what has been gathered, and starts over.
  [[nodiscard]] std::shared_ptr<const EventLog> Take();

  [[nodiscard]] std::size_t size() const { return log_.entries.size(); }
  [[nodiscard]] std::uint64_t dropped() const { return log_.dropped; }
  [[nodiscard]] bool has_filter() const { return filter_.has_value(); }
  void set_capacity(std::size_t capacity) { capacity_ = capacity; }
  // Players' messages and what a script prints may give a game away, so they are only for admins.
  void set_hides_texts(bool hides) { hides_texts_ = hides; }

 private:
  [[nodiscard]] std::size_t RoomFor(const EventLog::Entry& entry) const;
  void Keep(EventLog::Entry entry);

  std::optional<v1::EventFilter> filter_;
  std::size_t capacity_;
  bool hides_texts_ = false;
  MemoryBudget* budget_;
  // The filter names groups, and one of them may come into being at any time.
  GroupNames resolved_for_;
  physics::EventFilter resolved_;
  EventLog log_;
};

}  // namespace carom::server
