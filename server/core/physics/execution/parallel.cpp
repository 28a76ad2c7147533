#include "server/core/physics/execution/parallel.h"

#include "server/core/physics/execution/working_memory.h"

#ifndef CAROM_NO_THREADS
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#endif

#ifdef CAROM_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>

#include <memory>
#endif

namespace carom::physics {
namespace {

constinit thread_local bool is_serial = false;

void RunSerially(std::size_t count, const std::function<void(std::size_t)>& work) {
  for (std::size_t index = 0; index < count; ++index) work(index);
}

#ifdef CAROM_NO_THREADS
constexpr auto RunLoop = RunSerially;
#elif defined(CAROM_THREAD_SANITIZER)
// ThreadSanitizer cannot see into oneTBB, so it is told the order that a loop promises: each piece of work
// follows the start and precedes the end. With a mark for each, the pieces stay unordered among themselves.
void RunLoop(std::size_t count, const std::function<void(std::size_t)>& work) {
  char start = 0;
  char end = 0;
  __tsan_release(&start);
  const auto acquire = [](char* mark) { __tsan_acquire(mark); };
  const auto release = [](char* mark) { __tsan_release(mark); };
  // The work may throw.
  const std::unique_ptr<char, decltype(acquire)> after_all(&end);
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) {
    __tsan_acquire(&start);
    const std::unique_ptr<char, decltype(release)> after_this(&end);
    work(index);
  });
}
#else
void RunLoop(std::size_t count, const std::function<void(std::size_t)>& work) {
  tbb::parallel_for(std::size_t{0}, count, work);
}
#endif

}  // namespace

SerialScope::SerialScope() : was_serial_(std::exchange(is_serial, true)) {}
SerialScope::~SerialScope() { is_serial = was_serial_; }

#ifdef CAROM_NO_THREADS
std::size_t ThreadCount() { return 1; }
std::size_t ThreadIndex() { return 0; }
#else
std::size_t ThreadCount() { return is_serial ? 1 : tbb::this_task_arena::max_concurrency(); }

// A thread that has not run a loop yet has no index, and will have the first.
std::size_t ThreadIndex() {
  return is_serial ? 0 : std::max(tbb::this_task_arena::current_thread_index(), 0);
}
#endif

void ParallelFor(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 0) return;
  if (count == 1) return work(0);
  MemoryMeter* const meter = MemoryMeter::current();
  (is_serial ? RunSerially : RunLoop)(count, [&](std::size_t index) {
    const MemoryMeter::Scope scope(meter);
    if (meter != nullptr) meter->ThrowIfCancelled();
    work(index);
  });
}

}  // namespace carom::physics
