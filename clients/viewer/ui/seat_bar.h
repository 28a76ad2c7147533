// A seat's buttons, sticks, spin and line of help, along the bottom of the view. Call it inside a Gui frame.
#pragma once

#include <vector>

#include "clients/viewer/source/seat_controls.h"

namespace carom::viewer {

struct SeatBar {
  std::vector<Widget> widgets;
  float top = 0;  // What else is drawn in the corners should stay above this y.
};

[[nodiscard]] SeatBar DrawSeatBar(const v1::Seat& seat, const v1::Standing& standing,
                                  const SeatControls& controls, const Viewport& viewport);

}  // namespace carom::viewer
