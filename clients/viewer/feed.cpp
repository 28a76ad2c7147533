#include "clients/viewer/feed.h"

#include <algorithm>
#include <array>

#include "clients/viewer/scoreboard.h"
#include "clients/viewer/wire.h"

namespace carom::viewer {
namespace {

constexpr double kMaxStreamRate = 120;        // Frames a second; the replica fills in between them.
constexpr std::uint32_t kEventsPerFrame = 4;  // Already more than Contacts shows.
constexpr std::chrono::seconds kTrafficInterval{1};
constexpr std::chrono::seconds kNoticeTime{6};
constexpr std::size_t kMaxNotices = 5;
// For particles without a colour. Their number is odd, so that those with trails have all of them.
constexpr std::array<std::uint32_t, 7> kPalette{0x4cc9f0, 0xff6b6b, 0xffd166, 0x06d6a0,
                                                0xb892ff, 0xff9f43, 0xf77fbe};

Ball ToBall(const client::Particle& particle) {
  const bool chosen = particle.color != client::kNoColor;
  return {particle.id,
          particle.position,
          particle.velocity,
          particle.radius,
          Rgb(chosen ? particle.color : kPalette[(particle.id - 1) % kPalette.size()]),
          particle.orientation};
}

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
          .wait_for_session = wait_for_session};
}

Contact ToContact(const v1::Event& event) {
  Contact contact{event.time(), FromWire(event.position()), FromWire(event.normal())};
  if (event.other() != 0) contact.kind = Contact::Kind::kBall;
  if (event.type() == v1::Event::PINCH) contact.kind = Contact::Kind::kPinch;
  return contact;
}

}  // namespace

Feed::Feed(const client::Connection& connection, std::string session)
    : session_(std::move(session)),
      follower_(std::in_place, connection, session_, StreamOptions(/*wait_for_session=*/true)) {}

Feed::Feed(const client::Connection& connection, const v1::Ticket& ticket)
    : session_(ticket.session()),
      player_(std::in_place, connection, ticket,
              client::PlayerOptions{.follow = StreamOptions(/*wait_for_session=*/false)}) {}

void Feed::Update(double trail_seconds) {
  client::Follower& follower = player_ ? player_->follower() : follower_.value();
  // In this order, a status with a setting implies a snapshot with that setting's particles.
  status_ = follower.status();
  const std::uint64_t epoch = snapshot_.epoch;
  if (player_) {
    player_->SampleForDisplay(snapshot_);
  } else {
    follower.SampleForDisplay(snapshot_);
  }
  balls_.resize(snapshot_.particles.size());
  std::transform(snapshot_.particles.begin(), snapshot_.particles.end(), balls_.begin(), ToBall);

  for (const v1::Event& event : follower.TakeEvents()) TakeEvent(event);
  while (notices_.size() > kMaxNotices || (!notices_.empty() && notices_.front().until < Clock::now()))
    notices_.pop_front();
  if (snapshot_.epoch != epoch) {
    trails_.Clear();
    contacts_.Clear();
    has_spin_ = false;
  }
  has_spin_ = has_spin_ || std::any_of(snapshot_.particles.begin(), snapshot_.particles.end(),
                                       [](const client::Particle& each) { return each.spin != Vec3{0}; });
  trails_.Record(balls_, snapshot_.time, trail_seconds);
  MeasureTraffic();
}

void Feed::TakeEvent(const v1::Event& event) {
  if (!event.has_member()) {
    contacts_.Add(ToContact(event));
  } else if (!player_ || event.member().id() != player_->ticket().member().id()) {
    notices_.push_back({DescribePresence(event), Clock::now() + kNoticeTime});
  }
}

const v1::Seat* Feed::seat() const {
  if (!player_ || status_.setting == nullptr) return nullptr;
  for (const v1::Seat& each : status_.setting->seats()) {
    if (each.name() == player_->ticket().member().seat()) return &each;
  }
  return nullptr;
}

std::optional<std::chrono::duration<double>> Feed::round_trip() const {
  if (!player_ || status_.state != client::FollowState::kLive) return std::nullopt;
  const auto measured = player_->status().round_trip;
  return measured.count() > 0 ? std::optional(measured) : std::nullopt;
}

std::vector<std::string> Feed::notices() const {
  std::vector<std::string> texts(notices_.size());
  std::ranges::transform(notices_, texts.begin(), &Notice::text);
  return texts;
}

std::string Feed::GroupOf(std::size_t index) const {
  const std::uint32_t group = snapshot_.particles[index].group;
  return status_.groups != nullptr && group < status_.groups->size() ? (*status_.groups)[group] : "";
}

void Feed::MeasureTraffic() {
  const std::chrono::duration<double> elapsed = Clock::now() - measured_at_;
  if (elapsed < kTrafficInterval) return;
  traffic_.bytes_per_second = (status_.bytes - measured_.bytes) / elapsed.count();
  traffic_.frames_per_second = (status_.frames - measured_.frames) / elapsed.count();
  measured_ = status_;
  measured_at_ = Clock::now();
}

}  // namespace carom::viewer
