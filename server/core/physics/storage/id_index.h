// Where the particle with an id was put. Particles that came one after another into slots that follow each
// other share an entry, so a cloud costs nothing for its size.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "server/core/base/assert.h"
#include "server/core/physics/model/types.h"

namespace carom::physics {

class IdIndex {
 public:
  // Unless the id is higher than all before it, Sort must follow before the next search.
  void Add(ParticleId id, Slot slot) {
    if (!ranges_.empty() && ranges_.back().IdAt(ranges_.back().count) == id &&
        ranges_.back().first_slot + ranges_.back().count == slot) {
      ++ranges_.back().count;
    } else {
      ranges_.push_back({id, slot, 1});
    }
  }

  void Sort() { std::ranges::sort(ranges_, {}, &Range::first_id); }

  // Forgets this id and all higher ones, so that they can be given again.
  void ForgetFrom(ParticleId id) {
    while (!ranges_.empty() && ranges_.back().first_id >= id) ranges_.pop_back();
    if (ranges_.empty() || ranges_.back().IdAt(ranges_.back().count) <= id) return;
    ranges_.back().count = static_cast<Slot>(Number(id) - Number(ranges_.back().first_id));
  }

  // The slot that the particle was put in, which it may have left since.
  [[nodiscard]] std::optional<Slot> Find(ParticleId id) const {
    const auto after = std::ranges::upper_bound(ranges_, id, {}, &Range::first_id);
    if (after == ranges_.begin() || id >= after[-1].IdAt(after[-1].count)) return std::nullopt;
    return after[-1].first_slot + (Number(id) - Number(after[-1].first_id));
  }

  // Forgets the particles that have left, if the entries far outnumber the particles. `holds` takes a slot
  // and an id.
  template <class Holds>
  void Compact(std::size_t particle_count, const Holds& holds) {
    CAROM_ASSERT(ranges_.size() < 2 || ranges_.end()[-2].first_id < ranges_.back().first_id);
    if (ranges_.size() <= particle_count + particle_count / 2 + kSpareRanges) return;
    for (Range& range : ranges_) {
      while (range.count > 0 && !holds(range.first_slot, range.first_id))
        range = {range.IdAt(1), range.first_slot + 1, range.count - 1};
    }
    std::erase_if(ranges_, [](const Range& range) { return range.count == 0; });
  }

  [[nodiscard]] std::size_t entry_count() const { return ranges_.size(); }

 private:
  static constexpr std::size_t kSpareRanges = 64;

  static std::uint64_t Number(ParticleId id) { return static_cast<std::uint64_t>(id); }

  struct Range {
    ParticleId first_id;
    Slot first_slot;
    Slot count;

    [[nodiscard]] ParticleId IdAt(Slot place) const { return ParticleId{Number(first_id) + place}; }
  };

  std::vector<Range> ranges_;
};

}  // namespace carom::physics
