#include "clients/viewer/trails.h"

#include <algorithm>
#include <bit>

namespace carom::viewer {
namespace {

constexpr double kPointsPerTrail = 20;  // Where the path is smooth.
// A change of velocity, as a share of the speed, that is taken for a bounce.
constexpr double kSharpTurn = 0.3;
// Allows for a ball that was faster between two samples than at either.
constexpr double kReachMargin = 2;
constexpr double kWidthInRadii = 0.8;
constexpr double kOpacity = 0.6;

}  // namespace

void Trails::Record(std::span<const Ball> balls, double time, double duration) {
  if (time < time_ || time - time_ > duration) Clear();
  time_ = time;
  duration_ = duration;

  // A power of two, so that most trails carry on when the number of balls changes.
  const std::uint64_t stride = std::bit_ceil((balls.size() + kMaxTrails - 1) / kMaxTrails);
  std::map<std::uint64_t, Trail> kept;
  for (const Ball& ball : balls) {
    if (((ball.id - 1) & (stride - 1)) != 0) continue;
    if (auto known = trails_.extract(ball.id)) {
      Extend(known.mapped(), ball);
      kept.insert(std::move(known));
    } else {
      kept[ball.id] = {{{ball.position, time}}, ball, time};
    }
    if (kept.size() == kMaxTrails) break;
  }
  trails_ = std::move(kept);
}

void Trails::Extend(Trail& trail, const Ball& ball) const {
  const Ball& before = trail.head;
  const double elapsed = time_ - trail.head_time;
  const Vec3 travel = ball.position - before.position;
  const Vec3 turn = before.velocity - ball.velocity;
  const double speed = std::max(glm::length(before.velocity), glm::length(ball.velocity));
  std::deque<Point>& points = trail.points;

  if (glm::length(travel) > kReachMargin * speed * elapsed + ball.radius) {
    points.assign(1, {ball.position, time_});
  } else if (elapsed > 0 && glm::length(turn) > kSharpTurn * speed) {
    // The old line, run forward, meets the new line, run backward.
    const double after =
        std::clamp(glm::dot(travel - elapsed * ball.velocity, turn) / glm::dot(turn, turn), 0.0, elapsed);
    points.push_back({before.position + after * before.velocity, trail.head_time + after});
  } else if (time_ - points.back().time >= duration_ / kPointsPerTrail) {
    points.push_back({ball.position, time_});
  }
  while (points.size() > kMaxPoints || (points.size() > 1 && time_ - points[1].time >= duration_)) {
    points.pop_front();
  }
  trail.head = ball;
  trail.head_time = time_;
}

void Trails::AppendStreaks(std::vector<Streak>& streaks) const {
  for (const auto& [id, trail] : trails_) {
    const Ball& ball = trail.head;
    const auto end_at = [&](const Point& point) {
      const double life = std::max(1 - (time_ - point.time) / duration_, 0.0);
      return Streak::End{point.position, static_cast<float>(kWidthInRadii * ball.radius * life),
                         static_cast<float>(kOpacity * life)};
    };
    for (std::size_t i = 0; i < trail.points.size(); ++i) {
      const Point next = i + 1 < trail.points.size() ? trail.points[i + 1] : Point{ball.position, time_};
      if (next.position != trail.points[i].position) {
        streaks.push_back({end_at(trail.points[i]), end_at(next), ball.color});
      }
    }
  }
}

}  // namespace carom::viewer
