// Serves the web viewer, its WebSocket, health and metrics over HTTP or HTTPS, on a thread of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/access/certificate.h"
#include "server/service/monitor.h"
#include "server/transport/server_call.h"
#include "server/transport/web/files.h"
#include "server/transport/web/origin_policy.h"

namespace carom::transport::web {

struct Content {
  Files files;
  OriginPolicy origin_policy;
  std::string frame_key;  // As in GetViewerPageResponse.
};

class WebServer {
 public:
  // `ip` is numeric, and port 0 takes any free one. Throws if it cannot listen there.
  WebServer(const std::string& ip, std::uint16_t port, const access::CertificateSource& certificate,
            const std::vector<server::Method>& methods, const CallContext& calls,
            const server::Monitor& monitor, Content content);
  ~WebServer();

  [[nodiscard]] std::uint16_t port() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace carom::transport::web
