#include "tests/support/server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>
#include <utility>

namespace carom::test {
namespace {

// The line with which the server says that it is ready, and where.
std::optional<nlohmann::json> FindListening(const std::string& log) {
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    auto entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (entry.is_object() && entry.value("message", "") == "listening") return entry;
  }
  return std::nullopt;
}

}  // namespace

Server::Server(std::vector<std::string> flags, Environment environment, std::vector<std::string> launcher)
    : flags_(std::move(flags)), environment_(std::move(environment)), launcher_(std::move(launcher)) {
  for (std::string* address : {&address_, &http_address_})
    *address = held_ports_.emplace_back(std::make_shared<DeadAddress>(/*is_shared=*/true))->address();
  Restart();
}

Outcome Server::Stop() {
  process_->Signal(SIGTERM);
  return process_->Wait();
}

bool Server::Logs(std::string_view words) const {
  return WaitUntil([&] { return Log().find(words) != std::string::npos; });
}

void Server::Restart() {
  std::vector<std::string> command = launcher_;
  command.push_back(ProgramPath("caromd"));
  command.insert(command.end(), flags_.begin(), flags_.end());
  Environment environment = environment_;
  environment.insert(
      {{"CAROM_LISTEN", address_}, {"CAROM_HTTP", http_address_}, {"XDG_DATA_HOME", data_.path()}});
  process_.emplace(command, environment);

  std::optional<nlohmann::json> listening;
  const auto settled = [&] {
    listening = FindListening(Log());
    return listening || !process_->IsRunning();
  };
  if (!WaitUntil(settled) || !listening) throw std::runtime_error(command[0] + " did not come up: " + Log());
  address_ = listening->at("grpc");
  http_address_ = listening->at("http");
}

// A socket that is bound but does not listen holds its port, and refuses everyone.
DeadAddress::DeadAddress(bool is_shared) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int reuses = is_shared ? 1 : 0;
  setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof reuses);
  sockaddr_in endpoint{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof endpoint;
  auto* generic = reinterpret_cast<sockaddr*>(&endpoint);
  if (bind(socket_, generic, size) != 0 || getsockname(socket_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "bind");
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(endpoint.sin_port));
}

DeadAddress::~DeadAddress() { close(socket_); }

}  // namespace carom::test
