#include "clients/viewer/source/seat_controls.h"

#include <algorithm>
#include <utility>

#include "clients/cpp/rights.h"
#include "clients/viewer/model/status_message.h"

namespace carom::viewer {
namespace {

constexpr std::chrono::seconds kRefusalTime{4};
constexpr std::chrono::seconds kHelpTime{10};  // After the player's first act.
constexpr std::chrono::milliseconds kPreviewTimePerFrame{6};

// What is sent at any other time would be refused, or would take effect long after.
bool IsUnderWay(const client::FollowStatus& status) {
  return status.state == client::FollowState::kLive && !status.info.paused() && !status.info.waiting() &&
         !status.standing->over();
}

bool CanSend(const LiveSource& source, v1::Intent::KindCase kind) {
  return IsUnderWay(source.status()) &&
         client::IsRightOn(*source.status().standing, source.seat()->name(), kind);
}

// The library keeps these in force by itself.
bool IsHeld(const v1::Intent& intent) { return intent.has_steer() || intent.has_drive(); }

}  // namespace

void SeatControls::Update(const Gestures& gestures, const GestureReader& reader, LiveSource& source,
                          const RenderScene& scene, const Camera& camera, const Viewport& viewport) {
  const client::FollowStatus& status = source.status();
  const v1::Seat usable = UsableRights(*source.seat(), *status.standing, IsUnderWay(status));
  offers_spin_ = std::any_of(usable.strikes().begin(), usable.strikes().end(),
                             [](const v1::StrikeRight& right) { return right.max_offset() > 0; });
  for (const WidgetEvent& event : gestures.widgets) {
    if (event.widget.kind == Widget::Kind::kSpin) spin_ = event.offset;
  }
  const PlayerInput input{.setting = *status.setting,
                          .seat = usable,
                          .scene = scene,
                          .balls = source.balls(),
                          .group_of = [&](std::size_t index) { return source.GroupOf(index); },
                          .camera = camera,
                          .viewport = viewport,
                          .spin = spin_};
  UsePointer(gestures, reader, input, *source.player());
  UseBindings(gestures, source, camera);
  ReadAcks(source);
  if (!first_acted_at_ && source.player()->status().sent > 0) first_acted_at_ = Clock::now();
}

std::string SeatControls::refusal() const {
  return Clock::now() - refused_at_ < kRefusalTime ? refusal_ : "";
}

bool SeatControls::needs_help() const {
  return !first_acted_at_ || Clock::now() - *first_acted_at_ < kHelpTime;
}

void SeatControls::UsePointer(const Gestures& gestures, const GestureReader& reader, const PlayerInput& input,
                              client::Player& player) {
  if (const auto& pointer = reader.pointer()) {
    if (const auto move = input.Move(*pointer)) player.Move(*move);
  }
  for (const Pull& pull : gestures.pulls) {
    const std::optional<Shot> shot = input.Aim(pull);
    if (!shot) continue;
    Send(shot->intent, player);
    if (shot->intent.has_strike()) spin_ = glm::dvec2{0};
  }
  const std::optional<Pull> pull = reader.pull();
  aim_ = pull ? input.Aim(*pull) : std::nullopt;
  if (!aim_ || !aim_->intent.has_strike()) return;
  if (auto preview = player.PreviewStrike(aim_->intent.strike(), kPreviewTimePerFrame))
    aim_->courses = std::move(preview->courses);
}

void SeatControls::UseBindings(const Gestures& gestures, LiveSource& source, const Camera& camera) {
  const v1::Seat& seat = *source.seat();
  RepeatHeld(source);
  for (const KeyEvent& event : gestures.keys) {
    for (const int index : bindings_.OnKey(seat, event)) OnBinding(index, source);
  }
  for (const WidgetEvent& event : gestures.widgets) {
    for (const int index : bindings_.OnWidget(seat, event)) OnBinding(index, source);
  }
  if (!has_steered_) return;
  for (const v1::Intent& intent : bindings_.Steering(seat, *source.status().setting, camera))
    source.player()->Hold(intent);
}

void SeatControls::OnBinding(int index, LiveSource& source) {
  const v1::Binding& binding = source.seat()->bindings(index);
  const bool down = bindings_.IsDown(index);
  has_steered_ = has_steered_ || binding.has_stick();
  const v1::Intent& intent = down ? binding.press() : binding.release();
  if (IsHeld(intent)) {
    source.player()->Hold(intent);
  } else if (CanSend(source, intent.kind_case()) && (down || in_force_.contains(index))) {
    Send(intent, *source.player());
  } else {
    return;
  }
  in_force_.erase(index);
  if (down) in_force_.insert(index);
}

// After a reset, a reconnection or a time without the right, the server is told what is held by now. A throw
// or a strike is never repeated.
void SeatControls::RepeatHeld(LiveSource& source) {
  if (std::exchange(keyframes_, source.status().keyframes) != source.status().keyframes) usable_.clear();
  for (int index = 0; index < source.seat()->bindings_size(); ++index) {
    const v1::Binding& binding = source.seat()->bindings(index);
    if (!binding.has_release() || !(binding.press().has_move() || binding.press().has_message())) continue;
    if (!CanSend(source, KindOf(binding))) {
      usable_.erase(index);
    } else if (usable_.insert(index).second && (bindings_.IsDown(index) || in_force_.contains(index))) {
      OnBinding(index, source);
    }
  }
}

void SeatControls::Send(const v1::Intent& intent, client::Player& player) {
  unanswered_.insert(player.Send(intent));
  refusal_.clear();
}

// What the library sends by itself may cross with the end of a round or of a right, which is no news to the
// player.
void SeatControls::ReadAcks(LiveSource& source) {
  const bool has_all_rights = CanSend(source, v1::Intent::kMove) && CanSend(source, v1::Intent::kSteer);
  for (const v1::InputAck& ack : source.player()->TakeAcks()) {
    const bool is_news = unanswered_.contains(ack.sequence()) || (has_all_rights && ack.ticks_late() == 0);
    unanswered_.erase(unanswered_.begin(), unanswered_.upper_bound(ack.sequence()));
    if (ack.error().empty() || !is_news) continue;
    refusal_ = ack.reason().empty() ? InPlainWords(ack.error()) : AsSentence(ack.reason());
    refused_at_ = Clock::now();
  }
}

}  // namespace carom::viewer
