// A plan in the making, with the session as the commands so far would leave it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/core/commands/particle_set_draft.h"
#include "server/core/commands/plan.h"

namespace carom {

struct PlanDraft {
  [[nodiscard]] physics::Tick tick() const { return plan.result.reset ? 0 : world.tick(); }
  // Throws a StatusError unless the particle would exist.
  void RequireParticle(std::uint64_t id, const Checker& checker) const;
  // Returns the index of the seat, or throws a StatusError.
  [[nodiscard]] int RequireSeat(const std::string& name, const Checker& checker) const;
  // Notes a ball's radius. Throws a StatusError if periodic space is too small for it.
  void UseRadius(double radius, std::string_view field, const Checker& checker);
  // Gives a new name the next number, or throws a StatusError.
  physics::Group UseGroup(const std::string& given, const Checker& checker);
  // Tells the script of an event. Announce tells the session's streams too.
  void Post(v1::Event event, std::string group = {});
  void Announce(v1::Event event, std::string group = {});

  const physics::World& world;
  const Scene& scene;
  MemoryPools& memory;
  Plan plan;
  ParticleSetDraft particles{world};
  std::uint32_t next_collider = static_cast<std::uint32_t>(world.next_collider_id());
  std::uint32_t next_emitter = static_cast<std::uint32_t>(world.next_emitter_id());
  std::uint64_t spawned = 0;
  std::size_t bulk_removals = 0;
  std::uint64_t slots_searched = 0;  // By small clouds, for particles to keep clear of.
  std::size_t cloud_run_end = 0;     // The number of actions just after the latest cloud run began.
  bool sets_parameters = false;
  double largest_radius = 0;  // Of those that the batch has given.
  // Where the batch last changed the period, and last made a pair stick. All that it leaves is checked
  // against these.
  std::optional<Checker> sets_period;
  std::optional<Checker> sets_sticking;
  // Of the command being planned. The pointer stays valid when the plan is moved.
  v1::CommandResult* command_result = nullptr;
};

// Throws a StatusError unless a ball of this radius fits in space with that period.
void RequireFit(double radius, const Vec3& period, std::string_view field, const Checker& checker);

// Throws the StatusError for a session that would pass one of its limits.
[[noreturn]] void RefuseMore(std::string_view things, std::size_t limit, const Checker& checker);

}  // namespace carom
