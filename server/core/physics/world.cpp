#include "server/core/physics/world.h"

#include <utility>

#include "server/core/base/assert.h"
#include "server/core/physics/cloud/cloud.h"
#include "server/core/physics/colliders/joint.h"
#include "server/core/physics/model/digest.h"
#include "server/core/physics/state/emitters.h"
#include "server/core/physics/step/step_pipeline.h"
#include "server/core/physics/step/tick_undo.h"
#include "server/core/physics/world_snapshot.h"

namespace carom::physics {
namespace {

// A longer list of events is freed as the next tick begins.
constexpr std::size_t kEventsAlwaysKept = 64;
// The extras of piles and of particles in sensors are measured so often. In between, those of piles are
// estimated.
constexpr Tick kTicksBetweenMeasures = 64;
// A double holds every tick up to this one.
constexpr Tick kLastExactTick = Tick{1} << 52;

const Particle& ParticleIn(const WorldState& world, Slot slot) {
  CAROM_ASSERT(slot < world.particles.slot_count() && world.particles.IsOccupied(slot));
  return world.particles[slot];
}

auto& ColliderIn(auto& world, ColliderId id) {
  CAROM_ASSERT(world.colliders.contains(id));
  return world.colliders.at(id);
}

void Restart(WorldState& world, Slot slot, const State& state) {
  world.particles[slot].spin = state.spin;
  world.Relaunch(slot, state.position, state.velocity);
}

void Place(WorldState& world, PlacedCollider& placed, const Collider& collider) {
  CAROM_ASSERT(collider.shape != nullptr && collider.group < kMaxGroups);
  placed = {.collider = collider, .since = world.tick, .driven = placed.driven, .count = placed.count};
  if (collider.joint) {
    placed.joint = {
        .velocity = JointVelocityOf(*collider.joint, collider.velocity, collider.angular_velocity),
        .motor_speed = collider.joint->motor_speed};
  } else {
    placed.Drive(collider.velocity, collider.angular_velocity, world.tick, world.flight.tick_seconds());
  }
  placed.driven = placed.driven || collider.joint || collider.oscillation.IsActive();
  world.collider_index_is_stale = true;
  ++world.motion_revision;
}

template <class... Motion>
void Drive(WorldState& world, ColliderId id, const Motion&... motion) {
  PlacedCollider& placed = ColliderIn(world, id);
  const bool was_driven = placed.driven;
  const JointState before = placed.joint;
  placed.Drive(motion..., world.tick, world.flight.tick_seconds());
  if (placed.driven != was_driven) world.collider_index_is_stale = true;
  if (before.island != ParticleId{} && placed.joint != before) world.islands_to_wake.insert(before.island);
  ++world.motion_revision;
}

}  // namespace

struct World::Parts {
  Parts(double tick_rate, std::uint64_t seed) : world(tick_rate, seed) {}

  void BeginTick(std::span<const EventFilter> filters) {
    if (events.list.capacity() > kEventsAlwaysKept) events.list = std::vector<Event>();
    events.list.clear();
    events.dropped.clear();
    undo.Begin();
    is_in_tick = true;
    pipeline.Begin(filters);
  }

  // Returns false if it yielded.
  bool ContinueTick(const std::function<bool()>& should_yield) {
    while (true) {
      const StepPipeline::Outcome outcome = pipeline.Continue(should_yield);
      if (outcome != StepPipeline::Outcome::kMustRestart) return outcome == StepPipeline::Outcome::kComplete;
      const std::vector filters(pipeline.filters().begin(), pipeline.filters().end());
      is_in_tick = false;
      undo.Discard();
      BeginTick(filters);
    }
  }

  void FinishTick() {
    worked_on += pipeline.particle_count();
    undo.Commit();
    is_in_tick = false;
    are_still = are_still && pipeline.is_idle();
    pipeline.Finish(events);
    if (listener) listener->OnTick();
    // A measure reads every particle, so it waits until the ticks have done as much.
    const bool extras_may_grow =
        (((meter.extras() > 0 && pipeline.had_crowd()) || world.collider_index.has_sensors()) &&
         worked_on >= world.particles.size()) ||
        world.flight.space().is_periodic();
    if (extras_may_grow && world.tick % kTicksBetweenMeasures == 0) MeasureExtras();
  }

