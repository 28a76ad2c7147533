// The server runs its own completion queues rather than gRPC's callback API, whose poller sleeps when
// idle and so delays the first call after a quiet spell by tens of milliseconds.
#include "server/rpc/server.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <stdexcept>

#include "grpc/health/v1/health.pb.h"
#include "proto/limits.h"
#include "server/rpc/call.h"
#include "server/session/host.h"
#include "server/session/log.h"

namespace carom::rpc {
namespace {

using session::Level;

constexpr std::chrono::seconds kShutdownGrace{1};
// A client that answers no ping is dropped after the sum of these two.
constexpr int kKeepaliveMilliseconds = 20'000;
constexpr int kKeepaliveTimeoutMilliseconds = 20'000;
constexpr int kLeastPingIntervalMilliseconds = 1000;
// Reflection takes a thread for each of its calls.
constexpr int kMaxReflectionThreads = 32;
// Below this, gRPC could not buffer a few requests of the largest size.
constexpr std::size_t kLeastBufferBytes = 16 * kMaxRequestBytes;

// A service whose methods take and return bytes, declared as gRPC's generated code declares its own.
class ByteService : public grpc::Service {
 public:
  // Returns the method's index.
  int Add(const Method& method) {
    const std::string& path = paths_.emplace_back("/" + method.service + "/" + method.name);
    AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
                                                   nullptr));
    const int index = static_cast<int>(paths_.size()) - 1;
    MarkMethodRaw(index);
    return index;
  }

  using grpc::Service::RequestAsyncBidiStreaming;

 private:
  std::deque<std::string> paths_;
};

void RouteLibraryLogs() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    session::Log(entry->severity == GPR_LOG_SEVERITY_ERROR ? Level::kWarning : Level::kDebug, "gRPC reports",
                 {{"text", entry->message}});
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*, int, const std::string& text) {
    session::Log(Level::kDebug, "protobuf reports", {{"text", text}});
  });
}

void Configure(grpc::ServerBuilder& builder, std::size_t buffer_bytes) {
  // Otherwise two servers share a port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kLeastPingIntervalMilliseconds);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // gRPC inflates a message whole before it checks its size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .Resize(std::max(buffer_bytes, kLeastBufferBytes))
                               .SetMaxThreads(kMaxReflectionThreads));
}

}  // namespace

struct Server::Parts {
  ~Parts() {
    if (server) server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
    for (const auto& loop : loops) loop->Stop();
  }

  std::map<std::string, ByteService> services;
  std::vector<std::shared_ptr<EventLoop>> loops;
  std::deque<Entrance> entrances;
  std::unique_ptr<grpc::Server> server;
  int port = 0;
};

Server::Server(session::Host& host, const std::string& address, std::size_t threads)
    : parts_(std::make_unique<Parts>()) {
  RouteLibraryLogs();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  // gRPC's health service brings no descriptor, and without one reflection cannot describe it.
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();

  grpc::ServerBuilder builder;
  Configure(builder, host.resources().transit.capacity());
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &parts_->port);
  while (parts_->loops.size() < threads) {
    parts_->loops.push_back(std::make_shared<EventLoop>(builder.AddCompletionQueue()));
  }
  for (const Method& method : Methods()) {
    ByteService& service = parts_->services[method.service];
    const int index = service.Add(method);
    for (const auto& loop : parts_->loops) {
      parts_->entrances.push_back(
          {host, method, loop,
           [&service, index, queue = loop->queue()](auto* context, auto* stream, void* tag) {
             service.RequestAsyncBidiStreaming(index, context, stream, queue, queue, tag);
           }});
    }
  }
  for (auto& [name, service] : parts_->services) builder.RegisterService(&service);

  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw std::runtime_error("gRPC cannot listen on " + address);
  for (const auto& [name, service] : parts_->services) {
    parts_->server->GetHealthCheckService()->SetServingStatus(name, true);
  }
  for (const Entrance& entrance : parts_->entrances) Call::Accept(entrance);
  for (const auto& loop : parts_->loops) loop->Start();
}

Server::~Server() { parts_->server->GetHealthCheckService()->Shutdown(); }

int Server::port() const { return parts_->port; }

}  // namespace carom::rpc
