// Asks for memory ahead of its use.
#pragma once

namespace carom::physics {

inline void Fetch(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches to have no effect, and drops calls to it.
  asm volatile("");
}

}  // namespace carom::physics
