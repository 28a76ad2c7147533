#include "server/physics/grip.h"

#include <boost/container/small_vector.hpp>

#include "server/geometry/convex_sweep.h"
#include "server/physics/particle.h"
#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

using geometry::Across;
using geometry::Shortened;

// How fast a force at the skin changes the slip, against how fast it changes the velocity.
constexpr double kSlipResponse = 1 + 1 / kInertiaShare;

// A ball that both sticks and stops gains a digit in seven rounds.
constexpr int kMaxRounds = 200;
constexpr double kConvergedSpeed = 1e-4 * kGrippedSpeed;

// A slide that ends within this share of the time is not worth a leg of its own.
constexpr double kLeastSlideShare = 1e-6;

struct Hold {
  Vec3 friction{0};
  Vec3 rolling{0};  // These two are angular accelerations.
  double spinning = 0;
};

// When the slip on a single support ends, if the forces along it stay as they are.
double TimeToRoll(const Contact& contact, const Projection& support, const State& state, double radius) {
  const Vec3 slip = contact.Slip(state.velocity, state.spin, radius);
  const double speed = glm::length(slip);
  if (speed <= kGrippedSpeed) return geometry::kInfinity;
  const double load = support.pushes[0].amount;
  const Vec3 roll = Across(state.spin - contact.surface_spin, contact.touch.normal);
  const double resistance = kResistanceLever * contact.material.rolling_resistance * load / kInertiaShare;
  const Vec3 braking =
      roll == Vec3{0} ? roll : resistance * glm::cross(glm::normalize(roll), contact.touch.normal);
  const double rate =
      glm::dot(support.nearest + braking, slip) / speed - kSlipResponse * contact.material.friction * load;
  return geometry::TimeToClose(speed, rate, 0);
}

}  // namespace

Grip FindGrip(ContactSolver& solver, std::span<const Contact> contacts, const Projection& support,
              const State& state, double radius, const Vec3& pull, double seconds) {
  Grip grip{.support = support, .seconds = seconds};
  if (support.pushes.size() == 1) {
    const double slide = TimeToRoll(contacts[support.pushes[0].tag], support, state, radius);
    if (slide > kLeastSlideShare * seconds) grip.seconds = std::min(seconds, slide);
  }
  const double time = grip.seconds;
  const double spin_response = 1 / (kInertiaShare * radius);

  // Gauss-Seidel over the contacts, with the loads found afresh after each round.
  boost::container::small_vector<Hold, 4> holds(contacts.size());
  for (int round = 0; round < kMaxRounds; ++round) {
    Vec3 acceleration = grip.support.nearest;
    double change = 0;
    for (std::uint32_t index = 0; index < contacts.size(); ++index) {
      const auto push = std::ranges::find(grip.support.pushes, index, &Push::tag);
      const double load = push == grip.support.pushes.end() ? 0 : push->amount;
      const Contact& contact = contacts[index];
      const Vec3& normal = contact.touch.normal;
      Hold& hold = holds[index];
      const Hold before = hold;

      const double torque = kResistanceLever * load * spin_response;
      const Vec3 turning = (state.spin - contact.surface_spin) / time + grip.spin_rate;
      const double most_spinning = torque * contact.material.spinning_resistance;
      hold.rolling =
          Shortened(hold.rolling - Across(turning, normal), torque * contact.material.rolling_resistance);
      hold.spinning = std::clamp(hold.spinning - glm::dot(turning, normal), -most_spinning, most_spinning);
      const Vec3 braking = hold.rolling - before.rolling + (hold.spinning - before.spinning) * normal;
      grip.spin_rate += braking;

      const Vec3 slip =
          contact.Slip(state.velocity + acceleration * time, state.spin + grip.spin_rate * time, radius);
      hold.friction =
          Shortened(hold.friction - slip / (kSlipResponse * time), contact.material.friction * load);
      const Vec3 added = hold.friction - before.friction;
      grip.friction += added;
      acceleration += added;
      grip.spin_rate += glm::cross(added, normal) * spin_response;
      change += glm::length(added) + glm::length(braking) * radius;
    }
    solver.CountWork(contacts.size());
    grip.support = solver.Support(contacts, state.velocity, pull + grip.friction);
    if (change * time <= kConvergedSpeed) break;
  }
  return grip;
}

}  // namespace carom::physics
