// Runs each mode of `carom load` at its full size against a new caromd on loopback, and prints its JSON
// object with the server's share of a core added.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/bench/served.h"
#include "tests/support/server.h"

namespace carom::bench {
namespace {

constexpr std::chrono::milliseconds kSampleInterval{500};

// The median leaves out the time of joining and of leaving.
double MedianCores(test::Process& server, test::Process& while_running) {
  std::vector<double> cores;
  do {
    const auto start = std::chrono::steady_clock::now();
    const double before = ProcessorSeconds(server.id());
    std::this_thread::sleep_for(kSampleInterval);
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
    cores.push_back((ProcessorSeconds(server.id()) - before) / passed.count());
  } while (while_running.IsRunning());
  std::ranges::sort(cores);
  return cores[cores.size() / 2];
}

nlohmann::ordered_json Measure(const std::string& mode, int seconds) {
  test::Server server({"--threads", "2"});
  std::vector<std::string> command{test::ProgramPath("carom"), "load", mode, "--json"};
  command.insert(command.end(), {"--server", server.address(), "--http", server.http_address()});
  command.insert(command.end(), {"--seconds", std::to_string(seconds)});
  if (mode == "players") command.insert(command.end(), {"--scene", CAROM_EXAMPLES "/hockey.yaml"});

  test::Process load(command);
  const double server_cores = MedianCores(server.process(), load);
  const test::Outcome outcome = load.Wait();
  if (outcome.exit_code != 0) throw std::runtime_error(outcome.out + outcome.err);
  auto figures = nlohmann::ordered_json::parse(outcome.out);
  figures["server_cores"] = server_cores;
  return figures;
}

int Main(int argc, char** argv) {
  const std::vector<std::string> all{"players", "viewers", "latency"};
  std::vector<std::string> modes = all;
  int seconds = 60;
  CLI::App app("Measures a server under carom load.");
  app.add_option("modes", modes, "Default: all")->check(CLI::IsMember(all));
  app.add_option("--seconds", seconds, "For each mode")->check(CLI::Range(1, 600))->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  for (const std::string& mode : modes) std::cout << Measure(mode, seconds) << '\n' << std::flush;
  return 0;
}

}  // namespace
}  // namespace carom::bench

int main(int argc, char** argv) {
  try {
    return carom::bench::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "load_bench: " << error.what() << '\n';
    return 1;
  }
}
