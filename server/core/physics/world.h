// The simulation: particles, colliders and the tick. It knows nothing of clocks, sockets or files.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "server/core/geometry/moving_sweep.h"
#include "server/core/physics/change.h"
#include "server/core/physics/colliders/collider_set.h"
#include "server/core/physics/execution/tick_budget.h"
#include "server/core/physics/model/path.h"
#include "server/core/physics/model/types.h"
#include "server/core/physics/state/forces.h"

namespace carom::physics {

struct StepOptions {
  // The events that pass any of these are reported, up to a quota for each. At most kMaxEventFilters.
  std::vector<EventFilter> events;
  // If set, it is asked every millisecond or so of work, from any thread, whether to stop for now.
  std::function<bool()> should_yield;
  TickBudget* budget = nullptr;
};

// Over all particles. Potential energy is that of gravity alone, and zero at the origin. Positions are
// unwrapped.
struct Totals {
  double mass = 0;
  double kinetic_energy = 0;
  double rotational_energy = 0;
  double potential_energy = 0;
  Vec3 momentum{0};
  Vec3 angular_momentum{0};  // About the origin, spin included.
  std::size_t moving = 0;    // Particles that are neither resting nor stuck.
  // The pressure tensor times the volume: the flux of momentum, and the virial.
  glm::dmat3 pressure_volume{0};
  double part_energy = 0;  // Of all parts: see EnergyOf.
};

// In bytes.
struct WorkingMemory {
  std::size_t total = 0;
  // The part of the total that is set aside for what a snapshot holds beyond its slots.
  std::size_t snapshot = 0;
};

struct WorldSnapshot;
struct WorldState;

// One thread at a time may change a world; any number may read it in between. Nothing may change it while a
// tick is unfinished. Arguments must be within model/limits.h, and ids and slots must exist: no method here
// can fail, so a checked batch applies whole. The same calls give the same bits, whatever the threads, the
// vector width and the reads between them.
class World {
 public:
  explicit World(double tick_rate = 60, std::uint64_t seed = 0);
  // Continues bit for bit as the world that the snapshot was made of. The snapshot must have passed Validate.
  explicit World(WorldSnapshot snapshot);
  World(World&& other) noexcept;
  World& operator=(World&& other) noexcept;
  ~World();

  // Computes one tick, on the threads of the caller's oneTBB arena. Returns false if it yielded first: call
  // Step again, or SuspendTick or CancelTick. Yielding has no effect on the result. If the budget throws, the
  // tick is cancelled.
  bool Step(const StepOptions& options = {});
  // Until the next Step, which goes on where the last yielded, the world is as of its last whole tick. It may
  // be read, and its snapshot made, but not changed. Takes time in proportion to the particles that the tick
  // has moved.
  void SuspendTick();
  // Goes back to the last whole tick for good, if one is unfinished, and frees the latest events and the
  // memory that is kept for the next tick.
  void CancelTick();
  // Does at once what so many steps would. They must be idle: see CountIdleTicks.
  void Skip(Tick ticks);

  // The memory that the world takes beyond its slots and colliders, but for its events. Do not call it while
  // Step runs.
  [[nodiscard]] WorkingMemory working_memory() const;

  // The events of the latest tick.
  [[nodiscard]] const TickEvents& events() const;

  // What the latest tick added to `counters`.
  [[nodiscard]] const Counters& tick_counters() const;

  // A digest of what the latest tick did: the particles that it gave a new segment or removed, the driven
  // colliders, the tick and the particle count. Unlike Hash it costs nothing for the other particles. It is
  // zero until this object has stepped; from then on a world made from a snapshot agrees with the original.
  [[nodiscard]] std::uint32_t tick_digest() const;

  // Replaces `slots` with those whose particle appeared, left or took a new path since the last call,
  // in ascending order. Every other particle is still on the path that it had.
  void TakeChangedSlots(std::vector<Slot>& slots);

  // Replaces any earlier listener, and may be null. It stays with this world, and not with its snapshots.
  void SetListener(std::shared_ptr<ChangeListener> listener);

  // Particles.
  ParticleId Spawn(const ParticleSpec& spec);
  // The ids are consecutive, from next_particle_id on. Returns how many found no room, and overlap others.
  std::uint64_t Spawn(const ParticleSpec& spec, const Cloud& cloud);
  // Spawns each cloud in turn, but where they crowd one box, earlier clouds make room for later ones.
  std::vector<std::uint64_t> SpawnClouds(std::span<const CloudSpec> clouds);
  void Remove(Slot slot);
  // SetState and ApplyImpulse free a stuck particle.
  void SetState(Slot slot, const State& state);
  // `offset` is from the centre to where the impulse acts, and is shortened to the radius if it is longer.
  void ApplyImpulse(Slot slot, const Vec3& impulse, const Vec3& offset = Vec3{0});

  // The particle keeps its id and its state. It wakes what rests on it, and comes free if it is stuck.
  void SetBody(Slot slot, const Body& body);
  // Emitters spawn only while the world has fewer particles than the limit, and count the rest as cut short.
  EmitterId AddEmitter(const Emitter& emitter);
  void RemoveEmitter(EmitterId id);
  void SetParticleLimit(std::size_t limit);

