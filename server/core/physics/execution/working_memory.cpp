#include "server/core/physics/execution/working_memory.h"

namespace carom::physics {

void MemoryMeter::Charge(std::size_t bytes) {
  const std::size_t used = used_.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (budget_ == nullptr || used <= granted_.load(std::memory_order_relaxed)) return;
  const Lock lock(asking_);
  try {
    granted_.store(budget_->GrantMemory(used), std::memory_order_relaxed);
  } catch (...) {
    Refund(bytes);
    throw;
  }
}

void MemoryMeter::SetExtras(std::size_t bytes) {
  Refund(kCopiesOfExtras * std::exchange(extras_, bytes));
  used_.fetch_add(kCopiesOfExtras * bytes, std::memory_order_relaxed);
}

void MemoryMeter::ExpectExtras(std::size_t bytes) {
  if (bytes <= extras_) return;
  Charge(kCopiesOfExtras * (bytes - extras_));
  extras_ = bytes;
}

}  // namespace carom::physics
