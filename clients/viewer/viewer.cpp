#include "clients/viewer/viewer.h"

#include <GLFW/glfw3.h>
#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <set>
#include <thread>
#include <utility>

#include "clients/viewer/model/wire.h"
#include "clients/viewer/ui/headline.h"
#include "clients/viewer/ui/hud.h"
#include "clients/viewer/ui/plate.h"
#include "clients/viewer/ui/seat_bar.h"

namespace carom::viewer {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kFollowInterval = 16ms;      // Between updates, before a screenshot.
constexpr auto kSceneTimeout = 5min;        // For a screenshot.
constexpr double kSpawnRadiusShare = 0.01;  // A share of the camera's distance, if there are no balls.
constexpr auto kEarlyStartInterval = 1s;    // Between two tries.

bool CollidesWithItself(const v1::Setting& setting, const std::string& group) {
  const std::string name = GroupOrDefault(group);
  return std::none_of(setting.pairs().begin(), setting.pairs().end(), [&](const v1::Pair& pair) {
    return pair.response() == v1::Pair::PASS &&
           std::count(pair.groups().begin(), pair.groups().end(), name) == 2;
  });
}

std::set<std::string> KeysBoundBy(const v1::Seat* seat) {
  std::set<std::string> names;
  if (seat == nullptr) return names;
  for (const v1::Binding& binding : seat->bindings())
    names.insert(binding.keys().begin(), binding.keys().end());
  return names;
}

std::string InvitationTo(const std::string& match, const std::string& server_arguments) {
  return fmt::format("carom-viewer {} --play {}", match, server_arguments);
}

}  // namespace

Viewer::Viewer(const client::Endpoint& server, TokenWatcher token, const ViewerOptions& options,
               const std::atomic<bool>& interrupted)
    : token_(std::move(token)),
      server_arguments_("--server " + server.address +
                        (server.tls || !server.ca_file.empty() ? " --tls" : "")),
      starts_early_(options.starts_early),
      connection_(server),
      interrupted_(interrupted),
      calls_(server, /*lists_sessions=*/!options.join),
      loader_([this](const std::string& hash,
                     const std::stop_token& stop) { return connection_.GetMesh(hash, stop); },
              [this](const std::string& hash, const std::stop_token& stop) {
                return connection_.GetAsset(hash, stop);
              }),
      membership_(server, options.applicant, token_.subject()),
      display_(options.size, options.visible, options.panel) {
  if (options.join) membership_.JoinNow(*options.join);
  if (const auto& ticket = membership_.ticket()) {
    Open(*ticket);
  } else if (!options.session.empty()) {
    Open(options.session);
  }
}

void Viewer::Run() {
  const auto update = [&](const std::vector<int>& keys, const Gestures& gestures) {
    for (const int key : keys) HandleKey(key);
    HandleGestures(gestures);
    HandleOffers(gestures);
    Update();
  };
  display_.Run(interrupted_, update, [&] {
    Draw();
    DrawOverlay(/*with_controls=*/true);
  });
}

void Viewer::SaveScreenshot(const std::filesystem::path& file, std::chrono::duration<double> delay) {
  const auto follow = [&] {
    std::this_thread::sleep_for(kFollowInterval);
    Update();
    if (membership_.state() == PlaceState::kLost || membership_.state() == PlaceState::kNoRoom)
      throw std::runtime_error(membership_.reason());
    const client::FollowStatus& status = source_->status();
    if (interrupted_) throw std::runtime_error("interrupted before the screenshot was taken");
    if (status.state != client::FollowState::kLive && !status.message.empty())
      throw std::runtime_error(status.message);
    if (!loader_.error().empty()) throw std::runtime_error(loader_.error());
  };
  for (const Clock::time_point start = Clock::now(); !framed_; follow()) {
    if (Clock::now() - start > kSceneTimeout) throw std::runtime_error("the scene did not arrive in time");
  }
  for (const Clock::time_point start = Clock::now(); Clock::now() - start < delay;) follow();
  Draw();
  DrawOverlay(/*with_controls=*/display_.shows_panel());
  display_.Save(file);
}

void Viewer::Open(const std::string& session) { ClearFor(source_.emplace(connection_, session)); }

