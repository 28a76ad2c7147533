#include "clients/cpp/player/prediction.h"

#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>

namespace carom::client {
namespace {

// As on the server: a time that is this little over a whole number of ticks is not rounded up.
constexpr double kRoundingTicks = 1e-6;
// Metres and radians. Two poses this near differ only by rounding.
constexpr double kSameTargetPose = 1e-9;
// Ticks. Any move has ended by then.
constexpr double kLongAfter = 1e9;

// What the move asks of a collider that is in the state `from`, within the control's limits.
struct MoveDelta {
  Vec3 shift{0};
  Vec3 turn{0};

  MoveDelta(const v1::Control& control, const v1::MoveIntent& move, const MovingCollider& from) {
    if (control.max_speed() > 0 && !move.position().empty())
      shift = ClampTo(control.region(), VectorOr(move.position())) - from.position;
    if (control.max_angular_speed() > 0 && !move.rotation().empty()) {
      const Vec3 degrees = ClampTo(control.rotation(), VectorOr(move.rotation()));
      turn = TurnBetween(from.orientation, glm::dquat{glm::radians(degrees)});
    }
  }
};

// The server refuses a move that is not well formed.
bool IsWellFormed(const v1::MoveIntent& move) {
  const auto is_vector = [](const auto& numbers) {
    return (numbers.empty() || numbers.size() == 3) &&
           std::all_of(numbers.begin(), numbers.end(),
                       [](double number) { return std::isfinite(number * number); });
  };
  return is_vector(move.position()) && is_vector(move.rotation());
}

// The move of any other collider follows more than the rule that is replayed here.
bool IsPredictable(const v1::Collider& collider) {
  return !IsPart(collider) && !Oscillates(collider) && VectorOr(collider.pivot()) == Vec3{0};
}

double SecondsFor(const Vec3& change, double max_speed) {
  return max_speed > 0 ? glm::length(change) / max_speed : 0;
}

}  // namespace

void Prediction::Restart(double tick_rate) {
  *this = Prediction(seat_);
  if (tick_rate > 0) tick_rate_ = tick_rate;
  tracks_.Restart(tick_rate_);
}

void Prediction::Observe(std::uint64_t tick, const std::shared_ptr<const v1::Setting>& setting,
                         std::span<const v1::ColliderMotion> motions) {
  tracks_.Apply(tick, setting, motions);
  last_move_ = static_cast<double>(tick);
  if (setting) ReadSeat(*setting);
  for (Owned& owned : owned_) owned.segments.clear();
}

void Prediction::ReadSeat(const v1::Setting& setting) {
  owned_.clear();
  const v1::Seat* const seat = SeatNamed(setting, seat_);
  if (seat == nullptr || seat->colliders().empty()) return;
  first_name_ = seat->colliders(0).name();
  for (const v1::Control& control : seat->colliders()) {
    const v1::PlacedCollider* const placed = ColliderNamed(setting, control.name());
    if (placed != nullptr && IsPredictable(placed->collider()))
      owned_.push_back({control, AsPlaced(*placed)});
  }
}

void Prediction::Expect(std::uint64_t tick, const v1::MoveIntent& move) {
  const std::size_t index = IndexOf(move);
  if (index == owned_.size() || !IsWellFormed(move)) return;
  Owned& owned = owned_[index];
  last_move_ = std::max(last_move_, static_cast<double>(tick));

  MovingCollider state = StateAt(owned, last_move_);
  const MoveDelta change(owned.control, move, state);
  const double seconds = std::max({move.seconds(), SecondsFor(change.shift, owned.control.max_speed()),
                                   SecondsFor(change.turn, owned.control.max_angular_speed())});
  const double ticks = std::max(std::ceil(seconds * tick_rate_ - kRoundingTicks), 1.0);
  state.velocity = change.shift * (tick_rate_ / ticks);
  state.angular_velocity = change.turn * (tick_rate_ / ticks);
  owned.segments.push_back({state, last_move_, last_move_ + ticks});
}

bool Prediction::IsRedundant(const v1::MoveIntent& move) const {
  const std::size_t index = IndexOf(move);
  if (index == owned_.size() || !IsWellFormed(move)) return false;
  const Owned& owned = owned_[index];
  const MovingCollider now = StateAt(owned, last_move_);
  const MovingCollider last = StateAt(owned, last_move_ + kLongAfter);
  const MoveDelta change(owned.control, move, now);
  return glm::distance(now.position + change.shift, last.position) <= kSameTargetPose &&
         glm::length(TurnBetween(Turned(now.orientation, change.turn), last.orientation)) <= kSameTargetPose;
}

bool Prediction::IsOwn(std::uint32_t id) const {
  return std::ranges::any_of(owned_, [&](const Owned& owned) { return owned.placed.id == id; });
}

void Prediction::Sample(double tick, std::vector<MovingCollider>& colliders) const {
  tracks_.Sample(tick, colliders);
  for (const Owned& owned : owned_) {
    auto place = std::ranges::lower_bound(colliders, owned.placed.id, {}, &MovingCollider::id);
    if (place == colliders.end() || place->id != owned.placed.id)
      place = colliders.insert(place, owned.placed);
    const auto after = std::ranges::upper_bound(owned.segments, tick, {}, &MotionSegment::start);
    if (after != owned.segments.begin()) *place = std::prev(after)->At(tick, tick_rate_);
  }
}

std::size_t Prediction::IndexOf(const v1::MoveIntent& move) const {
  const std::string& name = move.collider().empty() ? first_name_ : move.collider();
  return std::ranges::find_if(owned_, [&](const Owned& owned) { return owned.control.name() == name; }) -
         owned_.begin();
}

MovingCollider Prediction::StateAt(const Owned& owned, double tick) const {
  if (!owned.segments.empty()) return owned.segments.back().At(tick, tick_rate_);
  std::vector<MovingCollider> colliders;
  Sample(tick, colliders);
  return *std::ranges::find(colliders, owned.placed.id, &MovingCollider::id);
}

}  // namespace carom::client
