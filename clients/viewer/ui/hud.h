// A game's scoreboard and messages, over the scene. Call these inside a Gui frame.
#pragma once

#include <span>

#include "clients/viewer/model/camera.h"
#include "clients/viewer/model/scoreboard.h"

namespace carom::viewer {

// All but the headline. Returns the height that it takes at the top of the view, which may be zero.
float DrawScoreboard(const Scoreboard& board, const Viewport& viewport);

// In the bottom corners: the notices on the left, with the last one lowest, and the rest on the right.
void DrawFootnotes(std::span<const std::string> notices, std::span<const std::string> remarks,
                   const Viewport& viewport);

}  // namespace carom::viewer
