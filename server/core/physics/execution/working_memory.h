// Counts the memory that a world's ticks work in, and asks the TickBudget before it grows.
//
// How much a crowd needs follows from its contacts, which no check of a command can foresee. So the lists of
// a tick are ScratchVectors, whose allocator charges the meter that is current on its thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "server/core/base/large_vector.h"
#include "server/core/physics/execution/threads.h"
#include "server/core/physics/execution/tick_budget.h"

namespace carom::physics {

// Charge, Refund and ThrowIfCancelled are safe on any thread.
class MemoryMeter {
 public:
  // Makes a meter, which may be null, the current one of its thread. A ScratchVector must be freed under the
  // meter that it grew under, unless that meter ends with it.
  class Scope {
   public:
    explicit Scope(MemoryMeter* meter) : outer_(std::exchange(current_, meter)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = outer_; }

   private:
    MemoryMeter* outer_;
  };

  [[nodiscard]] static MemoryMeter* current() { return current_; }

  // Without a budget the meter only counts.
  void SetBudget(TickBudget* budget) {
    budget_ = budget;
    granted_.store(0, std::memory_order_relaxed);
  }
  void Charge(std::size_t bytes);
  void Refund(std::size_t bytes) { used_.fetch_sub(bytes, std::memory_order_relaxed); }
  void ThrowIfCancelled() const {
    if (budget_ != nullptr) budget_->ThrowIfCancelled();
  }

  // The particles' ParticleExtras outlast the tick, and so are counted apart: by SetExtras, and until then by
  // the highest estimate that ExpectExtras has had.
  void SetExtras(std::size_t bytes);
  void ExpectExtras(std::size_t bytes);

  [[nodiscard]] std::size_t used() const { return used_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t extras() const { return extras_; }

 private:
  // Extras are held in the particles, in the undo log, and in a snapshot.
  static constexpr std::size_t kCopiesOfExtras = 3;

  static inline constinit thread_local MemoryMeter* current_ = nullptr;

  TickBudget* budget_ = nullptr;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<std::size_t> granted_ = 0;
  Mutex asking_;
  std::size_t extras_ = 0;
};

template <class Item>
struct ScratchAllocator {
  using value_type = Item;

  ScratchAllocator() = default;
  template <class Other>
  ScratchAllocator(const ScratchAllocator<Other>& /*other*/) {}

  [[nodiscard]] Item* allocate(std::size_t count) {
    if (MemoryMeter* meter = MemoryMeter::current()) meter->Charge(count * sizeof(Item));
    return LargeAllocator<Item>().allocate(count);
  }
  void deallocate(Item* first, std::size_t count) {
    if (MemoryMeter* meter = MemoryMeter::current()) meter->Refund(count * sizeof(Item));
    LargeAllocator<Item>().deallocate(first, count);
  }
  bool operator==(const ScratchAllocator&) const = default;
};

template <class Item>
using ScratchVector = std::vector<Item, ScratchAllocator<Item>>;

}  // namespace carom::physics
