// Highway compiles this file once for each instruction set, and picks one at run time.

#include "server/physics/crowd/rough_tracks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/physics/crowd/rough_tracks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <bit>

HWY_BEFORE_NAMESPACE();
namespace carom::physics::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

struct Matches {
  unsigned overlapping = 0;
  unsigned close = 0;
};

template <class Tag>
HWY_INLINE unsigned BitsOf(Tag tag, hn::Mask<Tag> mask) {
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(tag, mask, bits.data());
  return bits[0];
}

template <Closeness kCloseness>
HWY_INLINE Matches TestBlock(const RoughTracks& tracks, const RoughTrack& own, std::size_t first) {
  const hn::CappedTag<float, RoughTracks::kBlock> tag;
  const hn::RebindToSigned<decltype(tag)> whole;
  Matches matches;
  for (std::size_t lane = 0; lane < RoughTracks::kBlock; lane += hn::Lanes(tag)) {
    const std::size_t place = first + lane;
    auto squared = hn::Zero(tag);
    auto approach = hn::Zero(tag);
    HWY_UNROLL(3)
    for (int axis = 0; axis < 3; ++axis) {
      const auto offset = hn::ConvertTo(
          tag, hn::Sub(hn::Set(whole, own.centre[axis]), hn::LoadU(whole, tracks.centres(axis) + place)));
      const auto move = hn::Sub(hn::Set(tag, own.move[axis]), hn::LoadU(tag, tracks.moves(axis) + place));
      squared = axis == 0 ? hn::Mul(offset, offset) : hn::Add(squared, hn::Mul(offset, offset));
      approach = axis == 0 ? hn::Mul(offset, move) : hn::Add(approach, hn::Mul(offset, move));
    }
    const auto reach = hn::Add(hn::Set(tag, own.reach), hn::LoadU(tag, tracks.reaches() + place));
    const unsigned overlapping = BitsOf(tag, hn::Le(squared, hn::Mul(reach, reach)));
    matches.overlapping |= overlapping << lane;
    if constexpr (kCloseness == Closeness::kReach) {
      matches.close |= overlapping << lane;
    } else {
      // The squared distance is never less than its tangent.
      const auto width = hn::Add(hn::Set(tag, own.width), hn::LoadU(tag, tracks.widths() + place));
      const auto least = hn::Add(squared, hn::Min(hn::Add(approach, approach), hn::Zero(tag)));
      matches.close |= (overlapping & BitsOf(tag, hn::Le(least, hn::Mul(width, width)))) << lane;
    }
  }
  return matches;
}

HWY_INLINE bool IsInRow(const RoughTracks& tracks, std::size_t place, const RoughTracks::Run& run) {
  const std::uint32_t differences = (static_cast<std::uint32_t>(tracks.centres(1)[place]) ^ run.row_y) |
                                    (static_cast<std::uint32_t>(tracks.centres(2)[place]) ^ run.row_z);
  return differences >> RoughTracks::kRowShift == 0;
}

HWY_INLINE bool MayMeet(const RoughTrack& own, const RoughTrack& other) {
  glm::vec3 offset;
  for (int axis = 0; axis < 3; ++axis) {
    offset[axis] = static_cast<float>(static_cast<std::int32_t>(std::int64_t{own.centre[axis]} - other.centre[axis]));
  }
  return ComesWithin(offset, own.move - other.move, own.width + other.width);
}

template <Closeness kCloseness>
HWY_INLINE std::size_t CullRuns(const RoughTracks& tracks, const RoughTrack own,
                                std::span<const RoughTracks::Run> runs, std::size_t limit,
                                std::vector<std::uint32_t>& found) {
  std::size_t seen = 0;
  for (const RoughTracks::Run& run : runs) {
    // To test an empty run is quicker than to guess wrongly whether it is one.
    std::uint32_t first = run.begin;
    do {
      const unsigned wanted = (1U << std::min(run.end - first, RoughTracks::kBlock)) - 1;
      const Matches matches = TestBlock<kCloseness>(tracks, own, first);
      for (unsigned close = matches.close & wanted; close != 0; close &= close - 1) {
        const std::size_t place = first + std::countr_zero(close);
        if (IsInRow(tracks, place, run) && (kCloseness == Closeness::kReach || MayMeet(own, tracks.At(place))))
          found.push_back(tracks.IndexAt(place));
      }
      seen += std::popcount(matches.overlapping & wanted);
      if (seen >= limit) return seen;
      first += RoughTracks::kBlock;
    } while (first < run.end);
  }
  return seen;
}

std::size_t CullTracks(const RoughTracks& tracks, const RoughTrack& own, Closeness closeness,
                       std::span<const RoughTracks::Run> runs, std::size_t limit,
                       std::vector<std::uint32_t>& found) {
  return closeness == Closeness::kReach ? CullRuns<Closeness::kReach>(tracks, own, runs, limit, found)
                                        : CullRuns<Closeness::kCourse>(tracks, own, runs, limit, found);
}

}  // namespace carom::physics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace carom::physics {

HWY_EXPORT(CullTracks);

std::size_t RoughTracks::Cull(const RoughTrack& track, Closeness closeness, std::span<const Run> runs,
                              std::size_t limit, std::vector<std::uint32_t>& found) const {
  return HWY_DYNAMIC_DISPATCH(CullTracks)(*this, track, closeness, runs, limit, found);
}

}  // namespace carom::physics
#endif
