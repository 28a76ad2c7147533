#include "server/core/physics/step/dormant_index.h"

#include <algorithm>
#include <tuple>

#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/execution/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kDormantPerRun = 4096;
constexpr std::size_t kLooseAhead = 8;

// A share of the radius. Balls act on each other across kPileGap of their ContactSize, which is under four
// radii.
constexpr double kDormantMargin = 5 * kPileGap;

bool IsDormant(const Particle& particle) {
  return IsStill(particle.path.motion) && particle.segment.duration == geometry::kInfinity;
}

}  // namespace

DormantIndex::DormantIndex(const ParticleStore& particles, const GroupSet& groups)
    : particles_(particles), groups_(groups), places_(particles.slot_count(), kOutside) {
  for (Slot slot = 0; slot < particles.slot_count(); ++slot) {
    if (groups[particles.GroupOf(slot)]) Loosen(slot);
  }
}

void DormantIndex::Loosen(Slot slot) {
  if (slot >= places_.size()) places_.resize(particles_.slot_count(), kOutside);
  loose_.push_back(slot);
  if (const std::uint8_t tier = std::exchange(places_[slot], kLoose); tier < kLoose) --tiers_[tier].left;
}

bool DormantIndex::ListAwake(std::size_t most, ScratchVector<Slot>& awake) {
  awake.clear();
  ScratchVector<Slot> dormant;
  // The latest are the likeliest to be awake.
  for (std::size_t place = loose_.size(); place-- > 0;) {
    if (place >= kLooseAhead) particles_.Prefetch(loose_[place - kLooseAhead]);
    const Slot slot = loose_[place];
    if (!groups_[particles_.GroupOf(slot)]) continue;
    (IsDormant(particles_.Read(slot)) ? dormant : awake).push_back(slot);
    if (awake.size() > most) return false;
  }
  std::ranges::sort(awake);
  for (const Slot slot : loose_) places_[slot] = kOutside;
  for (const Slot slot : awake) places_[slot] = kLoose;
  loose_ = awake;
  TakeIn(std::move(dormant));
  return true;
}

void DormantIndex::TakeIn(ScratchVector<Slot> slots) {
  // A tier that is half empty is made again, or searches would pay for those that have left.
  const auto stale =
      std::ranges::find_if(tiers_, [](const Tier& tier) { return 2 * tier.left < tier.slots.size(); });
  const auto kept = static_cast<std::size_t>(stale - tiers_.begin());
  for (; tiers_.size() > kept || (!tiers_.empty() && tiers_.back().left <= 2 * slots.size());
       tiers_.pop_back()) {
    for (const Slot slot : tiers_.back().slots) {
      if (places_[slot] != tiers_.size() - 1) continue;
      places_[slot] = kOutside;
      if (groups_[particles_.GroupOf(slot)]) slots.push_back(slot);
    }
  }
  if (slots.empty()) return;
  const auto number = static_cast<std::uint8_t>(tiers_.size());
  Tier& tier = tiers_.emplace_back();
  tier.left = slots.size();
  tier.bounds.resize(slots.size());
  tier.islands.resize(slots.size());
  InRuns(slots.size(), kDormantPerRun, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (std::size_t index = first; index < last; ++index) {
      const Particle& particle = particles_.Read(slots[index]);
      tier.bounds[index] = {.centre = particle.path.arc.position,
                            .reach = static_cast<float>((1 + kDormantMargin) * particle.body.radius)};
      tier.islands[index] = particle.island();
      places_[slots[index]] = number;
    }
  });
  tier.slots = std::move(slots);
  tier.grid.Build(tier.bounds);
}

void DormantIndex::FindNear(const BoundingSphere& region, const geometry::Space& space,
                            ScratchVector<Found>& found) {
  const SphereGrid::Search search{Closeness::kReach, {}, kMaxParticles + 1, near_};
  space.ForEachShift([&](const Vec3& shift) {
    // No two particles are further apart than this, and a float must hold it.
    const auto reach = static_cast<float>(std::min(region.radius, 8 * kMaxCoordinate));
    const SweptBound bound{.centre = space.Wrap(region.centre) + shift, .reach = reach};
    for (std::size_t number = 0; number < tiers_.size(); ++number) {
      const Tier& tier = tiers_[number];
      near_.clear();
      std::ignore = tier.grid.FindLarger(bound, search) && tier.grid.FindSmaller(bound, search);
      for (const std::uint32_t index : near_) {
        const BoundingSphere ball = tier.bounds[index].Within(Closeness::kReach);
        if (IsIn(number, tier.slots[index]) && ball.Overlaps(bound.Within(Closeness::kReach)))
          found.push_back({tier.slots[index], ball});
      }
    }
  });
}

void DormantIndex::FindInIslands(std::span<const ParticleId> sorted_islands,
                                 ScratchVector<Found>& found) const {
  for (std::size_t number = 0; number < tiers_.size(); ++number) {
    const Tier& tier = tiers_[number];
    for (std::size_t index = 0; index < tier.slots.size(); ++index) {
      if (std::ranges::binary_search(sorted_islands, tier.islands[index]) && IsIn(number, tier.slots[index]))
        found.push_back({tier.slots[index], tier.bounds[index].Within(Closeness::kReach)});
    }
  }
}

}  // namespace carom::physics
