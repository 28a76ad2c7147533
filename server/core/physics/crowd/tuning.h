// The tolerances and budgets of particles among each other. A length is a share of a pair's ContactSize.
#pragma once

#include <cstddef>
#include <cstdint>

namespace carom::physics {

// The diameter of two equal balls. Beside a far larger ball it is twice the small one's diameter.
[[nodiscard]] inline double ContactSize(double first_radius, double second_radius) {
  return 4 * first_radius * second_radius / (first_radius + second_radius);
}

// A tick is cut into windows when particles are so fast that each could meet more than this many others in
// one. Each window costs a search for neighbours.
inline constexpr std::size_t kCrowdedNeighbours = 12;

// A crowd's budget for one tick, in units of about one ball in one substep. Past it, the whole crowd waits
// for the next tick. It is about a second for a few balls, and enough for grains of 10 µm at 1 m/s.
inline constexpr std::uint64_t kCrowdWork = std::uint64_t{1} << 22;
inline constexpr std::uint64_t kCrowdWorkPerProxy = std::uint64_t{1} << 17;

// The most neighbours, no smaller than itself, that a particle looks for in a window. Only a heap of
// particles that overlap has more; it is taken apart a few pairs at a time.
inline constexpr std::size_t kMaxNeighbours = 64;
// In a large crowd such a particle keeps fewer of them, or a heap would take many times the memory of a pile:
// its share of this many pairs, and at least the second number.
inline constexpr std::size_t kHeapPairs = std::size_t{1} << 20;
inline constexpr std::size_t kLeastKeptNeighbours = 4;
// A few particles that are far faster than the rest may have the whole crowd within reach. Between them they
// list kHeapPairs and this many pairs for each proxy, or else the window is shortened. Large ones that
// overlap a great many small ones list a few times that.
inline constexpr std::size_t kFarPairsPerProxy = 8;

// After this many new paths in a tick, a particle's impacts go through its SweptIntegrator, which keeps its
// budgets.
inline constexpr unsigned kMostBallisticImpacts = 32;

// Inelastic collapse is endless impacts in finite time (McNamara and Young, 1992). An impact is quick if it
// is lossy or slow, and the pair has closed by less than kCollapseTravel since the particle's last. A
// particle joins a pile after so many quick ones in a row: the first number if the latest is too slow to
// rebound in a pile, and else the second. With fewer, the waves of a break at pool would be left to the pile.
inline constexpr double kCollapseTravel = 0.02;
inline constexpr int kSlowCollapseImpacts = 16;
inline constexpr int kCollapseImpacts = 128;

// A pile leaves overlaps of up to kRestingOverlap alone: pushing out the last of them makes it creep. It
// keeps particles that overlap by more than kHeldOverlap, and takes those that do by more than
// kJoiningOverlap. The gaps between these keep particles from going in and out in every window.
inline constexpr double kRestingOverlap = 0.002;
inline constexpr double kHeldOverlap = 0.004;
inline constexpr double kJoiningOverlap = 0.006;

// Particles this close belong to one pile. One that is about to join may sink half as deep before it waits.
inline constexpr double kPileGap = 0.02;
// A free particle looks for others this share of its radius beyond its path, so that it sees a pile coming.
inline constexpr double kFreeMargin = 2 * kPileGap;

// Two elastic balls that another impact drives together within a substep may sink this deep, and rebound in
// the next. To stop them at once would take their energy.
inline constexpr double kReboundDepth = 0.015;

// Above this restitution, an impact on a pile is handed on from ball to ball within the substep, through
// loaded contacts too, for at most this many rounds. Below it, little would come back.
inline constexpr double kPropagatingRestitution = 0.75;
inline constexpr int kMaxBounceRounds = 64;

// A pile's longest substep, in units of sqrt(radius / acceleration).
inline constexpr double kSubstepShare = 0.025;
// Balls sink into each other only while the loads are changing. So once all but a share of a pile's balls are
// slower than this many times sqrt(radius * acceleration), the number of substeps falls with the root of
// their speed, down to a share of itself. With a lower speed the number goes up and down as the pile
// swings, and keeps it swinging.
inline constexpr double kRestlessShare = 0.1;
inline constexpr double kCalmSpeed = 0.6;
inline constexpr double kLeastCalmShare = 0.4;
// A ball that has joined or woken within this many sqrt(radius / acceleration) is not calm, however slow: its
// load is not known yet. Nor are a few balls, which cost little and may all be at the end of a swing.
inline constexpr double kCalmTime = 1.4;
inline constexpr std::size_t kLeastCalmBalls = 1000;

// Beside so many piled balls, a free one joins as soon as it comes near them. To watch it, and to shorten
// every ball's substeps for its sake, would cost far more than to solve it.
inline constexpr std::size_t kLeastBallsToJoinEarly = 1000;

// In a substep, two balls close by at most this much, or by kApproachShare of their gap. They may rebound
// while still so far apart, an impact on a row of balls compresses each contact by about two thirds of it,
// and the cost grows with its inverse.
inline constexpr double kStepLimit = 0.04;
inline constexpr double kApproachShare = 0.9;
// As an overlap grows from the first of these to the second, the step limit falls by the third, and further
// with the root of the ratio of masses. Shorter substeps make the contacts stiffer.
inline constexpr double kSoftOverlap = 0.01;
inline constexpr double kHardOverlap = 0.03;
inline constexpr double kHardStepLimitShare = 1.0 / 8;
// Beyond this ratio of masses, a pile lets overlaps grow rather than take still more substeps.
inline constexpr double kMaxMassRatio = 1e6;
// Unopposed, a contact's load would move the two by at most this much in a substep. From about 1, a light
// ball between heavy ones is thrown from side to side.
inline constexpr double kLoadStepLimit = 0.4;
// A contact sinks by about its load's step limit whenever the load changes much. So that step limit falls to
// kHardLoadStepLimit as an overlap grows from kHeldOverlap to kHardLoadOverlap. An overlap beyond
// kSpawnedOverlap did not come from sinking, and asks for no such thing.
inline constexpr double kHardLoadStepLimit = 0.01;
inline constexpr double kHardLoadOverlap = 0.025;
inline constexpr double kSpawnedOverlap = 0.08;
// In a substep a ball passes the colliders near it by at most this share of its radius. Up to 1 it could not
// cross one; the rest allows for an impact that speeds it up.
inline constexpr double kTravelStepLimit = 0.25;
// While overlaps are being corrected, a tick has at least this many substeps.
inline constexpr double kCorrectionSubsteps = 4;

// Between balls in a pile, spinning resistance is at least this share of the friction, as if their contact
// were a small patch. With none, a ball that is wedged between two others swings there for ever.
inline constexpr double kLeastSpinningShare = 0.02;

// A pile sleeps once none of its particles has moved by this share of its radius for kSleepTime times
// sqrt(radius / acceleration), or under no force for kSleepSeconds. The two agree for 5 cm on Earth.
inline constexpr double kSleepTravel = 0.1;
inline constexpr double kSleepTime = 7;
inline constexpr double kSleepSeconds = 0.5;
// In a large pile some ball has always just slipped into another place. So one in this many may have been
// still for only kCalmTime, if it is now too slow to go that far in the time for sleep.
inline constexpr std::uint32_t kBallsPerLateSleeper = 500;
// With a deeper overlap than this, a pile stays awake kCorrectionSleepFactor times as long, in case there is
// room to correct it.
inline constexpr double kSleepingOverlap = 0.008;
inline constexpr double kCorrectionSleepFactor = 20;
// While such an overlap keeps it awake, a pile takes this many times the substeps, since each corrects only a
// share.
inline constexpr double kCorrectionSubstepFactor = 8;

// A contact is being crushed if it is this deep, and its load has come to this share of what its step limit
// allows. Balls that were only spawned overlapping bear far less.
inline constexpr double kCrushedOverlap = 0.035;
inline constexpr double kCrushingShare = 0.25;
// A contact is also being crushed if it bears this many times what the weight and the inertia of all piles
// could put on it.
inline constexpr double kCrushingLoad = 4;

}  // namespace carom::physics
