// The settings under View in the panel.
#pragma once

#include "clients/viewer/model/cutaway.h"

namespace carom::viewer {

// How the scene is drawn. None of it reaches the server.
struct ViewSettings {
  bool trails = true;
  bool contacts = true;
  bool gizmos = true;
  bool labels = true;
  bool spin_marks = true;
  bool shadows = true;
  bool smooth_edges = true;
  double trail_seconds = 0.8;
  WallStyle walls = WallStyle::kAutomatic;
};

}  // namespace carom::viewer