void Viewer::Open(const v1::Ticket& ticket) { ClearFor(source_.emplace(connection_, ticket)); }

void Viewer::ClearFor(const LiveSource& source) {
  loader_.Clear();
  framed_ = false;
  controls_ = {};
  display_.window().SetTitle(source.session() + " - Carom");
  calls_.CheckRights(source.session());
}

void Viewer::UpdateToken() {
  if (source_ && source_->player() == nullptr && source_->status().finished() &&
      std::exchange(has_fresh_token_, false))
    Open(std::string(source_->session()));
  if (!token_.Update()) return;
  try {
    connection_.SetToken(token_.token());
  } catch (const client::Error& error) {
    return calls_.Notify(InPlainWords(error.what()));
  }
  calls_.SetToken(token_.token());
  membership_.SetToken(token_.token());
  has_fresh_token_ = true;
}

// Without its place, the viewer goes on watching.
void Viewer::UpdateMembership() {
  if (membership_.Update()) return Open(membership_.ticket().value());
  if (const std::string notice = membership_.TakeNotice(); !notice.empty()) calls_.Notify(notice);
  if (!source_ || source_->player() == nullptr || membership_.state() == PlaceState::kBusy) return;
  if (!source_->status().finished()) return membership_.Track(source_->ticket());
  if (membership_.ticket()) membership_.Lose(source_->status());
  if (!membership_.ticket()) Open(std::string(source_->session()));
}

void Viewer::UpdateMenu() {
  const client::FollowStatus& status = source_->status();
  const std::string& own_seat = source_->ticket().member().seat();
  const bool shows_game = status.info.is_game();
  calls_.SetListing(shows_game || membership_.state() == PlaceState::kNone);
  const std::vector<v1::SessionInfo> sessions =
      shows_game ? calls_.sessions() : std::vector<v1::SessionInfo>();
  menu_ = MenuFor({source_->session(), status, membership_.state(), own_seat, sessions});
  // A binding's key wins, or a last flick of a flipper could leave the match. The button is still there.
  for (Offer& offer : menu_.offers) {
    if (KeysBoundBy(seat()).contains(offer.key)) offer.key.clear();
  }
  // A round that is over is left for the player to look at.
  if (starts_early_ && MayGetReady(status, own_seat) && !status.standing->over() &&
      Clock::now() >= next_early_start_) {
    next_early_start_ = Clock::now() + kEarlyStartInterval;
    GetReady(/*quietly=*/true);
  }
}

void Viewer::Accept(const Offer& offer) {
  switch (offer.action) {
    case Offer::Action::kFindMatch:
      return membership_.Ask({JoinTarget::Kind::kMatch, offer.session});
    case Offer::Action::kPrivateMatch:
      return membership_.Ask({JoinTarget::Kind::kPrivateMatch, offer.session});
    case Offer::Action::kWatch:
      return Open(offer.session);
    case Offer::Action::kReady:
      return GetReady(/*quietly=*/false);
    case Offer::Action::kJoinAgain:
      return membership_.Rejoin();
    case Offer::Action::kCopyInvitation:
      return display_.window().SetClipboard(InvitationTo(source_->session(), server_arguments_));
  }
}

// If the match has begun meanwhile, the player has what they asked for.
void Viewer::GetReady(bool quietly) {
  const auto call = [ticket = source_->ticket(), quietly](const client::Connection& server) {
    try {
      server.Ready(ticket);
    } catch (const client::Error& error) {
      if (!quietly && error.code() != client::StatusCode::kFailedPrecondition) throw;
    }
  };
  calls_.Post(call, "ready");
}

