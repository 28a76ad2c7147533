// The method carom.v1.Sessions/GetViewerPage.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "carom/v1/sessions.pb.h"
#include "server/runtime/outbox.h"
#include "server/runtime/random.h"

namespace carom::server {

// Safe on any thread.
class ViewerPageHandler {
 public:
  [[nodiscard]] const std::string& frame_key() const { return frame_key_; }

  void SetPort(std::uint16_t port, bool has_tls) {
    has_tls_ = has_tls;
    port_ = port;
  }

  void GetViewerPage(const v1::GetViewerPageRequest& /*request*/, const OutboxPtr& caller) {
    if (port_ == 0) throw StatusError(Code::kUnavailable, "the server is still starting");
    v1::GetViewerPageResponse response;
    response.set_port(port_);
    response.set_tls(has_tls_);
    response.set_frame_key(frame_key_);
    caller->Reply(Message(response));
  }

 private:
  const std::string frame_key_ = RandomKey();
  std::atomic<std::uint16_t> port_ = 0;
  std::atomic<bool> has_tls_ = false;
};

}  // namespace carom::server
