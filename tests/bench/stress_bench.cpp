// What a real caromd holds, and how steady its ticks are under stress. Prints a JSON object for each case.
// docs/internals/performance.md gives the method.

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/bench/served.h"
#include "tests/support/server.h"

namespace carom::bench {
namespace {

using namespace std::chrono_literals;
using Figures = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// `key` is one of /proc/PID/status whose unit is kB.
double StatusBytes(test::Server& server, const std::string& key) {
  std::ifstream status("/proc/" + std::to_string(server.process().id()) + "/status");
  for (std::string word; status >> word;) {
    if (double kibibytes = 0; word == key + ":" && status >> kibibytes) return 1024 * kibibytes;
  }
  throw std::runtime_error("the server has no " + key);
}

// A viewer that decodes nothing, and notes when the server completed each tick.
class Timekeeper {
 public:
  Timekeeper(const std::string& address, const std::string& session) {
    v1::FollowRequest request;
    request.set_session(session);
    request.set_credits(64);
    const auto note = [this](const v1::Frame& frame) -> std::uint32_t {
      if (!frame.more()) completed_[frame.tick()] = static_cast<double>(frame.completed_unix_micros()) / 1000;
      has_begun_ = has_begun_ || !frame.more();
      return 1;
    };
    thread_ = std::jthread(
        [=](const std::stop_token& stop) { client::Connection(address).Follow(request, note, stop); });
    if (!test::WaitUntil([&] { return has_begun_.load(); })) throw std::runtime_error("no frame came");
  }

  // Of the times from one frame to the next. A frame that stands for several ticks counts as one long tick.
  Figures Finish() {
    thread_ = {};
    if (completed_.size() < 3) throw std::runtime_error("too few frames came");
    completed_.erase(completed_.begin());
    std::vector<double> gaps;
    for (auto next = std::next(completed_.begin()); next != completed_.end(); ++next)
      gaps.push_back(next->second - std::prev(next)->second);
    std::ranges::sort(gaps);
    const auto ticks = static_cast<double>(completed_.rbegin()->first - completed_.begin()->first);
    return {{"frames", gaps.size()},
            {"ticks_per_second", 1000 * ticks / (completed_.rbegin()->second - completed_.begin()->second)},
            {"median_gap_ms", gaps[gaps.size() / 2]},
            {"p99_gap_ms", gaps[gaps.size() * 99 / 100]},
            {"longest_gap_ms", gaps.back()}};
  }

 private:
  std::map<std::uint64_t, double> completed_;
  std::atomic<bool> has_begun_ = false;
  std::jthread thread_;
};

void Memory(int count) {
  for (const bool stores : {false, true}) {
    std::vector<std::string> flags{"--threads", "2"};
    if (!stores) flags.insert(flags.end(), {"--store", "memory"});
    test::Server server(flags);
    const client::Connection connection(server.address());
    const double empty = StatusBytes(server, "VmRSS");
    const auto least_in = [&](std::chrono::seconds time) {
      double least = geometry::kInfinity;
      for (const auto end = Clock::now() + time; Clock::now() < end; std::this_thread::sleep_for(100ms))
        least = std::min(least, StatusBytes(server, "VmRSS"));
      return (least - empty) / count;
    };
    // A cloud, since the buffers that arrays come in stay with the process for their next use.
    CreateSession(connection, "cube", CubeScene(0));
    v1::Command cloud;
    cloud.mutable_spawn()->set_count(count);
    cloud.mutable_spawn()->set_radius(3);
    cloud.mutable_spawn()->set_speed(120);
    for (int axis = 0; axis < 3; ++axis) cloud.mutable_spawn()->add_spread(57);
    connection.Apply("cube", cloud);
    Resume(connection, "cube");
    std::this_thread::sleep_for(4s);
    Figures figures{{"case", "memory"}, {"count", count}, {"store", stores}, {"empty_mb", empty / 1e6}};
    figures["bytes_per_particle"] = least_in(3s);
    const Timekeeper viewer(server.address(), "cube");
    std::this_thread::sleep_for(6s);
    figures["with_a_viewer"] = least_in(3s);
    figures["at_the_peak"] = (StatusBytes(server, "VmHWM") - empty) / count;
    std::cout << figures << '\n' << std::flush;
  }
}

// The session runs as fast as it can, so that a gap is all that a tick costs.
void Steadiness(int count) {
  test::Server server({"--threads", "2"});
  const client::Connection connection(server.address());
  CreateSession(connection, "cave", CaveScene(count));
  Resume(connection, "cave", 1000);
  Timekeeper timekeeper(server.address(), "cave");
  for (int joins = 0; joins < 4; ++joins) {
    std::this_thread::sleep_for(4s);
    const Timekeeper newcomer(server.address(), "cave");
  }
  Figures figures{{"case", "steadiness"}, {"count", count}};
  figures.update(timekeeper.Finish());
  std::cout << figures << '\n' << std::flush;
}

// Times a small session in real time while `trouble` runs.
void Beside(const std::string& name, const std::function<Figures(const test::Server&)>& trouble) {
  const test::Server server({"--threads", "2"});
  const client::Connection connection(server.address());
  CreateSession(connection, "neighbour", CubeScene(100));
  Resume(connection, "neighbour");
  Timekeeper timekeeper(server.address(), "neighbour");
  Figures figures{{"case", name}};
  figures.update(trouble(server));
  figures["neighbour"] = timekeeper.Finish();
  std::cout << figures << '\n' << std::flush;
}

void Neighbours() {
  for (const std::string name : {"slot", "heap", "bumpers", "top-speed"}) {
    Beside(name, [&](const test::Server& server) -> Figures {
      const test::Outcome created =
          test::RunProgram({test::ProgramPath("carom"), "create", "cruel", CAROM_CRUEL "/" + name + ".yaml",
                            "--server", server.address()});
      if (created.exit_code != 0) throw std::runtime_error(created.err);
      std::this_thread::sleep_for(5s);
      const v1::SessionInfo info = client::Connection(server.address()).GetSession("cruel").info();
      return {{"ticks", info.tick()}, {"cut_short", info.cut_short()}};
    });
  }
  Scene cave = FineCaveScene(100);
  cave.untimed_ticks = 1;
  Beside("cave-fine", [&](const test::Server& server) -> Figures {
    const Clock::time_point start = Clock::now();
    CreateSession(client::Connection(server.address()), "cave", cave);
    return {{"triangles", cave.container.size()}, {"load_seconds", SecondsSince(start)}};
  });
}

int Main(int argc, char** argv) {
  const std::vector<std::string> all{"memory", "steadiness", "neighbours"};
  std::vector<std::string> parts = all;
  int count = 0;
  CLI::App app("Measures a server's memory, and its ticks under stress.");
  app.add_option("parts", parts, "What to measure")->check(CLI::IsMember(all));
  app.add_option("--count", count, "Particles, if not the part's own number")
      ->check(CLI::Range(std::size_t{1}, physics::kMaxParticles));
  CLI11_PARSE(app, argc, argv);
  for (const std::string& part : parts) {
    if (part == "memory") Memory(count > 0 ? count : 1'000'000);
    if (part == "steadiness") Steadiness(count > 0 ? count : 400'000);
    if (part == "neighbours") Neighbours();
  }
  return 0;
}

}  // namespace
}  // namespace carom::bench

int main(int argc, char** argv) {
  try {
    return carom::bench::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "stress_bench: " << error.what() << '\n';
    return 1;
  }
}
