// Carries one gRPC call's bytes to and from its ServerCall. Private to this folder.
#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "server/transport/grpc/event_loop.h"
#include "server/transport/server_call.h"

namespace carom::transport {

// Where the calls arrive on one loop.
struct CallSource {
  CallContext context;
  // By their paths.
  const std::unordered_map<std::string, const server::Method*>& methods;
  grpc::AsyncGenericService& service;
  std::shared_ptr<EventLoop> loop;
};

// On the wire every kind of call is a pair of streams, so this one class serves them all. It
// lives on its loop's thread, for as long as one of its operations is in flight.
class GrpcCall : public std::enable_shared_from_this<GrpcCall> {
 public:
  // Serves call after call, until the server shuts down. `source` must last until then.
  static void Accept(const CallSource& source);

  explicit GrpcCall(const CallSource& source) : source_(source) {}

 private:
  void Begin();
  void SetAlarm();
  void Read();
  void Write();
  void End();
  // Returns a function that any thread may call to have the loop run `step`, if the call still exists.
  std::function<void()> Later(void (GrpcCall::*step)());

  const CallSource& source_;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  grpc::ByteBuffer incoming_;
  std::optional<ServerCall> call_;  // From the beginning of the call to its end.
  std::optional<grpc::Alarm> alarm_;
  bool writing_ = false;
  bool finished_ = false;
  bool ended_ = false;
};

}  // namespace carom::transport
