// Finds the spheres that overlap a sphere, for any mix of sizes and any spread.
//
// There is one grid for each power of two in size, and each is hashed, so empty space costs nothing. Cells
// that follow each other along x do so in memory too, so a query reads a few short rows.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "server/physics/types.h"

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
  std::vector<double> samples;
  const std::size_t taken = std::min(count, kSamples);
  for (std::size_t i = 0; i < taken; ++i) samples.push_back(value_of(i * count / taken));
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

  // Spheres of radius zero are left out.
  void Build(std::span<const Reach> spheres);

  // Level by level from the smallest, and within a level in an order that keeps neighbours close.
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  // Calls visit(index) for each sphere that overlaps `reach`, until it returns false.
  template <class Visit>
  void Query(const Reach& reach, const Visit& visit) const {
    for (const Level& level : levels_) {
      if (!Search(level, reach, [&](std::size_t place) { return visit(entries_[place].index); })) return;
    }
  }

  // The same for the entry at `place`, but only those after it: so each pair is found once.
  template <class Visit>
  void QueryLater(std::size_t place, const Visit& visit) const {
    for (const Level& level : levels_) {
      if (level.end <= place) continue;
      const auto later = [&](std::size_t other) { return other <= place || visit(entries_[other].index); };
      if (!Search(level, entries_[place].reach, later)) return;
    }
  }

 private:
  struct Level {
    double largest = 0;
    double cells_per_metre = 0;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t mask = 0;
    std::uint32_t first_bucket = 0;

    [[nodiscard]] std::int64_t CellOf(double coordinate) const {
      const double scaled = coordinate * cells_per_metre;
      const auto truncated = static_cast<std::int64_t>(scaled);
      return truncated - (scaled < static_cast<double>(truncated) ? 1 : 0);
    }
  };

  [[nodiscard]] static std::uint32_t RowOf(std::int64_t y, std::int64_t z) {
    return static_cast<std::uint32_t>(y) * 0x9E3779B1U + static_cast<std::uint32_t>(z) * 0x85EBCA77U;
  }

  template <class Visit>
  bool Search(const Level& level, const Reach& reach, const Visit& visit) const {
    const double range = reach.radius + level.largest;
    // Looking at every sphere is quicker than looking at more rows than there are spheres.
    if (const double span = 2 * range * level.cells_per_metre + 2; span * span >= level.end - level.begin) {
      for (std::size_t place = level.begin; place < level.end; ++place) {
        if (reach.Overlaps(entries_[place].reach) && !visit(place)) return false;
      }
      return true;
    }
    const Vec3 low = reach.centre - range;
    const Vec3 high = reach.centre + range;
    const std::int64_t first_x = level.CellOf(low.x);
    const auto width = static_cast<std::uint32_t>(level.CellOf(high.x) - first_x + 1);
    const std::uint32_t* starts = bucket_starts_.data() + level.first_bucket;
    for (std::int64_t z = level.CellOf(low.z), last_z = level.CellOf(high.z); z <= last_z; ++z) {
      for (std::int64_t y = level.CellOf(low.y), last_y = level.CellOf(high.y); y <= last_y; ++y) {
        const std::uint32_t row = RowOf(y, z);
        const auto scan = [&](std::uint32_t from, std::uint32_t to) {
          for (std::size_t place = starts[from], end = starts[to]; place < end; ++place) {
            const Entry& entry = entries_[place];
            if (reach.Overlaps(entry.reach) && entry.row == row && !visit(place)) return false;
          }
          return true;
        };
        const std::uint32_t first = (row + static_cast<std::uint32_t>(first_x)) & level.mask;
        const std::uint32_t before_wrap = std::min(width, level.mask + 1 - first);
        if (!scan(first, first + before_wrap) || (before_wrap < width && !scan(0, width - before_wrap)))
          return false;
      }
    }
    return true;
  }

  std::vector<Level> levels_;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> bucket_starts_;
  std::vector<std::uint32_t> keys_;
};

}  // namespace carom::physics
