#include "clients/cli/load/run.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <stdexcept>

#include "clients/cli/load/clients/client_pool.h"
#include "clients/cli/load/clients/latency_probe.h"
#include "clients/cli/load/clients/player.h"
#include "clients/cli/load/clients/striker.h"
#include "clients/cli/load/clients/viewer.h"
#include "clients/cli/load/metrics_page.h"
#include "clients/cli/load/session_set.h"

namespace carom::cli::load {
namespace {

using namespace std::chrono_literals;

// Decoding for all would take more processor time than the server has.
constexpr std::size_t kViewersForEachDecoder = 50;
// Between two clients' arrivals. Matches then start at all phases of the tick, as real ones do.
constexpr auto kArrivalGap = 1ms;
constexpr auto kFirstFrameTimeout = 30s;
// How long to wait for a client that is reconnecting when the measuring ends.
constexpr auto kLastReconnectTimeout = 10s;
constexpr auto kPollInterval = 20ms;
// File descriptors for all that is not a client's socket.
constexpr rlim_t kSpareDescriptors = 64;

void RequireDescriptors(std::size_t clients) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur >= clients + kSpareDescriptors) return;
  throw std::runtime_error(fmt::format("this run needs {} open files, but the limit is {} (ulimit -Hn)",
                                       clients + kSpareDescriptors, limit.rlim_max));
}

double ProcessorSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

class LoadRun {
 public:
  LoadRun(const Plan& plan, const client::Endpoint& server, const std::stop_token& stop)
      : plan_(plan), server_(server), stop_(stop), sessions_(server, plan.stored), pool_(server) {}

  Result Run() {
    LaunchClients();
    AwaitFrames(kFirstFrameTimeout);
    RunWhileAnyLives(After(Clock::now(), plan_.warm_up_seconds));
    Result result;
    if (!stop_.stop_requested() && AnyLives()) Measure(result);
    AwaitFrames(kLastReconnectTimeout);
    result.sessions = sessions_.session_count();
    result.clients.resize(clients_.size());
    for (const auto& client : clients_) {
      result.particles = std::max(result.particles, client->info().particle_count());
      if (!client->failure().empty()) ++result.failures[client->failure()];
    }
    return result;
  }

 private:
  void LaunchClients() {
    const std::size_t count = plan_.count * (plan_.mode == Mode::kPlayers ? plan_.scene.seats_size() : 1);
    RequireDescriptors(count);
    v1::FollowRequest first_request;
    first_request.set_max_rate(plan_.rate);
    if (plan_.mode == Mode::kViewers) first_request.set_session(sessions_.Create(plan_.scene));

    for (std::size_t index = 0; index < count && !stop_.stop_requested(); ++index) {
      pool_.Launch(*clients_.emplace_back(MakeClient(first_request, index)));
      pool_.RunUntil(Clock::now() + kArrivalGap, stop_);
    }
  }

  std::unique_ptr<Client> MakeClient(const v1::FollowRequest& first_request, std::size_t index) {
    if (plan_.mode == Mode::kPlayers) {
      const v1::Ticket ticket = sessions_.JoinOrCreate(plan_.scene);
      const auto moves = [&](const v1::Seat& seat) {
        return seat.name() == ticket.member().seat() && !seat.colliders().empty();
      };
      if (std::ranges::any_of(plan_.scene.seats(), moves))
        return std::make_unique<Player>(ticket, plan_.rate, index, timings_);
      return std::make_unique<Striker>(ticket, plan_.rate, plan_.think_seconds, index, timings_);
    }
    if (plan_.mode == Mode::kLatency) {
      return std::make_unique<LatencyProbe>(sessions_.JoinOrCreate(LatencyProbe::Scene()), plan_.seconds,
                                            timings_);
    }
    if (index % kViewersForEachDecoder == 0)
      return std::make_unique<DecodingViewer>(first_request, index, timings_);
    return std::make_unique<Client>(first_request, index, timings_);
  }

