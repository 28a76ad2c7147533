#include "server/core/commands/plan_particles.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"

namespace carom {
namespace {

using physics::World;

// A cloud searches every slot for particles to avoid, so many small clouds would take quadratic time. A cloud
// is small if the world has more slots than kSlotsSearchedFreely and its members allow. After
// kMaxSlotsSearched, about a second's work, a batch's remaining small clouds skip the search.
constexpr std::uint64_t kSlotsSearchedFreely = 256;
constexpr std::uint64_t kSlotsSearchedPerMember = 64;
constexpr std::uint64_t kMaxSlotsSearched = 50'000'000;

physics::Slot SlotOf(const World& world, std::uint64_t id) { return *world.Find(physics::ParticleId{id}); }

void RemoveParticles(World& world, std::optional<physics::Group> group) {
  for (physics::Slot slot = 0; slot < world.slot_count(); ++slot) {
    if (world.IsOccupied(slot) && (!group || world.BodyOf(slot).group == *group)) world.Remove(slot);
  }
}

// `groups` has one for each of the batch's group_names, or else the shared one.
void SpawnColumns(World& world, const v1::SpawnBatch& batch, const std::vector<physics::Group>& groups) {
  physics::ParticleSpec spec = ToParticleSpec(batch.shared(), groups[0]);
  for (int i = 0; i < batch.positions_size() / 3; ++i) {
    spec.state.position = Vec3At(batch.positions(), i);
    if (!batch.velocities().empty()) spec.state.velocity = Vec3At(batch.velocities(), i);
    if (!batch.spins().empty()) spec.state.spin = Vec3At(batch.spins(), i);
    if (!batch.radii().empty()) spec.body.radius = batch.radii(i);
    if (!batch.masses().empty()) spec.body.mass = batch.masses(i);
    if (!batch.lifetimes().empty()) spec.lifetime = batch.lifetimes(i);
    if (!batch.colors().empty()) spec.body.color = batch.colors(i) < 0 ? physics::kNoColor : batch.colors(i);
    if (!batch.groups().empty()) spec.body.group = groups[batch.groups(i)];
    if (!batch.materials().empty())
      spec.body.material = ToMaterial(batch.materials(static_cast<int>(batch.material_indices(i))));
    world.Spawn(spec);
  }
}

void AddCloud(PlanDraft& draft, const physics::ParticleSpec& particle, const physics::Cloud& cloud) {
  if (draft.plan.cloud_runs.empty() || draft.plan.actions.size() != draft.cloud_run_end) {
    draft.plan.actions.emplace_back([&run = draft.plan.cloud_runs.emplace_back()](World& world) {
      const std::vector<std::uint64_t> overlapping = world.SpawnClouds(run.clouds);
      for (std::size_t i = 0; i < overlapping.size(); ++i)
        run.results[i]->set_overlapping(run.results[i]->overlapping() + overlapping[i]);
    });
    draft.cloud_run_end = draft.plan.actions.size();
  }
  const std::size_t slots =
      std::max<std::size_t>(draft.plan.result.reset ? 0 : draft.world.slot_count(), draft.particles.count());
  const bool is_small =
      cloud.spread != Vec3{0} && slots > kSlotsSearchedFreely + kSlotsSearchedPerMember * cloud.count;
  if (is_small) draft.slots_searched += slots;
  draft.plan.cloud_runs.back().clouds.push_back(
      {particle, cloud, !is_small || draft.slots_searched <= kMaxSlotsSearched});
  draft.plan.cloud_runs.back().results.push_back(draft.command_result);
}

v1::CommandResult CountSpawn(PlanDraft& draft, std::uint64_t count, physics::Group group,
                             const Checker& checker) {
  v1::CommandResult result;
  result.set_first_particle(draft.particles.Spawn(count, group));
  result.set_particle_count(count);
  if (draft.particles.count() > draft.memory.max_particles)
    RefuseMore("particles", draft.memory.max_particles, checker);
  draft.spawned += count;
  if (draft.spawned > physics::kMaxParticles) {
    checker.Refuse("", fmt::format("a batch may spawn at most {} particles", physics::kMaxParticles));
  }
  draft.plan.peak_particles = std::max(draft.plan.peak_particles, draft.particles.count());
  return result;
}

}  // namespace

v1::CommandResult PlanSpawn(PlanDraft& draft, const v1::Spawn& spawn, const Checker& checker) {
  const physics::Group group = draft.UseGroup(spawn.group(), checker);
  const std::uint64_t count = ToCloud(spawn).count;
  if (count > 0)
    draft.UseRadius(spawn.has_radius() ? spawn.radius() : physics::Body{}.radius, "radius", checker);
  if (count > 0 && spawn.has_radius()) draft.plan.catalog.parameters.FitPrecisionTo(spawn.radius());
  if (!IsCloud(spawn)) {
    draft.plan.actions.emplace_back(
        [&spawn, group](World& world) { world.Spawn(ToParticleSpec(spawn, group)); });
  } else if (count > 0) {
    AddCloud(draft, ToParticleSpec(spawn, group), ToCloud(spawn));
  }
  return CountSpawn(draft, count, group, spawn.has_count() ? checker.In("count") : checker);
}

v1::CommandResult PlanSpawnBatch(PlanDraft& draft, const v1::SpawnBatch& batch, const Checker& checker) {
  std::vector<physics::Group> groups;
  for (const std::string& name : batch.group_names()) groups.push_back(draft.UseGroup(name, checker));
  if (groups.empty()) groups.push_back(draft.UseGroup(batch.shared().group(), checker));
  if (!batch.radii().empty()) {
    draft.UseRadius(std::ranges::max(SpanOf(batch.radii())), "radii", checker);
  } else if (!batch.positions().empty()) {
    draft.UseRadius(ToParticleSpec(batch.shared(), groups[0]).body.radius, "shared.radius", checker);
  }
  if (!batch.radii().empty()) {
    draft.plan.catalog.parameters.FitPrecisionTo(std::ranges::min(SpanOf(batch.radii())));
  } else if (!batch.positions().empty() && batch.shared().has_radius()) {
    draft.plan.catalog.parameters.FitPrecisionTo(batch.shared().radius());
  }
  draft.plan.actions.emplace_back([&batch, groups](World& world) { SpawnColumns(world, batch, groups); });
  if (batch.groups().empty()) return CountSpawn(draft, batch.positions_size() / 3, groups[0], checker);
  v1::CommandResult result = CountSpawn(draft, 1, groups[batch.groups(0)], checker);
  for (int i = 1; i < batch.groups_size(); ++i) CountSpawn(draft, 1, groups[batch.groups(i)], checker);
  result.set_particle_count(batch.groups_size());
  return result;
}

v1::CommandResult PlanRemove(PlanDraft& draft, const v1::RemoveParticles& remove, const Checker& checker) {
  std::size_t count = remove.ids_size();
  std::optional<physics::Group> group;
  if (remove.all()) {
    count = draft.particles.RemoveAll();
  } else if (const physics::Group* known = draft.plan.catalog.groups.Find(remove.group())) {
    group = *known;
    count = draft.particles.RemoveGroup(*known);
  }
  const Checker ids = checker.In("ids");
  for (const std::uint64_t id : remove.ids()) {
    draft.RequireParticle(id, ids);
    draft.particles.Remove(id);
  }

  if (!remove.ids().empty()) {
    draft.plan.actions.emplace_back([&remove](World& world) {
      for (const std::uint64_t id : remove.ids()) world.Remove(SlotOf(world, id));
    });
  } else if (count > 0) {
    if (++draft.bulk_removals > kMaxBulkRemovalsPerBatch) {
      checker.Refuse(
          "", fmt::format("a batch may remove a group, or all, at most {} times", kMaxBulkRemovalsPerBatch));
    }
    draft.plan.actions.emplace_back([group](World& world) { RemoveParticles(world, group); });
  }
  v1::CommandResult result;
  result.set_particle_count(count);
  return result;
}

void PlanSetState(PlanDraft& draft, const v1::SetState& change, const Checker& checker) {
  draft.RequireParticle(change.id(), checker.In("id"));
  draft.plan.actions.emplace_back([&change](World& world) {
    const physics::Slot slot = SlotOf(world, change.id());
    const physics::State now = world.StateOf(slot);
    world.SetState(slot, {ToVec3(change.position(), now.position), ToVec3(change.velocity(), now.velocity),
                          ToVec3(change.spin(), now.spin)});
  });
}

void PlanChangeParticle(PlanDraft& draft, const v1::ChangeParticle& change, const Checker& checker) {
  draft.RequireParticle(change.id(), checker.In("id"));
  if (change.has_radius()) {
    draft.UseRadius(change.radius(), "radius", checker);
    draft.plan.catalog.parameters.FitPrecisionTo(change.radius());
  }
  if (!change.group().empty()) draft.particles.SetGroup(change.id(), draft.UseGroup(change.group(), checker));
  draft.plan.actions.emplace_back([&change, group = *draft.particles.GroupOf(change.id())](World& world) {
    const physics::Slot slot = SlotOf(world, change.id());
    physics::Body body = world.BodyOf(slot);
    body.group = group;
    if (change.has_radius()) body.radius = change.radius();
    if (change.has_mass()) body.mass = change.mass();
    if (change.has_material()) body.material = ToMaterial(change.material());
    if (!change.color().empty()) body.color = ToColor(change.color());
    world.SetBody(slot, body);
  });
}

void PlanHoldForce(PlanDraft& draft, const physics::HeldForce& held) {
  draft.plan.actions.emplace_back([held](World& world) { world.HoldForce(held); });
}

void PlanApplyImpulse(PlanDraft& draft, const v1::ApplyImpulse& impulse, const Checker& checker) {
  draft.RequireParticle(impulse.id(), checker.In("id"));
  draft.plan.actions.emplace_back([&impulse](World& world) {
    world.ApplyImpulse(SlotOf(world, impulse.id()), ToVec3(impulse.impulse()), ToVec3(impulse.offset()));
  });
}

}  // namespace carom
