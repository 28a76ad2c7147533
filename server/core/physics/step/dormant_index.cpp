#include "server/core/physics/step/dormant_index.h"

#include <algorithm>
#include <bit>

#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/execution/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kDormantPerRun = 4096;
constexpr std::size_t kDormantPerLeaf = 16;
constexpr std::size_t kLooseAhead = 8;

// A share of the radius. Balls act on each other across kPileGap of their ContactSize, which is under four
// radii.
constexpr double kDormantMargin = 5 * kPileGap;

// In metres, and many times the rounding of any coordinate: what a search finds must not depend on the boxes.
constexpr double kBoxMargin = 1e-6;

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
      std::ranges::find_if(tiers_, [](const Tier& tier) { return 2 * tier.left < tier.entries.size(); });
  const auto kept = static_cast<std::size_t>(stale - tiers_.begin());
  for (; tiers_.size() > kept || (!tiers_.empty() && tiers_.back().left <= 2 * slots.size());
       tiers_.pop_back()) {
    for (const auto& [slot, island, ball] : tiers_.back().entries) {
      if (places_[slot] != tiers_.size() - 1) continue;
      places_[slot] = kOutside;
      if (groups_[particles_.GroupOf(slot)]) slots.push_back(slot);
    }
  }
  if (slots.empty()) return;
  const auto number = static_cast<std::uint8_t>(tiers_.size());
  Tier& tier = tiers_.emplace_back();
  tier.left = slots.size();
  tier.entries.resize(slots.size());
  InRuns(slots.size(), kDormantPerRun, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (std::size_t index = first; index < last; ++index) {
      const Particle& particle = particles_.Read(slots[index]);
      tier.entries[index] = {slots[index],
                             particle.island(),
                             {particle.path.arc.position, (1 + kDormantMargin) * particle.body.radius}};
      places_[slots[index]] = number;
    }
  });
  tier.boxes.resize(2 * std::bit_ceil(RunCount(slots.size(), kDormantPerLeaf)));
  tier.Build(0, tier.entries);
}

void DormantIndex::Tier::Build(std::size_t node, std::span<Found> range) {
  geometry::Bounds box;
  for (const auto& [slot, island, ball] : range)
    box.Grow({ball.centre - ball.radius, ball.centre + ball.radius});
  boxes[node] = box;
  if (range.size() <= kDormantPerLeaf) return;
  const Vec3 size = box.high - box.low;
  const int axis = size.x >= size.y && size.x >= size.z ? 0 : (size.y >= size.z ? 1 : 2);
  const std::size_t half = range.size() / 2;
  std::ranges::nth_element(range, range.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [axis](const Found& entry) { return entry.ball.centre[axis]; });
  InvokeBoth(
      range.size() > kDormantPerRun, [&] { Build(2 * node + 1, range.first(half)); },
      [&] { Build(2 * node + 2, range.subspan(half)); });
}

void DormantIndex::Tier::FindNear(std::size_t node, std::span<const Found> range,
                                  const BoundingSphere& region, ScratchVector<Found>& found) const {
  if (!region.Overlaps({boxes[node].Nearest(region.centre), kBoxMargin})) return;
  if (range.size() <= kDormantPerLeaf) {
    std::ranges::copy_if(range, std::back_inserter(found),
                         [&](const Found& entry) { return region.Overlaps(entry.ball); });
    return;
  }
  FindNear(2 * node + 1, range.first(range.size() / 2), region, found);
  FindNear(2 * node + 2, range.subspan(range.size() / 2), region, found);
}

void DormantIndex::FindNear(const BoundingSphere& region, const geometry::Space& space,
                            ScratchVector<Found>& found) const {
  const Vec3 centre = space.Wrap(region.centre);
  for (std::size_t number = 0; number < tiers_.size(); ++number) {
    const auto first = std::ssize(found);
    space.ForEachShift([&](const Vec3& shift) {
      tiers_[number].FindNear(0, tiers_[number].entries, {centre + shift, region.radius}, found);
    });
    found.erase(std::remove_if(found.begin() + first, found.end(),
                               [&](const Found& entry) { return !IsIn(number, entry.slot); }),
                found.end());
  }
}

void DormantIndex::FindInIslands(std::span<const ParticleId> sorted_islands,
                                 ScratchVector<Found>& found) const {
  for (std::size_t number = 0; number < tiers_.size(); ++number) {
    std::ranges::copy_if(tiers_[number].entries, std::back_inserter(found), [&](const Found& entry) {
      return std::ranges::binary_search(sorted_islands, entry.island) && IsIn(number, entry.slot);
    });
  }
}

}  // namespace carom::physics