void Viewer::Update() {
  UpdateToken();
  UpdateMembership();
  if (!source_) {
    const std::vector<v1::SessionInfo> sessions = calls_.sessions();
    if (sessions.empty()) return;
    Open(sessions.front().name());
  }
  // The session is gone. Whichever comes to have its name is another scene, so nothing of this one is kept.
  if (source_->status().code == client::StatusCode::kNotFound && source_->status().setting != nullptr) {
    Open(std::string(source_->session()));
  }

  const std::string session_before = source_->session();
  source_->Update(display_.settings().trail_seconds);
  if (source_->session() != session_before) ClearFor(*source_);
  UpdateMenu();
  loader_.Update(source_->status().setting, source_->balls(), source_->colliders());
  loader_.SetWallStyle(display_.settings().walls);
  if (!framed_ && loader_.ready()) {
    framed_ = true;
    display_.FrameScene(loader_, *source_, seat());
    if (seat() != nullptr && source_->status().info.unlisted())
      std::cout << "Friends join with: " << InvitationTo(source_->session(), server_arguments_) << '\n'
                << std::flush;
    MatchSpawnToScene();
    display_.ChooseDefaultsFor(*source_->status().setting);
    source_->ReportProblems(loader_.scene()->looks.get());
  }
  if (framed_) display_.DirectCamera(loader_, *source_, seat());
  display_.SetBoundKeys(KeysBoundBy(seat()));
}

// A new ball is like the one of middling speed, so that it fits in whatever the scene's scale.
void Viewer::MatchSpawnToScene() {
  const std::vector<Ball>& balls = source_->balls();
  spawn_ = {.radius = kSpawnRadiusShare * display_.camera().distance()};
  if (balls.empty()) return;
  const auto speed = [&](std::size_t index) { return glm::length(balls[index].velocity); };
  std::vector<std::size_t> order(balls.size());
  std::iota(order.begin(), order.end(), 0);
  const auto middle = order.begin() + std::ssize(order) / 2;
  std::nth_element(order.begin(), middle, order.end(),
                   [&](std::size_t a, std::size_t b) { return speed(a) < speed(b); });
  spawn_ = {.radius = balls[*middle].radius, .speed = speed(*middle), .group = source_->GroupOf(*middle)};
}

void Viewer::HandleKey(int key) {
  if (!framed_) return;
  if (key == GLFW_KEY_F) display_.FrameScene(loader_, *source_, seat());
  if (!GivesCommands()) return;
  const Commands commands(calls_, source_->session());
  if (key == GLFW_KEY_SPACE) commands.SetPaused(!source_->status().info.paused());
  if (key == GLFW_KEY_S) commands.Step();
  if (key == GLFW_KEY_R) commands.Reset();
}

void Viewer::HandleGestures(const Gestures& gestures) {
  if (!framed_) return;
  display_.camera().Zoom(gestures.zoom_steps);
  if (seat() != nullptr) {
    // The left button is the game's.
    display_.camera().Orbit(gestures.pan, display_.viewport());
    return controls_.Update(gestures, display_.window().gestures(), *source_, *loader_.scene(),
                            display_.camera(), display_.viewport());
  }
  display_.camera().Orbit(gestures.orbit, display_.viewport());
  display_.camera().Pan(gestures.pan, display_.viewport());
  if (!GivesCommands()) return;
  for (const glm::dvec2& click : gestures.clicks) {
    const Ray ray = display_.camera().RayThrough(click, display_.viewport());
    const double depth = glm::dot(display_.camera().target() - ray.origin, ray.direction);
    spawn_.collide = CollidesWithItself(*source_->status().setting, spawn_.group);
    const auto plane = PlaneOfPlay(*source_->status().setting, *loader_.scene(), source_->balls());
    Commands(calls_, source_->session()).Spawn(spawn_, ray, depth, plane, loader_.scene(), loader_.cutaway());
  }
}

void Viewer::HandleOffers(const Gestures& gestures) {
  const std::vector<Offer>& offers = menu_.offers;
  for (const WidgetEvent& event : gestures.widgets) {
    if (event.widget.kind == Widget::Kind::kOffer && event.phase == WidgetEvent::Phase::kPress &&
        event.widget.index < std::ssize(offers))
      return Accept(offers[event.widget.index]);
  }
  for (const KeyEvent& event : gestures.keys) {
    const auto offer = std::ranges::find(offers, event.name, &Offer::key);
    if (event.down && offer != offers.end()) return Accept(*offer);
  }
}

void Viewer::Draw() {
  const std::optional<Shot>& aim = controls_.aim();
  display_.DrawScene(loader_, framed_ ? &*source_ : nullptr, aim ? &*aim : nullptr);
}

