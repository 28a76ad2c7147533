#include "server/cluster/routed_call.h"

#include <algorithm>
#include <mutex>
#include <tuple>
#include <utility>

#include "server/core/base/assert.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/serialization.h"

namespace carom::cluster {
namespace {

using server::OutboxPtr;
using server::Resend;
using server::Route;
using store::Directory;

// Replies that wait here for a slow client. Beyond that, the session's server waits.
constexpr std::size_t kMaxQueuedReplies = 2;

// Empty if the request has no such field.
std::string TextOf(const google::protobuf::Message& request, const char* name) {
  const google::protobuf::FieldDescriptor* field = request.GetDescriptor()->FindFieldByName(name);
  return field == nullptr ? "" : request.GetReflection()->GetString(request, field);
}

class RoutedCall : public server::Receiver, public std::enable_shared_from_this<RoutedCall> {
 public:
  RoutedCall(const RoutingContext& context, const server::Method& method, Sender sender,
             server::CallPermitPtr permit, OutboxPtr caller)
      : context_(context),
        method_(method),
        route_(method.routing.route),
        resend_(method.routing.resend),
        sender_(sender),
        permit_(std::move(permit)),
        caller_(std::move(caller)),
        reservation_(context.memory.transit) {}

  bool Receive(std::string_view bytes) override {
    if (local_) return local_->Receive(bytes);
    if (!peer_call_) return Begin(bytes);
    // A call's token is this server's to check, and so is a fresh one.
    if (!method_.rule.token_field.empty()) std::ignore = Checked(bytes);
    peer_call_->Write(server::Message(std::string(bytes)), false);
    return false;
  }

  void End() override { peer_call_ && !local_ ? peer_call_->EndRequests() : OpenLocal().End(); }

 private:
  [[nodiscard]] std::unique_ptr<google::protobuf::Message> Checked(std::string_view bytes) {
    std::unique_ptr<google::protobuf::Message> request(method_.handler.request->New());
    Parse(bytes, *request);
    permit_->CheckRequest(*request);
    return request;
  }

  bool Begin(std::string_view bytes) {
    const std::unique_ptr<google::protobuf::Message> request = Checked(bytes);
    reservation_.Reserve(bytes.size(), "the request");
    first_.emplace(std::string(bytes));
    ReadRoutingFields(*request);
    if (sender_ == Sender::kPeer) {
      if (!MayServePeer()) server::RefuseAsMoved();
    } else if (route_ == Route::kWatch) {
      context_.lister.WatchSessions(static_cast<const v1::WatchSessionsRequest&>(*request), caller_);
      return false;
    } else if (route_ == Route::kList) {
      context_.lister.ListSessions(static_cast<const v1::ListSessionsRequest&>(*request), caller_);
      return false;
    } else if (route_ != Route::kMesh && (route_ == Route::kFork || creates_ || !HoldsAll())) {
      RetryingTask::Start(context_.dispatch_pool, caller_,
                          std::bind_front(&RoutedCall::Dispatch, shared_from_this()));
      return false;
    }
    return Serve();
  }

  void ReadRoutingFields(const google::protobuf::Message& request) {
    if (const auto* many = dynamic_cast<const v1::StepManyRequest*>(&request)) {
      // A request with too many sessions is refused wherever it is served.
      if (std::cmp_less_equal(many->sessions_size(), kMaxSessions))
        names_.assign(many->sessions().begin(), many->sessions().end());
    } else {
      names_ = {TextOf(request, "session")};
    }
    if (route_ == Route::kFork) names_.push_back(TextOf(request, "source"));
    const auto* match = dynamic_cast<const v1::JoinOrCreateRequest*>(&request);
    creates_ = route_ == Route::kCreate || (match != nullptr && match->has_scene());
    may_resend_ = resend_ == Resend::kAlways ||
                  (resend_ == Resend::kWithRequestId && !TextOf(request, "request_id").empty());
    if (sender_ == Sender::kClient || route_ != Route::kMesh) hashes_ = ResourcesIn(request);
  }

  [[nodiscard]] bool HoldsAll() const {
    return context_.membership.is_serving() &&
           std::ranges::all_of(names_, [&](const std::string& name) { return context_.names.Holds(name); });
  }

  [[nodiscard]] bool MayServePeer() const {
    if (route_ == Route::kMesh) return true;
    if (!context_.membership.is_serving()) return false;
    if (route_ == Route::kFork) return context_.names.Holds(names_[1]) || context_.registry.Has(names_[0]);
    if (!creates_ && (route_ == Route::kHolder || route_ == Route::kMatch)) return HoldsAll();
    return context_.names.is_settled();
  }

  // A call that reserves a name goes over the link even to this server, so that it can be sent anew if
  // another has just taken that name.
  void Dispatch(RetryingTask& task) {
    const std::lock_guard lock(dispatching_);
    // A call is forwarded once at most, and sent again only while its client has heard nothing.
    CAROM_ASSERT(sender_ == Sender::kClient && first_ && !has_replied_);
    const bool may_use_cache = route_ == Route::kHolder && resend_ != Resend::kNever;
    std::vector<MemberId> holders =
        may_use_cache ? std::vector{context_.peers.LocateCached(names_[0])} : context_.peers.Locate(names_);
    std::erase(holders, Directory::kFree);
    if (holders.empty() && creates_) return Forward(context_.peers.ChooseLeastLoaded(), task);
    if (route_ == Route::kMany && std::ranges::adjacent_find(holders, std::not_equal_to()) != holders.end())
      return context_.splitter.StepMany(Parsed<v1::StepManyRequest>(), caller_);
    if (!holders.empty()) return Forward(holders.front(), task);
    // The local handler has the right words for a session that does not exist.
    if (!context_.membership.is_serving()) RetryAsMoved();
    if (Serve()) resume_reading();
  }

