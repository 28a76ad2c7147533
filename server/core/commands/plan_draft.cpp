#include "server/core/commands/plan_draft.h"

#include <fmt/format.h>
#include <utility>

namespace carom {

void PlanDraft::Post(v1::Event event, std::string group) {
  stored::ScriptEvent posted;
  event.set_tick(tick());
  event.set_time(static_cast<double>(tick()) / scene.tick_rate);
  *posted.mutable_event() = std::move(event);
  posted.set_group(std::move(group));
  plan.catalog.script.Post(std::move(posted));
}

void PlanDraft::Announce(v1::Event event, std::string group) {
  Post(plan.result.notices.emplace_back(std::move(event)), std::move(group));
}

int PlanDraft::RequireSeat(const std::string& name, const Checker& checker) const {
  if (const std::optional<int> seat = scene.game->FindSeat(name)) return *seat;
  checker.Refuse("seat", "there is no seat named " + Quote(name), Code::kNotFound);
}

void PlanDraft::RequireParticle(std::uint64_t id, const Checker& checker) const {
  if (!particles.Exists(id)) checker.Refuse("", fmt::format("there is no particle {}", id), Code::kNotFound);
}

physics::Group PlanDraft::UseGroup(const std::string& given, const Checker& checker) {
  auto& groups = plan.catalog.groups;
  const std::string name = GroupName(given);
  if (const physics::Group* known = groups.Find(name)) return *known;
  if (groups.size() == physics::kMaxGroups) RefuseMore("groups", physics::kMaxGroups, checker);
  const auto group = static_cast<physics::Group>(groups.size());
  groups.Set(name, group);
  return group;
}

void PlanDraft::UseRadius(double radius, std::string_view field, const Checker& checker) {
  RequireFit(radius, plan.catalog.parameters.environment.period, field, checker);
  largest_radius = std::max(largest_radius, radius);
}

void RequireFit(double radius, const Vec3& period, std::string_view field, const Checker& checker) {
  if (physics::Fits(radius, period)) return;
  checker.Refuse(
      field,
      fmt::format("a ball of radius {} is wider than half the period of space: periodic is [{}, {}, {}]",
                  radius, period.x, period.y, period.z));
}

void RefuseMore(std::string_view things, std::size_t limit, const Checker& checker) {
  checker.Refuse("", fmt::format("the session would have more than its limit of {} {}", limit, things),
                 Code::kResourceExhausted);
}

}  // namespace carom
