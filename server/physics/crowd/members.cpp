#include "server/physics/crowd/members.h"

#include "server/physics/crowd/tuning.h"
#include "server/physics/random.h"

namespace carom::physics {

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

inline void Members::ReadPath(Member& member, const Particle& particle, const Mover& mover) const {
  member.stretch = mover.StretchOf(particle);
  member.inverse_mass = particle.IsStuck() ? 0 : 1 / particle.body.mass;
  member.in_plain_flight = particle.path.motion == Motion::kFree && particle.leg.ending != Ending::kUnknown &&
                           !particle.IsStuck() && particle.path.tick <= context.tick &&
                           !context.flight.is_integrated() && !context.scenery.has_sensors();
}

void Members::Enlist(MemberIndex index, Slot slot, const Mover& mover) {
  const Particle& particle = particles.Read(slot);
  Member& member = list[index];
  ReadPath(member, particle, mover);
  member.radius = particle.body.radius;
  member.material = &particle.body.material;
  member.slot = slot;
  member.version = 1;
  member.lossy_impacts = 0;
  member.group = particle.body.group;
  member.role = particle.IsStuck() ? Role::kStuck : Role::kFree;
  member.is_ahead_of_particle = false;
  touched[index] = 0;
}

void Members::Refresh(MemberIndex index, const Mover& mover) {
  if (progress[index].outcome == Outcome::kRemoved) return Remove(index);
  Member& member = list[index];
  const Particle& particle = Read(index);
  ReadPath(member, particle, mover);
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
  Random random((static_cast<std::uint64_t>(Read(pair.a).id) << 32) ^ static_cast<std::uint64_t>(Read(pair.b).id));
  return glm::normalize(geometry::Across(random.Direction(), context.flight.lock()));
}

void Wake(Particle& particle, Tick tick) {
  particle.path = {{.position = particle.path.arc.position}, tick, 0, Motion::kPiled};
  particle.leg = {};
  particle.ties->island = {};
  particle.ties->still_seconds = 0;
}

}  // namespace carom::physics