  void SetBudget(TickBudget* budget) {
    meter.SetBudget(budget);
    pipeline.SetBudget(budget);
  }

  // The state, for a command to change.
  WorldState& Change() {
    CAROM_ASSERT(!is_in_tick);
    are_still = false;
    return world;
  }

  // The same, once the listener has heard of the change.
  template <class Kind>
  WorldState& Change(const auto&... fields) {
    if (listener) listener->OnChange(Kind{fields...});
    return Change();
  }

  // Whether readers see the world as of a whole tick.
  [[nodiscard]] bool ShowsWholeTick() const { return !is_in_tick || undo.is_hidden(); }

  void MeasureExtras() {
    meter.SetExtras(world.particles.MeasureExtras());
    worked_on = 0;
  }

  MemoryMeter meter;
  WorldState world;
  TickUndo undo{world};
  StepPipeline pipeline{world};
  TickEvents events;
  std::shared_ptr<ChangeListener> listener;
  bool is_in_tick = false;
  bool are_still = false;  // Known to hold, since nothing has happened after AreParticlesStill found it.
  Slot mover = 0;
  std::uint64_t worked_on = 0;  // Particle-ticks since the extras were measured.
};

World::World(double tick_rate, std::uint64_t seed) : parts_(std::make_unique<Parts>(tick_rate, seed)) {
  CAROM_ASSERT(tick_rate >= kMinTickRate && tick_rate <= kMaxTickRate);
}
World::World(WorldSnapshot snapshot) : World(snapshot.tick_rate, snapshot.seed) {
  RestoreSnapshot(std::move(snapshot), parts_->world);
  parts_->MeasureExtras();
}
World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

bool World::Step(const StepOptions& options) {
  Parts& parts = *parts_;
  const MemoryMeter::Scope scope(&parts.meter);
  parts.world.particles.PrepareThreads();
  if (parts.undo.is_hidden()) parts.undo.Toggle();
  parts.SetBudget(options.budget);
  try {
    if (!parts.is_in_tick) parts.BeginTick(options.events);
    const bool is_complete = parts.ContinueTick(options.should_yield);
    parts.SetBudget(nullptr);
    if (!is_complete) return false;
  } catch (...) {
    parts.SetBudget(nullptr);
    CancelTick();
    throw;
  }
  parts.FinishTick();
  return true;
}

void World::SuspendTick() {
  if (parts_->is_in_tick && !parts_->undo.is_hidden()) parts_->undo.Toggle();
}

void World::CancelTick() {
  const MemoryMeter::Scope scope(&parts_->meter);
  if (std::exchange(parts_->is_in_tick, false)) parts_->undo.Discard();
  parts_->pipeline.Release();
  parts_->events = {};
  if (parts_->meter.extras() > 0) parts_->MeasureExtras();
}

void World::Skip(Tick ticks) {
  CAROM_ASSERT(!parts_->is_in_tick && ticks > 0 && ticks <= CountIdleTicks());
  parts_->world.tick += ticks;
  parts_->world.impulses = {};
  parts_->events = {};
  if (parts_->listener) parts_->listener->OnSkip(ticks);
}

WorkingMemory World::working_memory() const { return {parts_->meter.used(), parts_->meter.extras()}; }

const TickEvents& World::events() const { return parts_->events; }

const Counters& World::tick_counters() const { return parts_->pipeline.counters(); }

std::uint32_t World::tick_digest() const { return parts_->pipeline.digest(); }

void World::TakeChangedSlots(std::vector<Slot>& slots) {
  CAROM_ASSERT(parts_->ShowsWholeTick());
  parts_->world.particles.TakeChanged(slots);
}

void World::SetListener(std::shared_ptr<ChangeListener> listener) { parts_->listener = std::move(listener); }

ParticleId World::Spawn(const ParticleSpec& spec) { return parts_->Change<change::Spawn>(spec).Spawn(spec); }

std::uint64_t World::Spawn(const ParticleSpec& spec, const Cloud& cloud) {
  const CloudSpec only{spec, cloud};
  return SpawnClouds({&only, 1}).front();
}

std::vector<std::uint64_t> World::SpawnClouds(std::span<const CloudSpec> clouds) {
  const Vec3& period = flight().space().period();
  std::vector<CloudSpec> fitted(clouds.begin(), clouds.end());
  WorldState& world = parts_->Change<change::SpawnClouds>(fitted);
  // Balls are placed apart only within their box, so it must not meet its own image.
  for (auto& [particle, cloud, avoids_others] : fitted) {
    if (state().rules.Between(particle.body.group, particle.body.group).response == Response::kPass) continue;
    for (int axis = 0; axis < 3; ++axis) {
      if (period[axis] > 0)
        cloud.spread[axis] = std::min(cloud.spread[axis], period[axis] / 2 - particle.body.radius);
    }
  }
  return physics::SpawnClouds(world, fitted);
}

void World::Remove(Slot slot) { parts_->Change<change::Remove>(IdOf(slot)).Remove(slot); }

void World::SetState(Slot slot, const State& state) {
  Restart(parts_->Change<change::SetState>(IdOf(slot), state), slot, state);
}

void World::ApplyImpulse(Slot slot, const Vec3& impulse, const Vec3& offset) {
  const Body body = BodyOf(slot);
  State changed = StateOf(slot);
  const Vec3 twist = glm::cross(geometry::Shortened(offset, body.radius), impulse);
  changed.velocity += impulse / body.mass;
  changed.spin = geometry::Shortened(
      changed.spin + twist / (kInertiaShare * body.mass * body.radius * body.radius), kMaxSpin);
  Restart(parts_->Change<change::ApplyImpulse>(IdOf(slot), impulse, offset), slot, changed);
}

void World::SetBody(Slot slot, const Body& body) {
  CAROM_ASSERT(body.radius > 0 && body.mass > 0 && body.group < kMaxGroups);
  WorldState& world = parts_->Change<change::SetBody>(IdOf(slot), body);
  const State now = StateOf(slot);
  world.particles.SetBody(slot, body);
  world.Relaunch(slot, now.position, now.velocity);
  world.particles[slot].body.revision = static_cast<std::uint16_t>(++world.body_revision);
}

EmitterId World::AddEmitter(const Emitter& emitter) {
  WorldState& world = parts_->Change<change::AddEmitter>(emitter);
  const std::uint64_t number = world.next_emitter_id++;
  const std::uint64_t seed = emitter.seed ? Digest(*emitter.seed) : Digest(world.seed, number, number);
  return world.emitters.emplace(static_cast<EmitterId>(number), PlacedEmitter{emitter, world.tick, 0, seed})
      .first->first;
}

void World::RemoveEmitter(EmitterId id) {
  CAROM_ASSERT(state().emitters.contains(id));
  parts_->Change<change::RemoveEmitter>(id).emitters.erase(id);
}

void World::SetParticleLimit(std::size_t limit) {
  if (limit != state().particle_limit) parts_->Change<change::SetParticleLimit>(limit).particle_limit = limit;
}

ColliderId World::AddCollider(const Collider& collider) {
  WorldState& world = parts_->Change<change::AddCollider>(collider);
  const ColliderId id{world.next_collider_id++};
  Place(world, world.colliders[id], collider);
  return id;
}

void World::ReplaceCollider(ColliderId id, const Collider& collider) {
  WorldState& world = parts_->Change<change::ReplaceCollider>(id, collider);
  Place(world, ColliderIn(world, id), collider);
  world.disturbed.insert(id);
}

void World::RefitCollider(ColliderId id, const Collider& collider) {
  WorldState& world = parts_->Change();
  PlacedCollider& placed = ColliderIn(world, id);
  Collider& fitted = placed.collider;
  const auto way_of = [](const std::optional<Joint>& joint) {
    return joint ? std::optional(std::pair{joint->kind, joint->axis}) : std::nullopt;
  };
  if (way_of(fitted.joint) != way_of(collider.joint) || fitted.pivot != collider.pivot) {
    const geometry::MovingPose now = SteadyMotionOf(id);
    Collider anew = collider;
    anew.pose = now.pose;
    anew.velocity = placed.has_target ? Vec3{0} : now.velocity;
    anew.angular_velocity = placed.has_target ? Vec3{0} : now.spin;
    return ReplaceCollider(id, anew);
  }
  parts_->Change<change::RefitCollider>(id, collider);
  const Collider before = std::exchange(fitted, collider);
  fitted.pose = before.pose;
  fitted.velocity = before.velocity;
  fitted.angular_velocity = before.angular_velocity;
  if (const std::optional<Joint>& joint = fitted.joint) {
    placed.joint.position = std::clamp(placed.joint.position, joint->low, joint->high);
    if (joint->motor_speed != before.joint->motor_speed || joint->motor_force == 0) {
      placed.joint.motor_speed = joint->motor_speed;
      placed.joint.motor_target.reset();
    }
  }
  placed.driven = placed.driven || fitted.oscillation.IsActive();
  world.disturbed.insert(id);
  world.collider_index_is_stale = true;
}

void World::SetJointVelocity(ColliderId part, double velocity) {
  WorldState& world = parts_->Change<change::SetJointVelocity>(part, velocity);
  PlacedCollider& placed = ColliderIn(world, part);
  CAROM_ASSERT(placed.collider.joint.has_value());
  if (const ParticleId island = std::exchange(placed.joint.island, {}); island != ParticleId{})
    world.islands_to_wake.insert(island);
  placed.joint.velocity = velocity;
  placed.since = world.tick;
  ++world.motion_revision;
}

void World::DriveCollider(ColliderId id, const Vec3& velocity, const Vec3& angular_velocity) {
  Drive(parts_->Change<change::DriveAtVelocity>(id, velocity, angular_velocity), id, velocity,
        angular_velocity);
}

void World::DriveMotor(ColliderId part, const MotorDrive& drive) {
  Drive(parts_->Change<change::DriveMotor>(part, drive), part, drive);
}

void World::DriveCollider(ColliderId id, const Target& target) {
  Drive(parts_->Change<change::DriveToTarget>(id, target), id, target);
}

void World::DriveToGoal(ColliderId id, const Goal& goal) {
  const Target target{WithPose(SteadyMotionOf(id), goal.position, goal.rotation_degrees), goal.seconds,
                      goal.max_speed, goal.max_angular_speed};
  Drive(parts_->Change<change::DriveToGoal>(id, goal), id, target);
}

void World::RemoveCollider(ColliderId id) {
  CAROM_ASSERT(state().colliders.contains(id));
  WorldState& world = parts_->Change<change::RemoveCollider>(id);
  world.colliders.erase(id);
  world.disturbed.insert(id);
  world.collider_index_is_stale = true;
  ++world.motion_revision;
}

void World::SetEnvironment(const Environment& environment) {
  WorldState& world = parts_->Change<change::SetEnvironment>(environment);
  // Even an equal environment is stored: its zeros may have other signs, and a restored world will have
  // those.
  const Flight flown =
      std::exchange(world.flight, Flight(environment, world.flight.tick_seconds(), world.flight.held()));
  if (world.flight.environment() == flown.environment()) return;
  if (environment.period != flown.environment().period) world.collider_index_is_stale = true;
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (IsOccupied(slot) && !world.particles[slot].IsStuck()) world.Replan(slot, flown);
  }
  world.WrapParticles();
}

