#include "server/transport/web/web_socket_mux.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/system_timer.hpp>
#include <deque>
#include <map>
#include <utility>

#include "carom/v1/socket.pb.h"
#include "proto/limits.h"
#include "server/core/validation/serialization.h"
#include "server/transport/server_call.h"

namespace carom::transport::web {
namespace {

using boost::system::error_code;
using server::Message;
using CallId = std::uint32_t;

// Room for a guest's largest request and a token, so that an anonymous connection cannot make the server hold
// more.
constexpr std::size_t kSmallEnvelopeBytes = std::size_t{64} << 10;
constexpr std::size_t kLargeEnvelopeBytes = kMaxRequestBytes + kSmallEnvelopeBytes;
// The limit includes the calls that have ended, but whose status the client has yet to read.
constexpr std::size_t kMaxCalls = 256;
// While this much waits for calls that are not ready, the socket is not read.
constexpr std::size_t kMaxWaitingBytes = std::size_t{256} << 10;
constexpr std::size_t kWaitingRequestOverheadBytes = 64;
// A socket is closed if no call on it has been admitted by then, or if it has had none open for so long.
constexpr std::chrono::seconds kAnonymousTimeout{10};
constexpr std::chrono::minutes kIdleTime{2};

Message Enveloped(CallId call, const server::Outbox::Item& item) {
  v1::ServerEnvelope envelope;
  envelope.set_call(call);
  if (const auto* reply = std::get_if<Message>(&item))
    return reply->Within(envelope, v1::ServerEnvelope::kMessageFieldNumber);
  const auto& status = std::get<Status>(item);
  envelope.mutable_status()->set_code(static_cast<std::uint32_t>(status.code));
  envelope.mutable_status()->set_message(status.message);
  return Message(envelope);
}

// Lives for as long as one of its operations is under way.
class WebSocketMux : public std::enable_shared_from_this<WebSocketMux> {
 public:
  WebSocketMux(Site& site, const access::RemoteEndpoint& remote, std::unique_ptr<WebSocket> socket)
      : site_(site), remote_(remote), socket_(std::move(socket)), idle_timer_(site.context) {}

  void Begin(std::shared_ptr<access::ConnectionState> state, const Request& request) {
    // One remote endpoint can have two connections by using two of this machine's addresses.
    if (!site_.sockets.try_emplace(remote_, [self = shared_from_this()] { self->Abort(); }).second) return;
    access::QuotaTracker& quotas = site_.calls.authorizer.quotas();
    quotas.Connected(remote_, std::move(state));
    CloseAfter(kAnonymousTimeout);
    socket_->Accept(request, [self = shared_from_this()](bool ok) { ok ? self->Read() : self->Abort(); });
    while (const auto surplus = quotas.SurplusAnonymous(access::Protocol::kHttp)) {
      const std::function<void()> abort_socket = site_.sockets.at(*surplus);
      abort_socket();
    }
  }

 private:
  struct Call {
    explicit Call(boost::asio::io_context& context) : alarm(context) {}

    std::optional<ServerCall> server_call;  // Empty if there is no such method.
    boost::asio::system_timer alarm;
    std::deque<std::string> requests;
    bool is_ready = true;
    bool has_last_request = false;
    bool is_queued = false;  // The call is in `writers_`.
  };

  void Read() {
    if (closed_ || reading_ || waiting_bytes_ > kMaxWaitingBytes) return;
    reading_ = true;
    socket_->Read(has_admin_ ? kLargeEnvelopeBytes : kSmallEnvelopeBytes,
                  [self = shared_from_this()](bool ok) {
                    self->reading_ = false;
                    if (self->closed_) return;
                    if (!ok) return self->Abort();
                    const std::optional<std::string_view> message = self->socket_->message();
                    message ? self->Receive(*message) : self->CloseWithError("messages must be binary");
                    self->Read();
                  });
  }

  void Receive(std::string_view bytes) {
    v1::ClientEnvelope envelope;
    try {
      Parse(bytes, envelope);
    } catch (const StatusError&) {
      return CloseWithError("the message is not a carom.v1.ClientEnvelope that this server knows");
    }
    const CallId id = envelope.call();
    if (!envelope.method().empty()) {
      if (id <= last_id_) return CloseWithError("a new call needs a higher number than the one before");
      if (calls_.size() == kMaxCalls)
        return CloseWithError(fmt::format("a socket may have {} open calls", kMaxCalls));
      Open(last_id_ = id, envelope);
    } else if (id > last_id_) {
      return CloseWithError("a call's first envelope needs a method");
    }
    const auto found = calls_.find(id);
    if (found == calls_.end()) return;
    Call& call = found->second;
    if (envelope.has_message() && !call.has_last_request) {
      waiting_bytes_ += WeightOf(call.requests.emplace_back(std::move(*envelope.mutable_message())));
    }
    call.has_last_request |= envelope.end();
    Deliver(call);
    if (envelope.cancel()) End(id);
  }

  void Open(CallId id, const v1::ClientEnvelope& envelope) {
    Call& call = calls_.try_emplace(id, site_.context).first->second;
    const auto method = std::ranges::find(site_.methods, envelope.method(), &server::Method::path);
    if (method == site_.methods.end()) return QueueWriter(id);
    call.server_call.emplace(
        site_.calls, *method, envelope.authorization(), remote_,
        ServerCall::Hooks{Later(&WebSocketMux::QueueWriter, id), Later(&WebSocketMux::ResumeReading, id)});
    const server::Identity* identity = call.server_call->identity();
    // At once, since the request that follows may be too large for this socket, and close it.
    if (identity == nullptr) return QueueWriter(id);
    has_admin_ |= identity->role == server::Role::kAdmin;
    is_admitted_ = true;
    idle_timer_.cancel();
    SetAlarm(id, call);
  }

