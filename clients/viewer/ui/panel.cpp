// Names and messages come from other people. They are drawn only with Text() and Wrapped(), never as a
// format or as a widget's label, in which ImGui gives "%" and "##" a meaning.
#include "clients/viewer/ui/panel.h"

#include <fmt/format.h>
#include <imgui.h>

#include <algorithm>
#include <glm/gtc/type_ptr.hpp>

#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

// In heights of the font.
constexpr float kPanelWidth = 19.5F;
constexpr float kLabelWidth = 6;
constexpr float kBannerWidth = 28;

constexpr double kHoldSeconds = 1;  // Time for the server to echo an edit.
constexpr ImGuiWindowFlags kFixed =
    ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove;

ImColor ColorOf(StatusMessage::Severity severity) {
  switch (severity) {
    case StatusMessage::Severity::kGood:
      return {6, 214, 160};
    case StatusMessage::Severity::kWarning:
      return {255, 209, 102};
    case StatusMessage::Severity::kBad:
      return {255, 107, 107};
    case StatusMessage::Severity::kQuiet:
      break;
  }
  return {170, 177, 192};
}

void Text(const std::string& text) { ImGui::TextUnformatted(text.c_str()); }

void Text(const std::string& text, const ImColor& color) { ImGui::TextColored(color, "%s", text.c_str()); }

void Wrapped(const std::string& text) { ImGui::TextWrapped("%s", text.c_str()); }

void Heading(const char* title) {
  ImGui::Spacing();
  ImGui::Separator();
  Text(title, ImGui::GetStyleColorVec4(ImGuiCol_CheckMark));
}

// Starts a row. What follows fills the rest of it.
void RowLabel(const char* label) {
  ImGui::TextDisabled("%s", label);
  ImGui::SameLine(kLabelWidth * ImGui::GetFontSize());
}

void WidgetLabel(const char* label) {
  ImGui::AlignTextToFramePadding();
  RowLabel(label);
  ImGui::SetNextItemWidth(-FLT_MIN);
}

void Figure(const char* label, const std::string& value) {
  RowLabel(label);
  Text(value);
}

// With Ctrl and a click, the user may type a value outside the range.
bool Slider(const char* label, std::span<double> values, double min, double max, const char* format,
            ImGuiSliderFlags flags = ImGuiSliderFlags_None) {
  WidgetLabel(label);
  ImGui::PushID(label);
  const bool changed =
      ImGui::SliderScalarN("", ImGuiDataType_Double, values.data(), values.size(), &min, &max, format, flags);
  ImGui::PopID();
  return changed;
}

bool LogSlider(const char* label, double& value, double min, double max, const char* format) {
  return Slider(label, {&value, 1}, min, max, format, ImGuiSliderFlags_Logarithmic);
}

void DrawTitle(const StatusMessage& status_message) {
  Text("C A R O M");
  const float dot = 0.27F * ImGui::GetFontSize();
  ImGui::SameLine(ImGui::GetContentRegionMax().x - ImGui::CalcTextSize(status_message.title.c_str()).x);
  const ImVec2 at = ImGui::GetCursorScreenPos();
  ImGui::GetWindowDrawList()->AddCircleFilled({at.x - 2.5F * dot, at.y + 2 * dot}, dot,
                                              ColorOf(status_message.severity));
  Text(status_message.title, ColorOf(status_message.severity));
  ImGui::Spacing();
}

void BeginPanel(const StatusMessage& status_message) {
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize({Panel::Width(), ImGui::GetIO().DisplaySize.y});
  ImGui::Begin("panel", nullptr, kFixed);
  DrawTitle(status_message);
}

std::optional<std::string> DrawPicker(const std::string& current, const CallQueue& calls) {
  std::optional<std::string> picked;
  WidgetLabel("Session");
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 padding = ImGui::GetStyle().FramePadding;
  const ImVec4 clip{corner.x, corner.y, corner.x + ImGui::CalcItemWidth() - ImGui::GetFrameHeight(),
                    corner.y + ImGui::GetFrameHeight()};
  if (ImGui::BeginCombo("##session", nullptr, ImGuiComboFlags_HeightLarge)) {
    for (const v1::SessionInfo& session : calls.sessions()) {
      ImGui::PushID(session.name().c_str());
      if (ImGui::Selectable("##row", session.name() == current)) picked = session.name();
      ImGui::SameLine();
      Text(session.name());
      ImGui::SameLine();
      ImGui::TextDisabled(
          "%s",
          session.is_game()
              ? " game"
              : fmt::format(" {}{}", session.particle_count(), session.paused() ? ", paused" : "").c_str());
      ImGui::PopID();
    }
    ImGui::EndCombo();
  }
  ImGui::GetWindowDrawList()->AddText(nullptr, 0, {corner.x + padding.x, corner.y + padding.y},
                                      ImGui::GetColorU32(ImGuiCol_Text), current.c_str(), nullptr, 0, &clip);
  return picked;
}

