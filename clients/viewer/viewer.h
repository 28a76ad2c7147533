// The viewer of a live session: it joins a LiveSource to the display and the panel.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "clients/viewer/model/player_input.h"
#include "clients/viewer/source/membership.h"
#include "clients/viewer/source/seat_controls.h"
#include "clients/viewer/source/token_watcher.h"
#include "clients/viewer/ui/display.h"
#include "clients/viewer/ui/panel.h"

namespace carom::viewer {

struct ViewerOptions {
  std::string session;  // Empty: the first that the server has.
  std::optional<JoinTarget>
      join;  // Without it the viewer only follows the session, until the user asks to play.
  Applicant applicant;
  bool starts_early = false;  // Agrees to start a match without more players, as soon as that counts.
  glm::ivec2 size{1280, 800};
  bool visible = true;
  bool panel = true;
};

class Viewer {
 public:
  // Throws if there is no display, or if the server refuses to let it join. Both ways of running end soon
  // after `interrupted` is set. The watcher's token must be the endpoint's.
  Viewer(const client::Endpoint& server, TokenWatcher token, const ViewerOptions& options,
         const std::atomic<bool>& interrupted);

  // Until the user quits.
  void Run();

  // Waits for the scene, follows it for `delay`, and writes it as a PNG. Throws if any of that fails.
  void SaveScreenshot(const std::filesystem::path& file, std::chrono::duration<double> delay);

 private:
  void Open(const std::string& session);
  void Open(const v1::Ticket& ticket);
  void ClearFor(const LiveSource& source);
  void Update();
  void UpdateToken();
  void UpdateMembership();
  void UpdateMenu();
  void Accept(const Offer& offer);
  void GetReady(bool quietly);
  void MatchSpawnToScene();
  void HandleKey(int key);
  void HandleGestures(const Gestures& gestures);
  void HandleOffers(const Gestures& gestures);
  void Draw();
  // These two return the widgets that they draw.
  std::vector<Widget> DrawFooter(bool with_controls);
  std::vector<Widget> DrawHeader(bool with_controls);
  void DrawOverlay(bool with_controls);

  // Null without a seat, and until the scene has arrived.
  [[nodiscard]] const v1::Seat* seat() const { return framed_ ? source_->seat() : nullptr; }
  [[nodiscard]] bool GivesCommands() const;
  [[nodiscard]] StatusMessage status_message() const;
  // The same, without a word of the token's expiry.
  [[nodiscard]] StatusMessage session_message() const;

  TokenWatcher token_;
  bool has_fresh_token_ = false;        // As Membership's, for a stream without a place.
  const std::string server_arguments_;  // What a friend must give to reach the server.
  const bool starts_early_;
  client::Connection connection_;
  const std::atomic<bool>& interrupted_;
  // Declared before the display, so that the window closes without waiting for their threads.
  CallQueue calls_;
  SceneLoader loader_;
  std::optional<LiveSource> source_;
  // Declared after the source, so that it is destroyed first: others then see the viewer leave, not drop out.
  Membership membership_;

  Display display_;
  Panel panel_;

  SpawnSettings spawn_;
  SeatControls controls_;
  Menu menu_;
  std::chrono::steady_clock::time_point next_early_start_;
  bool framed_ = false;  // The scene has arrived, and the camera has been put in its place.
};

}  // namespace carom::viewer
