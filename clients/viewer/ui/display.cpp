#include "clients/viewer/ui/display.h"

#include <GLFW/glfw3.h>

#include <algorithm>
#include <thread>

#include "clients/viewer/render/png.h"
#include "clients/viewer/ui/labels.h"
#include "clients/viewer/ui/panel.h"

namespace carom::viewer {
namespace {

using namespace std::chrono_literals;

constexpr auto kShortestFrame = 4ms;         // Where nothing else paces the frames.
constexpr auto kIdleFrame = 16ms;            // While nothing is drawn.
constexpr double kContactMarkShare = 0.045;  // Of the view's height.
constexpr double kGizmoShare = 0.07;         // Of the view's height.
// In heights of the font, and a little less than is drawn, since a table's rim may go under.
constexpr float kScoreboardHeight = 7;
constexpr float kButtonRowHeight = 2;

CameraDirector::Subject SubjectOf(const SceneLoader& loader, const RenderState& state, const v1::Seat* seat,
                                  const Viewport& viewport) {
  // The table of a game with looks of its own fills the view, so it must make way for the scoreboard.
  const v1::Setting& setting = *state.status().setting;
  const bool makes_way = setting.has_looks() && !setting.seats().empty() && !state.status().info.is_game();
  const bool has_middle_button =
      seat != nullptr &&
      std::any_of(seat->bindings().begin(), seat->bindings().end(),
                  [](const v1::Binding& binding) { return binding.side() == v1::Binding::CENTER; });
  return {.setting = setting,
          .scene = *loader.scene(),
          .balls = state.balls(),
          .group_of = [&state](std::size_t index) { return state.GroupOf(index); },
          .seat = seat,
          .viewport = viewport,
          .covered_above = makes_way ? Em(kScoreboardHeight) : 0,
          .covered_below = makes_way && has_middle_button ? Em(kButtonRowHeight) : 0};
}

}  // namespace

Display::Display(const glm::ivec2& size, bool visible, bool shows_panel)
    : window_(size, visible), gui_(window_), shows_panel_(shows_panel) {
  settings_.smooth_edges = !visible || !gl::RunsOnProcessor();
}

void Display::Run(const std::atomic<bool>& interrupted, const Update& update,
                  const std::function<void()>& draw) {
  for (bool quit = false; !quit && !interrupted && !window_.close_requested();) {
    const auto start = std::chrono::steady_clock::now();
    // A click that closes a list, or leaves a text field, does nothing else.
    window_.gestures().SetCoveredWidth(gui_.has_open_list() || gui_.is_typing() ? kInfinity
                                                                                : viewport().left_inset);
    if (bottom_) window_.gestures().SetCoveredFrom(viewport().height - *bottom_);
    window_.ReadEvents();
    std::vector<int> keys = window_.TakeKeys();
    Gestures gestures = window_.gestures().Take();
    std::erase_if(keys, [&](int key) { return gui_.is_typing() || bound_keys_.contains(NameOfKey(key)); });
    std::erase_if(gestures.keys, [&](const KeyEvent& key) { return gui_.is_typing() && key.down; });
    for (const int key : keys) {
      if (key == GLFW_KEY_ESCAPE) quit = true;
      if (key == GLFW_KEY_H) shows_panel_ = !shows_panel_;
    }
    update(keys, gestures);
    const bool seen = !window_.minimized();
    if (seen) {
      draw();
      canvas_->Present();
      window_.SwapBuffers();
    }
    std::this_thread::sleep_until(start + (seen ? kShortestFrame : kIdleFrame));
  }
}

void Display::DrawScene(const SceneLoader& loader, const RenderState* state, const Shot* aim) {
  if (!canvas_ || canvas_->size() != window_.size() || canvas_->multisampled() != settings_.smooth_edges) {
    canvas_.emplace(window_.size(), settings_.smooth_edges);
  }
  strokes_.clear();
  const double view_height = viewport().height * camera_.distance() / camera_.FocalLength(viewport());
  if (state != nullptr) {
    if (settings_.trails) state->trails().AppendStrokes(strokes_);
    if (settings_.gizmos) AppendGizmos(*state->status().setting, kGizmoShare * view_height, strokes_);
    AppendCellOutline(*loader.scene(), kGizmoShare * view_height, strokes_);
    if (settings_.contacts)
      state->contacts().AppendStrokes(state->time(), kContactMarkShare * view_height, strokes_);
  }
  if (aim != nullptr) AppendShot(*aim, camera_, view_height, strokes_);
  const Marking marking = state != nullptr && state->has_spin() ? Marking::kSpin : Marking::kHeading;
  const auto groups = state != nullptr ? state->status().groups : nullptr;
  renderer_.Draw({.scene = *loader.scene(),
                  .cutaway = loader.cutaway(),
                  .balls = state != nullptr ? state->balls() : std::span<const Ball>{},
                  .strokes = strokes_,
                  .camera = camera_,
                  .viewport = viewport(),
                  .shadows = settings_.shadows,
                  .marking = settings_.spin_marks ? marking : Marking::kNone,
                  .groups = groups ? *groups : std::span<const std::string>{}},
                 *canvas_);
}

void Display::BeginOverlay(const SceneLoader& loader, const RenderState* state) {
  gui_.BeginFrame();
  if (state != nullptr && settings_.labels)
    DrawLabels(SensorLabels(*loader.scene(), *state->status().sensors), camera_, viewport());
}

void Display::Save(const std::filesystem::path& file) {
  WritePng(file, canvas_->size(), canvas_->ReadPixels());
}

void Display::ChooseDefaultsFor(const v1::Setting& setting) {
  // A game has its score, and these would only distract from it.
  if (!setting.seats().empty()) settings_.contacts = settings_.labels = settings_.gizmos = false;
  const v1::Looks& looks = setting.looks();
  if (setting.has_looks() && !setting.seats().empty()) settings_.trails = false;
  if (looks.has_labels()) settings_.labels = settings_.gizmos = looks.labels();
  settings_.spin_marks = looks.has_spin_marks() ? looks.spin_marks() : setting.seats().empty();
}

void Display::FrameScene(const SceneLoader& loader, const RenderState& state, const v1::Seat* seat) {
  director_.Cut(SubjectOf(loader, state, seat, viewport()), camera_);
  directed_at_ = std::chrono::steady_clock::now();
}

void Display::DirectCamera(const SceneLoader& loader, const RenderState& state, const v1::Seat* seat) {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> elapsed = now - std::exchange(directed_at_, now);
  director_.Update(SubjectOf(loader, state, seat, viewport()), elapsed.count(), camera_);
}

Viewport Display::viewport() const {
  const glm::dvec2 size = window_.size();
  return {size.x, size.y, shows_panel_ ? std::min<double>(Panel::Width(), size.x / 2) : 0};
}

}  // namespace carom::viewer
