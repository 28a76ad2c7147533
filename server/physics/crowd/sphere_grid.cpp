#include "server/physics/crowd/sphere_grid.h"

#include <array>
#include <bit>
#include <numeric>

namespace carom::physics {
namespace {

// Radii span less than 2^48 each way from a typical one.
constexpr int kLevels = 96;

}  // namespace

void SphereGrid::Build(std::span<const Reach> spheres) {
  // The typical size lies in the middle of its level, so that like spheres share one.
  const double typical =
      std::max(Typical(spheres.size(), [&](std::size_t i) { return spheres[i].radius; }), kMinRadius);
  const double scale = 1.4 / typical;
  std::array<Level, kLevels> all{};
  keys_.resize(spheres.size());
  for (std::size_t i = 0; i < spheres.size(); ++i) {
    if (spheres[i].radius == 0) continue;
    keys_[i] = std::clamp(std::ilogb(spheres[i].radius * scale) + kLevels / 2, 0, kLevels - 1);
    Level& level = all[keys_[i]];
    level.largest = std::max(level.largest, spheres[i].radius);
    ++level.end;
  }

  levels_.clear();
  std::uint32_t buckets = 0;
  std::uint32_t entries = 0;
  for (Level& level : all) {
    const std::uint32_t count = level.end;
    if (count == 0) continue;
    level = {level.largest, 0.5 / level.largest, entries, entries + count, std::bit_ceil(count) - 1, buckets};
    entries += count;
    buckets += level.mask + 1;
    levels_.push_back(level);
  }

  // A counting sort by bucket. Counting two places ahead leaves each bucket's start in its own place.
  const auto row_of = [](const Level& level, const Vec3& p) {
    return RowOf(level.CellOf(p.y), level.CellOf(p.z));
  };
  const auto bucket_of = [&](const Level& level, const Vec3& p) {
    return level.first_bucket +
           ((row_of(level, p) + static_cast<std::uint32_t>(level.CellOf(p.x))) & level.mask);
  };
  bucket_starts_.assign(buckets + 2, 0);
  for (std::size_t i = 0; i < spheres.size(); ++i) {
    if (spheres[i].radius > 0) ++bucket_starts_[bucket_of(all[keys_[i]], spheres[i].centre) + 2];
  }
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  entries_.resize(entries);
  for (std::uint32_t i = 0; i < spheres.size(); ++i) {
    if (spheres[i].radius == 0) continue;
    const Level& level = all[keys_[i]];
    entries_[bucket_starts_[bucket_of(level, spheres[i].centre) + 1]++] = {spheres[i], i,
                                                                           row_of(level, spheres[i].centre)};
  }
}

}  // namespace carom::physics
