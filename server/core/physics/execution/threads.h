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
struct Mutex {
  void lock() {}
  void unlock() {}
};
template <class Item>
using ConcurrentVector = std::vector<Item>;
inline void YieldThread() {}
#else
using Mutex = std::mutex;
template <class Item>
using ConcurrentVector = tbb::concurrent_vector<Item, std::allocator<Item> >;
inline void YieldThread() { std::this_thread::yield(); }
#endif

}  // namespace carom::physics
