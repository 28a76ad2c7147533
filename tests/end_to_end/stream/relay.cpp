#include "tests/end_to_end/stream/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <system_error>

namespace carom::test {
namespace {

using Clock = std::chrono::steady_clock;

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

// Says when the bytes that enter one direction come out.
class Schedule {
 public:
  Schedule(const Network& network, std::uint64_t seed) : network_(network), random_(seed) {
    PlanStall(Clock::now());
  }

  Clock::time_point Next(std::atomic<int>& stalls) {
    last_ = std::max(last_, Clock::now() + network_.delay + Share(network_.jitter, 0, 1));
    if (network_.stall.count() > 0 && last_ >= next_stall_) {
      ++stalls;
      last_ += network_.stall;
      PlanStall(last_);
    }
    return last_;
  }

 private:
  Clock::duration Share(Clock::duration whole, double least, double most) {
    return std::chrono::round<Clock::duration>(whole * std::uniform_real_distribution(least, most)(random_));
  }

  void PlanStall(Clock::time_point after) { next_stall_ = after + Share(network_.between_stalls, 0.5, 1.5); }

  Network network_;
  std::mt19937_64 random_;
  Clock::time_point last_;
  Clock::time_point next_stall_;
};

}  // namespace

struct Relay::Link {
  Link(int from, int to) : client(from), server(to) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  ~Link() {
    Close();
    up = {};
    down = {};
    close(client);
    close(server);
  }

  // Ends any read or write that waits.
  void Close() {
    closed = true;
    shutdown(client, SHUT_RDWR);
    shutdown(server, SHUT_RDWR);
  }

  int client;
  int server;
  std::atomic<bool> closed = false;
  std::atomic<bool> silent = false;
  std::string recent;  // The end of what the server has sent, in case a marker is split between two reads.
  std::jthread up;
  std::jthread down;
};

Relay::Relay(const std::string& server_address, const Network& network)
    : network_(network),
      server_port_(std::stoi(server_address.substr(server_address.rfind(':') + 1))),
      listener_(NewSocket()) {
  sockaddr_in bound = Loopback(0);
  socklen_t size = sizeof bound;
  auto* const name = reinterpret_cast<sockaddr*>(&bound);
  if (bind(listener_, name, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, name, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "the relay cannot listen");
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(bound.sin_port));
  thread_ = std::jthread([this](const std::stop_token& stop) { Accept(stop); });
}

Relay::~Relay() {
  thread_ = {};
  links_.clear();
  close(listener_);
}

void Relay::CutAt(const std::string& bytes, bool until_mended) {
  const std::scoped_lock lock(mutex_);
  marker_ = bytes;
  marker_breaks_ = until_mended;
  for (Link& link : links_) link.recent.clear();
}

void Relay::Cut() {
  const std::scoped_lock lock(mutex_);
  broken_ = true;
  for (Link& link : links_) {
    if (!link.silent) link.Close();
  }
}

void Relay::Mend() {
  const std::scoped_lock lock(mutex_);
  broken_ = false;
}

void Relay::GoSilent() {
  const std::scoped_lock lock(mutex_);
  for (Link& link : links_) link.silent = true;
}

void Relay::Accept(const std::stop_token& stop) {
  std::mt19937_64 seeds(network_.seed);
  while (!stop.stop_requested()) {
    if (pollfd waiting{listener_, POLLIN}; poll(&waiting, 1, kPollMilliseconds) <= 0) continue;
    const std::scoped_lock lock(mutex_);
    Link& link = links_.emplace_back(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), NewSocket());
    const sockaddr_in target = Loopback(server_port_);
    if (broken_ || connect(link.server, reinterpret_cast<const sockaddr*>(&target), sizeof target) != 0) {
      links_.pop_back();
      continue;
    }
    ++connections_;
    link.up = std::jthread([this, &link, seed = seeds()] { Carry(link, false, seed); });
    link.down = std::jthread([this, &link, seed = seeds()] { Carry(link, true, seed); });
  }
}

void Relay::Carry(Link& link, bool from_server, std::uint64_t seed) {
  const int source = from_server ? link.server : link.client;
  const int sink = from_server ? link.client : link.server;
  Schedule schedule(network_, seed);
  std::deque<std::pair<Clock::time_point, std::string>> under_way;
  std::array<char, 65'536> buffer{};
  for (bool open = true; !link.closed && (open || !under_way.empty());) {
    const Clock::duration wait = under_way.empty() ? std::chrono::milliseconds(kPollMilliseconds)
                                                   : under_way.front().first - Clock::now();
    const auto milliseconds = static_cast<int>(
        std::max<std::int64_t>(std::chrono::ceil<std::chrono::milliseconds>(wait).count(), 0));
    if (pollfd end{open ? source : -1, POLLIN}; poll(&end, 1, milliseconds) > 0) {
      const std::string data(buffer.data(), std::max<ssize_t>(read(source, buffer.data(), buffer.size()), 0));
      open = !data.empty() && !(from_server && ShouldCut(link, data));
      if (open) under_way.emplace_back(schedule.Next(stalls_), data);
    }
    for (; !under_way.empty() && under_way.front().first <= Clock::now(); under_way.pop_front()) {
      if (link.silent) continue;
      const std::string& data = under_way.front().second;
      (from_server ? bytes_to_client_ : bytes_to_server_) += data.size();
      if (send(sink, data.data(), data.size(), MSG_NOSIGNAL) != std::ssize(data)) link.Close();
    }
  }
  if (!link.silent) link.Close();
}

bool Relay::ShouldCut(Link& link, std::string_view data) {
  const std::scoped_lock lock(mutex_);
  if (marker_.empty()) return false;
  link.recent += data;
  if (link.recent.find(marker_) == std::string::npos) {
    link.recent.erase(0, link.recent.size() - std::min(link.recent.size(), marker_.size()));
    return false;
  }
  marker_.clear();
  broken_ = broken_ || marker_breaks_;
  ++cuts_;
  return true;
}

}  // namespace carom::test
