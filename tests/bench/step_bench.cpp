// Times the step on a scene of docs/internals/performance.md, and prints one JSON object.

#include <oneapi/tbb/global_control.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <ctime>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <numbers>
#include <stdexcept>

#include "proto/codec/decoder.h"
#include "server/replication/publisher.h"
#include "tests/bench/scenes.h"

namespace carom::bench {
namespace {

using physics::Slot;
using physics::World;

using Figures = nlohmann::ordered_json;

// With no potential energy at the container's lowest point.
double TotalEnergy(const World& world, const Scene& scene) {
  return physics::TotalEnergy(world) + world.Sum().mass * scene.environment.gravity.y * scene.floor_height;
}

struct Times {
  std::vector<double> milliseconds;  // In ascending order.
  double cpu_seconds = 0;
  double worst_overlap = 0;

  [[nodiscard]] double Quantile(double share) const {
    return milliseconds.empty()
               ? 0
               : milliseconds[std::lround(share * static_cast<double>(milliseconds.size() - 1))];
  }
};

Times TimeTicks(World& world, int ticks) {
  Times times;
  const std::clock_t cpu_before = std::clock();
  for (int tick = 0; tick < ticks; ++tick) {
    const auto start = std::chrono::steady_clock::now();
    world.Step();
    times.milliseconds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    times.worst_overlap = std::max(times.worst_overlap, world.tick_counters().worst_overlap);
  }
  times.cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  std::ranges::sort(times.milliseconds);
  return times;
}

// The pile's height is that of a uniform one with the same centre of mass.
Figures DescribePile(const World& world, const Scene& scene) {
  const physics::Totals totals = world.Sum();
  const double radius = scene.particles.front().body.radius;
  const double height = 2 * totals.potential_energy / (totals.mass * physics::kG);
  return {{"packing", world.slot_count() * 4 * std::numbers::pi / 3 * std::pow(radius, 3) / (9 * height)},
          {"max_overlap_in_diameters", std::max(1 - physics::LeastDistance(world) / (2 * radius), 0.0)},
          {"rms_speed", std::sqrt(2 * totals.kinetic_energy / totals.mass)},
          {"awake", totals.moving}};
}

World WorldOf(const Scene& scene) {
  World world = scene.slabs.empty()
                    ? MakeWorld(scene.environment,
                                {physics::Place(scene.smooth > 0 ? scene.container.SmoothShape(scene.smooth)
                                                                 : scene.container.Shape())},
                                scene.particles)
                    : MakeCrowd(scene.environment, scene.slabs, scene.particles);
  for (const physics::Collider& collider : scene.extras) world.AddCollider(collider);
  for (int group = 1; group <= scene.passing_groups; ++group)
    world.SetPairRule(group, group, {.response = physics::Response::kPass});
  return world;
}

// What a viewer with a frame for every tick gets after its keyframe, at a precision of 1 mm.
Figures MeasureStream(const Scene& scene) {
  constexpr double kPrecision = 1e-3;
  World world = WorldOf(scene);
  TimeTicks(world, scene.untimed_ticks);
  replication::Publisher publisher(world, kPrecision);
  double bytes = 0;
  double updates = 0;
  for (int tick = 0; tick < scene.timed_ticks; ++tick) {
    const replication::Version held = publisher.version();
    world.Step();
    publisher.Update(world, kPrecision);
    codec::Changes changes;
    const auto packet = publisher.Since(held);
    for (const std::string& chunk : packet->chunks) {
      bytes += static_cast<double>(chunk.size());
      codec::Decode(chunk, changes);
    }
    updates += static_cast<double>(changes.updates.size());
  }
  return {{"bytes_per_particle_tick", bytes / scene.timed_ticks / world.slot_count()},
          {"bytes_per_update", bytes / std::max(updates, 1.0)}};
}

Figures Measure(const Scene& scene, bool is_pile) {
  World world = WorldOf(scene);
  const double energy = TotalEnergy(world, scene);
  const Times untimed = TimeTicks(world, scene.untimed_ticks);
  for (constexpr physics::Tick kPatience = 3600; scene.begins_at_rest && !world.IsAtRest(); world.Step()) {
    if (world.tick() == kPatience) throw std::runtime_error("the scene is still awake after a minute");
  }
  const physics::Tick first_timed_tick = world.tick();
  const std::uint64_t impacts_before = world.counters().impacts;
  const Times times = TimeTicks(world, scene.timed_ticks);
  const auto impacts = static_cast<double>(world.counters().impacts - impacts_before);

  const geometry::MovingPose container = world.MotionOf(physics::ColliderId{1});
  const geometry::Pose frame = container.IsMoving() ? container.pose : geometry::Pose();
  int escaped = 0;
  for (Slot slot = 0; slot < world.slot_count(); ++slot)
    escaped += scene.contains(frame.PointToLocal(world.StateOf(slot).position)) ? 0 : 1;
  Figures figures{{"median_ms", times.Quantile(0.5)},
                  {"p99_ms", times.Quantile(0.99)},
                  {"cpu_ms", 1000 * times.cpu_seconds / scene.timed_ticks},
                  {"first_timed_tick", first_timed_tick},
                  {"slowest_untimed_ms", untimed.Quantile(1)},
                  {"ns_per_particle_tick", 1e6 * times.Quantile(0.5) / world.slot_count()},
                  {"impacts_per_particle_tick", impacts / scene.timed_ticks / world.slot_count()},
                  {"escaped", escaped},
                  {"worst_overlap", times.worst_overlap},
                  {"cut_short", world.counters().cut_short},
                  {"energy_change", TotalEnergy(world, scene) / energy - 1}};
  if (is_pile) figures.update(DescribePile(world, scene));
  return figures;
}

int Main(int argc, char** argv) {
  const std::map<std::string, Scene (*)(int)> scenes{{"cube", CubeScene},
                                                     {"cave", CaveScene},
                                                     {"gas", GasScene},
                                                     {"pit", PitScene},
                                                     {"green", GreenScene},
                                                     {"green-smooth", SmoothGreenScene},
                                                     {"drum", DrumScene},
                                                     {"cave-fine", FineCaveScene},
                                                     {"pit-asleep", SleepingPitScene},
                                                     {"gas-giant", GasWithGiantScene},
                                                     {"gas-strays", GasWithStraysScene},
                                                     {"gas-mixed", MixedGasScene},
                                                     {"gas-groups", GasInGroupsScene},
                                                     {"sleepers", SleepersScene},
                                                     {"sleepers-paddle", SleepersAndPaddleScene},
                                                     {"cube-paddle", CubeAndPaddleScene}};
  std::string name;
  int count = 0;
  int ticks = 0;
  int threads = 2;
  bool stream = false;
  CLI::App app("Times the simulation's step on a benchmark scene.");
  app.add_option("scene", name, "The scene")->required()->check(CLI::IsMember(scenes));
  app.add_option("count", count, "Particles")
      ->required()
      ->check(CLI::Range(std::size_t{1}, physics::kMaxParticles));
  app.add_option("--ticks", ticks, "Timed ticks, if not the scene's own number")->check(CLI::PositiveNumber);
  app.add_option("--threads", threads, "Threads")->check(CLI::PositiveNumber)->capture_default_str();
  app.add_flag("--stream", stream, "Count the live stream's bytes instead");
  CLI11_PARSE(app, argc, argv);

  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  Scene scene = scenes.at(name)(count);
  if (ticks > 0) scene.timed_ticks = ticks;
  Figures figures{{"scene", name}, {"count", count}, {"threads", threads}};
  figures.update(stream ? MeasureStream(scene) : Measure(scene, name.starts_with("pit")));
  std::cout << figures << '\n';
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
