#include "server/core/physics/sweep/friction.h"

#include <boost/container/small_vector.hpp>

#include "server/core/geometry/convex_sweep.h"
#include "server/core/physics/model/particle.h"
#include "server/core/physics/model/tolerances.h"

namespace carom::physics {
namespace {

using geometry::Across;
using geometry::Shortened;

// How fast a force at the skin changes the slip, against how fast it changes the velocity.
constexpr double kSlipResponse = 1 + 1 / kInertiaShare;

// The search for the forces is slowest for a ball that both sticks and stops, where it gains a digit in seven
// rounds.
constexpr int kMaxFrictionRounds = 200;
constexpr double kConvergedSpeed = 1e-4 * kStictionSpeed;

// A slide that ends within this share of the time is not worth a segment of its own.
constexpr double kLeastSlideShare = 1e-6;
// On a curved or moving surface the end can only be estimated, and ever shorter segments would creep up on
// it.
constexpr double kLeastCurvedSlideShare = 0.1;

// The slips at several contacts that turn agree only to the order of the step, so the rounds end within this
// share of the speed times the square of the turn.
constexpr double kTurningShare = 0.05;

// A slower ball may be about to rest.
constexpr double kLeastRollingSpeed = 10 * kStictionSpeed;

struct ContactFriction {
  Vec3 normal{0};
  Vec3 friction{0};
  Vec3 rolling{0};  // `rolling` and `spinning` are angular accelerations.
  double spinning = 0;
};

// The slip after `time` of steady forces. Curved and turning surfaces move the point of contact meanwhile:
// left out, that would be a slip in every step, and friction would take energy from a ball that rolls.
Vec3 SlipAfter(const Contact& contact, const State& state, const Vec3& acceleration, const Vec3& spin_rate,
               double load, double radius, double time) {
  const Vec3 velocity = state.velocity + acceleration * time;
  const Vec3 spin = state.spin + spin_rate * time;
  if (contact.IsFixedFace()) return contact.Slip(velocity, spin, radius);

  const Vec3 mean_velocity = 0.5 * (state.velocity + velocity);
  const Vec3 turn = contact.TurnRate(mean_velocity) * time;
  const Vec3 normal = glm::normalize(contact.touch.normal + turn);
  const Vec3 surface_velocity = contact.surface_velocity +
                                (contact.surface_acceleration +
                                 glm::cross(contact.surface_spin, mean_velocity - contact.surface_velocity)) *
                                    time;
  return Across(velocity + turn * (0.5 * load * time) - surface_velocity - contact.belt_velocity, normal) +
         radius * glm::cross(normal, spin - contact.surface_spin);
}

// Friction acts across the normal as it is halfway through `time`.
Vec3 MeanNormal(const Contact& contact, const Vec3& velocity, double time) {
  if (contact.IsFixedFace()) return contact.touch.normal;
  return glm::normalize(contact.touch.normal + contact.TurnRate(velocity) * (time / 2));
}

// When the slip on a single support ends, if the forces along it stay as they are.
double TimeToRoll(const Contact& contact, const FrictionSolution& frictionless, const State& state,
                  double radius) {
  const Projection& support = frictionless.support;
  const double seconds = frictionless.seconds;
  const Vec3 slip = contact.Slip(state.velocity, state.spin, radius);
  const double speed = glm::length(slip);
  if (speed <= kStictionSpeed) return geometry::kInfinity;
  const double load = support.pushes[0].amount;
  const Vec3 roll = Across(state.spin - contact.surface_spin, contact.touch.normal);
  const double resistance = kResistanceLever * contact.material.rolling_resistance * load / kInertiaShare;
  const Vec3 braking =
      roll == Vec3{0} ? roll : resistance * glm::cross(glm::normalize(roll), contact.touch.normal);
  const Vec3 drift =
      contact.IsFixedFace()
          ? support.nearest
          : (SlipAfter(contact, state, support.nearest, Vec3{0}, load, radius, seconds) - slip) / seconds;
  const Vec3 driving = radius * glm::cross(contact.touch.normal, frictionless.spin_rate);
  const double rate =
      glm::dot(drift + braking + driving, slip) / speed - kSlipResponse * contact.material.friction * load;
  return geometry::TimeToClose(speed, rate, 0);
}

// The fastest that a contact's rolling or spinning resistance can slow the spin.
double MostBraking(double resistance, double load, double spin_response) {
  return kResistanceLever * load * spin_response * resistance;
}

}  // namespace

std::optional<FrictionSolution> SolveSteadyRoll(const Contact& contact, const State& state, double radius,
                                                const Vec3& pull, double seconds) {
  using geometry::SquaredLength;
  const Vec3& normal = contact.touch.normal;
  const Material& material = contact.material;
  const double load = -glm::dot(pull, normal);
  const double speed = glm::length(state.velocity);
  if (!contact.IsFixedFace() || contact.belt_velocity != Vec3{0} || material.friction == 0 || load <= 0 ||
      speed <= kLeastRollingSpeed || speed > kMaxSpeed ||
      std::abs(contact.Rate(state.velocity)) > kTangentAngle * speed ||
      SquaredLength(contact.Slip(state.velocity, state.spin, radius)) > kStillSpeed * kStillSpeed) {
    return std::nullopt;
  }
  const Vec3 along = pull + load * normal;
  Vec3 acceleration = along / (1 + kInertiaShare);
  if (material.rolling_resistance > 0) {
    // The resistance is steady only while the ball keeps its heading.
    const Vec3 heading = state.velocity / speed;
    acceleration -= heading * (kResistanceLever * material.rolling_resistance * load / (1 + kInertiaShare));
    if (glm::length(Across(along, heading)) > kClosingAngle * load ||
        speed + glm::dot(acceleration, heading) * seconds <= kLeastRollingSpeed) {
      return std::nullopt;
    }
  }
  const Vec3 friction = acceleration - along;
  if (glm::length(friction) > material.friction * load) return std::nullopt;

  const double spin_response = 1 / (kInertiaShare * radius);
  const double most_spinning = MostBraking(material.spinning_resistance, load, spin_response);
  const double spinning = std::clamp(-glm::dot(state.spin, normal) / seconds, -most_spinning, most_spinning);
  const Vec3 spin_rate = glm::cross(normal, acceleration) / radius + spinning * normal;
  return FrictionSolution{.support = {acceleration, {{normal, load}}},
                          .friction = friction,
                          .spin_rate = spin_rate,
                          .seconds = seconds,
                          .shares = {{{friction, spin_rate - glm::cross(friction, normal) * spin_response}}}};
}

FrictionSolution SolveFriction(ContactSolver& solver, std::span<const Contact> contacts,
                               const FrictionSolution& frictionless, const State& state, double radius,
                               const Vec3& pull) {
  const Projection& support = frictionless.support;
  const double seconds = frictionless.seconds;
  FrictionSolution forces = frictionless;
  if (support.pushes.size() == 1) {
    const Contact& contact = contacts[support.pushes[0].tag];
    const double slide = TimeToRoll(contact, frictionless, state, radius);
    if (slide > (contact.IsFixedFace() ? kLeastSlideShare : kLeastCurvedSlideShare) * seconds)
      forces.seconds = std::min(seconds, slide);
  }
  const double time = forces.seconds;
  const double spin_response = 1 / (kInertiaShare * radius);

  double converged = kConvergedSpeed;
  for (const Push& push : support.pushes) {
    const Contact& contact = contacts[push.tag];
    if (support.pushes.size() == 1 || contact.IsFixedFace()) continue;
    const double turn =
        (glm::length(contact.TurnRate(state.velocity)) + glm::length(contact.surface_spin)) * time;
    converged +=
        kTurningShare * turn * turn * (glm::length(state.velocity) + glm::length(contact.surface_velocity));
  }

  // On one fixed face, friction alone changes no load, so the first round finds it.
  const bool is_direct = contacts.size() == 1 && contacts[0].IsFixedFace() && !solver.has_lock() &&
                         contacts[0].material.rolling_resistance == 0;

  // Gauss-Seidel over the contacts, with the loads found afresh after each round.
  boost::container::small_vector<ContactFriction, 4> by_contact(contacts.size());
  for (int round = 0; round < kMaxFrictionRounds; ++round) {
    Vec3 acceleration = forces.support.nearest;
    double change = 0;
    for (std::uint32_t index = 0; index < contacts.size(); ++index) {
      const auto push = std::ranges::find(forces.support.pushes, index, &Push::tag);
      const double load = push == forces.support.pushes.end() ? 0 : push->amount;
      const Contact& contact = contacts[index];
      ContactFriction& own = by_contact[index];
      if (round == 0) own.normal = MeanNormal(contact, state.velocity, time);
      const Vec3& normal = own.normal;
      const ContactFriction before = own;

      const Vec3 turning = (state.spin - contact.surface_spin) / time + forces.spin_rate;
      const double most_spinning = MostBraking(contact.material.spinning_resistance, load, spin_response);
      own.rolling = Shortened(own.rolling - Across(turning, normal),
                              MostBraking(contact.material.rolling_resistance, load, spin_response));
      own.spinning = std::clamp(own.spinning - glm::dot(turning, normal), -most_spinning, most_spinning);
      const Vec3 braking = own.rolling - before.rolling + (own.spinning - before.spinning) * normal;
      forces.spin_rate += braking;

      const Vec3 slip = SlipAfter(contact, state, acceleration, forces.spin_rate, load, radius, time);
      own.friction = Shortened(own.friction - Across(slip, normal) / (kSlipResponse * time),
                               contact.material.friction * load);
      const Vec3 added = own.friction - before.friction;
      forces.friction += added;
      acceleration += added;
      forces.spin_rate += glm::cross(added, normal) * spin_response;
      change += glm::length(added) + glm::length(braking) * radius;
    }
    solver.CountWork(contacts.size());
    forces.support = solver.Support(contacts, state.velocity, pull + forces.friction);
    if (change * time <= converged || is_direct) break;
  }
  for (std::size_t index = 0; index < forces.support.pushes.size(); ++index) {
    const ContactFriction& own = by_contact[forces.support.pushes[index].tag];
    forces.shares[index] = {own.friction, own.rolling + own.spinning * own.normal};
  }
  return forces;
}

}  // namespace carom::physics
