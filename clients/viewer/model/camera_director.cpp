#include "clients/viewer/model/camera_director.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "clients/viewer/model/framing.h"

namespace carom::viewer {
namespace {

// Seconds by which the camera lags the ball that it follows. Less shows every bounce as a jolt, and more
// loses a fast ball.
constexpr double kFollowLag = 0.12;
constexpr double kLeastFreeShare = 0.7;  // Of a low window, the scene gets this much of the height anyway.

const Ball* FollowedBall(const CameraDirector::Subject& subject) {
  const std::string& group = GivenCamera(subject.setting, subject.seat).follow();
  const Ball* first = nullptr;
  for (std::size_t i = 0; i < subject.balls.size() && !group.empty(); ++i) {
    const Ball& ball = subject.balls[i];
    if ((first == nullptr || ball.id < first->id) && subject.group_of(i) == group) first = &ball;
  }
  return first;
}

Camera WantedCamera(const CameraDirector::Subject& subject) {
  Viewport free = subject.viewport;
  free.height =
      std::max(free.height - subject.covered_above - subject.covered_below, kLeastFreeShare * free.height);
  Camera camera = OpeningCamera(subject.setting, subject.scene, subject.balls, free, subject.seat);
  camera.WidenLens(subject.viewport.height / free.height);
  if (const Ball* ball = FollowedBall(subject)) {
    camera.MoveTarget(ball->position);
  } else {
    const double covered = subject.viewport.height - free.height;
    camera.Pan({0, std::min(subject.covered_above, covered) - covered / 2}, subject.viewport);
  }
  return camera;
}

}  // namespace

void CameraDirector::Cut(const Subject& subject, Camera& camera) {
  camera = WantedCamera(subject);
  given_ = GivenCamera(subject.setting, subject.seat).SerializeAsString();
  viewport_ = subject.viewport;
  untouched_ = camera;
  easing_from_.reset();
}

void CameraDirector::Update(const Subject& subject, double elapsed_seconds, Camera& camera) {
  if (untouched_ != camera) untouched_.reset();
  const std::string given = GivenCamera(subject.setting, subject.seat).SerializeAsString();
  const bool resized =
      subject.viewport.width != viewport_.width || subject.viewport.height != viewport_.height;
  viewport_ = subject.viewport;
  if (std::exchange(given_, given) != given) {
    easing_from_ = camera;
    eased_seconds_ = 0;
  }

  if (easing_from_) {
    eased_seconds_ += elapsed_seconds;
    if (eased_seconds_ >= kEaseSeconds) return Cut(subject, camera);
    camera = Camera::Between(*easing_from_, WantedCamera(subject),
                             glm::smoothstep(0.0, kEaseSeconds, eased_seconds_));
  } else if (resized && untouched_) {
    Cut(subject, camera);
  } else if (const Ball* ball = FollowedBall(subject)) {
    camera.MoveTarget(glm::mix(ball->position, camera.target(), std::exp(-elapsed_seconds / kFollowLag)));
    if (untouched_) untouched_ = camera;
  }
}

}  // namespace carom::viewer
