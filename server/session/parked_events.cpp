#include "server/session/parked_events.h"

#include <algorithm>
#include <utility>

#include "server/session/limits.h"

namespace carom::session {

void ParkedEvents::Park(ViewerEvents events, bool is_player, TimePoint until) {
  events.feed().set_capacity(std::min(events.feed().capacity(), kMaxKeptEvents));
  parked_.push_back({std::move(events), is_player, until});
  if (parked_.size() <= kMaxParkedViewers) return;
  const auto spectator = std::ranges::find(parked_, false, &Parked::is_player);
  parked_.erase(spectator == parked_.end() ? parked_.begin() : spectator);
}

std::optional<ViewerEvents> ParkedEvents::Claim(const v1::EventCursor& cursor) {
  const auto found =
      std::ranges::find_if(parked_, [&](const Parked& parked) { return parked.events.Knows(cursor); });
  if (found == parked_.end()) return std::nullopt;
  ViewerEvents events = std::move(found->events);
  parked_.erase(found);
  return events;
}

void ParkedEvents::Expire() {
  while (!parked_.empty() && parked_.front().until <= Clock::now()) parked_.pop_front();
}

}  // namespace carom::session
