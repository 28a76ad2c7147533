#include "server/http/server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <thread>
#include <utility>

#include "server/http/pages.h"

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
constexpr std::chrono::seconds kMaxConnectionTime{10};
constexpr std::chrono::milliseconds kAcceptRetryDelay{100};

Response Refuse(status code) {
  Response response(code, 11, std::string(beast::http::obsolete_reason(code)) + "\n");
  response.set(field::content_type, "text/plain; charset=utf-8");
  if (code == status::method_not_allowed) response.set(field::allow, "GET, HEAD");
  return response;
}

Response Answer(const Request& request, session::Host& host) {
  if (request.method() != verb::get && request.method() != verb::head)
    return Refuse(status::method_not_allowed);
  const std::string_view target = request.target();
  std::optional<Page> page = FindPage(target.substr(0, target.find('?')), host);
  if (!page) return Refuse(status::not_found);
  Response response(status::ok, 11, std::move(page->body));
  response.set(field::content_type, page->content_type);
  return response;
}

// Answers one request. Beast's parser refuses a header of more than 8 KiB, and any body.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, session::Host& host, std::size_t& count)
      : stream_(std::move(socket)), host_(host), count_(count) {
    ++count_;
  }
  ~Connection() { --count_; }

  void Read() {
    stream_.expires_after(kMaxConnectionTime);
    beast::http::async_read(
        stream_, buffer_, request_, [self = shared_from_this()](beast::error_code error, auto) {
          self->Write(error ? Refuse(status::bad_request) : Answer(self->request_, self->host_));
        });
  }

 private:
  void Write(Response response) {
    response_ = std::move(response);
    response_.keep_alive(false);
    response_.prepare_payload();
    if (request_.method() == verb::head) response_.body().clear();
    beast::http::async_write(stream_, response_, [self = shared_from_this()](beast::error_code, auto) {});
  }

  beast::tcp_stream stream_;
  session::Host& host_;
  std::size_t& count_;
  beast::flat_buffer buffer_;
  Request request_;
  Response response_;
};

}  // namespace

class Server::Listener {
 public:
  Listener(session::Host& host, const tcp::endpoint& endpoint)
      : host_(host), acceptor_(context_, endpoint), port_(acceptor_.local_endpoint().port()) {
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
    acceptor_.async_accept([this](beast::error_code error, tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely: trying again at once would spin.
        retry_.expires_after(kAcceptRetryDelay);
        retry_.async_wait([this](beast::error_code) { Accept(); });
        return;
      }
      if (connections_ < kMaxConnections) {
        std::make_shared<Connection>(std::move(socket), host_, connections_)->Read();
      }
      Accept();
    });
  }

  session::Host& host_;
  std::size_t connections_ = 0;
  asio::io_context context_;
  tcp::acceptor acceptor_;
  std::uint16_t port_;
  asio::steady_timer retry_{context_};
  std::thread thread_;
};

Server::Server(session::Host& host, const std::string& ip, std::uint16_t port)
    : listener_(std::make_unique<Listener>(host, tcp::endpoint(asio::ip::make_address(ip), port))) {}

Server::~Server() = default;

std::uint16_t Server::port() const { return listener_->port(); }

}  // namespace carom::http
