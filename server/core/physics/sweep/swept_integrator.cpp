#include "server/core/physics/sweep/swept_integrator.h"

#include <functional>
#include "server/core/base/assert.h"
#include "server/core/physics/events/sensing.h"
#include "server/core/physics/model/tolerances.h"
#include "server/core/physics/sweep/contact_response.h"
#include "server/core/physics/sweep/segment_planning.h"

namespace carom::physics {
namespace {

[[gnu::cold, gnu::noinline]] bool IsWellFormed(const Particle& particle, double tick_seconds) {
  const auto& [position, velocity, acceleration] = particle.path.arc;
  return geometry::IsFinite(position) && geometry::IsFinite(velocity) && geometry::IsFinite(acceleration) &&
         geometry::IsFinite(particle.spin) && particle.path.offset >= 0 &&
         particle.path.offset <= tick_seconds && particle.segment.duration >= 0;
}

}  // namespace

[[gnu::flatten]] void SweptIntegrator::Advance(Particle& particle, TickProgress& progress) {
  while (progress.change != PathChange::kRemoved && SecondsLeftAfterSegment(particle) >= 0)
    FinishSegment(particle, progress);
  FinishTick(particle, progress);
  CAROM_ASSERT(progress.change == PathChange::kRemoved || IsWellFormed(particle, ball_.tick_seconds));
}

void SweptIntegrator::FinishSegment(Particle& particle, TickProgress& progress) {
  ball_.particle = &particle;
  ball_.progress = &progress;
  ball_.seconds_left = SecondsLeftAfterSegment(particle);
  progress.meets_part = false;
  Arrive();
  if (progress.change == PathChange::kRemoved) return;
  if (ball_.flight.space().is_periodic()) WrapIfFarOut();
  const bool clear =
      particle.segment.ending == SegmentEnding::kClear || particle.segment.ending == SegmentEnding::kCoasted;
  if (!clear || ball_.IsIntegrated()) progress.change = PathChange::kNewPath;

  if (geometry::LargestMagnitude(ball_.sphere.centre) > kMaxCoordinate + 0.5) {
    ++ball_.report.counters.lost;
    progress.change = PathChange::kRemoved;
  } else if (ball_.seconds_left == 0) {
    WaitForNextTick(particle.segment.ending == SegmentEnding::kRolling
                        ? particle.segment
                        : Segment{.ending = clear ? SegmentEnding::kClear : SegmentEnding::kUnknown});
  } else if (++progress.segments > kMaxSegmentsPerTick || progress.work >= kMaxWorkPerTick) {
    RunOutOfBudget();
  } else if (particle.IsStuck()) {
    PlanRide(ball_);
  } else if (clear || TrySingleBounce(ball_)) {
    PlanFlight(ball_);
  } else if (particle.segment.ending != SegmentEnding::kRolling || !TryRollingOn(ball_)) {
    ResolveContacts(ball_);
    if (particle.IsStuck()) {
      PlanRide(ball_);
    } else if (progress.meets_part) {
      PlanPause(ball_);
    } else {
      PlanOnContacts(ball_);
    }
    progress.work += ball_.solver.TakeWork();
  }
}

void SweptIntegrator::FinishTick(Particle& particle, TickProgress& progress) {
  if (ball_.colliders.has_sensors() && progress.change != PathChange::kRemoved &&
      particle.path.tick <= tick_) {
    const TickSegment last = TickSegmentOf(particle);
    if (!Sense(ball_.context, particle, last.arc, last.start, ball_.tick_seconds - last.start, ball_.report,
               progress.work)) {
      progress.change = PathChange::kRemoved;
    }
  }
  if (particle.expiry() <= tick_ + 1) progress.change = PathChange::kRemoved;
}

void SweptIntegrator::Interrupt(Particle& particle, TickProgress& progress, double time) {
  CAROM_ASSERT(time >= 0 && time <= ball_.tick_seconds);
  ball_.particle = &particle;
  ball_.progress = &progress;
  Path& path = particle.path;
  Segment& segment = particle.segment;
  const TickSegment current = TickSegmentOf(particle);
  const bool in_flight = path.motion == ball_.FlightMotion() && segment.ending != SegmentEnding::kUnknown;
  if (path.tick > tick_) {
    path.arc.acceleration = Vec3{0};
    segment.duration = 0;
  } else {
    path.arc = current.arc;
    segment.duration = std::max(time - current.start, 0.0);
  }
  path.tick = tick_;
  path.offset = current.start;
  if (segment.ending != SegmentEnding::kSubstep) segment.ending = SegmentEnding::kUnknown;
  ball_.seconds_left = ball_.tick_seconds - time;
  Arrive();

  path = {{ball_.sphere.centre, ball_.velocity, Vec3{0}},
          tick_,
          time,
          IsStill(path.motion) ? Motion::kSliding : path.motion};
  segment = {.stuck_to = segment.stuck_to,
             .ending = in_flight ? SegmentEnding::kClear : SegmentEnding::kUnknown};
  progress.interrupted = true;
  if (progress.change != PathChange::kRemoved) progress.change = PathChange::kNewPath;
}

void SweptIntegrator::Arrive() {
  const Path& path = ball_.particle->path;
  const Segment& segment = ball_.particle->segment;
  ball_.progress->arrived = true;
  if (path.motion != Motion::kFree) ReportLoads();
  geometry::Arc end;
  if (segment.ending == SegmentEnding::kSubstep) {
    end = ball_.progress->slide->Finish(segment.duration, ball_.Filter());
    end.velocity = geometry::Shortened(end.velocity, kMaxPushedSpeed);
    ball_.progress->work += ball_.progress->slide->TakeWork();
  } else if (segment.ending == SegmentEnding::kCoasted) {
    const auto ticks = static_cast<Tick>(std::llround(segment.duration / ball_.tick_seconds));
    end = ball_.flight.ArcAt(path, path.tick + ticks);
    ball_.seconds_left = path.tick + ticks == tick_ ? ball_.tick_seconds : 0;
  } else {
    end = path.arc.From(segment.duration);
  }
  if (ball_.progress->spin_rate != Vec3{0})
    ball_.SetSpin(geometry::Shortened(
        ball_.particle->spin + std::exchange(ball_.progress->spin_rate, Vec3{0}) * segment.duration,
        kMaxSpin));
  ball_.sphere = {end.position, ball_.particle->body.radius, ball_.colliders.ToleranceAt(end.position)};
  ball_.velocity = end.velocity;

  if (!ball_.colliders.has_sensors()) return;
  const TickSegment flown = TickSegmentOf(*ball_.particle);
  if (!Sense(ball_.context, *ball_.particle, flown.arc, flown.start, std::max(ball_.Now() - flown.start, 0.0),
             ball_.report, ball_.progress->work)) {
    ball_.progress->change = PathChange::kRemoved;
  }
}

// Adds what the supports have borne in this tick, on the segment that ends now.
[[gnu::noinline]] void SweptIntegrator::ReportLoads() {
  const Particle& particle = *ball_.particle;
  const Path& path = particle.path;
  const double start = path.tick == tick_ ? path.offset : 0;
  const double seconds = std::min(ball_.Now() - start, particle.segment.duration);
  const bool is_planned = std::exchange(ball_.progress->has_loads, false);
  if (seconds <= 0) return;
  if (is_planned) return ball_.progress->loads->AddTo(ball_.report.impulses, ball_.colliders, seconds);
  if (path.motion != Motion::kSliding && !IsStill(path.motion)) return;
  FindSupportLoads(ball_.colliders, ball_.flight, particle, ball_.flight.ArcAt(path, tick_), start)
      .AddTo(ball_.report.impulses, ball_.colliders, seconds);
}

[[gnu::noinline]] void SweptIntegrator::WrapIfFarOut() {
  const geometry::Space& space = ball_.flight.space();
  if (space.PeriodsFromOrigin(ball_.sphere.centre) <= kWrappedPeriods) return;
  const Vec3 excess = space.Excess(ball_.sphere.centre);
  ball_.sphere.centre -= excess;
  ball_.particle->Wrap(excess);
  ball_.progress->change = PathChange::kNewPath;
}

void SweptIntegrator::WaitForNextTick(Segment ended) {
  Path& path = ball_.particle->path;
  const bool flying = path.motion == ball_.FlightMotion() && !ball_.particle->IsStuck();
  path = {
      {ball_.sphere.centre, ball_.velocity, flying ? ball_.Pull(ball_.tick_seconds) : path.arc.acceleration},
      tick_ + 1,
      0,
      path.motion};
  ended.duration = 0;
  ended.stuck_to = ball_.particle->segment.stuck_to;
  ball_.particle->segment = ended;
}

// Puts the ball at the start of the particle's path.
void SweptIntegrator::StartFromPath(Particle& particle, TickProgress& progress) {
  ball_.particle = &particle;
  ball_.progress = &progress;
  const Path& path = particle.path;
  ball_.seconds_left = ball_.tick_seconds - path.offset;
  ball_.sphere = {path.arc.position, particle.body.radius, ball_.colliders.ToleranceAt(path.arc.position)};
  ball_.velocity = path.arc.velocity;
}

void SweptIntegrator::FreezeUntilNextTick(Particle& particle, TickProgress& progress) {
  StartFromPath(particle, progress);
  WaitOrRide();
}

void SweptIntegrator::Resume(Particle& particle, TickProgress& progress, double time) {
  if (ball_.colliders.has_driven() && time > particle.path.offset) {
    StartFromPath(particle, progress);
    if (const auto pusher =
            FindPusher(ball_.colliders, ball_.sphere, ball_.Filter(), time - ball_.Now(), Pushers::kAll))
      Ride({*pusher, false}, time);
    particle.path.arc = {ball_.sphere.centre, ball_.velocity};
  }
  particle.path.offset = time;
}

[[gnu::noinline]] void SweptIntegrator::RunOutOfBudget() {
  if (ball_.colliders.has_driven() && !ball_.particle->IsStuck()) PinchIfCaught();
  WaitOrRide();
}

// An elastic ball in a closing gap bounces ever faster, and spends its budget before the gap has closed.
void SweptIntegrator::PinchIfCaught() {
  const double closing =
      2 * ball_.colliders.SurfaceSpeedNear(ball_.sphere.centre, ball_.sphere.radius, ball_.Filter());
  ball_.colliders.Gather(ball_.sphere, ball_.Filter(), ball_.contacts,
                         std::min(closing * ball_.seconds_left, ball_.sphere.radius));
  std::erase_if(ball_.contacts, std::mem_fn(&Contact::is_part));
  if (!ball_.solver.IsSqueezedWithin(ball_.contacts, ball_.seconds_left)) return;
  if (const auto yielding = FindYielding(ball_.colliders, ball_.contacts, ball_.sphere, ball_.Filter()))
    Pinch(ball_, ball_.contacts[*yielding]);
}

void SweptIntegrator::WaitOrRide() {
  ball_.report.counters.CutShort(Shortfall::kFlight);
  ball_.progress->change = PathChange::kNewPath;
  if (const std::optional<Carrier> carrier =
          FindCarrier(ball_.colliders, ball_.sphere, ball_.Filter(), ball_.seconds_left)) {
    Ride(*carrier, ball_.tick_seconds);
    const Vec3 turn = ball_.colliders[carrier->collider].motion.TurnAfter(ball_.Now(), ball_.seconds_left);
    ball_.velocity = geometry::Across(geometry::Turned(ball_.velocity, turn), ball_.flight.lock());
    ball_.progress->is_carried = true;
  }
  // Parts would pass through a ball that waits, so they must wait too.
  if (!ball_.colliders.parts().empty()) ball_.progress->is_carried = true;
  WaitForNextTick({});
}

// The particle keeps its place on the carrier, unless a fixed surface is in the way and wins the pinch.
void SweptIntegrator::Ride(const Carrier& carrier, double until) {
  const Vec3 move = ball_.MoveWith(ball_.colliders[carrier.collider].motion, until);
  const geometry::FirstHit hit = ball_.Sweep(ball_.Along({ball_.sphere.centre, move}), 1, true);
  const double share = std::min(hit.time(), 1.0);
  // A surface that has come less far than this can still move the particle out.
  const bool is_blocked = (1 - share) * glm::length(move) > ball_.sphere.radius / 2;
  const bool passes =
      carrier.encloses && !(is_blocked && PressYields(ball_.colliders, carrier.collider, hit.owner(),
                                                      ball_.sphere, ball_.Filter()));
  if (is_blocked) {
    const Vec3 heading = glm::normalize(move);
    Pinch(ball_, {.touch = {.normal = passes ? -heading : heading},
                  .collider = passes ? hit.owner() : carrier.collider});
  }
  ball_.sphere.centre += passes ? move : share * move;
}

}  // namespace carom::physics
