#include "server/core/prediction/strike_preview.h"

#include <algorithm>
#include <cmath>

namespace carom::prediction {
namespace {

// A course gets a new point once it has turned by a tenth of a degree.
constexpr double kStraightCosine = 0.9999985;

bool IsAllStill(const physics::World& world) {
  return world.IsAtRest() && std::ranges::none_of(world.DrivenColliders(), [&](physics::ColliderId id) {
           return world.MotionOf(id).IsMoving();
         });
}

}  // namespace

StrikePreview::StrikePreview(const Rollback& rollback, const StrikeIntent& strike, physics::Tick tick)
    : world_(CopyToGuess(rollback.confirmed())),
      expectations_(rollback.expectations()),
      strike_(strike),
      strike_tick_(std::max(tick, world_.tick())),
      is_timeless_(IsAllStill(world_) && expectations_.inputs.empty() && expectations_.announced.empty()) {}

void StrikePreview::Continue(const ShouldYield& should_yield) {
  physics::EventFilter impacts;
  impacts.types.reset().set(static_cast<std::size_t>(physics::EventType::kImpact));
  const physics::StepOptions options{.events = {impacts}, .should_yield = should_yield};
  while (!preview_.is_complete) {
    if (!is_in_step_) {
      expectations_.ApplyDue(world_);
      if (world_.tick() == strike_tick_) Strike();
      if (preview_.is_complete) return;
    }
    is_in_step_ = !world_.Step(options);
    if (is_in_step_) return;
    if (world_.tick() <= strike_tick_) continue;
    for (const physics::Event& impact : world_.events().list) FollowImpact(impact);
    FollowWakingBalls();
    preview_.is_complete = !ExtendCourses() || world_.tick() >= last_tick_;
    if (should_yield()) return;
  }
}

void StrikePreview::Strike() {
  const StrikeRight* right = RightToStrike(strike_.particle, expectations_.rights, world_);
  const std::optional<physics::Change> change = ChangeFor(strike_, expectations_.rights, world_);
  preview_.is_complete = !change || right == nullptr || !(right->preview_seconds > 0);
  if (preview_.is_complete) return;
  Apply(*change, world_);
  last_tick_ = strike_tick_ + static_cast<physics::Tick>(std::round(
                                  std::min(right->preview_seconds, kMaxPreviewSeconds) * world_.tick_rate()));
  const physics::Slot struck = *world_.Find(strike_.particle);
  AddCourse(struck, 0, world_.StateOf(struck).position);
  for (physics::Slot slot = 0; slot < world_.slot_count(); ++slot) {
    if (world_.IsOccupied(slot) && IsStill(world_.PathOf(slot).motion))
      still_.emplace_back(world_.IdOf(slot), world_.StateOf(slot).position);
  }
}

void StrikePreview::AddCourse(physics::Slot slot, int generation, const Vec3& start) {
  preview_.courses.push_back({world_.IdOf(slot), world_.BodyOf(slot).radius, generation, {start}});
  headings_.emplace_back(0);
}

// A ball in a rack or a pile is pushed through lasting contact, with no impact of its own.
void StrikePreview::FollowWakingBalls() {
  std::erase_if(still_, [&](const auto& ball) {
    const auto& [id, position] = ball;
    const std::optional<physics::Slot> slot = world_.Find(id);
    if (slot && world_.StateOf(*slot).position == position) return false;
    if (slot && std::ranges::count(preview_.courses, id, &Course::particle) == 0)
      AddCourse(*slot, 2, position);
    return true;
  });
}

void StrikePreview::FollowImpact(const physics::Event& impact) {
  std::vector<Course>& courses = preview_.courses;
  const auto index_of = [&](physics::ParticleId id) {
    return static_cast<std::size_t>(std::ranges::find(courses, id, &Course::particle) - courses.begin());
  };
  const std::size_t cause = std::min(index_of(impact.particle), index_of(impact.other));
  if (cause == courses.size()) return;
  for (const auto& [id, side] : {std::pair{impact.particle, 1.0}, {impact.other, -1.0}}) {
    if (const std::size_t index = index_of(id); index < courses.size()) {
      Extend(index, impact.position + impact.normal * (side * courses[index].radius));
    } else if (const std::optional<physics::Slot> slot =
                   id == physics::ParticleId{} ? std::nullopt : world_.Find(id)) {
      AddCourse(*slot, courses[cause].generation + 1,
                impact.position + impact.normal * (side * world_.BodyOf(*slot).radius));
    }
  }
}

bool StrikePreview::ExtendCourses() {
  bool is_any_moving = false;
  for (std::size_t index = 0; index < preview_.courses.size(); ++index) {
    const std::optional<physics::Slot> slot = world_.Find(preview_.courses[index].particle);
    if (!slot) continue;
    Extend(index, world_.StateOf(*slot).position);
    is_any_moving = is_any_moving || !IsStill(world_.PathOf(*slot).motion);
  }
  return is_any_moving;
}

void StrikePreview::Extend(std::size_t course, const Vec3& centre) {
  std::vector<Vec3>& points = preview_.courses[course].points;
  const Vec3 step = world_.flight().space().Offset(centre, points.back());
  const double length = glm::length(step);
  if (length == 0) return;
  if (glm::dot(step, headings_[course]) > kStraightCosine * length) {
    points.back() += step;
    return;
  }
  headings_[course] = step / length;
  points.push_back(points.back() + step);
}

}  // namespace carom::prediction
