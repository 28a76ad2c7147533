#include "clients/cli/load/clients/striker.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "clients/cpp/rights.h"

namespace carom::cli::load {
namespace {

// Shares of the hardest strike. At pool, these are 1.3 and 3.5 m/s.
constexpr double kSoftestStrike = 0.15;
constexpr double kHardestStrike = 0.4;

}  // namespace

Striker::Striker(const v1::Ticket& ticket, double rate, double think_seconds, std::size_t index,
                 Timings& timings)
    : Client(FirstRequestFor(ticket, rate), index, timings),
      seat_(ticket.member().seat()),
      think_seconds_(think_seconds) {}

void Striker::OnMessage(const v1::Frame& message, TimePoint now, Transport& transport) {
  if (message.has_setting()) FindRight(message.setting());
  if (message.has_standing()) {
    is_right_on_ =
        !message.standing().over() && client::IsRightOn(message.standing(), seat_, v1::Intent::kStrike);
  }
  NoteBalls(message);
  if (message.more()) return;

  ++counts().decoded_frames;
  if (!MayStrike() || std::exchange(is_thinking_, true)) return;
  // Real games are out of step with each other, so the first turn has begun some time ago.
  const double share = std::exchange(has_thought_, true) ? Between(0.5, 1.5) : Between(0, 1.25);
  transport.WakeAt(After(now, share * think_seconds_));
}

void Striker::OnWake(TimePoint now, Transport& transport) {
  is_thinking_ = false;
  if (!MayStrike()) return;
  const double angle = Between(0, 2 * std::numbers::pi);
  const double impulse = Between(kSoftestStrike, kHardestStrike) * right_.max_impulse();
  v1::Intent intent;
  intent.mutable_strike()->set_particle(targets_.begin()->second);
  for (const double part : {std::cos(angle), 0.0, std::sin(angle)})
    intent.mutable_strike()->add_impulse(impulse * part);
  SendInput(std::move(intent), now, transport);
}

void Striker::FindRight(const v1::Setting& setting) {
  const auto seat =
      std::ranges::find(setting.seats(), seat_, [](const v1::Seat& each) { return each.name(); });
  if (seat == setting.seats().end() || seat->strikes().empty())
    throw std::runtime_error("its seat has no right to strike");
  right_ = seat->strikes(0);
  if (right_.group().empty()) right_.set_group("default");
}

void Striker::NoteBalls(const v1::Frame& message) {
  if (message.keyframe()) {
    targets_.clear();
    moving_.clear();
  }
  if (!message.groups().empty()) groups_.assign(message.groups().begin(), message.groups().end());
  changes_.Clear();
  codec::Decode(message.particles(), changes_);
  for (const codec::Update& update : changes_.updates) {
    const bool is_removed = update.motion == codec::Motion::kRemoved;
    if (is_removed || update.identity) targets_.erase(update.slot);
    if (update.identity && groups_.at(update.identity->group) == right_.group())
      targets_[update.slot] = update.identity->id;
    if (is_removed || update.motion == codec::Motion::kStill) {
      moving_.erase(update.slot);
    } else {
      moving_.insert(update.slot);
    }
  }
}

bool Striker::MayStrike() const {
  return is_right_on_ && !info().waiting() && moving_.empty() && !targets_.empty();
}

}  // namespace carom::cli::load
