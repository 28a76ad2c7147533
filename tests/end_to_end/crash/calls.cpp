#include "tests/end_to_end/crash/calls.h"

#include <grpcpp/create_channel.h>

#include "carom/v1/lobby.grpc.pb.h"
#include "carom/v1/meshes.grpc.pb.h"
#include "carom/v1/sessions.grpc.pb.h"
#include "carom/v1/streams.grpc.pb.h"
#include "proto/abseil_locks.h"
#include "tests/support/wait.h"

namespace carom::crash {
namespace {

using SessionsStub = v1::Sessions::Stub;

struct Context : grpc::ClientContext {
  Context() { set_deadline(std::chrono::system_clock::now() + test::kTimeout); }
};

void Check(const grpc::Status& status, std::string_view call) {
  if (status.ok()) return;
  const std::string text = std::string(call) + " ended with status " + std::to_string(status.error_code()) +
                           ": " + status.error_message();
  // gRPC cancels a call that reaches a server as it stops. The C++ library also takes that for a lost server.
  if (status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::CANCELLED ||
      status.error_message().starts_with("the outcome is unknown"))
    throw Unanswered(text);
  if (status.error_code() == grpc::NOT_FOUND) throw NotFound(text);
  throw Refused(text);
}

template <class Stub, class Request, class Response>
Response Call(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request) {
  Context context;
  Response response;
  Check((stub.*method)(&context, request, &response), request.GetTypeName());
  return response;
}

template <class Request, class Response>
Response LastOf(SessionsStub& stub,
                std::unique_ptr<grpc::ClientReader<Response>> (SessionsStub::*method)(grpc::ClientContext*,
                                                                                      const Request&),
                const Request& request) {
  Context context;
  const auto reader = (stub.*method)(&context, request);
  Response last;
  for (Response response; reader->Read(&response);) last = response;
  Check(reader->Finish(), request.GetTypeName());
  return last;
}

template <class Request>
Request About(const std::string& session) {
  Request request;
  request.set_session(session);
  return request;
}

class FollowStream : public Stream {
 public:
  explicit FollowStream(v1::Streams::Stub& stub) : call_(stub.Follow(&context_)) {}
  ~FollowStream() override { context_.TryCancel(); }

  // The next Read tells why a write has failed.
  void Write(const v1::FollowRequest& request) override { call_->Write(request); }

  v1::Frame Read() override {
    v1::Frame frame;
    if (call_->Read(&frame)) return frame;
    Check(call_->Finish(), "Follow");
    throw Refused("Follow ended with no error");
  }

 private:
  Context context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::FollowRequest, v1::Frame>> call_;
};

std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A shared pool would remember that an earlier server on this port had gone.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  StopSearchForDeadlocks();
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

struct Calls::Stubs {
  explicit Stubs(const std::shared_ptr<grpc::Channel>& channel)
      : link(channel), sessions(channel), meshes(channel), lobby(channel), streams(channel) {}

  std::shared_ptr<grpc::Channel> link;
  SessionsStub sessions;
  v1::Meshes::Stub meshes;
  v1::Lobby::Stub lobby;
  v1::Streams::Stub streams;
};

Calls::Calls(const std::string& address) : stubs_(std::make_shared<Stubs>(Connect(address))) {}

void Calls::WaitForConnection() const {
  if (!stubs_->link->WaitForConnected(std::chrono::system_clock::now() + std::chrono::seconds(30)))
    throw Unanswered("there is no connection");
}

v1::SessionInfo Calls::Create(const v1::CreateSessionRequest& request) const {
  return Call(stubs_->sessions, &SessionsStub::CreateSession, request).info();
}

v1::SessionInfo Calls::Fork(const v1::ForkSessionRequest& request) const {
  return Call(stubs_->sessions, &SessionsStub::ForkSession, request).info();
}

void Calls::Delete(const std::string& session) const {
  Call(stubs_->sessions, &SessionsStub::DeleteSession, About<v1::DeleteSessionRequest>(session));
}

std::vector<v1::SessionInfo> Calls::List() const {
  const auto list = Call(stubs_->sessions, &SessionsStub::ListSessions, v1::ListSessionsRequest());
  return {list.sessions().begin(), list.sessions().end()};
}

v1::GetSessionResponse Calls::Get(const std::string& session) const {
  return Call(stubs_->sessions, &SessionsStub::GetSession, About<v1::GetSessionRequest>(session));
}

v1::GetStateResponse Calls::State(const std::string& session) const {
  return LastOf(stubs_->sessions, &SessionsStub::GetState, About<v1::GetStateRequest>(session));
}

v1::VerifySessionResponse Calls::Verify(const std::string& session) const {
  return Call(stubs_->sessions, &SessionsStub::VerifySession, About<v1::VerifySessionRequest>(session));
}

v1::ApplyResponse Calls::Apply(const v1::ApplyRequest& request) const {
  return Call(stubs_->sessions, &SessionsStub::Apply, request);
}

std::uint64_t Calls::Step(const std::string& session, std::uint64_t ticks) const {
  auto request = About<v1::StepRequest>(session);
  request.set_ticks(ticks);
  return Step(request).tick();
}

v1::StepResponse Calls::Step(const v1::StepRequest& request) const {
  return LastOf(stubs_->sessions, &SessionsStub::Step, request);
}

v1::StepManyResponse Calls::StepMany(const v1::StepManyRequest& request) const {
  v1::StepManyResponse response = Call(stubs_->sessions, &SessionsStub::StepMany, request);
  // A server that stops or loses its store in the middle fails some sessions, and not the call.
  for (const v1::Failure& failure : response.failures()) {
    if (failure.code() == grpc::UNAVAILABLE || failure.code() == grpc::UNKNOWN ||
        failure.message() == "the session ended during the call") {
      throw Unanswered(failure.message());
    }
  }
  return response;
}

std::string Calls::Upload(const v1::MeshChunk& mesh) const {
  Context context;
  v1::MeshInfo info;
  const auto writer = stubs_->meshes.UploadMesh(&context, &info);
  writer->WriteLast(mesh, {});
  Check(writer->Finish(), "UploadMesh");
  return info.hash();
}

v1::Ticket Calls::Join(const v1::JoinRequest& request) const {
  return Call(stubs_->lobby, &v1::Lobby::Stub::Join, request);
}

void Calls::Leave(const v1::Ticket& ticket) const {
  auto request = About<v1::LeaveRequest>(ticket.session());
  request.set_key(ticket.key());
  Call(stubs_->lobby, &v1::Lobby::Stub::Leave, request);
}

std::unique_ptr<Stream> Calls::Follow(const v1::FollowRequest& request) const {
  auto stream = std::make_unique<FollowStream>(stubs_->streams);
  stream->Write(request);
  return stream;
}

}  // namespace carom::crash
