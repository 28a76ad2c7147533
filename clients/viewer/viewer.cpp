#include "clients/viewer/viewer.h"

#include <GLFW/glfw3.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "clients/viewer/framing.h"
#include "clients/viewer/png.h"
#include "clients/viewer/ui/labels.h"

namespace carom::viewer {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kShortestFrame = 4ms;         // Where nothing else paces the frames.
constexpr auto kIdleFrame = 16ms;            // While nothing is drawn.
constexpr auto kScenePatience = 5min;        // For a screenshot.
constexpr double kContactMarkShare = 0.045;  // Of the view's height.
constexpr double kFixtureShare = 0.07;       // The same.
constexpr double kSpawnRadiusShare = 0.01;   // Of the camera's distance, in a scene without balls.

bool CollidesWithItself(const v1::Setting& setting, const std::string& group) {
  const std::string name = group.empty() ? "default" : group;
  return std::none_of(setting.pairs().begin(), setting.pairs().end(), [&](const v1::Pair& pair) {
    return pair.response() == v1::Pair::PASS &&
           std::count(pair.groups().begin(), pair.groups().end(), name) == 2;
  });
}

}  // namespace

Viewer::Viewer(const client::Connection& connection, const ViewerOptions& options,
               const std::atomic<bool>& interrupted)
    : connection_(connection),
      interrupted_(interrupted),
      remote_(connection.address()),
      stage_(connection),
      window_(options.size, options.visible),
      gui_(window_),
      show_panel_(options.panel) {
  look_.smooth_edges = !options.visible || !gl::RunsOnProcessor();
  if (!options.session.empty()) Open(options.session);
}

void Viewer::Run() {
  while (!quit_ && !interrupted_ && !window_.close_requested()) {
    const Clock::time_point start = Clock::now();
    window_.gestures().SetCoveredWidth(gui_.has_open_list() ? kInfinity : viewport().left_inset);
    window_.ReadEvents();
    for (const int key : window_.TakeKeys()) HandleKey(key);
    HandleGestures(window_.gestures().Take());
    Update();
    const bool seen = !window_.minimized();
    if (seen) {
      Draw();
      DrawOverlay(/*with_banners=*/true);
      canvas_->Present();
      window_.SwapBuffers();
    }
    std::this_thread::sleep_until(start + (seen ? kShortestFrame : kIdleFrame));
  }
}

void Viewer::SaveScreenshot(const std::filesystem::path& file, std::chrono::duration<double> delay) {
  const auto follow = [&] {
    std::this_thread::sleep_for(kIdleFrame);
    Update();
    const client::FollowStatus& status = feed_->status();
    if (interrupted_) throw std::runtime_error("interrupted before the screenshot was taken");
    if (status.state != client::FollowState::kLive && !status.message.empty())
      throw std::runtime_error(status.message);
    if (!stage_.error().empty()) throw std::runtime_error(stage_.error());
  };
  for (const Clock::time_point start = Clock::now(); !framed_; follow()) {
    if (Clock::now() - start > kScenePatience) throw std::runtime_error("the scene did not arrive in time");
  }
  for (const Clock::time_point start = Clock::now(); Clock::now() - start < delay;) follow();
  Draw();
  DrawOverlay(/*with_banners=*/show_panel_);
  WritePng(file, canvas_->size(), canvas_->ReadPixels());
}

void Viewer::Open(const std::string& session) {
  feed_.emplace(connection_, session);
  stage_.Clear();
  framed_ = false;
  window_.SetTitle(session + " - Carom");
}

void Viewer::Update() {
  if (!feed_) {
    const std::vector<v1::SessionInfo> sessions = remote_.sessions();
    if (sessions.empty()) return;
    Open(sessions.front().name());
  }
  // The session is gone. Whichever comes to have its name is another scene, so nothing of this one is kept.
  if (feed_->status().code == client::StatusCode::kNotFound && feed_->status().setting != nullptr) {
    Open(std::string(feed_->session()));
  }

  feed_->Update(look_.trail_seconds);
  stage_.Update(feed_->status().setting, feed_->balls(), feed_->colliders());
  stage_.SetWallStyle(look_.walls);
  if (!framed_ && stage_.ready()) {
    framed_ = true;
    FrameScene();
    MatchSpawnToScene();
  }
}

void Viewer::FrameScene() {
  camera_ = OpeningCamera(*feed_->status().setting, *stage_.scenery(), feed_->balls(), viewport());
}

