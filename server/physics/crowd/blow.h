// What every impact between two members has in common. The normal points at the first.
#pragma once

#include "server/physics/crowd/members.h"
#include "server/physics/tolerances.h"

namespace carom::physics {

// The impulse on the first that stops the slip, or `most`. `rolls` is the sum of their spins times their
// radii.
[[nodiscard]] inline Vec3 FrictionOfBlow(const Vec3& normal, const Vec3& relative_velocity, const Vec3& rolls,
                                         double inverse_masses, double most) {
  const Vec3 slip = geometry::Across(relative_velocity, normal) + glm::cross(normal, rolls);
  return geometry::Shortened(slip / -((1 + 1 / kInertiaShare) * inverse_masses), most);
}

inline void SpinBoth(Members& members, MemberPair pair, const Vec3& normal, const Vec3& friction) {
  const Vec3 twist = glm::cross(friction, normal) / kInertiaShare;
  for (const MemberIndex member : {pair.a, pair.b}) {
    members.SpinOf(member) += twist * (members[member].inverse_mass / members[member].radius);
    members.progress[member].spun = true;
  }
}

// Both stretches must start at `time`.
inline void ReportBlow(const Members& members, MemberPair pair, double time, const Vec3& normal,
                       double impulse, Report& report) {
  const Member& a = members[pair.a];
  const Particle& first = members.Read(pair.a);
  // What the pull delivers within the shortest hop is part of a lasting contact.
  const Vec3 pull = members.context.flight.Acceleration(first.body, {.position = a.stretch.arc.position}, 0);
  if (impulse * (a.inverse_mass + members[pair.b].inverse_mass) <= 2 * glm::length(pull) * kShortestHop)
    return;
  report.AddCollision(members.context, time, first, members.Read(pair.b),
                      a.stretch.arc.position - a.radius * normal, normal, impulse);
}

}  // namespace carom::physics
