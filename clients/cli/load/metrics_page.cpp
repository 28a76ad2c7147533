#include "clients/cli/load/metrics_page.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <chrono>
#include <stdexcept>

#include "clients/cpp/rpc/address.h"
#include "clients/cpp/rpc/credentials.h"

namespace carom::cli::load {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;

constexpr std::chrono::seconds kTimeout{5};
constexpr std::uint64_t kMaxPageBytes = std::uint64_t{64} << 20;

// Asio's blocking calls have no deadline, so this starts each step and waits for it.
class AsyncRunner {
 public:
  asio::io_context& context() { return context_; }

  void Run(const auto& start) {
    boost::system::error_code result = asio::error::timed_out;
    start([&result](const boost::system::error_code& error, const auto&...) { result = error; });
    context_.restart();
    context_.run_until(deadline_);
    if (result == http::error::bad_version)
      throw std::runtime_error("it does not speak HTTP: is that the gRPC port?");
    if (result) throw std::runtime_error(result.message());
  }

 private:
  asio::io_context context_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + kTimeout;
};

std::string Get(auto& stream, const std::string& request, AsyncRunner& runner) {
  runner.Run([&](auto done) { asio::async_write(stream, asio::buffer(request), done); });
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(kMaxPageBytes);
  runner.Run([&](auto done) { http::async_read(stream, buffer, parser, done); });
  if (parser.get().result() != http::status::ok) {
    throw std::runtime_error("it answered with status " + std::to_string(parser.get().result_int()));
  }
  return std::move(parser.get().body());
}

asio::ssl::context Trusting(const std::string& authorities) {
  asio::ssl::context tls(asio::ssl::context::tls_client);
  tls.set_verify_mode(asio::ssl::verify_peer);
  if (authorities.empty()) {
    tls.set_default_verify_paths();
  } else {
    tls.add_certificate_authority(asio::buffer(authorities));
  }
  return tls;
}

}  // namespace

std::string FetchMetrics(const client::Endpoint& server) {
  const client::Credentials credentials = client::CredentialsFor(server);
  const std::string host = client::HostOf(server.address);
  // Beast's serializer would take seconds to compile, for the same few lines.
  std::string request = "GET /metrics HTTP/1.1\r\nHost: " + server.address + "\r\nConnection: close\r\n";
  if (const std::string token = client::CheckToken(server.token, server); !token.empty())
    request += "Authorization: Bearer " + token + "\r\n";
  request += "\r\n";

  AsyncRunner runner;
  tcp::socket socket(runner.context());
  const auto found =
      tcp::resolver(runner.context()).resolve(host, server.address.substr(server.address.rfind(':') + 1));
  runner.Run([&](auto done) { asio::async_connect(socket, found, done); });
  if (!credentials.authorities) return Get(socket, request, runner);

  asio::ssl::context tls = Trusting(*credentials.authorities);
  asio::ssl::stream<tcp::socket&> stream(socket, tls);
  stream.set_verify_callback(asio::ssl::host_name_verification(host));
  SSL_set_tlsext_host_name(stream.native_handle(), host.c_str());
  runner.Run([&](auto done) { stream.async_handshake(asio::ssl::stream_base::client, done); });
  return Get(stream, request, runner);
}

}  // namespace carom::cli::load