void World::HoldForce(const HeldForce& held) {
  CAROM_ASSERT(held.group < kMaxGroups);
  WorldState& world = parts_->Change<change::HoldForce>(held);
  const Flight flown = world.flight;
  world.flight.Hold(held);
  if (world.flight.held() == flown.held()) return;
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (!IsOccupied(slot)) continue;
    const Particle& particle = world.particles.Read(slot);
    if (particle.body.group != held.group || particle.IsStuck()) continue;
    if (particle.island() != ParticleId{}) world.islands_to_wake.insert(particle.island());
    world.Replan(slot, flown);
  }
}

void World::SetPairRule(Group first, Group second, const PairRule& rule) {
  CAROM_ASSERT(first < kMaxGroups && second < kMaxGroups);
  WorldState& world = parts_->Change<change::SetPairRule>(first, second, rule);
  world.rules.Set(first, second, rule);
  world.collider_index_is_stale = true;
}

const WorldState& World::state() const { return parts_->world; }
Tick World::tick() const { return state().tick; }
double World::tick_rate() const { return state().tick_rate; }
std::uint64_t World::seed() const { return state().seed; }
const Flight& World::flight() const { return state().flight; }
const Counters& World::counters() const { return state().counters; }
ParticleId World::next_particle_id() const { return ParticleId{state().next_particle_id}; }
ColliderId World::next_collider_id() const { return ColliderId{state().next_collider_id}; }
EmitterId World::next_emitter_id() const { return EmitterId{state().next_emitter_id}; }
std::size_t World::particle_count() const { return state().particles.size(); }
const ColliderSet& World::colliders() const { return state().colliders; }
bool World::HasEmitter(EmitterId id) const { return state().emitters.contains(id); }
std::uint64_t World::motion_revision() const { return state().motion_revision; }
std::uint64_t World::body_revision() const { return state().body_revision; }
const JointState& World::JointOf(ColliderId part) const { return ColliderIn(state(), part).joint; }
const geometry::Pose& World::RestPoseOf(ColliderId part) const {
  return ColliderIn(state(), part).collider.pose;
}
SensorCount World::CountOf(ColliderId sensor) const { return ColliderIn(state(), sensor).count; }
Slot World::slot_count() const { return state().particles.slot_count(); }
bool World::IsOccupied(Slot slot) const {
  CAROM_ASSERT(slot < slot_count());
  return state().particles.IsOccupied(slot);
}
std::optional<Slot> World::Find(ParticleId id) const { return state().particles.Find(id); }
ParticleId World::IdOf(Slot slot) const { return ParticleIn(state(), slot).id; }
Body World::BodyOf(Slot slot) const { return ParticleIn(state(), slot).body.Unpacked(); }
bool World::MayHaveNewBody(Slot slot, std::uint64_t revision) const {
  const std::uint64_t now = body_revision();
  return static_cast<std::uint16_t>(now - ParticleIn(state(), slot).body.revision) < now - revision;
}
void World::Prefetch(Slot slot) const { state().particles.Prefetch(slot); }
const Path& World::PathOf(Slot slot) const { return ParticleIn(state(), slot).path; }
WorldSnapshot World::Snapshot() const {
  CAROM_ASSERT(parts_->ShowsWholeTick());
  return MakeSnapshot(state());
}
std::function<WorldSnapshot()> World::BeginSnapshot() {
  CAROM_ASSERT(parts_->ShowsWholeTick());
  return BeginMakingSnapshot(parts_->world);
}

