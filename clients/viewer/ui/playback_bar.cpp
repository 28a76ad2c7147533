#include "clients/viewer/ui/playback_bar.h"

#include <fmt/format.h>
#include <imgui.h>

#include <algorithm>
#include <cmath>

#include "clients/viewer/ui/gui.h"

namespace carom::viewer {
namespace {

// In heights of the plain font.
constexpr float kBarHeight = 4.6F;
constexpr float kBarMargin = 1.2F;
constexpr float kTrackRow = 1.8F;
constexpr float kTrackHalfHeight = 0.2F;
constexpr float kKnobRadius = 0.47F;
constexpr float kButtonWidth = 2.4F;
constexpr float kButtonHeight = 1.9F;
constexpr float kIconHalfHeight = 0.4F;
constexpr float kSpeedWidth = 4;
constexpr float kBarGap = 0.3F;

enum class Icon : std::uint8_t { kBack, kPlay, kPause, kOn, kMinus, kPlus };

void DrawIcon(Icon icon, const ImVec2& at) {
  ImDrawList& canvas = *ImGui::GetWindowDrawList();
  const ImU32 color = ImGui::GetColorU32(ImGuiCol_Text);
  const float unit = Em(kIconHalfHeight);
  const auto point = [&](float x, float y) {
    return ImVec2{at.x + std::round(x * unit), at.y + std::round(y * unit)};
  };
  const auto bar = [&](float x, float half_width, float half_height) {
    canvas.AddRectFilled(point(x - half_width, -half_height), point(x + half_width, half_height), color);
  };
  // Smooth edges need the corners in clockwise order.
  const auto arrow = [&](float base, float tip, float half_height) {
    const float first = tip > base ? -half_height : half_height;
    canvas.AddTriangleFilled(point(base, first), point(tip, 0), point(base, -first), color);
  };
  switch (icon) {
    case Icon::kBack:
      bar(0.7F, 0.17F, 0.85F);
      return arrow(0.2F, -1, 0.85F);
    case Icon::kOn:
      bar(-0.7F, 0.17F, 0.85F);
      return arrow(-0.2F, 1, 0.85F);
    case Icon::kPlay:
      return arrow(-0.7F, 1.1F, 1.1F);
    case Icon::kPause:
      bar(-0.55F, 0.28F, 1);
      return bar(0.55F, 0.28F, 1);
    case Icon::kPlus:
      bar(0, 0.17F, 0.85F);
      [[fallthrough]];
    case Icon::kMinus:
      return bar(0, 0.85F, 0.17F);
  }
}

bool Button(const char* id, Icon icon, const ImVec2& corner) {
  ImGui::SetCursorScreenPos(corner);
  const bool pressed = ImGui::Button(id, {Em(kButtonWidth), Em(kButtonHeight)});
  DrawIcon(icon, {corner.x + std::round(Em(kButtonWidth) / 2), corner.y + std::round(Em(kButtonHeight) / 2)});
  return pressed;
}

// `pivot` runs from 0 for the text's left end to 1 for its right. Returns where it ends.
float Write(const std::string& text, float x, float pivot, float middle, ImGuiCol color) {
  const ImVec2 size = ImGui::CalcTextSize(text.c_str());
  const ImVec2 corner{std::round(x - pivot * size.x), std::round(middle - size.y / 2)};
  ImGui::GetWindowDrawList()->AddText(corner, ImGui::GetColorU32(color), text.c_str());
  return corner.x + size.x;
}

void DrawTrack(Playhead& playhead, std::span<const double> cuts, float left, float right, float top) {
  ImGui::SetCursorScreenPos({left - Em(kBarMargin), top});
  ImGui::InvisibleButton("track", {right - left + 2 * Em(kBarMargin), Em(kTrackRow)});
  const double share = std::clamp((ImGui::GetIO().MousePos.x - left) / double{right - left}, 0.0, 1.0);
  const double pointed = std::round(share * playhead.length());
  playhead.Hold(ImGui::IsItemActive());
  if (ImGui::IsItemActive() && ImGui::IsMousePosValid()) playhead.JumpTo(pointed);

  ImDrawList& canvas = *ImGui::GetWindowDrawList();
  const auto x_of = [&](double position) {
    return std::round(left +
                      (right - left) * static_cast<float>(position / std::max(playhead.length(), 1.0)));
  };
  const float middle = top + std::round(0.6F * Em(kTrackRow));
  const float half = Em(kTrackHalfHeight);
  const float knob = x_of(playhead.position());
  canvas.AddRectFilled({left, middle - half}, {right, middle + half},
                       ImGui::GetColorU32(ImGuiCol_ButtonHovered), half);
  canvas.AddRectFilled({left, middle - half}, {knob, middle + half}, ImGui::GetColorU32(ImGuiCol_CheckMark),
                       half);
  float notch = left;
  for (const double cut : cuts) {
    // Any closer, and they would leave nothing of the track.
    if (x_of(cut) < notch + 2 * half) continue;
    notch = x_of(cut);
    canvas.AddRectFilled({notch - 1, middle - half}, {notch + 2, middle + half},
                         ImGui::GetColorU32(ImGuiCol_WindowBg));
  }
  canvas.AddCircleFilled({knob, middle}, Em(kKnobRadius), ImGui::GetColorU32(ImGuiCol_Text));

  if (!ImGui::IsItemHovered() && !ImGui::IsItemActive()) return;
  ImGui::SetNextWindowPos({x_of(pointed), top - Em(kBarGap)}, ImGuiCond_Always,
                          {static_cast<float>(share), 1});
  ImGui::SetTooltip("%s", playhead.TimeAt(pointed).c_str());
}

void DrawButtons(Playhead& playhead, float left, float right, float top) {
  const float pitch = Em(kButtonWidth) + Em(kBarGap);
  const float middle = top + Em(kButtonHeight) / 2;
  if (Button("##back", Icon::kBack, {left, top})) playhead.Step(-1);
  if (Button("##play", playhead.paused() ? Icon::kPlay : Icon::kPause, {left + pitch, top}))
    playhead.SetPaused(!playhead.paused());
  if (Button("##on", Icon::kOn, {left + 2 * pitch, top})) playhead.Step(1);
  float end = Write(playhead.TimeAt(playhead.position()), left + 3 * pitch + Em(kBarMargin) / 2, 0, middle,
                    ImGuiCol_Text);
  end = Write("  /  " + playhead.TimeAt(playhead.length()), end, 0, middle, ImGuiCol_TextDisabled);

  const float faster = right - Em(kButtonWidth);
  const float slower = faster - Em(kSpeedWidth) - Em(kButtonWidth);
  if (slower < end + Em(kBarGap)) return;
  if (Button("##slower", Icon::kMinus, {slower, top})) playhead.SetSpeed(playhead.speed() / 2);
  if (Button("##faster", Icon::kPlus, {faster, top})) playhead.SetSpeed(playhead.speed() * 2);
  const double speed = playhead.speed();
  Write(speed < 1 ? fmt::format("1/{:.3g} ×", 1 / speed) : fmt::format("{:.3g} ×", speed),
        faster - Em(kSpeedWidth) / 2, 0.5F, middle, ImGuiCol_Text);
}

}  // namespace

float PlaybackBarHeight() { return Em(kBarHeight); }

void DrawPlaybackBar(Playhead& playhead, std::span<const double> cuts, float left) {
  const ImVec2 size = ImGui::GetIO().DisplaySize;
  const float top = size.y - PlaybackBarHeight();
  ImGui::SetNextWindowPos({left, top});
  ImGui::SetNextWindowSize({size.x - left, PlaybackBarHeight()});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
  ImGui::Begin("transport", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoScrollWithMouse);
  ImGui::PopStyleVar();
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, ImGui::GetStyle().FramePadding);  // For the tooltip.
  const float start = left + Em(kBarMargin);
  const float end = std::max(size.x - Em(kBarMargin), start + 1);
  DrawTrack(playhead, cuts, start, end, top);
  DrawButtons(playhead, start, end, top + Em(kTrackRow) + Em(kBarGap));
  ImGui::PopStyleVar();
  ImGui::End();
}

}  // namespace carom::viewer
