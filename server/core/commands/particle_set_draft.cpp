#include "server/core/commands/particle_set_draft.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace carom {

ParticleSetDraft::ParticleSetDraft(const physics::World& world)
    : world_(&world),
      count_(world.particle_count()),
      next_id_(static_cast<std::uint64_t>(world.next_particle_id())) {}

std::uint64_t ParticleSetDraft::Spawn(std::uint64_t count, physics::Group group) {
  if (count > 0 && (spawned_.empty() || spawned_.back().group != group))
    spawned_.push_back({next_id_, group});
  count_ += count;
  group_sizes_[group] += static_cast<std::int64_t>(count);
  return std::exchange(next_id_, next_id_ + count);
}

void ParticleSetDraft::Remove(std::uint64_t id) {
  --group_sizes_[*GroupOf(id)];
  --count_;
  removed_.insert(id);
}

void ParticleSetDraft::SetGroup(std::uint64_t id, physics::Group group) {
  --group_sizes_[*GroupOf(id)];
  ++group_sizes_[group];
  regrouped_[id] = group;
}

std::size_t ParticleSetDraft::RemoveGroup(physics::Group group) {
  if (world_ != nullptr && !std::exchange(world_counted_, true)) {
    for (physics::Slot slot = 0; slot < world_->slot_count(); ++slot) {
      if (world_->IsOccupied(slot)) ++group_sizes_[world_->BodyOf(slot).group];
    }
  }
  const auto removed = static_cast<std::size_t>(std::exchange(group_sizes_[group], 0));
  cleared_below_[group] = next_id_;
  for (const auto& [id, its_group] : regrouped_) {
    if (its_group == group) removed_.insert(id);
  }
  count_ -= removed;
  return removed;
}

std::size_t ParticleSetDraft::RemoveAll() {
  world_ = nullptr;
  spawned_.clear();
  regrouped_.clear();
  group_sizes_.clear();
  return std::exchange(count_, 0);
}

std::optional<physics::Group> ParticleSetDraft::GroupOf(std::uint64_t id) const {
  if (id >= next_id_ || removed_.contains(id)) return std::nullopt;
  if (const auto changed = regrouped_.find(id); changed != regrouped_.end()) return changed->second;
  std::optional<physics::Group> group;
  if (const auto later = std::ranges::upper_bound(spawned_, id, {}, &Run::first); later != spawned_.begin()) {
    group = std::prev(later)->group;
  } else if (world_ != nullptr) {
    if (const auto slot = world_->Find(physics::ParticleId{id})) group = world_->BodyOf(*slot).group;
  }
  const auto cleared = group ? cleared_below_.find(*group) : cleared_below_.end();
  return cleared != cleared_below_.end() && id < cleared->second ? std::nullopt : group;
}

}  // namespace carom
