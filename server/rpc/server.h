// Serves a host's sessions and meshes over gRPC, with health checks and reflection.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace carom::session {
class Host;
}

namespace carom::rpc {

class Server {
 public:
  // `address` is a numeric HOST:PORT, where port 0 takes any free one. Throws if it cannot listen there.
  Server(session::Host& host, const std::string& address, std::size_t threads);
  // Stop the host first: calls then get a moment to send their last status before they are cut off.
  ~Server();

  [[nodiscard]] int port() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace carom::rpc