State World::StateOf(Slot slot) const {
  const Particle& particle = ParticleIn(state(), slot);
  const geometry::Arc now = flight().ArcAt(particle.path, tick());
  return {now.position, now.velocity, particle.spin};
}

geometry::MovingPose World::MotionOf(ColliderId id) const {
  return ColliderIn(state(), id).MotionAt(tick(), flight().tick_seconds());
}

geometry::MovingPose World::SteadyMotionOf(ColliderId id) const {
  return ColliderIn(state(), id).SteadyMotionAt(tick(), flight().tick_seconds());
}

Vec3 World::WrappedBy(Slot slot) const {
  const Particle& particle = ParticleIn(state(), slot);
  return particle.extras ? particle.extras->wrapped_by : Vec3{0};
}

Forces World::MeasureForces() const {
  CAROM_ASSERT(parts_->ShowsWholeTick());
  return physics::MeasureForces(state());
}

std::vector<ContactForce> World::ListContacts() const {
  CAROM_ASSERT(parts_->ShowsWholeTick());
  return physics::ListContacts(state());
}

std::optional<Tick> World::StopOf(ColliderId id) const {
  const Tick until = ColliderIn(state(), id).until;
  return until > tick() && until != kNever ? std::optional(until) : std::nullopt;
}

bool World::HasTarget(ColliderId id) const { return ColliderIn(state(), id).has_target; }

