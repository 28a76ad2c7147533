// What the server proves itself with over TLS.
#pragma once

#include <string>

namespace carom::access {

// Both as PEM.
struct Certificate {
  std::string chain;
  std::string key;
};

// Throws an error that names the flag and the cause, where gRPC would only fail each handshake.
[[nodiscard]] Certificate LoadCertificate(const std::string& chain_file, const std::string& key_file);

}  // namespace carom::access
