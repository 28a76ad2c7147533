// The server runs its own completion queues rather than gRPC's callback API, whose poller sleeps when
// idle and so delays the first call after a quiet spell by tens of milliseconds.
#include "server/rpc/server.h"

#include <absl/synchronization/mutex.h>
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <map>
#include <stdexcept>

#include "grpc/health/v1/health.pb.h"
#include "proto/limits.h"
#include "server/rpc/call.h"
#include "server/rpc/listener.h"
#include "server/session/host.h"
#include "server/session/log.h"

namespace carom::rpc {
namespace {

using session::Level;
using Acceptor = grpc::experimental::ExternalConnectionAcceptor;

constexpr std::chrono::seconds kShutdownGrace{1};
// A client that answers no ping is dropped after the sum of these two.
constexpr int kKeepaliveMilliseconds = 20'000;
constexpr int kKeepaliveTimeoutMilliseconds = 20'000;
constexpr int kLeastPingIntervalMilliseconds = 1000;
// From the TCP connection to the end of the TLS and HTTP/2 handshakes.
constexpr int kHandshakeMilliseconds = 10'000;
// A connection with no call for this long is asked to leave. Clients come back by themselves.
constexpr int kIdleMilliseconds = 120'000;
// Reflection takes a thread for each of its calls.
constexpr int kMaxReflectionThreads = 32;
// Below this, gRPC could not buffer a few requests of the largest size.
constexpr std::size_t kLeastBufferBytes = 16 * kMaxRequestBytes;

// A service whose methods take and return bytes, declared as gRPC's generated code declares its own.
class ByteService : public grpc::Service {
 public:
  // Returns the method's index.
  int Add(const Method& method) {
    AddMethod(new grpc::internal::RpcServiceMethod(method.path.c_str(),
                                                   grpc::internal::RpcMethod::BIDI_STREAMING, nullptr));
    MarkMethodRaw(count_);
    return count_++;
  }

  using grpc::Service::RequestAsyncBidiStreaming;

 private:
  int count_ = 0;
};

void RouteLibraryLogs() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    // These parts report what a client did wrong, so anyone could fill the log through them.
    const std::string_view file = entry->file;
    const bool about_client =
        std::ranges::any_of(std::array{"/tsi/", "/security/", "/chttp2/transport/", "/tcp_server"},
                            [&](const char* part) { return file.find(part) != file.npos; });
    session::Log(entry->severity == GPR_LOG_SEVERITY_ERROR && !about_client ? Level::kWarning : Level::kDebug,
                 "gRPC reports", {{"text", entry->message}});
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*, int, const std::string& text) {
    session::Log(Level::kDebug, "protobuf reports", {{"text", text}});
  });
}

void Configure(grpc::ServerBuilder& builder, std::size_t buffer_bytes) {
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, kIdleMilliseconds);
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

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(
    const std::optional<access::Certificate>& certificate) {
  if (!certificate) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({certificate->key, certificate->chain});
  if (certificate->is_mutual) {
    options.pem_root_certs = certificate->chain;
    options.client_certificate_request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(options);
}

// It answers and reads requests without asking the gate, so it is only for a server that is open to all.
void AddReflection() {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  // Without a descriptor, reflection cannot describe the health service.
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
}

// Reflection adds itself to every server that links it.
class WithoutReflection : public grpc::ServerBuilderOption {
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    const std::string reflection = grpc::reflection::ProtoServerReflectionPlugin().name();
    std::erase_if(*plugins, [&](const auto& plugin) { return plugin->name() == reflection; });
  }
};

// Answers without reading the request, so that a caller with no token cannot make the server hold one.
// gRPC's own health service would start two threads that take part in polling every socket, which triples the
// server's wake-ups under load.
const Method& HealthCheck() {
  using Health = grpc::health::v1::HealthCheckResponse;
  static const Method method("grpc.health.v1.Health", "Check",
                             [](session::Host& host, const PassPtr&, const session::OutboxPtr& caller) {
                               Health response;
                               response.set_status(host.is_healthy() ? Health::SERVING : Health::NOT_SERVING);
                               caller->Reply(session::Message(response));
                               return nullptr;
                             });
  return method;
}

}  // namespace

struct Server::Parts {
  ~Parts() {
    listener.reset();
    if (server) server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
    for (const auto& loop : loops) loop->Stop();
  }

  void AddEntrances(session::Host& host, access::Gate& gate, const Method& method) {
    ByteService& service = services[method.service];
    const int index = service.Add(method);
    for (const auto& loop : loops) {
      entrances.push_back(
          {host, gate, method, loop,
           [&service, index, queue = static_cast<grpc::ServerCompletionQueue*>(loop->queue())](
               auto* context, auto* stream, void* tag) {
             service.RequestAsyncBidiStreaming(index, context, stream, queue, queue, tag);
           }});
    }
  }

  std::map<std::string, ByteService> services;
  std::vector<std::shared_ptr<EventLoop>> loops;
  std::deque<Entrance> entrances;
  std::unique_ptr<Acceptor> acceptor;
  std::unique_ptr<grpc::Server> server;
  std::optional<Listener> listener;
};

Server::Server(session::Host& host, access::Gate& gate, const std::vector<Method>& methods,
               const std::optional<access::Certificate>& certificate, const std::string& ip,
               std::uint16_t port, std::size_t threads)
    : parts_(std::make_unique<Parts>()) {
  RouteLibraryLogs();
  // Debian builds Abseil with its search for deadlocks on, which gRPC pays for at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (gate.admits_anyone()) AddReflection();

  grpc::ServerBuilder builder;
  if (!gate.admits_anyone()) builder.SetOption(std::make_unique<WithoutReflection>());
  Configure(builder, host.resources().transit.capacity());
  parts_->acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, CredentialsFor(certificate));
  while (parts_->loops.size() < threads) {
    parts_->loops.push_back(std::make_shared<EventLoop>(builder.AddCompletionQueue()));
  }
  for (const Method& method : methods) parts_->AddEntrances(host, gate, method);
  parts_->AddEntrances(host, gate, HealthCheck());
  for (auto& [name, service] : parts_->services) builder.RegisterService(&service);

  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw std::runtime_error("gRPC cannot start");
  for (const Entrance& entrance : parts_->entrances) Call::Accept(entrance);
  for (const auto& loop : parts_->loops) loop->Start();
  parts_->listener.emplace(
      ip, port, gate.ledger(), [&acceptor = *parts_->acceptor](int listener, int socket) {
        Acceptor::NewConnectionParameters connection{.listener_fd = listener, .fd = socket};
        acceptor.HandleNewConnection(&connection);
      });
}

Server::~Server() = default;

std::uint16_t Server::port() const { return parts_->listener->port(); }

}  // namespace carom::rpc
