// The listener keeps a second descriptor for each socket that it hands over. Through that it hears of the
// socket's shutdown and can shut it down itself, with no fear that the number has gone to another file.
#include "server/rpc/listener.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <map>
#include <thread>
#include <utility>

#include "server/access/ledger.h"

namespace carom::rpc {
namespace {

namespace asio = boost::asio;
using access::Peer;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::milliseconds kAcceptRetryDelay{100};
// A keepalive ping cannot leave while the socket is full, so the kernel must give up on such a client.
constexpr int kUnacknowledgedMilliseconds = 20'000;

// As gRPC does for the sockets that it accepts itself.
void Prepare(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &kUnacknowledgedMilliseconds, sizeof(int));
}

}  // namespace

class Listener::Loop {
 public:
  Loop(const tcp::endpoint& endpoint, access::Ledger& ledger, Serve serve)
      : ledger_(ledger),
        serve_(std::move(serve)),
        acceptor_(context_, endpoint),
        port_(acceptor_.local_endpoint().port()) {
    acceptor_.non_blocking(true);
    AwaitConnections();
    AwaitHangUps();
    thread_ = std::thread([this] { context_.run(); });
  }

  ~Loop() {
    context_.stop();
    thread_.join();
    for (const auto& [peer, copy] : copies_) close(copy);
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }

 private:
  using Copies = std::map<Peer, int>;

  void AwaitConnections() {
    acceptor_.async_wait(tcp::acceptor::wait_read, [this](error_code) {
      if (AcceptAll()) return AwaitConnections();
      // Out of descriptors, most likely: trying again at once would spin.
      retry_.expires_after(kAcceptRetryDelay);
      retry_.async_wait([this](error_code) { AwaitConnections(); });
    });
  }

  void AwaitHangUps() {
    hang_ups_.async_wait(asio::posix::descriptor_base::wait_read, [this](error_code) {
      ForgetHungUp();
      AwaitHangUps();
    });
  }

  bool AcceptAll() {
    for (;;) {
      ForgetHungUp();
      tcp::endpoint remote;
      auto size = static_cast<socklen_t>(remote.capacity());
      const int socket =
          accept4(acceptor_.native_handle(), remote.data(), &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (socket < 0) return errno == EAGAIN || errno == ECONNABORTED;
      Welcome(socket, Peer(remote.address().to_string(), remote.port()));
    }
  }

  void Welcome(int socket, const Peer& peer) {
    // One peer can have two connections by using two of this machine's addresses, and calls on those could
    // not be told apart.
    const int copy = copies_.contains(peer) ? -1 : fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
      close(socket);
      return;
    }
    const auto entry = copies_.emplace(peer, copy).first;
    ledger_.Connected(peer);
    // With no events asked for, traffic never wakes this thread, but a hang-up still does.
    epoll_event interest{.events = 0, .data = {.ptr = &*entry}};
    if (epoll_ctl(hang_ups_.native_handle(), EPOLL_CTL_ADD, copy, &interest) != 0) {
      close(socket);
      return Drop(peer);
    }
    Prepare(socket);
    serve_(acceptor_.native_handle(), socket);
    while (const std::optional<Peer> stranger = ledger_.SurplusStranger(access::Door::kGrpc)) Drop(*stranger);
  }

  void ForgetHungUp() {
    for (epoll_event event{}; epoll_wait(hang_ups_.native_handle(), &event, 1, 0) == 1;) {
      Drop(static_cast<Copies::value_type*>(event.data.ptr)->first);
    }
  }

  void Drop(Peer peer) {
    const int copy = copies_.extract(peer).mapped();
    epoll_ctl(hang_ups_.native_handle(), EPOLL_CTL_DEL, copy, nullptr);
    shutdown(copy, SHUT_RDWR);
    close(copy);
    ledger_.Disconnected(peer);
  }

  access::Ledger& ledger_;
  Serve serve_;
  Copies copies_;
  asio::io_context context_;
  tcp::acceptor acceptor_;
  std::uint16_t port_;
  asio::posix::stream_descriptor hang_ups_{context_, epoll_create1(EPOLL_CLOEXEC)};
  asio::steady_timer retry_{context_};
  std::thread thread_;
};

Listener::Listener(const std::string& ip, std::uint16_t port, access::Ledger& ledger, Serve serve)
    : loop_(std::make_unique<Loop>(tcp::endpoint(asio::ip::make_address(ip), port), ledger,
                                   std::move(serve))) {}

Listener::~Listener() = default;

std::uint16_t Listener::port() const { return loop_->port(); }

}  // namespace carom::rpc
