// The server runs its own completion queues rather than gRPC's callback API, whose poller sleeps when
// idle and so delays the first call after a quiet spell by tens of milliseconds.
#include "server/transport/grpc/grpc_server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <optional>
#include <set>
#include <stdexcept>
#include <unordered_map>

#include "proto/abseil_locks.h"
#include "proto/limits.h"
#include "server/runtime/log.h"
#include "server/transport/grpc/grpc_call.h"
#include "server/transport/grpc/health.h"
#include "server/transport/grpc/library_logs.h"
#include "server/transport/grpc/listener.h"
#include "server/transport/grpc/reflection.h"
#include "server/transport/grpc/tls.h"

namespace carom::transport {
namespace {

// Carom accepts connections itself, to limit them and to learn their users. gRPC has no stable way to take
// such a socket with TLS.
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
// Below this, gRPC could not buffer a few requests of the largest size.
constexpr std::size_t kLeastBufferBytes = 16 * kMaxRequestBytes;

void Configure(grpc::ServerBuilder& builder, std::size_t buffer_bytes) {
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, kIdleMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMilliseconds);
  builder.AddChannelArgument(kPingTimeoutArgument, kKeepaliveTimeoutMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kLeastPingIntervalMilliseconds);
  // Nothing reads channelz, whose counters cost a look at the clock and at cold memory for each message.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // gRPC inflates a message whole before it checks its size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(std::max(buffer_bytes, kLeastBufferBytes)));
}

std::set<std::string> ServicesOf(const std::vector<server::Method>& methods) {
  std::set<std::string> services;
  for (const server::Method& method : methods) services.insert(method.service);
  return services;
}

}  // namespace

struct GrpcServer::Parts {
  ~Parts() {
    listener.reset();
    if (health) health->Stop();
    if (server) server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
    for (const auto& loop : loops) loop->Stop();
  }

  std::shared_ptr<grpc::ServerCredentials> credentials;
  std::vector<server::Method> reflection;
  std::optional<HealthService> health;
  std::unordered_map<std::string, const server::Method*> methods;
  grpc::AsyncGenericService service;
  std::vector<std::shared_ptr<EventLoop>> loops;
  std::deque<CallSource> sources;
  std::unique_ptr<Acceptor> acceptor;
  std::unique_ptr<grpc::Server> server;
  std::optional<Listener> listener;
};

GrpcServer::GrpcServer(const std::string& ip, std::uint16_t port,
                       const access::CertificateSource& certificate,
                       const std::vector<server::Method>& methods, const CallContext& context,
                       const server::Monitor& monitor, server::Clock& clock, std::size_t threads)
    : parts_(std::make_unique<Parts>()) {
  access::Authorizer& authorizer = context.authorizer;
  RouteLibraryLogs();
  StopSearchForDeadlocks();
  std::set<std::string> services = ServicesOf(methods);
  services.insert(kHealthService);
  if (!authorizer.has_secret() && !authorizer.is_for_peers())
    parts_->reflection = ReflectionMethods(services);
  services.merge(ServicesOf(parts_->reflection));
  parts_->health.emplace(monitor, clock, services);
  parts_->credentials = CredentialsFor(certificate);

  grpc::ServerBuilder builder;
  // With the probe, a client may send 4 MiB on a call before its token is checked. Without, it may send 64
  // KiB, and the listener can tell a large request from a large header.
  if (authorizer.has_secret()) builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  Configure(builder, context.transit.capacity());
  parts_->acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, parts_->credentials);
  while (parts_->loops.size() < threads) {
    parts_->loops.push_back(std::make_shared<EventLoop>(builder.AddCompletionQueue()));
  }
  for (const server::Method& method : methods) parts_->methods[method.path] = &method;
  for (const server::Method& method : parts_->health->methods()) parts_->methods[method.path] = &method;
  for (const server::Method& method : parts_->reflection) parts_->methods[method.path] = &method;
  builder.RegisterAsyncGenericService(&parts_->service);

  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw std::runtime_error("gRPC cannot start");
  for (const auto& loop : parts_->loops) {
    GrpcCall::Accept(
        parts_->sources.emplace_back(CallSource{context, parts_->methods, parts_->service, loop}));
    loop->Start();
  }
  parts_->listener.emplace(ip, port, authorizer, [&acceptor = *parts_->acceptor](int listener, int socket) {
    Acceptor::NewConnectionParameters connection{.listener_fd = listener, .fd = socket};
    acceptor.HandleNewConnection(&connection);
  });
}

GrpcServer::~GrpcServer() = default;

std::uint16_t GrpcServer::port() const { return parts_->listener->port(); }

}  // namespace carom::transport
