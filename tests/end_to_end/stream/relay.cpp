#include "tests/end_to_end/stream/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace carom::test {
namespace {

constexpr int kPollMilliseconds = 20;

sockaddr_in Loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int NewSocket() {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return descriptor;
}

}  // namespace

Relay::Relay(const std::string& server_address)
    : server_port_(std::stoi(server_address.substr(server_address.rfind(':') + 1))), listener_(NewSocket()) {
  sockaddr_in bound = Loopback(0);
  socklen_t size = sizeof bound;
  auto* const name = reinterpret_cast<sockaddr*>(&bound);
  if (bind(listener_, name, size) != 0 || listen(listener_, 4) != 0 ||
      getsockname(listener_, name, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "the relay cannot listen");
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(bound.sin_port));
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

Relay::~Relay() {
  thread_ = {};
  close(listener_);
}

void Relay::CutAt(const std::string& bytes) {
  const std::scoped_lock lock(mutex_);
  marker_ = bytes;
  recent_.clear();
}

void Relay::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (pollfd waiting{listener_, POLLIN}; poll(&waiting, 1, kPollMilliseconds) <= 0) continue;
    const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    const int server = NewSocket();
    const sockaddr_in target = Loopback(server_port_);
    if (connect(server, reinterpret_cast<const sockaddr*>(&target), sizeof target) == 0)
      Carry(client, server, stop);
    close(client);
    close(server);
  }
}

void Relay::Carry(int client, int server, const std::stop_token& stop) {
  std::array<char, 65'536> buffer{};
  std::array ends{pollfd{client, POLLIN}, pollfd{server, POLLIN}};
  while (!stop.stop_requested()) {
    if (poll(ends.data(), ends.size(), kPollMilliseconds) <= 0) continue;
    for (const pollfd& end : ends) {
      if (end.revents == 0) continue;
      const bool from_server = end.fd == server;
      const ssize_t size = read(end.fd, buffer.data(), buffer.size());
      if (size <= 0 || (from_server && ShouldCut(std::string_view(buffer.data(), size)))) return;
      (from_server ? bytes_to_client_ : bytes_to_server_) += size;
      if (send(from_server ? client : server, buffer.data(), size, MSG_NOSIGNAL) != size) return;
    }
  }
}

bool Relay::ShouldCut(std::string_view data) {
  const std::scoped_lock lock(mutex_);
  if (marker_.empty()) return false;
  recent_ += data;
  if (recent_.find(marker_) == std::string::npos) {
    recent_.erase(0, recent_.size() - std::min(recent_.size(), marker_.size()));
    return false;
  }
  marker_.clear();
  ++cuts_;
  return true;
}

}  // namespace carom::test
