// Sorts swept bounds into the levels and buckets that a SphereGrid searches.
//
// It is a counting sort in two passes, each of which fits in the cache and is shared among threads.
#pragma once

#include <cstdint>
#include <span>

#include "server/core/physics/broadphase/quantized_bounds.h"
#include "server/core/physics/execution/working_memory.h"

namespace carom::physics {

class GridLayout {
 public:
  using Kind = BoundKind;

  // The hashed grid for the bounds of one size and one kind, which have the places from `begin` to `end`.
  struct Level {
    std::uint32_t key = 0;  // Tells the size and the kind.
    Kind kind = 0;
    float largest = 0;
    double units_per_metre = 0;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t first_bucket = 0;
    SpatialHash hash;
  };

  // Bounds of no reach are left out. `kinds` has one for each bound; if it is empty, all are 0.
  void Build(std::span<const SweptBound> bounds, std::span<const Kind> kinds);

  [[nodiscard]] std::span<const SweptBound> bounds() const { return bounds_; }
  [[nodiscard]] std::span<const Level> levels() const { return levels_; }
  [[nodiscard]] const QuantizedBounds& quantized() const { return quantized_; }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::uint32_t first_giant() const { return first_giant_; }
  // The first place of each bucket, and then the end of the last.
  [[nodiscard]] std::span<const std::uint32_t> bucket_starts() const { return bucket_starts_; }

 private:
  struct Sorted {
    std::uint32_t bucket;
    std::uint32_t index;
  };

  void ChooseLevels(std::span<const Kind> kinds);
  void LayOutLevels();
  void SortIntoParts();
  void FillPart(std::size_t part);

  std::span<const SweptBound> bounds_;
  ScratchVector<Level> levels_;
  std::uint32_t size_ = 0;
  std::uint32_t first_giant_ = 0;
  std::uint32_t bucket_count_ = 0;
  ScratchVector<std::uint32_t> bucket_starts_;
  QuantizedBounds quantized_;

  // For building. The buckets are cut into parts, which threads fill at the same time.
  ScratchVector<std::uint32_t> keys_;  // Each bound's level, and then its bucket.
  ScratchVector<std::uint16_t> level_of_key_;
  int part_shift_ = 0;
  ScratchVector<std::uint32_t> part_starts_;
  ScratchVector<Sorted> by_part_;
  ScratchVector<std::uint32_t> by_bucket_;
};

}  // namespace carom::physics
