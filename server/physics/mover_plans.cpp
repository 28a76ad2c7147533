// How a particle's next leg is chosen.

#include "server/geometry/convex_sweep.h"
#include "server/physics/mover.h"
#include "server/physics/tolerances.h"

namespace carom::physics {

using geometry::Arc;
using geometry::FirstHit;
using geometry::LargestMagnitude;

void Mover::PlanFlight() {
  const Vec3 pull = flight_.Acceleration(velocity_, seconds_left_);
  if (LargestMagnitude(velocity_) <= kStillSpeed && flight_.Acceleration(Vec3{0}, 0) == Vec3{0}) {
    outcome_ = Outcome::kNewPath;
    PlanStandstill(Motion::kResting);
    return;
  }
  StartPath(pull, Motion::kFree);
  const Arc& arc = particle_->path.arc;
  if (flight_.has_drag() && particle_->path.offset == 0 && TryCoasting(arc)) return;

  const double horizon = Horizon(arc);
  const FirstHit hit = Sweep(Along(arc), horizon);
  Ending ending = hit.found() ? Ending::kLoneHit : Ending::kClear;
  if (hit.simultaneous() || hit.overlapping()) ending = Ending::kUnknown;
  particle_->leg = {std::min(hit.time(), horizon), hit.owner(), hit.piece(), {}, ending};
}

// With drag each tick is a parabola of its own, but t seconds of them stay within drag * a * t³ / 6 of the
// first. A sphere that is larger by that much shows how many ticks are sure to be clear.
bool Mover::TryCoasting(const Arc& arc) {
  const double tick_seconds = flight_.tick_seconds();
  const double jerk = flight_.environment().drag * glm::length(arc.acceleration);
  const auto stray = [&](double seconds) { return jerk * seconds * seconds * seconds / 6; };
  const double allowed_stray = sphere_.radius + 0.5 * glm::length(arc.velocity) * tick_seconds;
  double seconds = kHorizonTicks * tick_seconds;
  while (seconds > tick_seconds && stray(seconds) > allowed_stray) seconds /= 2;
  if (seconds <= tick_seconds) return false;
  if (LargestMagnitude(arc.position) + LargestMagnitude(arc.velocity) * seconds +
          LargestMagnitude(arc.acceleration) * seconds * seconds >
      kMaxCoordinate) {
    return false;
  }

  geometry::MovingSphere larger = Along(arc);
  larger.radius += stray(seconds) + 4 * larger.skin;
  const FirstHit hit = Sweep(larger, seconds);
  const double ticks = std::floor(std::min(hit.time(), seconds) / tick_seconds);
  if (hit.overlapping() || ticks < 1) return false;
  particle_->leg = {.duration = ticks * tick_seconds, .ending = Ending::kCoasted};
  return true;
}

void Mover::PlanFlatSlide(const Projection& support) {
  StartPath(support.nearest, Motion::kSliding);
  const geometry::MovingSphere sphere = Along(particle_->path.arc);
  double duration = Horizon(sphere.arc);
  for (const Push& push : support.pushes) {
    duration = std::min(duration, scenery_.TimeOnFace(contacts_[push.tag], sphere, duration));
  }
  particle_->leg = {.duration = std::min(Sweep(sphere, duration).time(), duration)};
}

void Mover::PlanCurvedSlide(const Projection& support) {
  slide_.Plan(sphere_, velocity_, contacts_, support, seconds_left_);
  StartPath(slide_.sphere().arc.acceleration, Motion::kSliding);
  const double duration = slide_.duration() == seconds_left_ ? flight_.tick_seconds() - particle_->path.offset
                                                             : slide_.duration();
  particle_->leg = {.duration = std::min(Sweep(slide_.sphere(), duration).time(), duration),
                    .ending = Ending::kSubstep};
}

void Mover::PlanStandstill(Motion motion) {
  velocity_ = Vec3{0};
  StartPath(Vec3{0}, motion);
  particle_->leg = {.duration = geometry::kInfinity};
}

void Mover::StartPath(const Vec3& acceleration, Motion motion) {
  particle_->path = {
      {sphere_.centre, velocity_, acceleration}, tick_, flight_.tick_seconds() - seconds_left_, motion};
}

// How long the path that has just started can be one parabola.
double Mover::Horizon(const Arc& arc) const {
  double seconds = flight_.has_drag() ? flight_.tick_seconds() - particle_->path.offset
                                      : kHorizonTicks * flight_.tick_seconds();
  const double furthest =
      LargestMagnitude(arc.position) +
      (LargestMagnitude(arc.velocity) + LargestMagnitude(arc.acceleration) * seconds) * seconds;
  if (furthest <= kMaxCoordinate) return seconds;
  for (int axis = 0; axis < 3; ++axis) {
    for (const double sign : {-1.0, 1.0}) {
      Vec3 outward{0};
      outward[axis] = sign;
      seconds = std::min(seconds, geometry::TimeToReach(arc, outward, kMaxCoordinate + 1));
    }
  }
  return seconds;
}

FirstHit Mover::Sweep(const geometry::MovingSphere& sphere, double duration) {
  const FirstHit hit = scenery_.Sweep(sphere, particle_->body.group, duration);
  work_ += hit.work();
  return hit;
}

geometry::MovingSphere Mover::Along(const Arc& arc) const {
  return {arc, sphere_.radius, sphere_.tolerance, sphere_.tolerance};
}

}  // namespace carom::physics
