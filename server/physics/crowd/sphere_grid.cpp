#include "server/physics/crowd/sphere_grid.h"

namespace carom::physics {
namespace {

using Run = RoughTracks::Run;

constexpr std::uint32_t kRow = 1U << RoughTracks::kRowShift;
constexpr std::uint32_t kCell = kRow / 2;

// To look at a track by itself takes about as long as to cull this many cells.
constexpr double kCellsPerTrack = 16;

}  // namespace

inline Run* SphereGrid::AddRuns(const Level& level, const std::array<std::uint32_t, 3>& first,
                                std::uint32_t cells, Run* runs) const {
  const auto [x, y, z] = first;
  const std::uint32_t* starts = bucket_starts_.data() + level.first_bucket;
  const std::uint32_t bucket = level.BucketOf(x, y, z);
  if (bucket + cells <= level.mask + 1) [[likely]] {
    *runs++ = {starts[bucket], starts[bucket + cells], y, z};
  } else {
    *runs++ = {starts[bucket], level.end, y, z};
    *runs++ = {level.begin, starts[bucket + cells - level.mask - 1], y, z};
  }
  return runs;
}

// Half of the rows round the track, and what follows it in its own.
std::size_t SphereGrid::SearchAhead(const Level& level, std::size_t place, const Search& search) const {
  const RoughTrack own = rough_.At(place);
  const auto [x, y, z] = std::bit_cast<std::array<std::uint32_t, 3>>(own.centre);
  std::array<Run, 10> runs;
  Run* end = AddRuns(level, {x, y, z}, 3, runs.data());
  runs[0].begin = static_cast<std::uint32_t>(place + 1);
  end = AddRuns(level, {x - kRow, y + kRow, z}, 5, end);
  end = AddRuns(level, {x - kRow, y - kRow, z + kRow}, 5, end);
  end = AddRuns(level, {x - kRow, y, z + kRow}, 5, end);
  end = AddRuns(level, {x - kRow, y + kRow, z + kRow}, 5, end);
  return rough_.Cull(own, search.closeness, {runs.data(), end}, search.limit, search.found);
}

std::size_t SphereGrid::SearchLevel(const Level& level, const Track& track, const Search& search,
                                    std::size_t limit) const {
  const double rows = track.reach * level.units_per_metre / kCell + 1;
  if (rows > 3 && rows * rows * (2 * rows + kCellsPerTrack) > kCellsPerTrack * (level.end - level.begin))
    return SearchAll(level, track, search, limit);

  const RoughTrack own(track, level.units_per_metre);
  const std::uint32_t range = static_cast<std::uint32_t>(own.reach) + kCell;
  const auto [x, y, z] = std::bit_cast<std::array<std::uint32_t, 3>>(own.centre);
  const auto count = [&](std::uint32_t middle, std::uint32_t size) {
    return ((middle - range) % size + 2 * range) / size + 1;
  };
  const std::uint32_t cells = count(x, kCell);
  const std::uint32_t rows_y = count(y, kRow);
  const std::uint32_t rows_z = count(z, kRow);

  std::array<Run, 32> runs;
  Run* end = runs.data();
  std::size_t seen = 0;
  const auto cull = [&] {
    seen += rough_.Cull(own, search.closeness, {runs.data(), end}, limit - seen, search.found);
    end = runs.data();
  };
  for (std::uint32_t k = 0; k < rows_z; ++k) {
    for (std::uint32_t j = 0; j < rows_y; ++j) {
      if (end + 2 > runs.data() + runs.size()) cull();
      if (seen >= limit) return seen;
      end = AddRuns(level, {x - range, y - range + j * kRow, z - range + k * kRow}, cells, end);
    }
  }
  cull();
  return seen;
}

std::size_t SphereGrid::SearchAll(const Level& level, const Track& track, const Search& search,
                                  std::size_t limit) const {
  const Reach reach{track.centre, track.reach};
  std::size_t seen = 0;
  for (std::size_t place = level.begin; place < level.end && seen < limit; ++place) {
    const Track& other = tracks_[IndexAt(place)];
    if (!reach.Overlaps({other.centre, other.reach})) continue;
    ++seen;
    if (search.closeness == Closeness::kReach ||
        ComesWithin(track.centre - other.centre, Vec3(track.move) - Vec3(other.move),
                    double{track.width} + other.width)) {
      search.found.push_back(IndexAt(place));
    }
  }
  return seen;
}

template <class Chosen>
bool SphereGrid::SearchLevels(const Track& track, const Search& search, std::size_t seen,
                              const Chosen& is_chosen) const {
  for (const Level& level : levels_) {
    if (seen < search.limit && is_chosen(level) && search.kinds[level.kind])
      seen += SearchLevel(level, track, search, search.limit - seen);
  }
  return seen < search.limit;
}

bool SphereGrid::FindLater(std::size_t place, const Search& search) const {
  const Level* own = levels_.data();
  while (own->end <= place) ++own;
  const std::size_t seen = search.kinds[own->kind] ? SearchAhead(*own, place, search) : 0;
  const std::uint32_t end = IsGiant(place) ? size_ : first_giant_;
  if (own->end == end) return seen < search.limit;
  return SearchLevels(tracks_[IndexAt(place)], search, seen,
                      [&](const Level& level) { return level.begin > place && level.begin < end; });
}

bool SphereGrid::FindBelowGiant(std::size_t place, const Search& search) const {
  return SearchLevels(tracks_[IndexAt(place)], search, 0,
                      [&](const Level& level) { return !IsGiant(level.begin); });
}

bool SphereGrid::FindLarger(const Track& track, const Search& search) const {
  return SearchLevels(track, search, 0, [&](const Level& level) { return level.largest >= track.reach; });
}

bool SphereGrid::FindSmaller(const Track& track, const Search& search) const {
  return SearchLevels(track, search, 0, [&](const Level& level) { return level.largest < track.reach; });
}

}  // namespace carom::physics
