#include "server/physics/world.h"

#include <xxhash.h>

#include <array>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "server/physics/particle_store.h"
#include "server/physics/random.h"
#include "server/physics/scenery.h"
#include "server/physics/tick_run.h"

namespace carom::physics {
namespace {

// A lifetime that is a whole number of ticks but for rounding does not get one more.
constexpr double kLifetimeRoundingTicks = 1e-6;

template <class... Values>
std::uint64_t Digest(Values... values) {
  static_assert(((sizeof values == 8) && ...));
  const std::array words{std::bit_cast<std::uint64_t>(values)...};
  return XXH3_64bits(words.data(), sizeof words);
}

std::uint64_t Digest(const Vec3& v) { return Digest(v.x, v.y, v.z); }

}  // namespace

struct World::Parts {
  Parts(double rate, std::uint64_t world_seed) : tick_rate(rate), seed(world_seed), flight({}, 1 / rate) {}

  // Starts a path at the present tick; the particle looks at its surroundings in the next step.
  void Launch(Particle& particle, const Vec3& position, const Vec3& velocity) const {
    particle.path = {{position, velocity, flight.Acceleration(velocity, flight.tick_seconds())}, tick};
    particle.leg = {};
  }

  void Relaunch(Slot slot, const Vec3& position, const Vec3& velocity) {
    Launch(particles[slot], position, velocity);
    particles.SetDue(slot, tick);
    particles.MarkChanged(slot);
  }

  // Keeps the motion, which `flown` describes, but forgets what was known to lie ahead.
  void Replan(Slot slot, const Flight& flown) {
    Path& path = particles[slot].path;
    const geometry::Arc now = flown.ArcAt(path, tick);
    const Motion motion = path.motion;
    Relaunch(slot, now.position, now.velocity);
    if (motion == Motion::kSliding || motion == Motion::kResting) path = {now, tick, 0, motion};
  }

  [[nodiscard]] bool StaysStuck(const Particle& particle) const {
    const ColliderId id = particle.leg.stuck_to;
    return particle.path.motion == Motion::kStuck && !disturbed.contains(id) &&
           rules.AgainstCollider(particle.body.group, colliders.at(id).group).response == Response::kStick;
  }

  // Done once a tick, however many colliders and rules have changed.
  void RefreshScenery() {
    scenery = Scenery(colliders, rules);
    for (Slot slot = 0; slot < particles.slot_count(); ++slot) {
      if (particles.IsOccupied(slot) && !StaysStuck(particles[slot])) Replan(slot, flight);
    }
    disturbed.clear();
    scenery_is_stale = false;
  }

  const double tick_rate;
  const std::uint64_t seed;
  Tick tick = 0;
  std::uint64_t next_particle_id = 1;
  std::uint32_t next_collider_id = 1;
  Flight flight;
  ParticleStore particles;

  std::map<ColliderId, Collider> colliders;
  PairRules rules;
  std::set<ColliderId> disturbed;  // Replaced or removed since the scenery was made.
  Scenery scenery;
  bool scenery_is_stale = false;

