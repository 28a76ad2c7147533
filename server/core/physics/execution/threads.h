// What the physics shares between threads. A portable build, such as for WebAssembly, has one, and no oneTBB.
#pragma once

#ifdef CAROM_NO_THREADS
#include <vector>
#else
#include <oneapi/tbb/concurrent_vector.h>

#include <mutex>
#include <thread>
#endif

namespace carom::physics {

#ifdef CAROM_NO_THREADS
struct Mutex {};
// A C++ library without threads may lack std::lock_guard.
struct [[maybe_unused]] Lock {
  explicit Lock(Mutex& /*mutex*/) {}
};
template <class Item>
using ConcurrentVector = std::vector<Item>;
inline void YieldThread() {}
#else
using Mutex = std::mutex;
using Lock = std::lock_guard<Mutex>;
template <class Item>
using ConcurrentVector = tbb::concurrent_vector<Item, std::allocator<Item> >;
inline void YieldThread() { std::this_thread::yield(); }
#endif

}  // namespace carom::physics
