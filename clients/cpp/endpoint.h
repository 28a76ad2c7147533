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
};

}  // namespace carom::client
