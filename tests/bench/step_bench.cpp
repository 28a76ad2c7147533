// Times the step on the benchmark scenes, and prints one JSON object. docs/performance.md describes them.

#include <oneapi/tbb/global_control.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tests/bench/scenes.h"

namespace carom::bench {
namespace {

using physics::Slot;
using physics::World;

// With no potential energy at the container's lowest point.
double TotalEnergy(const World& world, const Scene& scene) {
  const double floor = std::ranges::min(scene.container.vertices, {}, [](const auto& v) { return v.y; }).y;
  double total = 0;
  for (Slot slot = 0; slot < world.slot_count(); ++slot) {
    total += physics::Energy(world, slot) + scene.environment.gravity.y * floor;
  }
  return total;
}

nlohmann::ordered_json Measure(const Scene& scene, int ticks) {
  World world = MakeWorld(scene.environment, {physics::Place(scene.container.Shape())}, scene.particles);
  const double energy = TotalEnergy(world, scene);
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
          {"energy_change", TotalEnergy(world, scene) / energy - 1}};
}

int Main(int argc, char** argv) {
  std::string scene;
  int count = 0;
  int ticks = 240;
  int threads = 2;
  CLI::App app("Times the simulation's step on a benchmark scene.");
  app.add_option("scene", scene, "The scene")->required()->check(CLI::IsMember({"cube", "cave"}));
  app.add_option("count", count, "Particles")
      ->required()
      ->check(CLI::Range(std::size_t{1}, physics::kMaxParticles));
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
}  // namespace carom::bench

int main(int argc, char** argv) {
  try {
    return carom::bench::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "step_bench: " << error.what() << '\n';
    return 1;
  }
}
