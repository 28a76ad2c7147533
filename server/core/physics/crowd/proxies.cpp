#include "server/core/physics/crowd/proxies.h"

#include "server/core/base/assert.h"
#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/model/random.h"

namespace carom::physics {
namespace {

bool FliesFreely(const Particle& particle, Tick tick) {
  return particle.path.motion == Motion::kFree && particle.segment.ending != SegmentEnding::kUnknown &&
         !particle.IsStuck() && particle.path.tick <= tick;
}

}  // namespace

bool Proxies::IsLasting(ProxyPair pair, double time) const {
  if (list[pair.a].segment.arc.acceleration == list[pair.b].segment.arc.acceleration) return false;
  const geometry::Arc a = list[pair.a].At(time);
  const geometry::Arc b = list[pair.b].At(time);
  const Vec3 offset = space().Offset(a.position, b.position);
  const double distance = glm::length(offset);
  const double tolerance = context.colliders.ToleranceAt(a.position);
  if (distance == 0 || distance > list[pair.a].radius + list[pair.b].radius + tolerance) return false;
  const Vec3 normal = offset / distance;
  const Vec3 velocity = a.velocity - b.velocity;
  const double pressing = -glm::dot(a.acceleration - b.acceleration, normal) -
                          geometry::SquaredLength(geometry::Across(velocity, normal)) / distance;
  if (pressing <= 0) return false;
  const double restitution = MaterialBetween(pair.a, pair.b).restitution;
  const geometry::Sphere smaller{a.position, std::min(list[pair.a].radius, list[pair.b].radius), tolerance};
  return std::abs(glm::dot(velocity, normal)) <= pressing * LastingSeconds(restitution, pressing, smaller);
}

bool Proxies::AllowsBallistic() const {
  return !context.flight.integrates_any() && !context.colliders.has_sensors() &&
         context.colliders.parts().empty();
}

[[gnu::flatten]] bool Proxies::Load(ProxyIndex first, std::span<const Slot> slots, std::span<const Slot> due,
                                    SweptIntegrator& integrator) {
  constexpr std::size_t kAhead = 8;
  // Copies, since the bytes that are written might alias anything.
  const std::span proxies = std::span(list).subspan(first, slots.size());
  const Tick tick = context.tick;
  const double tick_seconds = context.tick_seconds();
  const bool allows_ballistic = AllowsBallistic();
  const bool has_drag = context.flight.has_drag();

  std::fill_n(touched.begin() + first, slots.size(), 0);
  bool awake = false;
  auto next_due = std::ranges::lower_bound(due, slots.front());
  for (std::size_t next = 0; next < slots.size(); ++next) {
    if (next + kAhead < slots.size()) {
      particles.Prefetch(slots[next + kAhead]);
      FetchAll(proxies[next + kAhead]);
    }
    const Particle& particle = particles.Read(slots[next]);
    const Path& path = particle.path;
    const bool is_due = next_due != due.end() && *next_due == slots[next];
    const bool is_ballistic = allows_ballistic && FliesFreely(particle, tick);
    // As TickSegmentOf would have it, for the many that fly right through the tick.
    const double flown =
        static_cast<double>(static_cast<std::int64_t>(tick - path.tick)) * tick_seconds - path.offset;
    const bool flies_through =
        is_ballistic && !has_drag && path.tick < tick && flown + 2 * tick_seconds < particle.segment.duration;
    BallProxy& proxy =
        proxies[next] = {.segment = flies_through ? TickSegment{path.arc.From(flown), 0, geometry::kInfinity}
                                                  : integrator.TickSegmentOf(particle),
                         .radius = particle.body.radius,
                         .inverse_mass = 1 / particle.body.mass,
                         .material = &particle.body.material(),
                         .slot = slots[next],
                         .version = 1,
                         .group = particle.body.group,
                         .is_ballistic = is_ballistic};
    if (flies_through && !is_due && awake) continue;

    const auto index = static_cast<ProxyIndex>(first + next);
    touched[index] = is_due ? 1 : 0;
    next_due += is_due ? 1 : 0;
    if (!is_ballistic || proxy.segment.end == 0) LoadUnusual(index, integrator);
    // A ball that has just come to rest counts as awake, since it may overlap another.
    awake =
        awake || proxy.IsAwake() || (touched[index] != 0 && progress[index].change != PathChange::kSamePath);
  }
  return awake;
}

[[gnu::noinline]] void Proxies::LoadUnusual(ProxyIndex index, SweptIntegrator& integrator) {
  BallProxy& proxy = list[index];
  const Particle& particle = Read(index);
  if (particle.IsStuck()) {
    proxy.mode = ProxyMode::kStuck;
    proxy.inverse_mass = 0;
  }
  if (particle.path.motion == Motion::kPiled) {
    GiveToPile(index, ProxyMode::kPiled);
    proxy.segment.end = geometry::kInfinity;
  } else if (particle.path.motion == Motion::kResting && particle.island() != ParticleId{}) {
    proxy.mode = ProxyMode::kAsleep;
    if (!may_pile) may_pile = true;
  } else if (proxy.segment.end == 0) {
    // A segment that starts with the tick is planned here, where threads share the work.
    integrator.FinishSegment(ParticleOf(index), progress[index]);
    Refresh(index, integrator);
  }
}

void Proxies::Refresh(ProxyIndex index, const SweptIntegrator& integrator) {
  if (progress[index].change == PathChange::kRemoved) return Remove(index);
  BallProxy& proxy = list[index];
  const Particle& particle = Read(index);
  proxy.segment = integrator.TickSegmentOf(particle);
  proxy.inverse_mass = particle.IsStuck() ? 0 : 1 / particle.body.mass;
  proxy.is_ballistic = AllowsBallistic() && FliesFreely(particle, context.tick);
  ++proxy.version;
  touched[index] = 1;
  if (particle.IsStuck()) {
    proxy.mode = ProxyMode::kStuck;
  } else if (proxy.mode == ProxyMode::kStuck) {
    proxy.mode = ProxyMode::kFree;
  }
  if (progress[index].is_carried) proxy.mode = ProxyMode::kInactive;
}

void Proxies::Interrupt(ProxyIndex index, SweptIntegrator& integrator, double time) {
  CAROM_ASSERT(list[index].IsSwept());
  BallProxy& proxy = list[index];
  if (!proxy.is_ballistic || proxy.version > kMostBallisticImpacts) {
    integrator.Interrupt(ParticleOf(index), progress[index], time);
    return Refresh(index, integrator);
  }
  const geometry::Arc now = proxy.At(time);
  proxy.segment = {{now.position, now.velocity}, time, time};
  proxy.is_ahead_of_particle = true;
  proxy.is_far_from_colliders = false;
  ++proxy.version;
  touched[index] = 1;
}

void Proxies::SetVelocity(ProxyIndex index, const Vec3& velocity) {
  CAROM_ASSERT(geometry::IsFinite(velocity));
  list[index].segment.arc.velocity = velocity;
  if (!list[index].is_ahead_of_particle) ParticleOf(index).path.arc.velocity = velocity;
}

bool Proxies::ClearsColliders(ProxyIndex index, const geometry::Arc& arc, double time) const {
  const BallProxy& proxy = list[index];
  const double seconds = context.tick_seconds() - time;
  if (geometry::LargestMagnitude(arc.PositionAt(seconds)) > kMaxCoordinate ||
      context.colliders.TimeAmongImages(arc) < seconds)
    return false;
  const StoredBody body{.group = proxy.group};
  const double tolerance = context.colliders.ToleranceAt(arc.position);
  const geometry::FirstHit hit =
      context.colliders.Sweep({arc, proxy.radius, tolerance, tolerance}, {body, time}, seconds);
  return !hit.found() && !hit.overlapping();
}

double Proxies::UnsweptSegmentSeconds() const { return kInterruptedHorizonTicks * context.tick_seconds(); }

bool Proxies::StaysFarFromColliders(const geometry::Arc& arc, double radius) const {
  const ColliderIndex& colliders = context.colliders;
  if (colliders.has_driven() || context.flight.has_drag() ||
      geometry::LargestMagnitude(arc.velocity) <= kStillSpeed)
    return false;
  const double half = UnsweptSegmentSeconds() / 2;
  const geometry::Arc middle = arc.From(half);
  const double reach = radius + middle.Travel(half) + 2 * colliders.ToleranceAt(middle.position);
  bool is_open = geometry::LargestMagnitude(middle.position) + reach < kMaxCoordinate &&
                 colliders.TimeAmongImages(arc) >= 2 * half;
  colliders.FixedNear(middle.position, reach, [&](std::uint32_t /*collider*/) { is_open = false; });
  return is_open;
}

bool Proxies::TryStayingBallistic(ProxyIndex index) {
  BallProxy& proxy = list[index];
  const double time = proxy.segment.start;
  if (!proxy.is_ahead_of_particle || time >= context.tick_seconds()) return false;
  const geometry::Arc arc = BallisticArc(proxy.segment.arc.position, proxy.segment.arc.velocity, time);
  if (!ClearsColliders(index, arc, time)) return false;
  proxy.segment = {arc, time, geometry::kInfinity};
  return true;
}

// Gives the particle the path of its proxy. Unless that is far from colliders, the segment has no length, and
// the integrator will plan the same flight after it.
void Proxies::CatchUp(ProxyIndex index) {
  BallProxy& proxy = list[index];
  Particle& particle = particles[proxy.slot];
  proxy.is_ahead_of_particle = false;
  particle.path = {proxy.segment.arc, context.tick, proxy.segment.start, Motion::kFree};
  particle.segment = {.duration = proxy.is_far_from_colliders ? UnsweptSegmentSeconds() : 0,
                      .ending = SegmentEnding::kClear};
  progress[index].arrived = progress[index].interrupted = true;
  if (progress[index].change != PathChange::kRemoved) progress[index].change = PathChange::kNewPath;
}

void Proxies::Freeze(ProxyIndex index, SweptIntegrator& integrator, double time) {
  CAROM_ASSERT(list[index].mode == ProxyMode::kFree || list[index].mode == ProxyMode::kJoining);
  Particle& particle = ParticleOf(index);
  integrator.Interrupt(particle, progress[index], time);
  if (progress[index].change == PathChange::kRemoved) return Remove(index);
  particle.path.motion = Motion::kPiled;
  particle.segment = {};
  BallProxy& proxy = list[index];
  proxy.segment = {{.position = particle.path.arc.position}, time, geometry::kInfinity};
  GiveToPile(index, ProxyMode::kPiled);
  ++proxy.version;
}

void Proxies::PileUp(ProxyIndex index, SweptIntegrator& integrator, double time) {
  BallProxy& proxy = list[index];
  if (proxy.mode == ProxyMode::kFree || proxy.mode == ProxyMode::kJoining) Freeze(index, integrator, time);
  if (proxy.mode != ProxyMode::kPiled) return;
  Particle& particle = ParticleOf(index);
  integrator.Resume(particle, progress[index], time);
  proxy.segment = {particle.path.arc, time, geometry::kInfinity};
}

void Proxies::Remove(ProxyIndex index) {
  progress[index].change = PathChange::kRemoved;
  list[index].mode = ProxyMode::kInactive;
  ++list[index].version;
  touched[index] = 1;
}

Vec3 Proxies::NormalBetween(ProxyPair pair, const Vec3& offset) const {
  if (const double squared = geometry::SquaredLength(offset); squared > 0) return offset / std::sqrt(squared);
  Random random((static_cast<std::uint64_t>(Read(pair.a).id) << 32) ^
                static_cast<std::uint64_t>(Read(pair.b).id));
  return glm::normalize(geometry::Across(random.Direction(), context.flight.lock()));
}

void Wake(Particle& particle, Tick tick, double offset) {
  CAROM_ASSERT(particle.island() != ParticleId{});
  particle.path = {{.position = particle.path.arc.position}, tick, offset, Motion::kPiled};
  particle.segment = {};
  particle.extras->island = {};
  particle.extras->still_seconds = 0;
}

}  // namespace carom::physics
