// The balls that the pile's solver takes through one window: the piled members, and the stuck ones that they
// may meet.
#pragma once

#include <vector>

#include "server/physics/crowd/broad_phase.h"
#include "server/physics/crowd/grain.h"

namespace carom::physics {

// They are sorted along the pile's longest side, so that links are between grains that are close in the list.
struct Grains {
  // Who a grain is, without a search through the member and the particle.
  struct Owner {
    MemberIndex member;
    Group group;
    ParticleId id;
    const Material* material;
    Particle* particle;
    Ties* ties;
  };

  // Makes `pairs` those of the grains whose reaches overlap, the earlier grain first.
  void List(Members& members, BroadPhase& broad_phase, double start, std::vector<MemberPair>& pairs);

  [[nodiscard]] std::size_t size() const { return owners.size(); }
  [[nodiscard]] Grain& operator[](std::uint32_t index) { return list[index]; }
  [[nodiscard]] const Grain& operator[](std::uint32_t index) const { return list[index]; }

  LargeVector<Grain> list;  // It may have more at its end, which are nobody.
  std::vector<Owner> owners;

 private:
  void Choose(const Members& members, BroadPhase& broad_phase, std::vector<MemberPair>& pairs);
  void Sort(const BroadPhase& broad_phase);

  std::vector<std::uint8_t> chosen_;  // By member.
  std::vector<std::uint32_t> grain_of_;
  std::vector<std::uint64_t> order_;  // A place along the pile in the high half, and a member in the low.
};

}  // namespace carom::physics
