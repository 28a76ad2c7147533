// A world as plain data: all that its future depends on, and nothing that can be worked out from the rest.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/core/physics/change.h"
#include "server/core/physics/state/world_state.h"

namespace carom::physics {

struct PairRuleSnapshot {
  Group first = 0;
  Group second = 0;
  PairRule rule;
};

struct WorldSnapshot {
  double tick_rate = 60;
  std::uint64_t seed = 0;
  Tick tick = 0;
  std::uint64_t next_particle_id = 1;
  std::uint32_t next_collider_id = 1;
  std::uint32_t next_emitter_id = 1;
  std::size_t particle_limit = kMaxParticles;
  Environment environment;
  std::vector<HeldForce> held_forces;  // In the order of their groups.
  std::vector<ParticleSnapshot> slots;
  std::vector<Slot> free_slots;  // Every empty one; the last is used first.
  // Shapes are shared with the world. Whoever stores a snapshot stores their descriptions instead.
  ColliderSet colliders;
  std::map<EmitterId, PlacedEmitter> emitters;
  std::vector<PairRuleSnapshot> rules;
  Counters counters;

  // What commands have left for the next step to do.
  std::set<ParticleId> islands_to_wake;
  std::set<ColliderId> disturbed;
  bool collider_index_is_stale = false;

  double pile_substep = 0;
  TickImpulses impulses;
};

[[nodiscard]] WorldSnapshot MakeSnapshot(const WorldState& world);
// See World::BeginSnapshot.
[[nodiscard]] std::function<WorldSnapshot()> BeginMakingSnapshot(WorldState& world);
// The world must be new, with the snapshot's tick rate and seed.
void RestoreSnapshot(WorldSnapshot snapshot, WorldState& world);

// All that is random from now on follows `seed`, but for the emitters that have their own.
void Reseed(WorldSnapshot& snapshot, std::uint64_t seed);

// For a snapshot that comes from outside: says what is wrong with it, if a world made from it could crash,
// hang or break the limits. The shapes must be there, and are taken to be valid.
[[nodiscard]] std::optional<std::string> Validate(const WorldSnapshot& snapshot);
// Likewise for a change that comes from outside: whether its numbers are within the limits.
[[nodiscard]] bool IsWithinLimits(const Change& change);

}  // namespace carom::physics
