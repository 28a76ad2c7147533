// The particle that a SweptIntegrator is moving, at the end of its latest segment, and the colliders around
// it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "server/core/physics/events/report.h"
#include "server/core/physics/sweep/contact_solver.h"
#include "server/core/physics/sweep/curved_slide.h"
#include "server/core/physics/sweep/support_loads.h"

namespace carom::physics {

enum class PathChange : std::uint8_t { kSamePath, kNewPath, kRemoved };

// What a particle has done so far in this tick.
struct TickProgress {
  PathChange change = PathChange::kSamePath;
  bool arrived = false;      // It has come to the end of a segment.
  bool spun = false;         // Something has set its spin, which a plain bounce leaves alone.
  bool interrupted = false;  // Another particle has cut a segment short.
  bool is_carried =
      false;  // Out of budget, it has gone to the end of the tick with a collider, or beside a part.
  bool meets_part =
      false;  // It stands at a part, on a segment of no length, until the caller has resolved that.
  bool has_loads = false;  // `loads` is that of the present segment.
  int segments = 0;
  std::uint64_t work = 0;
  Vec3 spin_rate{0};                    // On the present segment.
  std::unique_ptr<CurvedSlide> slide;   // Made when first needed.
  std::unique_ptr<SupportLoads> loads;  // Likewise.
};

// Times are seconds since the start of the tick.
struct SweptBall {
  SweptBall(const TickContext& tick_context, Report& tick_report)
      : context(tick_context),
        colliders(context.colliders),
        flight(context.flight),
        tick_seconds(context.tick_seconds()),
        report(tick_report),
        solver(context.flight) {}

  [[nodiscard]] double Now() const { return tick_seconds - seconds_left; }
  [[nodiscard]] State Present() const { return {sphere.centre, velocity, particle->spin}; }
  [[nodiscard]] QueryFilter Filter() const { return colliders.FilterFor(*particle, Now()); }
  [[nodiscard]] bool IsIntegrated() const { return flight.Integrates(particle->body.group); }
  [[nodiscard]] Motion FlightMotion() const { return flight.MotionOf(particle->body.group); }

  // The acceleration by the environment's forces, for a parabola that lasts `duration`.
  [[nodiscard]] Vec3 Pull(double duration) const {
    const Vec3 spin = IsIntegrated() ? particle->spin : Vec3{0};
    return flight.Acceleration(particle->body, {sphere.centre, velocity, spin}, duration);
  }

  // The move by which the ball would keep its place on a collider from now to `until`.
  [[nodiscard]] Vec3 MoveWith(const geometry::MovingPose& motion, double until) const {
    const Vec3 destination = motion.At(until).PointToWorld(motion.At(Now()).PointToLocal(sphere.centre));
    return geometry::Across(destination - sphere.centre, flight.lock());
  }

  [[nodiscard]] geometry::MovingSphere Along(const geometry::Arc& arc) const {
    return {arc, sphere.radius, sphere.tolerance, sphere.tolerance};
  }

  // Charges the sweep to the particle's budget.
  [[nodiscard]] geometry::FirstHit Sweep(const geometry::MovingSphere& moving, double duration,
                                         bool fixed_only = false,
                                         std::span<const geometry::RiddenPatch> ridden = {}) const {
    QueryFilter filter = Filter();
    filter.fixed_only = fixed_only;
    filter.ridden = ridden;
    const geometry::FirstHit hit = colliders.Sweep(moving, filter, duration);
    progress->work += hit.work();
    return hit;
  }

  // For the forces on the segment that is being planned.
  [[nodiscard]] SupportLoads& BeginLoads() const {
    if (!progress->loads) progress->loads = std::make_unique<SupportLoads>();
    progress->has_loads = true;
    progress->loads->time = Now();
    return *progress->loads;
  }
  // Notes a change of velocity that the contact has made.
  void ReportPush(const Contact& contact, const Vec3& change) const {
    report.AddImpulse(context, Now(), contact, sphere.centre, sphere.radius, particle->body.mass * change);
  }
  void SetSpin(const Vec3& spin) const {
    particle->spin = spin;
    progress->spun = true;
  }

  const TickContext& context;
  const ColliderIndex& colliders;
  const Flight& flight;
  const double tick_seconds;
  Report& report;

  Particle* particle = nullptr;
  TickProgress* progress = nullptr;
  geometry::Sphere sphere;
  Vec3 velocity{0};
  double seconds_left = 0;  // In this tick.

  std::vector<Contact> contacts;
  std::vector<Contact> part_contacts;  // Those that give way, and so are not among the others.
  ContactSolver solver;
};

}  // namespace carom::physics
