// A TCP relay on loopback, which counts what passes and stands in for a bad network.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <thread>

namespace carom::test {

// For each direction by itself. Bytes keep their order.
struct Network {
  std::chrono::milliseconds delay{0};
  std::chrono::milliseconds jitter{0};  // Up to this much more.
  // Nothing passes for this long, after each spell of half to one and a half times `between_stalls`.
  std::chrono::milliseconds stall{0};
  std::chrono::milliseconds between_stalls{1000};
  std::uint64_t seed = 1;
};

// Carries any number of connections to a server on 127.0.0.1.
class Relay {
 public:
  explicit Relay(const std::string& server_address, const Network& network = {});
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] std::uint64_t bytes_to_server() const { return bytes_to_server_; }
  [[nodiscard]] std::uint64_t bytes_to_client() const { return bytes_to_client_; }
  [[nodiscard]] int connections() const { return connections_; }
  [[nodiscard]] int stalls() const { return stalls_; }
  [[nodiscard]] int cuts() const { return cuts_; }

  // The next time that the server sends these bytes, drops them and closes the connection. With
  // `until_mended`, new connections are then closed too.
  void CutAt(const std::string& bytes, bool until_mended = false);
  // Closes every connection that is not silent, and each new one until Mend.
  void Cut();
  void Mend();
  // The present connections stay open, but whatever is sent on them is lost. New ones work.
  void GoSilent();

 private:
  struct Link;

  void Accept(const std::stop_token& stop);
  void Carry(Link& link, bool from_server, std::uint64_t seed);
  bool ShouldCut(Link& link, std::string_view data);

  Network network_;
  std::uint16_t server_port_;
  int listener_;
  std::string address_;
  std::atomic<std::uint64_t> bytes_to_server_ = 0;
  std::atomic<std::uint64_t> bytes_to_client_ = 0;
  std::atomic<int> connections_ = 0;
  std::atomic<int> stalls_ = 0;
  std::atomic<int> cuts_ = 0;

  std::mutex mutex_;  // Guards the next four.
  std::string marker_;
  bool marker_breaks_ = false;
  bool broken_ = false;
  std::list<Link> links_;

  std::jthread thread_;
};

}  // namespace carom::test
