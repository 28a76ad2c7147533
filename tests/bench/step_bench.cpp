// Times the step on the benchmark scenes, and prints one JSON object. docs/performance.md describes them.

#include <oneapi/tbb/global_control.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>

#include "server/physics/random.h"
#include "tests/physics/scenes.h"

namespace carom::physics {
namespace {

struct Scene {
  World world;
  int untimed_ticks = 0;
  double floor_height = 0;
  std::function<bool(const Vec3&)> contains;
};

Scene CubeScene(int count) {
  Scene scene{.world = MakeWorld({}, {Place(Cube(60).Shape())}, {}),
              .floor_height = -60,
              .contains = [](const Vec3& position) { return geometry::LargestMagnitude(position) < 60; }};
  scene.world.Spawn(Ball(Vec3{0}, Vec3{0}, 3),
                    {.count = static_cast<std::uint64_t>(count), .spread = Vec3{57}, .speed = 120});
  return scene;
}

Scene CaveScene(int count) {
  Scene scene{.world = MakeWorld(kEarth, {Place(Cave(6).Shape())}, {}),
              .untimed_ticks = 120,
              .floor_height = -12.5,
              .contains = [](const Vec3& position) {
                return glm::length(position) < CaveRadius(glm::normalize(position));
              }};
  Random random(1);
  for (int i = 0; i < count; ++i) {
    const Vec3 position = random.InBall() * 6.95;
    scene.world.Spawn(Ball(position, random.Direction() * 10.0));
  }
  return scene;
}

double TotalEnergy(const Scene& scene) {
  const double lift = scene.world.flight().environment().gravity.y * scene.floor_height;
  double total = 0;
  for (Slot slot = 0; slot < scene.world.slot_count(); ++slot) total += Energy(scene.world, slot) + lift;
  return total;
}

nlohmann::ordered_json Measure(Scene scene, int ticks) {
  World& world = scene.world;
  const double energy = TotalEnergy(scene);
  for (int tick = 0; tick < scene.untimed_ticks; ++tick) world.Step();

  const std::uint64_t impacts_before = world.counters().impacts;
  const std::clock_t cpu_before = std::clock();
  std::vector<double> milliseconds;
  for (int tick = 0; tick < ticks; ++tick) {
    const auto start = std::chrono::steady_clock::now();
    world.Step();
    milliseconds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  const auto impacts = static_cast<double>(world.counters().impacts - impacts_before);

  int escaped = 0;
  for (Slot slot = 0; slot < world.slot_count(); ++slot)
    escaped += scene.contains(world.StateOf(slot).position) ? 0 : 1;
  std::ranges::sort(milliseconds);
  const double median = milliseconds[milliseconds.size() / 2];
  return {{"median_ms", median},
          {"p99_ms", milliseconds[std::lround(0.99 * (ticks - 1))]},
          {"ns_per_particle_tick", 1e6 * median / world.slot_count()},
          {"cpu_ns_per_impact", 1e9 * cpu_seconds / impacts},
          {"impacts_per_particle_tick", impacts / ticks / world.slot_count()},
          {"escaped", escaped},
          {"energy_change", TotalEnergy(scene) / energy - 1}};
}

int Main(int argc, char** argv) {
  std::string scene;
  int count = 0;
  int ticks = 240;
  int threads = 2;
  CLI::App app("Times the simulation's step on a benchmark scene.");
  app.add_option("scene", scene, "The scene")->required()->check(CLI::IsMember({"cube", "cave"}));
  app.add_option("count", count, "Particles")->required()->check(CLI::Range(std::size_t{1}, kMaxParticles));
  app.add_option("--ticks", ticks, "Timed ticks")->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--threads", threads, "Threads")->check(CLI::PositiveNumber)->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  nlohmann::ordered_json report{{"scene", scene}, {"count", count}, {"threads", threads}};
  report.update(Measure(scene == "cube" ? CubeScene(count) : CaveScene(count), ticks));
  std::cout << report << '\n';
  return 0;
}

}  // namespace
}  // namespace carom::physics

int main(int argc, char** argv) {
  try {
    return carom::physics::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "step_bench: " << error.what() << '\n';
    return 1;
  }
}
