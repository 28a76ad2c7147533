// Where a part can be for the rest of a tick, as long as its joint stays below some speed.
#pragma once

#include <optional>

#include "server/core/geometry/moving_pose.h"
#include "server/core/geometry/shape.h"
#include "server/core/physics/model/types.h"

namespace carom::physics {

class Envelope {
 public:
  Envelope() = default;
  // `motion` starts now. The part must outlive the envelope.
  Envelope(const Collider& part, const geometry::MovingPose& motion, double speed, double seconds)
      : shape_(part.shape.get()),
        extent_(shape_->Extent()),
        pose_(motion.pose),
        pivot_(motion.Pivot()),
        arm_(extent_ ? motion.ArmOf(*extent_) : geometry::kInfinity),
        speed_(speed),
        travel_(speed * seconds),
        turns_(part.joint->turns()) {}

  // Whether the part may come within `reach` of `position`.
  [[nodiscard]] bool MayReach(const Vec3& position, double reach) const {
    if (turns_ && glm::distance(position, pivot_) > arm_ + reach) return false;
    const Vec3 local = pose_.PointToLocal(position);
    const double distance = extent_ ? extent_->DistanceTo(local) : shape_->Measure(0, {local}).gap;
    return distance <= reach + travel_ * LeverNear(position, reach);
  }
  // A box that the part stays in, unless it has no bounds.
  [[nodiscard]] std::optional<geometry::Bounds> Cover() const {
    if (!extent_) return std::nullopt;
    return turns_ ? geometry::Bounds{pivot_, pivot_}.Padded(arm_) : pose_.ToWorld(*extent_).Padded(travel_);
  }
  // An upper bound on the part's speed within `reach` of `position`.
  [[nodiscard]] double SpeedNear(const Vec3& position, double reach) const {
    return speed_ * LeverNear(position, reach);
  }

 private:
  [[nodiscard]] double LeverNear(const Vec3& position, double reach) const {
    return turns_ ? glm::distance(position, pivot_) + reach : 1;
  }

  const geometry::Shape* shape_ = nullptr;
  std::optional<geometry::Bounds> extent_;
  geometry::Pose pose_;
  Vec3 pivot_{0};
  double arm_ = 0;
  double speed_ = 0;
  double travel_ = 0;
  bool turns_ = false;
};

}  // namespace carom::physics
