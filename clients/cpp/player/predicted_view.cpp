#include "clients/cpp/player/predicted_view.h"

#include <algorithm>
#include <functional>

namespace carom::client {
namespace {

// Seconds for a correction to fade. A shorter fade looks like a jump, and a longer one shows a wrong position
// for too long.
constexpr double kColliderFade = 0.1;
// If the input clock advances at more than this many times its speed, the excess is smoothed as a correction.
constexpr double kFastestClock = 2;

}  // namespace

PredictedView::PredictedView(const InputQueue& queue) : queue_(queue), smoother_(kColliderFade) {}

void PredictedView::Show(Snapshot& snapshot, Time now) {
  const Prediction& prediction = queue_.prediction();
  if (!prediction.has_colliders()) return;
  const Pace& pace = queue_.pace();
  const double elapsed = std::max(std::chrono::duration<double>(now - shown_at_).count(), 0.0);
  const double tick = pace.paused ? snapshot.tick : queue_.TickAhead(now);
  const double before = std::clamp(shown_tick_, tick - kFastestClock * elapsed * pace.ticks_per_second, tick);
  shown_at_ = std::max(now, shown_at_);
  shown_tick_ = tick;

  const auto is_own = [&](const MovingCollider& collider) { return prediction.IsOwn(collider.id); };
  prediction.Sample(before, before_);
  prediction.Sample(tick, own_);
  std::erase_if(own_, std::not_fn(is_own));
  smoother_.Apply(before_, own_, elapsed);
  std::erase_if(snapshot.colliders, is_own);
  snapshot.colliders.insert(snapshot.colliders.end(), own_.begin(), own_.end());
  std::ranges::sort(snapshot.colliders, {}, &MovingCollider::id);
}

}  // namespace carom::client
