#include "clients/cpp/connection.h"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <istream>
#include <thread>

#include "carom/v1/assets.grpc.pb.h"
#include "carom/v1/lobby.grpc.pb.h"
#include "carom/v1/meshes.grpc.pb.h"
#include "carom/v1/sessions.grpc.pb.h"
#include "carom/v1/streams.grpc.pb.h"
#include "clients/cpp/replica/mesh_chunks.h"
#include "clients/cpp/rpc/channel.h"
#include "clients/cpp/rpc/inline_meshes.h"
#include "proto/limits.h"
#include "proto/mesh_hash.h"
#include "server/core/meshes/asset_hash.h"

namespace carom::client {
namespace {

std::string NewRequestId() { return boost::uuids::to_string(boost::uuids::random_generator()()); }

// Gives the request an id if it has none.
template <typename Request>
CallOptions WithRequestId(Request& request, Connection::Uploader upload_meshes = {}) {
  if (request.request_id().empty()) request.set_request_id(NewRequestId());
  CallOptions call{.effect = Effect::kAtMostOnce, .request_id = request.request_id()};
  call.upload_meshes = std::move(upload_meshes);
  return call;
}

template <typename Request>
Request RequestFor(const std::string& session) {
  Request request;
  request.set_session(session);
  return request;
}

template <typename Request>
Request RequestForHash(const std::string& hash) {
  Request request;
  request.set_hash(hash);
  return request;
}

template <typename Info>
std::optional<Info> UnlessNotFound(const auto& find) {
  try {
    return find();
  } catch (const Error& error) {
    if (error.code() != StatusCode::kNotFound) throw;
    return std::nullopt;
  }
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

// Reads a server's stream until `on_response` returns false or a stop is requested.
template <typename Method, typename Request, typename Response>
void ReadWhileWanted(Channel& channel, Method method, const Request& request,
                     const std::function<bool(const Response&)>& on_response, const std::stop_token& stop) {
  std::stop_source enough;
  const std::stop_callback forward(stop, [&] { enough.request_stop(); });
  const auto pass_on = [&](const Response& response) {
    if (!enough.stop_requested() && !on_response(response)) enough.request_stop();
  };
  RunUntilStopped(enough.get_token(), [&] {
    channel.CallOnce(Channel::StreamReader(method, request, pass_on), enough.get_token());
  });
}

}  // namespace

Connection::Connection(const std::string& address, const ConnectionOptions& options)
    : Connection(Endpoint{.address = address}, options) {}

Connection::Connection(const Endpoint& endpoint, const ConnectionOptions& options)
    : channel_(std::make_shared<Channel>(endpoint, options)) {}

const std::string& Connection::address() const { return channel_->address(); }

void Connection::AbandonSocket() const { channel_->AbandonLink(); }

void Connection::SetToken(const std::string& token) const { channel_->SetToken(token); }

std::string Connection::token() const { return channel_->token(); }

v1::SessionInfo Connection::CreateSession(v1::CreateSessionRequest request,
                                          const Uploader& upload_again) const {
  return Create(std::move(request), upload_again).info();
}

v1::CreateSessionResponse Connection::Create(v1::CreateSessionRequest request,
                                             const Uploader& upload_again) const {
  std::vector<v1::Mesh> meshes = UploadInlineMeshes(*this, *request.mutable_scene());
  const CallOptions call = WithRequestId(request, UploaderOf(*this, std::move(meshes), upload_again));
  return channel_->Unary(&v1::Sessions::Stub::CreateSession, request, call);
}

v1::SessionInfo Connection::CreateSession(const std::string& session, v1::Scene scene, bool paused) const {
  auto request = RequestFor<v1::CreateSessionRequest>(session);
  *request.mutable_scene() = std::move(scene);
  request.set_paused(paused);
  return CreateSession(std::move(request));
}

v1::ApplyResponse Connection::Apply(v1::ApplyRequest request, const Uploader& upload_again) const {
  std::vector<v1::Mesh> meshes = UploadInlineMeshes(*this, *request.mutable_commands());
  const CallOptions call = WithRequestId(request, UploaderOf(*this, std::move(meshes), upload_again));
  return channel_->Unary(&v1::Sessions::Stub::Apply, request, call);
}

v1::ApplyResponse Connection::Apply(const std::string& session, v1::Command command) const {
  auto request = RequestFor<v1::ApplyRequest>(session);
  *request.add_commands() = std::move(command);
  return Apply(std::move(request));
}

std::vector<v1::SessionInfo> Connection::ListSessions(v1::ListSessionsRequest request) const {
  std::vector<v1::SessionInfo> sessions;
  do {
    const auto page = channel_->Unary(&v1::Sessions::Stub::ListSessions, request);
    sessions.insert(sessions.end(), page.sessions().begin(), page.sessions().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return sessions;
}

void Connection::WatchSessions(const v1::WatchSessionsRequest& request,
                               const std::function<bool(const v1::WatchSessionsResponse&)>& on_response,
                               const std::stop_token& stop) const {
  ReadWhileWanted(*channel_, &v1::Sessions::Stub::WatchSessions, request, on_response, stop);
}

v1::Ticket Connection::Join(v1::JoinRequest request) const {
  const CallOptions call = WithRequestId(request);
  return channel_->Unary(&v1::Lobby::Stub::Join, request, call);
}

v1::Ticket Connection::JoinOrCreate(v1::JoinOrCreateRequest request, const Uploader& upload_again) const {
  std::vector<v1::Mesh> meshes;
  if (request.has_scene()) meshes = UploadInlineMeshes(*this, *request.mutable_scene());
  const CallOptions call = WithRequestId(request, UploaderOf(*this, std::move(meshes), upload_again));
  return channel_->Unary(&v1::Lobby::Stub::JoinOrCreate, request, call);
}

// A member who has been removed is not found the second time, whereas a key may be given up twice.
void Connection::Leave(const v1::LeaveRequest& request) const {
  channel_->Unary(&v1::Lobby::Stub::Leave, request,
                  {.effect = request.has_member() ? Effect::kEachTime : Effect::kAtMostOnce});
}

void Connection::Leave(const v1::Ticket& ticket) const {
  auto request = RequestFor<v1::LeaveRequest>(ticket.session());
  request.set_key(ticket.key());
  Leave(request);
}

// Not repeated: it could count for a later round.
void Connection::Ready(const v1::Ticket& ticket) const {
  auto request = RequestFor<v1::ReadyRequest>(ticket.session());
  request.set_key(ticket.key());
  channel_->Unary(&v1::Lobby::Stub::Ready, request, {.effect = Effect::kEachTime});
}

v1::GetSessionResponse Connection::GetSession(const std::string& session) const {
  return channel_->Unary(&v1::Sessions::Stub::GetSession, RequestFor<v1::GetSessionRequest>(session));
}

// Not repeated: it could delete a new session of the same name.
void Connection::DeleteSession(const std::string& session) const {
  channel_->Unary(&v1::Sessions::Stub::DeleteSession, RequestFor<v1::DeleteSessionRequest>(session),
                  {.effect = Effect::kEachTime});
}

v1::StepResponse Connection::Step(v1::StepRequest request,
                                  const std::function<void(const v1::StepResponse&)>& on_response,
                                  const std::stop_token& stop) const {
  CallOptions call =
      WithRequestId(request, UploaderOf(*this, UploadInlineMeshes(*this, *request.mutable_commands()), {}));
  call.has_deadline = false;
  call.stop = stop;
  // The caller must not see an event or a chunk twice.
  bool has_passed_any = false;
  call.may_repeat = [&] { return !has_passed_any; };
  v1::StepResponse last;
  const auto keep = [&](v1::StepResponse& response) {
    if (!has_passed_any) response.set_events_dropped(response.events_dropped() + response.events_before());
    has_passed_any |= response.has_state() || response.events_dropped() > 0 || !response.events().empty() ||
                      !response.event_array().rows().empty();
    if (on_response) on_response(response);
    last.Swap(&response);
  };
  channel_->Call(Channel::StreamReader(&v1::Sessions::Stub::Step, request, keep), call);
  return last;
}

v1::StepResponse Connection::Step(const std::string& session, std::uint64_t ticks) const {
  auto request = RequestFor<v1::StepRequest>(session);
  request.set_ticks(ticks);
  return Step(std::move(request));
}

v1::GetStateResponse Connection::GetState(const std::string& session) const {
  v1::GetStateResponse state;
  GetState(session, [&](const v1::GetStateResponse& chunk) { state.MergeFrom(chunk); });
  return state;
}

void Connection::GetState(const std::string& session,
                          const std::function<void(const v1::GetStateResponse&)>& on_chunk) const {
  GetState(RequestFor<v1::GetStateRequest>(session), on_chunk);
}

void Connection::GetState(const v1::GetStateRequest& request,
                          const std::function<void(const v1::GetStateResponse&)>& on_chunk) const {
  channel_->ReadOnce(&v1::Sessions::Stub::GetState, request, on_chunk);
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
  CallOptions call = WithRequestId(request);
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
  call.may_repeat = [&] {
    snapshot.clear();
    return start != std::streampos(-1) && !snapshot.seekg(start).fail();
  };
  channel_->Call(attempt, call);
  return response.info();
}

v1::SessionInfo Connection::ForkSession(v1::ForkSessionRequest request) const {
  const CallOptions call = WithRequestId(request);
  return channel_->Unary(&v1::Sessions::Stub::ForkSession, request, call).info();
}

v1::VerifySessionResponse Connection::VerifySession(const std::string& session) const {
  return channel_->Unary(&v1::Sessions::Stub::VerifySession, RequestFor<v1::VerifySessionRequest>(session));
}

void Connection::Watch(const v1::WatchRequest& request,
                       const std::function<bool(const v1::WatchResponse&)>& on_response,
                       const std::stop_token& stop) const {
  ReadWhileWanted(*channel_, &v1::Streams::Stub::Watch, request, on_response, stop);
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
  RunUntilStopped(stop, [&] { channel_->CallOnce(attempt, stop); });
}

void Connection::Follow(
    const v1::FollowRequest& request, const std::function<void(const v1::Frame&)>& on_frame,
    const std::function<std::optional<v1::FollowRequest>(const std::stop_token&)>& next_request,
    const std::stop_token& stop) const {
  const auto attempt = [&](const Channel::Link& link, grpc::ClientContext& context) {
    v1::Streams::Stub stub(link);
    const auto stream = stub.Follow(&context);
    stream->Write(request);
    // gRPC allows one write beside one read.
    std::jthread writer([&](const std::stop_token& done) {
      for (auto next = next_request(done); next && stream->Write(*next);) next = next_request(done);
    });
    try {
      for (v1::Frame frame; stream->Read(&frame);) on_frame(frame);
    } catch (...) {
      // A write may be waiting for room.
      context.TryCancel();
      throw;
    }
    writer = {};
    return stream->Finish();
  };
  RunUntilStopped(stop, [&] { channel_->CallOnce(attempt, stop); });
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
  return UnlessNotFound<v1::MeshInfo>(
      [&] { return channel_->Unary(&v1::Meshes::Stub::FindMesh, RequestForHash<v1::MeshRequest>(hash)); });
}

v1::Mesh Connection::GetMesh(const std::string& hash, const std::stop_token& stop) const {
  const auto request = RequestForHash<v1::MeshRequest>(hash);
  v1::Mesh mesh;
  const auto append = [&](const v1::MeshChunk& chunk) { AppendChunk(chunk, mesh); };
  const auto download = Channel::StreamReader(&v1::Meshes::Stub::GetMesh, request, append);
  channel_->Call(
      [&](const Channel::Link& link, grpc::ClientContext& context) {
        mesh.Clear();
        return download(link, context);
      },
      {.stop = stop});
  CheckDownload(mesh, hash);
  return mesh;
}

v1::AssetInfo Connection::UploadAsset(std::string_view data) const {
  if (auto held = FindAsset(AssetHash(data))) return *std::move(held);
  v1::AssetInfo info;
  channel_->Call([&](const Channel::Link& link, grpc::ClientContext& context) {
    v1::Assets::Stub stub(link);
    const auto writer = stub.UploadAsset(&context, &info);
    CutIntoChunks(data, [&](const v1::AssetChunk& chunk) { return writer->Write(chunk); });
    writer->WritesDone();
    return writer->Finish();
  });
  return info;
}

std::optional<v1::AssetInfo> Connection::FindAsset(const std::string& hash) const {
  return UnlessNotFound<v1::AssetInfo>(
      [&] { return channel_->Unary(&v1::Assets::Stub::FindAsset, RequestForHash<v1::AssetRequest>(hash)); });
}

std::string Connection::GetAsset(const std::string& hash, const std::stop_token& stop) const {
  const auto request = RequestForHash<v1::AssetRequest>(hash);
  std::string data;
  const auto append = [&](const v1::AssetChunk& chunk) { AppendChunk(chunk, data); };
  const auto download = Channel::StreamReader(&v1::Assets::Stub::GetAsset, request, append);
  channel_->Call(
      [&](const Channel::Link& link, grpc::ClientContext& context) {
        data.clear();
        return download(link, context);
      },
      {.stop = stop});
  CheckDownload(data, hash);
  return data;
}

}  // namespace carom::client
