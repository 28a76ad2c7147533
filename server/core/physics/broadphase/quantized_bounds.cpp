// Highway compiles this file once for each instruction set, and picks one at run time.

#include "server/core/physics/broadphase/quantized_bounds.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/core/physics/broadphase/quantized_bounds.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <bit>
#include <utility>

#include "server/core/base/prefetch.h"
#include "server/core/geometry/mask_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace carom::physics::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using carom::HWY_NAMESPACE::MaskBits;

constexpr std::uint32_t kBlock = QuantizedBounds::kBlock;
constexpr std::uint32_t kCell = 1U << SpatialHash::kCellShift;
constexpr std::uint32_t kRow = 1U << SpatialHash::kRowShift;

// Tests one sphere against columns of spheres.
struct SphereTest {
  // Returns a bit for each of `count` places that overlaps.
  [[nodiscard]] HWY_INLINE unsigned Test(std::size_t first, std::uint32_t count) const {
    return TestBlock(first) & ((1U << count) - 1);
  }

  [[nodiscard]] HWY_INLINE unsigned TestBlock(std::size_t first) const {
    const hn::CappedTag<float, kBlock> tag;
    const hn::RebindToUnsigned<decltype(tag)> whole;
    const hn::RebindToSigned<decltype(tag)> difference;
    unsigned matches = 0;
    for (std::size_t lane = 0; lane < kBlock; lane += hn::Lanes(tag)) {
      const std::size_t place = first + lane;
      auto squared = hn::Zero(tag);
      HWY_UNROLL(3)
      for (int axis = 0; axis < 3; ++axis) {
        const auto units = hn::Sub(hn::Set(whole, centre[axis]), hn::LoadU(whole, centres[axis] + place));
        const auto offset = hn::ConvertTo(tag, hn::BitCast(difference, units));
        squared = axis == 0 ? hn::Mul(offset, offset) : hn::Add(squared, hn::Mul(offset, offset));
      }
      const auto sum = hn::Add(hn::Set(tag, radius), hn::LoadU(tag, radii + place));
      matches |= MaskBits(tag, hn::Le(squared, hn::Mul(sum, sum))) << lane;
    }
    return matches;
  }

  std::array<const std::uint32_t*, 3> centres;
  const float* radii;
  std::array<std::uint32_t, 3> centre;
  float radius;
};

HWY_INLINE SphereTest MakeTest(const QuantizedBounds& bounds, Closeness closeness) {
  return {{bounds.centres(0), bounds.centres(1), bounds.centres(2)}, bounds.radii(closeness)};
}

// Looks at one row after another, however many bounds they hold.
struct RowScan {
  // Takes the row's first cell as a point in it, and skips the places of its bucket that lie before `least`.
  // Returns false at the limit.
  HWY_INLINE bool Scan(std::uint32_t x, std::uint32_t y, std::uint32_t z, std::uint32_t cells,
                       std::uint32_t least = 0) {
    const std::uint32_t bucket = hash.BucketOf(x, y, z);
    const std::uint32_t before_wrap = std::min(cells, hash.mask + 1 - bucket);
    const std::uint32_t* starts = hash.starts;
    std::uint32_t first = std::max(starts[bucket], least);
    std::uint32_t end = starts[bucket + before_wrap];
    for (std::uint32_t left = cells - before_wrap;; first = starts[0], end = starts[std::exchange(left, 0)]) {
      // To test an empty block is quicker than to guess wrongly whether it is one.
      do {
        const unsigned overlapping = reach.Test(first, std::min(end - first, kBlock));
        if (overlapping != 0 && !Collect(first, overlapping, y, z)) return false;
        first += kBlock;
      } while (first < end);
      if (left == 0) return true;
    }
  }

  HWY_INLINE bool Collect(std::uint32_t first, unsigned overlapping, std::uint32_t y, std::uint32_t z) {
    const unsigned close = path.radii == reach.radii ? overlapping : path.Test(first, kBlock);
    for (; overlapping != 0; overlapping &= overlapping - 1) {
      const int lane = std::countr_zero(overlapping);
      // Other rows share these buckets.
      if (((reach.centres[1][first + lane] ^ y) | (reach.centres[2][first + lane] ^ z)) >= kRow) continue;
      if (!kinds.Admits(indices[first + lane])) continue;
      seen.latest = indices[first + lane];
      if ((close >> lane & 1) != 0) found.push_back(seen.latest);
      if (++seen.count >= limit) return false;
    }
    return true;
  }

  const SpatialHash hash;
  const std::uint32_t* indices;
  SphereTest reach;
  SphereTest path;
  KindFilter kinds;
  std::size_t limit;
  SearchTally seen;
  ScratchVector<std::uint32_t>& found;
};

