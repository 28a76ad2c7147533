// A client's token and trusted authorities, and hints for a connection that fails.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "clients/cpp/endpoint.h"

namespace carom::client {

struct Credentials {
  // Set for TLS: the authorities as PEM, or empty for the system's.
  std::optional<std::string> authorities;
};

// Throws Error with kInvalidArgument if the file of authorities is of no use.
[[nodiscard]] Credentials CredentialsFor(const Endpoint& endpoint);

// Returns the token without the space around it. Throws Error with kInvalidArgument if the token is of no
// use, or would cross a network in clear on its way to the endpoint.
[[nodiscard]] std::string CheckToken(std::string_view saved, const Endpoint& endpoint);

// Turns gRPC's details of a failed connection into words to follow "no server at ADDRESS". Returns "" if the
// details hold no hint.
[[nodiscard]] std::string ExplainFailure(std::string_view details, bool tls);

}  // namespace carom::client
