// The benchmark scenes. docs/internals/performance.md describes them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/core/physics/scenes.h"

namespace carom::bench {

struct Scene {
  physics::TestMesh container;           // Either this mesh,
  std::vector<physics::Collider> slabs;  // or boxes, in which the balls collide.
  double floor_height = 0;
  physics::Environment environment;
  std::vector<physics::ParticleSpec> particles;
  std::vector<physics::Collider> extras;  // Beside either.
  int passing_groups = 0;                 // The balls of each of so many groups pass their own.
  int untimed_ticks = 0;
  bool begins_at_rest = false;  // The untimed ticks go on until then.
  int timed_ticks = 240;
  double smooth = 0;  // For the mesh: creases of under this many degrees stand for a curve.
  std::function<bool(const physics::Vec3&)> contains;  // In the frame of a container that turns.
};

[[nodiscard]] Scene CubeScene(int count);
[[nodiscard]] Scene CaveScene(int count);
[[nodiscard]] Scene GasScene(int count);
[[nodiscard]] Scene PitScene(int count);
[[nodiscard]] Scene GreenScene(int count);
[[nodiscard]] Scene SmoothGreenScene(int count);
[[nodiscard]] Scene DrumScene(int count);

// The cave with 1.3 million triangles.
[[nodiscard]] Scene FineCaveScene(int count);
[[nodiscard]] Scene SleepingPitScene(int count);

// The gas, made awkward for a search by grid.
[[nodiscard]] Scene GasWithGiantScene(int count);
[[nodiscard]] Scene GasWithStraysScene(int count);
[[nodiscard]] Scene MixedGasScene(int count);
[[nodiscard]] Scene GasInGroupsScene(int count);

// Little that happens, beside much that does not. With a count of 1, that little is alone.
[[nodiscard]] Scene SleepersScene(int count);
[[nodiscard]] Scene SleepersAndPaddleScene(int count);
[[nodiscard]] Scene CubeAndPaddleScene(int count);

}  // namespace carom::bench