// Rows of five cells round one cell share no bucket, so whatever overlaps is in the row that it was found in.
// Unless one is long or wraps round, they are tested without a branch.
template <std::size_t kRows>
struct NearRows {
  HWY_INLINE void Set(std::size_t row, const SpatialHash& hash, std::uint32_t bucket, std::uint32_t cells) {
    Set(row, hash, bucket, cells, hash.starts[bucket & hash.mask]);
  }
  HWY_INLINE void Set(std::size_t row, const SpatialHash& hash, std::uint32_t bucket, std::uint32_t cells,
                      std::uint32_t begin) {
    const std::uint32_t end = (bucket & hash.mask) + cells;
    begins[row] = begin;
    counts[row] = hash.starts[end & hash.mask] - begin;
    any_end |= end;
    any_count |= counts[row];
  }

  [[nodiscard]] HWY_INLINE bool AreShort(const SpatialHash& hash) const {
    return any_end <= hash.mask && any_count < 2 * kBlock;
  }

  // Calls emit(place) for each bound that overlaps.
  template <class Emit>
  HWY_INLINE void Test(const SphereTest& test, const Emit& emit) const {
    static_assert(kRows * kBlock <= 64);
    TestFrom(0, test, emit);
    if (any_count >= kBlock) TestFrom(kBlock, test, emit);
  }

  // Few overlap, so it is quicker to drop those that lie beyond their row than to mask each row.
  template <class Emit>
  HWY_INLINE void TestFrom(std::size_t skipped, const SphereTest& test, const Emit& emit) const {
    std::uint64_t matches = 0;
    HWY_UNROLL(8)
    for (std::size_t row = 0; row < kRows; ++row)
      matches |= std::uint64_t{test.TestBlock(begins[row] + skipped)} << (kBlock * row);
    for (; matches != 0; matches &= matches - 1) {
      const unsigned bit = std::countr_zero(matches);
      if (const std::uint32_t step = skipped + bit % kBlock; step < counts[bit / kBlock])
        emit(begins[bit / kBlock] + step);
    }
  }

  std::array<std::uint32_t, kRows> begins;
  std::array<std::uint32_t, kRows> counts;
  std::uint32_t any_end = 0;
  std::uint32_t any_count = 0;
};

constexpr std::uint32_t kRowCells = 5;

// The rows that lie ahead of a cell's own, as steps in y and z. Those behind it are the opposite.
constexpr std::array<std::array<std::uint32_t, 2>, 4> kRowsAhead{{{1, 0}, {~0U, 1}, {0, 1}, {1, 1}}};

HWY_INLINE std::uint32_t StepTo(const SpatialHash& hash, std::size_t row_ahead) {
  return kRowsAhead[row_ahead][0] * hash.y_stride + kRowsAhead[row_ahead][1] * hash.z_stride;
}

// The quick search, for a bound that is no larger than those in the grid. Returns false if the rows are too
// long for it.
HWY_INLINE bool TryScanningNear(const QuantizedBounds& bounds, const SpatialHash& hash,
                                const QuantizedBound& bound, Closeness closeness, KindFilter kinds,
                                std::size_t limit, SearchTally& seen, ScratchVector<std::uint32_t>& found) {
  const std::uint32_t first =
      hash.BucketOf(bound.centre[0], bound.centre[1], bound.centre[2]) - kRowCells / 2;
  NearRows<kRowsAhead.size() + 1> ahead;
  NearRows<kRowsAhead.size()> behind;
  ahead.Set(kRowsAhead.size(), hash, first, kRowCells);
  HWY_UNROLL(4)
  for (std::size_t row = 0; row < kRowsAhead.size(); ++row) {
    ahead.Set(row, hash, first + StepTo(hash, row), kRowCells);
    behind.Set(row, hash, first - StepTo(hash, row), kRowCells);
  }
  if (!ahead.AreShort(hash) || !behind.AreShort(hash)) return false;
  // A search by path does not count the reaches here, so there must be too few of them to matter.
  const bool by_path = closeness == Closeness::kPath;
  if (by_path && (ahead.any_count | behind.any_count) >= kBlock) return false;

  // Searches are too far apart in memory for the hardware prefetcher.
  for (const std::uint32_t begin : ahead.begins) Fetch(bounds.indices() + begin + kBlock / 4);
  for (const std::uint32_t begin : behind.begins) Fetch(bounds.indices() + begin + kBlock / 4);
  SphereTest test = MakeTest(bounds, closeness);
  test.centre = bound.centre;
  test.radius = by_path ? bound.path_radius : bound.reach;
  const std::size_t before = found.size();
  const auto emit = [&](std::uint32_t place) {
    if (const std::uint32_t index = bounds.indices()[place]; kinds.Admits(index)) found.push_back(index);
  };
  ahead.Test(test, emit);
  behind.Test(test, emit);
  found.resize(std::min(found.size(), before + (limit - seen.count)));
  if (found.size() > before) seen = {seen.count + found.size() - before, found.back()};
  return true;
}

