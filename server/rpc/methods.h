// What each method of the protocol does with the messages that it is sent. It knows no transport.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/session/outbox.h"

namespace carom::session {
class Host;
}

namespace carom::rpc {

// Takes one call's messages, on one thread at a time. Whatever it throws ends the call.
class Receiver {
 public:
  virtual ~Receiver() = default;

  // Returns whether the method takes further messages.
  virtual bool Receive(std::string_view bytes) = 0;
  // The client has sent its last message, though the method would have taken another.
  virtual void End() = 0;
};

struct Method {
  std::string service;  // Such as "carom.v1.Sessions".
  std::string name;
  std::function<std::shared_ptr<Receiver>(session::Host&, session::OutboxPtr)> open;
};

// Every method of every service.
[[nodiscard]] const std::vector<Method>& Methods();

}  // namespace carom::rpc
