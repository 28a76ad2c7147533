#include "clients/cpp/rpc/channel.h"

#include <grpcpp/create_channel.h>

#include <thread>
#include <utility>

#include "carom/v1/meshes.grpc.pb.h"
#include "clients/cpp/rpc/address.h"
#include "proto/abseil_locks.h"
#include "proto/limits.h"

namespace carom::client {
namespace {

using namespace std::chrono_literals;

// A setting or a list of sessions is not cut into chunks, and may outgrow gRPC's default of 4 MiB.
constexpr int kMaxResponseBytes = 64 << 20;
// Together, how long a dead link takes to notice.
constexpr std::chrono::milliseconds kKeepaliveInterval = 10s;
constexpr std::chrono::milliseconds kKeepaliveTimeout = 20s;
// A link that was in use this recently is not checked, which saves a round trip: no server restarts so fast.
constexpr auto kIdleTime = 10ms;
// How often one request uploads its meshes again. A mesh that is missing after that is not one of the
// caller's.
constexpr int kMaxReuploads = 3;
// How soon a wait for a connection notices a stop request.
constexpr auto kStopCheckInterval = 50ms;

// gRPC tells why a link has failed only to a call, which it refuses at once.
std::string FailureDetails(const Channel::Link& link) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + 1s);
  v1::MeshInfo unused;
  return v1::Meshes::Stub(link).FindMesh(&context, {}, &unused).error_message();
}

bool LacksMesh(const Error& error) {
  return error.code() == StatusCode::kNotFound && std::string_view(error.what()).ends_with("upload it first");
}

}  // namespace

Channel::Channel(const Endpoint& endpoint, const ConnectionOptions& options)
    : endpoint_(endpoint),
      loopback_(IsLoopback(HostOf(address()))),
      credentials_(CredentialsFor(endpoint)),
      options_(options),
      token_(CheckToken(endpoint.token, endpoint)) {}

void Channel::CheckSize(const google::protobuf::Message& request) {
  if (const std::size_t size = request.ByteSizeLong(); size > kMaxRequestBytes) {
    throw Error(StatusCode::kResourceExhausted,
                "the request has " + std::to_string(size) + " bytes, but the limit is " +
                    std::to_string(kMaxRequestBytes) + "; send it in several batches");
  }
}

void Channel::Call(const Attempt& attempt, const CallOptions& call) {
  const auto deadline = call.has_deadline ? std::optional(Clock::now() + options_.deadline) : std::nullopt;
  RetryPolicy policy(call.effect, call.request_id, options_.retry_for,
                     deadline.value_or(Clock::time_point::max()));
  int uploads_left = call.upload_meshes ? kMaxReuploads : 0;
  for (bool lacks_mesh = false;;) {
    bool sent = false;
    policy.BeginAttempt(Clock::now());
    try {
      if (std::exchange(lacks_mesh, false)) call.upload_meshes();
      const Link link = Connect(deadline, call.stop);
      if (call.effect == Effect::kEachTime) CheckIdleLink(link, call.stop);
      sent = true;
      return Run(link, attempt, deadline, call.stop);
    } catch (const Error& error) {
      // If the server has never answered, a wrong address is likelier than a restart.
      if (last_contact_.load() == Clock::time_point()) throw;
      lacks_mesh = LacksMesh(error) && uploads_left-- > 0;
      if (lacks_mesh) continue;
      if (!policy.ShouldRetry(error, sent, Clock::now()) || (sent && call.may_repeat && !call.may_repeat()))
        throw policy.FinalError();
    }
    std::this_thread::sleep_for(RetryPolicy::kPause);
  }
}

void Channel::ThrowIfStopped(const std::stop_token& stop) const {
  if (stop.stop_requested() || options_.stop.stop_requested()) {
    throw Error(StatusCode::kCancelled, "the call was cancelled");
  }
}

Channel::Link Channel::NewLink() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxResponseBytes);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveInterval.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeout.count());
  arguments.SetInt(kPingTimeoutArgument, kKeepaliveTimeout.count());
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  if (loopback_) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto security = credentials_.authorities
                            ? grpc::SslCredentials({.pem_root_certs = *credentials_.authorities})
                            : grpc::InsecureChannelCredentials();
  StopSearchForDeadlocks();
  return grpc::CreateCustomChannel("dns:///" + address(), security, arguments);
}

