#include "server/transport/grpc/peer_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include <charconv>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "proto/limits.h"
#include "server/access/forwarded_identity.h"
#include "server/transport/grpc/buffers.h"
#include "server/transport/grpc/event_loop.h"

namespace carom::transport {
namespace {

// A server that is alive but out of reach is never evicted, so only this ends the calls to it.
constexpr int kPeerKeepaliveMilliseconds = 10'000;
constexpr int kFirstBackoffMilliseconds = 100;
constexpr int kLongestBackoffMilliseconds = 1000;

StatusReason ReasonIn(const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  std::uint8_t number = 0;
  if (const auto trailer = trailers.find(kReasonTrailer); trailer != trailers.end())
    std::from_chars(trailer->second.begin(), trailer->second.end(), number);
  return static_cast<StatusReason>(number);
}

grpc::ChannelArguments Arguments() {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(access::kClusterName);
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPeerKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPeerKeepaliveMilliseconds);
  arguments.SetInt(kPingTimeoutArgument, kPeerKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstBackoffMilliseconds);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestBackoffMilliseconds);
  return arguments;
}

}  // namespace

class GrpcPeerCall;

struct PeerLink {
  std::shared_ptr<grpc::Channel> channel;
  // Only the loop's thread touches `calls` and `is_broken`.
  std::set<GrpcPeerCall*> calls;
  bool is_broken = false;
};

// Every step runs on the loop's thread.
class GrpcPeerCall : public PeerCall, public std::enable_shared_from_this<GrpcPeerCall> {
 public:
  GrpcPeerCall(std::shared_ptr<EventLoop> loop, std::shared_ptr<PeerLink> link, Hooks hooks)
      : loop_(std::move(loop)), link_(std::move(link)), hooks_(std::move(hooks)) {}

  void Begin(const std::string& method, const std::string& authorization) {
    Later([method, authorization](GrpcPeerCall& call) { call.Start(method, authorization); });
  }
  void Write(server::Message request, bool is_last) override {
    Later([message = std::move(request), is_last](GrpcPeerCall& call) {
      call.request_ = message;
      call.has_last_ = is_last;
      call.Send();
    });
  }
  void EndRequests() override {
    Later([](GrpcPeerCall& call) {
      call.has_last_ = true;
      call.Send();
    });
  }
  void ResumeReading() override {
    Later([](GrpcPeerCall& call) { call.Read(); });
  }
  void Cancel() override {
    Later([](GrpcPeerCall& call) { call.Stop(); });
  }

  // The status comes only after the last reply has been read.
  void Stop() {
    context_.TryCancel();
    Read();
  }

 private:
  void Later(std::function<void(GrpcPeerCall&)> step) {
    loop_->Post([self = shared_from_this(), task = std::move(step)] { task(*self); });
  }

  EventLoop::Completion* Then(void (GrpcPeerCall::*step)(bool)) {
    return EventLoop::Tag(std::bind_front(step, shared_from_this()));
  }

  void Start(const std::string& method, const std::string& authorization) {
    self_ = shared_from_this();
    link_->calls.insert(this);
    context_.AddMetadata("authorization", authorization);
    stream_ = grpc::GenericStub(link_->channel).PrepareCall(&context_, method, loop_->queue());
    stream_->StartCall(Then(&GrpcPeerCall::NoteStarted));
    if (link_->is_broken) context_.TryCancel();
  }

  void NoteStarted(bool /*ok*/) {
    writing_ = reading_ = false;
    Send();
    Read();
  }

  void Send() {
    if (writing_ || (!request_ && !has_last_) || !self_) return;
    writing_ = true;
    if (!request_) return stream_->WritesDone(Then(&GrpcPeerCall::NoteLastWritten));
    const grpc::ByteBuffer buffer = ToBuffer(*std::exchange(request_, std::nullopt));
    if (has_last_) return stream_->WriteLast(buffer, {}, Then(&GrpcPeerCall::NoteLastWritten));
    stream_->Write(buffer, Then(&GrpcPeerCall::NoteWritten));
  }

  void NoteLastWritten(bool /*ok*/) {}

  // After a failed write the call is over, and reading tells why.
  void NoteWritten(bool ok) {
    writing_ = !ok;
    if (ok && hooks_.on_written) hooks_.on_written();
    Send();
  }

