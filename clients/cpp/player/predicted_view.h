// What a player sees when the physics is not predicted: the stream's display, which runs a little behind the
// latest frame, with the seat's colliders at the tick that a move made now will be in time for.
#pragma once

#include <vector>

#include "clients/cpp/player/correction_smoother.h"
#include "clients/cpp/player/input_queue.h"

namespace carom::client {

// It reads no clock and takes no lock.
class PredictedView {
 public:
  using Time = InputQueue::Time;

  // The queue must outlive the view.
  explicit PredictedView(const InputQueue& queue);

  // Turns the snapshot of Follower::SampleForDisplay into that of Player::SampleForDisplay.
  void Show(Snapshot& snapshot, Time now);

 private:
  const InputQueue& queue_;
  Time shown_at_;
  double shown_tick_ = 0;
  CorrectionSmoother smoother_;
  // Scratch space, kept to avoid allocating in each frame.
  std::vector<MovingCollider> before_;
  std::vector<MovingCollider> own_;
};

}  // namespace carom::client
