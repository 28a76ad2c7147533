// Finds the spheres that overlap a sphere, for any mix of sizes and any spread.
//
// There is one grid for each power of two in size, and each is hashed, so empty space costs nothing. Cells
// that follow each other along x do so in memory too, so a query reads a few short rows. Where the spheres
// fill their bounds, the rows follow each other as well. Spheres may be of several kinds, which have grids of
// their own, so that a query spends nothing on a kind that it does not want.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "server/physics/crowd/rough_spheres.h"

namespace carom::physics {

struct Reach {
  Vec3 centre{0};
  double radius = 0;

  [[nodiscard]] bool Overlaps(const Reach& other) const {
    return geometry::SquaredLength(centre - other.centre) <=
           (radius + other.radius) * (radius + other.radius);
  }
};

// The median of a few of `count` values, spread evenly: enough to choose a scale by.
template <class Value>
[[nodiscard]] double Typical(std::size_t count, const Value& value_of) {
  constexpr std::size_t kSamples = 63;
  std::vector<double> samples(std::min(count, kSamples));
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = value_of(i * count / samples.size());
  std::ranges::sort(samples);
  return samples.empty() ? 0 : samples[samples.size() / 2];
}

class SphereGrid {
 public:
  struct Entry {
    Reach reach;
    std::uint32_t index;
    std::uint32_t row;  // Tells the rows apart that share a stretch of buckets.
  };

  using Kind = std::uint16_t;

  // Spheres of radius zero are left out. `kinds` has a small number for each sphere; if empty, all are 0.
  void Build(std::span<const Reach> spheres, std::span<const Kind> kinds = {});

  // Level by level from the smallest, and within a level in an order that keeps neighbours close.
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  // How many of them look for the smaller ones in QueryPairs.
  [[nodiscard]] std::size_t giant_count() const { return entries_.size() - first_giant_; }

  // Calls visit(index) for each sphere of a wanted kind that overlaps `reach`, until it returns false.
  template <class Wants, class Visit>
  void Query(const Reach& reach, const Wants& wants, const Visit& visit) const {
    for (const Level& level : levels_) {
      if (wants(level.kind) && !Search(level, reach, 0, visit)) return;
    }
  }

  // The same for the entry at `place`, but so that each pair is found from one side only: usually the
  // smaller sphere's. A few large ones look for the small ones instead, and pass those to `visit_smaller`.
  template <class Wants, class Visit, class VisitSmaller>
  void QueryPairs(std::size_t place, const Wants& wants, const Visit& visit,
                  const VisitSmaller& visit_smaller) const {
    const Reach& reach = entries_[place].reach;
    const bool is_giant = place >= first_giant_;
    bool wants_smaller = true;
    for (const Level& level : levels_) {
      if (!wants(level.kind)) continue;
      const bool giants = level.begin >= first_giant_;
      if (is_giant && !giants && wants_smaller) wants_smaller = Search(level, reach, 0, visit_smaller);
      if (is_giant == giants && level.end > place && !Search(level, reach, place + 1, visit)) return;
    }
  }

 private:
  static constexpr double kOffset = 4 * kMaxCoordinate;
  static constexpr std::uint32_t kScatterY = 0x9E3779B1;
  static constexpr std::uint32_t kScatterZ = 0x85EBCA77;

  struct Level {
    double largest = 0;
    Vec3 cells_per_metre{0};
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t mask = 0;
    std::uint32_t first_bucket = 0;
    Kind kind = 0;
    std::uint32_t y_stride = kScatterY;
    std::uint32_t z_stride = kScatterZ;

    [[nodiscard]] std::uint32_t BucketOf(std::int64_t x, std::int64_t y, std::int64_t z) const {
      return (static_cast<std::uint32_t>(x) + static_cast<std::uint32_t>(y) * y_stride +
              static_cast<std::uint32_t>(z) * z_stride) &
             mask;
    }

    [[nodiscard]] std::array<std::int64_t, 3> CellOf(const Vec3& point) const {
      // Truncation rounds down once the offset has made every coordinate positive.
      const Vec3 scaled = (point + kOffset) * cells_per_metre;
      return {static_cast<std::int64_t>(scaled.x), static_cast<std::int64_t>(scaled.y),
              static_cast<std::int64_t>(scaled.z)};
    }
  };

  [[nodiscard]] static std::uint32_t RowOf(std::int64_t y, std::int64_t z) {
    return static_cast<std::uint32_t>(y) * kScatterY + static_cast<std::uint32_t>(z) * kScatterZ;
  }

  template <class Visit>
  bool Search(const Level& level, const Reach& reach, std::size_t first_place, const Visit& visit) const {
    const double range = reach.radius + level.largest;
    // Looking at every sphere is quicker than looking at more rows than there are spheres.
    if (const double span = 2 * range * level.cells_per_metre.y + 2; span * span >= level.end - level.begin) {
      for (std::size_t place = std::max<std::size_t>(level.begin, first_place); place < level.end; ++place) {
        if (reach.Overlaps(entries_[place].reach) && !visit(entries_[place].index)) return false;
      }
      return true;
    }
    // Cells outside the bounds share buckets with those inside, and would have a full one read in vain.
    const auto [first_x, first_y, first_z] = level.CellOf(glm::max(reach.centre - range, bounds_.low));
    const auto [last_x, last_y, last_z] = level.CellOf(glm::min(reach.centre + range, bounds_.high));
    if (last_x < first_x) return true;
    const auto width = static_cast<std::uint32_t>(std::min<std::int64_t>(last_x - first_x, level.mask) + 1);
    const std::uint32_t* starts = bucket_starts_.data() + level.first_bucket;
    const RoughSpheres::Sphere rough = rough_.Round(reach.centre, reach.radius);
    for (std::int64_t z = first_z; z <= last_z; ++z) {
      for (std::int64_t y = first_y; y <= last_y; ++y) {
        const std::uint32_t row = RowOf(y, z);
        const auto scan = [&](std::uint32_t from, std::uint32_t to) {
          for (std::size_t block = std::max<std::size_t>(starts[from], first_place), end = starts[to];
               block < end; block += RoughSpheres::kBlock) {
            for (std::uint32_t near = rough_.MayOverlap(rough, block, end - block); near != 0;
                 near &= near - 1) {
              const Entry& entry = entries_[block + std::countr_zero(near)];
              if (reach.Overlaps(entry.reach) && entry.row == row && !visit(entry.index)) return false;
            }
          }
          return true;
        };
        const std::uint32_t first = level.BucketOf(first_x, y, z);
        const std::uint32_t before_wrap = std::min(width, level.mask + 1 - first);
        if (!scan(first, first + before_wrap) || (before_wrap < width && !scan(0, width - before_wrap)))
          return false;
      }
    }
    return true;
  }

  geometry::Bounds bounds_;  // Of the centres.
  std::vector<Level> levels_;
  std::vector<Entry> entries_;
  RoughSpheres rough_;  // The same again.
  std::uint32_t first_giant_ = 0;
  std::vector<std::uint32_t> bucket_starts_;
  std::vector<std::uint16_t> level_of_;
  std::vector<std::uint32_t> bucket_of_;
  std::vector<std::uint32_t> row_of_;
};

}  // namespace carom::physics
