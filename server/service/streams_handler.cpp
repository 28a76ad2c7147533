#include "server/service/streams_handler.h"

#include <optional>
#include <tuple>
#include <utility>

#include "server/service/method.h"

namespace carom::server {
namespace {

void Subscribe(Session& session, Subscription subscription, const OutboxPtr& caller,
               std::optional<Roster::Newcomer> newcomer = std::nullopt) {
  LimitFor(caller->identity().role, subscription);
  Session::Request add = [caller, wanted = std::move(subscription), newcomer](Runner& runner) {
    if (newcomer) runner.Welcome(*newcomer);
    runner.state().broadcaster.Add(wanted, caller);
    runner.state().rest.Disturb();
  };
  // A welcome may change the session, so it waits for the end of a tick.
  session.Post(caller, std::move(add), newcomer ? Preemption::kNone : Preemption::kSuspend);
}

}  // namespace

std::shared_ptr<Uplink> StreamsHandler::Follow(const v1::FollowRequest& request, const OutboxPtr& caller) {
  const SessionPtr session = registry_.Find(request.session());
  Subscription subscription = ToSubscription(request);
  // Before the roster knows of the stream, so that its end cannot go unnoticed.
  session->WakeOnRoom(*caller);
  const Roster::Entrance entrance = session->roster().Admit(request.key(), caller, request.movable());
  if (request.movable() && entrance.inputs) merger_.Arm();
  auto uplink = std::make_shared<Uplink>(caller, entrance.inputs, entrance.seat, clock_);
  uplink->Receive(request);
  subscription.uplink = uplink;
  Subscribe(*session, std::move(subscription), caller, entrance.newcomer);
  return uplink;
}

void StreamsHandler::Watch(const v1::WatchRequest& request, const OutboxPtr& caller) {
  const SessionPtr session = registry_.Find(request.session());
  Subscription subscription = ToSubscription(request);
  session->WakeOnRoom(*caller);
  std::ignore = session->roster().Admit("", caller);
  Subscribe(*session, std::move(subscription), caller);
}

void StreamsHandler::FollowStream::Receive(const Request& request) {
  if (uplink_) return uplink_->Receive(request);
  uplink_ = handler_.Follow(request, caller_);
}

void StreamsHandler::FollowStream::End() {
  if (!uplink_) RefuseNoRequest();
  caller_->EndGrants();
}

}  // namespace carom::server
