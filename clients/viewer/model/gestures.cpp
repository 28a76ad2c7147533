#include "clients/viewer/model/gestures.h"

#include <algorithm>
#include <utility>

namespace carom::viewer {
namespace {

constexpr double kClickSlack = 4;  // Pixels that a hand may slip during a click.

}  // namespace

void GestureReader::Move(const glm::dvec2& position) {
  position_ = position;
  if (held_) return Report(*held_, WidgetEvent::Phase::kMove);
  if (IsOverScene() && drag_ != Drag::kPan) pointer_ = position;
  if (!drag_ || (!moved_ && glm::distance(position, anchor_) <= kClickSlack)) return;
  (*drag_ == Drag::kOrbit ? gestures_.orbit : gestures_.pan) += position - anchor_;
  anchor_ = position;
  moved_ = true;
}

void GestureReader::Press(Drag drag) {
  if (!IsOverScene() || held_) return;
  const auto under = std::ranges::find_if(widgets_, [&](const Widget& widget) {
    return glm::clamp(position_, widget.min, widget.max) == position_;
  });
  if (under != widgets_.end() && !drag_) return Report(held_.emplace(*under), WidgetEvent::Phase::kPress);
  drag_ = drag;
  pressed_at_ = anchor_ = position_;
  moved_ = false;
}

void GestureReader::Release() {
  if (const auto widget = std::exchange(held_, std::nullopt)) Report(*widget, WidgetEvent::Phase::kRelease);
  if (drag_ == Drag::kOrbit && !moved_) gestures_.clicks.push_back(anchor_);
  if (const std::optional<Pull> done = pull()) gestures_.pulls.push_back(*done);
  drag_.reset();
}

void GestureReader::Scroll(double steps) {
  if (IsOverScene()) gestures_.zoom_steps += steps;
}

void GestureReader::Report(const Widget& widget, WidgetEvent::Phase phase) {
  const glm::dvec2 offset =
      (2.0 * position_ - widget.min - widget.max) / (widget.max - widget.min) * glm::dvec2{1, -1};
  gestures_.widgets.push_back({widget, phase, offset / std::max(glm::length(offset), 1.0)});
}

std::optional<Pull> GestureReader::pull() const {
  return drag_ == Drag::kOrbit ? std::optional(Pull{pressed_at_, anchor_}) : std::nullopt;
}

Gestures GestureReader::Take() { return std::exchange(gestures_, {}); }

}  // namespace carom::viewer
