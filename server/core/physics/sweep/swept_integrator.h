// Takes particles through one tick among the colliders, one at a time.
//
// A particle's path is a chain of segments, each a parabola that a sweep has found clear. At the end of a
// segment the particle meets whatever is there, and the next segment is planned: flight, a slide, or rest. A
// segment may last many ticks, in which the particle is not looked at. Times are seconds since the start of
// the tick.
#pragma once

#include <algorithm>

#include "server/core/physics/sweep/pinch.h"
#include "server/core/physics/sweep/swept_ball.h"

namespace carom::physics {

// The part of a particle's segment that lies in this tick.
struct TickSegment {
  geometry::Arc arc;  // From `start`.
  double start = 0;
  double end = 0;  // Infinity if the segment outlasts the tick.
};

// Holds scratch space, so each thread has its own.
class SweptIntegrator {
 public:
  SweptIntegrator(const TickContext& context, Report& report) : tick_(context.tick), ball_(context, report) {}

  // Takes the particle through the rest of the tick. Harmless if its segment outlasts the tick.
  void Advance(Particle& particle, TickProgress& progress);

  // TickSegmentOf, FinishSegment and FinishTick are the parts of Advance, for a caller that has several
  // particles take turns.
  [[nodiscard]] TickSegment TickSegmentOf(const Particle& particle) const;
  // The segment must end in this tick.
  void FinishSegment(Particle& particle, TickProgress& progress);
  // The segment must outlast the tick.
  void FinishTick(Particle& particle, TickProgress& progress);

  // Ends the segment at `time` and starts a path there, with a segment of no length. The caller may then
  // change the path's velocity and the spin.
  void Interrupt(Particle& particle, TickProgress& progress, double time);
  // After Interrupt: leaves the particle where it is for the rest of the tick, or where it is on a collider
  // that would otherwise cross it. Counts that as work cut short.
  void FreezeUntilNextTick(Particle& particle, TickProgress& progress);
  // For a piled particle that has stood still since its path began: starts the path at `time` instead. A
  // collider that has come meanwhile has pushed it along.
  void Resume(Particle& particle, TickProgress& progress, double time);

 private:
  [[nodiscard]] double SecondsLeftAfterSegment(const Particle& particle) const;
  void StartFromPath(Particle& particle, TickProgress& progress);
  void Arrive();
  void ReportLoads();
  void WrapIfFarOut();
  void WaitForNextTick(Segment ended);
  void RunOutOfBudget();
  void PinchIfCaught();
  void WaitOrRide();
  void Ride(const Carrier& carrier, double until);

  const Tick& tick_;
  SweptBall ball_;
};

// The next tick, from `earliest` on, in which the particle needs a SweptIntegrator; or kNever.
[[nodiscard]] inline Tick NextDueTick(const Particle& particle, double tick_seconds, Tick earliest) {
  const Tick last = particle.expiry() == kNever ? kNever : particle.expiry() - 1;
  if (particle.segment.duration == geometry::kInfinity) return last;
  const auto ticks = static_cast<Tick>((particle.path.offset + particle.segment.duration) / tick_seconds);
  return std::min(std::max(particle.path.tick + ticks, earliest), last);
}

inline double SweptIntegrator::SecondsLeftAfterSegment(const Particle& particle) const {
  const Path& path = particle.path;
  if (path.tick > tick_) return -1;
  const double until_tick_end = static_cast<double>(tick_ + 1 - path.tick) * ball_.tick_seconds - path.offset;
  return std::min(until_tick_end - particle.segment.duration, ball_.tick_seconds);
}

inline TickSegment SweptIntegrator::TickSegmentOf(const Particle& particle) const {
  const Path& path = particle.path;
  const double left = SecondsLeftAfterSegment(particle);
  const double end = left < 0 ? geometry::kInfinity : ball_.tick_seconds - left;
  if (path.tick < tick_) return {ball_.flight.ArcAt(path, tick_), 0, end};
  if (path.tick == tick_) return {path.arc, path.offset, std::max(end, path.offset)};
  return {{.position = path.arc.position}, 0, end};  // The particle waits for the next tick.
}

}  // namespace carom::physics