void ScanAround(const QuantizedBounds& bounds, const SpatialHash& hash, const QuantizedBound& bound,
                Closeness closeness, KindFilter kinds, std::size_t limit, SearchTally& seen,
                ScratchVector<std::uint32_t>& found) {
  if (bound.reach < kCell && TryScanningNear(bounds, hash, bound, closeness, kinds, limit, seen, found))
    return;
  RowScan scan{hash,
               bounds.indices(),
               MakeTest(bounds, Closeness::kReach),
               MakeTest(bounds, closeness),
               kinds,
               limit,
               seen,
               found};
  scan.reach.centre = scan.path.centre = bound.centre;
  scan.reach.radius = bound.reach;
  scan.path.radius = bound.path_radius;

  const std::uint32_t range = static_cast<std::uint32_t>(bound.reach) + kCell;
  const auto count = [range](std::uint32_t first, std::uint32_t size) {
    return (first % size + 2 * range) / size + 1;
  };
  const std::uint32_t x = bound.centre[0] - range;
  const std::uint32_t first_y = bound.centre[1] - range;
  const std::uint32_t first_z = bound.centre[2] - range;
  const std::uint32_t cells = count(x, kCell);
  const std::uint32_t end_y = first_y + kRow * count(first_y, kRow);
  const std::uint32_t end_z = first_z + kRow * count(first_z, kRow);
  for (std::uint32_t y = first_y, z = first_z; z != end_z && scan.Scan(x, y, z, cells);) {
    y += kRow;
    if (y != end_y) continue;
    y = first_y;
    z += kRow;
  }
  seen = scan.seen;
}

// In its own row, a bound looks from its own place on.
constexpr std::uint32_t kOwnCells = 3;

HWY_NOINLINE void ScanAhead(const QuantizedBounds& bounds, const SpatialHash& hash, std::uint32_t place,
                            KindFilter kinds, const PairSearch& search, ScratchVector<std::uint32_t>& found) {
  found.clear();
  RowScan scan{hash,
               bounds.indices(),
               MakeTest(bounds, Closeness::kReach),
               MakeTest(bounds, search.closeness),
               kinds,
               search.limit,
               {},
               found};
  const std::array centre{bounds.centres(0)[place], bounds.centres(1)[place], bounds.centres(2)[place]};
  scan.reach.centre = scan.path.centre = centre;
  scan.reach.radius = scan.reach.radii[place];
  scan.path.radius = scan.path.radii[place];
  bool has_all = scan.Scan(centre[0], centre[1], centre[2], kOwnCells, place + 1);
  for (const auto& [y, z] : kRowsAhead)
    has_all =
        has_all && scan.Scan(centre[0] - 2 * kCell, centre[1] + y * kRow, centre[2] + z * kRow, kRowCells);
  const std::uint32_t index = bounds.indices()[place];
  if (!has_all) {
    search.crowded.push_back({index, scan.seen.latest});
    found.resize(std::min(found.size(), search.kept));
  }
  for (const std::uint32_t other : found) search.pairs.push_back({index, other});
}

void ScanPairs(const QuantizedBounds& bounds, const SpatialHash& given, std::uint32_t first,
               std::uint32_t last, const BoundKinds& kinds, const PairSearch& search) {
  const SpatialHash hash = given;
  const std::uint32_t* indices = bounds.indices();
  SphereTest test = MakeTest(bounds, search.closeness);
  ScratchVector<std::uint32_t> found;
  for (std::uint32_t place = first; place < last; ++place) {
    if (!search.chosen.empty() && search.chosen[indices[place]] == 0) continue;
    test.centre = {test.centres[0][place], test.centres[1][place], test.centres[2][place]};
    test.radius = test.radii[place];
    const std::uint32_t own = hash.BucketOf(test.centre[0], test.centre[1], test.centre[2]);
    NearRows<kRowsAhead.size() + 1> rows;
    rows.Set(0, hash, own, kOwnCells, place + 1);
    HWY_UNROLL(4)
    for (std::size_t row = 0; row < kRowsAhead.size(); ++row)
      rows.Set(row + 1, hash, own + StepTo(hash, row) - kRowCells / 2, kRowCells);
    if (rows.AreShort(hash)) [[likely]] {
      rows.Test(test, [&](std::uint32_t other) {
        if (kinds.MetBy(indices[place]).Admits(indices[other]))
          search.pairs.push_back({indices[place], indices[other]});
      });
    } else {
      ScanAhead(bounds, hash, place, kinds.MetBy(indices[place]), search, found);
    }
  }
}

}  // namespace carom::physics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace carom::physics {

HWY_EXPORT(ScanPairs);
HWY_EXPORT(ScanAround);

void QuantizedBounds::FindPairs(const SpatialHash& hash, std::uint32_t first, std::uint32_t last,
                                const BoundKinds& kinds, const PairSearch& search) const {
  HWY_DYNAMIC_DISPATCH(ScanPairs)(*this, hash, first, last, kinds, search);
}

void QuantizedBounds::FindAround(const SpatialHash& hash, const QuantizedBound& bound, Closeness closeness,
                                 KindFilter kinds, std::size_t limit, SearchTally& seen,
                                 ScratchVector<std::uint32_t>& found) const {
  HWY_DYNAMIC_DISPATCH(ScanAround)(*this, hash, bound, closeness, kinds, limit, seen, found);
}

}  // namespace carom::physics
#endif