// A new ball is like the one of middling speed, so that it fits in whatever the scene's scale.
void Viewer::MatchSpawnToScene() {
  const std::vector<Ball>& balls = feed_->balls();
  spawn_ = {.radius = kSpawnRadiusShare * camera_.distance()};
  if (balls.empty()) return;
  const auto speed = [&](std::size_t index) { return glm::length(balls[index].velocity); };
  std::vector<std::size_t> order(balls.size());
  std::iota(order.begin(), order.end(), 0);
  const auto middle = order.begin() + std::ssize(order) / 2;
  std::nth_element(order.begin(), middle, order.end(),
                   [&](std::size_t a, std::size_t b) { return speed(a) < speed(b); });
  spawn_ = {.radius = balls[*middle].radius, .speed = speed(*middle), .group = feed_->GroupOf(*middle)};
}

void Viewer::HandleKey(int key) {
  if (gui_.is_typing()) return;
  if (key == GLFW_KEY_ESCAPE) quit_ = true;
  if (key == GLFW_KEY_H) show_panel_ = !show_panel_;
  if (!framed_) return;
  const Commands commands(remote_, feed_->session());
  if (key == GLFW_KEY_F) FrameScene();
  if (key == GLFW_KEY_SPACE) commands.SetPaused(!feed_->status().info.paused());
  if (key == GLFW_KEY_S) commands.Step();
  if (key == GLFW_KEY_R) commands.Reset();
}

void Viewer::HandleGestures(const Gestures& gestures) {
  if (!framed_) return;
  camera_.Orbit(gestures.orbit, viewport());
  camera_.Pan(gestures.pan, viewport());
  camera_.Zoom(gestures.zoom_steps);
  for (const glm::dvec2& click : gestures.clicks) {
    const Ray ray = camera_.RayThrough(click, viewport());
    const double depth = glm::dot(camera_.target() - ray.origin, ray.direction);
    spawn_.collide = CollidesWithItself(*feed_->status().setting, spawn_.group);
    Commands(remote_, feed_->session()).Spawn(spawn_, ray, depth, stage_.scenery(), stage_.cutaway());
  }
}

void Viewer::Draw() {
  if (!canvas_ || canvas_->size() != window_.size() || canvas_->multisampled() != look_.smooth_edges) {
    canvas_.emplace(window_.size(), look_.smooth_edges);
  }
  streaks_.clear();
  if (framed_ && look_.trails) feed_->trails().AppendStreaks(streaks_);
  const double view_height = viewport().height * camera_.distance() / camera_.FocalLength(viewport());
  if (framed_ && look_.fixtures)
    AppendFixtures(*feed_->status().setting, kFixtureShare * view_height, streaks_);
  if (framed_ && look_.contacts) {
    feed_->contacts().AppendStreaks(feed_->time(), kContactMarkShare * view_height, streaks_);
  }
  renderer_.Draw({.scenery = *stage_.scenery(),
                  .cutaway = stage_.cutaway(),
                  .balls = framed_ ? feed_->balls() : std::span<const Ball>{},
                  .streaks = streaks_,
                  .camera = camera_,
                  .viewport = viewport(),
                  .shadows = look_.shadows,
                  .marking = framed_ && feed_->has_spin() ? Marking::kSpin : Marking::kHeading},
                 *canvas_);
}

void Viewer::DrawOverlay(bool with_banners) {
  gui_.BeginFrame();
  if (framed_ && look_.labels)
    DrawLabels(SensorLabels(*stage_.scenery(), *feed_->status().sensors), camera_, viewport());
  std::optional<std::string> picked;
  if (show_panel_) picked = panel_.Draw(feed_ ? &*feed_ : nullptr, condition(), remote_, look_, spawn_);
  if (with_banners) DrawBanners(condition(), remote_.notice(), viewport().left_inset);
  gui_.EndFrame();
  if (picked) Open(*picked);
}

Viewport Viewer::viewport() const {
  const glm::dvec2 size = window_.size();
  return {size.x, size.y, show_panel_ ? std::min<double>(Panel::Width(), size.x / 2) : 0};
}

Condition Viewer::condition() const {
  using Tone = Condition::Tone;
  if (!feed_)
    return {"No session", Tone::kQuiet, "The first to be created opens here: carom create NAME SCENE"};
  if (feed_->status().state == client::FollowState::kLive) {
    if (!stage_.error().empty()) return {"Incomplete", Tone::kBad, stage_.error()};
    if (!framed_) return {"Loading", Tone::kQuiet, "Fetching the scene's meshes."};
  }
  return Describe(feed_->status());
}

}  // namespace carom::viewer
