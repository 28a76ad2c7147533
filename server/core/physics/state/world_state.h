// Everything that a world is, and the changes that both commands and the tick make to it.
#pragma once

#include <map>
#include <set>

#include "server/core/physics/colliders/collider_index.h"
#include "server/core/physics/colliders/collider_set.h"
#include "server/core/physics/colliders/pair_rules.h"
#include "server/core/physics/state/collider_watch.h"
#include "server/core/physics/storage/particle_store.h"

namespace carom::physics {

struct PlacedEmitter {
  Emitter emitter;
  Tick since = 0;
  std::uint64_t emitted = 0;  // Including any for which there was no room.
  std::uint64_t random_state = 0;
};

struct WorldState {
  // Among the islands to wake, this one stands for all.
  static constexpr ParticleId kEveryIsland{~std::uint64_t{0}};

  WorldState(double rate, std::uint64_t world_seed)
      : tick_rate(rate), seed(world_seed), flight({}, 1 / rate) {}

  ParticleId Spawn(const ParticleSpec& spec);
  void Remove(Slot slot);
  // Starts a path at the present tick; the particle looks at its surroundings in the next step.
  void Relaunch(Slot slot, const Vec3& position, const Vec3& velocity);
  // Keeps the motion, which `flown` describes, but forgets what was known to lie ahead.
  void Replan(Slot slot, const Flight& flown);

  void NoteNewPath(Slot slot) {
    particles.MarkChanged(slot);
    collider_watch.Note(slot);
  }

  // RebuildColliderIndex and WakeIslands are done once a tick, however many commands called for them.
  void RebuildColliderIndex();
  void WakeIslands();
  // Makes every particle due that a driven collider or a sensor may reach in this tick.
  void MarkNearbyParticlesDue();

  // In periodic space, puts every particle that has left the cell back into it.
  void WrapParticles();
  // Whether the collider is still, or only spins on the spot out of every particle's reach. The particles
  // must all be still.
  [[nodiscard]] bool IsIdle(ColliderId id) const;

  // The particles that can meet another particle, or a part.
  struct Crowd {
    GroupSet groups;
    std::size_t size = 0;
  };
  [[nodiscard]] Crowd FindCrowd() const;

  const double tick_rate;
  const std::uint64_t seed;
  Tick tick = 0;
  std::uint64_t next_particle_id = 1;
  std::uint32_t next_collider_id = 1;
  std::uint32_t next_emitter_id = 1;
  std::size_t particle_limit = kMaxParticles;  // For emitters.
  Flight flight;
  ParticleStore particles;
  ColliderSet colliders;
  std::map<EmitterId, PlacedEmitter> emitters;
  PairRules rules;
  Counters counters;
  TickImpulses impulses;  // Of the latest tick.
  // The longest that the piles' next substep may be, in seconds. Zero if no pile is awake.
  double pile_substep = 0;

  std::set<ParticleId> islands_to_wake;
  std::set<ColliderId> disturbed;  // Replaced or removed since the collider index was built.
  bool collider_index_is_stale = false;
  ColliderIndex collider_index;
  ColliderWatch collider_watch;
  std::uint64_t motion_revision = 0;
  std::uint64_t body_revision = 0;

 private:
  void WakeThoseResting(const Particle& particle);
  [[nodiscard]] bool StaysStuck(const Particle& particle) const;
  void ForgetStaleColliders(Particle& particle);
};

}  // namespace carom::physics
