// Bounds of about one size in a hashed grid, in a form that lets many be culled at once.
//
// Lengths are in units of about a thousandth of the largest reach. Centres are whole numbers that wrap round,
// so their differences are as exact far from the origin as near it. Each bound is made larger by more than
// its rounding, so no pair is missed.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "server/core/physics/broadphase/kinds.h"
#include "server/core/physics/broadphase/swept_bound.h"
#include "server/core/physics/crowd/index_pair.h"
#include "server/core/physics/execution/working_memory.h"

namespace carom::physics {

struct QuantizedBound {
  // More than the error of a centre, which is under two units on each axis.
  static constexpr float kPadding = 4;

  QuantizedBound(const SweptBound& bound, double units_per_metre)
      : centre{Round(bound.centre.x * units_per_metre), Round(bound.centre.y * units_per_metre),
               Round(bound.centre.z * units_per_metre)} {
    // The radii grow by many times the relative error of a float.
    const auto scale = static_cast<float>(units_per_metre * (1 + 1e-5));
    path_radius = bound.path_radius * scale + kPadding;
    reach = bound.reach * scale + kPadding;
  }

  std::array<std::uint32_t, 3> centre;
  float path_radius;
  float reach;

 private:
  static std::uint32_t Round(double units) {
    return static_cast<std::uint32_t>(static_cast<std::int64_t>(units));
  }
};

// The hash is linear: cells that follow each other along x do so in memory too, and so do their neighbours in
// each other row.
struct SpatialHash {
  // A cell holds the largest reach, and a row of cells is twice that wide in y and in z.
  static constexpr int kCellShift = 10;
  static constexpr int kRowShift = kCellShift + 1;
  // With fewer buckets the rows round a cell could share some. With more, the hash would jump where the
  // coordinates wrap round.
  static constexpr std::uint32_t kLeastBuckets = 256;
  static constexpr std::uint32_t kMostBuckets = 1U << (32 - kRowShift);

  SpatialHash() = default;
  // Takes a power of two, and about how many cells the bounds span. If those fit, rows that are next to each
  // other in space are so in memory.
  SpatialHash(std::uint32_t buckets, const Vec3& cells) : mask(buckets - 1) {
    const Vec3 sides = glm::max(glm::ceil(cells), Vec3{5, 3, 3});
    const double layer = (sides.x + 1) * sides.y + 1;
    if (3 * layer <= buckets && sides.z * layer <= 2.0 * buckets) {
      y_stride = static_cast<std::uint32_t>(sides.x) | 1;
      z_stride = (y_stride * static_cast<std::uint32_t>(sides.y)) | 1;
    } else {
      // The inverse of the plastic number and its square, whose multiples spread most evenly.
      y_stride = static_cast<std::uint32_t>(buckets * 0.7548776662466927) | 1;
      z_stride = static_cast<std::uint32_t>(buckets * 0.5698402909980532) | 1;
    }
  }

  [[nodiscard]] std::uint32_t BucketOf(std::uint32_t x, std::uint32_t y, std::uint32_t z) const {
    return ((x >> kCellShift) + (y >> kRowShift) * y_stride + (z >> kRowShift) * z_stride) & mask;
  }

  std::uint32_t mask = 0;
  std::uint32_t y_stride = 0;
  std::uint32_t z_stride = 0;
  const std::uint32_t* starts = nullptr;  // The first place of each bucket, and then the end of the last.
};

// A search gives up when it has seen too many reaches that overlap its own.
struct SearchTally {
  std::size_t count = 0;
  std::uint32_t latest = 0;  // The index of the last bound that was seen.
};

struct PairSearch {
  Closeness closeness;
  std::span<const std::uint8_t> chosen;  // By index: zero for a bound that need not look. Empty: all do.
  // A bound that sees `limit` keeps `kept` of its pairs, and goes into `crowded` with the latest that it saw.
  std::size_t limit;
  std::size_t kept;
  ScratchVector<IndexPair>& pairs;
  ScratchVector<IndexPair>& crowded;
};

class QuantizedBounds {
 public:
  // Every vector width takes this many at a time, so that a limit ends a search at the same place.
  static constexpr std::uint32_t kBlock = 8;

  void Reset(std::size_t count) {
    // Columns that began a whole number of pages apart would fight over one set of the cache.
    constexpr std::size_t kPage = 1024;
    constexpr std::size_t kSpare = 80;
    stride_ = (count < kPage ? count : (count + kPage - 1) / kPage * kPage) + kSpare;
    whole_.resize(4 * stride_);
    radii_.resize(2 * stride_);
  }

  void Set(std::size_t place, const QuantizedBound& bound, std::uint32_t index) {
    whole_[place] = bound.centre[0];
    whole_[stride_ + place] = bound.centre[1];
    whole_[2 * stride_ + place] = bound.centre[2];
    whole_[3 * stride_ + place] = index;
    radii_[place] = bound.reach;
    radii_[stride_ + place] = bound.path_radius;
  }

  [[nodiscard]] const std::uint32_t* centres(int axis) const { return whole_.data() + axis * stride_; }
  [[nodiscard]] const std::uint32_t* indices() const { return whole_.data() + 3 * stride_; }
  [[nodiscard]] const float* radii(Closeness closeness) const {
    return radii_.data() + (closeness == Closeness::kReach ? 0 : stride_);
  }

  // Has each of these places look at half of the cells round it, so that each pair is found from one side.
  void FindPairs(const SpatialHash& hash, std::uint32_t first, std::uint32_t last, const BoundKinds& kinds,
                 const PairSearch& search) const;

  // Appends the index of each bound that is close to `bound`, which must span fewer cells than there are
  // buckets.
  void FindAround(const SpatialHash& hash, const QuantizedBound& bound, Closeness closeness, KindFilter kinds,
                  std::size_t limit, SearchTally& seen, ScratchVector<std::uint32_t>& found) const;

 private:
  std::size_t stride_ = 0;
  ScratchVector<std::uint32_t> whole_;
  ScratchVector<float> radii_;
};

}  // namespace carom::physics
