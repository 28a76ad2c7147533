#include "server/replication/view.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "proto/codec/trajectory.h"
#include "server/core/base/assert.h"
#include "server/replication/publication.h"

namespace carom::replication {
namespace {

using physics::Slot;

// Tables grow by this share at a time. Doubling would waste much of a budget that is paid for each view.
constexpr Slot kGrowthDivisor = 8;

Slot RoomFor(Slot slot_count) { return slot_count + slot_count / kGrowthDivisor + kSlotsPerPage; }

}  // namespace

std::size_t View::BytesFor(Slot slot_count) {
  const std::size_t pages = RoomFor(slot_count) / kSlotsPerPage + 1;
  return sizeof(View) + pages * (SlotVersions::kBytesPerPage + SlotTimers::kBytesPerPage + kSlotsPerPage / 8);
}

void View::Resize(Slot slot_count) {
  if (slot_count <= shown_.size()) return;
  const Slot room = RoomFor(slot_count);
  crossings_.Reserve(room);
  crossings_.Resize(room);
  rechecks_.Reserve(room);
  rechecks_.Resize(room);
  shown_.reserve(room);
  shown_.resize(room);
}

void View::Start(const Publication& publication) {
  // The world before may have had more slots.
  shown_ = std::vector<bool>();
  crossings_ = {};
  rechecks_ = {};
  Resize(publication.slot_count());
  first_version_ = publication.version();
  version_ = publication.version();
  for (Slot slot = 0; slot < publication.slot_count(); ++slot) Classify(slot, publication);
}

void View::CatchUp(std::span<const Slot> changed, const Publication& publication) {
  CAROM_ASSERT(publication.version() > version_ && std::ranges::is_sorted(changed));
  Resize(publication.slot_count());
  std::vector<Slot> due;
  version_ = publication.version();
  Classify(changed, publication);
  rechecks_.TakeDue(publication.tick(), due);
  Classify(due, publication);
}

std::vector<Slot> View::ChangesSince(std::uint64_t held, std::span<const Slot> changed) const {
  std::vector<Slot> shown;
  std::ranges::copy_if(changed, std::back_inserter(shown), [&](Slot slot) { return Shows(slot); });
  std::vector<Slot> changes;
  std::ranges::set_union(shown, crossings_.After(held, version_), std::back_inserter(changes));
  return changes;
}

void View::Classify(std::span<const Slot> slots, const Publication& publication) {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (i + kPrefetchDistance < slots.size()) {
      const Slot ahead = slots[i + kPrefetchDistance];
      publication.PrefetchIdentity(ahead);
      publication.paths().Prefetch(ahead);
      rechecks_.Prefetch(ahead);
    }
    Classify(slots[i], publication);
  }
}

void View::Classify(Slot slot, const Publication& publication) {
  const PathTable& paths = publication.paths();
  const Identity body = paths.IsEmpty(slot) ? Identity() : publication.IdentityOf(slot);
  bool shown = false;
  physics::Tick recheck = kNever;
  if (!paths.IsEmpty(slot) && filter_.groups[body.group]) {
    const codec::Trajectory copy = paths.TrajectoryFrom(slot, publication.tick());
    shown = filter_.Shows(body.group, copy.position, body.radius);
    const double seconds =
        filter_.SecondsToCrossing({copy.position, copy.velocity, copy.acceleration}, copy.drag, body.radius);
    // By that age a moving particle has a new path, and is classified again for that.
    if (const double ticks = seconds * paths.rules().tick_rate; ticks <= kMaxAge) {
      recheck = publication.tick() + static_cast<physics::Tick>(std::max(std::ceil(ticks), 1.0));
    }
  }
  rechecks_.Set(slot, recheck);
  if (shown == shown_[slot]) return;
  shown_[slot] = shown;
  crossings_.Set(slot, version_);
}

}  // namespace carom::replication
