// Measures what the store costs a real caromd, and prints a JSON object for each measurement.
// docs/internals/performance.md gives the method.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <filesystem>
#include <future>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>
#include <thread>

#include "tests/bench/served.h"
#include "tests/end_to_end/server/http_client.h"
#include "tests/support/server.h"

namespace carom::bench {
namespace {

using Figures = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Metrics = std::map<std::string, double>;

constexpr const char* kSession = "bench";
// No machine keeps up with this, so checkpoints come as often as they ever do.
constexpr double kFlatOut = 1000;

struct Options {
  int count = 100'000;
  int rounds = 3;
  int growth_seconds = 24;
};

double SecondsSince(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

double Quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(std::lround(share * static_cast<double>(values.size() - 1)));
}

// A caromd with a store of its own, or with none.
class Subject {
 public:
  explicit Subject(bool stored)
      : server_(
            {"--threads", "2", "--store", stored ? (folder_.path() / "sessions.db").string() : "memory"}) {}

  [[nodiscard]] test::Server& server() { return server_; }
  [[nodiscard]] client::Connection Connect() const { return client::Connection(server_.address()); }

  // By name and labels, with three more that the system knows.
  [[nodiscard]] Metrics Read() {
    Metrics metrics;
    std::istringstream lines(test::HttpGet(server_.http_address(), "/metrics"));
    for (std::string line; std::getline(lines, line);) {
      const std::size_t space = line.rfind(' ');
      if (line.starts_with("carom_")) metrics[line.substr(0, space)] = std::stod(line.substr(space));
    }
    const std::string io = test::ReadFile("/proc/" + std::to_string(server_.process().id()) + "/io");
    const std::string field = "\nwrite_bytes:";
    metrics["written_bytes"] = std::stod(io.substr(io.find(field) + field.size()));
    metrics["processor_seconds"] = ProcessorSeconds(server_.process().id());
    metrics["seconds"] = SecondsSince({});
    return metrics;
  }

  [[nodiscard]] Metrics GrowthSince(const Metrics& before) {
    Metrics metrics = Read();
    for (const auto& [name, value] : before) metrics[name] -= value;
    return metrics;
  }

  [[nodiscard]] double Checkpoints() { return Read().at("carom_store_checkpoints_total"); }

  Clock::time_point AwaitCheckpoint() {
    const double before = Checkpoints();
    if (!test::WaitUntil([&] { return Checkpoints() > before; }))
      throw std::runtime_error("no checkpoint came");
    return Clock::now();
  }

  // With the write-ahead log.
  [[nodiscard]] double FileBytes() const {
    std::uintmax_t bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) bytes += file.file_size();
    return static_cast<double>(bytes);
  }