  void Deliver(Call& call) {
    const auto accepts_requests = [&] { return call.server_call && call.server_call->accepts_requests(); };
    while (!call.requests.empty() && (call.is_ready || !accepts_requests())) {
      const auto request = std::make_shared<std::string>(std::move(call.requests.front()));
      call.requests.pop_front();
      waiting_bytes_ -= WeightOf(*request);
      if (!accepts_requests()) continue;
      call.is_ready = call.server_call->Deliver(request->size(), [request] { return std::move(*request); });
    }
    if (call.has_last_request && accepts_requests() && std::exchange(call.is_ready, false))
      call.server_call->EndRequests();
  }

  void ResumeReading(CallId id) {
    const auto found = calls_.find(id);
    if (found == calls_.end()) return;
    found->second.is_ready = true;
    Deliver(found->second);
    Read();
  }

  // Calls take turns of one message, so a mesh does not hold the live stream up.
  void QueueWriter(CallId id) {
    const auto found = calls_.find(id);
    if (found != calls_.end() && !std::exchange(found->second.is_queued, true)) writers_.push_back(id);
    Write();
  }

  void Write() {
    while (!closed_ && !writing_ && !writers_.empty()) {
      const CallId id = writers_.front();
      writers_.pop_front();
      Call& call = calls_.at(id);
      call.is_queued = false;
      const server::Outbox::Item item = call.server_call
                                            ? call.server_call->NextItem()
                                            : Status{Code::kUnimplemented, "the server has no such method"};
      if (std::holds_alternative<std::monostate>(item)) continue;
      writing_ = true;
      socket_->Write(Enveloped(id, item),
                     std::bind_front(&WebSocketMux::NoteWritten, shared_from_this(), id));
      if (std::holds_alternative<Status>(item)) End(id);
    }
  }

  void NoteWritten(CallId id, bool ok) {
    writing_ = false;
    if (!ok) return Abort();
    if (const auto found = calls_.find(id); found != calls_.end()) found->second.server_call->NoteWritten();
    QueueWriter(id);
  }

  void SetAlarm(CallId id, Call& call) {
    if (call.server_call->alarm() == access::kNever) return;
    call.alarm.expires_at(call.server_call->alarm());
    call.alarm.async_wait([self = shared_from_this(), id](error_code error) {
      const auto found = self->calls_.find(id);
      if (error || found == self->calls_.end()) return;
      // The call's status is stuck behind what the client does not read, and so is everything else.
      found->second.server_call->HandleAlarm() ? self->Abort() : self->SetAlarm(id, found->second);
    });
  }

  void End(CallId id) {
    const auto call = calls_.extract(id);
    if (call.empty()) return;
    for (const std::string& request : call.mapped().requests) waiting_bytes_ -= WeightOf(request);
    std::erase(writers_, id);
    if (calls_.empty() && is_admitted_) CloseAfter(kIdleTime);
    if (!call.mapped().requests.empty())
      boost::asio::post(site_.context, std::bind_front(&WebSocketMux::Read, shared_from_this()));
  }

  void CloseAfter(std::chrono::seconds time) {
    idle_timer_.expires_after(time);
    idle_timer_.async_wait([self = shared_from_this()](error_code error) {
      if (!error && (self->calls_.empty() || !self->is_admitted_)) self->Abort();
    });
  }

  void CloseWithError(std::string_view reason) {
    closed_ = true;
    calls_.clear();
    CloseAfter(kAnonymousTimeout);
    socket_->CloseWithError(reason, [self = shared_from_this()](bool) { self->Abort(); });
  }

  void Abort() {
    if (std::exchange(aborted_, true)) return;
    const auto self = shared_from_this();
    closed_ = true;
    calls_.clear();
    idle_timer_.cancel();
    socket_->Abort();
    site_.calls.authorizer.quotas().Disconnected(remote_);
    site_.sockets.erase(remote_);
  }

  // Returns a function that any thread may call to have the port's thread run `step`, if the socket still
  // exists.
  std::function<void()> Later(void (WebSocketMux::*step)(CallId), CallId id) {
    return [step, id, weak_site = site_.weak_from_this(), weak = weak_from_this()] {
      const std::shared_ptr<Site> site = weak_site.lock();
      if (!site) return;
      boost::asio::post(site->context, [step, id, weak] {
        if (const std::shared_ptr<WebSocketMux> self = weak.lock()) (*self.*step)(id);
      });
    };
  }

  static std::size_t WeightOf(const std::string& request) {
    return request.size() + kWaitingRequestOverheadBytes;
  }

  Site& site_;
  const access::RemoteEndpoint remote_;
  const std::unique_ptr<WebSocket> socket_;
  boost::asio::steady_timer idle_timer_;
  std::map<CallId, Call> calls_;
  std::deque<CallId> writers_;
  CallId last_id_ = 0;
  std::size_t waiting_bytes_ = 0;
  bool is_admitted_ = false;  // The authorizer has admitted a call.
  bool has_admin_ = false;
  bool reading_ = false;
  bool writing_ = false;
  bool closed_ = false;
  bool aborted_ = false;
};

}  // namespace

void ServeCalls(Site& site, const access::RemoteEndpoint& remote,
                std::shared_ptr<access::ConnectionState> state, std::unique_ptr<WebSocket> socket,
                const Request& request) {
  std::make_shared<WebSocketMux>(site, remote, std::move(socket))->Begin(std::move(state), request);
}

}  // namespace carom::transport::web