  // Colliders. Particles that a new or changed one overlaps are moved clear of it in the next tick.
  ColliderId AddCollider(const Collider& collider);
  // A teleport: nothing is swept, and the velocities are those given.
  void ReplaceCollider(ColliderId id, const Collider& collider);
  // Takes all but the pose and the velocities: the collider goes on as it was driven. A part keeps its
  // joint's state if that still fits, and otherwise starts where it is.
  void RefitCollider(ColliderId id, const Collider& collider);
  // Either drive starts from where the collider is, and costs nothing for the particles but the first time.
  // For a part, it sets the motor.
  void DriveCollider(ColliderId id, const Vec3& velocity, const Vec3& angular_velocity);
  void DriveCollider(ColliderId id, const Target& target);
  void DriveToGoal(ColliderId id, const Goal& goal);
  void DriveMotor(ColliderId part, const MotorDrive& drive);
  void RemoveCollider(ColliderId id);
  void SetJointVelocity(ColliderId part, double velocity);

  // Takes time in proportion to the particles, unless nothing changes.
  void SetEnvironment(const Environment& environment);
  // Likewise. It lasts until the next for that group.
  void HoldForce(const HeldForce& held);
  void SetPairRule(Group first, Group second, const PairRule& rule);

  [[nodiscard]] Tick tick() const;
  [[nodiscard]] double tick_rate() const;
  [[nodiscard]] std::uint64_t seed() const;
  [[nodiscard]] const Flight& flight() const;
  [[nodiscard]] const Counters& counters() const;
  [[nodiscard]] ParticleId next_particle_id() const;
  [[nodiscard]] ColliderId next_collider_id() const;
  [[nodiscard]] EmitterId next_emitter_id() const;
  [[nodiscard]] std::size_t particle_count() const;
  [[nodiscard]] const ColliderSet& colliders() const;
  [[nodiscard]] bool HasEmitter(EmitterId id) const;

  // Where the collider is at the present tick, and how it moves in the next step.
  [[nodiscard]] geometry::MovingPose MotionOf(ColliderId id) const;
  // The same without any oscillation.
  [[nodiscard]] geometry::MovingPose SteadyMotionOf(ColliderId id) const;
  [[nodiscard]] const JointState& JointOf(ColliderId part) const;
  // The pose at which its joint's position is zero.
  [[nodiscard]] const geometry::Pose& RestPoseOf(ColliderId part) const;
  // The tick at which a collider will stop by itself, if it will.
  [[nodiscard]] std::optional<Tick> StopOf(ColliderId id) const;
  // Whether the collider's latest drive was towards a pose, not at a velocity.
  [[nodiscard]] bool HasTarget(ColliderId id) const;
  // The colliders that move, or have moved, and were last driven or placed at `since` or later. By id.
  [[nodiscard]] std::vector<ColliderId> DrivenColliders(Tick since = 0) const;
  // Rises whenever a command changes where a collider is or how it moves, and whenever a part moves.
  [[nodiscard]] std::uint64_t motion_revision() const;
  // Rises with each SetBody.
  [[nodiscard]] std::uint64_t body_revision() const;
  // It is true of each particle whose body has changed since that revision, and seldom of another.
  [[nodiscard]] bool MayHaveNewBody(Slot slot, std::uint64_t revision) const;
  [[nodiscard]] SensorCount CountOf(ColliderId sensor) const;

  // These, Snapshot, IsAtRest and CountIdleTicks take time in proportion to the particles.
  [[nodiscard]] Forces MeasureForces() const;
  [[nodiscard]] std::vector<ContactForce> ListContacts() const;
  [[nodiscard]] Totals Sum() const;
  [[nodiscard]] WorldSnapshot Snapshot() const;
  // No particle will move until a command makes it, and no emitter has more to give. Nor does any collider
  // move, unless it only spins on the spot out of every particle's reach.
  [[nodiscard]] bool IsAtRest() const;
  // How many ticks from now on would change nothing but the tick's number, and show no motion of any kind.
  [[nodiscard]] Tick CountIdleTicks() const;
  // Every particle rests or is stuck, whatever the colliders do. Asking after each tick costs next to
  // nothing.
  [[nodiscard]] bool AreParticlesStill();

  // Returns at once. The function gives what Snapshot would have given now, and does the copying: call it at
  // most once, on any thread, whatever has become of the world since, or drop it. No other thread may use the
  // world during this call.
  [[nodiscard]] std::function<WorldSnapshot()> BeginSnapshot();

  // Every slot in use is below this number, which never falls.
  [[nodiscard]] Slot slot_count() const;
  [[nodiscard]] bool IsOccupied(Slot slot) const;
  [[nodiscard]] std::optional<Slot> Find(ParticleId id) const;
  [[nodiscard]] ParticleId IdOf(Slot slot) const;
  [[nodiscard]] Body BodyOf(Slot slot) const;
  [[nodiscard]] const Path& PathOf(Slot slot) const;
  // The particle's state at the present tick.
  [[nodiscard]] State StateOf(Slot slot) const;
  // The position that it would have if periodic space had never wrapped it, less its position.
  [[nodiscard]] Vec3 WrappedBy(Slot slot) const;
  // Starts to bring the slot, which may be empty, into the cache.
  void Prefetch(Slot slot) const;

  // A digest of the tick, the environment and every particle; takes time in proportion to them.
  [[nodiscard]] std::uint64_t Hash() const;

 private:
  friend class Queries;
  [[nodiscard]] const WorldState& state() const;

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace carom::physics
