// A copy of a store's particles as they were at one moment, made while the store goes on changing.
//
// Each slot is copied once, by whoever comes to it first: the thread that makes the snapshot, straight into
// the snapshot, or a thread that is about to change the particle, into a list on the side.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "server/core/physics/execution/threads.h"
#include "server/core/physics/storage/particle_store.h"

namespace carom::physics {

[[nodiscard]] ParticleSnapshot SnapshotOf(const Particle& particle);

class ParticleCapture {
 public:
  ParticleCapture(ParticleStore::Pages pages, std::shared_ptr<const TraitTable> traits, Slot slot_count)
      : pages_(std::move(pages)), traits_(std::move(traits)), stages_(slot_count) {}

  // Once this returns, the particle may be changed. Safe on any thread.
  void Preserve(Slot slot);

  // Returns every slot. Call it at most once, on any thread.
  [[nodiscard]] std::vector<ParticleSnapshot> Finish();

  // Nothing more need be preserved. Call it after Finish, or instead of it.
  void End() { ended_.store(true, std::memory_order_release); }
  [[nodiscard]] bool has_ended() const { return ended_.load(std::memory_order_acquire); }

 private:
  enum class Stage : std::uint8_t { kUntouched, kCopying, kCopied };
  using Preserved = std::pair<Slot, ParticleSnapshot>;

  // Calls keep(snapshot) unless another thread has copied the slot. Waits if one is doing so.
  template <class Keep>
  void CopyOnce(Slot slot, const Keep& keep);

  // The pages and the traits are shared, so that a capture can outlive its store.
  const ParticleStore::Pages pages_;
  const std::shared_ptr<const TraitTable> traits_;
  std::vector<std::atomic<Stage>> stages_;
  ConcurrentVector<Preserved> preserved_;
  std::atomic<bool> ended_ = false;
};

}  // namespace carom::physics
