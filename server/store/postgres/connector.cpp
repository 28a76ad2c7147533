#include "server/store/postgres/connector.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <deque>
#include <string>
#include <vector>

#include "server/store/postgres/values.h"
#include "server/store/store.h"

namespace carom::store::postgres {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kDefaultTimeout = 5s;
// Less would pass over a host that is only slow. More would bring a failover closer to an eviction.
constexpr Clock::duration kHeadStart = 2s;
// A standby may be promoted, or a database come up, while another host keeps silent.
constexpr Clock::duration kRetryInterval = 500ms;
constexpr int kPollMilliseconds = 50;

// libpq applies connect_timeout only to a connection that blocks.
std::chrono::seconds TimeoutIn(const Settings& settings) {
  const auto setting = settings.find("connect_timeout");
  if (setting == settings.end()) return kDefaultTimeout;
  const std::string& text = setting->second;
  int seconds = 0;
  if (const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
      error != std::errc() || end != text.data() + text.size()) {
    throw Failure("connect_timeout is not a whole number of seconds");
  }
  return seconds > 0 ? std::chrono::seconds(seconds) : kDefaultTimeout;
}

// The tries at one endpoint.
class Attempt {
 public:
  Attempt(std::size_t host, Endpoint endpoint)
      : host_address_{host, endpoint.settings["hostaddr"]},
        endpoint_(std::move(endpoint)),
        timeout_(TimeoutIn(endpoint_.settings)) {}

  [[nodiscard]] const Connector::HostAddress& host_address() const { return host_address_; }
  // Empty until a try has failed.
  [[nodiscard]] const std::string& error() const { return error_; }
  // poll skips an attempt that is between two tries.
  [[nodiscard]] pollfd watched() const { return {.fd = PQsocket(handle_.get()), .events = events_}; }

  // Returns the connection once it is made.
  Handle Advance(bool is_ready) {
    if (!handle_) {
      if (Clock::now() >= due_) Start();
    } else if (is_ready) {
      const PostgresPollingStatusType status = PQconnectPoll(handle_.get());
      if (status == PGRES_POLLING_OK) return std::move(handle_);
      if (status == PGRES_POLLING_FAILED) Fail("");
      events_ = status == PGRES_POLLING_READING ? POLLIN : POLLOUT;
    } else if (Clock::now() >= due_) {
      Fail("timeout expired");
    }
    return {nullptr, PQfinish};
  }

  // The connection that Advance returned is of no use.
  void Reject(std::string cause) {
    error_ = std::move(cause);
    due_ = Clock::now() + kRetryInterval;
  }

 private:
  void Start() {
    handle_ = StartConnecting(endpoint_.settings);
    events_ = POLLOUT;
    due_ = Clock::now() + timeout_;
    if (PQstatus(handle_.get()) == CONNECTION_BAD) Fail("");
  }

  // libpq's message already names the address and the port, even before it has a cause.
  void Fail(const char* cause) {
    error_ = OneLine(PQerrorMessage(handle_.get()) + std::string(cause));
    const bool concerns_tls =
        error_.find("certificate") != std::string::npos || error_.find("SSL") != std::string::npos;
    if (endpoint_.is_verified_by_default && concerns_tls) {
      error_ += fmt::format(
          "; a database that is not on loopback must show a TLS certificate for its name, \"{}\". Give "
          "sslrootcert=FILE in the URL if a private authority signed that, or sslmode=prefer to do without "
          "on a network that you trust",
          endpoint_.settings["host"]);
    }
    handle_.reset();
    due_ = Clock::now() + kRetryInterval;
  }

  Connector::HostAddress host_address_;
  Endpoint endpoint_;
  Clock::duration timeout_;
  Handle handle_{nullptr, PQfinish};
  short events_ = 0;
  Clock::time_point due_;  // The end of this try, or the start of the next.
  std::string error_;
};

// The attempts in the order in which they begin. A name is looked up only when its turn comes.
class Queue {
 public:
  Queue(std::vector<Settings> hosts, Connector::HostAddress last_good, bool is_demoted)
      : hosts_(std::move(hosts)), last_good_(std::move(last_good)), is_demoted_(is_demoted) {}

  [[nodiscard]] bool empty() const {
    return resolved_.empty() && deferred_.empty() && hosts_resolved_ == hosts_.size();
  }

  // Throws a Failure at a host that has no address, and then goes on with the next.
  Attempt Pop() {
    while (resolved_.empty() && hosts_resolved_ < hosts_.size())
      Resolve((last_good_.host + hosts_resolved_++) % hosts_.size());
    std::deque<Attempt>& source = resolved_.empty() ? deferred_ : resolved_;
    Attempt attempt = std::move(source.front());
    source.pop_front();
    return attempt;
  }

 private:
  void Resolve(std::size_t host) {
    for (Endpoint& endpoint : EndpointsOf(hosts_[host])) {
      Attempt attempt(host, std::move(endpoint));
      const bool is_last_good = attempt.host_address() == last_good_;
      resolved_.insert(is_last_good && !is_demoted_ ? resolved_.begin() : resolved_.end(),
                       std::move(attempt));
      // The addresses before it wait too, so that demoting one address after another reaches them all.
      if (is_last_good && is_demoted_) deferred_.swap(resolved_);
    }
  }

  std::vector<Settings> hosts_;
  Connector::HostAddress last_good_;
  bool is_demoted_;
  std::size_t hosts_resolved_ = 0;
  std::deque<Attempt> resolved_;
  std::deque<Attempt> deferred_;  // Until all hosts have been tried.
};

}  // namespace

void Connector::Connect(const std::function<void(Handle, const HostAddress&)>& adopt) {
  std::vector<Settings> hosts = SplitByHost(settings_);
  std::unique_lock lock(mutex_);
  Queue queue(std::move(hosts), last_good_, is_demoted_);
  lock.unlock();

  std::vector<Attempt> attempts;
  std::vector<pollfd> sockets;
  std::string errors;
  const auto has_failed = [](const Attempt& attempt) { return !attempt.error().empty(); };
  for (Clock::time_point next_start; !queue.empty() || !std::ranges::all_of(attempts, has_failed);) {
    if (!queue.empty() && (Clock::now() >= next_start || attempts.empty() || has_failed(attempts.back()))) {
      try {
        attempts.push_back(queue.Pop());
        sockets.push_back({.fd = -1});
        next_start = Clock::now() + kHeadStart;
      } catch (const Failure& failure) {
        errors.append(failure.what()).append("\n");
      }
    } else if (poll(sockets.data(), sockets.size(), kPollMilliseconds) < 0) {
      continue;
    }
    for (std::size_t i = 0; i < attempts.size(); ++i) {
      if (Handle handle = attempts[i].Advance(sockets[i].revents != 0)) {
        try {
          adopt(std::move(handle), attempts[i].host_address());
          lock.lock();
          last_good_ = attempts[i].host_address();
          is_demoted_ = false;
          return;
        } catch (const Failure& failure) {
          attempts[i].Reject(failure.what());
        }
      }
      sockets[i] = attempts[i].watched();
    }
  }
  for (const Attempt& attempt : attempts) errors.append(attempt.error()).append("\n");
  throw Failure(OneLine(errors));
}

void Connector::Demote(const HostAddress& host_address) {
  const std::scoped_lock lock(mutex_);
  if (last_good_ == host_address) is_demoted_ = true;
}

}  // namespace carom::store::postgres
