// One RPC, as the transports and the cluster see it. methods.cpp has the table of them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "server/access/call_permit.h"
#include "server/runtime/outbox.h"

namespace carom::server {

// Receives one call's requests, on one thread at a time. Whatever a method throws ends the call.
class Receiver {
 public:
  virtual ~Receiver() = default;

  // Returns whether the receiver is ready for another request. If it becomes so later, it calls
  // `resume_reading` from any thread.
  virtual bool Receive(std::string_view bytes) = 0;
  // The client has sent its last request, though the method would have accepted another.
  virtual void End() = 0;

  std::function<void()> resume_reading;
};

[[noreturn]] inline void RefuseNoRequest() {
  throw StatusError(Code::kInvalidArgument, "the call ended without a request");
}

// Which server of a cluster serves a call.
enum class Route : std::uint8_t {
  kLocal,   // The server where the call arrives.
  kHolder,  // The holder of the name in the request's field "session".
  kCreate,  // That holder, or else the least loaded server.
  kFork,    // That holder, or else the holder of "source", since a fork stays with its source.
  kMatch,   // As kHolder, or as kCreate if the request brings a scene. That server then asks the others.
  kMany,    // The holders of all the request's sessions.
  kList,    // Every server.
  kWatch,   // Every server, for as long as the call lasts.
  kMesh,    // The server where the call arrives, once it has fetched the mesh.
  kPeer,    // The server that a peer has chosen. Clients cannot make such a call.
};

// Whether a cluster sends a call again if the link to its server breaks before the first reply.
enum class Resend : std::uint8_t {
  kAlways,         // The call changes nothing, or nothing more when it is repeated.
  kWithRequestId,  // Only if the request has a request_id.
  kNever,          // The client sends a stream, which is not kept.
};

struct Routing {
  Route route = Route::kLocal;
  Resend resend = Resend::kWithRequestId;
};

using CallPermitPtr = std::shared_ptr<access::CallPermit>;

struct Method {
  struct Handler {
    // Begins a call that the authorizer has admitted.
    std::function<std::shared_ptr<Receiver>(const CallPermitPtr&, const OutboxPtr&)> open;
    // The default instance of the request's type. May be null for Route::kLocal.
    const google::protobuf::Message* request = nullptr;
  };

  // `full_name` is such as "carom.v1.Sessions/Apply".
  Method(const std::string& full_name, Handler serving, access::AccessRule allowing, Routing where = {})
      : service(full_name.substr(0, full_name.find('/'))),
        name(full_name.substr(service.size() + 1)),
        path("/" + full_name),
        handler(std::move(serving)),
        rule(std::move(allowing)),
        routing(where) {
    rule.path = path;
  }

  std::string service;
  std::string name;
  std::string path;
  Handler handler;
  access::AccessRule rule;
  Routing routing;
};

}  // namespace carom::server
