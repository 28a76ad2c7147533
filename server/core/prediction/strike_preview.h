// Plays a strike out in a copy of the world, a little at a time.
#pragma once

#include <utility>
#include <vector>

#include "server/core/prediction/rollback.h"

namespace carom::prediction {

// The way of one ball's centre, from where the strike finds it. In periodic space it is not wrapped.
struct Course {
  physics::ParticleId particle{};
  double radius = 0;
  // Zero for the ball that is struck, one for a ball that it hits, and more for those that move after them.
  int generation = 0;
  std::vector<Vec3> points;
};

struct Preview {
  // In the order in which their balls are reached. Empty if the strike would be refused.
  std::vector<Course> courses;
  // Its balls have stopped or gone, or it has reached the time that the seat's right allows.
  bool is_complete = false;
};

class StrikePreview {
 public:
  // The strike is made at `tick`, after what is expected until then.
  StrikePreview(const Rollback& rollback, const StrikeIntent& strike, physics::Tick tick);

  // Goes on until the preview is complete, or it is told to yield. Each call gets somewhere.
  void Continue(const ShouldYield& should_yield);

  [[nodiscard]] const Preview& preview() const { return preview_; }
  [[nodiscard]] const StrikeIntent& strike() const { return strike_; }
  // Nothing moved when it began, so it would be the same at any later tick.
  [[nodiscard]] bool is_timeless() const { return is_timeless_; }

 private:
  void Strike();
  void FollowImpact(const physics::Event& impact);
  void FollowWakingBalls();
  void AddCourse(physics::Slot slot, int generation, const Vec3& start);
  // Returns whether any of the courses' balls still moves.
  [[nodiscard]] bool ExtendCourses();
  void Extend(std::size_t course, const Vec3& centre);

  physics::World world_;
  Expectations expectations_;
  StrikeIntent strike_;
  physics::Tick strike_tick_;
  physics::Tick last_tick_ = physics::kNever;
  bool is_timeless_;
  bool is_in_step_ = false;
  Preview preview_;
  std::vector<std::pair<physics::ParticleId, Vec3>>
      still_;                   // The balls that have not moved since the strike.
  std::vector<Vec3> headings_;  // For each course: the direction in which its last stretch set out.
};

}  // namespace carom::prediction
