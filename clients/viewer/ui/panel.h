// The controls and figures beside the scene, and the banner over it. Call these inside a Gui frame.
#pragma once

#include <optional>

#include "clients/viewer/model/status_message.h"
#include "clients/viewer/model/view_settings.h"
#include "clients/viewer/source/commands.h"
#include "clients/viewer/source/live_source.h"

namespace carom::viewer {

class Panel {
 public:
  // The panel's width in pixels. Unlike the rest, it may be called between frames.
  [[nodiscard]] static float Width();

  // `source` is null while no session is open. Returns the session that the user picked, if any.
  [[nodiscard]] std::optional<std::string> Draw(const LiveSource* source, const StatusMessage& status_message,
                                                CallQueue& calls, ViewSettings& settings,
                                                SpawnSettings& spawn, bool may_pick);

 private:
  void DrawClock(const v1::SessionInfo& info, const Commands& commands);
  void DrawForces(const Commands& commands);
  void FollowServer(const client::FollowStatus& status);

  // What the sliders show: the server's values, but the user's during an edit and just after it.
  Vec3 gravity_{0};
  Vec3 wind_{0};
  double drag_ = 0;
  double time_scale_ = 1;
  double held_until_ = 0;  // On ImGui's clock.
};

// The panel for a recording of `session`, which has no commands.
void DrawReplayPanel(const std::string& session, const RenderState& state,
                     const StatusMessage& status_message, ViewSettings& settings);

// Shows the message's detail, if it has one, and any notice, over the scene to the right of `left` and
// below `top`. Returns the y at which the first ends.
float DrawBanners(const StatusMessage& status_message, const std::string& notice, float left, float top);

}  // namespace carom::viewer
