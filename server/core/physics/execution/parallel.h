// Parallel loops. A long one is cut into runs, which are ranges of a fixed size, so that its results can be
// put together in an order that does not depend on the threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace carom::physics {

[[nodiscard]] constexpr std::size_t RunCount(std::size_t count, std::size_t run_size) {
  return (count + run_size - 1) / run_size;
}

// While one exists, the loops that its thread starts stay on that thread. So a program that only predicts a
// small world starts none of oneTBB's threads.
class SerialScope {
 public:
  SerialScope();
  SerialScope(const SerialScope&) = delete;
  SerialScope& operator=(const SerialScope&) = delete;
  ~SerialScope();

 private:
  bool was_serial_;
};

// How many threads the caller's oneTBB arena has.
[[nodiscard]] std::size_t ThreadCount();
// Which thread of its arena the caller is.
[[nodiscard]] std::size_t ThreadIndex();

// Calls work(index) for each index below `count`, on the threads of the caller's arena and under its
// MemoryMeter. Passes on what the work throws.
void ParallelFor(std::size_t count, const std::function<void(std::size_t)>& work);

// ParallelFor for any callable, which it does not copy.
template <class Work>
void InParallel(std::size_t count, const Work& work) {
  ParallelFor(count, std::cref(work));
}

// Calls both functions, at the same time if `is_worthwhile`.
template <class First, class Second>
void InvokeBoth(bool is_worthwhile, const First& first, const Second& second) {
  if (is_worthwhile) return InParallel(2, [&](std::size_t index) { index == 0 ? first() : second(); });
  first();
  second();
}

// Calls work(run, first, end) for each run.
template <class Work>
void InRuns(std::size_t count, std::size_t run_size, const Work& work) {
  InParallel(RunCount(count, run_size),
             [&](std::size_t run) { work(run, run * run_size, std::min((run + 1) * run_size, count)); });
}

}  // namespace carom::physics
