#include "server/core/physics/storage/particle_capture.h"

namespace carom::physics {

ParticleSnapshot SnapshotOf(const Particle& particle) {
  const auto& [path, segment, id, body, spin, extras] = particle;
  if (id == ParticleId{}) return {};
  return {id, path, segment, body.Unpacked(), particle.expiry(), spin, extras};
}

template <class Keep>
void ParticleCapture::CopyOnce(Slot slot, const Keep& keep) {
  std::atomic<Stage>& stage = stages_[slot];
  for (;; YieldThread()) {
    Stage seen = stage.load(std::memory_order_acquire);
    if (seen == Stage::kCopied) return;
    if (seen == Stage::kUntouched && stage.compare_exchange_strong(seen, Stage::kCopying)) break;
  }
  try {
    keep(SnapshotOf(ParticleStore::At(pages_, slot)));
  } catch (...) {
    // Running out of memory here must not leave other threads waiting for ever.
    stage.store(Stage::kUntouched, std::memory_order_release);
    throw;
  }
  stage.store(Stage::kCopied, std::memory_order_release);
}

void ParticleCapture::Preserve(Slot slot) {
  if (slot >= stages_.size() || has_ended()) return;
  CopyOnce(slot, [&](ParticleSnapshot&& snapshot) { preserved_.emplace_back(slot, std::move(snapshot)); });
}

std::vector<ParticleSnapshot> ParticleCapture::Finish() {
  std::vector<ParticleSnapshot> slots;
  slots.reserve(stages_.size());
  for (Slot slot = 0; slot < stages_.size(); ++slot) {
    // Touching new memory is slow, so it is done before the slot is claimed.
    ParticleSnapshot& place = slots.emplace_back();
    CopyOnce(slot, [&](ParticleSnapshot&& snapshot) { place = std::move(snapshot); });
  }
  // Every slot is copied now, so no other thread will touch the list again.
  for (auto& [slot, snapshot] : preserved_) slots[slot] = std::move(snapshot);
  decltype(preserved_)().swap(preserved_);
  return slots;
}

}  // namespace carom::physics