  void Read() {
    if (!std::exchange(reading_, true)) stream_->Read(&incoming_, Then(&GrpcPeerCall::NoteRead));
  }

  void NoteRead(bool ok) {
    if (!ok) return stream_->Finish(&status_, Then(&GrpcPeerCall::NoteFinished));
    reading_ = false;
    if (hooks_.on_reply(ToString(incoming_)) || link_->is_broken) Read();
  }

  void NoteFinished(bool /*ok*/) {
    link_->calls.erase(this);
    self_ = nullptr;
    const grpc::StatusCode code = status_.error_code();
    const bool is_broken =
        code == grpc::CANCELLED ||
        (code == grpc::UNAVAILABLE && !context_.GetServerTrailingMetadata().contains(kOwnStatusTrailer));
    const Status status =
        is_broken ? Status{Code::kUnavailable, "the link to the server that had the session broke"}
                  : Status{static_cast<Code>(code), status_.error_message(), ReasonIn(context_)};
    std::exchange(hooks_, {}).on_end(status, is_broken);
  }

  const std::shared_ptr<EventLoop> loop_;
  const std::shared_ptr<PeerLink> link_;
  Hooks hooks_;
  std::shared_ptr<GrpcPeerCall> self_;  // Until its end, even while no operation is in flight.
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  std::optional<server::Message> request_;
  grpc::ByteBuffer incoming_;
  grpc::Status status_;
  bool has_last_ = false;
  // `writing_` and `reading_` are set until the call has started, and stay set after the last write or read.
  bool writing_ = true;
  bool reading_ = true;
};

struct PeerClient::Parts {
  // Null unless the link is up.
  std::shared_ptr<PeerLink> Find(ServerId server) {
    const std::lock_guard lock(mutex);
    const auto link = links.find(server);
    const bool is_up = link != links.end() && link->second->channel->GetState(true) == GRPC_CHANNEL_READY;
    return is_up ? link->second : nullptr;
  }

  void Break(std::shared_ptr<PeerLink> link) const {
    loop->Post([gone = std::move(link)] {
      gone->is_broken = true;
      for (GrpcPeerCall* call : gone->calls) call->Stop();
    });
  }

  std::shared_ptr<grpc::ChannelCredentials> credentials;
  std::shared_ptr<EventLoop> loop = std::make_shared<EventLoop>(std::make_unique<grpc::CompletionQueue>());
  std::mutex mutex;
  std::map<ServerId, std::shared_ptr<PeerLink>> links;
};

PeerClient::PeerClient(const access::Certificate& certificate) : parts_(std::make_unique<Parts>()) {
  parts_->credentials = grpc::SslCredentials({certificate.chain, certificate.key, certificate.chain});
  parts_->loop->Start();
}

PeerClient::~PeerClient() {
  SetAddresses({});
  parts_->loop->Stop();
}

void PeerClient::SetAddresses(const std::map<ServerId, std::string>& addresses) {
  const std::lock_guard lock(parts_->mutex);
  std::erase_if(parts_->links, [&](const auto& entry) {
    if (!addresses.contains(entry.first)) parts_->Break(entry.second);
    return !addresses.contains(entry.first);
  });
  for (const auto& [server, address] : addresses) {
    std::shared_ptr<PeerLink>& link = parts_->links[server];
    if (!link)
      link = std::make_shared<PeerLink>(
          grpc::CreateCustomChannel("dns:///" + address, parts_->credentials, Arguments()));
    std::ignore = link->channel->GetState(true);
  }
}

bool PeerClient::IsConnected(ServerId server) const { return parts_->Find(server) != nullptr; }

std::shared_ptr<PeerCall> PeerClient::Call(ServerId server, const std::string& method,
                                           const server::Identity& caller, PeerCall::Hooks hooks) {
  std::shared_ptr<PeerLink> link = parts_->Find(server);
  if (!link) return nullptr;
  const auto call = std::make_shared<GrpcPeerCall>(parts_->loop, std::move(link), std::move(hooks));
  call->Begin(method, access::ForwardIdentity(caller, server));
  return call;
}

}  // namespace carom::transport
