#include "server/physics/crowd/sphere_grid.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "server/physics/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 8192;

// Radii span less than 2^48 each way from a typical one.
constexpr int kLevels = 96;

// In radii. A query then reads at most four rows, and little of each that it does not need.
constexpr Vec3 kCellShape{1, 4, 4};

// With no more of the largest spheres than this, it is quicker if they find the others than the reverse.
constexpr std::uint32_t kMaxGiants = 1024;
constexpr std::uint32_t kSpheresPerGiant = 64;

// Spheres fill their bounds if those hold no more than this many cells for each.
constexpr double kDenseCellsPerSphere = 8;

}  // namespace

void SphereGrid::Build(std::span<const Reach> spheres, std::span<const Kind> kinds) {
  // The typical size lies high in its level: like spheres share one, and its cells are little larger than
  // they need.
  const double typical =
      std::max(Typical(spheres.size(), [&](std::size_t i) { return spheres[i].radius; }), kMinRadius);
  const double scale = 1.65 / typical;
  const std::size_t kind_count = kinds.empty() ? 1 : std::ranges::max(kinds) + 1;
  std::vector<Level> all(kLevels * kind_count);
  bounds_ = {};
  level_of_.resize(spheres.size());
  for (std::size_t i = 0; i < spheres.size(); ++i) {
    if (spheres[i].radius == 0) continue;
    const double size = spheres[i].radius * scale;
    const int rank = std::clamp((size >= 1 && size < 2 ? 0 : std::ilogb(size)) + kLevels / 2, 0, kLevels - 1);
    const Kind kind = kinds.empty() ? 0 : kinds[i];
    level_of_[i] = rank * kind_count + kind;
    Level& level = all[level_of_[i]];
    level.kind = kind;
    level.largest = std::max(level.largest, spheres[i].radius);
    ++level.end;
    bounds_.Grow(spheres[i].centre);
  }

  // Pairs are found from the earlier level, so at each size the commonest kind goes first: one sphere amid a
  // cloud of another kind then has no long search to make.
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].end > 0) order.push_back(index);
  }
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::tuple{index / kind_count, spheres.size() - all[index].end, index};
  });

  levels_.clear();
  std::uint32_t buckets = 0;
  std::uint32_t entries = 0;
  for (const std::size_t index : order) {
    Level& level = all[index];
    const std::uint32_t count = level.end;
    level = {level.largest,   1.0 / (kCellShape * level.largest), entries,
             entries + count, std::bit_ceil(count) - 1,           buckets,
             level.kind};
    const Vec3 cells = glm::ceil((bounds_.high - bounds_.low) * level.cells_per_metre) + 1.0;
    if (cells.x * cells.y * cells.z <= kDenseCellsPerSphere * count) {
      level.y_stride = static_cast<std::uint32_t>(cells.x);
      level.z_stride = static_cast<std::uint32_t>(cells.x * cells.y);
      level.mask |= std::bit_ceil(static_cast<std::uint32_t>(cells.x * cells.y * cells.z)) - 1;
    }
    entries += count;
    buckets += level.mask + 1;
    levels_.push_back(level);
  }

  first_giant_ = entries;
  for (const Level& level : levels_) {
    if (entries - level.begin <= std::min(kMaxGiants, entries / kSpheresPerGiant))
      first_giant_ = std::min(first_giant_, level.begin);
  }

  // A counting sort by bucket. Counting two places ahead leaves each bucket's start in its own place.
  bucket_starts_.assign(buckets + 2, 0);
  bucket_of_.resize(spheres.size());
  row_of_.resize(spheres.size());
  InRuns(spheres.size(), kRunSize, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      if (spheres[i].radius == 0) continue;
      const Level& level = all[level_of_[i]];
      const auto [x, y, z] = level.CellOf(spheres[i].centre);
      bucket_of_[i] = level.first_bucket + level.BucketOf(x, y, z);
      row_of_[i] = RowOf(y, z);
    }
  });
  for (std::size_t i = 0; i < spheres.size(); ++i) {
    if (spheres[i].radius != 0) ++bucket_starts_[bucket_of_[i] + 2];
  }
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  entries_.resize(entries);
  for (std::uint32_t i = 0; i < spheres.size(); ++i) {
    if (spheres[i].radius != 0) entries_[bucket_starts_[bucket_of_[i] + 1]++] = {spheres[i], i, row_of_[i]};
  }
  rough_.Reset(entries, entries == 0 ? Vec3{0} : entries_[entries / 2].reach.centre);
  InRuns(entries, kRunSize, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (std::size_t place = first; place < last; ++place)
      rough_.Set(place, rough_.Round(entries_[place].reach.centre, entries_[place].reach.radius));
  });
}

}  // namespace carom::physics
