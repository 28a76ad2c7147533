#include "server/core/commands/announce.h"

#include <optional>

namespace carom {
namespace {

std::optional<physics::Change> ChangeOf(const v1::Command& command, const Catalog& catalog) {
  if (const v1::ApplyImpulse& it = command.impulse(); command.has_impulse())
    return physics::change::ApplyImpulse{physics::ParticleId{it.id()}, ToVec3(it.impulse()),
                                         ToVec3(it.offset())};
  if (const v1::SetForce& it = command.set_force(); command.has_set_force()) {
    const auto group = catalog.groups.find(GroupName(it.group()));
    if (group == catalog.groups.end()) return std::nullopt;
    return physics::change::HoldForce{{group->second, ToVec3(it.force()), ToVec3(it.torque())}};
  }
  if (!command.has_drive_collider()) return std::nullopt;
  const v1::ColliderRef& collider = command.drive_collider().collider();
  const auto named = catalog.collider_names.find(collider.name());
  if (!collider.has_id() && named == catalog.collider_names.end()) return std::nullopt;
  return ToChange(physics::ColliderId{collider.has_id() ? collider.id() : named->second},
                  command.drive_collider());
}

}  // namespace

std::vector<prediction::TimedChange> AnnouncedChanges(const Catalog& catalog, const physics::World& world) {
  std::vector<prediction::TimedChange> changes;
  const physics::Tick last = world.tick() + TicksIn(kAnnouncedSeconds, world.tick_rate());
  for (const stored::ScriptTimer& timer : catalog.script.state().timers()) {
    if (timer.at_tick() > last) break;
    if (timer.at_tick() <= world.tick()) continue;
    if (std::optional<physics::Change> change = ChangeOf(timer.command(), catalog))
      changes.push_back({timer.at_tick(), *std::move(change)});
  }
  return changes;
}

}  // namespace carom