void DrawFrameRate() {
  Figure("Drawing",
         ImGui::GetFrameCount() > 1 ? fmt::format("{:.0f} frames/s", ImGui::GetIO().Framerate) : "-");
}

void DrawFigures(const LiveSource& source) {
  const client::FollowStatus& status = source.status();
  const v1::SessionInfo& info = status.info;
  const bool running = status.state == client::FollowState::kLive && !info.paused() && !info.waiting();
  ImGui::Spacing();
  Figure("Tick", fmt::format("{}  ({:.1f} s)", info.tick(), source.time()));
  Figure("Particles", fmt::format("{}", info.particle_count()));
  Figure("Impacts", fmt::format("{}", info.impacts()));
  const std::string work = info.resting() ? "at rest"
                                          : fmt::format("{:.0f} ticks/s, {:.2f} ms each",
                                                        info.measured_tick_rate(), 1e3 * info.tick_seconds());
  Figure("Server", running ? work : "-");
  Figure("Lag", running ? fmt::format("{:.1f} ms", 1e3 * status.lag.count()) : "-");
  Figure("Bandwidth", fmt::format("{:.1f} kB/s at {:.0f} Hz", source.traffic().bytes_per_second / 1e3,
                                  source.traffic().frames_per_second));
  DrawFrameRate();
}

void DrawSpawn(SpawnSettings& spawn) {
  Heading("Click to spawn");
  WidgetLabel("Count");
  ImGui::SliderInt("##count", &spawn.count, 1, 10'000, "%d",
                   ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
  LogSlider("Radius", spawn.radius, 0.001, 10, "%.3f m");
  LogSlider("Speed", spawn.speed, 0, 1000, "%.1f m/s");
}

void DrawViewSettings(ViewSettings& settings) {
  Heading("View");
  const float second_column = ImGui::GetWindowWidth() / 2;
  ImGui::Checkbox("Trails", &settings.trails);
  ImGui::SameLine(second_column);
  ImGui::Checkbox("Normals", &settings.contacts);
  ImGui::Checkbox("Sources", &settings.gizmos);
  ImGui::SameLine(second_column);
  ImGui::Checkbox("Counts", &settings.labels);
  ImGui::Checkbox("Shadows", &settings.shadows);
  ImGui::SameLine(second_column);
  ImGui::Checkbox("Smooth edges", &settings.smooth_edges);
  Slider("Trail", {&settings.trail_seconds, 1}, 0.05, 10, "%.2f s",
         ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
  WidgetLabel("Walls");
  int walls = static_cast<int>(settings.walls);
  ImGui::Combo("##walls", &walls, "Automatic\0Cut away\0Solid\0");
  settings.walls = static_cast<WallStyle>(walls);
}

void DrawHelp(bool seated) {
  ImGui::Spacing();
  ImGui::Separator();
  ImGui::TextDisabled("%s,\nthe wheel zooms. F frames the scene.\nH hides this panel. Esc quits.",
                      seated ? "Right-drag orbits" : "Drag orbits, right-drag pans");
}

// Returns its height.
float DrawBanner(const char* id, const ImVec2& position, const ImVec2& pivot, float room,
                 const StatusMessage& status_message) {
  ImGui::SetNextWindowPos(position, ImGuiCond_Always, pivot);
  ImGui::SetNextWindowSize({std::min(kBannerWidth * ImGui::GetFontSize(), room), 0});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, ImGui::GetStyle().PopupRounding);
  ImGui::Begin(id, nullptr, kFixed | ImGuiWindowFlags_NoInputs | ImGuiWindowFlags_NoFocusOnAppearing);
  Text(status_message.title, ColorOf(status_message.severity));
  Wrapped(status_message.detail);
  const float height = ImGui::GetWindowHeight();
  ImGui::End();
  ImGui::PopStyleVar();
  return height;
}

}  // namespace