void Channel::Authorize(grpc::ClientContext& context) const {
  if (const std::string bearer = token(); !bearer.empty())
    context.AddMetadata("authorization", "Bearer " + bearer);
}

void Channel::SetToken(const std::string& token) {
  std::string checked = CheckToken(token, endpoint_);
  const std::scoped_lock lock(mutex_);
  token_ = std::move(checked);
}

std::string Channel::token() const {
  const std::scoped_lock lock(mutex_);
  return token_;
}

// A link that has failed refuses calls until its backoff ends, even once the server is back.
Channel::Link Channel::UsableLink() {
  const std::scoped_lock lock(mutex_);
  if (!link_ || link_->GetState(false) == GRPC_CHANNEL_TRANSIENT_FAILURE) link_ = NewLink();
  return link_;
}

Channel::Link Channel::Connect(std::optional<Clock::time_point> deadline, const std::stop_token& stop) {
  Link link = UsableLink();
  const auto give_up =
      std::min(deadline.value_or(Clock::time_point::max()), Clock::now() + options_.connect_timeout);
  if (link->GetState(true) == GRPC_CHANNEL_READY && last_contact_.load() != Clock::time_point()) return link;
  for (auto state = link->GetState(true); state != GRPC_CHANNEL_READY; state = link->GetState(true)) {
    ThrowIfStopped(stop);
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE) {
      const std::string cause = ExplainFailure(FailureDetails(link), credentials_.authorities.has_value());
      throw Error(StatusCode::kUnavailable, "no server at " + address() + cause);
    }
    if (Clock::now() >= give_up) throw Error(StatusCode::kUnavailable, "no server at " + address());
    link->WaitForStateChange(state, std::chrono::system_clock::now() + kStopCheckInterval);
  }
  last_contact_ = Clock::now();
  return link;
}

// gRPC learns that a socket has closed only once it uses it. A call that cannot be repeated must not be the
// one to find that out, since nobody could then tell whether it had arrived.
void Channel::CheckIdleLink(const Link& link, const std::stop_token& stop) {
  if (Clock::now() - last_contact_.load() < kIdleTime) return;
  const auto ask = [](const Link& idle, grpc::ClientContext& context) {
    v1::MeshRequest request;
    request.set_hash(std::string(64, '0'));
    v1::MeshInfo unused;
    const grpc::Status status = v1::Meshes::Stub(idle).FindMesh(&context, request, &unused);
    return status.error_code() == grpc::StatusCode::NOT_FOUND ? grpc::Status::OK : status;
  };
  Run(link, ask, Clock::now() + options_.deadline, stop);
}

void Channel::Run(const Link& link, const Attempt& attempt, std::optional<Clock::time_point> deadline,
                  const std::stop_token& stop) {
  ThrowIfStopped(stop);
  grpc::ClientContext context;
  Authorize(context);
  if (deadline) context.set_deadline(std::chrono::system_clock::now() + (*deadline - Clock::now()));
  const auto cancel = [&] { context.TryCancel(); };
  const std::stop_callback on_stop(stop, cancel);
  const std::stop_callback on_stop_of_all(options_.stop, cancel);
  const grpc::Status status = attempt(link, context);
  if (status.ok()) {
    last_contact_ = Clock::now();
    return;
  }

  const auto code = static_cast<StatusCode>(status.error_code());
  ThrowIfStopped(stop);
  if (IsStoreRefusal(Error(code, status.error_message()))) throw Error(code, status.error_message());
  // A server that is stopping cancels its calls.
  if (code == StatusCode::kUnavailable || code == StatusCode::kCancelled) {
    throw Error(StatusCode::kUnavailable, "lost the server at " + address() + ": " + status.error_message());
  }
  if (code == StatusCode::kDeadlineExceeded) {
    throw Error(
        code, "no answer from " + address() + " within " + std::to_string(options_.deadline.count()) + " ms");
  }
  throw Error(code, status.error_message());
}

}  // namespace carom::client
