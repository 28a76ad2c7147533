#include "server/transport/grpc/grpc_call.h"

#include <charconv>
#include <string>
#include <utility>

#include "server/transport/grpc/buffers.h"

namespace carom::transport {
namespace {

// Reads "ipv4:1.2.3.4:5" or "ipv6:%5B::1%5D:5", whose brackets some versions of gRPC do not escape.
access::RemoteEndpoint RemoteEndpointOf(const grpc::ServerContext& context) {
  const std::string uri = context.peer();
  const std::size_t first = uri.find(':') + 1;
  const std::size_t last = uri.rfind(':') + 1;
  std::string ip = uri.substr(first, last - first - 1);
  if (ip.starts_with("%5B")) ip.erase(0, 3);
  if (ip.starts_with('[')) ip.erase(0, 1);
  std::uint16_t port = 0;
  std::from_chars(uri.data() + last, uri.data() + uri.size(), port);
  return {ip.substr(0, ip.find_first_of("%]")), port};
}

std::string_view AuthorizationOf(const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return {};
  return {header->second.data(), header->second.size()};
}

}  // namespace

void GrpcCall::Accept(const CallSource& source) {
  const auto call = std::make_shared<GrpcCall>(source);
  EventLoop::Completion* done = EventLoop::Tag([call](bool) { call->End(); });
  call->context_.AsyncNotifyWhenDone(done);
  auto* queue = static_cast<grpc::ServerCompletionQueue*>(source.loop->queue());
  source.service.RequestCall(&call->context_, &call->stream_, queue, queue,
                             EventLoop::Tag([call, done](bool ok) {
                               if (!ok) {
                                 delete done;  // gRPC never returns this tag for a call that did not begin.
                                 return;
                               }
                               Accept(call->source_);
                               call->Begin();
                             }));
}

void GrpcCall::Begin() {
  if (ended_) return;
  const auto method = source_.methods.find(context_.method());
  if (method == source_.methods.end()) {
    // Or the connection would seem to send bytes and no calls.
    ++source_.context.authorizer.quotas().StateOf(RemoteEndpointOf(context_))->arrivals;
    finished_ = true;
    return stream_.Finish({grpc::StatusCode::UNIMPLEMENTED, ""},
                          EventLoop::Tag([self = shared_from_this()](bool) {}));
  }
  call_.emplace(source_.context, *method->second, AuthorizationOf(context_), RemoteEndpointOf(context_),
                ServerCall::Hooks{Later(&GrpcCall::Write), Later(&GrpcCall::Read)});
  SetAlarm();
  Read();
}

void GrpcCall::SetAlarm() {
  if (call_->alarm() == access::kNever) return;
  alarm_.emplace().Set(source_.loop->queue(), call_->alarm(),
                       EventLoop::Tag([weak_call = weak_from_this()](bool due) {
                         const std::shared_ptr<GrpcCall> call = weak_call.lock();
                         if (!due || !call || call->ended_) return;
                         call->call_->HandleAlarm() ? call->context_.TryCancel() : call->SetAlarm();
                       }));
}

void GrpcCall::Read() {
  if (finished_ || !call_->accepts_requests()) return;
  stream_.Read(&incoming_, EventLoop::Tag([self = shared_from_this()](bool ok) {
    if (self->finished_) return;
    if (!ok) return self->call_->EndRequests();
    const auto request = std::make_shared<grpc::ByteBuffer>();
    request->Swap(&self->incoming_);
    if (self->call_->Deliver(request->Length(), [request] { return ToString(*request); })) self->Read();
  }));
}

void GrpcCall::Write() {
  if (writing_ || finished_) return;
  const server::Outbox::Item item = call_->NextItem();
  if (const auto* status = std::get_if<Status>(&item)) {
    finished_ = true;
    if (status->code == Code::kUnavailable) context_.AddTrailingMetadata(kOwnStatusTrailer, "own");
    if (status->reason != StatusReason::kUnspecified && source_.context.authorizer.is_for_peers())
      context_.AddTrailingMetadata(kReasonTrailer, std::to_string(static_cast<int>(status->reason)));
    stream_.Finish(grpc::Status(static_cast<grpc::StatusCode>(status->code), status->message),
                   EventLoop::Tag([self = shared_from_this()](bool) {}));
  } else if (const auto* message = std::get_if<server::Message>(&item)) {
    writing_ = true;
    stream_.Write(ToBuffer(*message), EventLoop::Tag([self = shared_from_this()](bool ok) {
                    if (self->call_) self->call_->NoteWritten();
                    self->writing_ = !ok;  // After a failed write the call is dead, and End follows.
                    self->Write();
                  }));
  }
}

// The call is over, whether it was finished, cancelled or cut off.
void GrpcCall::End() {
  finished_ = true;
  ended_ = true;
  call_.reset();
}

std::function<void()> GrpcCall::Later(void (GrpcCall::*step)()) {
  return [step, loop = source_.loop, weak_call = weak_from_this()] {
    loop->Post([step, weak_call] {
      if (const std::shared_ptr<GrpcCall> call = weak_call.lock()) (*call.*step)();
    });
  };
}

}  // namespace carom::transport
