#include "clients/viewer/viewer.h"

#include <GLFW/glfw3.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "clients/viewer/framing.h"
#include "clients/viewer/png.h"
#include "clients/viewer/ui/hud.h"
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
constexpr double kHintSeconds = 8;           // Into each round.
constexpr float kAimShare = 0.006F;          // Of the view's height: half the width of the aiming line.
constexpr Color kAimColor{255, 159, 67};

bool CollidesWithItself(const v1::Setting& setting, const std::string& group) {
  const std::string name = group.empty() ? "default" : group;
  return std::none_of(setting.pairs().begin(), setting.pairs().end(), [&](const v1::Pair& pair) {
    return pair.response() == v1::Pair::PASS &&
           std::count(pair.groups().begin(), pair.groups().end(), name) == 2;
  });
}

}  // namespace

Viewer::Viewer(const client::Endpoint& server, const ViewerOptions& options,
               const std::atomic<bool>& interrupted)
    : connection_(server),
      interrupted_(interrupted),
      remote_(server, /*lists_sessions=*/!options.join),
      stage_(connection_),
      place_(options.join ? std::make_unique<Place>(server, *options.join, options.match) : nullptr),
      window_(options.size, options.visible),
      gui_(window_),
      came_to_play_(options.join && !options.join->spectator()),
      show_panel_(options.panel) {
  look_.smooth_edges = !options.visible || !gl::RunsOnProcessor();
  if (place_ != nullptr && place_->ticket()) {
    Open(*place_->ticket());
  } else if (!options.session.empty() && !options.match) {
    Open(options.session);
  }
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
    if (place_ != nullptr && !place_->ticket()) throw std::runtime_error(place_->reason());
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

void Viewer::Open(const std::string& session) { ClearFor(feed_.emplace(connection_, session)); }

void Viewer::Open(const v1::Ticket& ticket) { ClearFor(feed_.emplace(connection_, ticket)); }

void Viewer::ClearFor(const Feed& feed) {
  stage_.Clear();
  framed_ = false;
  window_.SetTitle(feed.session() + " - Carom");
  remote_.CheckRights(feed.session());
}

// Without its place, the viewer goes on watching.
void Viewer::UpdatePlace(Place& place) {
  if (place.Update()) return Open(place.ticket().value());
  if (!place.ticket() || !feed_->status().finished()) return;
  place.Lose(feed_->status().code, feed_->status().message);
  Open(std::string(feed_->session()));
}

void Viewer::Update() {
  if (place_ != nullptr) UpdatePlace(*place_);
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
    // A game has its score, and these would only distract from it.
    if (!feed_->status().setting->seats().empty()) look_.contacts = look_.labels = false;
  }
}

void Viewer::FrameScene() {
  camera_ = OpeningCamera(*feed_->status().setting, *stage_.scenery(), feed_->balls(), viewport(), seat());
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
  if (place_ != nullptr && (key == GLFW_KEY_ENTER || key == GLFW_KEY_KP_ENTER)) place_->AskAgain();
  if (!framed_) return;
  if (key == GLFW_KEY_F) FrameScene();
  if (!GivesCommands()) return;
  const Commands commands(remote_, feed_->session());
  if (key == GLFW_KEY_SPACE) commands.SetPaused(!feed_->status().info.paused());
  if (key == GLFW_KEY_S) commands.Step();
  if (key == GLFW_KEY_R) commands.Reset();
}

void Viewer::HandleGestures(const Gestures& gestures) {
  aim_.reset();
  if (!framed_) return;
  camera_.Zoom(gestures.zoom_steps);
  if (const v1::Seat* own = seat()) return Play(gestures, *own);
  camera_.Orbit(gestures.orbit, viewport());
  camera_.Pan(gestures.pan, viewport());
  if (!GivesCommands()) return;
  for (const glm::dvec2& click : gestures.clicks) {
    const Ray ray = camera_.RayThrough(click, viewport());
    const double depth = glm::dot(camera_.target() - ray.origin, ray.direction);
    spawn_.collide = CollidesWithItself(*feed_->status().setting, spawn_.group);
    Commands(remote_, feed_->session()).Spawn(spawn_, ray, depth, stage_.scenery(), stage_.cutaway());
  }
}

