#include "clients/viewer/source/live_source.h"

#include <fmt/format.h>

namespace carom::viewer {
namespace {

constexpr double kMaxStreamRate = 120;        // Frames a second; the replica fills in between them.
constexpr std::uint32_t kEventsPerFrame = 4;  // Already more than ContactMarkers shows.
constexpr std::chrono::seconds kTrafficInterval{1};

client::FollowOptions StreamOptions(bool wait_for_session) {
  // Sensors have their counts, so their events would only crowd these out.
  v1::EventFilter filter;
  for (const auto type : {v1::Event::IMPACT, v1::Event::PINCH, v1::Event::JOINED, v1::Event::DROPPED,
                          v1::Event::RETURNED, v1::Event::LEFT}) {
    filter.add_types(type);
  }
  return {.max_rate = kMaxStreamRate,
          .events = filter,
          .max_events = kEventsPerFrame,
          .window = client::PlayerOptions().follow.window,
          .wait_for_session = wait_for_session,
          .quiet_at_rest = true};
}

}  // namespace

LiveSource::LiveSource(const client::Connection& connection, std::string session)
    : session_(std::move(session)),
      follower_(std::in_place, connection, session_, StreamOptions(/*wait_for_session=*/true)) {}

LiveSource::LiveSource(const client::Connection& connection, const v1::Ticket& ticket)
    : session_(ticket.session()),
      ticket_(ticket),
      player_(std::in_place, connection, ticket,
              client::PlayerOptions{.follow = StreamOptions(/*wait_for_session=*/false)}) {}

void LiveSource::Update(double trail_seconds) {
  client::Follower& follower = player_ ? player_->follower() : follower_.value();
  // In this order, a status with a setting implies a snapshot with that setting's particles.
  status_ = follower.status();
  if (status_.moved != nullptr && status_.moved->key() != ticket_.key()) {
    ticket_ = *status_.moved;
    session_ = ticket_.session();
    ClearHistory();
  }
  if (player_) {
    player_->SampleForDisplay(snapshot_);
  } else {
    follower.SampleForDisplay(snapshot_);
  }
  for (const v1::Event& event : follower.TakeEvents()) {
    const bool is_own = player_ && event.has_member() && event.member().id() == ticket_.member().id();
    if (!is_own) OnEvent(event);
  }
  for (const v1::FailedBatch& batch : follower.TakeFailedBatches()) {
    // Two notices, since each is cut to one short line.
    AddNotice(fmt::format("The batch for tick {} was not applied:", batch.tick()));
    AddNotice(batch.message());
  }
  OnSnapshot(trail_seconds);
  MeasureTraffic();
}

const v1::Seat* LiveSource::seat() const {
  if (!player_ || status_.setting == nullptr) return nullptr;
  for (const v1::Seat& each : status_.setting->seats()) {
    if (each.name() == ticket_.member().seat()) return &each;
  }
  return nullptr;
}

std::optional<std::chrono::duration<double>> LiveSource::round_trip() const {
  if (!player_ || status_.state != client::FollowState::kLive) return std::nullopt;
  const auto measured = player_->status().round_trip;
  return measured.count() > 0 ? std::optional(measured) : std::nullopt;
}

void LiveSource::MeasureTraffic() {
  const std::chrono::duration<double> elapsed = Clock::now() - measured_at_;
  if (elapsed < kTrafficInterval) return;
  traffic_.bytes_per_second = (status_.bytes - measured_.bytes) / elapsed.count();
  traffic_.frames_per_second = (status_.frames - measured_.frames) / elapsed.count();
  measured_ = status_;
  measured_at_ = Clock::now();
}

}  // namespace carom::viewer
