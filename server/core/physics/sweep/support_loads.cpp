#include "server/core/physics/sweep/support_loads.h"

#include <algorithm>
#include <vector>

#include "server/core/physics/sweep/contact_solver.h"

namespace carom::physics {
namespace {

// A ball in a pile bears on the colliders within this share of its radius.
constexpr double kBearingMargin = 0.1;

SupportLoad LoadAt(const Contact& contact, const geometry::Sphere& sphere, const Vec3& force,
                   const Vec3& torque) {
  const geometry::Touch& touch = contact.touch;
  return {contact.collider, touch.piece, sphere.centre - (sphere.radius + touch.gap) * touch.normal,
          touch.normal,     force,       torque};
}

// A warm start has a normal, but does not say whose it is.
void ListPiledLoads(const ColliderIndex& colliders, const Particle& particle, const geometry::Sphere& sphere,
                    SupportLoads& loads) {
  std::vector<Contact> contacts;
  for (const WarmStartImpulse& warm_start : particle.extras->warm_starts) {
    if (warm_start.other != ParticleId{}) continue;
    if (contacts.empty()) {
      colliders.Gather(sphere, colliders.FilterFor(particle, loads.time), contacts,
                       kBearingMargin * sphere.radius);
    }
    const auto contact = std::ranges::min_element(contacts, {}, [&](const Contact& candidate) {
      return glm::distance(candidate.touch.normal, warm_start.normal) +
             std::abs(candidate.touch.gap) / sphere.radius;
    });
    if (contact == contacts.end()) return;
    loads.list.push_back(LoadAt(*contact, sphere, warm_start.load * warm_start.normal + warm_start.friction,
                                warm_start.torque));
  }
}

}  // namespace

void ListSupportLoads(std::span<const Contact> contacts, const FrictionSolution& forces,
                      const geometry::Sphere& sphere, double mass, SupportLoads& loads) {
  loads.list.clear();
  const double inertia = kInertiaShare * mass * sphere.radius * sphere.radius;
  for (std::size_t index = 0; index < forces.support.pushes.size(); ++index) {
    const Push& push = forces.support.pushes[index];
    const FrictionSolution::Share& share = forces.shares[index];
    loads.list.push_back(LoadAt(contacts[push.tag], sphere,
                                mass * (push.amount * push.normal + share.friction),
                                inertia * share.braking));
  }
}

SupportLoads FindSupportLoads(const ColliderIndex& colliders, const Flight& flight, const Particle& particle,
                              const geometry::Arc& arc, double time) {
  SupportLoads loads{.time = time};
  const geometry::Sphere sphere{arc.position, particle.body.radius, colliders.ToleranceAt(arc.position)};
  if (particle.path.motion == Motion::kPiled || particle.island() != ParticleId{}) {
    if (particle.extras) ListPiledLoads(colliders, particle, sphere, loads);
    return loads;
  }
  const State state{arc.position, arc.velocity, particle.spin};
  const Vec3 pull = flight.Acceleration(particle.body, state, 0);
  if (particle.IsStuck()) {
    const std::uint32_t host = colliders.ImageNear(particle.segment.stuck_to, sphere, time);
    const geometry::Touch touch =
        colliders.FindTouch(host, sphere, time).value_or(geometry::Touch{.normal = {0, 1, 0}});
    const Vec3 force =
        particle.body.mass * (colliders[host].motion.MotionAt(arc.position, time).acceleration - pull);
    const Vec3 arm = (sphere.radius + touch.gap) * touch.normal;
    loads.list.push_back(LoadAt({.touch = touch, .collider = host}, sphere, force, glm::cross(arm, force)));
    return loads;
  }
  if (pull == Vec3{0} && arc.velocity == Vec3{0}) return loads;

  std::vector<Contact> contacts;
  colliders.Gather(sphere, colliders.FilterFor(particle, time), contacts);
  ContactSolver solver(flight);
  FrictionSolution forces{.support = solver.Support(contacts, arc.velocity, pull),
                          .spin_rate = flight.SpinRate(particle.body),
                          .seconds = flight.tick_seconds()};
  if (std::ranges::any_of(contacts, [](const Contact& contact) { return contact.material.HasFriction(); }))
    forces = SolveFriction(solver, contacts, forces, state, sphere.radius, pull);
  ListSupportLoads(contacts, forces, sphere, particle.body.mass, loads);
  return loads;
}

}  // namespace carom::physics
