// Turns the instants of a timeline that keeps being rewritten into pictures that do not jump.
#pragma once

#include <map>
#include <set>

#include "server/core/prediction/timeline.h"

namespace carom::prediction {

// A body follows the timeline with no lag. When news makes it jump, the jump is kept as an offset, which
// decays exponentially. The smoother also turns each ball by its spin, since the physics keeps no
// orientation.
class Smoother {
 public:
  // Call these two for a body that a command has put elsewhere, which should not be seen to glide there.
  void NoteTeleport(physics::ParticleId id) { teleported_balls_.insert(id); }
  void NoteTeleport(physics::ColliderId id) { teleported_colliders_.insert(id); }

  // Changes a sample of the timeline into what to draw, `elapsed` seconds after the picture before. The clock
  // can have moved on by at most `most_ticks` since then: any more is a jump too.
  void Apply(const Timeline& timeline, double elapsed, double most_ticks, Picture& picture);

  [[nodiscard]] std::optional<double> shown_tick() const {
    return shown_ ? std::optional(shown_->tick) : std::nullopt;
  }
  // The longest jump that the latest picture hid, in metres.
  [[nodiscard]] double correction() const { return correction_; }

 private:
  struct Offset {
    Vec3 shift{0};
    Vec3 turn{0};
  };
  struct BallLook {
    Vec3 shift{0};
    geometry::Pose turned;
  };

  void AddCorrections(const Timeline& timeline, const Picture& now_known, bool has_clock_jumped);
  void DrawBalls(const Timeline& timeline, double kept, double seconds, Picture& picture);
  void DrawColliders(double kept, Picture& picture);

  // The timeline as it was for the picture before: at that picture's instant, and at the last whole tick that
  // no later input of the player's can change.
  std::optional<Picture> shown_;
  Picture anchor_;
  std::map<physics::ParticleId, BallLook> balls_;
  std::map<physics::ColliderId, Offset> colliders_;
  std::set<physics::ParticleId> teleported_balls_;
  std::set<physics::ColliderId> teleported_colliders_;
  double correction_ = 0;
};

}  // namespace carom::prediction
