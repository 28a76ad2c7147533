#include "server/physics/contact_solver.h"

#include <optional>
#include <utility>

#include "server/physics/path.h"
#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

using Bound = std::optional<double>;

// What is left of a velocity that the contacts have cancelled is rounding, in no real direction.
Vec3 WithoutResidue(const Vec3& velocity, double speed_before) {
  return glm::length(velocity) <= kClosingAngle * speed_before ? Vec3{0} : velocity;
}

}  // namespace

double LastingSeconds(double restitution, double pressing, double tolerance) {
  // A hop takes twice the time in which the pull cancels its speed, and all hops 1 / (1 - e) times that.
  const double by_time = 0.5 * std::max(kShortestHop, kSettlingSeconds * (1 - restitution));
  // Nor does a hop count that stays within the tolerance.
  return std::max(by_time, 2 * std::sqrt(tolerance / pressing));
}

template <class Least>
Projection ContactSolver::Solve(std::span<const Contact> contacts, const Vec3& start, Least least) {
  half_spaces_.clear();
  for (std::uint32_t index = 0; index < contacts.size(); ++index) {
    if (contacts[index].hidden) continue;
    if (const Bound bound = least(contacts[index]))
      half_spaces_.push_back({contacts[index].touch.normal, *bound, index});
  }
  work_ += contacts.size();
  return Project(start, half_spaces_);
}

Vec3 ContactSolver::Bounce(std::span<const Contact> contacts, const Vec3& velocity) {
  impulses_.assign(contacts.size(), 0);
  const double speed = glm::length(velocity);
  Vec3 current = velocity;
  for (int wave = 0; wave <= kMaxWaves; ++wave) {
    const bool jammed = wave == kMaxWaves;
    const Projection stopped = Solve(contacts, current, [&](const Contact& contact) {
      const bool closing = glm::dot(current, contact.touch.normal) < -kClosingAngle * glm::length(current);
      return contact.response == Response::kBounce && (closing || jammed) ? Bound{0} : std::nullopt;
    });
    if (stopped.pushes.empty()) break;

    // Poisson's rule: each contact gives back its share of the impulse that stopped the sphere. Unequal
    // shares in a wedge could add up to more than the liveliest of them alone, and create energy.
    Vec3 rebound{0};
    double liveliest = 0;
    for (const Push& push : stopped.pushes) {
      rebound += contacts[push.tag].restitution * push.amount * push.normal;
      liveliest = std::max(liveliest, contacts[push.tag].restitution);
    }
    const double most = jammed ? 0 : liveliest * glm::distance(stopped.nearest, current);
    const double share = glm::length(rebound) > most ? most / glm::length(rebound) : 1;
    for (const Push& push : stopped.pushes) {
      impulses_[push.tag] += (1 + share * contacts[push.tag].restitution) * push.amount;
    }
    current = CapSpeed(WithoutResidue(stopped.nearest + share * rebound, speed));
  }
  return current;
}

Vec3 ContactSolver::Settle(std::span<const Contact> contacts, const Vec3& velocity, const Vec3& pull,
                           double tolerance) {
  double liveliest = 0;
  double pressing = 0;
  for (const Contact& contact : contacts) {
    liveliest = std::max(liveliest, contact.restitution);
    pressing = std::max(pressing, MostPressing(contact.touch, velocity, pull));
  }
  if (pressing == 0) return velocity;
  const double seconds = LastingSeconds(liveliest, pressing, tolerance);

  // Asking which contacts would bear the sphere a moment from now, rather than which it leaves slowly,
  // lets it go from one facet to a nearly parallel one without being held by both.
  const Pushes lasting = Solve(contacts, velocity + pull * seconds, [&](const Contact& contact) {
                           return Bound{-contact.touch.FallingAway(velocity) * seconds};
                         }).pushes;
  if (lasting.empty()) return velocity;

  bool elastic = true;
  for (HalfSpace& half_space : half_spaces_) half_space.least = 0;
  for (const Push& push : lasting) {
    half_spaces_.push_back({-push.normal, 0, push.tag});
    elastic = elastic && contacts[push.tag].restitution >= 1;
  }
  const double speed = glm::length(velocity);
  const Vec3 settled = WithoutResidue(Project(velocity, half_spaces_).nearest, speed);
  const double settled_speed = glm::length(settled);
  return elastic && 2 * settled_speed > speed ? settled * (speed / settled_speed) : settled;
}

Projection ContactSolver::Support(std::span<const Contact> contacts, const Vec3& velocity, const Vec3& pull) {
  const double tangent = kTangentAngle * glm::length(velocity);
  return Solve(contacts, pull, [&](const Contact& contact) {
    const geometry::Touch& touch = contact.touch;
    return glm::dot(velocity, touch.normal) <= tangent ? Bound{-touch.FallingAway(velocity)} : std::nullopt;
  });
}

Projection ContactSolver::Separate(std::span<const Contact> contacts) {
  return Solve(contacts, Vec3{0}, [](const Contact& contact) { return Bound{-contact.touch.gap}; });
}

std::uint64_t ContactSolver::TakeWork() { return std::exchange(work_, 0); }

}  // namespace carom::physics
