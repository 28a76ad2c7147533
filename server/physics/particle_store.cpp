#include "server/physics/particle_store.h"

#include <bit>
#include <span>

#include "server/physics/find_equal.h"
#include "server/physics/particle_capture.h"

namespace carom::physics {

void ParticleStore::Add(Particle particle) {
  if (free_slots_.empty()) free_slots_.push_back(Grow());
  const Tick due = particle.path.tick;
  Put(free_slots_.back(), std::move(particle), due);
  free_slots_.pop_back();
}

void ParticleStore::Append(Particle particle, Tick due) {
  const Slot slot = Grow();
  if (particle.id != ParticleId{}) Put(slot, std::move(particle), due);
}

Slot ParticleStore::Grow() {
  if (slot_count_ % kPageSize == 0) {
    pages_.push_back(std::make_shared<Page>());
    due_.resize(due_.size() + kPageSize);
    groups_.resize(due_.size(), kEmpty);
    changed_.resize(due_.size() / 64);
  }
  return slot_count_++;
}

void ParticleStore::Put(Slot slot, Particle particle, Tick due) {
  slot_of_id_.emplace(particle.id, slot);
  groups_[slot] = particle.body.group;
  ++group_sizes_[particle.body.group];
  (*this)[slot] = std::move(particle);
  SetDue(slot, due);
  MarkChanged(slot);
}

void ParticleStore::Remove(Slot slot) {
  slot_of_id_.erase((*this)[slot].id);
  --group_sizes_[groups_[slot]];
  groups_[slot] = kEmpty;
  (*this)[slot].id = {};
  (*this)[slot].ties.reset();
  free_slots_.push_back(slot);
  MarkChanged(slot);
}

std::shared_ptr<ParticleCapture> ParticleStore::BeginCapture() {
  ForgetEndedCaptures();
  return captures_.emplace_back(std::make_shared<ParticleCapture>(pages_, slot_count_));
}

void ParticleStore::ForgetEndedCaptures() {
  std::erase_if(captures_, [](const auto& capture) { return capture->has_ended(); });
}

void ParticleStore::Preserve(Slot slot) {
  for (const auto& capture : captures_) capture->Preserve(slot);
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
