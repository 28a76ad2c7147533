// Secrets, tokens and certificates for a test, made with none of the product's code.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "tests/support/server.h"

namespace carom::test {

inline constexpr const char* kSecret = "a secret that only these tests know, 0123456789";
inline constexpr const char* kHs256Header = R"({"alg":"HS256","typ":"JWT"})";

[[nodiscard]] std::string Base64Url(const std::string& bytes);
// Signs with HMAC-SHA256, whatever the header says.
[[nodiscard]] std::string SignToken(const std::string& claims, const std::string& key = kSecret,
                                    const std::string& header = kHs256Header);
// As JSON. An empty subject is left out.
[[nodiscard]] std::string ClaimsFor(const std::string& role, const std::string& session,
                                    const std::string& subject = "",
                                    std::chrono::seconds life = std::chrono::hours(1));
[[nodiscard]] inline std::string TokenFor(const std::string& role, const std::string& session,
                                          const std::string& subject = "") {
  return SignToken(ClaimsFor(role, session, subject));
}

// A server whose secret is kSecret.
[[nodiscard]] Server GuardedServer(std::vector<std::string> flags = {});

// Files with a new key, and a certificate for it that is its own authority.
class SelfSigned {
 public:
  // `names` is a subjectAltName, and `key_type` is "ec" or such as "rsa:2048".
  explicit SelfSigned(const std::string& names = "IP:127.0.0.1", const std::string& key_type = "ec");

  [[nodiscard]] std::string certificate() const { return folder_.path() / "certificate.pem"; }
  [[nodiscard]] std::string key() const { return folder_.path() / "key.pem"; }
  [[nodiscard]] std::vector<std::string> Flags() const {
    return {"--tls-cert", certificate(), "--tls-key", key()};
  }
  // Replaces the certificate by one that ran out a day ago.
  void Expire() const;

 private:
  TempFolder folder_;
};

}  // namespace carom::test
