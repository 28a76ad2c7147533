#include "server/rpc/methods.h"

#include <optional>
#include <type_traits>
#include <utility>

#include "server/session/convert.h"
#include "server/session/game/inputs.h"
#include "server/session/host.h"
#include "server/session/parse.h"
#include "server/session/snapshot_reader.h"
#include "server/session/validate.h"

namespace carom::rpc {
namespace {

using session::Host;
using session::OutboxPtr;
using session::Parse;

[[noreturn]] void RefuseNoRequest() {
  throw session::Refusal(session::Code::kInvalidArgument, "the call ended without a request");
}

class OneRequest : public Receiver {
 public:
  explicit OneRequest(std::function<void(std::string_view)> serve) : serve_(std::move(serve)) {}

  bool Receive(std::string_view bytes) override {
    serve_(bytes);
    return false;
  }
  void End() override { RefuseNoRequest(); }

 private:
  std::function<void(std::string_view)> serve_;
};

class FollowRequests : public Receiver {
 public:
  FollowRequests(Host& host, OutboxPtr caller) : host_(host), caller_(std::move(caller)) {}

  bool Receive(std::string_view bytes) override {
    const auto request = Parse<v1::FollowRequest>(bytes);
    if (uplink_) {
      uplink_->Take(request);
    } else {
      uplink_ = host_.Follow(request, caller_);
    }
    return true;
  }
  void End() override {
    if (!uplink_) RefuseNoRequest();
    caller_->EndGrants();
  }

 private:
  Host& host_;
  OutboxPtr caller_;
  std::shared_ptr<session::Uplink> uplink_;
};

class MeshChunks : public Receiver {
 public:
  MeshChunks(Host& host, OutboxPtr caller)
      : host_(host),
        caller_(std::move(caller)),
        upload_(std::make_shared<session::MeshUpload>(host.resources().held, host.resources().meshes)) {}

  bool Receive(std::string_view bytes) override {
    const auto chunk = Parse<v1::MeshChunk>(bytes);
    upload_->Append(session::SpanOf(chunk.vertices()), session::SpanOf(chunk.triangles()));
    return true;
  }
  void End() override { host_.FinishUpload(std::exchange(upload_, nullptr), caller_); }

 private:
  Host& host_;
  OutboxPtr caller_;
  std::shared_ptr<session::MeshUpload> upload_;
};

class SnapshotChunks : public Receiver {
 public:
  SnapshotChunks(Host& host, OutboxPtr caller)
      : host_(host),
        caller_(std::move(caller)),
        reader_(std::make_shared<session::SnapshotReader>(host.resources())) {}

  bool Receive(std::string_view bytes) override {
    auto request = Parse<v1::RestoreSessionRequest>(bytes);
    if (!first_) session::ValidateSessionName(request.session());
    reader_->Append(request.chunk());
    request.clear_chunk();
    if (!first_) first_ = request;
    return true;
  }
  void End() override {
    if (!first_) RefuseNoRequest();
    host_.RestoreSession(*first_, std::exchange(reader_, nullptr), caller_);
  }

 private:
  Host& host_;
  OutboxPtr caller_;
  std::shared_ptr<session::SnapshotReader> reader_;
  std::optional<v1::RestoreSessionRequest> first_;
};

template <typename Request>
auto Single(void (Host::*serve)(Request, const OutboxPtr&)) {
  return [serve](Host& host, const OutboxPtr& caller) {
    return std::make_shared<OneRequest>([serve, &host, caller](std::string_view bytes) {
      (host.*serve)(Parse<std::remove_cvref_t<Request>>(bytes), caller);
    });
  };
}

template <typename StreamReceiver>
std::shared_ptr<Receiver> Streamed(Host& host, const OutboxPtr& caller) {
  return std::make_shared<StreamReceiver>(host, caller);
}

}  // namespace

const std::vector<Method>& Methods() {
  static const std::vector<Method> methods{
      {"carom.v1.Sessions", "CreateSession", Single(&Host::CreateSession)},
      {"carom.v1.Sessions", "ListSessions", Single(&Host::ListSessions)},
      {"carom.v1.Sessions", "GetSession", Single(&Host::GetSession)},
      {"carom.v1.Sessions", "DeleteSession", Single(&Host::DeleteSession)},
      {"carom.v1.Sessions", "Apply", Single(&Host::Apply)},
      {"carom.v1.Sessions", "Step", Single(&Host::Step)},
      {"carom.v1.Sessions", "GetState", Single(&Host::GetState)},
      {"carom.v1.Sessions", "Query", Single(&Host::Query)},
      {"carom.v1.Sessions", "SaveSession", Single(&Host::SaveSession)},
      {"carom.v1.Sessions", "RestoreSession", Streamed<SnapshotChunks>},
      {"carom.v1.Sessions", "ForkSession", Single(&Host::ForkSession)},
      {"carom.v1.Lobby", "Join", Single(&Host::Join)},
      {"carom.v1.Lobby", "JoinOrCreate", Single(&Host::JoinOrCreate)},
      {"carom.v1.Lobby", "Leave", Single(&Host::Leave)},
      {"carom.v1.Meshes", "UploadMesh", Streamed<MeshChunks>},
      {"carom.v1.Meshes", "FindMesh", Single(&Host::FindMesh)},
      {"carom.v1.Meshes", "GetMesh", Single(&Host::GetMesh)},
      {"carom.v1.Streams", "Follow", Streamed<FollowRequests>},
      {"carom.v1.Streams", "Watch", Single(&Host::Watch)},
  };
  return methods;
}

}  // namespace carom::rpc
