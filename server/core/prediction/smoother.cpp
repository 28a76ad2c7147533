#include "server/core/prediction/smoother.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace carom::prediction {
namespace {

// An offset shrinks to 1/e in this many seconds. Less looks like a jump, and more shows for too long what is
// known to be wrong. It is the same for all, so that a ball stays on what it rests on.
constexpr double kFadeSeconds = 0.07;
// Metres and radians. A smaller offset is dropped, so that a scene at rest comes to be drawn at rest.
constexpr double kLeastOffset = 1e-7;

bool IsSamePlace(const ShownBall& a, const ShownBall& b) { return a.state.position == b.state.position; }

bool IsSamePlace(const ShownCollider& a, const ShownCollider& b) {
  return a.pose.position() == b.pose.position() && a.pose.rotation() == b.pose.rotation();
}

template <class Body>
bool Differs(const std::vector<Body>& first, const std::vector<Body>& second, decltype(Body::id) id) {
  const Body* a = FindBody(first, id);
  const Body* b = FindBody(second, id);
  return a == nullptr || b == nullptr ? a != b : !IsSamePlace(*a, *b);
}

Vec3 Faded(const Vec3& offset, double kept) {
  return geometry::LargestMagnitude(offset) < kLeastOffset ? Vec3{0} : offset * kept;
}

}  // namespace

void Smoother::Apply(const Timeline& timeline, double elapsed, double most_ticks, Picture& picture) {
  correction_ = 0;
  double before = picture.tick;
  if (shown_) {
    before = std::clamp(shown_->tick, picture.tick - most_ticks, picture.tick);
    const bool has_clock_jumped = before != shown_->tick;
    if (timeline.Covers(before)) {
      Picture now_known;
      timeline.Sample(before, now_known);
      AddCorrections(timeline, now_known, has_clock_jumped);
    }
  }
  teleported_balls_.clear();
  teleported_colliders_.clear();
  shown_ = picture;
  anchor_.tick = std::ceil(picture.tick) - 1;
  if (timeline.Covers(anchor_.tick)) timeline.Sample(anchor_.tick, anchor_);

  const double kept = std::exp(-elapsed / kFadeSeconds);
  DrawBalls(timeline, kept, (picture.tick - before) * timeline.tick_seconds(), picture);
  DrawColliders(kept, picture);
}

// An input takes effect up to a tick before the picture that precedes it. That is no error to hide, so only
// bodies that differ at the anchor are corrected.
void Smoother::AddCorrections(const Timeline& timeline, const Picture& now_known, bool has_clock_jumped) {
  Picture anchor;
  if (!has_clock_jumped) {
    if (!timeline.Covers(anchor_.tick)) return;
    timeline.Sample(anchor_.tick, anchor);
  }
  for (const ShownBall& ball : now_known.balls) {
    const ShownBall* was = FindBody(shown_->balls, ball.id);
    // A predicted ball's id may have gone to one that another player spawned first.
    if (was == nullptr || was->group != ball.group || teleported_balls_.contains(ball.id)) continue;
    if (!has_clock_jumped && !Differs(anchor_.balls, anchor.balls, ball.id)) continue;
    const Vec3 jump = timeline.space().Offset(was->state.position, ball.state.position);
    balls_[ball.id].shift += jump;
    correction_ = std::max(correction_, glm::length(jump));
  }
  for (const ShownCollider& collider : now_known.colliders) {
    if (teleported_colliders_.contains(collider.id)) continue;
    if (!has_clock_jumped && !Differs(anchor_.colliders, anchor.colliders, collider.id)) continue;
    const ShownCollider* known = FindBody(shown_->colliders, collider.id);
    const geometry::Pose was =
        known != nullptr ? known->pose : timeline.FirstPoseOf(collider.id).value_or(collider.pose);
    const Vec3 jump = was.PointToWorld(collider.pivot) - collider.pose.PointToWorld(collider.pivot);
    Offset& offset = colliders_[collider.id];
    offset.shift += jump;
    offset.turn = collider.pose.TurnTo(was.Moved(Vec3{0}, offset.turn));
    correction_ = std::max(correction_, glm::length(jump));
  }
}

void Smoother::DrawBalls(const Timeline& timeline, double kept, double seconds, Picture& picture) {
  std::erase_if(balls_, [&](const auto& entry) { return FindBody(picture.balls, entry.first) == nullptr; });
  for (ShownBall& ball : picture.balls) {
    BallLook& look = balls_[ball.id];
    look.shift = Faded(look.shift, kept);
    look.turned = look.turned.Moved(Vec3{0}, ball.state.spin * seconds);
    ball.state.position = timeline.space().Wrap(ball.state.position + look.shift);
    ball.orientation = look.turned.orientation();
  }
}

void Smoother::DrawColliders(double kept, Picture& picture) {
  std::erase_if(colliders_,
                [&](const auto& entry) { return FindBody(picture.colliders, entry.first) == nullptr; });
  for (ShownCollider& collider : picture.colliders) {
    const auto found = colliders_.find(collider.id);
    if (found == colliders_.end()) continue;
    Offset& offset = found->second;
    offset = {Faded(offset.shift, kept), Faded(offset.turn, kept)};
    const Vec3 arm = collider.pose.DirectionToWorld(collider.pivot);
    collider.pose = collider.pose.Moved(offset.shift + arm - geometry::Turned(arm, offset.turn), offset.turn);
  }
}

}  // namespace carom::prediction
