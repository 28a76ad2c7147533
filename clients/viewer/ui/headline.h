// The plate in the middle of the view, which says where a match stands and offers the ways on.
#pragma once

#include <vector>

#include "clients/viewer/model/camera.h"
#include "clients/viewer/model/gestures.h"
#include "clients/viewer/model/offers.h"
#include "clients/viewer/model/scoreboard.h"

namespace carom::viewer {

// Call it inside a Gui frame. It stays below `top`, and returns a widget for each offer.
std::vector<Widget> DrawHeadline(const Scoreboard& board, const Menu& menu, const Viewport& viewport,
                                 float top);

}  // namespace carom::viewer
