#include "clients/viewer/ui/seat_bar.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "clients/cpp/rights.h"
#include "clients/viewer/ui/plate.h"

namespace carom::viewer {
namespace {

// In heights of the plain font.
constexpr float kBindingHeight = 3;
constexpr float kLeastButtonWidth = 6;
constexpr float kMostButtonWidth = 12;
constexpr float kLeastPromptWidth = 24;
constexpr float kDialWidth = 5.4F;   // Of a stick, and of the ball's face.
constexpr float kKnobShare = 0.38F;  // Of a stick's radius.
constexpr float kSpotShare = 0.16F;  // Of the face's radius.

constexpr ImU32 kRefusalColor = IM_COL32(255, 209, 102, 255);
constexpr ImU32 kSpotColor = IM_COL32(224, 64, 64, 255);

ImVec2 ToImGui(const glm::dvec2& point) { return {static_cast<float>(point.x), static_cast<float>(point.y)}; }

glm::dvec2 SizeOf(const v1::Binding& binding) {
  if (binding.has_stick()) return glm::dvec2{Em(kDialWidth)};
  const float text = std::max(Line(LabelOf(binding), Typeface::kPlain, Em(kMostButtonWidth)).width(),
                              Line(DescribeKeys(binding), Typeface::kPlain, Em(kMostButtonWidth)).width());
  return {std::max(std::ceil(text) + 2 * Em(kPadding), Em(kLeastButtonWidth)), Em(kBindingHeight)};
}

// The widgets of each side stand in a row. If they do not all fit, the buttons get narrower.
std::vector<Widget> LayOut(const v1::Seat& seat, bool has_spin, const Viewport& viewport) {
  std::vector<Widget> widgets;
  // It comes first, so that the buttons to its right stay put as it comes and goes.
  if (has_spin) widgets.push_back({.kind = Widget::Kind::kSpin, .max = glm::dvec2{Em(kDialWidth)}});
  for (int i = 0; i < seat.bindings_size(); ++i)
    widgets.push_back({.kind = Widget::Kind::kBinding, .index = i, .max = SizeOf(seat.bindings(i))});
  const auto side_of = [&](const Widget& widget) {
    return widget.kind == Widget::Kind::kSpin ? v1::Binding::RIGHT : seat.bindings(widget.index).side();
  };
  const double gap = 2 * Em(kGap);
  const auto width_of = [&](v1::Binding::Side side) {
    double width = 0;
    for (const Widget& widget : widgets) width += side_of(widget) == side ? widget.max.x + gap : 0;
    return width;
  };
  const double room = std::max<double>(RoomIn(viewport), 1) + gap;
  const double left = width_of(v1::Binding::LEFT);
  const double centre = width_of(v1::Binding::CENTER);
  const double right = width_of(v1::Binding::RIGHT);
  const double scale = room / std::max(left + centre + right, room);
  std::map<v1::Binding::Side, double> next_x{
      {v1::Binding::RIGHT, room - scale * right},
      {v1::Binding::CENTER,
       std::min(std::max((room - scale * centre) / 2, scale * left), room - scale * (centre + right))}};
  for (Widget& widget : widgets) {
    double& x = next_x[side_of(widget)];
    const glm::dvec2 size = glm::max(glm::round(widget.max * scale), 1.0);
    const bool is_round = widget.max.x == widget.max.y;
    const double bottom = viewport.height - Em(kHudMargin);
    widget.min = {std::round(viewport.left_inset + Em(kHudMargin) + x),
                  bottom - (is_round ? size.y : widget.max.y)};
    widget.max = {widget.min.x + size.x, bottom};
    x += size.x + scale * gap;
  }
  return widgets;
}

void DrawButton(const Widget& widget, const v1::Binding& binding, bool down, bool on) {
  const ImVec2 min = ToImGui(widget.min);
  const ImVec2 max = ToImGui(widget.max);
  const bool lit = down && on;
  Background().AddRectFilled(min, max, lit ? kAccent : kPlate, Em(kRounding));
  if (on) Background().AddRect(min, max, kRaised, Em(kRounding), 0, 2);
  const float room = max.x - min.x - 2 * Em(kGap);
  const Line label(LabelOf(binding), Typeface::kPlain, room);
  const Line keys(DescribeKeys(binding), Typeface::kPlain, room);
  const float top = (min.y + max.y - label.height() - (binding.keys().empty() ? 0 : keys.height() + 2)) / 2;
  const ImU32 unlit = on ? kBright : kDim;
  label.Draw((min.x + max.x) / 2, 0.5F, top, lit ? kDark : unlit);
  keys.Draw((min.x + max.x) / 2, 0.5F, top + label.height() + 2, lit ? kRaised : kDim);
}

// A disc with a smaller one in it, which is at the rim when `offset` has a length of 1.
void DrawDial(const Widget& widget, ImU32 face, const glm::dvec2& offset, float knob_share, ImU32 knob) {
  const glm::dvec2 centre = (widget.min + widget.max) / 2.0;
  const auto radius = static_cast<float>(widget.max.x - widget.min.x) / 2;
  Background().AddCircleFilled(ToImGui(centre), radius, face);
  Background().AddCircle(ToImGui(centre), radius, kRaised, 0, 2);
  const double reach = radius * (1 - knob_share);
  Background().AddCircleFilled(ToImGui(centre + offset * glm::dvec2{reach, -reach}), knob_share * radius,
                               knob);
}

void DrawSpin(const Widget& widget, const glm::dvec2& spin) {
  DrawDial(widget, kBright, spin, kSpotShare, kSpotColor);
  const ImVec2 centre = ToImGui((widget.min + widget.max) / 2.0);
  Line("Spin", Typeface::kPlain, Em(kDialWidth))
      .Draw(centre.x, 0.5F, centre.y + (spin.y < 0 ? -Em(1.8F) : Em(0.8F)), kRaised);
}

// Where lines of text go, in the middle of the view.
struct PromptArea {
  float width = 0;
  float bottom = 0;
};

// Between the widgets if they leave room, and otherwise above them.
PromptArea PromptAreaFor(const SeatBar& bar, const Viewport& viewport) {
  const double middle = MiddleOf(viewport);
  double half_width = RoomIn(viewport) / 2;
  for (const Widget& widget : bar.widgets)
    half_width =
        std::min(half_width, std::max(widget.min.x - middle, middle - widget.max.x) - Em(kHudMargin));
  if (2 * half_width < Em(kLeastPromptWidth)) return {RoomIn(viewport), bar.top};
  return {static_cast<float>(2 * half_width), static_cast<float>(viewport.height) - Em(kHudMargin)};
}

// Takes the room that it needs from the bottom of the area.
void DrawPrompt(const std::string& text, Typeface face, ImU32 color, const Viewport& viewport,
                PromptArea& area) {
  if (text.empty()) return;
  const Paragraph paragraph(text, face, area.width - 2 * Em(kPadding));
  area.bottom -=
      DrawPill(paragraph, MiddleOf(viewport), 0.5F, area.bottom - PillHeight(paragraph), color) + Em(kGap);
}

}  // namespace

SeatBar DrawSeatBar(const v1::Seat& seat, const v1::Standing& standing, const SeatControls& controls,
                    const Viewport& viewport) {
  const std::optional<glm::dvec2> spin = controls.spin();
  SeatBar bar{LayOut(seat, spin.has_value(), viewport), static_cast<float>(viewport.height) - Em(kHudMargin)};
  for (const Widget& widget : bar.widgets) {
    bar.top = std::min(bar.top, static_cast<float>(widget.min.y) - 2 * Em(kGap));
    if (widget.kind == Widget::Kind::kSpin) {
      DrawSpin(widget, spin.value_or(glm::dvec2{0}));
      continue;
    }
    const v1::Binding& binding = seat.bindings(widget.index);
    const bool on = client::IsRightOn(standing, seat.name(), KindOf(binding));
    if (binding.has_stick()) {
      DrawDial(widget, kPlate, controls.bindings().TiltOf(seat, widget.index), kKnobShare,
               on ? kAccent : kRaised);
    } else {
      DrawButton(widget, binding, controls.bindings().IsDown(widget.index), on);
    }
  }
  PromptArea area = PromptAreaFor(bar, viewport);
  const v1::Seat usable = UsableRights(seat, standing, /*under_way=*/true);
  // Whoever may place a ball needs to be told so, however long they have played.
  if (!standing.over() && (controls.needs_help() || !usable.places().empty()))
    DrawPrompt(HelpFor(usable), Typeface::kPlain, kDim, viewport, area);
  DrawPrompt(controls.refusal(), Typeface::kBold, kRefusalColor, viewport, area);
  bar.top = std::min(bar.top, area.bottom);
  return bar;
}

}  // namespace carom::viewer
