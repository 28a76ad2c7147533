// Scenes whose results are pinned, and must be the same with every compiler, library and processor. They use
// no function of the platform. A change that moves a number changes users' runs: say why in its commit.
#pragma once

#include <cstdint>
#include <span>

#include "server/core/physics/world.h"

namespace carom::physics {

struct PinnedScene {
  const char* name;
  std::uint64_t (*run)();
  std::uint64_t pinned;
};

[[nodiscard]] std::span<const PinnedScene> PinnedScenes();

// Balls that pass each other, among every kind of shape. It has kMixtureHash after 120 ticks.
[[nodiscard]] World Mixture();
inline constexpr std::uint64_t kMixtureHash = 0x22BCC7AA64293ACA;

}  // namespace carom::physics
