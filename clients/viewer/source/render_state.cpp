#include "clients/viewer/source/render_state.h"

#include <algorithm>
#include <array>
#include <iostream>
#include <utility>

#include "clients/viewer/model/scoreboard.h"
#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kNoticeTime{6};
constexpr std::size_t kMaxNotices = 5;

Ball ToBall(const client::Particle& particle) {
  const bool chosen = particle.color != client::kNoColor;
  return {particle.id,
          particle.position,
          particle.velocity,
          particle.radius,
          chosen ? Rgb(particle.color) : PaletteColor(particle.id),
          particle.orientation,
          particle.group,
          chosen};
}

Contact ToContact(const v1::Event& event) {
  Contact contact{event.time(), FromWire(event.position()), FromWire(event.normal())};
  if (event.other() != 0) contact.kind = Contact::Kind::kBall;
  if (event.type() == v1::Event::PINCH) contact.kind = Contact::Kind::kPinch;
  return contact;
}

}  // namespace

void RenderState::OnEvent(const v1::Event& event) {
  if (event.has_member()) {
    AddNotice(DescribePresence(event));
  } else if (event.type() == v1::Event::IMPACT || event.type() == v1::Event::PINCH) {
    contacts_.Add(ToContact(event));
  }
}

void RenderState::AddNotice(std::string text) {
  notices_.push_back({std::move(text), Clock::now() + kNoticeTime});
  if (notices_.size() > kMaxNotices) notices_.pop_front();
}

void RenderState::ReportProblems(const SceneLooks* looks) {
  if (looks == nullptr || looks->problems.empty()) return;
  for (const std::string& problem : looks->problems) std::cerr << "carom-viewer: " << problem << '\n';
  AddNotice("Some art cannot be shown:");
  AddNotice(looks->problems.front());
}

void RenderState::OnSnapshot(double trail_seconds) {
  balls_.resize(snapshot_.particles.size());
  std::transform(snapshot_.particles.begin(), snapshot_.particles.end(), balls_.begin(), ToBall);
  while (!notices_.empty() && notices_.front().until < Clock::now()) notices_.pop_front();
  if (std::exchange(epoch_, snapshot_.epoch) != snapshot_.epoch) {
    trails_.Clear();
    contacts_.Clear();
    has_spin_ = false;
  }
  has_spin_ = has_spin_ || std::any_of(snapshot_.particles.begin(), snapshot_.particles.end(),
                                       [](const client::Particle& each) { return each.spin != Vec3{0}; });
  const Vec3 period = status_.setting != nullptr ? FromWire(status_.setting->periodic()) : Vec3{0};
  trails_.Record(balls_, snapshot_.time, trail_seconds, period);
}

void RenderState::ClearHistory() {
  trails_.Clear();
  contacts_.Clear();
  notices_.clear();
}

std::vector<std::string> RenderState::notices() const {
  std::vector<std::string> texts(notices_.size());
  std::ranges::transform(notices_, texts.begin(), &Notice::text);
  return texts;
}

std::string RenderState::GroupOf(std::size_t index) const {
  const std::uint32_t group = snapshot_.particles[index].group;
  return status_.groups != nullptr && group < status_.groups->size() ? (*status_.groups)[group] : "";
}

}  // namespace carom::viewer
