// What the server proves itself with over TLS.
#pragma once

#include <string>

namespace carom::access {

// Both as PEM.
struct Certificate {
  std::string chain;
  std::string key;
  bool is_mutual = false;  // Clients must show this very certificate too.
};

// Throws an error that names the flag and the cause, where gRPC would only fail each handshake.
[[nodiscard]] Certificate LoadCertificate(const std::string& chain_file, const std::string& key_file);

inline constexpr const char* kClusterName = "carom-cluster";
// A new key, and a certificate for that name that is its own authority and never expires, as one text.
[[nodiscard]] std::string MakeClusterSecret();
[[nodiscard]] Certificate CertificateIn(const std::string& cluster_secret);

}  // namespace carom::access
