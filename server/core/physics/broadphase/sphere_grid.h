// A hierarchical hashed grid (Ericson, "Real-Time Collision Detection", chapter 7). It finds the swept bounds
// that are close to each other or to a given one, for any mix of sizes and any spread.
//
// There is one grid for each power of two in reach, and each is hashed, so empty space costs nothing. Bounds
// may be of several kinds, of which a search names only those that it wants. A kind that would be much in the
// way has grids of its own, and the others share theirs. A search may name a bound that is a little too far.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>

#include "server/core/physics/broadphase/grid_layout.h"
#include "server/core/physics/execution/working_memory.h"

namespace carom::physics {

class SphereGrid {
 public:
  using Kind = GridLayout::Kind;

  // A search appends indices to `found`. It misses none unless it has seen `limit` reaches that overlap its
  // own, and then returns false.
  struct Search {
    Closeness closeness;
    KindFilter kinds;
    std::size_t limit;
    ScratchVector<std::uint32_t>& found;
  };

  // Bounds of no reach are left out. The bounds and their kinds must stay as they are while the grid is used.
  void Build(std::span<const SweptBound> bounds, const BoundKinds& kinds = {});

  [[nodiscard]] const BoundKinds& kinds() const { return kinds_; }
  [[nodiscard]] std::size_t level_count() const { return layout_.levels().size(); }

  // Places go level by level from the smallest, and within a level in the order that is quickest to search.
  [[nodiscard]] std::uint32_t size() const { return layout_.size(); }
  [[nodiscard]] std::uint32_t IndexAt(std::size_t place) const {
    return layout_.quantized().indices()[place];
  }

  // Over all places, FindPairs and FindBelowGiant together find each pair from one side only: usually the
  // smaller bound's. The few largest bounds, the giants, look for the small ones instead.
  void FindPairs(std::uint32_t first, std::uint32_t last, const PairSearch& search) const;
  [[nodiscard]] bool FindBelowGiant(std::size_t place, const Search& search) const;
  [[nodiscard]] std::uint32_t first_giant() const { return layout_.first_giant(); }

  // FindLarger searches the levels that could hold `bound`, and FindSmaller those below. Together they find
  // every bound that is close to it.
  [[nodiscard]] bool FindLarger(const SweptBound& bound, const Search& search) const;
  [[nodiscard]] bool FindSmaller(const SweptBound& bound, const Search& search) const;

 private:
  using Level = GridLayout::Level;

  [[nodiscard]] bool IsShared(const Level& level) const { return level.kind == kinds_.met.size(); }
  [[nodiscard]] bool MayMeet(const Level& a, const Level& b) const;
  [[nodiscard]] GroupSet FindKindsInTheWay(std::span<const std::uint64_t> counts) const;
  void FindPairsAbove(const Level& own, std::uint32_t first, std::uint32_t last,
                      const PairSearch& search) const;
  void SearchLevel(const Level& level, const SweptBound& bound, const Search& search,
                   SearchTally& seen) const;
  using Levels = boost::container::small_vector<const Level*, 16>;
  template <class Chosen>
  [[nodiscard]] Levels ListLevels(const Chosen& is_chosen) const;
  [[nodiscard]] SearchTally SearchLevels(const Levels& levels, const SweptBound& bound,
                                         const Search& search) const;

  GridLayout layout_;
  BoundKinds kinds_;
  // By bound: its kind, or for the shared grids the one after the last.
  ScratchVector<Kind> grids_;
};

}  // namespace carom::physics
