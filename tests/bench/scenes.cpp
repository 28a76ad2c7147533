#include "tests/bench/scenes.h"

#include "server/physics/random.h"

namespace carom::bench {

using physics::Vec3;

Scene CubeScene(int count) {
  Scene scene{.container = physics::Cube(60),
              .contains = [](const Vec3& position) { return geometry::LargestMagnitude(position) < 60; }};
  physics::Random random(1);
  for (int i = 0; i < count; ++i) {
    const Vec3 position = random.InCube() * 57.0;
    scene.particles.push_back(physics::Ball(position, random.Direction() * 120.0, 3));
  }
  return scene;
}

Scene CaveScene(int count) {
  Scene scene{.container = physics::Cave(6),
              .environment = physics::kEarth,
              .untimed_ticks = 120,
              .contains = [](const Vec3& position) {
                return glm::length(position) < physics::CaveRadius(glm::normalize(position));
              }};
  physics::Random random(1);
  for (int i = 0; i < count; ++i) {
    const Vec3 position = random.InBall() * 6.95;
    scene.particles.push_back(physics::Ball(position, random.Direction() * 10.0, 0.05));
  }
  return scene;
}

}  // namespace carom::bench
