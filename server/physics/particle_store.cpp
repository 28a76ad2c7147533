#include "server/physics/particle_store.h"

#include <bit>
#include <span>

#include "server/physics/find_equal.h"

namespace carom::physics {

void ParticleStore::Add(const Particle& particle) {
  if (free_slots_.empty()) {
    if (slot_count_ % kPageSize == 0) {
      pages_.push_back(std::make_unique<std::array<Particle, kPageSize>>());
      due_.resize(due_.size() + kPageSize);
      changed_.resize(due_.size() / 64);
    }
    free_slots_.push_back(slot_count_++);
  }
  const Slot slot = free_slots_.back();
  free_slots_.pop_back();
  (*this)[slot] = particle;
  slot_of_id_.emplace(particle.id, slot);
  SetDue(slot, particle.path.tick);
  MarkChanged(slot);
}

void ParticleStore::Remove(Slot slot) {
  slot_of_id_.erase((*this)[slot].id);
  (*this)[slot].id = {};
  free_slots_.push_back(slot);
  MarkChanged(slot);
}

std::optional<Slot> ParticleStore::Find(ParticleId id) const {
  const auto found = slot_of_id_.find(id);
  return found == slot_of_id_.end() ? std::nullopt : std::optional(found->second);
}

void ParticleStore::FindDue(Tick tick, std::vector<Slot>& slots) const {
  FindEqual(std::span(due_).first(slot_count_), static_cast<std::uint16_t>(tick), slots);
}

void ParticleStore::TakeChanged(std::vector<Slot>& slots) {
  slots.clear();
  for (std::size_t word = 0; word < changed_.size(); ++word) {
    for (std::uint64_t& bits = changed_[word]; bits != 0; bits &= bits - 1) {
      slots.push_back(static_cast<Slot>(word * 64 + std::countr_zero(bits)));
    }
  }
}

}  // namespace carom::physics
