// A table for air hockey as one seat sees it, read from the session's setting.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "carom/v1/state.pb.h"
#include "clients/cpp/snapshot.h"

namespace carom::physics {
class World;
}

namespace carom::client {

// The paddle is the seat's first collider. Its own goal is the sensor nearest to where that was placed, and
// the other goal the farthest.
struct Rink {
  // Throws std::invalid_argument, with what is missing, if the session is no such game.
  Rink(const v1::Setting& setting, const std::string& seat, double ticks_per_second);

  // The nearest place that the paddle can go to.
  [[nodiscard]] Vec3 Clamp(const Vec3& point) const;
  // Moves the puck on by whole sixtieths of a second, as if there were no paddles. A rink and its copies
  // serve one thread at a time.
  void Glide(Particle& puck, double seconds) const;

  double tick_rate = 0;
  v1::Control control;
  MovingCollider paddle;  // Where the scene places it.
  double paddle_radius = 0;
  double paddle_restitution = 1;
  std::vector<MovingCollider> opponents;  // The other paddles, where the scene places them.

  Vec3 own_goal{0};
  Vec3 other_goal{0};
  double goal_half_width = 0;
  // Each is of unit length.
  Vec3 up{0};
  Vec3 forward{0};
  Vec3 sideways{0};

 private:
  std::shared_ptr<physics::World> rails_;
};

}  // namespace carom::client
