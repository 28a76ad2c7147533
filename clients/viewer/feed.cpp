#include "clients/viewer/feed.h"

#include <algorithm>
#include <array>

#include "clients/viewer/wire.h"

namespace carom::viewer {
namespace {

constexpr double kMaxStreamRate = 120;        // Frames a second; the replica fills in between them.
constexpr std::uint32_t kEventsPerFrame = 4;  // Already more than Contacts shows.
constexpr std::chrono::seconds kTrafficInterval{1};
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

// Sensors have their counts, so their events would only crowd these out.
v1::EventFilter MarkedEvents() {
  v1::EventFilter filter;
  filter.add_types(v1::Event::IMPACT);
  filter.add_types(v1::Event::PINCH);
  return filter;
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
      follower_(connection, session_,
                {.max_rate = kMaxStreamRate,
                 .events = MarkedEvents(),
                 .max_events = kEventsPerFrame,
                 .wait_for_session = true}) {}

void Feed::Update(double trail_seconds) {
  // In this order, a status with a setting implies a snapshot with that setting's particles.
  status_ = follower_.status();
  const std::uint64_t epoch = snapshot_.epoch;
  follower_.SampleForDisplay(snapshot_);
  balls_.resize(snapshot_.particles.size());
  std::transform(snapshot_.particles.begin(), snapshot_.particles.end(), balls_.begin(), ToBall);

  for (const v1::Event& event : follower_.TakeEvents()) contacts_.Add(ToContact(event));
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
