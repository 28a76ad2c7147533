// One run of load: sessions and clients, a warm-up, and a time of measuring.
#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "carom/v1/scene.pb.h"
#include "clients/cli/load/clients/counts.h"
#include "clients/cli/load/lateness.h"
#include "clients/cpp/endpoint.h"

namespace carom::cli::load {

enum class Mode { kPlayers, kViewers, kLatency };

struct Plan {
  Mode mode = Mode::kPlayers;
  v1::Scene scene;            // Unused for kLatency, which has a scene of its own.
  std::size_t count = 1;      // How many matches, or how many viewers.
  double rate = 20;           // Frames, and a player's moves, in a second.
  double think_seconds = 20;  // Before a strike, on average.
  double warm_up_seconds = 3;
  double seconds = 30;
  std::string http_address;  // Empty: lateness is not measured.
  bool stored = false;       // If false, the sessions are ephemeral.
};

struct Result {
  std::size_t sessions = 0;
  double seconds = 0;           // Zero if the measuring never began.
  std::uint64_t particles = 0;  // In one session, at the end.
  std::vector<Counts> clients;
  Timings timings;
  std::optional<Lateness> lateness;
  std::string why_no_lateness;
  double processor_seconds = 0;                 // The processor time of this program.
  std::map<std::string, std::size_t> failures;  // How many clients failed, by reason.
};

// Balls that pass through each other in a cube. About 2% of them bounce in each tick.
[[nodiscard]] v1::Scene BouncingScene(std::uint64_t particles);

// A stop request ends it early. It throws if the server refuses the sessions, and leaves none either way.
[[nodiscard]] Result Run(const Plan& plan, const client::Endpoint& server, const std::stop_token& stop);

}  // namespace carom::cli::load