float Panel::Width() { return kPanelWidth * ImGui::GetIO().Fonts->Fonts.front()->FontSize; }

std::optional<std::string> Panel::Draw(const LiveSource* source, const StatusMessage& status_message,
                                       CallQueue& calls, ViewSettings& settings, SpawnSettings& spawn,
                                       bool may_pick) {
  BeginPanel(status_message);
  ImGui::BeginDisabled(!may_pick);
  std::optional<std::string> picked = DrawPicker(source == nullptr ? "" : source->session(), calls);
  ImGui::EndDisabled();
  const bool seated = source != nullptr && source->seat() != nullptr;
  if (source != nullptr && source->status().setting != nullptr) {
    const Commands commands(calls, source->session());
    FollowServer(source->status());
    DrawFigures(*source);
    if (calls.MayCommand(source->session()) && !source->status().info.is_game()) {
      ImGui::BeginDisabled(source->status().state != client::FollowState::kLive);
      DrawClock(source->status().info, commands);
      DrawForces(commands);
      if (!seated) DrawSpawn(spawn);
      ImGui::EndDisabled();
    }
    DrawViewSettings(settings);
  }
  DrawHelp(seated);
  ImGui::End();
  return picked;
}

void Panel::FollowServer(const client::FollowStatus& status) {
  if (ImGui::IsAnyItemActive()) held_until_ = ImGui::GetTime() + kHoldSeconds;
  if (ImGui::GetTime() < held_until_) return;
  gravity_ = FromWire(status.setting->gravity());
  wind_ = FromWire(status.setting->wind());
  drag_ = status.setting->drag();
  time_scale_ = status.info.time_scale();
}

void Panel::DrawClock(const v1::SessionInfo& info, const Commands& commands) {
  Heading("Clock");
  const ImVec2 third{(ImGui::GetContentRegionAvail().x - 2 * ImGui::GetStyle().ItemSpacing.x) / 3, 0};
  if (ImGui::Button(info.paused() ? "Resume" : "Pause", third)) commands.SetPaused(!info.paused());
  ImGui::SameLine();
  if (ImGui::Button("Step", third)) commands.Step();
  ImGui::SameLine();
  if (ImGui::Button("Reset", third)) commands.Reset();
  if (LogSlider("Time scale", time_scale_, 0.01, 10, "%.2f ×")) commands.SetTimeScale(time_scale_);
}

void Panel::DrawForces(const Commands& commands) {
  Heading("Forces");
  if (Slider("Gravity", {glm::value_ptr(gravity_), 3}, -30, 30, "%.2f")) commands.SetGravity(gravity_);
  if (Slider("Wind", {glm::value_ptr(wind_), 3}, -50, 50, "%.1f")) commands.SetWind(wind_);
  if (drag_ == 0 && ImGui::IsItemHovered()) ImGui::SetTooltip("Wind acts only through drag, which is zero.");
  if (LogSlider("Drag", drag_, 0, 10, "%.2f /s")) commands.SetDrag(drag_);
}

void DrawReplayPanel(const std::string& session, const RenderState& state,
                     const StatusMessage& status_message, ViewSettings& settings) {
  BeginPanel(status_message);
  Figure("Session", session);
  Figure("Tick", fmt::format("{}  ({:.1f} s)", state.tick(), state.time()));
  Figure("Particles", fmt::format("{}", state.balls().size()));
  DrawFrameRate();
  DrawViewSettings(settings);
  Heading("Keys");
  Figure("Space", "Plays or pauses");
  Figure("Left/Right", "Five seconds back or on");
  Figure(",  and  .", "One tick back or on");
  Figure("Up/Down", "Faster or slower");
  Figure("Home/End", "To the start or the end");
  DrawHelp(/*seated=*/false);
  ImGui::End();
}

float DrawBanners(const StatusMessage& status_message, const std::string& notice, float left, float top) {
  const ImVec2 size = ImGui::GetIO().DisplaySize;
  const float middle = (left + size.x) / 2;
  const float margin = ImGui::GetFontSize();
  const float room = size.x - left - margin;
  if (!notice.empty()) {
    DrawBanner("notice", {middle, size.y - margin}, {0.5F, 1}, room,
               {"That did not work", StatusMessage::Severity::kBad, notice});
  }
  if (status_message.detail.empty()) return top;
  return top + margin + DrawBanner("condition", {middle, top + margin}, {0.5F, 0}, room, status_message);
}

}  // namespace carom::viewer
