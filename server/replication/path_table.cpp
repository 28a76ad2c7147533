#include "server/replication/path_table.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "proto/codec/trajectory.h"

namespace carom::replication {
namespace {

using geometry::Arc;
using geometry::Vec3;

// The share of the precision that drift may use. The rest covers rounding.
constexpr double kToleranceShare = 0.9;

// The simulation may restate a path from a rounded position in every tick without reporting it. This
// bounds what a tick adds, as a share of the distance from the origin.
constexpr double kRoundingPerTick = 2 * std::numeric_limits<double>::epsilon();

// As a share of the precision. Rounding to it uses at most 0.44 of the precision, and leaves the rest
// for drift.
constexpr double kPositionStep = 0.5;

// An error of one velocity step adds up to one position step in this many seconds, so a flight stays
// good for about fifteen. Doubling it costs three bits an update and halves the rate of expiries.
constexpr double kHorizonSeconds = 4;

// A sliding path is kept only while its velocity is off by less than this many tolerances a tick. Steady
// drift stays below it, and a blow shows at once, even in a paused session.
constexpr double kVelocityTolerances = 2;

constexpr double kMaxSteps = 0x1p47 - 1;

// A value that is clamped here shows as an error, and so expires early.
codec::Steps Quantize(const Vec3& value, double step) {
  const Vec3 steps = glm::clamp(value * (1 / step), -kMaxSteps, kMaxSteps);
  return {std::llrint(steps.x), std::llrint(steps.y), std::llrint(steps.z)};
}

codec::Motion MotionOf(physics::Motion motion) {
  if (motion == physics::Motion::kFree) return codec::Motion::kFlying;
  return motion == physics::Motion::kSliding ? codec::Motion::kAccelerating : codec::Motion::kStill;
}

}  // namespace

Course CourseOf(const physics::Path& path, const physics::Flight& flight, physics::Tick now) {
  Course course{flight.ArcAt(path, now), MotionOf(path.motion)};
  if (path.tick + 1 == now) {
    const auto lead = std::lrint((1 - path.offset / flight.tick_seconds()) * codec::kLeadStepsPerTick);
    course.lead = std::clamp<long>(lead, 0, codec::kLeadStepsPerTick - 1);
    course.began_mid_tick = path.offset > 0;
  }
  return course;
}

void PathTable::PackedSteps::Set(const codec::Steps& steps) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    words_[3 * axis] = static_cast<std::uint16_t>(steps[axis]);
    words_[3 * axis + 1] = static_cast<std::uint16_t>(steps[axis] >> 16);
    words_[3 * axis + 2] = static_cast<std::uint16_t>(steps[axis] >> 32);
  }
}

codec::Steps PathTable::PackedSteps::Get() const {
  const auto get = [&](std::size_t first) {
    const std::int64_t high = static_cast<std::int16_t>(words_[first + 2]);
    return (high << 32) | (std::int64_t{words_[first + 1]} << 16) | words_[first];
  };
  return {get(0), get(3), get(6)};
}

bool PathTable::SetRules(const physics::Flight& flight, double tick_rate, double precision) {
  const physics::Environment& environment = flight.environment();
  const double position_step = kPositionStep * precision;
  const codec::Rules rules{
      .tick_rate = tick_rate,
      .position_step = position_step,
      .velocity_step = position_step / kHorizonSeconds,
      .acceleration_step = position_step / (kHorizonSeconds * kHorizonSeconds),
      .gravity = environment.gravity,
      .wind = environment.wind,
      .drag = environment.drag,
  };
  if (rules == rules_) return false;
  rules_ = rules;
  tolerance_ = kToleranceShare * precision;
  rounding_room_ = precision - tolerance_;
  const double half_tick = 0.5 / tick_rate;
  drag_reach_ = rules.drag > 0 ? half_tick / std::tanh(rules.drag * half_tick) : geometry::kInfinity;
  return true;
}

Expiry PathTable::Publish(physics::Slot slot, const Course& course, physics::Tick now) {
  Entry& entry = entries_[slot];
  entry.anchor = static_cast<std::uint16_t>(now);
  entry.lead = course.lead;
  entry.motion = course.motion;
  const codec::Steps position = Quantize(course.arc.position, rules_.position_step);
  entry.position.Set(position);
  if (course.motion == codec::Motion::kStill) {
    entry.velocity = {};
    return kNever;
  }

  const codec::Steps velocity = Quantize(course.arc.velocity, rules_.velocity_step);
  entry.velocity.Set(velocity);
  Arc error{codec::Scale(position, rules_.position_step) - course.arc.position,
            codec::Scale(velocity, rules_.velocity_step) - course.arc.velocity};
  if (course.motion == codec::Motion::kFlying) return ExpiryOf(course, error, now, 0);

  const codec::Steps acceleration = Quantize(course.arc.acceleration, rules_.acceleration_step);
  if (slot >= accelerations_.size()) accelerations_.resize(slot + 1);
  accelerations_[slot].Set(acceleration);
  error.acceleration = codec::Scale(acceleration, rules_.acceleration_step) - course.arc.acceleration;
  return ExpiryOf(course, error, now, 0);
}

