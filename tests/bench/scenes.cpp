#include "tests/bench/scenes.h"

#include <glm/ext/vector_int3_sized.hpp>
#include <numbers>

#include "server/core/physics/model/random.h"

namespace carom::bench {

using physics::Vec3;

namespace {

constexpr double kRadius = 0.05;
constexpr physics::Material kGravel{.restitution = 0.3, .friction = 0.5};

Scene Between(const Vec3& low, const Vec3& high) {
  Scene scene{.floor_height = low.y,
              .contains = [=](const Vec3& position) { return glm::clamp(position, low, high) == position; }};
  for (int axis = 0; axis < 3; ++axis) {
    for (const double wall : {low[axis] - 0.5, high[axis] + 0.5}) {
      Vec3 half_extents = (high - low) / 2.0 + 1.0;
      Vec3 centre = (high + low) / 2.0;
      half_extents[axis] = 0.5;
      centre[axis] = wall;
      scene.slabs.push_back(physics::Place(geometry::MakeBox(half_extents, geometry::Fill::kSolid), centre));
    }
  }
  return scene;
}

// The centre of a cell, in cells, of a lattice that fills layers of side * side from the floor up.
Vec3 Cell(std::int64_t index, std::int64_t side) {
  return Vec3(glm::i64vec3{index % side, index / (side * side), index / side % side}) + 0.5;
}

// A paddle that swings, and a sensor beside it.
std::vector<physics::Collider> PaddleAt(const Vec3& position) {
  physics::Collider paddle = physics::Block(Vec3{0.5}, position);
  paddle.oscillation = {.amplitude = {1, 0, 0}, .frequency = 0.5};
  physics::Collider sensor = physics::Block(Vec3{0.5}, position + Vec3{0, 0, -2});
  sensor.sensor = true;
  return {paddle, sensor};
}

}  // namespace

Scene CubeScene(int count) {
  Scene scene{.container = physics::Cube(60), .floor_height = -60, .contains = [](const Vec3& position) {
                return geometry::LargestMagnitude(position) < 60;
              }};
  physics::Random random(1);
  for (int i = 0; i < count; ++i) {
    const Vec3 position = random.InCube() * 57.0;
    scene.particles.push_back(physics::Ball(position, random.Direction() * 120.0, 3));
  }
  return scene;
}

Scene CaveScene(int count) {
  Scene scene{.container = physics::Cave(6),
              .floor_height = -12.5,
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

Scene FineCaveScene(int count) {
  Scene scene = CaveScene(count);
  scene.container = physics::Cave(8);
  return scene;
}

Scene GasScene(int count) {
  const double width = std::cbrt(count * 4 * std::numbers::pi / 3 / 0.1) * kRadius;
  Scene scene = Between(Vec3{-width / 2}, Vec3{width / 2});
  scene.untimed_ticks = 30;
  scene.timed_ticks = 90;
  const auto side = static_cast<std::int64_t>(std::ceil(std::cbrt(count) - 1e-9));
  physics::Random random(1);
  for (std::int64_t i = 0; i < count; ++i) {
    const Vec3 position =
        Cell(i * side * side * side / count, side) * (width / static_cast<double>(side)) - width / 2;
    scene.particles.push_back(physics::Ball(position, random.Direction(), kRadius));
  }
  return scene;
}

Scene GasWithGiantScene(int count) {
  Scene scene = GasScene(count);
  physics::ParticleSpec giant = physics::Ball(Vec3{0}, Vec3{0}, -scene.floor_height / 2);
  giant.body.mass = count;
  std::erase_if(scene.particles, [&](const physics::ParticleSpec& ball) {
    return glm::length(ball.state.position) < giant.body.radius + kRadius;
  });
  scene.particles.push_back(giant);
  return scene;
}

Scene GasWithStraysScene(int count) {
  constexpr double kFar = 1e6;
  Scene scene = GasScene(count);
  physics::Random random(2);
  for (int i = 0; i < 10; ++i)
    scene.particles.push_back(physics::Ball(random.Direction() * kFar, Vec3{0}, kRadius));
  scene.contains = [in_box = scene.contains](const Vec3& position) {
    return in_box(position) || glm::length(position) > kFar / 2;
  };
  return scene;
}

Scene MixedGasScene(int count) {
  Scene scene = GasScene(count);
  physics::Random random(2);
  for (physics::ParticleSpec& ball : scene.particles) ball.body.radius *= 0.9 + 0.7 * random.Signed();
  return scene;
}

Scene GasInGroupsScene(int count) {
  Scene scene = GasScene(count);
  scene.passing_groups = 250;
  for (int i = 0; i < count; ++i) scene.particles[i].body.group = 1 + i % scene.passing_groups;
  return scene;
}

Scene SleepersScene(int count) {
  Scene scene{.slabs = {physics::Floor()},
              .environment = physics::kEarth,
              .untimed_ticks = 10,
              .timed_ticks = 600,
              .contains = [](const Vec3& position) { return position.y > 0; }};
  const auto side = static_cast<int>(std::ceil(std::sqrt(count)));
  for (int i = 0; i < count; ++i) {
    const int row = i / side;
    scene.particles.push_back(physics::Grain(Vec3{3 * (i % side), 1, 3 * row} * kRadius, kRadius, kGravel));
  }
  scene.particles.push_back(physics::Roller(Vec3{0, 1, -3} * kRadius, {2, 0, 0}, kRadius, kGravel));
  return scene;
}

Scene SleepersAndPaddleScene(int count) {
  Scene scene = SleepersScene(count);
  scene.extras = PaddleAt({0, 1, -10});
  return scene;
}

Scene CubeAndPaddleScene(int count) {
  Scene scene = CubeScene(count);
  scene.extras = PaddleAt({0, 0, -80});
  return scene;
}

Scene PitScene(int count) {
  constexpr int kSide = 20;
  constexpr double kSpacing = 3 * kRadius;
  const Vec3 corner{-1.5, 0, -1.5};
  Scene scene = Between(corner, {1.5, Cell(count, kSide).y * kSpacing + 2, 1.5});
  scene.environment = physics::kEarth;
  scene.untimed_ticks = 120;
  scene.timed_ticks = 90;
  physics::Random random(1);
  for (int i = 0; i < count; ++i) {
    scene.particles.push_back(physics::Ball(
        corner + Cell(i, kSide) * kSpacing + random.InCube() * (0.4 * kRadius), Vec3{0}, kRadius));
    scene.particles.back().body.material = kGravel;
  }
  return scene;
}

Scene GreenScene(int count) {
  const auto height = [](double x, double z) {
    return 0.3 * std::sin(x / 2) * std::cos(0.4 * z) + 0.004 * (x * x + z * z);
  };
  const auto point = [&](double u, double v) {
    return Vec3{40 * u - 20, height(40 * u - 20, 40 * v - 20), 40 * v - 20};
  };
  Scene scene{.container = physics::Patch(200, 200, point),
              .floor_height = -1,
              .environment = physics::kEarth,
              .untimed_ticks = 120,
              .contains = [=](const Vec3& position) { return position.y > height(position.x, position.z); }};
  physics::Random random(1);
  for (int i = 0; i < count; ++i) {
    const Vec3 position{8 * random.Signed(), 1, 8 * random.Signed()};
    scene.particles.push_back(physics::Ball(position, random.Direction() * 2.0, kRadius));
    scene.particles.back().body.material = kGravel;
  }
  return scene;
}

Scene SmoothGreenScene(int count) {
  Scene scene = GreenScene(count);
  scene.smooth = 30;
  return scene;
}

Scene DrumScene(int count) {
  constexpr double kSpacing = 3 * kRadius;
  const auto side = static_cast<std::int64_t>(std::ceil(std::cbrt(count) - 1e-9));
  const double half = kSpacing * static_cast<double>(side) / 2;
  Scene scene{.slabs = {physics::Room(Vec3{half})},
              .floor_height = -half,
              .environment = physics::kEarth,
              .untimed_ticks = 120,
              .contains = [=](const Vec3& position) { return geometry::LargestMagnitude(position) < half; }};
  scene.slabs.front().angular_velocity = {0, 0, 1};
  physics::Random random(1);
  for (int i = 0; i < count; ++i) {
    scene.particles.push_back(
        physics::Ball(Cell(i, side) * kSpacing - half + random.InCube() * (0.4 * kRadius), Vec3{0}, kRadius));
    scene.particles.back().body.material = kGravel;
  }
  return scene;
}

Scene SleepingPitScene(int count) {
  Scene scene = PitScene(count);
  scene.begins_at_rest = true;
  return scene;
}

}  // namespace carom::bench
