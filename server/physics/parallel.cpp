#include "server/physics/parallel.h"

#include <oneapi/tbb/parallel_for.h>

#ifdef CAROM_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace carom::physics {
namespace {

#ifdef CAROM_THREAD_SANITIZER
// ThreadSanitizer cannot see into oneTBB, so it is told the order that a loop promises: each piece of work
// follows the start and precedes the end. With a mark for each, the pieces stay unordered among themselves.
void Spread(std::size_t count, const std::function<void(std::size_t)>& work) {
  char start = 0;
  char end = 0;
  __tsan_release(&start);
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) {
    __tsan_acquire(&start);
    work(index);
    __tsan_release(&end);
  });
  __tsan_acquire(&end);
}
#else
void Spread(std::size_t count, const std::function<void(std::size_t)>& work) {
  tbb::parallel_for(std::size_t{0}, count, work);
}
#endif

}  // namespace

void ShareOut(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) {
    work(0);
  } else if (count > 1) {
    Spread(count, work);
  }
}

}  // namespace carom::physics
