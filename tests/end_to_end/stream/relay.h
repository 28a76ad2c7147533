// A TCP relay on loopback, which counts what passes and can break a connection.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

namespace carom::test {

// Carries one connection at a time to a server on 127.0.0.1.
class Relay {
 public:
  explicit Relay(const std::string& server_address);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] std::uint64_t bytes_to_server() const { return bytes_to_server_; }
  [[nodiscard]] std::uint64_t bytes_to_client() const { return bytes_to_client_; }
  [[nodiscard]] int cuts() const { return cuts_; }

  // The next time that the server sends these bytes, drops them and closes the connection.
  void CutAt(const std::string& bytes);

 private:
  void Run(const std::stop_token& stop);
  void Carry(int client, int server, const std::stop_token& stop);
  bool ShouldCut(std::string_view data);

  std::uint16_t server_port_;
  int listener_;
  std::string address_;
  std::atomic<std::uint64_t> bytes_to_server_ = 0;
  std::atomic<std::uint64_t> bytes_to_client_ = 0;
  std::atomic<int> cuts_ = 0;
  std::mutex mutex_;
  std::string marker_;
  std::string recent_;  // The end of what has passed, in case the marker is split between two reads.
  std::jthread thread_;
};

}  // namespace carom::test
