// The tolerances and budgets of particles among each other. A length is a share of a pair's summed radii
// unless it says otherwise.
#pragma once

#include <cstddef>

namespace carom::physics {

// A tick is cut into at most this many windows, when particles are so fast that each could meet more than
// kCrowdedNeighbours others in one. Each window costs a search for neighbours.
inline constexpr double kMaxWindows = 256;
inline constexpr std::size_t kCrowdedNeighbours = 12;

// The most neighbours, no smaller than itself, that a particle looks for in a window. Only a heap of
// particles that overlap has more; it is taken apart a few pairs at a time.
inline constexpr std::size_t kMaxNeighbours = 64;
// In a large crowd such a particle keeps fewer of them, or a heap would take many times the memory of a pile:
// its share of this many pairs, and at least the second number.
inline constexpr std::size_t kHeapPairs = std::size_t{1} << 20;
inline constexpr std::size_t kLeastKeptNeighbours = 4;
// A few particles that are far faster than the rest may have the whole crowd within reach. Between them they
// list kHeapPairs and this many pairs for each member; so do those that a blow takes out of their reach,
// and, a few times over, large ones that overlap a great many small ones.
inline constexpr std::size_t kFarPairsPerMember = 8;

// After this many new paths in a tick, a particle's impacts go through its Mover, which keeps its budgets.
inline constexpr unsigned kMostPlainImpacts = 32;

// Inelastic collapse is endless impacts in finite time. A particle that has had this many lossy ones in a
// tick joins a pile at the next that closes by less than kCollapseTravel a tick.
inline constexpr int kCollapseImpacts = 32;
inline constexpr double kCollapseTravel = 0.005;

// A pile leaves overlaps of up to kRestingOverlap alone: pushing out the last of them makes it creep. It
// keeps particles that overlap by more than kHeldOverlap, and takes those that do by more than
// kRecruitedOverlap. The gaps between these keep particles from going in and out in every window.
inline constexpr double kRestingOverlap = 0.002;
inline constexpr double kHeldOverlap = 0.004;
inline constexpr double kRecruitedOverlap = 0.006;

// Particles this close belong to one pile. One that is about to join may sink this deep before it waits.
inline constexpr double kPileGap = 0.02;
// A free particle looks for others this share of its radius beyond its path, so that it sees a pile coming.
inline constexpr double kFreeMargin = 2 * kPileGap;

// A pile's substep, in units of sqrt(radius / acceleration). The overlap under a load grows with its square.
inline constexpr double kSubstepShare = 0.025;
// Balls sink into each other only while the loads are changing. So once all but a share of a pile's balls are
// slower than this many times sqrt(radius * acceleration), the number of substeps falls with the root of
// their speed, down to a share of itself. With a lower speed the number goes up and down as the pile
// swings, and keeps it swinging.
inline constexpr double kRestlessShare = 0.1;
inline constexpr double kCalmSpeed = 0.6;
inline constexpr double kLeastCalmShare = 0.4;
// A ball that has only just joined or woken is not calm, however slow: its load is not known yet. Nor are a
// few balls, which cost little and may all be at the end of a swing.
inline constexpr double kCalmSeconds = 0.1;
inline constexpr std::size_t kLeastCalmBalls = 1000;
inline constexpr double kLeastSubstepsPerTick = 4;
inline constexpr double kMostSubstepsPerTick = 128;

// Between balls in a pile, spinning resistance is at least this share of the friction, as if their contact
// were a small patch. With none, a ball that is wedged between two others swings there for ever.
inline constexpr double kLeastSpinningShare = 0.02;

// A pile sleeps once none of its particles has moved by this share of its radius for this long.
inline constexpr double kSleepTravel = 0.1;
inline constexpr double kSleepSeconds = 0.5;

// A moving surface pinches a particle that it presses this deep into itself or another, as a share of the
// particle's radius.
inline constexpr double kPinchDepth = 0.25;

}  // namespace carom::physics
