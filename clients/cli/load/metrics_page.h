// Fetches a server's /metrics.
#pragma once

#include <string>

#include "clients/cpp/endpoint.h"

namespace carom::cli::load {

// `server` has the HTTP address, with the token and TLS of the gRPC one. It gives up after
// a few seconds, follows no redirect and uses no proxy. Throws std::runtime_error.
[[nodiscard]] std::string FetchMetrics(const client::Endpoint& server);

}  // namespace carom::cli::load
