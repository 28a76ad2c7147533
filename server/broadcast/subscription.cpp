#include "server/broadcast/subscription.h"

#include <algorithm>

#include "server/core/physics/model/limits.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate.h"
#include "server/core/validation/validate_game.h"

namespace carom::server {
namespace {

constexpr double kDefaultPlainRate = 10;

void CheckView(const v1::View& view, const Checker& checker) {
  checker.Entries("groups", view.groups_size(), physics::kMaxGroups);
  for (const std::string& group : view.groups()) checker.Name("groups", group);
  CheckRegion(view.region(), physics::kMaxCoordinate, checker.In("region"));
}

Subscription CheckedSubscription(const auto& request) {
  ValidateFrameRate(request.max_rate());
  ValidateEventFilter(request.events(), Checker("events"));
  CheckView(request.view(), Checker("view"));
  Subscription subscription{.max_rate = request.max_rate(), .max_events = kMaxEventsPerFrame};
  if (request.has_events()) subscription.events = request.events();
  const v1::View& view = request.view();
  if (!view.groups().empty() || !view.region().min().empty() || !view.region().max().empty()) {
    subscription.view = view;
  }
  return subscription;
}

}  // namespace

Subscription ToSubscription(const v1::FollowRequest& request) {
  Subscription subscription = CheckedSubscription(request);
  Checker().Count("max_events", request.max_events(), 0, kMaxEventsPerFrame);
  if (request.max_events() != 0) subscription.max_events = request.max_events();
  subscription.quiet_at_rest = request.quiet_at_rest();
  if (request.has_resume()) subscription.resume = request.resume();
  return subscription;
}

Subscription ToSubscription(const v1::WatchRequest& request) {
  Subscription subscription = CheckedSubscription(request);
  subscription.plain = true;
  if (request.max_rate() == 0) subscription.max_rate = kDefaultPlainRate;
  return subscription;
}

void LimitFor(Role role, Subscription& subscription) {
  if (role == Role::kAdmin) return;
  subscription.max_events = std::min<std::size_t>(subscription.max_events, kMaxGuestEventsPerFrame);
  if (subscription.plain) subscription.max_rate = std::min(subscription.max_rate, kMaxGuestPlainRate);
}

}  // namespace carom::server
