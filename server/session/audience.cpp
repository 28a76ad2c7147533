#include "server/session/audience.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/session/frames.h"
#include "server/session/limits.h"
#include "server/session/resources.h"
#include "server/session/validate.h"

namespace carom::session {
namespace {

constexpr double kDefaultPlainRate = 10;
constexpr std::chrono::seconds kInfoInterval{1};

Subscription CheckedSubscription(const auto& request) {
  ValidateFrameRate(request.max_rate());
  ValidateEventFilter(request.events(), Checker("events"));
  Subscription subscription{.max_rate = request.max_rate(), .max_events = kMaxEventsPerFrame};
  if (request.has_events()) subscription.events = request.events();
  return subscription;
}

// Frames fall on a grid that is the same for all viewers at one rate, so that they share packets.
TimePoint NextOnGrid(TimePoint moment, double rate) {
  if (rate == 0) return {};
  const auto interval = std::chrono::round<Clock::duration>(Seconds(1 / rate));
  return moment - moment.time_since_epoch() % interval + interval;
}

bool SameClock(const v1::SessionInfo& a, const v1::SessionInfo& b) {
  return a.paused() == b.paused() && a.time_scale() == b.time_scale() && a.overloaded() == b.overloaded();
}

}  // namespace

Subscription ToSubscription(const v1::FollowRequest& request) {
  Subscription subscription = CheckedSubscription(request);
  Checker().Count("max_events", request.max_events(), 0, kMaxEventsPerFrame);
  if (request.max_events() != 0) subscription.max_events = request.max_events();
  return subscription;
}

Subscription ToSubscription(const v1::WatchRequest& request) {
  Subscription subscription = CheckedSubscription(request);
  subscription.plain = true;
  if (request.max_rate() == 0) subscription.max_rate = kDefaultPlainRate;
  return subscription;
}

void Audience::Add(const Subscription& subscription, OutboxPtr outbox) {
  viewers_.push_back({std::move(outbox), subscription.plain, subscription.max_rate,
                      EventFeed(subscription.events, subscription.max_events, resources_.transit)});
}

void Audience::Prune() {
  if (std::erase_if(viewers_, [](const Viewer& viewer) { return !viewer.outbox->is_open(); }) == 0) return;
  if (std::ranges::all_of(viewers_, &Viewer::plain)) publisher_.reset();
}

void Audience::CloseAll(const Status& status) {
  for (const Viewer& viewer : viewers_) viewer.outbox->Close(status);
  Prune();
}

void Audience::RequestEvents(std::optional<physics::EventFilter>& wanted) {
  for (Viewer& viewer : viewers_) viewer.events.Request(simulation_, wanted);
}

void Audience::GatherEvents() {
  const LongWork long_work(viewers_.size() * simulation_.world().events().list.size());
  for (Viewer& viewer : viewers_) viewer.outbox->Guard([&] { viewer.events.Gather(simulation_.world()); });
}

void Audience::NoteReset() {
  // Their times belong to the old epoch, which no later frame has.
  for (Viewer& viewer : viewers_) viewer.events.Drop();
}

std::optional<TimePoint> Audience::Publish(const v1::SessionInfo& info, TimePoint moment) {
  // In real time the publisher sees every tick, so that even slow viewers get each bounce's true time.
  if (publisher_ && !info.paused()) UpdatePublisher();

  Edition edition{info, moment};
  std::optional<TimePoint> again;
  for (Viewer& viewer : viewers_) {
    if (viewer.revision == simulation_.revision()) continue;
    if (moment < viewer.next_frame) {
      again = std::min(again.value_or(viewer.next_frame), viewer.next_frame);
    } else if (viewer.outbox->HasRoom(viewer.plain ? 1 : kMaxQueuedFrames)) {
      viewer.outbox->Guard([&] { SendFrame(viewer, edition); });
    }
  }
  return again;
}

void Audience::UpdatePublisher() {
  if (publisher_ && published_revision_ == simulation_.revision()) return;
  physics::World& world = simulation_.world_to_publish();
  const double precision = simulation_.catalog().parameters.precision;
  const LongWork long_work(world.slot_count());
  if (!publisher_) {
    publisher_.emplace(world, precision);
  } else if (published_epoch_ != simulation_.epoch()) {
    publisher_->Restart(world, precision);
  } else {
    publisher_->Update(world, precision);
  }
  published_revision_ = simulation_.revision();
  published_epoch_ = simulation_.epoch();
}

void Audience::SendFrame(Viewer& viewer, Edition& edition) {
  const std::shared_ptr<const EventLog> events = viewer.events.Take();
  const bool new_setting = viewer.setting_revision != simulation_.setting_revision();
  if (viewer.plain) {
    if (!edition.state) edition.state = std::make_shared<const StateCopy>(simulation_, resources_.transit);
    v1::WatchResponse header;
    AddAllColliderNews(simulation_, header);
    viewer.outbox->Send(
        PlainFrame(std::move(header), new_setting ? simulation_.Setting() : nullptr, edition.state, events));
  } else {
    const std::shared_ptr<const replication::Packet> packet = PacketSince(viewer.version, edition);
    viewer.version = packet->version;
    const bool with_setting = new_setting || packet->keyframe;
    v1::Frame header = HeaderFor(viewer, packet->keyframe, edition);
    viewer.colliders.Tell(simulation_, with_setting, *header.mutable_motions(), *header.mutable_sensors());
    viewer.outbox->Send(
        LiveFrame(std::move(header), with_setting ? simulation_.Setting() : nullptr, packet, events));
  }
  viewer.revision = simulation_.revision();
  viewer.setting_revision = simulation_.setting_revision();
  viewer.next_frame = NextOnGrid(edition.moment, viewer.max_rate);
  resources_.metrics.frames.Increment();
  resources_.metrics.events_dropped.Increment(static_cast<double>(events->dropped));
}

std::shared_ptr<const replication::Packet> Audience::PacketSince(replication::Version held,
                                                                 Edition& edition) {
  std::shared_ptr<const replication::Packet>& packet = edition.packets[held];
  if (packet) return packet;
  UpdatePublisher();
  const LongWork long_work(simulation_.world().slot_count());
  const std::shared_ptr<const replication::Packet> made = publisher_->Since(held, simulation_.world());
  std::size_t bytes = 0;
  for (const std::string& chunk : made->chunks) bytes += chunk.capacity();
  const auto leased = std::make_shared<std::pair<std::shared_ptr<const replication::Packet>, Lease>>(
      made, Lease(resources_.transit, bytes, "the frame"));
  packet = {leased, made.get()};
  return packet;
}

v1::Frame Audience::HeaderFor(Viewer& viewer, bool keyframe, const Edition& edition) const {
  v1::Frame header;
  header.set_epoch(simulation_.epoch());
  header.set_tick(simulation_.world().tick());
  header.set_keyframe(keyframe);
  header.set_completed_unix_micros(simulation_.changed_at().time_since_epoch() /
                                   std::chrono::microseconds(1));
  if (keyframe || viewer.group_names != simulation_.group_names()) {
    viewer.group_names = simulation_.group_names();
    header.mutable_groups()->Add(viewer.group_names->begin(), viewer.group_names->end());
  }
  // Any frame of a paused session may be the last for a long time, so each has the figures.
  if (keyframe || edition.info.paused() || !SameClock(viewer.info, edition.info) ||
      edition.moment - viewer.info_sent >= kInfoInterval) {
    viewer.info = edition.info;
    viewer.info_sent = edition.moment;
    *header.mutable_info() = edition.info;
  }
  return header;
}

}  // namespace carom::session
