// The only file of the library that includes gRPC's headers, which are slow to compile.
#include "clients/cpp/connection.h"

#include <grpcpp/create_channel.h>

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <istream>
#include <mutex>
#include <thread>

#include "carom/v1/meshes.grpc.pb.h"
#include "carom/v1/sessions.grpc.pb.h"
#include "carom/v1/streams.grpc.pb.h"
#include "clients/cpp/address.h"
#include "clients/cpp/meshes.h"
#include "proto/limits.h"
#include "proto/mesh_hash.h"

namespace carom::client {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A setting or a list of sessions is not cut into chunks, and may outgrow gRPC's default of 4 MiB.
constexpr int kMaxResponseBytes = 64 << 20;
// Together, how long a dead link takes to notice.
constexpr std::chrono::milliseconds kKeepaliveInterval = 10s;
constexpr std::chrono::milliseconds kKeepaliveTimeout = 20s;
constexpr auto kRetryPause = 100ms;
// How soon a wait for a connection notices a stop request.
constexpr auto kStopCheckInterval = 50ms;

std::string NewRequestId() { return boost::uuids::to_string(boost::uuids::random_generator()()); }

void CheckSize(const google::protobuf::Message& request) {
  if (const std::size_t size = request.ByteSizeLong(); size > kMaxRequestBytes) {
    throw Error(StatusCode::kResourceExhausted,
                "the request has " + std::to_string(size) + " bytes, but the limit is " +
                    std::to_string(kMaxRequestBytes) + "; send it in several batches");
  }
}

template <typename Request>
Request RequestFor(const std::string& session) {
  Request request;
  request.set_session(session);
  return request;
}

v1::MeshRequest MeshRequestFor(const std::string& hash) {
  v1::MeshRequest request;
  request.set_hash(hash);
  return request;
}

// Leaves `chunk` empty at the end of the stream.
void ReadChunk(std::istream& stream, std::string& chunk) {
  chunk.resize(kChunkBytes);
  stream.read(chunk.data(), kChunkBytes);
  if (stream.fail() && !stream.eof()) throw Error(StatusCode::kDataLoss, "the snapshot cannot be read");
  chunk.resize(stream.gcount());
}

// For the calls that run until they are stopped.
void RunUntilStopped(const std::stop_token& stop, const std::function<void()>& call) {
  try {
    call();
  } catch (const Error&) {
    if (!stop.stop_requested()) throw;
  }
}

}  // namespace

class Connection::Channel {
 public:
  using Link = std::shared_ptr<grpc::Channel>;
  using Attempt = std::function<grpc::Status(const Link&, grpc::ClientContext&)>;