std::vector<ColliderId> World::DrivenColliders(Tick since) const {
  std::vector<ColliderId> ids;
  for (const auto& [id, placed] : state().colliders) {
    if (placed.driven && placed.since >= since) ids.push_back(id);
  }
  return ids;
}

Totals World::Sum() const {
  CAROM_ASSERT(parts_->ShowsWholeTick());
  Totals totals;
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (!IsOccupied(slot)) continue;
    const auto [wrapped, velocity, spin] = StateOf(slot);
    const Vec3 position = wrapped + WrappedBy(slot);
    const double mass = BodyOf(slot).mass;
    const double inertia = kInertiaShare * mass * BodyOf(slot).radius * BodyOf(slot).radius;
    totals.mass += mass;
    totals.kinetic_energy += 0.5 * mass * geometry::SquaredLength(velocity);
    totals.rotational_energy += 0.5 * inertia * geometry::SquaredLength(spin);
    totals.potential_energy -= mass * glm::dot(flight().environment().gravity, position);
    totals.momentum += mass * velocity;
    totals.angular_momentum += mass * glm::cross(position, velocity) + inertia * spin;
    totals.pressure_volume += glm::outerProduct(velocity, mass * velocity);
    if (!IsStill(PathOf(slot).motion)) ++totals.moving;
  }
  totals.pressure_volume += MeasureVirial(state());
  for (const auto& [id, placed] : state().colliders) {
    if (placed.collider.joint)
      totals.part_energy += EnergyOf(placed.collider, flight().environment().gravity, placed.joint);
  }
  return totals;
}

