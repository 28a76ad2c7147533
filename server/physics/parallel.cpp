#include "server/physics/parallel.h"

#include <oneapi/tbb/parallel_for.h>

namespace carom::physics {

void ShareOut(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) {
    work(0);
  } else if (count > 1) {
    tbb::parallel_for(std::size_t{0}, count, work);
  }
}

}  // namespace carom::physics
