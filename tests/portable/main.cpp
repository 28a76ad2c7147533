// Runs the pinned scenes without GoogleTest, which a cross compiler lacks. Fails if any has another number.
#include <cinttypes>
#include <cstdio>

#include "tests/core/physics/pinned_scenes.h"

int main() {
  int wrong = 0;
  for (const auto& [name, run, pinned] : carom::physics::PinnedScenes()) {
    const std::uint64_t found = run();
    std::printf("%-14s 0x%016" PRIX64 " %s\n", name, found, found == pinned ? "as pinned" : "WRONG");
    wrong += found == pinned ? 0 : 1;
  }
  return wrong;
}