bool World::AreParticlesStill() {
  Parts& parts = *parts_;
  if (parts.are_still) return true;
  // A particle that moved last time most likely still does.
  const Slot count = slot_count();
  for (Slot looked = 0; looked < count;
       ++looked, parts.mover = parts.mover + 1 == count ? 0 : parts.mover + 1) {
    if (IsOccupied(parts.mover) && !IsStill(PathOf(parts.mover).motion)) return false;
  }
  return parts.are_still = true;
}

bool World::IsAtRest() const {
  const WorldState& world = state();
  const auto has_more_to_do = [&](Slot slot) {
    return slot < slot_count() && IsOccupied(slot) &&
           world.particles[slot].segment.duration != geometry::kInfinity;
  };
  if (has_more_to_do(parts_->mover)) return false;
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (has_more_to_do(slot)) return false;
  }
  return !world.collider_index_is_stale && world.islands_to_wake.empty() &&
         std::ranges::all_of(world.colliders, [&](const auto& entry) { return world.IsIdle(entry.first); }) &&
         std::ranges::all_of(world.emitters, [](const auto& entry) { return IsExhausted(entry.second); });
}

Tick World::CountIdleTicks() const {
  const WorldState& world = state();
  const auto moves = [&](const auto& entry) {
    const PlacedCollider& placed = entry.second;
    return placed.collider.belt_velocity != Vec3{0} || placed.collider.oscillation.IsActive() ||
           (placed.driven && (StopOf(entry.first) || MotionOf(entry.first).IsMoving()));
  };
  if (std::ranges::any_of(world.colliders, moves) || !IsAtRest()) return 0;
  Tick end = kLastExactTick;
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (!IsOccupied(slot)) continue;
    const Particle& particle = world.particles[slot];
    if (!IsStill(particle.path.motion) || particle.spin != Vec3{0}) return 0;
    end = std::min(end, NextDueTick(particle, world.flight.tick_seconds(), world.tick));
  }
  return end - std::min(end, world.tick);
}

std::uint64_t World::Hash() const {
  CAROM_ASSERT(parts_->ShowsWholeTick());
  // Stored paths rather than present positions, and a sum, so that the order of the slots does not count.
  std::uint64_t sum = 0;
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (!IsOccupied(slot)) continue;
    const auto& [path, segment, id, body, spin, extras] = ParticleIn(state(), slot);
    sum += Digest(id, body.traits->expiry, path.tick, path.offset, static_cast<std::uint64_t>(path.motion),
                  Digest(path.arc.position), Digest(path.arc.velocity), Digest(spin), body.radius, body.mass,
                  body.material().restitution, std::uint64_t{body.group});
  }
  for (const ColliderId id : DrivenColliders()) {
    const auto [pose, velocity, spin, unsteady] = MotionOf(id);
    sum += Digest(Digest(pose.position()), Digest(pose.rotation()[0]), Digest(pose.rotation()[1]),
                  Digest(velocity), Digest(spin));
  }
  const Environment& environment = flight().environment();
  return Digest(sum, tick(), tick_rate(), Digest(environment.gravity), Digest(environment.wind),
                environment.drag);
}

}  // namespace carom::physics
