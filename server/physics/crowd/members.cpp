#include "server/physics/crowd/members.h"

#include "server/physics/crowd/tuning.h"
#include "server/physics/random.h"

namespace carom::physics {
namespace {

bool IsAwake(const Member& member) {
  const Stretch& stretch = member.stretch;
  return member.role == Role::kPiled || stretch.end < geometry::kInfinity ||
         stretch.arc.velocity != Vec3{0} || stretch.arc.acceleration != Vec3{0};
}

}  // namespace

bool Members::IsLasting(MemberPair pair, double time) const {
  if (list[pair.a].stretch.arc.acceleration == list[pair.b].stretch.arc.acceleration) return false;
  const geometry::Arc a = list[pair.a].At(time);
  const geometry::Arc b = list[pair.b].At(time);
  const double distance = glm::distance(a.position, b.position);
  const double tolerance = context.scenery.ToleranceAt(a.position);
  if (distance == 0 || distance > list[pair.a].radius + list[pair.b].radius + tolerance) return false;
  const Vec3 normal = (a.position - b.position) / distance;
  const Vec3 velocity = a.velocity - b.velocity;
  const double pressing = -glm::dot(a.acceleration - b.acceleration, normal) -
                          geometry::SquaredLength(geometry::Across(velocity, normal)) / distance;
  if (pressing <= 0) return false;
  const double restitution = MaterialBetween(pair.a, pair.b).restitution;
  return std::abs(glm::dot(velocity, normal)) <= pressing * LastingSeconds(restitution, pressing, tolerance);
}

bool Members::IsInPlainFlight(const Particle& particle) const {
  return particle.path.motion == Motion::kFree && particle.leg.ending != Ending::kUnknown &&
         !particle.IsStuck() && particle.path.tick <= context.tick && !context.flight.is_integrated() &&
         !context.scenery.has_sensors();
}

[[gnu::flatten]] bool Members::Enlist(MemberIndex first, std::span<const Slot> slots,
                                      std::span<const Slot> due, Mover& mover) {
  constexpr std::size_t kAhead = 8;
  bool awake = false;
  auto next_due = std::ranges::lower_bound(due, slots.front());
  for (std::size_t next = 0; next < slots.size(); ++next) {
    const auto index = static_cast<MemberIndex>(first + next);
    if (next + kAhead < slots.size()) {
      particles.Prefetch(slots[next + kAhead]);
      FetchAll(list[index + kAhead]);
    }
    const Particle& particle = particles.Read(slots[next]);
    const bool is_due = next_due != due.end() && *next_due == slots[next];
    Member& member = list[index];
    member.radius = particle.body.radius;
    member.inverse_mass = 1 / particle.body.mass;
    member.material = &particle.body.material;
    member.slot = slots[next];
    member.version = 1;
    member.lossy_impacts = 0;
    member.group = particle.body.group;
    member.role = Role::kFree;
    member.in_plain_flight = IsInPlainFlight(particle);
    member.is_ahead_of_particle = false;
    member.stretch = mover.StretchOf(particle);
    touched[index] = is_due ? 1 : 0;
    next_due += is_due ? 1 : 0;
    if (!member.in_plain_flight || member.stretch.end == 0) EnlistUnusual(index, mover);
    // One that has just come to rest may have done so in another.
    awake =
        awake || IsAwake(member) || (touched[index] != 0 && progress[index].outcome != Outcome::kSamePath);
  }
  return awake;
}

[[gnu::noinline]] void Members::EnlistUnusual(MemberIndex index, Mover& mover) {
  Member& member = list[index];
  const Particle& particle = Read(index);
  if (particle.IsStuck()) {
    member.role = Role::kStuck;
    member.inverse_mass = 0;
  }
  if (particle.path.motion == Motion::kPiled) {
    GiveToPile(index, Role::kPiled);
    member.stretch.end = geometry::kInfinity;
  } else if (particle.path.motion == Motion::kResting && particle.island() != ParticleId{}) {
    member.role = Role::kAsleep;
    if (!may_pile) may_pile = true;
  } else if (member.stretch.end == 0) {
    // A leg that starts with the tick is planned here, where threads share the work.
    mover.FinishLeg(ParticleOf(index), progress[index]);
    Refresh(index, mover);
  }
}

void Members::Refresh(MemberIndex index, const Mover& mover) {
  if (progress[index].outcome == Outcome::kRemoved) return Remove(index);
  Member& member = list[index];
  const Particle& particle = Read(index);
  member.stretch = mover.StretchOf(particle);
  member.inverse_mass = particle.IsStuck() ? 0 : 1 / particle.body.mass;
  member.in_plain_flight = IsInPlainFlight(particle);
  ++member.version;
  touched[index] = 1;
  if (particle.IsStuck()) {
    member.role = Role::kStuck;
  } else if (member.role == Role::kStuck) {
    member.role = Role::kFree;
  }
}

void Members::Interrupt(MemberIndex index, Mover& mover, double time) {
  Member& member = list[index];
  if (!member.in_plain_flight || member.version > kMostPlainImpacts) {
    mover.Interrupt(ParticleOf(index), progress[index], time);
    return Refresh(index, mover);
  }
  const geometry::Arc now = member.At(time);
  member.stretch = {{now.position, now.velocity}, time, time};
  member.is_ahead_of_particle = true;
  ++member.version;
  touched[index] = 1;
}

void Members::SetVelocity(MemberIndex index, const Vec3& velocity) {
  list[index].stretch.arc.velocity = velocity;
  if (!list[index].is_ahead_of_particle) ParticleOf(index).path.arc.velocity = velocity;
}

bool Members::TryFlyingOn(MemberIndex index) {
  Member& member = list[index];
  const double seconds = context.tick_seconds() - member.stretch.start;
  if (!member.is_ahead_of_particle || seconds <= 0) return false;
  geometry::Arc arc = member.stretch.arc;
  // In plain flight nothing else about the body counts.
  const Body body{.group = member.group};
  arc.acceleration = context.flight.Acceleration(body, {.velocity = arc.velocity}, seconds);
  if (geometry::LargestMagnitude(arc.PositionAt(seconds)) > kMaxCoordinate) return false;

  const double tolerance = context.scenery.ToleranceAt(arc.position);
  const geometry::FirstHit hit = context.scenery.Sweep({arc, member.radius, tolerance, tolerance},
                                                       {body, member.stretch.start}, seconds);
  if (hit.found() || hit.overlapping()) return false;
  member.stretch = {arc, member.stretch.start, geometry::kInfinity};
  return true;
}

// Leaves the particle on a leg of no length, after which its Mover will plan the same flight.
void Members::CatchUp(MemberIndex index) {
  Member& member = list[index];
  Particle& particle = particles[member.slot];
  member.is_ahead_of_particle = false;
  particle.path = {member.stretch.arc, context.tick, member.stretch.start, Motion::kFree};
  particle.leg = {.ending = Ending::kClear};
  progress[index].arrived = progress[index].interrupted = true;
  if (progress[index].outcome != Outcome::kRemoved) progress[index].outcome = Outcome::kNewPath;
}

void Members::Freeze(MemberIndex index, Mover& mover, double time) {
  Particle& particle = ParticleOf(index);
  mover.Interrupt(particle, progress[index], time);
  if (progress[index].outcome == Outcome::kRemoved) return Remove(index);
  particle.path.motion = Motion::kPiled;
  particle.leg = {};
  Member& member = list[index];
  member.stretch = {{.position = particle.path.arc.position}, time, geometry::kInfinity};
  GiveToPile(index, Role::kPiled);
  ++member.version;
}

void Members::Remove(MemberIndex index) {
  progress[index].outcome = Outcome::kRemoved;
  list[index].role = Role::kGone;
  ++list[index].version;
  touched[index] = 1;
}

Vec3 Members::NormalBetween(MemberPair pair, const Vec3& offset) const {
  if (const double squared = geometry::SquaredLength(offset); squared > 0) return offset / std::sqrt(squared);
  Random random((static_cast<std::uint64_t>(Read(pair.a).id) << 32) ^
                static_cast<std::uint64_t>(Read(pair.b).id));
  return glm::normalize(geometry::Across(random.Direction(), context.flight.lock()));
}

void Wake(Particle& particle, Tick tick) {
  particle.path = {{.position = particle.path.arc.position}, tick, 0, Motion::kPiled};
  particle.leg = {};
  particle.ties->island = {};
  particle.ties->still_seconds = 0;
}

}  // namespace carom::physics
