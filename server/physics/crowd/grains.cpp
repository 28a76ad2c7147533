#include "server/physics/crowd/grains.h"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include "server/physics/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 1024;
constexpr std::size_t kPrefetchDistance = 8;

constexpr std::uint8_t kPiled = 1;
constexpr std::uint8_t kStuck = 2;

}  // namespace

void Grains::List(Members& members, BroadPhase& broad_phase, double start, std::vector<MemberPair>& pairs) {
  order_.clear();
  if (members.may_pile) Choose(members, broad_phase, pairs);
  owners.resize(order_.size());
  if (order_.empty()) return;
  Sort(broad_phase);

  list.resize(size());
  grain_of_.resize(members.size());
  InRuns(size(), kRunSize, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    const auto member_of = [&](std::size_t grain) { return static_cast<MemberIndex>(order_[grain]); };
    for (auto grain = static_cast<std::uint32_t>(first); grain < last; ++grain) {
      if (grain + kPrefetchDistance < last) FetchAll(members[member_of(grain + kPrefetchDistance)]);
      if (grain + kPrefetchDistance / 2 < last)
        FetchAll(members.Read(member_of(grain + kPrefetchDistance / 2)));
      const MemberIndex index = member_of(grain);
      const Member& member = members[index];
      const geometry::Arc now = member.At(start);
      Particle& particle = members.ParticleOf(index);
      grain_of_[index] = grain;
      owners[grain] = {index, member.group, particle.id, member.material, &particle, &particle.MakeTies()};
      list[grain] = {.velocity = now.velocity,
                     .roll = particle.spin * member.radius,
                     .inverse_mass = member.inverse_mass,
                     .inverse_radius = 1 / member.radius,
                     .position = now.position,
                     .earlier_velocity = now.velocity,
                     .radius = member.radius};
    }
  });
  for (auto& [a, b] : pairs) {
    const std::uint32_t first = grain_of_[a];
    const std::uint32_t second = grain_of_[b];
    a = std::min(first, second);
    b = std::max(first, second);
  }
}

void Grains::Choose(const Members& members, BroadPhase& broad_phase, std::vector<MemberPair>& pairs) {
  chosen_.resize(members.size());
  InRuns(members.size(), 4 * kRunSize, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (auto index = static_cast<MemberIndex>(first); index < last; ++index) {
      const Role role = members[index].role;
      chosen_[index] = role == Role::kPiled ? kPiled : (role == Role::kStuck ? kStuck : 0);
    }
  });
  if (std::ranges::find(chosen_, kPiled) == chosen_.end()) return;
  broad_phase.FindWithinReach(chosen_, pairs);
  if (std::ranges::find(chosen_, kStuck) != chosen_.end()) {
    std::erase_if(pairs,
                  [&](MemberPair pair) { return chosen_[pair.a] == kStuck && chosen_[pair.b] == kStuck; });
    for (const auto& [a, b] : pairs) chosen_[a] = chosen_[b] = kPiled;
  }
  for (MemberIndex index = 0; index < members.size(); ++index) {
    if (chosen_[index] == kPiled) order_.push_back(index);
  }
}

void Grains::Sort(const BroadPhase& broad_phase) {
  const auto place_of = [&](std::uint64_t entry) -> const Vec3& {
    return broad_phase.TrackOf(static_cast<MemberIndex>(entry)).centre;
  };
  geometry::Bounds bounds;
  for (const std::uint64_t entry : order_) bounds.Grow(place_of(entry));
  const Vec3 size = bounds.high - bounds.low;
  const int axis = size.y >= size.x && size.y >= size.z ? 1 : (size.x >= size.z ? 0 : 2);
  const double scale = 0x1p31 / std::max(size[axis], kMinRadius);
  for (std::uint64_t& entry : order_)
    entry |= std::uint64_t{static_cast<std::uint32_t>((place_of(entry)[axis] - bounds.low[axis]) * scale)}
             << 32;
  boost::sort::spreadsort::integer_sort(order_.begin(), order_.end());
}

}  // namespace carom::physics
