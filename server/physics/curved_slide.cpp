#include "server/physics/curved_slide.h"

#include <utility>

#include "server/geometry/convex_sweep.h"
#include "server/physics/tolerances.h"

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

// Surfaces whose normals are this close are one surface that goes on.
constexpr double kSameSurfaceCosine = 1 - 2 * kMaxTurn * kMaxTurn;

}  // namespace

void CurvedSlide::Plan(const geometry::Sphere& sphere, const Vec3& velocity,
                       std::span<const Contact> contacts, const Projection& support, double seconds_left) {
  double turn_rate = 0;
  double turn_acceleration = 0;
  double curvature = 0;
  Vec3 jerk{0};
  for (const Push& push : support.pushes) {
    const Touch& touch = contacts[push.tag].touch;
    jerk += push.amount * touch.Turn(velocity);
    turn_rate = std::max(turn_rate, glm::length(touch.Turn(velocity)));
    turn_acceleration = std::max(turn_acceleration, glm::length(touch.Turn(support.nearest)));
    curvature = std::max(curvature, touch.curvature.Largest());
  }
  // Equal substeps leave no sliver of time at the end of the tick.
  const double longest = geometry::TimeToClose(kMaxTurn, -turn_rate, -turn_acceleration);
  duration_ = longest >= seconds_left ? seconds_left : seconds_left / std::ceil(seconds_left / longest);

  const double allowed_dip = std::min(kDipShareOfRadius * sphere.radius, kDipShareOfCurve / curvature);
  for (int halving = 0;; ++halving, duration_ /= 2) {
    pull_ = flight_.Acceleration(velocity, duration_);
    sphere_ = {{sphere.centre, velocity, support.nearest}, sphere.radius, sphere.tolerance, sphere.tolerance};
    supports_.clear();
    for (const Push& push : support.pushes) supports_.push_back(contacts[push.tag]);
    lean_ = Vec3{0};
    if ((turn_rate + 0.5 * turn_acceleration * duration_) * duration_ >= kLeastAimedTurn) {
      lean_ = jerk * (duration_ / 3);
      AimAtSurface(contacts);
    }

    const double dip = FindDip(contacts);
    if (dip <= std::max(allowed_dip, sphere.tolerance / 4) || halving == kMaxHalvings) {
      sphere_.skin += 4 * std::min(dip, allowed_dip);
      return;
    }
  }
}

Touch CurvedSlide::MeasureAt(const Contact& contact, double time) {
  ++work_;
  return scenery_.Measure(contact.collider, contact.touch.piece, sphere_.At(time));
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
    const Projection aimed = Project(pull_ + lean_, half_spaces_);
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

// The piece that bears the sphere where `support` did: itself, unless a neighbour has risen above it.
Touch CurvedSlide::FindSuccessor(const Touch& support) const {
  Touch successor = support;
  for (const Contact& contact : touched_) {
    if (contact.touch.gap < std::min(successor.gap, support.gap - sphere_.tolerance / 4) &&
        glm::dot(contact.touch.normal, support.normal) > kSameSurfaceCosine) {
      successor = contact.touch;
    }
  }
  return successor;
}

geometry::Arc CurvedSlide::Finish(double time, const Body& body) {
  const geometry::Arc& start = sphere_.arc;
  geometry::Arc end{start.PositionAt(time), start.VelocityAt(time), start.acceleration};
  if (supports_.empty()) return end;

  work_ += scenery_.Gather(sphere_.At(time), body, touched_);
  boost::container::static_vector<Touch, 3> bearing;
  for (const Contact& support : supports_) bearing.push_back(FindSuccessor(MeasureAt(support, time)));

  half_spaces_.clear();
  for (const Touch& touch : bearing) {
    half_spaces_.push_back({touch.normal, -touch.gap});
    half_spaces_.push_back({-touch.normal, touch.gap});
  }
  const Projection move = Project(Vec3{0}, half_spaces_);
  if (move.feasible && glm::length(move.nearest) <= sphere_.radius / 8) end.position += move.nearest;

  for (HalfSpace& half_space : half_spaces_) half_space.least = 0;
  end.velocity =
      Project(start.velocity + (pull_ + start.acceleration - lean_) * (time / 2), half_spaces_).nearest;
  RestoreEnergy(end, Project(pull_, half_spaces_).nearest, time);
  return end;
}

// The speed makes up the difference, except near a standstill: there the height does.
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
