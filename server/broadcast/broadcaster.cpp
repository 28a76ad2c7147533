#include "server/broadcast/broadcaster.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "proto/limits.h"
#include "server/core/validation/limits.h"
#include "server/runtime/random.h"

namespace carom::server {
namespace {

constexpr std::chrono::seconds kInfoInterval{1};
// It leaves time for the session to wake, and for a viewer's rate.
constexpr Seconds kRestingFrameInterval{kRestingFrameSeconds - 1.5};
// For viewers that wait for a loader, when no tick comes sooner.
constexpr std::chrono::milliseconds kRetryInterval{2};
// Frames a second. A player who predicts computes every tick anyway, so more would only cost bytes.
constexpr double kMaxPredictingRate = 60;

bool SameClock(const v1::SessionInfo& a, const v1::SessionInfo& b) {
  return a.paused() == b.paused() && a.waiting() == b.waiting() && a.resting() == b.resting() &&
         a.time_scale() == b.time_scale() && a.overloaded() == b.overloaded() && a.stalled() == b.stalled() &&
         a.stop_reason() == b.stop_reason();
}

bool SameLobby(const v1::SessionInfo& a, const v1::SessionInfo& b) {
  return a.is_game() == b.is_game() && a.locked() == b.locked() && a.takes_ready() == b.takes_ready() &&
         a.players_needed() == b.players_needed();
}

bool SameShortfalls(const v1::SessionInfo& a, const v1::SessionInfo& b) {
  return std::ranges::equal(a.shortfalls(), b.shortfalls(), {}, &v1::Shortfall::kind, &v1::Shortfall::kind);
}

}  // namespace

Broadcaster::Broadcaster(Simulation& simulation, const Pacer& pacer, MemoryBudget& budget,
                         Executors& executors, Metrics& metrics)
    : simulation_(simulation),
      pacer_(pacer),
      budget_(budget),
      clock_(*executors.clock),
      metrics_(metrics),
      grid_offset_(static_cast<std::uint32_t>(RandomNumber())),
      views_(budget),
      roster_(std::make_shared<const std::string>()),
      packets_(simulation, budget, executors),
      exact_(simulation, budget),
      deferred_live_(executors.loaders),
      deferred_plain_(executors.loaders) {}

void Broadcaster::Add(const Subscription& subscription, OutboxPtr outbox) {
  std::shared_ptr<NamedView> view = subscription.view ? ViewFor(subscription, outbox->identity()) : nullptr;
  std::optional<ViewerEvents> events = subscription.resume ? Resume(*subscription.resume) : std::nullopt;
  const bool gap = subscription.resume && !events;
  if (events) {
    events->feed().set_capacity(subscription.max_events);
    events->Rewind(*subscription.resume);
  } else {
    events.emplace(subscription.events, subscription.max_events, !subscription.plain, budget_);
  }
  events->feed().set_hides_texts(outbox->identity().role != Role::kAdmin);
  viewers_.push_back({std::move(outbox), subscription.plain, subscription.quiet_at_rest,
                      subscription.max_rate, *std::move(events), gap, std::move(view), subscription.uplink});
}

std::shared_ptr<NamedView> Broadcaster::ViewFor(const Subscription& subscription, const Identity& caller) {
  // A plain stream is filtered as it is sent, which costs the session nothing.
  if (subscription.plain) return std::make_shared<NamedView>(*subscription.view, budget_);
  Prune();
  std::shared_ptr<NamedView> view = views_.Find(*subscription.view, simulation_.world().particle_count());
  if (caller.role == Role::kAdmin) return view;
  std::set<const NamedView*> held{view.get()};
  for (const Viewer& other : viewers_) {
    if (other.view && !other.plain && other.outbox->identity().client == caller.client)
      held.insert(other.view.get());
  }
  if (held.size() <= kMaxViewsOfGuest) return view;
  Checker().Refuse("view", fmt::format("this client has its limit of {} different views", kMaxViewsOfGuest),
                   Code::kResourceExhausted);
}

// The old stream may look alive still, since a dead link takes a while to notice.
std::optional<ViewerEvents> Broadcaster::Resume(const v1::EventCursor& cursor) {
  const auto old =
      std::ranges::find_if(viewers_, [&](const Viewer& viewer) { return viewer.events.Knows(cursor); });
  if (old == viewers_.end()) return parked_.Claim(cursor);
  old->outbox->Close({Code::kAborted, "another stream has taken these events over"});
  ViewerEvents events = std::move(old->events);
  viewers_.erase(old);
  return events;
}

void Broadcaster::Prune() {
  parked_.Expire(clock_.Now());
  const auto gone =
      std::ranges::partition(viewers_, [](const Viewer& viewer) { return viewer.outbox->is_open(); });
  for (Viewer& viewer : gone) {
    if (!viewer.events.is_resumable()) continue;
    parked_.Park(std::move(viewer.events), viewer.outbox->identity(), viewer.uplink->inputs() != nullptr,
                 After(clock_.Now(), simulation_.game().grace()));
  }
  viewers_.erase(gone.begin(), gone.end());
  if (std::ranges::all_of(viewers_, &Viewer::plain)) packets_.Stop();
  exact_.Prune();
}

bool Broadcaster::AllowsRest() const { return std::ranges::all_of(viewers_, &Viewer::quiet_at_rest); }

void Broadcaster::CloseAll(const Status& status) {
  for (const Viewer& viewer : viewers_) viewer.outbox->Close(status);
  Prune();
}

void Broadcaster::ForEachFeed(const auto& visit) {
  for (Viewer& viewer : viewers_) {
    if (viewer.events.feed().has_filter()) viewer.outbox->Guard([&] { visit(viewer.events); });
  }
  parked_.ForEach(visit);
}

void Broadcaster::RequestEvents(std::vector<physics::EventFilter>& wanted) {
  ForEachFeed([&](ViewerEvents& events) { events.feed().Request(simulation_, wanted); });
}

void Broadcaster::GatherEvents() {
  const physics::World& world = simulation_.world();
  if (world.events().list.empty()) return;
  const LongWork long_work(viewers_.size() * world.events().list.size());
  ForEachFeed([&](ViewerEvents& events) { events.feed().Gather(world); });
}

void Broadcaster::OnReset() {
  ForEachFeed([](ViewerEvents& events) { events.OnReset(); });
}

void Broadcaster::OnBatchFailed(const FailedBatchPtr& batch) {
  for (Viewer& viewer : viewers_) viewer.failed_batches.Add(batch);
  ++announcements_;
}

void Broadcaster::Announce(v1::Event event) { Announce(MakeNotice(std::move(event), simulation_.world())); }

void Broadcaster::Announce(const Notice& notice) {
  const bool has_script = simulation_.catalog().script.program != nullptr;
  ForEachFeed([&](ViewerEvents& events) { events.feed().Announce(notice, has_script); });
  ++announcements_;
}

void Broadcaster::SetRoster(const v1::Roster& roster) {
  std::string bytes = roster.SerializeAsString();
  if (bytes != *roster_) roster_ = std::make_shared<const std::string>(std::move(bytes));
  ++announcements_;
}

std::optional<TimePoint> Broadcaster::Publish(const v1::SessionInfo& info, TimePoint moment) {
  if (viewers_.empty()) return std::nullopt;
  packets_.Update(pacer_.paused(), info.resting());
  FrameCache cache{.info = info,
                   .moment = moment,
                   .work = FrameWorkBudget(pacer_, Seconds(info.tick_seconds()), clock_.Now()),
                   .packets = {.is_loader_busy = deferred_live_.is_busy()},
                   .is_plain_loader_busy = deferred_plain_.is_busy()};
  std::optional<TimePoint> again;
  bool must_retry = false;
  for (Viewer& viewer : viewers_) {
    if (!LacksSomething(viewer, info)) continue;
    if (moment < viewer.next_frame) {
      again = Earlier(again, viewer.next_frame);
    } else if (viewer.deferred && !*viewer.deferred) {
      must_retry = true;
    } else if (viewer.outbox->HasRoom(viewer.plain ? 1 : kMaxQueuedFrames)) {
      viewer.outbox->Guard([&] {
        must_retry |= !(viewer.plain ? SendPlainFrame(viewer, cache) : SendLiveFrame(viewer, cache));
      });
    } else if (!viewer.behind_since) {
      viewer.behind_since = clock_.Now();
    }
  }
  for (const Viewer& viewer : viewers_) {
    if (const std::optional<TimePoint> due = viewer.exact.keyframe_due(); due && *due > clock_.Now())
      again = Earlier(again, due);
  }
  exact_.Prune();
  // From here on only the loaders hold what they need, and so it is they who free it.
  cache.packets.orders.clear();
  cache.state = nullptr;
  deferred_live_.Start(simulation_.world().slot_count());
  deferred_plain_.Start(simulation_.world().slot_count());
  return must_retry ? Earlier(again, clock_.Now() + kRetryInterval) : again;
}

bool Broadcaster::IsOwedFrames(const v1::SessionInfo& info, TimePoint moment) const {
  return std::ranges::any_of(viewers_, [&](const Viewer& viewer) {
    return LacksSomething(viewer, info) && moment >= viewer.next_frame && viewer.outbox->HasRoom(1);
  });
}

// A stall, a stop, a rest and the release of an ack all come with no change to the world.
bool Broadcaster::LacksSomething(const Viewer& viewer, const v1::SessionInfo& info) const {
  if (viewer.revision != revision() || viewer.info.stop_reason() != info.stop_reason()) return true;
  if (viewer.plain) return false;
  if (info.resting() && (!viewer.info.resting() || clock_.Now() - viewer.info_sent > kRestingFrameInterval))
    return true;
  if (viewer.uplink->has_exact_request() ||
      (viewer.exact.keyframe_due() && *viewer.exact.keyframe_due() <= clock_.Now()))
    return true;
  InputQueue* inputs = viewer.uplink->inputs();
  return viewer.info.stalled() != info.stalled() || (inputs != nullptr && inputs->HasAcksAfter(viewer.acks));
}

// A session's viewers at one rate share a grid, and so their packets. Each session has its own, or else all
// the server's frames would come in bursts.
TimePoint Broadcaster::NextOnGrid(TimePoint moment, double rate) const {
  if (rate == 0) return {};
  const auto interval = std::chrono::round<SteadyClock::duration>(Seconds(1 / rate));
  return moment - (moment.time_since_epoch() + grid_offset_) % interval + interval;
}

bool Broadcaster::SendPlainFrame(Viewer& viewer, FrameCache& cache) {
  if (!cache.state) {
    const bool fits = cache.work.TrySpend(simulation_.world().slot_count());
    if (!fits && cache.is_plain_loader_busy) return false;
    if (!fits) cache.state = StateCopy::Begin(simulation_, budget_);
    cache.is_state_deferred = cache.state != nullptr;
    if (!cache.state) {
      cache.state = [copy = std::make_shared<const StateCopy>(simulation_, budget_)] { return copy; };
    }
  }
  std::optional<replication::ViewFilter> view;
  if (viewer.view) view = viewer.view->Filter(simulation_);
  v1::WatchResponse header;
  AddColliderStates(simulation_, header);
  std::exchange(viewer.failed_batches, {}).CopyTo(header);
  header.set_stop_reason(cache.info.stop_reason());
  viewer.info.set_stop_reason(cache.info.stop_reason());
  Send(viewer, cache, cache.is_state_deferred ? &deferred_plain_ : nullptr,
       [header = std::move(header), extras = NewExtras(viewer), state = cache.state, view,
        events = TakeEvents(viewer)]() mutable {
         return PlainFrame(std::move(header), std::move(extras), state(), view, std::move(events));
       });
  return true;
}

bool Broadcaster::SendLiveFrame(Viewer& viewer, FrameCache& cache) {
  std::optional<PacketSource::Order> order =
      packets_.OrderPacket(viewer.position, viewer.view.get(), cache.packets, cache.work);
  if (!order) return false;
  std::shared_ptr<const EventLog> events = TakeEvents(viewer);
  if (order->keyframe) viewer.setting.reset();
  FrameExtras extras = NewExtras(viewer);
  v1::Frame header = HeaderFor(viewer, order->keyframe, cache);
  viewer.colliders.AddChanges(simulation_, extras.setting != nullptr, *header.mutable_motions(),
                              *header.mutable_sensors());
  AnswerUplink(viewer, header);
  if (viewer.events.is_resumable() &&
      (viewer.revision == 0 || !events->entries.empty() || events->dropped > 0)) {
    *header.mutable_cursor() = viewer.events.cursor();
  }
  header.set_events_gap(std::exchange(viewer.events_gap, false));
  std::exchange(viewer.failed_batches, {}).CopyTo(header);
  Send(viewer, cache, order->is_deferred ? &deferred_live_ : nullptr,
       [header = std::move(header), extras = std::move(extras), packet = std::move(order->make),
        events = std::move(events)]() mutable {
         return LiveFrame(std::move(header), std::move(extras), packet(), std::move(events));
       });
  return true;
}

void Broadcaster::Send(Viewer& viewer, const FrameCache& cache, DeferredFrames* deferred,
                       std::function<Pages()> make) {
  if (deferred == nullptr) {
    viewer.outbox->Send(make());
  } else {
    viewer.deferred = deferred->Add(viewer.outbox, std::move(make));
  }
  viewer.revision = revision();
  const bool is_capped = viewer.exact.has_world() &&
                         cache.info.tick_rate() * cache.info.time_scale() > kMaxPredictingRate &&
                         (viewer.max_rate == 0 || viewer.max_rate > kMaxPredictingRate);
  viewer.next_frame = NextOnGrid(cache.moment, is_capped ? kMaxPredictingRate : viewer.max_rate);
  metrics_.frames.Increment();
  const std::optional<TimePoint> behind_since = std::exchange(viewer.behind_since, std::nullopt);
  metrics_.viewer_lag_seconds.Observe(behind_since ? Seconds(clock_.Now() - *behind_since).count() : 0);
}

std::shared_ptr<const EventLog> Broadcaster::TakeEvents(Viewer& viewer) {
  std::shared_ptr<const EventLog> events = viewer.events.Take();
  if (events->dropped > 0) metrics_.events_dropped.Increment(static_cast<double>(events->dropped));
  return events;
}

FrameExtras Broadcaster::NewExtras(Viewer& viewer) {
  const auto if_new = [](std::weak_ptr<const std::string>& last_sent, const SharedBytes& present) {
    return std::exchange(last_sent, present).lock() == present ? nullptr : present;
  };
  return {if_new(viewer.setting, simulation_.Setting()), if_new(viewer.standing, simulation_.Standing()),
          if_new(viewer.metadata, simulation_.Metadata()), if_new(viewer.roster, roster_)};
}

v1::Frame Broadcaster::HeaderFor(Viewer& viewer, bool keyframe, const FrameCache& cache) const {
  v1::Frame header;
  header.set_epoch(simulation_.epoch());
  header.set_tick(simulation_.world().tick());
  header.set_keyframe(keyframe);
  header.set_completed_unix_micros(changed_at_.time_since_epoch() / std::chrono::microseconds(1));
  if (keyframe || viewer.group_names != simulation_.group_names()) {
    viewer.group_names = simulation_.group_names();
    header.mutable_groups()->Add(viewer.group_names->begin(), viewer.group_names->end());
  }
  // While the clock stands, any frame may be the last for a long time, so each has the figures.
  if (keyframe || pacer_.paused() || !SameClock(viewer.info, cache.info) ||
      !SameLobby(viewer.info, cache.info) || !SameShortfalls(viewer.info, cache.info) ||
      cache.moment - viewer.info_sent >= kInfoInterval) {
    viewer.info = cache.info;
    viewer.info_sent = cache.moment;
    *header.mutable_info() = cache.info;
  }
  return header;
}

void Broadcaster::AnswerUplink(Viewer& viewer, v1::Frame& header) {
  if (InputQueue* inputs = viewer.uplink->inputs()) {
    inputs->AppendAcks(viewer.acks, *header.mutable_acks());
    if (const auto version = viewer.uplink->TakeExactRequest(); version && !viewer.view)
      viewer.exact.Ask(*version);
    header.set_exact(exact_.Read(viewer.exact, viewer.uplink->seat(), inputs->last_settled(), clock_.Now()));
  }
  const std::optional<Uplink::Ping> ping = viewer.uplink->TakePing();
  if (!ping) return;
  v1::Pong& pong = *header.mutable_pong();
  pong.set_ping(ping->value);
  pong.set_arrived_at(static_cast<double>(header.tick()) - pacer_.TicksUntilDeadline(ping->arrival));
  pong.set_held(Seconds(clock_.Now() - ping->arrival).count());
}

}  // namespace carom::server
