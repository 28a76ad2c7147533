#include "server/core/physics/storage/undo_log.h"

#include <algorithm>

#include "server/core/base/assert.h"
#include "server/core/physics/execution/parallel.h"

namespace carom::physics {

void UndoLog::Open() {
  CAROM_ASSERT(!is_open_);
  if (++stamp_ == 0) {
    std::ranges::fill(stamps_, 0);
    stamp_ = 1;
  }
  for (List& list : lists_) {
    // A thread's share changes from tick to tick, and not every list may keep its largest.
    const std::size_t used = RunCount(std::exchange(list.size, 0), List::kBlockSize);
    list.blocks.resize(std::min(list.blocks.size(), used + used / 4 + 1));
  }
  is_open_ = true;
}

void UndoLog::MakeRoomForThreads() { lists_.resize(std::max(lists_.size(), ThreadCount())); }

// The entries' extras, and their warm starts, lie scattered over the heap.
inline void UndoLog::PrefetchExtras(List& list) {
  constexpr std::size_t kAhead = 3;
  if (list.size + 3 * kAhead >= list.blocks.size() * List::kBlockSize) return;
  FetchAll(list[list.size + 3 * kAhead]);
  if (const Boxed<ParticleExtras>& far = list[list.size + 2 * kAhead].extras) FetchAll(*far);
  if (const Boxed<ParticleExtras>& near = list[list.size + kAhead].extras) near->PrefetchWarmStarts();
}

void UndoLog::Save(Slot slot, const Particle& particle, std::uint16_t due, bool is_marked) {
  CAROM_ASSERT(Lacks(slot) && ThreadIndex() < lists_.size());
  List& list = lists_[ThreadIndex()];
  if (list.size == list.blocks.size() * List::kBlockSize) list.blocks.emplace_back(List::kBlockSize);
  Entry& entry = list[list.size];
  entry.path = particle.path;
  entry.segment = particle.segment;
  entry.id = particle.id;
  entry.spin = particle.spin;
  if (entry.extras && particle.extras) {
    PrefetchExtras(list);
    // Reuses the memory, so that a pile does not allocate for each ball in each tick.
    *entry.extras = *particle.extras;
  } else if (entry.extras || particle.extras) {
    entry.extras = particle.extras;
  }
  entry.slot = slot;
  entry.due = due;
  entry.is_marked = is_marked;
  ++list.size;
  stamps_[slot] = stamp_;
}

}  // namespace carom::physics
