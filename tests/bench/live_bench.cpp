// Runs the cave or the cube in real time on a caromd with `carom watch` attached, counts the bytes that cross
// the socket between them, and prints one JSON object.

#include <CLI/CLI.hpp>
#include <array>
#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/bench/served.h"
#include "tests/support/server.h"

namespace carom::bench {
namespace {

using boost::asio::ip::tcp;

// Passes one loopback connection on to the server, and counts what goes by in both directions.
class CountingRelay {
 public:
  explicit CountingRelay(const std::string& server_address) {
    const auto port =
        static_cast<std::uint16_t>(std::stoi(server_address.substr(server_address.rfind(':') + 1)));
    server_.connect({boost::asio::ip::address_v4::loopback(), port});
    acceptor_.async_accept(client_, [this](boost::system::error_code error) {
      if (error) return;
      client_.set_option(tcp::no_delay(true));
      server_.set_option(tcp::no_delay(true));
      Pump(client_, server_, upstream_);
      Pump(server_, client_, downstream_);
    });
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~CountingRelay() { context_.stop(); }

  [[nodiscard]] std::string address() const {
    return "127.0.0.1:" + std::to_string(acceptor_.local_endpoint().port());
  }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  using Buffer = std::array<char, 1 << 16>;

  void Pump(tcp::socket& from, tcp::socket& to, Buffer& buffer) {
    from.async_read_some(boost::asio::buffer(buffer),
                         [&, this](boost::system::error_code error, std::size_t size) {
                           bytes_ += size;
                           if (!error) boost::asio::write(to, boost::asio::buffer(buffer, size), error);
                           if (!error) Pump(from, to, buffer);
                         });
  }

  boost::asio::io_context context_;
  tcp::acceptor acceptor_{context_, {boost::asio::ip::address_v4::loopback(), 0}};
  tcp::socket client_{context_};
  tcp::socket server_{context_};
  Buffer upstream_{};
  Buffer downstream_{};
  std::atomic<std::uint64_t> bytes_ = 0;
  std::jthread thread_;
};

nlohmann::ordered_json Measure(const std::string& scene, int count, int seconds) {
  const test::Server server({"--threads", "2"});
  const client::Connection connection(server.address());
  CreateSession(connection, scene, scene == "cave" ? CaveScene(count) : CubeScene(count));
  Resume(connection, scene);

  const CountingRelay relay(server.address());
  const test::Outcome watch =
      test::RunProgram({test::ProgramPath("carom"), "watch", scene, "--json", "--server", relay.address(),
                        "--seconds", std::to_string(seconds)});
  if (watch.exit_code != 0) throw std::runtime_error(watch.err);
  const auto seen = nlohmann::json::parse(watch.out);
  const double particle_ticks = seen["ticks"].get<double>() * count;
  const auto socket_bytes = static_cast<double>(relay.bytes());
  return {{"scene", scene + ", live"},
          {"count", count},
          {"ticks_per_second", seen["ticks_per_second"]},
          {"overloaded", seen["overloaded"]},
          {"server_tick_ms", 1000 * connection.GetSession(scene).info().tick_seconds()},
          {"mean_lag_ms", 1000 * seen["mean_lag_seconds"].get<double>()},
          {"socket_bytes_per_particle_tick", socket_bytes / particle_ticks},
          {"without_the_keyframe", (socket_bytes - seen["keyframe_bytes"].get<double>()) / particle_ticks}};
}

int Main(int argc, char** argv) {
  std::string scene;
  int count = 0;
  int seconds = 10;
  CLI::App app("Measures the live stream of a scene.");
  app.add_option("scene", scene, "The scene")->required()->check(CLI::IsMember({"cave", "cube"}));
  app.add_option("count", count, "Particles")
      ->required()
      ->check(CLI::Range(std::size_t{1}, physics::kMaxParticles));
  app.add_option("--seconds", seconds, "How long to watch")->check(CLI::Range(1, 100))->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  std::cout << Measure(scene, count, seconds) << '\n';
  return 0;
}

}  // namespace
}  // namespace carom::bench

int main(int argc, char** argv) {
  try {
    return carom::bench::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "live_bench: " << error.what() << '\n';
    return 1;
  }
}
