#include "server/core/physics/state/world_state.h"

#include <numbers>

#include "server/core/base/assert.h"
#include "server/core/physics/colliders/joint.h"
#include "server/core/physics/crowd/proxies.h"
#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/execution/parallel.h"

namespace carom::physics {
namespace {

// A lifetime that is a whole number of ticks but for rounding does not get one more.
constexpr double kLifetimeRoundingTicks = 1e-6;

constexpr std::size_t kRunSize = 2048;
constexpr std::size_t kWatchedAhead = 8;

void Launch(Particle& particle, const Flight& flight, Tick tick, const Vec3& position,
            const Vec3& wanted_velocity) {
  CAROM_ASSERT(geometry::IsFinite(position) && geometry::IsFinite(wanted_velocity));
  const Vec3 velocity = flight.Limit(wanted_velocity);
  const Vec3 pull =
      flight.Acceleration(particle.body, {position, velocity, particle.spin}, flight.tick_seconds());
  particle.path = {{position, velocity, pull}, tick, 0, flight.MotionOf(particle.body.group)};
  particle.segment = {};
  if (flight.space().PeriodsFromOrigin(position) > 0.5) particle.Wrap(flight.space().Excess(position));
}

}  // namespace

ParticleId WorldState::Spawn(const ParticleSpec& spec) {
  CAROM_ASSERT(spec.body.radius > 0 && spec.body.mass > 0 && spec.body.group < kMaxGroups);
  const ParticleId id{next_particle_id++};
  Traits traits{spec.body.material};
  if (spec.lifetime > 0) {
    const double ticks = std::ceil(spec.lifetime * tick_rate - kLifetimeRoundingTicks);
    traits.expiry = tick + static_cast<Tick>(std::max(ticks, 1.0));
  }
  Particle particle{.id = id, .body = Stored(spec.body, traits), .spin = spec.state.spin};
  Launch(particle, flight, tick, spec.state.position, spec.state.velocity);
  collider_watch.Note(particles.Add(std::move(particle)));
  return id;
}

void WorldState::Remove(Slot slot) {
  const Particle& particle = particles[slot];
  WakeThoseResting(particle);
  if (particle.extras) {
    for (const ColliderId sensor : particle.extras->sensors) {
      if (const auto placed = colliders.find(sensor); placed != colliders.end())
        --placed->second.count.inside;
    }
  }
  particles.Remove(slot);
}

// Call it before the particle leaves its place: others may be asleep on it.
void WorldState::WakeThoseResting(const Particle& particle) {
  if (particle.island() != ParticleId{}) islands_to_wake.insert(particle.island());
  if (particle.IsStuck() && particle.extras) islands_to_wake.insert(kEveryIsland);
}

void WorldState::Relaunch(Slot slot, const Vec3& position, const Vec3& velocity) {
  Particle& particle = particles[slot];
  WakeThoseResting(particle);
  if (particle.extras) {
    particle.extras->island = {};
    particle.extras->still_seconds = 0;
    particle.extras->warm_starts.clear();
  }
  Launch(particle, flight, tick, position, velocity);
  particles.SetDue(slot, tick);
  NoteNewPath(slot);
}

void WorldState::Replan(Slot slot, const Flight& flown) {
  Particle& particle = particles[slot];
  const geometry::Arc now = flown.ArcAt(particle.path, tick);
  const Motion motion = particle.path.motion;
  const ColliderId stuck_to = particle.segment.stuck_to;
  if (particle.island() != ParticleId{}) {
    Wake(particle, tick);
  } else {
    Launch(particle, flight, tick, now.position, now.velocity);
    if (motion != flown.MotionOf(particle.body.group) || stuck_to != ColliderId{}) {
      particle.path.motion = motion;
      particle.path.arc.acceleration = now.acceleration;
    }
    particle.segment.stuck_to = stuck_to;
  }
  particles.SetDue(slot, tick);
  NoteNewPath(slot);
}

bool WorldState::StaysStuck(const Particle& particle) const {
  const ColliderId id = particle.segment.stuck_to;
  if (disturbed.contains(id)) return false;
  if (rules.AgainstCollider(particle.body.group, colliders.at(id).collider.group).response ==
      Response::kStick)
    return true;
  // The particle may be stuck to another that is stuck to that collider.
  return std::ranges::any_of(particles.present_groups(), [&](Group group) {
    return group != colliders.at(id).collider.group &&
           rules.Between(particle.body.group, group).response == Response::kStick;
  });
}

void WorldState::ForgetStaleColliders(Particle& particle) {
  std::erase_if(particle.extras->pinched_by, [&](ColliderId id) { return disturbed.contains(id); });
  std::erase_if(particle.extras->sensors, [&](ColliderId id) {
    const auto placed = colliders.find(id);
    if (placed == colliders.end()) return true;
    if (placed->second.collider.sensor) return false;
    --placed->second.count.inside;
    return true;
  });
}

void WorldState::RebuildColliderIndex() {
  collider_index = ColliderIndex(colliders, rules, flight.space());
  collider_watch = {};
  for (Slot slot = 0; slot < particles.slot_count(); ++slot) {
    if (!particles.IsOccupied(slot)) continue;
    Particle& particle = particles[slot];
    if (particle.extras) ForgetStaleColliders(particle);
    if (particle.IsStuck() && !StaysStuck(particle)) {
      const geometry::Arc now = flight.ArcAt(particle.path, tick);
      Relaunch(slot, now.position, now.velocity);
    } else {
      Replan(slot, flight);
    }
  }
  disturbed.clear();
  collider_index_is_stale = false;
}

void WorldState::WakeIslands() {
  if (islands_to_wake.empty()) return;
  const bool every = islands_to_wake.contains(kEveryIsland);
  for (Slot slot = 0; slot < particles.slot_count(); ++slot) {
    if (!particles.IsOccupied(slot) || particles.Read(slot).island() == ParticleId{}) continue;
    if (every || islands_to_wake.contains(particles.Read(slot).island())) Replan(slot, flight);
  }
  islands_to_wake.clear();
}

void WorldState::MarkNearbyParticlesDue() {
  const auto is_near = [&](const Particle& particle) {
    const geometry::Arc arc = flight.ArcAt(particle.path, tick);
    const double reach = particle.body.radius + arc.Travel(flight.tick_seconds()) +
                         2 * collider_index.ToleranceAt(arc.position);
    const bool still = IsStill(particle.path.motion);
    bool near = particle.IsStuck() &&
                collider_index[collider_index.IndexOf(particle.segment.stuck_to)].motion.IsMoving();
    const auto consider = [&](std::uint32_t index) {
      const ColliderIndex::Entry& entry = collider_index[index];
      if (near || (still && !entry.motion.IsMoving()) || collider_index.Passes({particle.body}, entry))
        return;
      near = collider_index.CoverOf(index).DistanceTo(arc.position) <= reach;
    };
    collider_index.DrivenNear(arc.position, reach, [&](std::uint32_t index) {
      const bool was_near = near;
      consider(index);
      // A pile beside a windmill could never sleep if the windmill's bounds were enough to wake it.
      if (near && !was_near && particle.island() != ParticleId{}) {
        const double radius = (1 + kPileGap) * particle.body.radius;
        near = geometry::Reaches(*collider_index[index].collider.shape, collider_index[index].motion,
                                 {arc.position, radius, collider_index.ToleranceAt(arc.position)},
                                 flight.tick_seconds());
      }
    });
    if (near) return std::pair{true, true};
    collider_index.SensorsNear(arc.position, reach, consider);
    return std::pair{near, false};
  };

  const std::span<const Slot> watched =
      collider_watch.Begin(collider_index, flight, tick, particles.slot_count());
  std::vector<std::vector<Slot>> to_replan(RunCount(watched.size(), kRunSize));
  InRuns(watched.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    for (std::size_t next = first; next < last; ++next) {
      if (next + kWatchedAhead < last) particles.Prefetch(watched[next + kWatchedAhead]);
      const Slot slot = watched[next];
      // A piled particle has a new path in every tick.
      if (!particles.IsOccupied(slot) || particles.Read(slot).path.motion == Motion::kPiled) continue;
      // A sensor only has to see the particle go by; a driven collider may change its path.
      const auto [near, driven] = is_near(particles.Read(slot));
      if (near) {
        particles.SetDue(slot, tick);
        collider_watch.Note(slot);
      } else {
        collider_watch.PutOff(slot, particles.Read(slot), collider_index, flight);
      }
      if (driven) to_replan[run].push_back(slot);
    }
  });
  for (const std::vector<Slot>& slots : to_replan) {
    for (const Slot slot : slots) {
      if (particles[slot].island() != ParticleId{}) islands_to_wake.insert(particles[slot].island());
      Replan(slot, flight);
    }
  }
}

