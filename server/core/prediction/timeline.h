// Where everything is over a run of ticks, so that any instant of them can be drawn.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "server/core/physics/world.h"

namespace carom::prediction {

using geometry::Vec3;

struct ShownBall {
  physics::ParticleId id{};
  physics::State state;
  double radius = 0;
  physics::Color color = physics::kNoColor;
  physics::Group group = 0;
  geometry::Quaternion orientation{0, 0, 0, 1};  // Only a picture for display has one.
};

struct ShownCollider {
  physics::ColliderId id{};
  geometry::Pose pose;
  Vec3 velocity{0};  // Of the pivot.
  Vec3 angular_velocity{0};
  Vec3 pivot{0};  // In its own frame.
};

// One instant. Both lists are by rising id.
struct Picture {
  double tick = 0;
  std::vector<ShownBall> balls;
  std::vector<ShownCollider> colliders;  // Those that move or have moved.
};

// Takes one of a picture's lists. Returns null if it lacks that id.
template <class Body>
[[nodiscard]] const Body* FindBody(const std::vector<Body>& bodies, decltype(Body::id) id) {
  const auto found = std::ranges::lower_bound(bodies, id, {}, &Body::id);
  return found != bodies.end() && found->id == id ? &*found : nullptr;
}

class Timeline {
 public:
  // Forgets all, and goes on from the world's tick.
  void Restart(const physics::World& world);
  // Steps the world, which must be at end(), and keeps what that shows. Returns false if the step yielded.
  [[nodiscard]] bool Step(physics::World& world, const std::function<bool()>& should_yield);
  void ForgetBefore(physics::Tick tick);
  void ForgetAfter(physics::Tick tick);

  [[nodiscard]] physics::Tick begin() const { return begin_; }
  [[nodiscard]] physics::Tick end() const { return begin_ + ticks_.size(); }
  [[nodiscard]] bool Covers(double tick) const {
    return tick > static_cast<double>(begin()) && tick <= static_cast<double>(end());
  }
  [[nodiscard]] const geometry::Space& space() const { return space_; }
  [[nodiscard]] double tick_seconds() const { return tick_seconds_; }

  // The tick must be covered. A whole one is shown as its step left it, before any command.
  void Sample(double tick, Picture& picture) const;
  // Where the collider was when it first moved, if the timeline has it.
  [[nodiscard]] std::optional<geometry::Pose> FirstPoseOf(physics::ColliderId id) const;

  // The world as it is.
  static void Sample(const physics::World& world, Picture& picture);

 private:
  // A ball goes straight to where its last path of the tick began, and straight on from there. So it is seen
  // to touch what it hits.
  struct BallMove {
    ShownBall start;
    double bend_share = 0;  // Of the tick. Zero if no path began within it.
    physics::State bend;
    physics::State end;
  };
  struct ColliderMove {
    physics::ColliderId id{};
    geometry::MovingPose motion;
  };
  struct TickMoves {
    std::vector<BallMove> balls;
    std::vector<ColliderMove> colliders;
  };

  physics::Tick begin_ = 0;
  double tick_seconds_ = 0;
  geometry::Space space_;
  std::deque<TickMoves> ticks_;
};

}  // namespace carom::prediction
