#include "server/rpc/call.h"

#include <charconv>
#include <string>
#include <utility>
#include <vector>

#include "server/session/host.h"
#include "server/session/log.h"

namespace carom::rpc {
namespace {

using session::Code;
using session::SharedBytes;

// Reading a larger message would hold up the loop's other calls, so a loader does it.
constexpr std::size_t kMaxInlineBytes = std::size_t{32} << 10;
// How long a call whose time is up may take to read what it has been sent.
constexpr std::chrono::seconds kLastWordsTime{5};

// Reads "ipv4:1.2.3.4:5" or "ipv6:%5B::1%5D:5", whose brackets some versions of gRPC do not escape.
access::Peer PeerOf(const grpc::ServerContext& context) {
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

std::string ToString(const grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  if (!buffer.Dump(&slices).ok())
    throw session::Refusal(Code::kInvalidArgument, "the request cannot be read");
  std::string bytes;
  bytes.reserve(buffer.Length());
  for (const grpc::Slice& slice : slices)
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  return bytes;
}

// The slices share the pieces, and copy nothing.
grpc::ByteBuffer ToBuffer(const session::Message& message) {
  std::vector<grpc::Slice> slices;
  for (const SharedBytes& piece : message.pieces()) {
    const auto release = [](void* owner) { delete static_cast<SharedBytes*>(owner); };
    slices.emplace_back(const_cast<char*>(piece->data()), piece->size(), release, new SharedBytes(piece));
  }
  return {slices.data(), slices.size()};
}

}  // namespace

void Call::Accept(const Entrance& entrance) {
  const auto call = std::make_shared<Call>(entrance);
  EventLoop::Completion* done = EventLoop::Tag([call](bool) { call->End(); });
  call->context_.AsyncNotifyWhenDone(done);
  entrance.request(&call->context_, &call->stream_, EventLoop::Tag([call, done](bool ok) {
    if (!ok) {
      delete done;  // gRPC never returns this tag for a call that did not begin.
      return;
    }
    Accept(call->entrance_);
    call->Begin();
  }));
}

Call::Call(const Entrance& entrance) : entrance_(entrance), outgoing_(entrance.host.resources().transit) {}

void Call::Begin() {
  entrance_.host.resources().metrics.open_calls.Increment();
  if (ended_) return;
  try {
    pass_ = entrance_.gate.Admit(entrance_.method.path, AuthorizationOf(context_), PeerOf(context_));
  } catch (const std::exception& error) {
    return Finish(session::StatusOf(error));
  }
  outbox_ = std::make_shared<session::Outbox>(pass_->identity());
  outbox_->OnReady(Later(&Call::Write));
  receiver_ = entrance_.method.open(entrance_.host, pass_, outbox_);
  At(pass_->NextTimeCheck(), &Call::CheckTime);
  if (!receiver_) return;
  receiver_->read_on = Later(&Call::Read);
  Read();
}

void Call::CheckTime() {
  try {
    pass_->CheckTime();
    At(pass_->NextTimeCheck(), &Call::CheckTime);
  } catch (const session::Refusal& refusal) {
    outbox_->Close(session::StatusOf(refusal));
    At(std::chrono::system_clock::now() + kLastWordsTime, &Call::CutOff);
  }
}

void Call::At(access::WallTime time, void (Call::*step)()) {
  if (time == access::kNever) return;
  alarm_.emplace().Set(entrance_.loop->queue(), time,
                       EventLoop::Tag([step, weak_call = weak_from_this()](bool due) {
                         const std::shared_ptr<Call> call = weak_call.lock();
                         if (due && call && !call->ended_) (*call.*step)();
                       }));
}

void Call::Read() {
  if (finished_) return;
  stream_.Read(&incoming_, EventLoop::Tag([self = shared_from_this()](bool ok) {
    if (self->finished_ || !self->outbox_->is_open()) return;
    self->outbox_->Guard([&] { ok ? self->Deliver() : self->receiver_->End(); });
  }));
}

void Call::Deliver() {
  pass_->CheckArrival(incoming_.Length());
  if (incoming_.Length() <= kMaxInlineBytes) {
    if (receiver_->Receive(ToString(incoming_))) Read();
    return;
  }
  session::Resources& resources = entrance_.host.resources();
  const auto lease = std::make_shared<session::Lease>(resources.transit, incoming_.Length(), "the request");
  resources.loaders.Post([lease, buffer = incoming_, outbox = outbox_, receiver = receiver_] {
    outbox->Guard([&] {
      if (outbox->is_open() && receiver->Receive(ToString(buffer))) receiver->read_on();
    });
  });
  incoming_.Clear();
}

void Call::Write() {
  if (writing_ || finished_) return;
  session::Outbox::Item item;
  try {
    item = outbox_->Take();
  } catch (const std::exception& error) {
    item = session::StatusOf(error);
  }
  if (const auto* status = std::get_if<session::Status>(&item)) return Finish(*status);
  const auto* message = std::get_if<session::Message>(&item);
  if (message == nullptr) return;

  const grpc::ByteBuffer buffer = ToBuffer(*message);
  entrance_.host.resources().metrics.sent_bytes.Increment(static_cast<double>(buffer.Length()));
  outgoing_.Settle(message->own_size());
  pass_->NoteSent();
  writing_ = true;
  stream_.Write(buffer, EventLoop::Tag([self = shared_from_this()](bool ok) {
                  self->outgoing_.Settle(0);
                  self->writing_ = !ok;  // After a failed write the call is dead, and End follows.
                  self->Write();
                }));
}

void Call::Finish(const session::Status& status) {
  finished_ = true;
  code_ = status.code;
  if (!status.ok()) {
    session::Log(session::Level::kDebug, "call failed",
                 {{"method", entrance_.method.name}, {"code", NameOf(code_)}, {"error", status.message}});
  }
  stream_.Finish(grpc::Status(static_cast<grpc::StatusCode>(status.code), status.message),
                 EventLoop::Tag([self = shared_from_this()](bool) {}));
}

// The call is over, whether it was finished, cancelled or cut off.
void Call::End() {
  finished_ = true;
  ended_ = true;
  if (outbox_) outbox_->Cancel();
  receiver_.reset();
  pass_.reset();
  session::Metrics& metrics = entrance_.host.resources().metrics;
  metrics.open_calls.Decrement();
  metrics.calls.Add({{"method", entrance_.method.name}, {"code", std::string(NameOf(code_))}}).Increment();
}

std::function<void()> Call::Later(void (Call::*step)()) {
  return [step, loop = entrance_.loop, weak_call = weak_from_this()] {
    loop->Post([step, weak_call] {
      if (const std::shared_ptr<Call> call = weak_call.lock()) (*call.*step)();
    });
  };
}

}  // namespace carom::rpc