bool PathTable::StillServes(physics::Slot slot, const Course& course, physics::Tick now,
                            Expiry& expiry) const {
  const bool flying = course.motion == codec::Motion::kFlying;
  // Most changes are bounces, which are not worth comparing.
  if ((flying && course.began_mid_tick) || course.motion != entries_[slot].motion) return false;

  const codec::Update update = UpdateOf(slot, now);
  const codec::Trajectory copy = codec::TrajectoryOf(update, rules_);
  const codec::Weights weights = codec::WeightsAfter(update.age, 1 / rules_.tick_rate, copy.drag);
  const Arc error{copy.PositionAt(weights) - course.arc.position,
                  copy.VelocityAt(weights) - course.arc.velocity,
                  copy.acceleration - course.arc.acceleration};
  if (glm::length(error.position) >= tolerance_) return false;
  if (course.motion == codec::Motion::kStill) {
    expiry = kNever;
    return true;
  }
  if (update.age >= kMaxAge) return false;
  const double velocity_tolerance =
      flying ? rules_.velocity_step : kVelocityTolerances * tolerance_ * rules_.tick_rate;
  if (glm::length(error.velocity) > velocity_tolerance) return false;
  expiry = ExpiryOf(course, error, now, update.age);
  return true;
}

codec::Update PathTable::UpdateOf(physics::Slot slot, physics::Tick now) const {
  const Entry& entry = entries_[slot];
  if (entry.motion == codec::Motion::kRemoved) return {.slot = slot, .motion = entry.motion};
  return {
      .slot = slot,
      .motion = entry.motion,
      .lead = entry.lead,
      .age = static_cast<std::uint16_t>(now - entry.anchor),
      .position = entry.position.Get(),
      .velocity = entry.velocity.Get(),
      .acceleration =
          entry.motion == codec::Motion::kAccelerating ? accelerations_[slot].Get() : codec::Steps{},
  };
}

Expiry PathTable::ExpiryOf(const Course& course, const Arc& error, physics::Tick now,
                           physics::Tick age) const {
  const double drift_ticks =
      course.motion == codec::Motion::kFlying ? TicksOfFlight(error) : TicksOfAcceleration(error);
  const double good_ticks = std::min(drift_ticks, static_cast<double>(kMaxAge - age - 1));

  if (good_ticks * kRoundingPerTick * physics::kMaxCoordinate <= rounding_room_) {
    return now + 1 + static_cast<physics::Tick>(good_ticks);
  }

  const double seconds = good_ticks / rules_.tick_rate;
  const Arc outward{glm::abs(course.arc.position), glm::abs(course.arc.velocity),
                    glm::abs(course.arc.acceleration)};
  const double farthest =
      std::clamp(geometry::LargestMagnitude(outward.PositionAt(seconds)), 1.0, physics::kMaxCoordinate);
  return now + 1 +
         static_cast<physics::Tick>(std::min(good_ticks, rounding_room_ / (kRoundingPerTick * farthest)));
}

// Both sides obey the same linear law, so the error moves along a straight line: at a steady speed
// without drag, and with it by drag_reach_ * (1 - exp(-drag * time)) for each m/s.
double PathTable::TicksOfFlight(const Arc& error) const {
  const double speed_squared = geometry::SquaredLength(error.velocity);
  if (speed_squared == 0) return geometry::kInfinity;
  const double outward = glm::dot(error.position, error.velocity);
  const double room = std::max(tolerance_ * tolerance_ - geometry::SquaredLength(error.position), 0.0);
  const double reach =
      std::max(std::sqrt(outward * outward + speed_squared * room) - outward, 0.0) / speed_squared;
  if (std::isinf(drag_reach_)) return reach * rules_.tick_rate;
  if (reach >= drag_reach_) return geometry::kInfinity;
  return -std::log1p(-reach / drag_reach_) / rules_.drag * rules_.tick_rate;
}

// Takes the three errors to point the same way, which can only make the answer early.
double PathTable::TicksOfAcceleration(const Arc& error) const {
  const double room = tolerance_ - glm::length(error.position);
  if (room <= 0) return 0;
  const double speed = glm::length(error.velocity);
  const double divisor = speed + std::sqrt(speed * speed + 2 * glm::length(error.acceleration) * room);
  return divisor > 0 ? 2 * room / divisor * rules_.tick_rate : geometry::kInfinity;
}

}  // namespace carom::replication
