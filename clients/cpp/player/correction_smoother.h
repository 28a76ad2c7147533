// Hides the corrections to the prediction of a seat's colliders.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "clients/cpp/snapshot.h"

namespace carom::client {

// A predicted body follows the prediction with no lag. When a correction makes the prediction jump, the jump
// is kept as an offset on the display, and that offset decays exponentially.
class CorrectionSmoother {
 public:
  // An offset shrinks to 1/e in this time.
  explicit CorrectionSmoother(double fade_seconds) : fade_seconds_(fade_seconds) {}

  // Call Apply for each frame of the display, `elapsed` seconds after the previous one. `before` is the
  // present prediction for the previous frame's instant. `now` is that for this frame, and is changed into
  // what to show. Both are sorted by id.
  void Apply(std::span<const MovingCollider> before, std::span<MovingCollider> now, double elapsed);

 private:
  struct Pose {
    Vec3 position{0};
    glm::dquat orientation{1, 0, 0, 0};
  };

  double fade_seconds_;
  std::map<std::uint64_t, Pose> shown_;
};

}  // namespace carom::client