  TickRun run{particles, scenery, flight};
  Counters counters;
  TickEvents events;
};

World::World(double tick_rate, std::uint64_t seed) : parts_(std::make_unique<Parts>(tick_rate, seed)) {}
World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

bool World::Step(const StepOptions& options) {
  Parts& world = *parts_;
  if (!world.run.is_under_way()) {
    if (world.scenery_is_stale) world.RefreshScenery();
    world.run.Begin(world.tick);
  }
  if (!world.run.Continue(options)) return false;
  world.run.Finish(world.counters, world.events);
  ++world.tick;
  return true;
}

const TickEvents& World::events() const { return parts_->events; }

void World::TakeChangedSlots(std::vector<Slot>& slots) { parts_->particles.TakeChanged(slots); }

ParticleId World::Spawn(const ParticleSpec& spec) {
  Particle particle{.body = spec.body, .id = ParticleId{parts_->next_particle_id++}, .spin = spec.state.spin};
  if (spec.lifetime > 0) {
    const double ticks = std::ceil(spec.lifetime * parts_->tick_rate - kLifetimeRoundingTicks);
    particle.expiry = parts_->tick + static_cast<Tick>(std::max(ticks, 1.0));
  }
  parts_->Launch(particle, spec.state.position, spec.state.velocity);
  parts_->particles.Add(particle);
  return particle.id;
}

ParticleId World::Spawn(const ParticleSpec& spec, const Cloud& cloud) {
  const ParticleId first = next_particle_id();
  Random random(cloud.seed ? Digest(*cloud.seed) : Digest(parts_->seed, first));
  ParticleSpec member = spec;
  for (std::uint64_t index = 0; index < cloud.count; ++index) {
    member.state.position = spec.state.position + cloud.spread * random.InCube();
    member.state.velocity = CapSpeed(spec.state.velocity + cloud.speed * random.Direction());
    Spawn(member);
  }
  return first;
}

void World::Remove(Slot slot) { parts_->particles.Remove(slot); }

void World::SetState(Slot slot, const State& state) {
  parts_->particles[slot].spin = state.spin;
  parts_->Relaunch(slot, state.position, state.velocity);
}

void World::ApplyImpulse(Slot slot, const Vec3& impulse) {
  const State state = StateOf(slot);
  parts_->Relaunch(slot, state.position, CapSpeed(state.velocity + impulse / BodyOf(slot).mass));
}

ColliderId World::AddCollider(const Collider& collider) {
  const ColliderId id{parts_->next_collider_id++};
  parts_->colliders.emplace(id, collider);
  parts_->scenery_is_stale = true;
  return id;
}

void World::ReplaceCollider(ColliderId id, const Collider& collider) {
  parts_->colliders.at(id) = collider;
  parts_->disturbed.insert(id);
  parts_->scenery_is_stale = true;
}

void World::RemoveCollider(ColliderId id) {
  parts_->colliders.erase(id);
  parts_->disturbed.insert(id);
  parts_->scenery_is_stale = true;
}

void World::SetEnvironment(const Environment& environment) {
  if (environment == parts_->flight.environment()) return;
  const Flight flown = std::exchange(parts_->flight, Flight(environment, parts_->flight.tick_seconds()));
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (IsOccupied(slot) && PathOf(slot).motion != Motion::kStuck) parts_->Replan(slot, flown);
  }
}

void World::SetPairRule(Group first, Group second, const PairRule& rule) {
  parts_->rules.Set(first, second, rule);
  parts_->scenery_is_stale = true;
}

Tick World::tick() const { return parts_->tick; }
double World::tick_rate() const { return parts_->tick_rate; }
const Flight& World::flight() const { return parts_->flight; }
const Counters& World::counters() const { return parts_->counters; }
ParticleId World::next_particle_id() const { return ParticleId{parts_->next_particle_id}; }
ColliderId World::next_collider_id() const { return ColliderId{parts_->next_collider_id}; }
std::size_t World::particle_count() const { return parts_->particles.size(); }
Slot World::slot_count() const { return parts_->particles.slot_count(); }
bool World::IsOccupied(Slot slot) const { return parts_->particles.IsOccupied(slot); }
std::optional<Slot> World::Find(ParticleId id) const { return parts_->particles.Find(id); }
ParticleId World::IdOf(Slot slot) const { return parts_->particles[slot].id; }
const Body& World::BodyOf(Slot slot) const { return parts_->particles[slot].body; }
const Path& World::PathOf(Slot slot) const { return parts_->particles[slot].path; }

State World::StateOf(Slot slot) const {
  const Particle& particle = parts_->particles[slot];
  const geometry::Arc now = parts_->flight.ArcAt(particle.path, parts_->tick);
  return {now.position, now.velocity, particle.spin};
}

std::uint64_t World::Hash() const {
  // Stored paths rather than present positions, and a sum, so that the order of the slots does not count.
  std::uint64_t sum = 0;
  for (Slot slot = 0; slot < slot_count(); ++slot) {
    if (!IsOccupied(slot)) continue;
    const auto& [path, leg, body, id, expiry, spin] = parts_->particles[slot];
    sum += Digest(id, expiry, path.tick, path.offset, static_cast<std::uint64_t>(path.motion),
                  Digest(path.arc.position), Digest(path.arc.velocity), Digest(spin), body.radius, body.mass,
                  body.material.restitution, std::uint64_t{body.group});
  }
  const auto& [gravity, wind, drag] = parts_->flight.environment();
  return Digest(sum, parts_->tick, parts_->tick_rate, Digest(gravity), Digest(wind), drag);
}

}  // namespace carom::physics