  Channel(const std::string& address, const ConnectionOptions& options)
      : address_(address), loopback_(IsLoopback(HostOf(address))), options_(options) {}

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] Clock::time_point Deadline() const { return Clock::now() + options_.deadline; }

  void CallOnce(const Attempt& attempt, std::optional<Clock::time_point> deadline,
                const std::stop_token& stop = {}) {
    Run(Connect(deadline, stop), attempt, deadline, stop);
  }

  // Repeats the attempt if its connection breaks, for as long as `may_repeat` holds.
  void Call(const Attempt& attempt, const std::stop_token& stop = {},
            const std::function<bool()>& may_repeat = {}) {
    const Clock::time_point deadline = Deadline();
    std::optional<Clock::time_point> give_up;
    for (Link link = Connect(deadline, stop);; link = nullptr) {
      try {
        return Run(link ? link : Connect(deadline, stop), attempt, deadline, stop);
      } catch (const Error& error) {
        if (!give_up) give_up = std::min(deadline, Clock::now() + options_.retry_for);
        if (error.code() != StatusCode::kUnavailable || Clock::now() + kRetryPause >= *give_up) throw;
        if (may_repeat && !may_repeat()) throw;
      }
      std::this_thread::sleep_for(kRetryPause);
    }
  }

  template <typename Stub, typename Request, typename Response>
  Response Unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                 const Request& request) {
    CheckSize(request);
    Response response;
    Call([&](const Link& link, grpc::ClientContext& context) {
      return (Stub(link).*method)(&context, request, &response);
    });
    return response;
  }

  // The attempt holds on to its arguments.
  template <typename Stub, typename Request, typename Response, typename OnResponse>
  static Attempt Reading(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                                       const Request&),
                         const Request& request, const OnResponse& on_response) {
    return [method, &request, &on_response](const Link& link, grpc::ClientContext& context) {
      Stub stub(link);
      const auto reader = (stub.*method)(&context, request);
      for (Response response; reader->Read(&response);) on_response(response);
      return reader->Finish();
    };
  }

  // Repeated only until the first response, as the caller cannot take one back.
  template <typename Method, typename Request, typename OnResponse>
  void ReadOnce(Method method, const Request& request, const OnResponse& on_response,
                const std::stop_token& stop = {}) {
    bool started = false;
    const auto pass_on = [&](const auto& response) {
      started = true;
      on_response(response);
    };
    Call(Reading(method, request, pass_on), stop, [&] { return !started; });
  }

 private:
  void ThrowIfStopped(const std::stop_token& stop) const {
    if (stop.stop_requested() || options_.stop.stop_requested()) {
      throw Error(StatusCode::kCancelled, "the call was cancelled");
    }
  }

  [[nodiscard]] Link NewLink() const {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(kMaxResponseBytes);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveInterval.count());
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeout.count());
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    if (loopback_) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel("dns:///" + address_, grpc::InsecureChannelCredentials(), arguments);
  }

  // A link that has failed refuses calls until its backoff ends, even once the server is back.
  Link LinkWorthTrying() {
    const std::scoped_lock lock(mutex_);
    if (!link_ || link_->GetState(false) == GRPC_CHANNEL_TRANSIENT_FAILURE) link_ = NewLink();
    return link_;
  }

  Link Connect(std::optional<Clock::time_point> deadline, const std::stop_token& stop) {
    Link link = LinkWorthTrying();
    const auto give_up =
        std::min(deadline.value_or(Clock::time_point::max()), Clock::now() + options_.connect_timeout);
    for (auto state = link->GetState(true); state != GRPC_CHANNEL_READY; state = link->GetState(true)) {
      ThrowIfStopped(stop);
      if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || Clock::now() >= give_up) {
        throw Error(StatusCode::kUnavailable, "no server at " + address_);
      }
      link->WaitForStateChange(state, std::chrono::system_clock::now() + kStopCheckInterval);
    }
    return link;
  }

  void Run(const Link& link, const Attempt& attempt, std::optional<Clock::time_point> deadline,
           const std::stop_token& stop) const {
    ThrowIfStopped(stop);
    grpc::ClientContext context;
    if (deadline) context.set_deadline(std::chrono::system_clock::now() + (*deadline - Clock::now()));
    const auto cancel = [&] { context.TryCancel(); };
    const std::stop_callback on_stop(stop, cancel);
    const std::stop_callback on_stop_of_all(options_.stop, cancel);
    const grpc::Status status = attempt(link, context);
    if (status.ok()) return;

    const auto code = static_cast<StatusCode>(status.error_code());
    ThrowIfStopped(stop);
    // A server that is stopping cancels its calls.
    if (code == StatusCode::kUnavailable || code == StatusCode::kCancelled) {
      throw Error(StatusCode::kUnavailable, "lost the server at " + address_ + ": " + status.error_message());
    }
    if (code == StatusCode::kDeadlineExceeded) {
      throw Error(code, "no answer from " + address_ + " within " +
                            std::to_string(options_.deadline.count()) + " ms");
    }
    throw Error(code, status.error_message());
  }

  const std::string address_;
  const bool loopback_;
  const ConnectionOptions options_;
  std::mutex mutex_;
  Link link_;
};

Connection::Connection(const std::string& address, const ConnectionOptions& options)
    : channel_(std::make_shared<Channel>(address, options)) {}

const std::string& Connection::address() const { return channel_->address(); }

v1::SessionInfo Connection::CreateSession(v1::CreateSessionRequest request) const {
  UploadInlineMeshes(*this, *request.mutable_scene());
  if (request.request_id().empty()) request.set_request_id(NewRequestId());
  return channel_->Unary(&v1::Sessions::Stub::CreateSession, request).info();
}

