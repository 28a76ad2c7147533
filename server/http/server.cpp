#include "server/http/server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <thread>
#include <utility>

#include "server/http/answer.h"
#include "server/http/switchboard.h"

namespace carom::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using beast::http::status;

// WebSockets count as gRPC's connections do, and not towards these.
constexpr std::size_t kMaxConnections = 256;
constexpr std::size_t kMaxOriginConnections = 64;
constexpr std::chrono::seconds kRequestTime{10};
// Enough for the viewer's files on a poor mobile link.
constexpr std::chrono::seconds kResponseTime{60};
constexpr std::chrono::milliseconds kAcceptRetryDelay{100};

std::optional<asio::ssl::context> TlsFor(const std::optional<access::Certificate>& certificate) {
  if (!certificate) return std::nullopt;
  asio::ssl::context tls(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  tls.use_certificate_chain(asio::buffer(certificate->chain));
  tls.use_private_key(asio::buffer(certificate->key), asio::ssl::context::pem);
  return tls;
}

// Answers one request. Beast's parser refuses a header of more than 8 KiB, and any body.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const access::Peer& peer, Site& site)
      : streams_(std::make_unique<Streams>(beast::tcp_stream(std::move(socket)))),
        peer_(peer),
        site_(site),
        origin_(site.origins.insert(peer.Origin())) {}
  ~Connection() { site_.origins.erase(origin_); }

  void Begin() {
    streams_->plain.expires_after(kRequestTime);
    if (!site_.tls) return Read(streams_->plain);
    streams_->secure.emplace(streams_->plain, *site_.tls)
        .async_handshake(asio::ssl::stream_base::server,
                         [self = shared_from_this()](beast::error_code error) {
                           if (!error) self->Read(*self->streams_->secure);
                         });
  }

 private:
  template <typename Stream>
  void Read(Stream& stream) {
    beast::http::async_read(
        stream, buffer_, request_, [self = shared_from_this(), &stream](beast::error_code error, auto) {
          std::optional<Response> response =
              error ? Refuse(status::bad_request) : Answer(self->request_, self->site_);
          if (response) return self->Write(stream, std::move(*response));
          ServeCalls(self->site_, self->peer_, MakeWire(std::move(self->streams_)), self->request_);
        });
  }

  template <typename Stream>
  void Write(Stream& stream, Response response) {
    response_ = std::move(response);
    response_.keep_alive(false);
    // That would claim a length of zero for the file.
    if (response_.result() != status::not_modified) response_.prepare_payload();
    if (request_.method() == beast::http::verb::head) response_.body().clear();
    streams_->plain.expires_after(response_.result() == status::ok ? kResponseTime : kRequestTime);
    beast::http::async_write(stream, response_, [self = shared_from_this()](beast::error_code error, auto) {
      if (!error && self->streams_->secure)
        self->streams_->secure->async_shutdown([self](beast::error_code) {});
    });
  }

  std::unique_ptr<Streams> streams_;
  const access::Peer peer_;
  Site& site_;
  std::multiset<std::string>::iterator origin_;
  beast::flat_buffer buffer_;
  Request request_;
  Response response_;
};

}  // namespace

class Server::Listener {
 public:
  Listener(std::shared_ptr<Site> site, const tcp::endpoint& endpoint)
      : site_(std::move(site)),
        acceptor_(site_->context, endpoint),
        port_(acceptor_.local_endpoint().port()) {
    Accept();
    thread_ = std::thread([this] { site_->context.run(); });
  }

  ~Listener() {
    site_->context.stop();
    thread_.join();
    for (const auto& [peer, cut] : std::map(site_->sockets)) cut();
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }

 private:
  void Accept() {
    acceptor_.async_accept(remote_, [this](beast::error_code error, tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely: trying again at once would spin.
        retry_.expires_after(kAcceptRetryDelay);
        retry_.async_wait([this](beast::error_code) { Accept(); });
        return;
      }
      const access::Peer peer(remote_.address().to_string(), remote_.port(), access::Door::kHttp);
      if (site_->origins.size() < kMaxConnections &&
          site_->origins.count(peer.Origin()) < kMaxOriginConnections) {
        std::make_shared<Connection>(std::move(socket), peer, *site_)->Begin();
      }
      Accept();
    });
  }

  std::shared_ptr<Site> site_;
  tcp::acceptor acceptor_;
  std::uint16_t port_;
  tcp::endpoint remote_;
  asio::steady_timer retry_{site_->context};
  std::thread thread_;
};

Server::Server(session::Host& host, access::Gate& gate, const std::vector<rpc::Method>& methods,
               const std::optional<access::Certificate>& certificate, const std::string& ip,
               std::uint16_t port, Content content) {
  auto site = std::make_shared<Site>(host, gate, methods, std::move(content));
  site->tls = TlsFor(certificate);
  listener_ = std::make_unique<Listener>(std::move(site), tcp::endpoint(asio::ip::make_address(ip), port));
}

Server::~Server() = default;

std::uint16_t Server::port() const { return listener_->port(); }

}  // namespace carom::http
