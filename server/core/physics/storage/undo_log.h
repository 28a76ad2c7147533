// The particles that a tick has changed, as they were before it.
#pragma once

#include <cstdint>
#include <vector>

#include "server/core/base/assert.h"
#include "server/core/physics/execution/working_memory.h"
#include "server/core/physics/model/particle.h"

namespace carom::physics {

// Threads may save different slots at once.
class UndoLog {
 public:
  // All that a tick can change of a slot. No tick changes a body, and it means nothing in an empty slot.
  struct Entry {
    Path path;
    Segment segment;
    ParticleId id{};
    Vec3 spin{0};
    Boxed<ParticleExtras> extras;
    Slot slot = 0;
    std::uint16_t due = 0;
    bool is_marked = false;  // Whether the slot is marked as changed.
  };

  void Resize(std::size_t slots) { stamps_.resize(slots); }
  // Starts to log, with no entries.
  void Open();
  // Call it on each thread that goes on with the tick, since that may have more threads to share it with.
  void MakeRoomForThreads();
  void Close() {
    CAROM_ASSERT(is_open_);
    is_open_ = false;
  }
  // Frees the entries, which are otherwise kept for their memory.
  void Release() { lists_.clear(); }

  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] bool Lacks(Slot slot) const { return is_open_ && stamps_[slot] != stamp_; }
  void Save(Slot slot, const Particle& particle, std::uint16_t due, bool is_marked);

  template <class Visit>
  void ForEach(const Visit& visit) {
    for (List& list : lists_) {
      for (std::size_t index = 0; index < list.size; ++index) visit(list[index]);
    }
  }

 private:
  // One thread's entries. Growing by blocks never holds twice their memory.
  struct alignas(kCacheLine) List {
    static constexpr std::size_t kBlockSize = 32;

    [[nodiscard]] Entry& operator[](std::size_t index) {
      return blocks[index / kBlockSize][index % kBlockSize];
    }

    std::vector<ScratchVector<Entry>> blocks;
    std::size_t size = 0;
  };

  static void PrefetchExtras(List& list);

  bool is_open_ = false;
  std::uint8_t stamp_ = 0;            // The stamp of this tick; never zero while the log is open.
  std::vector<std::uint8_t> stamps_;  // By slot: the stamp of the tick that last saved it.
  std::vector<List> lists_;           // By thread.
};

}  // namespace carom::physics