  void Forward(MemberId server, RetryingTask& task) try {
    CAROM_ASSERT(server > 0);
    const auto self = shared_from_this();
    const bool is_stream = resend_ == Resend::kNever;
    const std::shared_ptr<transport::PeerCall> call =
        context_.peers.Call(server, method_.path, caller_->identity(),
                            {std::bind_front(&RoutedCall::RelayReply, self),
                             std::bind_front(&RoutedCall::NoteEnd, self, task.shared_from_this()),
                             is_stream ? resume_reading : nullptr});
    if (is_stream) peer_call_ = call;
    const auto on_room = [weak_call = std::weak_ptr(call), &caller = *caller_] {
      if (const auto open = weak_call.lock()) caller.is_open() ? open->ResumeReading() : open->Cancel();
    };
    caller_->OnRoom(on_room);
    if (server != context_.membership.id()) context_.forwarded_calls.Increment();
    call->Write(*first_, !is_stream);
    if (!caller_->is_open()) call->Cancel();
  } catch (const RetryableError&) {
    for (const std::string& name : names_) context_.peers.Forget(name);
    throw;
  }

  bool RelayReply(std::string reply) {
    has_replied_ = true;
    const auto reservation = std::make_shared<MemoryReservation>(context_.memory.transit);
    reservation->SetUsed(reply.size());
    caller_->Send(
        {1, [reservation, message = server::Message(std::move(reply))](std::size_t) { return message; }});
    return !caller_->is_open() || caller_->HasRoom(kMaxQueuedReplies);
  }

  void NoteEnd(const std::shared_ptr<RetryingTask>& task, const Status& status, bool is_broken) {
    const PeerResult answer{status, is_broken};
    if (answer.was_not_served() || answer.was_interrupted()) {
      for (const std::string& name : names_) context_.peers.Forget(name);
    }
    if (has_replied_ || resend_ == Resend::kNever) return caller_->Close(status);
    if (answer.was_interrupted() && may_resend_) uncertain_status_ = status;
    // Once an attempt may have had its effect, the caller must not hear that nothing was done.
    if (answer.was_not_served() || (answer.was_interrupted() && may_resend_))
      return task->Retry(uncertain_status_.value_or(status));
    caller_->Close(status);
  }

  // Returns whether it is ready for another request.
  bool Serve() {
    MeshLibrary& library = context_.memory.meshes;
    std::erase_if(hashes_, [&](const ResourceName& name) {
      return meshes_.emplace_back(library.Find(name.hash)) != nullptr;
    });
    if (hashes_.empty()) return ServeNow();
    RetryingTask::Start(context_.fetch_pool, caller_, [self = shared_from_this()](RetryingTask&) {
      // The handler refuses the request at the first mesh that is missing.
      for (const ResourceName& name : self->hashes_) {
        if (!self->meshes_.emplace_back(self->context_.fetcher.Fetch(name))) break;
      }
      self->context_.loaders.Post([self] { self->caller_->Guard([&] { self->ServeNow(); }); });
    });
    return false;
  }

  bool ServeNow() {
    if (route_ == Route::kMatch) {
      context_.matchmaker.JoinOrCreate(Parsed<v1::JoinOrCreateRequest>(), caller_);
      return false;
    }
    const server::Message request = *std::exchange(first_, std::nullopt);
    reservation_.SetUsed(0);
    return OpenLocal().Receive(*request.pieces().front());
  }

  server::Receiver& OpenLocal() {
    if (!local_) {
      local_ = method_.handler.open(permit_, caller_);
      local_->resume_reading = resume_reading;
    }
    return *local_;
  }

  template <typename Request>
  [[nodiscard]] Request Parsed() const {
    return Parse<Request>(*first_->pieces().front());
  }

  const RoutingContext& context_;
  const server::Method& method_;
  const Route route_;
  const Resend resend_;
  const Sender sender_;
  const server::CallPermitPtr permit_;
  const OutboxPtr caller_;

  // From the first request.
  MemoryReservation reservation_;
  std::optional<server::Message> first_;
  std::vector<std::string> names_;
  std::vector<ResourceName> hashes_;
  std::vector<ResourcePtr> meshes_;
  bool creates_ = false;
  bool may_resend_ = false;

  std::mutex dispatching_;  // A peer call may fail, and the next attempt begin, before the last has returned.
  // The later requests go to `local_`, or else to `peer_call_`.
  std::shared_ptr<server::Receiver> local_;
  std::shared_ptr<transport::PeerCall> peer_call_;
  bool has_replied_ = false;
  std::optional<Status> uncertain_status_;
};

}  // namespace

server::Method Routed(const RoutingContext& context, const server::Method& method, Sender sender) {
  server::Method routed = method;
  if (method.routing.route == Route::kLocal) return routed;
  CAROM_ASSERT(method.handler.request != nullptr &&
               (sender == Sender::kPeer || method.routing.route != Route::kPeer));
  routed.handler.open = [&context, &method, sender](const server::CallPermitPtr& permit,
                                                    const OutboxPtr& caller) {
    return std::make_shared<RoutedCall>(context, method, sender, permit, caller);
  };
  return routed;
}

}  // namespace carom::cluster
