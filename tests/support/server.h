// A real caromd for a test to talk to.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/process.h"

namespace carom::test {

class DeadAddress;

// Listens on free loopback ports, answers once constructed, and is killed on destruction.
class Server {
 public:
  // Throws, with the log, if the server does not come up. `launcher` is a command that is put before the
  // server's, and must exec it.
  explicit Server(std::vector<std::string> flags = {}, Environment environment = {},
                  std::vector<std::string> launcher = {});

  // Each is HOST:PORT.
  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] const std::string& http_address() const { return http_address_; }

  [[nodiscard]] Process& process() { return *process_; }
  // A thread of its own writes the log, so it may lack the line about something that has already been seen.
  [[nodiscard]] std::string Log() const { return process_->Err(); }
  // Waits for the words to appear in the log.
  [[nodiscard]] bool Logs(std::string_view words) const;

  // Sends SIGTERM, and waits for the end.
  Outcome Stop();
  // Kills the server if it runs, and starts another with the same addresses and store.
  void Restart();

 private:
  std::vector<std::string> flags_;
  Environment environment_;
  std::vector<std::string> launcher_;
  // So that no other test is given them while the server is down.
  std::vector<std::shared_ptr<DeadAddress>> held_ports_;
  std::string address_;
  std::string http_address_;
  TempFolder data_;
  std::optional<Process> process_;
};

// A loopback address that refuses connections, and that no other program can take meanwhile.
class DeadAddress {
 public:
  // If it is shared, a server that is given the address can listen there.
  explicit DeadAddress(bool is_shared = false);
  DeadAddress(const DeadAddress&) = delete;
  DeadAddress& operator=(const DeadAddress&) = delete;
  ~DeadAddress();

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  int socket_;
  std::string address_;
};

}  // namespace carom::test
