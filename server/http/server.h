// Serves pages.h over HTTP or HTTPS, on a thread of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/access/certificate.h"

namespace carom::access {
class Gate;
}

namespace carom::session {
class Host;
}

namespace carom::http {

class Server {
 public:
  // `ip` is numeric, and port 0 takes any free one. Throws if it cannot listen there.
  Server(session::Host& host, access::Gate& gate, const std::optional<access::Certificate>& certificate,
         const std::string& ip, std::uint16_t port);
  ~Server();

  [[nodiscard]] std::uint16_t port() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace carom::http