v1::SessionInfo Connection::CreateSession(const std::string& session, v1::Scene scene, bool paused) const {
  auto request = RequestFor<v1::CreateSessionRequest>(session);
  *request.mutable_scene() = std::move(scene);
  request.set_paused(paused);
  return CreateSession(std::move(request));
}

v1::ApplyResponse Connection::Apply(v1::ApplyRequest request) const {
  UploadInlineMeshes(*this, request);
  if (request.request_id().empty()) request.set_request_id(NewRequestId());
  return channel_->Unary(&v1::Sessions::Stub::Apply, request);
}

v1::ApplyResponse Connection::Apply(const std::string& session, v1::Command command) const {
  auto request = RequestFor<v1::ApplyRequest>(session);
  *request.add_commands() = std::move(command);
  return Apply(std::move(request));
}

std::vector<v1::SessionInfo> Connection::ListSessions() const {
  const auto response = channel_->Unary(&v1::Sessions::Stub::ListSessions, v1::ListSessionsRequest());
  return {response.sessions().begin(), response.sessions().end()};
}

v1::GetSessionResponse Connection::GetSession(const std::string& session) const {
  return channel_->Unary(&v1::Sessions::Stub::GetSession, RequestFor<v1::GetSessionRequest>(session));
}

// Not repeated: it could delete a new session of the same name.
void Connection::DeleteSession(const std::string& session) const {
  channel_->CallOnce(
      [&](const Channel::Link& link, grpc::ClientContext& context) {
        v1::DeleteSessionResponse response;
        return v1::Sessions::Stub(link).DeleteSession(&context, RequestFor<v1::DeleteSessionRequest>(session),
                                                      &response);
      },
      channel_->Deadline());
}

v1::StepResponse Connection::Step(const v1::StepRequest& request,
                                  const std::function<void(const v1::StepResponse&)>& on_response,
                                  const std::stop_token& stop) const {
  v1::StepResponse last;
  const auto keep = [&](v1::StepResponse& response) {
    if (on_response) on_response(response);
    last.Swap(&response);
  };
  channel_->CallOnce(Channel::Reading(&v1::Sessions::Stub::Step, request, keep), std::nullopt, stop);
  return last;
}

v1::StepResponse Connection::Step(const std::string& session, std::uint64_t ticks) const {
  auto request = RequestFor<v1::StepRequest>(session);
  request.set_ticks(ticks);
  return Step(request);
}

v1::GetStateResponse Connection::GetState(const std::string& session) const {
  v1::GetStateResponse state;
  GetState(session, [&](const v1::GetStateResponse& chunk) { state.MergeFrom(chunk); });
  return state;
}

void Connection::GetState(const std::string& session,
                          const std::function<void(const v1::GetStateResponse&)>& on_chunk) const {
  channel_->ReadOnce(&v1::Sessions::Stub::GetState, RequestFor<v1::GetStateRequest>(session), on_chunk);
}

v1::QueryResponse Connection::Query(const v1::QueryRequest& request) const {
  v1::QueryResponse response = channel_->Unary(&v1::Sessions::Stub::Query, request);
  if (response.answers_size() != request.queries_size()) {
    throw Error(StatusCode::kDataLoss, "the server did not send one answer for each query");
  }
  return response;
}

v1::Answer Connection::Query(const std::string& session, v1::Query query) const {
  auto request = RequestFor<v1::QueryRequest>(session);
  *request.add_queries() = std::move(query);
  return Query(request).answers(0);
}

void Connection::SaveSession(const std::string& session,
                             const std::function<void(std::string_view)>& on_chunk,
                             const std::stop_token& stop) const {
  const auto pass_on = [&](const v1::SaveSessionResponse& response) { on_chunk(response.chunk()); };
  channel_->ReadOnce(&v1::Sessions::Stub::SaveSession, RequestFor<v1::SaveSessionRequest>(session), pass_on,
                     stop);
}

