// Takes particles through one tick, one at a time.
//
// A particle's path is a chain of legs, each a parabola that a sweep has found clear. At the end of a leg
// the particle meets whatever is there, and the next leg is planned: flight, a slide, or rest. A leg may
// last many ticks, in which the particle is not looked at.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/physics/contact_solver.h"
#include "server/physics/curved_slide.h"
#include "server/physics/particle.h"
#include "server/physics/scenery.h"

namespace carom::physics {

enum class Outcome : std::uint8_t { kSamePath, kNewPath, kRemoved };

// Holds scratch space, so each thread has its own.
class Mover {
 public:
  // `tick` is the world's tick before the step. Impacts that pass `filter` are added to `impacts`.
  Mover(const Scenery& scenery, const Flight& flight, Tick tick, const std::optional<EventFilter>& filter,
        std::vector<Impact>& impacts);

  // Leaves the particle on a leg that ends after this tick. Harmless if it already is.
  Outcome Advance(Particle& particle);

  [[nodiscard]] const Counters& counters() const { return counters_; }
  // The operations that the latest Advance took.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  // Each of these works on the particle in hand, at the end of its latest leg.
  [[nodiscard]] double SecondsLeftAfterLeg() const;
  void Arrive();
  void WaitForNextTick(Ending ending);
  [[nodiscard]] double LastingSpeed(const geometry::Touch& touch, double restitution) const;
  [[nodiscard]] bool TryLoneBounce();
  void MeetContacts();
  void LeaveOverlaps();
  [[nodiscard]] bool TryCapture();
  void Report(const Contact& contact, double velocity_change);

  // In mover_plans.cpp.
  void PlanFlight();
  [[nodiscard]] bool TryCoasting(const geometry::Arc& arc);
  void PlanFlatSlide(const Projection& support);
  void PlanCurvedSlide(const Projection& support);
  void PlanStandstill(Motion motion);
  void StartPath(const Vec3& acceleration, Motion motion);
  [[nodiscard]] double Horizon(const geometry::Arc& arc) const;
  [[nodiscard]] geometry::FirstHit Sweep(const geometry::MovingSphere& sphere, double duration);
  [[nodiscard]] geometry::MovingSphere Along(const geometry::Arc& arc) const;

  const Scenery& scenery_;
  const Flight& flight_;
  const Tick tick_;
  const std::optional<EventFilter>& filter_;
  std::vector<Impact>& impacts_;
  Counters counters_;

  Particle* particle_ = nullptr;
  geometry::Sphere sphere_;
  Vec3 velocity_{0};
  double seconds_left_ = 0;  // In this tick.
  std::uint64_t work_ = 0;
  Outcome outcome_ = Outcome::kSamePath;

  std::vector<Contact> contacts_;
  ContactSolver solver_;
  CurvedSlide slide_;
};

// The next tick, from `earliest` on, in which the particle needs a Mover; or kNever.
[[nodiscard]] Tick NextDueTick(const Particle& particle, double tick_seconds, Tick earliest);

}  // namespace carom::physics