  // Runs until every client is live, and fails those that are not within the timeout.
  void AwaitFrames(std::chrono::seconds timeout) {
    const auto waits = [](const auto& client) { return !client->is_live() && client->failure().empty(); };
    const TimePoint deadline = Clock::now() + timeout;
    while (std::ranges::any_of(clients_, waits) && Clock::now() < deadline) {
      if (stop_.stop_requested()) return;
      pool_.RunUntil(Clock::now() + kPollInterval, stop_);
    }
    for (const auto& client : clients_) {
      if (!waits(client)) continue;
      const std::string& reason = client->break_reason();
      client->Fail(
          fmt::format("no frame came within {} s{}{}", timeout.count(), reason.empty() ? "" : ": ", reason));
    }
  }

  [[nodiscard]] bool AnyLives() const {
    return std::ranges::any_of(clients_, [](const auto& client) { return client->failure().empty(); });
  }

  void RunWhileAnyLives(TimePoint end) {
    while (Clock::now() < end && !stop_.stop_requested() && AnyLives()) {
      pool_.RunUntil(std::min(end, Clock::now() + kPollInterval), stop_);
    }
  }

  void Measure(Result& result) {
    std::future<Lateness> before = ReadLateness();
    const TimePoint start = Clock::now();
    const double processor_start = ProcessorSeconds();
    timings_ = {};
    for (const auto& client : clients_) client->BeginMeasuring(start);

    RunWhileAnyLives(After(start, plan_.seconds));

    std::future<Lateness> after = ReadLateness();
    const TimePoint end = Clock::now();
    result.seconds = Seconds(end - start).count();
    result.processor_seconds = ProcessorSeconds() - processor_start;
    result.timings = std::exchange(timings_, {});
    for (const auto& client : clients_) result.clients.push_back(client->EndMeasuring(end));

    if (!after.valid()) {
      result.why_no_lateness = "give --http with the server's HTTP address";
      return;
    }
    // The load must last until the server has been read.
    while (after.wait_for(0s) != std::future_status::ready) pool_.RunUntil(Clock::now() + kPollInterval, {});
    if (std::ranges::any_of(result.clients,
                            [](const Counts& client) { return client.lost_connections > 0; })) {
      result.why_no_lateness = "clients lost the server, whose histogram starts anew if it restarts";
      return;
    }
    try {
      const Lateness earlier = before.get();
      Lateness lateness = after.get();
      lateness.Subtract(earlier);
      result.lateness = std::move(lateness);
    } catch (const std::exception& error) {
      result.why_no_lateness = fmt::format("{}/metrics: {}", plan_.http_address, error.what());
    }
  }

  // Reads the metrics on another thread, so that no client waits. The future is not valid if there is no
  // address.
  [[nodiscard]] std::future<Lateness> ReadLateness() const {
    if (plan_.http_address.empty()) return {};
    client::Endpoint http = server_;
    http.address = plan_.http_address;
    return std::async(std::launch::async, [http = std::move(http)] { return Lateness(FetchMetrics(http)); });
  }

  const Plan& plan_;
  const client::Endpoint& server_;
  const std::stop_token& stop_;
  SessionSet sessions_;
  Timings timings_;
  std::vector<std::unique_ptr<Client>> clients_;
  ClientPool pool_;
};

}  // namespace

v1::Scene BouncingScene(std::uint64_t particles) {
  v1::Scene scene;
  v1::Collider* cube = scene.add_colliders();
  for (int axis = 0; axis < 3; ++axis) cube->mutable_box()->add_half_extents(60);
  cube->set_hollow(true);
  v1::Spawn* cloud = scene.add_particles();
  cloud->set_count(particles);
  for (int axis = 0; axis < 3; ++axis) cloud->add_spread(59.9);
  cloud->set_speed(100);
  v1::Pair* pair = scene.add_pairs();
  pair->add_groups("default");
  pair->add_groups("default");
  pair->set_response(v1::Pair::PASS);
  return scene;
}

Result Run(const Plan& plan, const client::Endpoint& server, const std::stop_token& stop) {
  return LoadRun(plan, server, stop).Run();
}

}  // namespace carom::cli::load
