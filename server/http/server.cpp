#include "server/http/server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "server/access/peer.h"
#include "server/http/pages.h"
#include "server/session/status.h"

namespace carom::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using beast::http::field;
using beast::http::status;
using beast::http::verb;
using Request = beast::http::request<beast::http::empty_body>;
using Response = beast::http::response<beast::http::string_body>;

constexpr std::size_t kMaxConnections = 256;
constexpr std::size_t kMaxOriginConnections = 64;
constexpr std::chrono::seconds kMaxConnectionTime{10};
constexpr std::chrono::milliseconds kAcceptRetryDelay{100};

// What every connection shares.
struct Site {
  session::Host& host;
  access::Gate& gate;
  std::optional<asio::ssl::context> tls;
  std::multiset<std::string> origins;  // One for each connection.
};

std::optional<asio::ssl::context> TlsFor(const std::optional<access::Certificate>& certificate) {
  if (!certificate) return std::nullopt;
  asio::ssl::context tls(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  tls.use_certificate_chain(asio::buffer(certificate->chain));
  tls.use_private_key(asio::buffer(certificate->key), asio::ssl::context::pem);
  return tls;
}

Response Refuse(status code, std::string_view reason = {}) {
  Response response(
      code, 11,
      std::string(reason.empty() ? std::string_view(beast::http::obsolete_reason(code)) : reason) + "\n");
  response.set(field::content_type, "text/plain; charset=utf-8");
  if (code == status::method_not_allowed) response.set(field::allow, "GET, HEAD");
  if (code == status::unauthorized) response.set(field::www_authenticate, "Bearer");
  return response;
}

Response Answer(const Request& request, Site& site) try {
  if (request.method() != verb::get && request.method() != verb::head)
    return Refuse(status::method_not_allowed);
  const std::string_view target = request.target();
  std::optional<Page> page =
      FindPage(target.substr(0, target.find('?')), request[field::authorization], site.host, site.gate);
  if (!page) return Refuse(status::not_found);
  Response response(status::ok, 11, std::move(page->body));
  response.set(field::content_type, page->content_type);
  return response;
} catch (const session::Refusal& refusal) {
  if (refusal.code() == session::Code::kUnavailable)
    return Refuse(status::service_unavailable, refusal.what());
  return Refuse(refusal.code() == session::Code::kUnauthenticated ? status::unauthorized : status::forbidden,
                refusal.what());
}

// Answers one request. Beast's parser refuses a header of more than 8 KiB, and any body.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const std::string& origin, Site& site)
      : plain_(std::move(socket)), site_(site), origin_(site.origins.insert(origin)) {}
  ~Connection() { site_.origins.erase(origin_); }

  void Begin() {
    plain_.expires_after(kMaxConnectionTime);
    if (!site_.tls) return Read(plain_);
    secure_.emplace(plain_, *site_.tls)
        .async_handshake(asio::ssl::stream_base::server,
                         [self = shared_from_this()](beast::error_code error) {
                           if (!error) self->Read(*self->secure_);
                         });
  }

 private:
  template <typename Stream>
  void Read(Stream& stream) {
    beast::http::async_read(
        stream, buffer_, request_, [self = shared_from_this(), &stream](beast::error_code error, auto) {
          self->Write(stream, error ? Refuse(status::bad_request) : Answer(self->request_, self->site_));
        });
  }

  template <typename Stream>
  void Write(Stream& stream, Response response) {
    response_ = std::move(response);
    response_.keep_alive(false);
    response_.prepare_payload();
    if (request_.method() == verb::head) response_.body().clear();
    beast::http::async_write(stream, response_, [self = shared_from_this()](beast::error_code error, auto) {
      if (!error && self->secure_) self->secure_->async_shutdown([self](beast::error_code) {});
    });
  }

  beast::tcp_stream plain_;
  std::optional<asio::ssl::stream<beast::tcp_stream&>> secure_;
  Site& site_;
  std::multiset<std::string>::iterator origin_;
  beast::flat_buffer buffer_;
  Request request_;
  Response response_;
};

}  // namespace

class Server::Listener {
 public:
  Listener(Site site, const tcp::endpoint& endpoint)
      : site_(std::move(site)), acceptor_(context_, endpoint), port_(acceptor_.local_endpoint().port()) {
    Accept();
    thread_ = std::thread([this] { context_.run(); });
  }

  ~Listener() {
    context_.stop();
    thread_.join();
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
      const std::string origin = access::Peer(remote_.address().to_string(), remote_.port()).Origin();
      if (site_.origins.size() < kMaxConnections && site_.origins.count(origin) < kMaxOriginConnections) {
        std::make_shared<Connection>(std::move(socket), origin, site_)->Begin();
      }
      Accept();
    });
  }

  Site site_;
  asio::io_context context_;
  tcp::acceptor acceptor_;
  std::uint16_t port_;
  tcp::endpoint remote_;
  asio::steady_timer retry_{context_};
  std::thread thread_;
};

Server::Server(session::Host& host, access::Gate& gate, const std::optional<access::Certificate>& certificate,
               const std::string& ip, std::uint16_t port)
    : listener_(std::make_unique<Listener>(Site{host, gate, TlsFor(certificate)},
                                           tcp::endpoint(asio::ip::make_address(ip), port))) {}

Server::~Server() = default;

std::uint16_t Server::port() const { return listener_->port(); }

}  // namespace carom::http
