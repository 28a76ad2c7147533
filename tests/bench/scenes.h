// The benchmark scenes. docs/performance.md describes them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/physics/scenes.h"

namespace carom::bench {

struct Scene {
  physics::TestMesh container;
  physics::Environment environment;
  std::vector<physics::ParticleSpec> particles;
  int untimed_ticks = 0;
  std::function<bool(const physics::Vec3&)> contains;
};

[[nodiscard]] Scene CubeScene(int count);
[[nodiscard]] Scene CaveScene(int count);

}  // namespace carom::bench
