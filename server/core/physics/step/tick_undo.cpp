#include "server/core/physics/step/tick_undo.h"

#include "server/core/base/assert.h"

namespace carom::physics {

void TickUndo::Begin() {
  CAROM_ASSERT(!is_hidden_);
  next_particle_id_ = world_.next_particle_id;
  pile_substep_ = world_.pile_substep;
  collider_index_is_stale_ = world_.collider_index_is_stale;
  islands_to_wake_ = world_.islands_to_wake;
  disturbed_ = world_.disturbed;
  numbers_.clear();
  const auto save = [&](std::uint64_t& number) { numbers_.emplace_back(&number, number); };
  for (auto& [id, placed] : world_.emitters) {
    save(placed.emitted);
    save(placed.random_state);
  }
  // Before a tick's end, a sensor's count changes only as the collider index is rebuilt.
  if (world_.collider_index_is_stale) {
    for (auto& [id, placed] : world_.colliders) save(placed.count.inside);
  }
  world_.particles.BeginChanges();
}

void TickUndo::Toggle() {
  is_hidden_ = !is_hidden_;
  std::swap(next_particle_id_, world_.next_particle_id);
  std::swap(pile_substep_, world_.pile_substep);
  std::swap(collider_index_is_stale_, world_.collider_index_is_stale);
  std::swap(islands_to_wake_, world_.islands_to_wake);
  std::swap(disturbed_, world_.disturbed);
  for (auto& [place, number] : numbers_) std::swap(*place, number);
  world_.particles.ToggleChanges(is_hidden_);
}

void TickUndo::Discard() {
  if (!is_hidden_) Toggle();
  is_hidden_ = false;
  world_.collider_watch.Rewind(world_.tick);
  world_.particles.DiscardChanges(ParticleId{world_.next_particle_id});
}

}  // namespace carom::physics
