// Decides whether a device can afford to predict.
#pragma once

#include <algorithm>

namespace carom::prediction {

// A leaky bucket: work fills it, and it drains by a share of the time that passes. Times are in seconds.
class WorkBudget {
 public:
  void Begin(double now) {
    debt_ = std::max(debt_ - kShare * (now - counted_until_), 0.0);
    counted_until_ = now;
  }
  // Call it during the work and at its end.
  [[nodiscard]] bool IsSpent(double now) {
    debt_ += (1 - kShare) * (now - counted_until_);
    counted_until_ = now;
    return debt_ > kMostDebt;
  }
  void Forgive() { debt_ = 0; }

 private:
  // Of all time. More would leave too little for drawing.
  static constexpr double kShare = 0.4;
  // It covers a pause for garbage, or a break in billiards. More would let a hopeless scene freeze for
  // longer.
  static constexpr double kMostDebt = 0.2;

  double debt_ = 0;
  double counted_until_ = 0;
};

}  // namespace carom::prediction
