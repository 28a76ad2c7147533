// Where a server is, and how to get in.
#pragma once

#include <string>

namespace carom::client {

inline constexpr const char* kDefaultAddress = "127.0.0.1:7450";

struct Endpoint {
  std::string address = kDefaultAddress;  // HOST:PORT.
  std::string token;                      // Sent with every call, unless it is empty.
  bool tls = false;
  // A PEM file of the authorities to trust in place of the system's. It implies `tls`.
  std::string ca_file;
  // Lets the token go to another machine without TLS.
  bool insecure = false;
};

// From CAROM_SERVER, CAROM_TOKEN, CAROM_TLS, CAROM_TLS_CA and CAROM_INSECURE; an empty one counts as unset.
// Throws Error with kInvalidArgument for a switch that is neither on (1, true, yes, on) nor off.
[[nodiscard]] Endpoint EndpointFromEnvironment();

}  // namespace carom::client
