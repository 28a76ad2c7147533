#include "clients/cpp/player/correction_smoother.h"

#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>

#include "clients/cpp/replica/motion.h"

namespace carom::client {

void CorrectionSmoother::Apply(std::span<const MovingCollider> before, std::span<MovingCollider> now,
                               double elapsed) {
  const double kept = std::exp(-elapsed / fade_seconds_);
  std::map<std::uint64_t, Pose> shown;
  for (MovingCollider& body : now) {
    const auto was = std::ranges::lower_bound(before, body.id, {}, &MovingCollider::id);
    const auto seen = shown_.find(body.id);
    if (seen != shown_.end() && was != before.end() && was->id == body.id) {
      body.position += (seen->second.position - was->position) * kept;
      const Vec3 turn = TurnBetween(was->orientation, seen->second.orientation);
      body.orientation = glm::normalize(Turned(body.orientation, turn * kept));
    }
    shown[body.id] = {body.position, body.orientation};
  }
  shown_ = std::move(shown);
}

}  // namespace carom::client
