#include "server/core/physics/broadphase/sphere_grid.h"

namespace carom::physics {
namespace {

// To look at a bound by itself takes about as long as to cull this many cells, or to begin a row.
constexpr double kCellsPerBound = 16;

// Up to this many kinds have grids of their own in any case.
constexpr std::ptrdiff_t kFewKinds = 3;
// A search of one more grid costs about as much as this many more bounds in the searcher's own bucket.
constexpr std::uint64_t kBucketMatesPerSearch = 4;

}  // namespace

void SphereGrid::Build(std::span<const SweptBound> bounds, const BoundKinds& kinds) {
  kinds_ = kinds;
  if (kinds.of_bound.empty()) return layout_.Build(bounds, {});
  ScratchVector<std::uint64_t> counts(kinds.met.size());
  for (const Kind kind : kinds.of_bound) ++counts[kind];
  if (std::ssize(counts) - std::ranges::count(counts, 0) <= kFewKinds)
    return layout_.Build(bounds, kinds.of_bound);

  grids_.assign(bounds.size(), static_cast<Kind>(kinds.met.size()));
  layout_.Build(bounds, grids_);
  const GroupSet apart = FindKindsInTheWay(counts);
  if (apart.none()) return;
  for (std::size_t index = 0; index < bounds.size(); ++index) {
    if (apart[kinds.of_bound[index]]) grids_[index] = kinds.of_bound[index];
  }
  layout_.Build(bounds, grids_);
}

// While all share one grid: the kinds that cost more there than it would cost those that meet them to search
// one more grid.
GroupSet SphereGrid::FindKindsInTheWay(std::span<const std::uint64_t> counts) const {
  GroupSet apart;
  if (size() == 0) return apart;
  ScratchVector<std::uint64_t> mates(counts.size());
  const std::span<const std::uint32_t> starts = layout_.bucket_starts();
  for (std::size_t bucket = 0; bucket + 1 < starts.size(); ++bucket) {
    const std::uint32_t count = starts[bucket + 1] - starts[bucket];
    if (count <= kBucketMatesPerSearch) continue;
    for (std::uint32_t place = starts[bucket]; place < starts[bucket + 1]; ++place)
      mates[kinds_.of_bound[IndexAt(place)]] += count;
  }
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    if (mates[kind] == 0) continue;
    std::uint64_t searchers = 0;
    for (std::size_t other = 0; other < counts.size(); ++other)
      searchers += other != kind && kinds_.met[kind][other] ? counts[other] : 0;
    apart[kind] = mates[kind] > kBucketMatesPerSearch * searchers;
  }
  return apart;
}

bool SphereGrid::MayMeet(const Level& a, const Level& b) const {
  return kinds_.of_bound.empty() || IsShared(a) || IsShared(b) || kinds_.met[a.kind][b.kind];
}

inline void SphereGrid::SearchLevel(const Level& level, const SweptBound& bound, const Search& search,
                                    SearchTally& seen) const {
  const double rows = bound.reach * level.units_per_metre / (1 << SpatialHash::kCellShift) + 2;
  if (rows * rows * (2 * rows + kCellsPerBound) < kCellsPerBound * (level.end - level.begin)) {
    return layout_.quantized().FindAround(level.hash, {bound, level.units_per_metre}, search.closeness,
                                          IsShared(level) ? search.kinds : KindFilter{}, search.limit, seen,
                                          search.found);
  }
  for (std::size_t place = level.begin; place < level.end && seen.count < search.limit; ++place) {
    const SweptBound& other = layout_.bounds()[IndexAt(place)];
    if (!bound.Within(Closeness::kReach).Overlaps(other.Within(Closeness::kReach))) continue;
    if (!search.kinds.Admits(IndexAt(place))) continue;
    seen = {seen.count + 1, IndexAt(place)};
    if (bound.Within(search.closeness).Overlaps(other.Within(search.closeness)))
      search.found.push_back(seen.latest);
  }
}

template <class Chosen>
SphereGrid::Levels SphereGrid::ListLevels(const Chosen& is_chosen) const {
  Levels chosen;
  for (const Level& level : layout_.levels()) {
    if (is_chosen(level)) chosen.push_back(&level);
  }
  return chosen;
}

inline SearchTally SphereGrid::SearchLevels(const Levels& levels, const SweptBound& bound,
                                            const Search& search) const {
  SearchTally seen;
  for (const Level* level : levels) {
    if (seen.count < search.limit && (IsShared(*level) || search.kinds.AdmitsKind(level->kind)))
      SearchLevel(*level, bound, search, seen);
  }
  return seen;
}

void SphereGrid::FindPairs(std::uint32_t first, std::uint32_t last, const PairSearch& search) const {
  for (const Level& level : layout_.levels()) {
    const std::uint32_t begin = std::max(first, level.begin);
    const std::uint32_t end = std::min(last, level.end);
    if (begin >= end) continue;
    if (MayMeet(level, level))
      layout_.quantized().FindPairs(level.hash, begin, end, IsShared(level) ? kinds_ : BoundKinds{}, search);
    FindPairsAbove(level, begin, end, search);
  }
}

void SphereGrid::FindPairsAbove(const Level& own, std::uint32_t first, std::uint32_t last,
                                const PairSearch& search) const {
  const std::uint32_t end = own.begin < first_giant() ? first_giant() : size();
  const Levels above = ListLevels([&](const Level& level) {
    return level.begin > own.begin && level.begin < end && MayMeet(own, level);
  });
  if (above.empty()) return;
  ScratchVector<std::uint32_t> found;
  for (std::uint32_t place = first; place < last; ++place) {
    const std::uint32_t index = IndexAt(place);
    if (!search.chosen.empty() && search.chosen[index] == 0) continue;
    found.clear();
    const Search around{search.closeness, kinds_.MetBy(index), search.limit, found};
    const SearchTally seen = SearchLevels(above, layout_.bounds()[index], around);
    if (seen.count >= search.limit) {
      search.crowded.push_back({index, seen.latest});
      found.resize(std::min(found.size(), search.kept));
    }
    for (const std::uint32_t other : found) search.pairs.push_back({index, other});
  }
}

bool SphereGrid::FindBelowGiant(std::size_t place, const Search& search) const {
  const auto is_below = [&](const Level& level) { return level.begin < first_giant(); };
  return SearchLevels(ListLevels(is_below), layout_.bounds()[IndexAt(place)], search).count < search.limit;
}

bool SphereGrid::FindLarger(const SweptBound& bound, const Search& search) const {
  const auto is_larger = [&](const Level& level) { return level.largest >= bound.reach; };
  return SearchLevels(ListLevels(is_larger), bound, search).count < search.limit;
}

bool SphereGrid::FindSmaller(const SweptBound& bound, const Search& search) const {
  const auto is_smaller = [&](const Level& level) { return level.largest < bound.reach; };
  return SearchLevels(ListLevels(is_smaller), bound, search).count < search.limit;
}

}  // namespace carom::physics
