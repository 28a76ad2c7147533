#include "server/physics/crowd/members.h"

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

void Members::Refresh(MemberIndex index, const Mover& mover) {
  if (progress[index].outcome == Outcome::kRemoved) return Remove(index);
  Member& member = list[index];
  const Particle& particle = Read(index);
  member.stretch = mover.StretchOf(particle);
  ++member.version;
  if (particle.IsStuck()) {
    member.role = Role::kStuck;
  } else if (member.role == Role::kStuck) {
    member.role = Role::kFree;
  }
  member.inverse_mass = particle.IsStuck() ? 0 : 1 / particle.body.mass;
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
}

Vec3 NormalBetween(const Vec3& offset, ParticleId first, ParticleId second, const Vec3& lock) {
  if (const double squared = geometry::SquaredLength(offset); squared > 0) return offset / std::sqrt(squared);
  Random random((static_cast<std::uint64_t>(first) << 32) ^ static_cast<std::uint64_t>(second));
  return glm::normalize(geometry::Across(random.Direction(), lock));
}

void Wake(Particle& particle, Tick tick) {
  particle.path = {{.position = particle.path.arc.position}, tick, 0, Motion::kPiled};
  particle.leg = {};
  particle.ties->island = {};
  particle.ties->still_seconds = 0;
}

}  // namespace carom::physics