 private:
  test::TempFolder folder_;
  test::Server server_;
};

double KillAndRecover(Subject& subject, std::size_t count) {
  subject.server().process().Signal(SIGKILL);
  subject.server().process().Wait();
  const Clock::time_point start = Clock::now();
  subject.server().Restart();
  if (subject.Connect().GetSession(kSession).info().particle_count() != count)
    throw std::runtime_error("the session came back with other particles");
  return SecondsSince(start);
}

// The journal is longest just before a checkpoint is stored. That moment cannot be known ahead, so the kill
// comes at nearly the length of the interval before, and earlier in the next one if a checkpoint beat it.
Figures MeasureRecovery(const Scene& scene, const Options& options) {
  Subject subject(true);
  CreateSession(subject.Connect(), kSession, scene);
  Resume(subject.Connect(), kSession, kFlatOut);
  std::vector<double> intervals;
  std::vector<double> shares;
  std::vector<double> worst;
  std::vector<double> anywhere;
  std::mt19937 random(options.count);
  for (int round = 0; round < options.rounds; ++round) {
    const Clock::time_point first = subject.AwaitCheckpoint();
    Clock::time_point latest = subject.AwaitCheckpoint();
    const Seconds interval = latest - first;
    double share = 0.97;
    for (;; share *= 0.97) {
      const double checkpoints = subject.Checkpoints();
      const auto beaten = [&] { return subject.Checkpoints() > checkpoints; };
      const auto left = latest + share * interval - Clock::now();
      if (!test::WaitUntil(beaten, std::chrono::duration_cast<std::chrono::milliseconds>(left))) break;
      latest = Clock::now();
    }
    worst.push_back(KillAndRecover(subject, scene.particles.size()));
    intervals.push_back(interval.count());
    shares.push_back(share);

    subject.AwaitCheckpoint();
    std::this_thread::sleep_for(std::uniform_real_distribution()(random) * interval);
    anywhere.push_back(KillAndRecover(subject, scene.particles.size()));
  }
  return {{"seconds_before_a_checkpoint", worst},
          {"at_share_of_interval", shares},
          {"interval_seconds", intervals},
          {"seconds_at_random", anywhere}};
}

void AddHistogram(const Metrics& growth, const std::string& histogram, const std::string& name,
                  Metrics& figures) {
  const double count = growth.at(histogram + "_count");
  const std::string bucket = histogram + "_bucket{le=\"";
  double p99 = geometry::kInfinity;
  for (const auto& [key, within] : growth) {
    if (key.starts_with(bucket) && within >= 0.99 * count)
      p99 = std::min(p99, std::stod(key.substr(bucket.size())));
  }
  figures[name + "_mean_ms"] = 1000 * growth.at(histogram + "_sum") / count;
  figures[name + "_p99_at_most_ms"] = 1000 * p99;
}

struct Length {
  std::uint64_t stepped_ticks = 0;
  Seconds running{0};
};

Metrics TimeTicks(const Scene& scene, bool stored, const Length& length) {
  Subject subject(stored);
  const client::Connection connection = subject.Connect();
  CreateSession(connection, kSession, scene);
  Metrics before = subject.Read();
  connection.Step(kSession, length.stepped_ticks);
  Metrics growth = subject.GrowthSince(before);
  Metrics figures{{"step_seconds", growth.at("seconds")},
                  {"step_checkpoints", growth["carom_store_checkpoints_total"]}};

  Resume(connection, kSession);
  before = subject.Read();
  std::this_thread::sleep_for(length.running);
  growth = subject.GrowthSince(before);
  const double ticks = growth.at("carom_tick_seconds_count");
  AddHistogram(growth, "carom_tick_seconds", "tick", figures);
  AddHistogram(growth, "carom_tick_lateness_seconds", "lateness", figures);
  figures["ticks_per_second"] = ticks / growth.at("seconds");
  figures["processor_ms_per_tick"] = 1000 * growth.at("processor_seconds") / ticks;
  figures["running_checkpoints"] = growth["carom_store_checkpoints_total"];
  figures["written_bytes_per_second"] = growth.at("written_bytes") / growth.at("seconds");
  return figures;
}

Figures MeasureTicks(const Scene& scene, const Length& length, const Options& options) {
  std::map<bool, std::map<std::string, std::vector<double>>> runs;
  for (int round = 0; round < options.rounds; ++round) {
    for (const bool stored : {round % 2 == 0, round % 2 != 0}) {
      for (const auto& [name, value] : TimeTicks(scene, stored, length)) runs[stored][name].push_back(value);
    }
  }
  Figures figures;
  for (const auto& [name, values] : runs[true]) {
    const double with = Quantile(values, 0.5);
    const double without = Quantile(runs[false][name], 0.5);
    figures[name] = {{"store", with}, {"memory", without}};
    if (without > 0) figures[name]["ratio"] = with / without;
  }
  return figures;
}

v1::Command Nudge() {
  v1::Command command;
  command.mutable_impulse()->set_id(1);
  for (int axis = 0; axis < 3; ++axis) command.mutable_impulse()->add_impulse(1e-6);
  return command;
}

Figures MeasureGrowth(const Scene& scene, const Options& options) {
  constexpr int kSpans = 6;
  Subject subject(true);
  const client::Connection connection = subject.Connect();
  CreateSession(connection, kSession, scene);
  Resume(connection, kSession, kFlatOut);
  const Metrics before = subject.Read();
  std::vector<double> peaks(kSpans);
  for (double& peak : peaks) {
    for (const auto start = Clock::now(); SecondsSince(start) < 1.0 * options.growth_seconds / kSpans;) {
      connection.Apply(kSession, Nudge());
      peak = std::max(peak, subject.FileBytes());
    }
  }
  const Metrics growth = subject.GrowthSince(before);
  return {{"peak_bytes_in_each_sixth", peaks},
          {"ticks", growth.at("carom_tick_seconds_count")},
          {"commands", growth.at("carom_commands_total")},
          {"checkpoints", growth.at("carom_store_checkpoints_total")},
          {"written_bytes_per_second", growth.at("written_bytes") / growth.at("seconds")}};
}

// The sessions are paused, so that no batch waits for a tick.
Figures MeasureApply(bool stored, int callers) {
  constexpr Seconds kLength{2};
  const Subject subject(stored);
  v1::Scene scene;
  scene.add_particles();
  const auto call = [&](const client::Connection& connection, const std::string& session) {
    std::vector<double> milliseconds;
    for (const auto end = Clock::now() + kLength; Clock::now() < end;) {
      const Clock::time_point start = Clock::now();
      connection.Apply(session, Nudge());
      milliseconds.push_back(1000 * SecondsSince(start));
    }
    return milliseconds;
  };

  const client::Connection connection = subject.Connect();
  for (int caller = 0; caller < callers; ++caller)
    connection.CreateSession(kSession + std::to_string(caller), scene, /*paused=*/true);
  const Clock::time_point start = Clock::now();
  std::vector<std::future<std::vector<double>>> futures(callers);
  for (int caller = 0; caller < callers; ++caller)
    futures[caller] = std::async(std::launch::async, call, connection, kSession + std::to_string(caller));
  std::vector<double> all;
  for (auto& future : futures) std::ranges::copy(future.get(), std::back_inserter(all));
  return {{"callers", callers},
          {"stored", stored},
          {"calls_per_second", static_cast<double>(all.size()) / SecondsSince(start)},
          {"p50_ms", Quantile(all, 0.5)},
          {"p99_ms", Quantile(all, 0.99)}};
}

void Print(Figures head, const Figures& figures) {
  head.update(figures);
  std::cout << head << '\n' << std::flush;
}

void Measure(const std::string& part, const Options& options) {
  if (part == "apply") {
    for (const int callers : {1, 32}) {
      for (const bool stored : {true, false}) Print({{"measure", part}}, MeasureApply(stored, callers));
    }
    return;
  }
  for (const bool is_cave : {true, false}) {
    const Scene scene = is_cave ? CaveScene(options.count) : GasScene(options.count);
    const Figures head{{"measure", part}, {"scene", is_cave ? "cave" : "gas"}, {"count", options.count}};
    // Each spans a checkpoint or more.
    const Length length = is_cave ? Length{1000, Seconds(8)} : Length{100, Seconds(3)};
    if (part == "recovery") Print(head, MeasureRecovery(scene, options));
    if (part == "ticks") Print(head, MeasureTicks(scene, length, options));
    if (part == "growth" && is_cave) Print(head, MeasureGrowth(scene, options));
  }
}

int Main(int argc, char** argv) {
  const std::vector<std::string> all{"recovery", "ticks", "growth", "apply"};
  std::vector<std::string> parts;
  Options options;
  CLI::App app("Measures what the store costs a caromd. The store is made in TMPDIR.");
  app.add_option("part", parts, "What to measure; by default, all")->check(CLI::IsMember(all));
  app.add_option("--count", options.count, "Particles")
      ->check(CLI::Range(std::size_t{1}, physics::kMaxParticles))
      ->capture_default_str();
  app.add_option("--rounds", options.rounds, "Of recovery and ticks")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  app.add_option("--seconds", options.growth_seconds, "Of growth")
      ->check(CLI::Range(1, 3600))
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  for (const std::string& part : parts.empty() ? all : parts) Measure(part, options);
  return 0;
}

}  // namespace
}  // namespace carom::bench

int main(int argc, char** argv) {
  try {
    return carom::bench::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "store_bench: " << error.what() << '\n';
    return 1;
  }
}
