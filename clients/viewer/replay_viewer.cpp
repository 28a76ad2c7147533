#include "clients/viewer/replay_viewer.h"

#include <GLFW/glfw3.h>
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "clients/viewer/ui/headline.h"
#include "clients/viewer/ui/hud.h"
#include "clients/viewer/ui/panel.h"
#include "clients/viewer/ui/playback_bar.h"

namespace carom::viewer {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kSkipSeconds = 5;
// A slower frame counts as this long. Otherwise each would have more to read than the one before.
constexpr double kLongestFrame = 0.5;
constexpr double kLeadInFrame = 1.0 / 60;  // Seconds, on the way to a screenshot.
constexpr std::chrono::milliseconds kLoadingPoll{5};

double StartOf(const recording::Recording& recording, double seconds) {
  const double position = std::round(recording.PositionAt(seconds));
  if (position > static_cast<double>(recording.length()))
    throw std::runtime_error(fmt::format("--at: the recording ends at {:g} s", recording.seconds()));
  return position;
}

}  // namespace

ReplayViewer::ReplayViewer(const recording::Recording& recording, const ReplayOptions& options,
                           const std::atomic<bool>& interrupted)
    : recording_(recording),
      interrupted_(interrupted),
      replay_(recording, StartOf(recording, options.seconds)),
      loader_([&recording](const std::string& hash,
                           const std::stop_token&) { return recording.ReadMesh(hash).value_or(v1::Mesh()); },
              [&recording](const std::string& hash, const std::stop_token&) {
                return recording.ReadAsset(hash);
              }),
      display_(options.size, options.visible, options.panel) {
  for (const recording::Chapter& chapter : recording.chapters()) {
    if (chapter.cut) cuts_.push_back(static_cast<double>(chapter.position));
  }
  replay_.playhead().SetSpeed(options.speed);
  replay_.playhead().SetPaused(options.paused || replay_.playhead().at_end());
  display_.window().SetTitle(recording.session() + " (recording) - Carom");
  display_.ReserveBottom(PlaybackBarHeight());
}

void ReplayViewer::Run() {
  Clock::time_point before = Clock::now();
  const auto update = [&](const std::vector<int>& keys, const Gestures& gestures) {
    const Clock::time_point now = Clock::now();
    const std::chrono::duration<double> elapsed = now - std::exchange(before, now);
    if (framed_) {
      replay_.playhead().Advance(std::min(elapsed.count(), kLongestFrame));
      display_.camera().Zoom(gestures.zoom_steps);
      display_.camera().Orbit(gestures.orbit, display_.viewport());
      display_.camera().Pan(gestures.pan, display_.viewport());
    }
    for (const int key : keys) HandleKey(key);
    Update();
  };
  display_.Run(interrupted_, update, [&] { Draw(/*with_controls=*/true); });
}

void ReplayViewer::SaveScreenshot(const std::filesystem::path& file) {
  Playhead& playhead = replay_.playhead();
  const double goal = playhead.position();
  const double trail_seconds = display_.settings().trail_seconds;
  const double stride = std::ceil(kLeadInFrame * recording_.tick_rate());
  playhead.Skip(-trail_seconds);
  for (replay_.Update(trail_seconds); playhead.position() < goal; replay_.Update(trail_seconds))
    playhead.Step(static_cast<int>(std::min(stride, goal - playhead.position())));
  playhead.SetPaused(true);
  if (!replay_.damage().empty()) throw std::runtime_error(replay_.damage());

  for (Update(); !framed_; Update()) {
    if (interrupted_) throw std::runtime_error("interrupted before the screenshot was taken");
    if (!loader_.error().empty()) throw std::runtime_error(loader_.error());
    std::this_thread::sleep_for(kLoadingPoll);
  }
  Draw(/*with_controls=*/display_.shows_panel());
  display_.Save(file);
}

void ReplayViewer::Update() {
  replay_.Update(display_.settings().trail_seconds);
  loader_.Update(replay_.status().setting, replay_.balls(), replay_.colliders());
  loader_.SetWallStyle(display_.settings().walls);
  if (framed_) display_.DirectCamera(loader_, replay_);
  if (framed_ || !loader_.ready()) return;
  framed_ = true;
  display_.FrameScene(loader_, replay_);
  display_.ChooseDefaultsFor(*replay_.status().setting);
  replay_.ReportProblems(loader_.scene()->looks.get());
}

void ReplayViewer::HandleKey(int key) {
  Playhead& playhead = replay_.playhead();
  if (key == GLFW_KEY_SPACE) playhead.SetPaused(!playhead.paused());
  if (key == GLFW_KEY_PERIOD || key == GLFW_KEY_S) playhead.Step(1);
  if (key == GLFW_KEY_COMMA) playhead.Step(-1);
  if (key == GLFW_KEY_RIGHT) playhead.Skip(kSkipSeconds);
  if (key == GLFW_KEY_LEFT) playhead.Skip(-kSkipSeconds);
  if (key == GLFW_KEY_UP) playhead.SetSpeed(playhead.speed() * 2);
  if (key == GLFW_KEY_DOWN) playhead.SetSpeed(playhead.speed() / 2);
  if (key == GLFW_KEY_HOME || key == GLFW_KEY_R) playhead.JumpTo(0);
  if (key == GLFW_KEY_END) playhead.JumpTo(playhead.length());
  if (key == GLFW_KEY_F && framed_) display_.FrameScene(loader_, replay_);
}

void ReplayViewer::Draw(bool with_controls) {
  const RenderState* const state = framed_ ? &replay_ : nullptr;
  const Viewport viewport = display_.viewport();
  const auto left = static_cast<float>(viewport.left_inset);
  display_.DrawScene(loader_, state);
  display_.BeginOverlay(loader_, state);
  const Scoreboard board = framed_ ? ScoreboardOf(replay_.status(), "") : Scoreboard();
  const float top = DrawScoreboard(board, viewport);
  DrawHeadline(board, {}, viewport, top);
  const double bottom = viewport.height - (with_controls ? PlaybackBarHeight() : 0);
  DrawFootnotes(replay_.notices(), {}, {viewport.width, bottom, viewport.left_inset});
  if (display_.shows_panel())
    DrawReplayPanel(recording_.session(), replay_, status_message(), display_.settings());
  if (with_controls) {
    DrawPlaybackBar(replay_.playhead(), cuts_, left);
    DrawBanners(status_message(), "", left, top);
  }
  display_.EndOverlay();
}

StatusMessage ReplayViewer::status_message() const {
  using Severity = StatusMessage::Severity;
  const Playhead& playhead = replay_.playhead();
  if (!replay_.damage().empty())
    return {"Damaged", Severity::kBad, replay_.damage() + "\nOther parts may still play."};
  if (!loader_.error().empty()) return {"Incomplete", Severity::kBad, loader_.error()};
  if (!framed_) return {"Loading", Severity::kQuiet, "Reading the scene's meshes."};
  if (playhead.at_end() && !recording_.finished())
    return {"Cut off", Severity::kWarning,
            "The file ends here. Its recorder was stopped short, or is still at work."};
  if (playhead.at_end()) return {"Ended", Severity::kQuiet};
  return playhead.paused() ? StatusMessage{"Paused", Severity::kQuiet}
                           : StatusMessage{"Replaying", Severity::kGood};
}

}  // namespace carom::viewer
