#include "server/core/physics/sweep/segment_planning.h"

#include <algorithm>
#include <utility>

#include "server/core/base/assert.h"
#include "server/core/geometry/convex_sweep.h"
#include "server/core/physics/model/tolerances.h"
#include "server/core/physics/sweep/contact_response.h"
#include "server/core/physics/sweep/pinch.h"

namespace carom::physics {
namespace {

using geometry::Arc;
using geometry::FirstHit;
using geometry::LargestMagnitude;

// Copies number by number, since wider loads of what was only just stored stall the processor.
void StartPath(SweptBall& ball, const Vec3& acceleration, Motion motion) {
  Path& path = ball.particle->path;
  for (int axis = 0; axis < 3; ++axis) {
    path.arc.position[axis] = ball.sphere.centre[axis];
    path.arc.velocity[axis] = ball.velocity[axis];
    path.arc.acceleration[axis] = acceleration[axis];
  }
  path.tick = ball.context.tick;
  path.offset = ball.Now();
  path.motion = motion;
}

// Returns `seconds`, but a segment that is meant to last the rest of the tick then does so to the last bit.
double Within(const SweptBall& ball, double seconds) {
  return seconds == ball.seconds_left ? ball.tick_seconds - ball.particle->path.offset : seconds;
}

// Whether a segment may name the collider. It must stay where it is, and a snapshot knows no images.
bool CanBeNamed(const SweptBall& ball, std::uint32_t collider) {
  return !ball.colliders[collider].driven && ball.colliders[collider].first_image == collider;
}

// How long the path that has just started can be one parabola.
double Horizon(const SweptBall& ball, const Arc& arc, double plan_seconds) {
  const double ticks = ball.progress->interrupted ? kInterruptedHorizonTicks : kHorizonTicks;
  double seconds =
      ball.flight.has_drag() || ball.IsIntegrated() ? Within(ball, plan_seconds) : ticks * ball.tick_seconds;
  if (ball.flight.space().is_periodic()) seconds = std::min(seconds, ball.colliders.TimeAmongImages(arc));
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

void PlanStandstill(SweptBall& ball, Motion motion) {
  ball.velocity = Vec3{0};
  StartPath(ball, Vec3{0}, motion);
  // Only a moving collider can disturb a resting ball, and that is known one tick at a time.
  const bool exposed = ball.colliders.has_driven() && motion == Motion::kResting;
  ball.particle->segment = {
      .duration = exposed ? ball.Sweep(ball.Along(ball.particle->path.arc), ball.seconds_left).time()
                          : geometry::kInfinity};
}

// A sphere that is larger by the stray under drag shows how many ticks are sure to be clear.
bool TryCoasting(SweptBall& ball, const Arc& arc) {
  const double acceleration = glm::length(arc.acceleration);
  const auto stray = [&](double seconds) { return ball.flight.StrayAfter(seconds, acceleration); };
  const double allowed_stray = ball.sphere.radius + 0.5 * glm::length(arc.velocity) * ball.tick_seconds;
  double seconds = kHorizonTicks * ball.tick_seconds;
  const double among_images = ball.colliders.TimeAmongImages(arc);
  while (seconds > ball.tick_seconds && (stray(seconds) > allowed_stray || seconds > among_images))
    seconds /= 2;
  if (seconds <= ball.tick_seconds) return false;
  if (LargestMagnitude(arc.position) + LargestMagnitude(arc.velocity) * seconds +
          LargestMagnitude(arc.acceleration) * seconds * seconds >
      kMaxCoordinate) {
    return false;
  }

  geometry::MovingSphere larger = ball.Along(arc);
  larger.radius += stray(seconds) + 4 * larger.skin;
  const FirstHit hit = ball.Sweep(larger, seconds);
  const double ticks = std::floor(std::min(hit.time(), seconds) / ball.tick_seconds);
  if (hit.overlapping() || ticks < 1) return false;
  ball.particle->segment = {.duration = ticks * ball.tick_seconds, .ending = SegmentEnding::kCoasted};
  return true;
}

[[gnu::flatten, gnu::noinline]] void PlanFlightFor(SweptBall& ball, double plan_seconds) {
  if (ball.IsIntegrated()) ball.progress->spin_rate = ball.flight.SpinRate(ball.particle->body);
  if (LargestMagnitude(ball.velocity) <= kStillSpeed && ball.progress->spin_rate == Vec3{0} &&
      ball.flight.Acceleration(ball.particle->body, {.position = ball.sphere.centre}, 0) == Vec3{0}) {
    if (ball.progress->change == PathChange::kSamePath) ball.progress->change = PathChange::kNewPath;
    PlanStandstill(ball, Motion::kResting);
    return;
  }
  StartPath(ball, ball.Pull(plan_seconds), ball.FlightMotion());
  const Arc& arc = ball.particle->path.arc;
  if (ball.flight.has_drag() && !ball.IsIntegrated() && ball.particle->path.offset == 0 &&
      TryCoasting(ball, arc))
    return;

  const double horizon = Horizon(ball, arc, plan_seconds);
  const FirstHit hit = ball.Sweep(ball.Along(arc), horizon);
  SegmentEnding ending = hit.found() ? SegmentEnding::kSingleHit : SegmentEnding::kClear;
  if (hit.simultaneous() || hit.overlapping() || (hit.found() && !CanBeNamed(ball, hit.owner())))
    ending = SegmentEnding::kUnknown;
  ball.particle->segment = {std::min(hit.time(), horizon), hit.owner(), hit.piece(), {}, ending};
}

// How much of `duration` passes before the path hits anything. It must keep to the face of `support`, if
// there is one.
double SweepAlongFace(const SweptBall& ball, const Contact* support, double duration) {
  boost::container::static_vector<geometry::RiddenPatch, 1> face;
  if (support != nullptr)
    face.push_back({.owner = support->collider, .piece = support->touch.piece, .is_flat = true});
  return std::min(
      ball.Sweep(ball.Along(ball.particle->path.arc), duration, false, {face.data(), face.size()}).time(),
      duration);
}

void PlanFlatSlide(SweptBall& ball, const FrictionSolution& forces, double plan_seconds) {
  StartPath(ball, forces.support.nearest, Motion::kSliding);
  const geometry::MovingSphere sphere = ball.Along(ball.particle->path.arc);
  double duration = std::min(Horizon(ball, sphere.arc, plan_seconds), Within(ball, forces.seconds));
  for (const Push& push : forces.support.pushes) {
    duration =
        std::min(duration, ball.colliders.TimeOnFace(ball.contacts[push.tag], sphere, ball.Now(), duration));
  }
  // Friction may have lifted the ball off every support.
  const Pushes& pushes = forces.support.pushes;
  ball.particle->segment = {
      .duration = SweepAlongFace(ball, pushes.empty() ? nullptr : &ball.contacts[pushes[0].tag], duration)};
}

void PlanCurvedSlide(SweptBall& ball, const FrictionSolution& forces) {
  if (!ball.progress->slide)
    ball.progress->slide = std::make_unique<CurvedSlide>(ball.colliders, ball.flight);
  CurvedSlide& slide = *ball.progress->slide;
  slide.Plan(ball.Present(), ball.Filter(), ball.sphere.tolerance, ball.contacts, forces);
  StartPath(ball, slide.sphere().arc.acceleration, Motion::kSliding);
  const double duration = Within(ball, slide.duration());
  ball.particle->segment = {
      .duration = std::min(ball.Sweep(slide.sphere(), duration, false, slide.ridden()).time(), duration),
      .ending = SegmentEnding::kSubstep};
}

// Starts a path for the rest of the tick, if the ball rolls steadily on this contact.
bool TryStartingRoll(SweptBall& ball, const Contact& contact) {
  if (ball.IsIntegrated() || ball.flight.has_drag() || ball.flight.lock() != Vec3{0} ||
      contact.response != Response::kBounce || !CanBeNamed(ball, contact.collider)) {
    return false;
  }
  const std::optional<FrictionSolution> forces =
      SolveSteadyRoll(contact, ball.Present(), ball.sphere.radius, ball.Pull(0), ball.seconds_left);
  if (!forces) return false;
  ball.velocity = geometry::Across(ball.velocity, contact.touch.normal);
  StartPath(ball, forces->support.nearest, Motion::kSliding);
  ListSupportLoads({&contact, 1}, *forces, ball.sphere, ball.particle->body.mass, ball.BeginLoads());
  ball.progress->spin_rate = forces->spin_rate;
  return true;
}

Segment RollToEndOfTick(const SweptBall& ball, const Contact& contact, std::uint8_t clear_ticks) {
  return {.duration = Within(ball, ball.seconds_left),
          .collider = contact.collider,
          .piece = contact.touch.piece,
          .ending = SegmentEnding::kRolling,
          .clear_ticks = clear_ticks};
}

// A steady roll is one parabola, so one sweep serves for many ticks. Each tick still has its own segment, at
// whose end the spin and the loads are brought up to date.
[[gnu::noinline]] void SweepRoll(SweptBall& ball, const Contact& contact) {
  const geometry::MovingSphere sphere = ball.Along(ball.particle->path.arc);
  const double rest = Within(ball, ball.seconds_left);
  double clear = Horizon(ball, sphere.arc, ball.seconds_left);
  if (contact.material.rolling_resistance > 0) {
    const double speed = glm::length(ball.velocity);
    const double stop =
        geometry::TimeToClose(speed, glm::dot(sphere.arc.acceleration, ball.velocity) / speed, 0);
    clear = std::min(clear, std::max(stop, rest));
  }
  clear = SweepAlongFace(ball, &contact,
                         std::min(clear, ball.colliders.TimeOnFace(contact, sphere, ball.Now(), clear)));
  const double ticks = std::min((clear - rest) / ball.tick_seconds, double{UINT8_MAX});
  ball.particle->segment = clear < rest ? Segment{.duration = clear}
                                        : RollToEndOfTick(ball, contact, static_cast<std::uint8_t>(ticks));
}

void PlanOnContactsFor(SweptBall& ball, double plan_seconds) {
  if (std::ranges::count(ball.contacts, false, &Contact::hidden) == 1) {
    const Contact& contact = *std::ranges::find(ball.contacts, false, &Contact::hidden);
    if (TryStartingRoll(ball, contact)) return SweepRoll(ball, contact);
  }
  Vec3 pull = ball.Pull(plan_seconds);
  FrictionSolution forces{.support = ball.solver.Support(ball.contacts, ball.velocity, pull),
                          .spin_rate = ball.flight.SpinRate(ball.particle->body),
                          .seconds = plan_seconds};
  ball.progress->has_loads = false;
  if (forces.support.pushes.empty()) return PlanFlightFor(ball, plan_seconds);

  const auto any_support = [&](const auto& test) {
    return std::ranges::any_of(forces.support.pushes,
                               [&](const Push& push) { return test(ball.contacts[push.tag]); });
  };
  const bool has_friction =
      any_support([](const Contact& contact) { return contact.material.HasFriction(); });
  const auto is_curved = [](const Contact& contact) { return !contact.IsFixedFace(); };
  const auto shorten = [&] {
    const double seconds = CurvedSlide::LongestSubstep(ball.colliders, ball.contacts, forces.support,
                                                       ball.velocity, forces.seconds);
    return std::exchange(forces.seconds, seconds) != seconds;
  };
  const bool was_curved = any_support(is_curved);
  if (was_curved && shorten() && has_friction) {
    pull = ball.Pull(forces.seconds);
    forces.support = ball.solver.Support(ball.contacts, ball.velocity, pull);
  }
  if (has_friction)
    forces = SolveFriction(ball.solver, ball.contacts, forces, ball.Present(), ball.sphere.radius, pull);

  ListSupportLoads(ball.contacts, forces, ball.sphere, ball.particle->body.mass, ball.BeginLoads());
  const double unbalanced =
      glm::length(forces.support.nearest) + glm::length(forces.spin_rate) * ball.sphere.radius;
  const bool still =
      has_friction
          ? glm::length(ball.velocity) + unbalanced * ball.tick_seconds <= kStictionSpeed
          : glm::length(ball.velocity) <= kStillSpeed && unbalanced <= kBalancedShare * glm::length(pull);
  if (still && std::ranges::none_of(ball.contacts, &Contact::moving)) {
    if (glm::length(ball.particle->spin) * ball.sphere.radius <= 4 * kStictionSpeed && has_friction)
      ball.SetSpin(Vec3{0});
    return PlanStandstill(ball, Motion::kResting);
  }
  if (any_support(is_curved)) {
    if (!was_curved) shorten();
    PlanCurvedSlide(ball, forces);
  } else {
    if (!has_friction) forces.seconds = geometry::kInfinity;
    PlanFlatSlide(ball, forces, plan_seconds);
  }
  ball.progress->spin_rate = forces.spin_rate;
}

// A stuck particle cannot give way, so any other moving collider that closes on it pinches it. Returns when
// the next will, or infinity.
double PinchWhatCrossesRider(SweptBall& ball, std::uint32_t host, double duration) {
  ForgetEndedPinches(ball.colliders, *ball.particle, ball.sphere, 4 * ball.sphere.tolerance, ball.Now());
  const geometry::MovingSphere sphere = ball.Along(ball.particle->path.arc);
  double next = geometry::kInfinity;
  ball.colliders.DrivenNear(
      ball.sphere.centre, ball.sphere.radius + sphere.arc.Travel(duration), [&](std::uint32_t index) {
        const ColliderIndex::Entry& entry = ball.colliders[index];
        if (!entry.motion.IsMoving() || MoveAsOne(ball.colliders, host, index) ||
            ball.colliders.Passes(ball.Filter(), entry))
          return;
        FirstHit hit(duration, 0);
        geometry::SweepMoving(*entry.collider.shape, entry.motion.From(ball.Now()), sphere, duration, hit);
        ball.progress->work += hit.work();
        if (!hit.found()) return;
        if (const auto touch = ball.colliders.FindTouch(index, ball.sphere, ball.Now()))
          return Pinch(ball, {.touch = *touch, .collider = index});
        next = std::min(next, hit.time());
      });
  return next;
}

// Calls plan(ball, seconds), which works out the forces for that long. A pull that varies with place is taken
// at the middle of a segment. If the segment then ends early, at a bounce or a crease, that pull is from too
// far ahead, and every such segment would take energy. So it is planned again.
template <class Plan>
void PlanUnderForces(SweptBall& ball, const Plan& plan) {
  constexpr double kSlack = 1.01;
  plan(ball, ball.seconds_left);
  const Segment& segment = ball.particle->segment;
  if (ball.flight.environment().attractors.empty() || segment.ending == SegmentEnding::kSubstep) return;
  const double seconds = kSlack * segment.duration;
  if (seconds == 0 || seconds >= ball.seconds_left / kSlack) return;
  ball.progress->spin_rate = Vec3{0};
  plan(ball, seconds);
}

}  // namespace

void PlanFlight(SweptBall& ball) { PlanUnderForces(ball, PlanFlightFor); }

// Rare paths are never inlined: SweptIntegrator::Advance is flattened, and would take them all in.
[[gnu::noinline]] void PlanOnContacts(SweptBall& ball) { PlanUnderForces(ball, PlanOnContactsFor); }

[[gnu::flatten, gnu::noinline]] bool TryRollingOn(SweptBall& ball) {
  const Segment segment = ball.particle->segment;
  if (ball.seconds_left != ball.tick_seconds) return false;
  const geometry::Touch touch = ball.colliders.Measure(segment.collider, segment.piece, ball.sphere, 0);
  // Rounding may have moved it off the face.
  if (touch.is_passing || touch.gap > ball.sphere.tolerance ||
      touch.gap < -kSunkShare * ball.sphere.tolerance)
    return false;
  const Contact contact =
      ball.colliders.MakeContact(segment.collider, touch, ball.sphere.centre, ball.Filter());
  if (!TryStartingRoll(ball, contact)) return false;
  if (segment.clear_ticks == 0) {
    SweepRoll(ball, contact);
  } else {
    ball.particle->segment = RollToEndOfTick(ball, contact, segment.clear_ticks - 1);
  }
  return true;
}

[[gnu::noinline]] void PlanPause(SweptBall& ball) {
  StartPath(ball, Vec3{0}, Motion::kIntegrated);
  ball.particle->segment = {};
}

[[gnu::noinline]] void PlanRide(SweptBall& ball) {
  CAROM_ASSERT(ball.particle->IsStuck() && ball.seconds_left > 0);
  const ColliderId host = ball.particle->segment.stuck_to;
  const std::uint32_t index = ball.colliders.ImageNear(host, ball.sphere, ball.Now());
  const geometry::MovingPose& motion = ball.colliders[index].motion;
  ball.BeginLoads() =
      FindSupportLoads(ball.colliders, ball.flight, *ball.particle, {ball.sphere.centre}, ball.Now());
  ball.SetSpin(motion.spin);
  if (!motion.IsMoving()) {
    PlanStandstill(ball, Motion::kStuck);
    ball.particle->segment = {.duration = PinchWhatCrossesRider(ball, index, ball.seconds_left),
                              .stuck_to = host};
    return;
  }
  // A chord must be short beside a swing of the collider.
  const double seconds =
      ball.seconds_left /
      std::max(std::ceil(ball.seconds_left * motion.AngularFrequency() / (4 * kMaxPhaseStep)), 1.0);
  const double until = seconds == ball.seconds_left ? ball.tick_seconds : ball.Now() + seconds;
  ball.velocity = ball.MoveWith(motion, until) / seconds;
  StartPath(ball, Vec3{0}, Motion::kIntegrated);
  const double duration = std::min(Within(ball, seconds), PinchWhatCrossesRider(ball, index, seconds));
  const FirstHit hit = ball.Sweep(ball.Along(ball.particle->path.arc), duration, true);
  ball.particle->segment = {.duration = std::min(hit.time(), duration),
                            .stuck_to = hit.found() ? ColliderId{} : host};
  // A ball that is scraped off without having moved passes through its collider, or it would stick again at
  // once.
  if (hit.time() * glm::length(ball.velocity) <= ball.sphere.tolerance) {
    if (const auto touch = ball.colliders.FindTouch(index, ball.sphere, ball.Now()))
      Pinch(ball, {.touch = *touch, .collider = index});
  }
}

}  // namespace carom::physics