void Viewer::Play(const Gestures& gestures, const v1::Seat& seat) {
  // The left button is the game's.
  camera_.Orbit(gestures.pan, viewport());
  client::Player& player = *feed_->player();
  const Hand hand{.setting = *feed_->status().setting,
                  .seat = seat,
                  .scenery = *stage_.scenery(),
                  .balls = feed_->balls(),
                  .group_of = [this](std::size_t index) { return feed_->GroupOf(index); },
                  .camera = camera_,
                  .viewport = viewport()};
  if (const auto& pointer = window_.gestures().pointer()) {
    if (const auto move = hand.Move(*pointer)) player.Move(*move);
  }
  for (const Pull& pull : gestures.pulls) {
    if (const auto shot = hand.Aim(pull)) last_shot_ = player.Send(shot->intent);
  }
  if (const auto pull = window_.gestures().pull()) aim_ = hand.Aim(*pull);
  for (const v1::InputAck& ack : player.TakeAcks()) {
    if (ack.sequence() == last_shot_ && !ack.error().empty()) remote_.Notify(ack.error());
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
  if (aim_) {
    streaks_.push_back({{aim_->from, kAimShare * static_cast<float>(view_height)}, {aim_->to}, kAimColor});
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

float Viewer::DrawGame(bool with_hints) {
  const v1::Seat* own = seat();
  const Scoreboard board = ScoreboardOf(feed_->status(), own == nullptr ? "" : own->name());
  std::vector<std::string> remarks;
  if (own != nullptr && with_hints && !show_panel_ && feed_->time() < kHintSeconds) remarks = HintsFor(*own);
  const auto round_trip = place_ != nullptr ? feed_->round_trip() : remote_.round_trip();
  if (round_trip && !board.cards.empty())
    remarks.push_back(fmt::format("Round trip {:.1f} ms", 1e3 * round_trip->count()));
  DrawFootnotes(feed_->notices(), remarks, viewport());
  return DrawScoreboard(board, viewport());
}

void Viewer::DrawOverlay(bool with_banners) {
  gui_.BeginFrame();
  if (framed_ && look_.labels)
    DrawLabels(SensorLabels(*stage_.scenery(), *feed_->status().sensors), camera_, viewport());
  const float top = framed_ ? DrawGame(with_banners) : 0;
  std::optional<std::string> picked;
  if (show_panel_)
    picked = panel_.Draw(feed_ ? &*feed_ : nullptr, condition(), remote_, look_, spawn_,
                         /*may_pick=*/place_ == nullptr);
  if (with_banners) DrawBanners(condition(), remote_.notice(), viewport().left_inset, top);
  gui_.EndFrame();
  if (picked) Open(*picked);
}

// Whoever came to play has only the panel for that, so that no stray key or click upsets the match.
bool Viewer::GivesCommands() const { return !came_to_play_ && remote_.MayCommand(feed_->session()); }

Viewport Viewer::viewport() const {
  const glm::dvec2 size = window_.size();
  return {size.x, size.y, show_panel_ ? std::min<double>(Panel::Width(), size.x / 2) : 0};
}

Condition Viewer::condition() const {
  using Tone = Condition::Tone;
  if (place_ != nullptr && !place_->ticket()) return place_->trouble();
  if (!feed_)
    return {"No session", Tone::kQuiet, "The first to be created opens here: carom create NAME SCENE"};
  if (feed_->status().state == client::FollowState::kLive) {
    if (!stage_.error().empty()) return {"Incomplete", Tone::kBad, stage_.error()};
    if (!framed_) return {"Loading", Tone::kQuiet, "Fetching the scene's meshes."};
  }
  return Describe(feed_->status());
}

}  // namespace carom::viewer