v1::SessionInfo Connection::RestoreSession(v1::RestoreSessionRequest request, std::istream& snapshot) const {
  if (request.request_id().empty()) request.set_request_id(NewRequestId());
  const std::streampos start = snapshot.tellg();
  v1::CreateSessionResponse response;
  const auto attempt = [&](const Channel::Link& link, grpc::ClientContext& context) {
    v1::Sessions::Stub stub(link);
    const auto writer = stub.RestoreSession(&context, &response);
    // Even an empty snapshot is sent, for the server to refuse. A write that fails is explained by Finish.
    v1::RestoreSessionRequest message = request;
    ReadChunk(snapshot, *message.mutable_chunk());
    while (writer->Write(message)) {
      message.Clear();
      ReadChunk(snapshot, *message.mutable_chunk());
      if (message.chunk().empty()) break;
    }
    writer->WritesDone();
    return writer->Finish();
  };
  const auto rewind = [&] {
    snapshot.clear();
    return start != std::streampos(-1) && !snapshot.seekg(start).fail();
  };
  channel_->Call(attempt, {}, rewind);
  return response.info();
}

v1::SessionInfo Connection::ForkSession(v1::ForkSessionRequest request) const {
  if (request.request_id().empty()) request.set_request_id(NewRequestId());
  return channel_->Unary(&v1::Sessions::Stub::ForkSession, request).info();
}

void Connection::Watch(const v1::WatchRequest& request,
                       const std::function<bool(const v1::WatchResponse&)>& on_response,
                       const std::stop_token& stop) const {
  std::stop_source enough;
  const std::stop_callback forward(stop, [&] { enough.request_stop(); });
  const auto pass_on = [&](const v1::WatchResponse& response) {
    if (!enough.stop_requested() && !on_response(response)) enough.request_stop();
  };
  RunUntilStopped(enough.get_token(), [&] {
    channel_->CallOnce(Channel::Reading(&v1::Streams::Stub::Watch, request, pass_on), std::nullopt,
                       enough.get_token());
  });
}

void Connection::Follow(const v1::FollowRequest& request,
                        const std::function<std::uint32_t(const v1::Frame&)>& on_frame,
                        const std::stop_token& stop) const {
  const auto attempt = [&](const Channel::Link& link, grpc::ClientContext& context) {
    v1::Streams::Stub stub(link);
    const auto stream = stub.Follow(&context);
    // A write that fails is explained by Finish, once the reads have run out.
    stream->Write(request);
    v1::FollowRequest reply;
    for (v1::Frame frame; stream->Read(&frame);) {
      reply.set_credits(on_frame(frame));
      if (reply.credits() > 0) stream->Write(reply);
    }
    return stream->Finish();
  };
  RunUntilStopped(stop, [&] { channel_->CallOnce(attempt, std::nullopt, stop); });
}

v1::MeshInfo Connection::UploadMesh(std::span<const double> vertices,
                                    std::span<const std::uint32_t> triangles) const {
  if (auto held = FindMesh(MeshHash(vertices, triangles))) return *std::move(held);
  v1::MeshInfo info;
  channel_->Call([&](const Channel::Link& link, grpc::ClientContext& context) {
    v1::Meshes::Stub stub(link);
    const auto writer = stub.UploadMesh(&context, &info);
    CutIntoChunks(vertices, triangles, [&](const v1::MeshChunk& chunk) { return writer->Write(chunk); });
    writer->WritesDone();
    return writer->Finish();
  });
  return info;
}

std::optional<v1::MeshInfo> Connection::FindMesh(const std::string& hash) const {
  try {
    return channel_->Unary(&v1::Meshes::Stub::FindMesh, MeshRequestFor(hash));
  } catch (const Error& error) {
    if (error.code() != StatusCode::kNotFound) throw;
    return std::nullopt;
  }
}

v1::Mesh Connection::GetMesh(const std::string& hash, const std::stop_token& stop) const {
  const v1::MeshRequest request = MeshRequestFor(hash);
  v1::Mesh mesh;
  const auto append = [&](const v1::MeshChunk& chunk) { AppendChunk(chunk, mesh); };
  const auto download = Channel::Reading(&v1::Meshes::Stub::GetMesh, request, append);
  channel_->Call(
      [&](const Channel::Link& link, grpc::ClientContext& context) {
        mesh.Clear();
        return download(link, context);
      },
      stop);
  CheckDownload(mesh, hash);
  return mesh;
}

}  // namespace carom::client
