#include "server/core/commands/plan.h"

#include <set>
#include <utility>

#include "server/core/commands/plan_act.h"
#include "server/core/commands/plan_game.h"
#include "server/core/commands/plan_particles.h"
#include "server/core/commands/plan_setting.h"

namespace carom {
namespace {

using physics::World;

void PlanReset(PlanDraft& draft, const v1::Reset& reset, const Checker& checker);

v1::CommandResult PlanCommand(PlanDraft& draft, const v1::Command& command, const Checker& checker) {
  v1::CommandResult result;
  switch (command.kind_case()) {
    case v1::Command::kSpawn:
      return PlanSpawn(draft, command.spawn(), checker);
    case v1::Command::kSpawnBatch:
      return PlanSpawnBatch(draft, command.spawn_batch(), checker);
    case v1::Command::kRemove:
      return PlanRemove(draft, command.remove(), checker);
    case v1::Command::kSetState:
      PlanSetState(draft, command.set_state(), checker);
      break;
    case v1::Command::kChangeParticle:
      PlanChangeParticle(draft, command.change_particle(), checker);
      break;
    case v1::Command::kImpulse:
      PlanApplyImpulse(draft, command.impulse(), checker);
      break;
    case v1::Command::kSetParameters:
      PlanSetParameters(draft, command.set_parameters(), checker);
      break;
    case v1::Command::kAddCollider:
      result.set_collider(PlanAddCollider(draft, command.add_collider(), checker));
      break;
    case v1::Command::kChangeCollider:
      result.set_collider(PlanChangeCollider(draft, command.change_collider(), checker));
      break;
    case v1::Command::kRemoveCollider:
      result.set_collider(PlanRemoveCollider(draft, command.remove_collider(), checker));
      break;
    case v1::Command::kDriveCollider:
      result.set_collider(PlanDriveCollider(draft, command.drive_collider(), checker));
      break;
    case v1::Command::kAddEmitter:
      result.set_emitter(PlanAddEmitter(draft, command.add_emitter(), checker));
      break;
    case v1::Command::kRemoveEmitter:
      result.set_emitter(PlanRemoveEmitter(draft, command.remove_emitter(), checker));
      break;
    case v1::Command::kReset:
      PlanReset(draft, command.reset(), checker);
      break;
    case v1::Command::kSetClock:
      draft.plan.result.clock.MergeFrom(command.set_clock());
      break;
    case v1::Command::kAct:
      return PlanAct(draft, command.act(), checker);
    case v1::Command::kChangeCounter:
      PlanChangeCounter(draft, command.change_counter(), checker);
      break;
    case v1::Command::kSetMetadata:
      PlanSetMetadata(draft, command.set_metadata(), checker);
      break;
    case v1::Command::kEndRound:
      PlanEndRound(draft, command.end_round(), checker);
      break;
    case v1::Command::kChangeSeat:
      PlanChangeSeat(draft, command.change_seat(), checker);
      break;
    case v1::Command::kSetDisplay:
      PlanSetDisplay(draft, command.set_display());
      break;
    case v1::Command::kSetScript:
      PlanSetScript(draft, command.set_script());
      break;
    case v1::Command::kSetPlayers:
      PlanSetPlayers(draft, command.set_players(), checker);
      break;
    case v1::Command::kSetForce:
      PlanHoldForce(draft, {draft.UseGroup(command.set_force().group(), checker),
                            ToVec3(command.set_force().force()), ToVec3(command.set_force().torque())});
      break;
    case v1::Command::kScriptProgress:
      PlanScriptProgress(draft, command.script_progress(), checker);
      break;
    case v1::Command::KIND_NOT_SET:
      break;
  }
  return result;
}

void PlanReset(PlanDraft& draft, const v1::Reset& reset, const Checker& checker) {
  // Each reset multiplies the work of the batch by that of the scene, and a second undoes the first.
  if (std::exchange(draft.plan.result.reset, true)) checker.Refuse("", "a batch may reset only once");
  draft.plan.catalog.Clear();
  draft.plan.catalog.round = draft.scene.game->FirstRound();
  draft.plan.catalog.script.ClearState();
  draft.particles = ParticleSetDraft();
  draft.next_collider = 1;
  draft.next_emitter = 1;
  draft.spawned = 0;
  draft.slots_searched = 0;
  draft.largest_radius = 0;
  // Nothing that came before leaves a trace.
  draft.plan.actions.clear();
  draft.plan.cloud_runs.clear();
  draft.plan.actions.emplace_back([rate = draft.scene.tick_rate,
                                   seed = reset.has_seed() ? reset.seed() : draft.scene.seed](World& world) {
    world = World(rate, seed);
  });
  const Batch& batch = *draft.scene.batch;
  for (int i = 0; i < batch.commands.size(); ++i) PlanCommand(draft, batch.commands[i], batch.CheckerFor(i));
  UseGroupsOfSeats(draft);
}

// Whether an earlier command of the batch has removed the collider.
bool IsGone(const PlanDraft& draft, const Catalog& before, const v1::ColliderRef& collider) {
  const CatalogDraft& now = draft.plan.catalog;
  if (collider.has_name())
    return before.collider_names.contains(collider.name()) &&
           now.collider_names.Find(collider.name()) == nullptr;
  return before.colliders.contains(collider.id()) && now.colliders.Find(collider.id()) == nullptr;
}

// A script reads the world as it was before its commands, and may hear of a ball that a rule has removed. So
// it cannot know what has gone, and two hits on one brick in a tick must not stop its session. Returns what
// is left of the command, or null.
const v1::Command* WithoutWhatIsGone(PlanDraft& draft, const Catalog& before, const v1::Command& command) {
  const auto unless = [&](bool is_moot) { return is_moot ? nullptr : &command; };
  switch (command.kind_case()) {
    case v1::Command::kSetState:
      return unless(draft.particles.IsGone(command.set_state().id()));
    case v1::Command::kImpulse:
      return unless(draft.particles.IsGone(command.impulse().id()));
    case v1::Command::kChangeParticle:
      return unless(draft.particles.IsGone(command.change_particle().id()));
    case v1::Command::kRemoveCollider:
      return unless(IsGone(draft, before, command.remove_collider()));
    case v1::Command::kChangeCollider:
      return unless(IsGone(draft, before, command.change_collider().collider()));
    case v1::Command::kDriveCollider:
      return unless(IsGone(draft, before, command.drive_collider().collider()));
    case v1::Command::kEndRound:
      return unless(draft.plan.catalog.round.over);
    default:
      break;
  }
  if (command.remove().ids().empty()) return &command;
  v1::Command& rest = draft.plan.derived.emplace_back();
  for (const std::uint64_t id : std::set(command.remove().ids().begin(), command.remove().ids().end())) {
    if (!draft.particles.IsGone(id)) rest.mutable_remove()->add_ids(id);
  }
  return rest.has_remove() ? &rest : nullptr;
}

}  // namespace

std::uint64_t BatchResult::Overlapping() const {
  std::uint64_t overlapping = 0;
  for (const v1::CommandResult& result : results) overlapping += result.overlapping();
  return overlapping;
}

Plan PlanBatch(const Batch& batch, const World& live_world, const Catalog& catalog, const Scene& scene,
               MemoryPools& memory) {
  PlanDraft draft{
      .world = live_world, .scene = scene, .memory = memory, .plan = {.catalog = CatalogDraft(catalog)}};
  // By this, a replay of the journal knows a script's batch too.
  const bool is_scripts = !batch.commands.empty() && batch.commands[0].has_script_progress();
  for (int i = 0; i < batch.commands.size(); ++i) {
    draft.command_result = draft.plan.result.results.Add();
    const v1::Command* command =
        is_scripts ? WithoutWhatIsGone(draft, catalog, batch.commands[i]) : &batch.commands[i];
    if (command != nullptr) *draft.command_result = PlanCommand(draft, *command, batch.CheckerFor(i));
  }
  if (batch.scene_layout) UseGroupsOfSeats(draft);
  CheckNewParameters(draft, catalog);
  draft.plan.particle_count = draft.particles.count();
  if (!draft.plan.result.reset && !draft.sets_parameters) return std::move(draft.plan);
  // No time passes within a batch, so only its last environment matters. Setting one visits every
  // particle, and is cheapest before any spawn.
  draft.plan.actions.insert(draft.plan.actions.begin() + (draft.plan.result.reset ? 1 : 0),
                            [environment = draft.plan.catalog.parameters.environment](World& world) {
                              world.SetEnvironment(environment);
                            });
  return std::move(draft.plan);
}

}  // namespace carom
