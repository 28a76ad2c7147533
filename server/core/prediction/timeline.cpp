#include "server/core/prediction/timeline.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace carom::prediction {
namespace {

ShownCollider Show(physics::ColliderId id, const geometry::MovingPose& motion) {
  return {id, motion.pose, motion.VelocityAt(motion.Pivot(), 0), motion.spin,
          motion.unsteady ? motion.unsteady->pivot : Vec3{0}};
}

std::vector<ShownBall> BallsOf(const physics::World& world) {
  std::vector<ShownBall> balls;
  balls.reserve(world.particle_count());
  for (physics::Slot slot = 0; slot < world.slot_count(); ++slot) {
    if (!world.IsOccupied(slot)) continue;
    const physics::Body body = world.BodyOf(slot);
    balls.push_back({world.IdOf(slot), world.StateOf(slot), body.radius, body.color, body.group});
  }
  if (!std::ranges::is_sorted(balls, {}, &ShownBall::id)) std::ranges::sort(balls, {}, &ShownBall::id);
  return balls;
}

Vec3 Between(const Vec3& from, const Vec3& to, double share) { return from + (to - from) * share; }

}  // namespace

void Timeline::Restart(const physics::World& world) {
  begin_ = world.tick();
  tick_seconds_ = world.flight().tick_seconds();
  space_ = world.flight().space();
  ticks_.clear();
}

bool Timeline::Step(physics::World& world, const std::function<bool()>& should_yield) {
  const physics::Tick tick = world.tick();
  const std::vector<ShownBall> starts = BallsOf(world);
  TickMoves moves;
  for (const physics::ColliderId id : world.DrivenColliders())
    moves.colliders.push_back({id, world.MotionOf(id)});
  if (!world.Step({.should_yield = should_yield})) return false;

  space_ = world.flight().space();
  moves.balls.reserve(starts.size());
  for (const ShownBall& end : BallsOf(world)) {
    const physics::Path& path = world.PathOf(*world.Find(end.id));
    const physics::State path_start{path.arc.position, path.arc.velocity, end.state.spin};
    BallMove move{.start = end, .end = end.state};
    // An emitter's ball is new in this tick.
    const ShownBall* start = FindBody(starts, end.id);
    move.bend = move.start.state = start != nullptr ? start->state : path_start;
    if (path.tick == tick && path.offset > 0 && path.offset < tick_seconds_) {
      move.bend_share = path.offset / tick_seconds_;
      move.bend = path_start;
    }
    if (space_.is_periodic()) {
      move.bend.position -= space_.Excess(move.bend.position - move.start.state.position);
      move.end.position -= space_.Excess(move.end.position - move.bend.position);
    }
    moves.balls.push_back(move);
  }
  // A part's speed changes within the tick, so it is given the steady one that takes it to where it got.
  for (auto& [id, motion] : moves.colliders) {
    if (!world.colliders().at(id).collider.joint) continue;
    const geometry::MovingPose end = world.MotionOf(id);
    const Vec3 expected = (motion.spin + end.spin) * (tick_seconds_ / 2);
    // Past half a turn, the shortest one would go backwards.
    const Vec3 turn = expected + motion.pose.Moved(Vec3{0}, expected).TurnTo(end.pose);
    motion.velocity = (end.Pivot() - motion.Pivot()) / tick_seconds_;
    motion.spin = turn / tick_seconds_;
    if (motion.unsteady) motion.unsteady = {.pivot = motion.unsteady->pivot};
  }
  ticks_.push_back(std::move(moves));
  return true;
}

void Timeline::ForgetBefore(physics::Tick tick) {
  for (; begin_ < tick && !ticks_.empty(); ++begin_) ticks_.pop_front();
}

void Timeline::ForgetAfter(physics::Tick tick) {
  while (end() > tick && !ticks_.empty()) ticks_.pop_back();
}

void Timeline::Sample(double tick, Picture& picture) const {
  const double first = std::ceil(tick) - 1;
  const double share = tick - first;
  const TickMoves& moves = ticks_[static_cast<std::size_t>(static_cast<physics::Tick>(first) - begin_)];
  picture.tick = tick;
  picture.balls.clear();
  for (const auto& [start, bend_share, bend, end] : moves.balls) {
    physics::State& state = picture.balls.emplace_back(start).state;
    if (share < bend_share) {
      state.position = Between(state.position, bend.position, share / bend_share);
    } else {
      const double rest = (share - bend_share) / (1 - bend_share);
      state = {Between(bend.position, end.position, rest), Between(bend.velocity, end.velocity, rest),
               Between(bend.spin, end.spin, rest)};
    }
    state.position = space_.Wrap(state.position);
  }
  picture.colliders.clear();
  for (const auto& [id, motion] : moves.colliders)
    picture.colliders.push_back(Show(id, motion.From(share * tick_seconds_)));
}

std::optional<geometry::Pose> Timeline::FirstPoseOf(physics::ColliderId id) const {
  for (const TickMoves& moves : ticks_) {
    const auto found = std::ranges::find(moves.colliders, id, &ColliderMove::id);
    if (found != moves.colliders.end()) return found->motion.pose;
  }
  return std::nullopt;
}

void Timeline::Sample(const physics::World& world, Picture& picture) {
  picture.tick = static_cast<double>(world.tick());
  picture.balls = BallsOf(world);
  picture.colliders.clear();
  for (const physics::ColliderId id : world.DrivenColliders())
    picture.colliders.push_back(Show(id, world.MotionOf(id)));
}

}  // namespace carom::prediction
