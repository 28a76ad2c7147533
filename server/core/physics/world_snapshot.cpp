#include "server/core/physics/world_snapshot.h"

#include "server/core/physics/model/digest.h"
#include "server/core/physics/storage/particle_capture.h"
#include "server/core/physics/sweep/swept_integrator.h"

namespace carom::physics {
namespace {

WorldSnapshot SnapshotWithoutSlots(const WorldState& world) {
  WorldSnapshot snapshot{.tick_rate = world.tick_rate,
                         .seed = world.seed,
                         .tick = world.tick,
                         .next_particle_id = world.next_particle_id,
                         .next_collider_id = world.next_collider_id,
                         .next_emitter_id = world.next_emitter_id,
                         .particle_limit = world.particle_limit,
                         .environment = world.flight.environment(),
                         .held_forces = world.flight.held(),
                         .free_slots = world.particles.free_slots(),
                         .colliders = world.colliders,
                         .emitters = world.emitters,
                         .counters = world.counters,
                         .islands_to_wake = world.islands_to_wake,
                         .disturbed = world.disturbed,
                         .collider_index_is_stale = world.collider_index_is_stale,
                         .pile_substep = world.pile_substep,
                         .impulses = world.impulses};
  for (Group second = 0; world.rules.Reaches(second); ++second) {
    for (Group first = 0; first <= second; ++first) {
      const PairRule& rule = world.rules.Between(first, second);
      if (rule.response != Response::kBounce || rule.material)
        snapshot.rules.push_back({first, second, rule});
    }
  }
  return snapshot;
}

// Ends the capture whether or not it is finished, so that the world stops copying for it.
class PendingSnapshot {
 public:
  explicit PendingSnapshot(WorldState& world)
      : snapshot_(SnapshotWithoutSlots(world)), capture_(world.particles.BeginCapture()) {}
  PendingSnapshot(const PendingSnapshot&) = delete;
  PendingSnapshot& operator=(const PendingSnapshot&) = delete;
  ~PendingSnapshot() {
    if (capture_) capture_->End();
  }

  WorldSnapshot Finish() {
    snapshot_.slots = capture_->Finish();
    std::exchange(capture_, nullptr)->End();
    return std::move(snapshot_);
  }

 private:
  WorldSnapshot snapshot_;
  std::shared_ptr<ParticleCapture> capture_;
};

}  // namespace

WorldSnapshot MakeSnapshot(const WorldState& world) {
  WorldSnapshot snapshot = SnapshotWithoutSlots(world);
  snapshot.slots.reserve(world.particles.slot_count());
  for (Slot slot = 0; slot < world.particles.slot_count(); ++slot)
    snapshot.slots.push_back(SnapshotOf(world.particles[slot]));
  return snapshot;
}

std::function<WorldSnapshot()> BeginMakingSnapshot(WorldState& world) {
  return [pending = std::make_shared<PendingSnapshot>(world)] { return pending->Finish(); };
}

void Reseed(WorldSnapshot& snapshot, std::uint64_t seed) {
  snapshot.seed = seed;
  for (auto& [id, placed] : snapshot.emitters) {
    const auto number = static_cast<std::uint64_t>(id);
    if (!placed.emitter.seed) placed.random_state = Digest(seed, number, number);
  }
}

void RestoreSnapshot(WorldSnapshot snapshot, WorldState& world) {
  world.tick = snapshot.tick;
  world.next_particle_id = snapshot.next_particle_id;
  world.next_collider_id = snapshot.next_collider_id;
  world.next_emitter_id = snapshot.next_emitter_id;
  world.particle_limit = snapshot.particle_limit;
  world.flight =
      Flight(std::move(snapshot.environment), world.flight.tick_seconds(), std::move(snapshot.held_forces));
  world.colliders = std::move(snapshot.colliders);
  world.emitters = std::move(snapshot.emitters);
  world.counters = snapshot.counters;
  world.islands_to_wake = std::move(snapshot.islands_to_wake);
  world.disturbed = std::move(snapshot.disturbed);
  world.collider_index_is_stale = snapshot.collider_index_is_stale;
  world.pile_substep = snapshot.pile_substep;
  world.impulses = std::move(snapshot.impulses);
  for (const auto& [first, second, rule] : snapshot.rules) world.rules.Set(first, second, rule);
  if (!world.collider_index_is_stale)
    world.collider_index = ColliderIndex(world.colliders, world.rules, world.flight.space());

  for (auto& [id, path, segment, body, expiry, spin, extras] : snapshot.slots) {
    const Traits traits{body.material, expiry};
    Particle particle{path, segment, id, Stored(body, traits), spin, std::move(extras)};
    const Tick due =
        id == ParticleId{} ? kNever : NextDueTick(particle, world.flight.tick_seconds(), world.tick);
    world.particles.Append(std::move(particle), due);
  }
  world.particles.FinishRestoring(std::move(snapshot.free_slots));
}

}  // namespace carom::physics