std::vector<Widget> Viewer::DrawFooter(bool with_controls) {
  Viewport above = display_.viewport();
  SeatBar bar;
  if (const v1::Seat* own = seat(); own != nullptr && with_controls) {
    bar = DrawSeatBar(*own, *source_->status().standing, controls_, above);
    above.height = bar.top + Em(kHudMargin);
  }
  std::vector<std::string> remarks;
  const auto round_trip = source_->player() != nullptr ? source_->round_trip() : calls_.round_trip();
  // A game with looks of its own shows figures only beside the panel.
  const v1::Setting& setting = *source_->status().setting;
  const bool is_plain = !setting.has_looks() && !source_->status().info.is_game();
  if (round_trip && !setting.seats().empty() && (display_.shows_panel() || is_plain)) {
    const bool is_predicting = source_->player() != nullptr && source_->player()->status().predicting;
    remarks.push_back(fmt::format("Round trip {:.1f} ms{}", 1e3 * round_trip->count(),
                                  is_predicting ? ", predicting" : ""));
  }
  DrawFootnotes(source_->notices(), remarks, above);
  return bar.widgets;
}

std::vector<Widget> Viewer::DrawHeader(bool with_controls) {
  const Viewport viewport = display_.viewport();
  const Scoreboard board =
      framed_ ? ScoreboardOf(source_->status(), source_->ticket().member().seat()) : Scoreboard();
  float top = DrawScoreboard(board, viewport);
  if (!with_controls) return DrawHeadline(board, {}, viewport, top);
  top = DrawBanners(status_message(), calls_.notice(), static_cast<float>(viewport.left_inset), top);
  return DrawHeadline(board, menu_, viewport, top);
}

void Viewer::DrawOverlay(bool with_controls) {
  display_.BeginOverlay(loader_, framed_ ? &*source_ : nullptr);
  std::optional<std::string> picked;
  if (display_.shows_panel())
    picked = panel_.Draw(source_ ? &*source_ : nullptr, status_message(), calls_, display_.settings(), spawn_,
                         /*may_pick=*/membership_.state() == PlaceState::kNone);
  const std::vector<Widget> below = framed_ ? DrawFooter(with_controls) : std::vector<Widget>();
  std::vector<Widget> widgets = DrawHeader(with_controls);
  widgets.insert(widgets.end(), below.begin(), below.end());
  display_.window().gestures().SetWidgets(std::move(widgets));
  display_.EndOverlay();
  if (picked) Open(*picked);
}

// A player gives commands only through the panel, so that no stray key or click upsets the match. A game's
// template takes none.
bool Viewer::GivesCommands() const {
  return !membership_.wants_seat() && !source_->status().info.is_game() &&
         calls_.MayCommand(source_->session());
}

StatusMessage Viewer::status_message() const {
  StatusMessage message = session_message();
  const double seconds_left = token_.seconds_left().value_or(kInfinity);
  // The server's clock decides when the token has expired.
  const bool refused = source_ && source_->status().code == client::StatusCode::kUnauthenticated;
  if (seconds_left > kTokenWarningSeconds || (!refused && !message.detail.empty())) return message;
  return DescribeExpiry(refused ? 0 : std::max(seconds_left, 1.0), token_.file(), membership_.seconds_held());
}

StatusMessage Viewer::session_message() const {
  using Severity = StatusMessage::Severity;
  const PlaceState place = membership_.state();
  if (place != PlaceState::kNone && place != PlaceState::kHeld) return membership_.status_message();
  if (!source_)
    return {"No session", Severity::kQuiet, "The first to be created opens here: carom create NAME SCENE"};
  if (source_->status().state == client::FollowState::kLive) {
    if (!loader_.error().empty()) return {"Incomplete", Severity::kBad, loader_.error()};
    if (!framed_) return {"Loading", Severity::kQuiet, "Fetching the scene's meshes."};
  }
  StatusMessage message = Describe(source_->status(), source_->session());
  if (source_->status().state == client::FollowState::kReconnecting && membership_.seconds_held() > 0)
    message.detail +=
        fmt::format("\nYour seat is held for {:.0f} s from the break.", membership_.seconds_held());
  return message;
}

}  // namespace carom::viewer
