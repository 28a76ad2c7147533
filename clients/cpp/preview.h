// What a strike would do, as for an aiming line.
#pragma once

#include <cstdint>
#include <vector>

#include "clients/cpp/snapshot.h"

namespace carom::client {

// The way of one ball's centre. In periodic space it is not wrapped.
struct Course {
  std::uint64_t particle = 0;
  double radius = 0;
  // Zero for the ball that is struck, one for a ball that it hits, and more for those that move after them.
  int generation = 0;
  std::vector<Vec3> points;
};

struct Preview {
  // The struck ball's comes first. Empty if the strike would be refused, or its right has a `preview` of
  // zero.
  std::vector<Course> courses;
  // Its balls have stopped or gone, or it has reached the time that the right allows.
  bool complete = false;
};

}  // namespace carom::client
