// Tracks in a form that lets many be culled at once.
//
// Lengths are in units of about a thousandth of a reach. Centres are whole numbers that wrap round, so their
// differences are as exact far from the origin as near it. Each track is made larger by more than its
// rounding, so no pair is missed.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "server/physics/crowd/track.h"

namespace carom::physics {

struct RoughTrack {
  // More than the error of a centre, which is under two units on each axis.
  static constexpr float kPadding = 4;

  RoughTrack() = default;
  RoughTrack(const Track& track, double units_per_metre) {
    // Many times the relative error of a float.
    constexpr float kRounding = 1e-5F;
    const auto scale = static_cast<float>(units_per_metre);
    const float padding = kPadding + kRounding * track.reach * scale;
    for (int axis = 0; axis < 3; ++axis) {
      centre[axis] = static_cast<std::int32_t>(static_cast<std::int64_t>(track.centre[axis] * units_per_metre));
    }
    move = track.move * scale;
    width = track.width * scale + padding;
    reach = track.reach * scale + padding;
  }

  std::array<std::int32_t, 3> centre;
  glm::vec3 move;
  float width;
  float reach;
};

class RoughTracks {
 public:
  // Every vector width takes this many at a time, so that a limit ends a search at the same place.
  static constexpr std::uint32_t kBlock = 8;
  // Rows run along x, and are this many units wide in y and in z, as a power of two.
  static constexpr int kRowShift = 11;

  // Places to look at. Only those that are in the row count: others may lie among them.
  struct Run {
    std::uint32_t begin;
    std::uint32_t end;
    std::uint32_t row_y;  // A centre's coordinate, without the bits below kRowShift.
    std::uint32_t row_z;
  };

  void Reset(std::size_t count) {
    // Columns that began a whole number of pages apart would fight over one set of the cache.
    constexpr std::size_t kPage = 1024;
    constexpr std::size_t kStagger = 80;
    stride_ = count < kPage ? count + kBlock : (count / kPage + 1) * kPage + kStagger;
    whole_.resize(4 * stride_);
    real_.resize(5 * stride_);
  }

  void Set(std::size_t place, const RoughTrack& track, std::uint32_t index) {
    for (int axis = 0; axis < 3; ++axis) {
      whole_[axis * stride_ + place] = track.centre[axis];
      real_[axis * stride_ + place] = track.move[axis];
    }
    whole_[3 * stride_ + place] = static_cast<std::int32_t>(index);
    real_[3 * stride_ + place] = track.width;
    real_[4 * stride_ + place] = track.reach;
  }

  [[nodiscard]] RoughTrack At(std::size_t place) const {
    RoughTrack track;
    for (int axis = 0; axis < 3; ++axis) {
      track.centre[axis] = centres(axis)[place];
      track.move[axis] = moves(axis)[place];
    }
    track.width = widths()[place];
    track.reach = reaches()[place];
    return track;
  }

  [[nodiscard]] std::uint32_t IndexAt(std::size_t place) const { return whole_[3 * stride_ + place]; }
  [[nodiscard]] const std::int32_t* centres(int axis) const { return whole_.data() + axis * stride_; }
  [[nodiscard]] const float* moves(int axis) const { return real_.data() + axis * stride_; }
  [[nodiscard]] const float* widths() const { return real_.data() + 3 * stride_; }
  [[nodiscard]] const float* reaches() const { return real_.data() + 4 * stride_; }

  // Appends the index of each track in `runs` that is that close to `track`. Returns how many reaches it
  // saw that overlap its own, and stops at the end of the block in which those come to `limit`.
  std::size_t Cull(const RoughTrack& track, Closeness closeness, std::span<const Run> runs, std::size_t limit,
                   std::vector<std::uint32_t>& found) const;

 private:
  std::size_t stride_ = 0;
  std::vector<std::int32_t> whole_;
  std::vector<float> real_;
};

}  // namespace carom::physics
