#include "server/core/physics/sweep/curved_slide.h"

#include <tuple>
#include <utility>

#include "server/core/geometry/convex_sweep.h"
#include "server/core/physics/model/tolerances.h"

namespace carom::physics {
namespace {

using geometry::SquaredLength;
using geometry::Touch;

// Below this turn, in radians, the forces at the start already end the parabola on the surface, and
// aiming would only divide rounding by the square of a short time.
constexpr double kLeastAimedTurn = 1e-4;

// Each round gains about as many digits as the square of the turn has zeros.
constexpr int kAimingRounds = 2;

// A substep is halved until it leaves the surface by less than these shares of the sphere's radius and of
// the surface's. The first keeps the centre clear of everything; the second finds where curvature jumps.
constexpr double kDipShareOfRadius = 1.0 / 32;
constexpr double kDipShareOfCurve = 1e-6;
constexpr int kMaxHalvings = 20;
// A sweep along a convex support advances from tangent plane to tangent plane, each time by what the skin
// allows. With this share of the allowed dip it gets through a substep.
constexpr double kConvexDipShare = 1.0 / 64;

// Surfaces whose normals are this close are one surface that goes on.
constexpr double kSameSurfaceCosine = 1 - 2 * kMaxTurn * kMaxTurn;

// To hold a sphere to two supports whose normals are closer than this would turn any error into a move along
// their crease.
constexpr double kParallelCosine = 0.995;

// A ball that rolls on a turntable goes round at this share of its rate.
constexpr double kTurntableShare = 2.0 / 7;

// A substep ends where the rim of a smooth mesh has fallen away by less than this share of the sphere's
// radius, so that the sphere leaves it in the right direction.
constexpr double kRimDipShare = 1e-7;
constexpr double kLikelyDipShare = 1.0 / 256;  // Of the dip that is allowed there.

bool IsMovingFace(const Contact& contact) {
  return contact.moving && !contact.touch.is_smooth && contact.touch.curvature.IsFlat();
}

// How fast the normals of the supports turn, at most.
struct Turning {
  double rate = 0;
  double acceleration = 0;
};

Turning TurningOf(const ColliderIndex& colliders, std::span<const Contact> contacts,
                  const Projection& support, const Vec3& velocity) {
  Turning turning;
  for (const Push& push : support.pushes) {
    const Contact& contact = contacts[push.tag];
    turning.rate = std::max(turning.rate, glm::length(contact.TurnRate(velocity)));
    // The force of a surface that oscillates changes as that of one that turns does.
    if (contact.moving) {
      turning.rate = std::max(
          turning.rate, kMaxTurn / kMaxPhaseStep * colliders[contact.collider].motion.AngularFrequency());
    }
    turning.acceleration = std::max(turning.acceleration, glm::length(contact.touch.Turn(support.nearest)));
  }
  return turning;
}

}  // namespace

double CurvedSlide::LongestSubstep(const ColliderIndex& colliders, std::span<const Contact> contacts,
                                   const Projection& support, const Vec3& velocity, double seconds) {
  auto [turn_rate, turn_acceleration] = TurningOf(colliders, contacts, support, velocity);
  for (const Push& push : support.pushes) {
    const Contact& contact = contacts[push.tag];
    // A turntable keeps its normal, but turns the friction.
    if (contact.material.friction > 0)
      turn_rate = std::max(turn_rate, kTurntableShare * glm::length(contact.surface_spin));
  }
  // Equal substeps leave no sliver of time at the end of the tick.
  const double longest = geometry::TimeToClose(kMaxTurn, -turn_rate, -turn_acceleration);
  return longest >= seconds ? seconds : seconds / std::ceil(seconds / longest);
}

void CurvedSlide::Plan(const State& state, const QueryFilter& filter, double tolerance,
                       std::span<const Contact> contacts, const FrictionSolution& forces) {
  const Projection& support = forces.support;
  const double radius = filter.body.radius;
  const auto [turn_rate, turn_acceleration] = TurningOf(colliders_, contacts, support, state.velocity);
  ridden_.clear();
  double curvature = 0;
  Vec3 jerk{0};
  for (const Push& push : support.pushes) {
    const Contact& contact = contacts[push.tag];
    jerk += push.amount * contact.TurnRate(state.velocity);
    if (contact.touch.is_smooth)
      ridden_.push_back({contact.collider, contact.touch.piece, contact.touch.is_behind});
    curvature = std::max(curvature, IsMovingFace(contact) ? 1 / radius : contact.touch.curvature.Largest());
  }
  duration_ = forces.seconds;
  const geometry::MovingSphere unaimed{
      {state.position, state.velocity, support.nearest}, radius, tolerance, tolerance};
  for (const Contact& contact : contacts) {
    if (IsMovingFace(contact))
      duration_ = std::min(duration_, colliders_.TimeOnFace(contact, unaimed, filter.time, duration_));
  }
  start_ = filter.time;
  spin_ = state.spin;
  friction_ = forces.friction;

  const double allowed_dip = ridden_.empty()
                                 ? std::min(kDipShareOfRadius * radius, kDipShareOfCurve / curvature)
                                 : kDipShareOfRadius * radius;
  for (int halving = 0;; ++halving, duration_ /= 2) {
    pull_ = flight_.Acceleration(filter.body, state, duration_) + friction_;
    sphere_ = unaimed;
    supports_.clear();
    for (const Push& push : support.pushes) supports_.push_back(contacts[push.tag]);
    turning_force_ = Vec3{0};
    if ((turn_rate + 0.5 * turn_acceleration * duration_) * duration_ >= kLeastAimedTurn) {
      turning_force_ = jerk * (duration_ / 3);
      if (ridden_.empty()) AimAtSurface(contacts);
    }
    if (!ridden_.empty()) sphere_.arc.acceleration += turning_force_;

    const double dip = ridden_.empty() ? FindDip(contacts) : FollowSupports(duration_);
    if (dip <= std::max(allowed_dip, tolerance / 4) || halving == kMaxHalvings) {
      const auto is_convex = [](const Contact& contact) {
        return !contact.touch.is_smooth && contact.touch.curvature.IsConvex();
      };
      const double least_dip = std::ranges::any_of(supports_, is_convex) ? kConvexDipShare * allowed_dip : 0;
      sphere_.skin += 4 * std::clamp(dip, least_dip, allowed_dip);
      return;
    }
  }
}

Touch CurvedSlide::MeasureAt(const Contact& contact, double time) {
  ++work_;
  if (!IsMovingFace(contact))
    return colliders_.Measure(contact.collider, contact.touch.piece, sphere_.At(time), start_ + time);
  // A substep ends about where the face does, so the face is taken to go on. Its edge would bend the path.
  const geometry::MovingPose& motion = colliders_[contact.collider].motion;
  const Vec3 arm = motion.ArmAt(sphere_.arc.position, start_);
  const Vec3 later_arm =
      motion.unsteady
          ? motion.ArmAt(sphere_.arc.PositionAt(time), start_ + time)
          : arm + (sphere_.arc.velocity - motion.velocity + sphere_.arc.acceleration * (time / 2)) * time;
  Touch touch = contact.touch;
  touch.normal = geometry::Turned(touch.normal, motion.TurnAfter(start_, time));
  touch.gap += glm::dot(later_arm, touch.normal) - glm::dot(arm, contact.touch.normal);
  return touch;
}

void CurvedSlide::AimAtSurface(std::span<const Contact> contacts) {
  // Hidden contacts count here: the face beyond a ridge is hidden until the sphere has rolled onto it.
  for (int round = 0; round < kAimingRounds; ++round) {
    half_spaces_.clear();
    for (std::uint32_t index = 0; index < contacts.size(); ++index) {
      const Touch& start = contacts[index].touch;
      const double shortfall = start.gap - MeasureAt(contacts[index], duration_).gap;
      const double least =
          glm::dot(start.normal, sphere_.arc.acceleration) + 2 * shortfall / (duration_ * duration_);
      half_spaces_.push_back({start.normal, least, index});
    }
    const Projection aimed = ProjectWithin(flight_.lock(), pull_ + turning_force_, half_spaces_);
    if (!aimed.feasible) return;
    sphere_.arc.acceleration = aimed.nearest;
    supports_.clear();
    for (const Push& push : aimed.pushes) supports_.push_back(contacts[push.tag]);
  }
}

// How far the parabola leaves the surface. A cubic that is flat at its start and ends at zero peaks two
// thirds of the way along.
double CurvedSlide::FindDip(std::span<const Contact> contacts) {
  double dip = 0;
  for (const double time : {duration_ / 3, duration_ * 2 / 3, duration_}) {
    double least_rise = geometry::kInfinity;
    for (const Contact& contact : contacts) {
      least_rise = std::min(least_rise, MeasureAt(contact, time).gap - contact.touch.gap);
    }
    dip = std::max(dip, supports_.empty() ? -least_rise : std::abs(least_rise));
  }
  return dip;
}

double CurvedSlide::FollowSupports(double time) {
  const double allowed = kDipShareOfRadius * sphere_.radius;
  double dip = 0;
  ends_.clear();
  ends_time_ = time;
  for (const Contact& support : supports_) {
    if (!support.touch.is_smooth) {
      dip = std::max(dip, std::abs(ends_.emplace_back(MeasureAt(support, time)).gap - support.touch.gap));
      continue;
    }
    ++work_;
    const auto find_within = [&](double margin) {
      return colliders_.FindTouchAlong(support.collider, support.touch.normal, sphere_.At(time), margin,
                                       start_ + time);
    };
    // It has seldom risen far, and a narrow search has fewer patches to measure.
    std::optional<Touch> next = find_within(kLikelyDipShare * allowed);
    if (!next) next = find_within(allowed);
    const Touch& end = ends_.emplace_back(next ? *next : MeasureAt(support, time));
    const bool is_rim = !end.is_smooth && !end.curvature.IsFlat();
    const double stray = std::abs(end.gap - support.touch.gap);
    dip = std::max(dip, !next ? 2 * allowed : (is_rim ? stray * (kDipShareOfRadius / kRimDipShare) : stray));
  }
  return dip;
}

// The piece that bears the sphere where `support` did: itself, unless a neighbour has risen above it.
Contact CurvedSlide::FindSuccessor(const Contact& support) const {
  const Contact* successor = &support;
  for (const Contact& contact : touched_) {
    if (contact.touch.gap < std::min(successor->touch.gap, support.touch.gap - sphere_.tolerance / 4) &&
        glm::dot(contact.touch.normal, support.touch.normal) > kSameSurfaceCosine) {
      successor = &contact;
    }
  }
  return *successor;
}

// Of two supports that are nearly parallel, keeps the closer.
void CurvedSlide::DropParallelSupports() {
  for (std::size_t a = supports_.size(); a-- > 1;) {
    const auto is_parallel = [&](const Contact& other) {
      return glm::dot(other.touch.normal, supports_[a].touch.normal) > kParallelCosine;
    };
    const auto end = supports_.begin() + static_cast<std::ptrdiff_t>(a);
    const auto twin = std::find_if(supports_.begin(), end, is_parallel);
    if (twin == end) continue;
    if (end->touch.gap < twin->touch.gap) *twin = *end;
    supports_.erase(end);
  }
}

void CurvedSlide::FindSupportsAt(double time, const QueryFilter& filter) {
  const Vec3 centre = sphere_.arc.PositionAt(time);
  if (ridden_.empty()) {
    work_ += colliders_.Gather(sphere_.At(time), filter, touched_);
    for (Contact& support : supports_)
      support =
          FindSuccessor(colliders_.MakeContact(support.collider, MeasureAt(support, time), centre, filter));
    return;
  }
  if (std::abs(time - ends_time_) > kClosingAngle * time) std::ignore = FollowSupports(time);
  for (std::size_t index = 0; index < supports_.size(); ++index)
    supports_[index] = colliders_.MakeContact(supports_[index].collider, ends_[index], centre, filter);
}

// Kept out of SweptIntegrator::Advance, which is flattened.
[[gnu::noinline]] geometry::Arc CurvedSlide::Finish(double time, const QueryFilter& filter) {
  const geometry::Arc& start = sphere_.arc;
  geometry::Arc end = start.From(time);
  if (supports_.empty()) return end;

  // A pull from beyond the end of a substep that was cut short would do work that the true one does not.
  if (time < duration_ && flight_.Integrates(filter.body.group))
    pull_ = flight_.Acceleration(filter.body, {start.position, start.velocity, spin_}, time) + friction_;
  FindSupportsAt(time, filter);
  DropParallelSupports();
  // The vector nearest to `wanted` whose part along each support's normal is what `along` gives.
  const auto constrain = [&](const Vec3& wanted, const auto& along) -> Projection {
    if (!ridden_.empty() && supports_.size() == 1 && flight_.lock() == Vec3{0}) {
      const Vec3& normal = supports_.front().touch.normal;
      return {.nearest = wanted + (along(supports_.front()) - glm::dot(wanted, normal)) * normal};
    }
    half_spaces_.clear();
    for (const Contact& support : supports_) {
      half_spaces_.push_back({support.touch.normal, along(support)});
      half_spaces_.push_back({-support.touch.normal, -along(support)});
    }
    return ProjectWithin(flight_.lock(), wanted, half_spaces_);
  };

  const Projection move = constrain(Vec3{0}, [](const Contact& support) { return -support.touch.gap; });
  if (move.feasible && glm::length(move.nearest) <= sphere_.radius / 8) end.position += move.nearest;

  const Projection velocity =
      constrain(start.velocity + (pull_ + start.acceleration - turning_force_) * (time / 2),
                [](const Contact& support) { return support.Advance(); });
  if (velocity.feasible) end.velocity = velocity.nearest;
  if (std::ranges::none_of(supports_, &Contact::moving)) {
    RestoreEnergy(end, constrain(pull_, [](const Contact& /*support*/) { return 0.0; }).nearest, time);
  }
  return end;
}

// Gives `end` the energy that the pull's work calls for, by changing its speed or, near a standstill, its
// height.
void CurvedSlide::RestoreEnergy(geometry::Arc& end, const Vec3& downhill, double time) const {
  const geometry::Arc& start = sphere_.arc;
  const auto due_speed_squared = [&] {
    return SquaredLength(start.velocity) + 2 * glm::dot(pull_, end.position - start.position);
  };
  const double speed_squared = SquaredLength(end.velocity);
  const double weight = speed_squared + SquaredLength(downhill * time);
  if (weight == 0) return;
  const Vec3 move = downhill * (time * time * (speed_squared - due_speed_squared()) / (2 * weight));
  if (glm::length(move) <= sphere_.radius / 8) end.position += move;

  const double ratio = due_speed_squared() / speed_squared;
  if (ratio > 0.5 && ratio < 2) end.velocity *= std::sqrt(ratio);
}

std::uint64_t CurvedSlide::TakeWork() { return std::exchange(work_, 0); }

}  // namespace carom::physics
