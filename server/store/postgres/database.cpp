#include "server/store/postgres/database.h"

#include <fmt/format.h>

#include "server/store/store.h"

namespace carom::store::postgres {

std::uint64_t Database::NotePrimary(std::string_view started, const std::optional<Timeline>& timeline) {
  const std::scoped_lock lock(mutex_);
  if (timeline) {
    std::uint64_t& latest = latest_timelines_[timeline->system];
    if (timeline->number < latest) {
      throw Failure(fmt::format(
          "the database is a former primary, which lacks what has been written since the failover: it is on "
          "timeline {}, and this server has used timeline {}",
          timeline->number, latest));
    }
    latest = timeline->number;
  }
  if (started == primary_started_ && timeline == primary_timeline_) return generation_;
  primary_started_ = started;
  primary_timeline_ = timeline;
  watchdog_.ForgetSlowness();
  return ++generation_;
}

std::set<std::int64_t> Database::abandoned() const {
  const std::scoped_lock lock(mutex_);
  return abandoned_;
}

void Database::NoteAbandoned(std::int64_t key) {
  const std::scoped_lock lock(mutex_);
  abandoned_.insert(key);
}

void Database::NoteEnded(std::int64_t key) {
  const std::scoped_lock lock(mutex_);
  abandoned_.erase(key);
}

}  // namespace carom::store::postgres