void WorldState::WrapParticles() {
  const geometry::Space& space = flight.space();
  if (!space.is_periodic()) return;
  for (Slot slot = 0; slot < particles.slot_count(); ++slot) {
    if (!particles.IsOccupied(slot)) continue;
    const Vec3 position = flight.ArcAt(particles.Read(slot).path, tick).position;
    if (space.PeriodsFromOrigin(position) <= 0.5) continue;
    particles[slot].Wrap(space.Excess(position));
    NoteNewPath(slot);
  }
}

bool WorldState::IsIdle(ColliderId id) const {
  const PlacedCollider& placed = colliders.at(id);
  const geometry::MovingPose motion = placed.MotionAt(tick, flight.tick_seconds());
  if (const std::optional<Joint>& joint = placed.collider.joint; joint && !motion.IsMoving()) {
    const double seconds = flight.tick_seconds();
    return placed.joint.island != ParticleId{} ||
           PlanStep(placed.collider, flight.environment().gravity, placed.joint,
                    MotorSpeed(*joint, placed.joint, seconds), seconds, seconds)
                   .acceleration == 0;
  }
  if (!motion.IsMoving()) return true;
  if (motion.velocity != Vec3{0} || placed.has_target || motion.Accelerates()) return false;
  // Only a part that nothing slows or turns back goes on spinning as it does now.
  if (const std::optional<Joint>& joint = placed.collider.joint;
      joint &&
      (std::isfinite(joint->low) || joint->stiffness > 0 || joint->mass > 0 || placed.joint.motor_target ||
       (joint->motor_force > 0 ? placed.joint.velocity != placed.joint.motor_speed
                               : joint->damping > 0 || joint->friction > 0))) {
    return false;
  }
  const std::optional<geometry::Bounds> extent = placed.collider.shape->Extent();
  const double arm = extent ? motion.ArmOf(*extent) : geometry::kInfinity;
  const double turn_seconds = 2 * std::numbers::pi / glm::length(motion.spin);
  for (Slot slot = 0; slot < particles.slot_count(); ++slot) {
    if (!particles.IsOccupied(slot)) continue;
    const Particle& particle = particles.Read(slot);
    const Vec3 offset = particle.path.arc.position - motion.Pivot();
    const Vec3 centre = particle.path.arc.position - flight.space().Excess(offset);
    const geometry::Sphere sphere{centre, particle.body.radius, collider_index.ToleranceAt(centre)};
    if (glm::distance(centre, motion.Pivot()) <= arm + 2 * sphere.radius &&
        rules.AgainstCollider(particle.body.group, placed.collider.group).response != Response::kPass &&
        geometry::Reaches(*placed.collider.shape, motion, sphere, turn_seconds)) {
      return false;
    }
  }
  return true;
}

WorldState::Crowd WorldState::FindCrowd() const {
  if (particles.size() < 2 && collider_index.parts().empty()) return {};
  GroupSet present;
  for (const Group group : particles.present_groups()) present.set(group);
  Crowd crowd;
  for (const Group group : particles.present_groups()) {
    GroupSet met = present & rules.MetBy(group);
    if (particles.CountIn(group) == 1) met.reset(group);
    crowd.groups[group] =
        met.any() || std::ranges::any_of(collider_index.parts(), [&](std::uint32_t part) {
          return rules.AgainstCollider(group, collider_index[part].collider.group).response !=
                 Response::kPass;
        });
    if (crowd.groups[group]) crowd.size += particles.CountIn(group);
  }
  return crowd;
}

}  // namespace carom::physics
