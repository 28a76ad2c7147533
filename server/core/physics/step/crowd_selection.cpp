#include "server/core/physics/step/crowd_selection.h"

#include <algorithm>

#include "server/core/physics/crowd/sampling.h"

namespace carom::physics {
namespace {

// A smaller crowd is taken whole, and so is one in which more than one in so many is awake.
constexpr std::size_t kLeastCrowdToChooseFrom = 512;
constexpr std::size_t kCrowdPerAwake = 16;

// An awake ball is likely to reach this many times its radius, and its travel or a typical one's.
constexpr double kLikelyRadii = 1.5;
constexpr double kLikelyTravels = 3;

// Each new attempt takes this many times the reach that was lacking.
constexpr double kWidening = 3;
constexpr int kMostAttempts = 3;

}  // namespace

void CrowdSelection::Choose(std::size_t crowd_size) {
  if (std::exchange(is_widened_, false)) return;
  attempts_ = 0;
  crowd_size_ = crowd_size;
  if (crowd_size_ < kLeastCrowdToChooseFrom) return TakeAll();
  if (!dormant_) dormant_.emplace(world_.particles, groups_);
  has_all_ = false;
  if (!dormant_->ListAwake(crowd_size_ / kCrowdPerAwake, chosen_) || !TakeAroundAwake()) TakeAll();
}

void CrowdSelection::TakeAll() {
  has_all_ = true;
  const ParticleStore& particles = world_.particles;
  // The list changes only when a particle comes, goes or changes.
  const std::tuple key{world_.next_particle_id, particles.size(), world_.body_revision};
  if (std::exchange(all_key_, key) == key) return;
  all_.clear();
  for (Slot slot = 0; slot < particles.slot_count(); ++slot) {
    if (groups_[particles.GroupOf(slot)]) all_.push_back(slot);
  }
}

bool CrowdSelection::TakeAroundAwake() {
  const Flight& flight = world_.flight;
  const auto arc_of = [&](Slot slot) { return flight.ArcAt(world_.particles.Read(slot).path, world_.tick); };
  const double typical = Typical(chosen_.size(), [&](std::size_t index) {
    return arc_of(chosen_[index]).Travel(flight.tick_seconds());
  });
  ScratchVector<BoundingSphere> regions;
  for (const Slot slot : chosen_) {
    const geometry::Arc arc = arc_of(slot);
    regions.push_back(
        {arc.position, kLikelyRadii * world_.particles.Read(slot).body.radius +
                           kLikelyTravels * std::max(arc.Travel(flight.tick_seconds()), typical)});
  }
  part_bounds_.clear();
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    const ColliderIndex::Entry& entry = world_.collider_index[world_.collider_index.parts()[part]];
    const std::optional<geometry::Bounds> extent = entry.collider.shape->Extent();
    part_bounds_.push_back(
        {entry.motion.Pivot(), extent ? entry.motion.ArmOf(*extent) : geometry::kInfinity});
    if (parts_[part].speed_bound > 0) regions.push_back(ReachOfPart(part));
  }
  return TakeAround(regions);
}

BoundingSphere CrowdSelection::ReachOfPart(std::uint32_t part) const {
  const double speed = parts_[part].joint().turns() ? 0 : parts_[part].speed_bound;
  return {part_bounds_[part].centre, part_bounds_[part].radius + speed * world_.flight.tick_seconds()};
}

bool CrowdSelection::TakeAround(std::span<const BoundingSphere> regions) {
  found_.clear();
  for (const BoundingSphere& region : regions) {
    dormant_->FindNear(region, world_.flight.space(), found_);
    if (found_.size() > crowd_size_ / 2) return false;
  }
  for (const DormantIndex::Found& found : found_) chosen_.push_back(found.slot);
  std::ranges::sort(chosen_);
  chosen_.erase(std::ranges::unique(chosen_).begin(), chosen_.end());
  return chosen_.size() <= crowd_size_ / 2;
}

bool CrowdSelection::HasAllFound() const {
  return std::ranges::all_of(found_, [&](const DormantIndex::Found& found) {
    return std::ranges::binary_search(chosen_, found.slot);
  });
}

void CrowdSelection::Require(const BoundingSphere& region) {
  if (has_all_ || lacks_all_) return;
  found_.clear();
  dormant_->FindNear(region, world_.flight.space(), found_);
  if (!HasAllFound()) lacking_.push_back({region.centre, kWidening * region.radius});
}

void CrowdSelection::RequireIslands(std::span<const ParticleId> islands) {
  if (has_all_ || lacks_all_ || islands.empty()) return;
  ScratchVector<ParticleId> sorted(islands.begin(), islands.end());
  std::ranges::sort(sorted);
  found_.clear();
  dormant_->FindInIslands(sorted, found_);
  if (HasAllFound()) return;
  if (found_.size() > crowd_size_ / kCrowdPerAwake) return RequireAll();
  for (const auto& [slot, island, ball] : found_)
    lacking_.push_back({ball.centre, kLikelyRadii * ball.radius});
}

void CrowdSelection::RequireAroundParts() {
  for (std::uint32_t part = 0; !has_all_ && part < parts_.size(); ++part) {
    if (parts_[part].speed_bound > 0) Require(ReachOfPart(part));
  }
}

void CrowdSelection::Widen() {
  is_widened_ = true;
  if (lacks_all_ || ++attempts_ > kMostAttempts || !TakeAround(lacking_)) TakeAll();
  lacks_all_ = false;
  lacking_.clear();
}

}  // namespace carom::physics
