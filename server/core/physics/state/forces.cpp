#include "server/core/physics/state/forces.h"

#include <algorithm>
#include <tuple>

#include "server/core/physics/state/world_state.h"
#include "server/core/physics/sweep/support_loads.h"

namespace carom::physics {
namespace {

// The world's own index is as of the start of the latest tick, or stale.
ColliderIndex IndexNow(const WorldState& world) {
  ColliderIndex index(world.colliders, world.rules, world.flight.space());
  index.BeginTick(world.colliders, world.tick, world.flight);
  return index;
}

// Calls visit(particle, loads) for each that colliders may bear.
template <class Visit>
void ForEachSupported(const WorldState& world, const ColliderIndex& index, const auto& is_wanted,
                      const Visit& visit) {
  for (Slot slot = 0; slot < world.particles.slot_count(); ++slot) {
    if (!world.particles.IsOccupied(slot)) continue;
    const Particle& particle = world.particles.Read(slot);
    const bool flies =
        particle.path.motion == world.flight.MotionOf(particle.body.group) && !particle.IsStuck();
    const bool has_lost_host = particle.IsStuck() && !world.colliders.contains(particle.segment.stuck_to);
    if (flies || has_lost_host || !is_wanted(particle)) continue;
    visit(particle,
          FindSupportLoads(index, world.flight, particle, world.flight.ArcAt(particle.path, world.tick), 0));
  }
}

// Calls visit(particle, other, warm start) for each loaded contact in a pile.
template <class Visit>
void ForEachLoadedPair(const WorldState& world, const Visit& visit) {
  for (Slot slot = 0; slot < world.particles.slot_count(); ++slot) {
    const Particle& particle = world.particles.Read(slot);
    if (!particle.extras) continue;
    for (const WarmStartImpulse& warm_start : particle.extras->warm_starts) {
      if (warm_start.other == ParticleId{}) continue;
      if (const std::optional<Slot> other = world.particles.Find(warm_start.other))
        visit(particle, world.particles.Read(*other), warm_start);
    }
  }
}

Vec3 ForceOf(const WarmStartImpulse& warm_start) {
  return warm_start.load * warm_start.normal + warm_start.friction;
}

}  // namespace

Forces MeasureForces(const WorldState& world) {
  const ColliderIndex index = IndexNow(world);
  const double tick_seconds = world.flight.tick_seconds();
  ImpulseSums sums;
  for (const ColliderImpulse& impulse : world.impulses.on_colliders) sums.Add(impulse);
  ForEachSupported(
      world, index, [&](const Particle& particle) { return particle.path.tick < world.tick; },
      [&](const Particle& particle, const SupportLoads& loads) {
        loads.AddTo(sums, index,
                    tick_seconds - (particle.path.tick + 1 == world.tick ? particle.path.offset : 0));
      });

  Forces forces;
  for (const auto& [id, placed] : world.colliders) forces.on_colliders.push_back({id});
  for (const auto& [id, triangle, linear, angular] : sums.sums()) {
    if (!world.colliders.contains(id)) continue;
    const ColliderForce mean{id, triangle, linear / tick_seconds, angular / tick_seconds};
    ColliderForce& whole = forces.on_colliders[index.IndexOf(id)];
    whole.force += mean.force;
    whole.torque += mean.torque;
    if (triangle != kNoTriangle) forces.on_triangles.push_back(mean);
  }
  std::ranges::sort(forces.on_triangles, {},
                    [](const ColliderForce& force) { return std::tie(force.collider, force.triangle); });
  return forces;
}

std::vector<ContactForce> ListContacts(const WorldState& world) {
  const ColliderIndex index = IndexNow(world);
  const geometry::Space& space = world.flight.space();
  std::vector<ContactForce> contacts;
  ForEachSupported(
      world, index, [](const Particle& /*particle*/) { return true; },
      [&](const Particle& particle, const SupportLoads& loads) {
        for (const SupportLoad& load : loads.list) {
          const ColliderIndex::Entry& entry = index[load.collider];
          contacts.push_back({particle.id, ParticleId{}, entry.id,
                              entry.collider.shape->IsMesh() ? load.piece : kNoTriangle,
                              space.Wrap(load.point), load.normal, load.force});
        }
      });
  ForEachLoadedPair(
      world, [&](const Particle& particle, const Particle& other, const WarmStartImpulse& warm_start) {
        const Vec3 point = particle.path.arc.position - particle.body.radius * warm_start.normal;
        contacts.push_back({particle.id, other.id, ColliderId{}, kNoTriangle, space.Wrap(point),
                            warm_start.normal, ForceOf(warm_start)});
      });
  std::ranges::stable_sort(contacts, {}, [](const ContactForce& contact) {
    return std::tie(contact.particle, contact.other, contact.collider);
  });
  return contacts;
}

glm::dmat3 MeasureVirial(const WorldState& world) {
  glm::dmat3 virial = world.impulses.virial * world.tick_rate;
  ForEachLoadedPair(
      world, [&](const Particle& particle, const Particle& other, const WarmStartImpulse& warm_start) {
        virial += glm::outerProduct((particle.body.radius + other.body.radius) * warm_start.normal,
                                    ForceOf(warm_start));
      });
  return virial;
}

}  // namespace carom::physics
