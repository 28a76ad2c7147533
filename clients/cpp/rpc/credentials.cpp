#include "clients/cpp/rpc/credentials.h"

#include <algorithm>
#include <stdexcept>

#include "clients/cpp/error.h"
#include "clients/cpp/rpc/address.h"
#include "proto/key_file.h"
#include "proto/token.h"

namespace carom::client {
namespace {

[[noreturn]] void Refuse(const std::string& problem) { throw Error(StatusCode::kInvalidArgument, problem); }

std::string ReadAuthorities(const std::string& path) try {
  return ReadCertificates(path);
} catch (const std::runtime_error& error) {
  Refuse("the file of authorities (--tls-ca) " + path + " " + error.what());
}

}  // namespace

Credentials CredentialsFor(const Endpoint& endpoint) {
  Credentials credentials;
  if (endpoint.tls) credentials.authorities = "";
  if (!endpoint.ca_file.empty()) credentials.authorities = ReadAuthorities(endpoint.ca_file);
  return credentials;
}

std::string CheckToken(std::string_view saved, const Endpoint& endpoint) {
  const std::string_view token = TrimSavedText(saved);
  if (token.empty()) return "";
  // gRPC ends the process over a header that is not printable ASCII.
  if (token.size() > kMaxTokenBytes ||
      std::ranges::any_of(token, [](char c) { return c <= ' ' || c > '~'; })) {
    Refuse("the token must be one word of at most " + std::to_string(kMaxTokenBytes) + " ASCII characters");
  }
  if (!endpoint.tls && endpoint.ca_file.empty() && !endpoint.insecure &&
      !IsLoopback(HostOf(endpoint.address))) {
    Refuse("the token would go to " + endpoint.address +
           " in clear: use --tls, or --insecure (CAROM_INSECURE=1) on a network that you trust");
  }
  return std::string(token);
}

std::string ExplainFailure(std::string_view details, bool tls) {
  const auto mentions = [&](std::string_view words) { return details.find(words) != std::string_view::npos; };
  const bool hung_up = mentions("Socket closed") || mentions("reset by peer") || mentions("Broken pipe");
  if (!tls) return hung_up ? " that speaks plain gRPC: it hung up, as one that needs --tls does" : "";
  if (mentions("certificate verify failed")) {
    return " with a trusted certificate: it has expired, or --tls-ca must name its authority";
  }
  if (mentions("is not in peer certificate")) return " with a certificate for that host name";
  if (mentions("handshake") || mentions("Handshake")) return " that speaks TLS: the handshake failed";
  if (mentions("ALPN")) return " that speaks gRPC: is that the HTTP port?";
  return "";
}

}  // namespace carom::client
