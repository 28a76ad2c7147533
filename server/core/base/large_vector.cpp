#include "server/core/base/large_vector.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace carom {

void PreferHugePages([[maybe_unused]] void* first, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  // If the kernel refuses, the memory is merely slower.
  if (std::align(kHugePage, kHugePage, first, bytes) != nullptr)
    madvise(first, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace carom
