// The particles that can meet other particles, as they stand within one tick.
//
// Times are seconds since the start of the tick.
#pragma once

#include <cstdint>
#include <vector>

#include "server/physics/mover.h"
#include "server/physics/particle_store.h"

namespace carom::physics {

enum class Role : std::uint8_t {
  kFree,     // Moved by a Mover, from impact to impact.
  kStuck,    // The same, but no impact moves it.
  kJoining,  // Free until the end of the window, and then piled.
  kPiled,    // Moved by the pile's solver. Others see it go straight through the window.
  kAsleep,
  kGone,
};

struct alignas(64) Member {
  Stretch stretch;
  double radius = 0;
  double inverse_mass = 0;
  Slot slot = 0;
  std::uint32_t version = 0;  // From 1, it rises with every new path, which outdates what was predicted.
  int lossy_impacts = 0;
  Group group = 0;
  bool expires = false;  // At the end of this tick.
  Role role = Role::kFree;

  [[nodiscard]] geometry::Arc At(double time) const { return stretch.arc.From(time - stretch.start); }
  [[nodiscard]] bool IsInPile() const { return role == Role::kPiled || role == Role::kAsleep; }
  [[nodiscard]] bool HasMover() const { return role <= Role::kJoining; }
};

using MemberIndex = std::uint32_t;

struct MemberPair {
  MemberIndex a;
  MemberIndex b;
};

struct Members {
  Members(const TickContext& tick_context, ParticleStore& store) : context(tick_context), particles(store) {}

  [[nodiscard]] Member& operator[](MemberIndex index) { return list[index]; }
  [[nodiscard]] const Member& operator[](MemberIndex index) const { return list[index]; }
  [[nodiscard]] std::size_t size() const { return list.size(); }
  [[nodiscard]] Particle& ParticleOf(MemberIndex index) const { return particles[list[index].slot]; }
  [[nodiscard]] const Particle& Read(MemberIndex index) const { return particles.Read(list[index].slot); }
  [[nodiscard]] const PairRule& RuleBetween(MemberIndex a, MemberIndex b) const {
    return context.scenery.rules().Between(list[a].group, list[b].group);
  }
  [[nodiscard]] Material MaterialBetween(MemberIndex a, MemberIndex b) const {
    return MaterialOf(RuleBetween(a, b), Read(a).body.material, Read(b).body.material);
  }

  // Whether the two touch, and are pressed together so that they would only chatter.
  [[nodiscard]] bool IsLasting(MemberPair pair, double time) const;

  // Of two that meet under a rule that absorbs, the one that goes.
  [[nodiscard]] MemberIndex Absorbed(MemberIndex a, MemberIndex b) const {
    const Particle& first = Read(a);
    const Particle& second = Read(b);
    return (first.body.mass != second.body.mass ? first.body.mass < second.body.mass : first.id > second.id)
               ? a
               : b;
  }

  void Prefetch(MemberIndex index) const {
    Fetch(&list[index]);
    Fetch(&list[index].role);
  }

  // Takes in what a Mover has done to the particle.
  void Refresh(MemberIndex index, const Mover& mover);
  // Holds the member where it is at `time`, with its velocity kept, for the pile to take up.
  void Freeze(MemberIndex index, Mover& mover, double time);
  void Remove(MemberIndex index);
  // The one way to make a member joining or piled. Threads may do it for different members at once.
  void GiveToPile(MemberIndex index, Role role) {
    list[index].role = role;
    if (!may_pile) may_pile = true;
  }

  const TickContext& context;
  ParticleStore& particles;
  std::vector<Member> list;  // Those that are close in space are close in this list.
  std::vector<Progress> progress;
  // Some member has been piled or joining in this tick. In a gas, this spares two passes over them all.
  std::atomic<bool> may_pile = false;
};

// min(value, 0), but sure to have no branch: neighbours part as often as they close.
[[nodiscard]] inline double NegativePart(double value) { return 0.5 * (value - std::abs(value)); }

// The unit vector along `offset`. Particles at one point part in a direction that their ids decide.
[[nodiscard]] Vec3 NormalBetween(const Vec3& offset, ParticleId first, ParticleId second, const Vec3& lock);

// Makes a particle of a sleeping pile a piled one, as of `tick`.
void Wake(Particle& particle, Tick tick);

}  // namespace carom::physics
