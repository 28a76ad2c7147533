#include "server/core/simulation/simulation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "server/core/base/assert.h"
#include "server/core/base/long_work.h"
#include "server/core/commands/announce.h"
#include "server/core/validation/limits.h"

namespace carom {
namespace {

// Takes a catalog or a draft of one.
std::size_t SessionBytes(std::size_t particles, std::size_t colliders, const auto& catalog,
                         const Game& game) {
  std::size_t images = 1;
  for (int axis = 0; axis < 3; ++axis) images *= catalog.parameters.environment.period[axis] > 0 ? 3 : 1;
  const ScriptSlot& script = catalog.script;
  // The source, and about as much again for its bytecode.
  const std::size_t script_bytes = script.program ? kScriptBytes + 2 * script.program->source().size() +
                                                        script.inbox.size() * kScriptEventBytes
                                                  : 0;
  return kSessionBytes + script_bytes + game.seats().size() * kSeatBytes + particles * kParticleBytes +
         colliders * (kColliderBytes + (images - 1) * kImageBytes) + catalog.emitters.size() * kEmitterBytes +
         catalog.pairs.size() * kPairBytes;
}

std::size_t MemoryToRestore(const SimulationState& state, const Game& game) {
  return SessionBytes(state.world.slots.size(), state.catalog.colliders.size(), state.catalog, game);
}

bool HaveSameCameras(const Display& first, const Display& second) {
  const auto same = [](const auto& a, const auto& b) {
    return a.has_camera() == b.has_camera() &&
           a.camera().SerializeAsString() == b.camera().SerializeAsString();
  };
  return &first == &second ||
         (same(first.all, second.all) && std::ranges::equal(first.seats, second.seats, same));
}

v1::Setting DescribeSetting(const Catalog& catalog, const Scene& scene) {
  v1::Setting setting;
  const v1::SetParameters parameters = DescribeEnvironment(catalog.parameters.environment);
  *setting.mutable_gravity() = parameters.gravity();
  *setting.mutable_wind() = parameters.wind();
  *setting.mutable_air() = parameters.air();
  *setting.mutable_plane_lock() = parameters.plane_lock();
  *setting.mutable_periodic() = parameters.periodic();
  *setting.mutable_attractors() = parameters.fields().attractors();
  *setting.mutable_wind_regions() = parameters.fields().wind_regions();
  setting.set_drag(parameters.drag());
  setting.set_max_speed(parameters.max_speed());
  setting.set_precision(catalog.parameters.precision);
  for (const auto& [id, collider] : catalog.colliders) {
    v1::PlacedCollider& placed = *setting.add_colliders();
    placed.set_id(id);
    *placed.mutable_collider() = collider;
  }
  for (const auto& [id, emitter] : catalog.emitters) {
    v1::PlacedEmitter& placed = *setting.add_emitters();
    placed.set_id(id);
    *placed.mutable_emitter() = emitter;
  }
  if (scene.game->parts().has_looks()) *setting.mutable_looks() = scene.game->parts().looks();
  for (const auto& [groups, pair] : catalog.pairs) *setting.add_pairs() = pair;
  if (scene.camera) *setting.mutable_camera() = *scene.camera;
  const Display& display = *catalog.round.display;
  if (display.all.has_camera()) *setting.mutable_camera() = display.all.camera();
  *setting.mutable_seats() = scene.game->seats();
  for (int i = 0; i < setting.seats_size(); ++i) {
    if (display.seats[i].has_camera())
      *setting.mutable_seats(i)->mutable_camera() = display.seats[i].camera();
  }
  return setting;
}

}  // namespace

Simulation::Simulation(SessionSource& source, MemoryPools& memory, std::uint64_t epoch)
    : memory_(memory),
      scene_(source.scene),
      share_(memory.held),
      limits_(share_, memory.streams),
      world_(scene_.tick_rate, scene_.seed),
      rule_engine_(scene_.game),
      epoch_(epoch) {
  if (!source.state) {
    catalog_.round = game().FirstRound();
    for (const auto& [key, value] : game().parts().metadata()) {
      if (!value.empty()) catalog_.metadata.emplace(key, value);
    }
    if (game().parts().has_script())
      catalog_.script.program = std::shared_ptr<const v1::Script>(scene_.game, &game().parts().script());
    CommitTo(scene_.batch, false);
    born_overlapping_ = ApplyRestOfBatch().Overlapping();
    StartScript();
    return;
  }
  SimulationState& state = *source.state;
  // From here on the copy lies in the room that the session's share has for one.
  state.reservation.SetUsed(0);
  share_.ReserveFixed(MemoryToRestore(state, game()), "the session");
  Restore(std::move(state.catalog), std::move(state.world), std::move(state.deferred));
  for (const BatchPtr& batch : state.scheduled) Schedule(batch);
  // Compiles the script, so that a snapshot with a bad one is refused.
  std::ignore = script_runner_.Request(View());
  if (world_.particle_count() <= memory.max_particles) return;
  throw StatusError(
      Code::kResourceExhausted,
      fmt::format("the session would have more than its limit of {} particles", memory.max_particles));
}

void Simulation::StartScript() {
  if (!catalog_.script.program) return;
  std::ignore = script_runner_.Request(View());
  std::ignore = BeginScriptBatch();
  const BatchResult result = ApplyRestOfBatch();
  if (!result.script_failure.empty()) Checker().Refuse("script", result.script_failure);
  born_overlapping_ += result.Overlapping();
}

// A snapshot, with the particles that change while it is made, is about half of what a world counts for.
std::size_t Simulation::CopyBytes() const {
  return MemoryFor(world_.slot_count()) / 2 + world_.working_memory().snapshot;
}

SessionSource Simulation::Copy(MemoryBudget& budget) const {
  SimulationState state{.reservation = MemoryReservation(budget, CopyBytes(), "a copy of the session")};
  for (const auto& [tick, batch] : schedule_) state.scheduled.push_back(CopyBatch(*batch, budget));
  return CopyInto(std::move(state));
}

std::optional<SessionSource> Simulation::CopyToSave() const {
  // A slow reader should not keep the session's own room from its checkpoints.
  const auto in_transit = std::make_shared<MemoryReservation>(memory_.transit);
  std::shared_ptr<const MemoryReservation> room =
      in_transit->TryReserve(CopyBytes()) ? in_transit : LendRoomForCopy();
  if (!room) return std::nullopt;
  return CopyInto({.reservation = MemoryReservation(memory_.transit),
                   .scheduled = ScheduledBatches(),
                   .room = std::move(room)});
}

SessionSource Simulation::CopyInto(SimulationState state) const {
  const LongWork long_work(world_.slot_count() + catalog_.colliders.size());
  state.catalog = catalog_;
  state.world = world_.Snapshot();
  state.deferred = rule_engine_.CopyDeferred();
  return {scene_, std::move(state)};
}

std::function<SessionSource()> Simulation::BeginCopy(MemoryReservation reservation,
                                                     std::shared_ptr<const MemoryReservation> room) {
  SimulationState state{.reservation = std::move(reservation),
                        .catalog = catalog_,
                        .deferred = rule_engine_.CopyDeferred(),
                        .scheduled = ScheduledBatches(),
                        .room = std::move(room)};
  const auto copy = std::make_shared<SessionSource>(SessionSource{scene_, std::move(state)});
  return [copy, slots = world_.slot_count(), finish_snapshot = world_.BeginSnapshot()] {
    const LongWork long_work(slots);
    copy->state->world = finish_snapshot();
    return std::move(*copy);
  };
}

// A batch's commands never change, so a copy can share them.
std::vector<BatchPtr> Simulation::ScheduledBatches() const {
  std::vector<BatchPtr> batches;
  batches.reserve(schedule_.size());
  for (const auto& [tick, batch] : schedule_) batches.push_back(batch);
  return batches;
}

void Simulation::Schedule(BatchPtr batch) {
  const physics::Tick due = batch->at_tick.value();
  CAROM_ASSERT(due > world_.tick());
  schedule_.emplace(due, std::move(batch));
}

std::vector<DroppedBatch> Simulation::ClearSchedule() {
  std::vector<DroppedBatch> dropped;
  dropped.reserve(schedule_.size());
  for (const auto& [tick, batch] : std::exchange(schedule_, {}))
    dropped.push_back(
        {batch->key, tick, {Code::kAborted, fmt::format("the session was reset before tick {}", tick)}});
  return dropped;
}

BatchPtr Simulation::PopDueBatch() {
  if (schedule_.empty() || schedule_.begin()->first > world_.tick()) return nullptr;
  return std::move(schedule_.extract(schedule_.begin()).mapped());
}

std::vector<ShapeOrder> Simulation::MissingShapes(const Batch& batch) const {
  try {
    return MakePlan(batch).missing_shapes;
  } catch (const StatusError&) {
    // Whether the batch is refused is decided when it begins, which may be many ticks from now.
    return {};
  }
}

void Simulation::BeginBatch(BatchPtr batch) { CommitTo(std::move(batch), true); }

void Simulation::BeginReplayedBatch(BatchPtr batch) { CommitTo(std::move(batch), false); }

BatchPtr Simulation::BeginScriptBatch() {
  if (!catalog_.script.program) return nullptr;
  const LongWork long_work(world_.slot_count() + catalog_.script.inbox.size());
  try {
    if (BatchPtr batch = script_runner_.Run(View(), catalog_.script, memory_)) BeginBatch(std::move(batch));
  } catch (const StatusError& refusal) {
    // A full server must not keep the failure from being told.
    const MemoryBudget::Overdraft overdraft;
    BeginBatch(ScriptRunner::RecordFailure(refusal.what(), catalog_.script, memory_));
  }
  return batch_;
}

void Simulation::CommitTo(BatchPtr batch, bool vets) {
  CAROM_ASSERT(!batch_);
  if (batch->snapshot) {
    share_.ReserveFixed(MemoryToRestore(*batch->snapshot->state, game()), "the session");
    batch_ = std::move(batch);
    return;
  }
  Plan plan = MakePlan(*batch);
  if (vets) script_runner_.Vet(*batch, plan, View());
  // The plan keeps the shapes that it found and the batch those built here, so a second plan lacks none.
  if (!plan.missing_shapes.empty()) {
    for (auto& shape : BuildShapes(plan.missing_shapes, memory_.held))
      batch->shapes.push_back(std::move(shape));
    plan = MakePlan(*batch);
    CAROM_ASSERT(plan.missing_shapes.empty());
  }
  share_.ReserveFixed(
      SessionBytes(std::max<std::size_t>(plan.peak_particles, world_.slot_count()),
                   std::max(plan.peak_colliders, catalog_.colliders.size()), plan.catalog, game()),
      "the session");
  batch_ = std::move(batch);
  plan_ = std::move(plan);
  next_action_ = 0;
}

std::optional<BatchResult> Simulation::ContinueBatch(const ShouldYield& should_yield) {
  CAROM_ASSERT(batch_);
  if (batch_->snapshot) return ReturnToSnapshot(*std::exchange(batch_, nullptr));
  const LongWork long_work(std::max<std::size_t>(plan_->peak_particles, world_.slot_count()));
  while (next_action_ < plan_->actions.size()) {
    plan_->actions[next_action_++](world_);
    if (next_action_ < plan_->actions.size() && should_yield()) return std::nullopt;
  }
  CommitCatalog(std::move(plan_->catalog));
  BatchResult result = std::move(plan_->result);
  CAROM_ASSERT(result.results.size() == batch_->commands.size());
  CAROM_ASSERT(world_.particle_count() == plan_->particle_count);
  CAROM_ASSERT(catalog_.collider_names.size() <= catalog_.colliders.size());
  plan_.reset();
  batch_.reset();
  if (result.reset) {
    ++epoch_;
    result.unscheduled = ClearSchedule();
    script_runner_.Forget();
    FreeTickMemory();
  }
  if (result.reset || catalog_.round.over) rule_engine_.ForgetDeferred();
  share_.SetFixed(MemoryFor(world_.slot_count()));
  ++revision_;
  return result;
}

BatchResult Simulation::ApplyRestOfBatch() {
  return *ContinueBatch([] { return false; });
}

void Simulation::BeginStep(const EventDemand& demand) {
  CAROM_ASSERT(!batch_ && rule_batches_.empty());
  // No command stands behind an emitter's particles, so none can be refused.
  SetRoomForEmitters(most_emitted_per_tick_ > 0 &&
                     !share_.TryReserveFixed(MemoryFor(RoomForEmitters(false))));
  std::optional<physics::EventFilter> needed = rule_engine_.Request(catalog_);
  if (const auto for_script = script_runner_.Request(View())) Widen(needed, *for_script);
  step_options_ = {.events = limits_.BeginTick(needed, demand, world_.working_memory().total),
                   .budget = &limits_};
}

void Simulation::BeginReplayedStep(bool emitters_starved) {
  share_.ReserveFixed(MemoryFor(RoomForEmitters(emitters_starved)), "the emitters");
  SetRoomForEmitters(emitters_starved);
  step_options_ = {.events = limits_.BeginTick({}, {}, world_.working_memory().total), .budget = &limits_};
}

bool Simulation::ContinueStep(const ShouldYield& should_yield, const ShouldYield& should_cancel) {
  step_options_.should_yield = should_yield;
  limits_.SetCancellation(&should_cancel);
  return world_.Step(step_options_);
}

void Simulation::RunRules() {
  const LongWork long_work(game().rules().size() * world_.events().list.size());
  RuleCommands made = rule_engine_.Run(world_, catalog_, *group_names_);
  for (Commands* commands : {&made.changes, &made.spawns}) {
    if (!commands->empty()) rule_batches_.push_back(MakeServerBatch(std::move(*commands), memory_.held));
  }
}

void Simulation::EndStep() {
  const bool is_still = world_.AreParticlesStill();
  has_come_to_rest_ = std::exchange(catalog_.round.in_motion, !is_still) && is_still;
  share_.SetFixed(MemoryFor(world_.slot_count()));
  limits_.EndTick(world_.working_memory().total);
  ++revision_;
}

void Simulation::CancelTick() {
  const LongWork long_work(world_.slot_count());
  world_.CancelTick();
  limits_.Release(world_.working_memory().total);
}

void Simulation::ReplayDeferrals(const stored::Deferrals& deferrals) {
  if (deferrals.cleared()) rule_engine_.ForgetDeferred();
  for (const stored::Deferred& action : deferrals.added()) rule_engine_.Defer(action);
  std::ignore = TakeDeferrals();
}

bool Simulation::IsAtRest() const {
  const ScriptSlot& script = catalog_.script;
  return rule_batches_.empty() && rule_engine_.deferred_count() == 0 && script.inbox.empty() &&
         script.state().timers().empty() && world_.IsAtRest();
}

physics::Tick Simulation::CountIdleTicks() const {
  const ScriptSlot& script = catalog_.script;
  // Viewers count down to a round's restart by the tick.
  if (catalog_.round.in_motion || catalog_.round.restart_at || rule_engine_.deferred_count() > 0 ||
      !script.inbox.empty() || is_script_behind() || !script.state().failure().empty())
    return 0;
  physics::Tick due = schedule_.empty() ? physics::kNever : schedule_.begin()->first;
  for (const stored::ScriptTimer& timer : script.state().timers()) {
    // Only frames can tell players of a command ahead of its tick.
    const physics::Tick notice = timer.has_command() ? TicksIn(kAnnouncedSeconds, world_.tick_rate()) : 0;
    due = std::min<physics::Tick>(due, timer.at_tick() - std::min<physics::Tick>(notice, timer.at_tick()));
  }
  // What is due at a tick is done in the step that leads to it.
  return due > world_.tick() + 1 ? std::min(due - world_.tick() - 1, world_.CountIdleTicks()) : 0;
}

void Simulation::Skip(physics::Tick ticks) {
  world_.Skip(ticks);
  ++revision_;
}

const SharedBytes& Simulation::Setting() {
  if (setting_) return setting_;
  // A stalled viewer can hold on to an old one, so the bytes carry their own reservation.
  const auto reserved = std::make_shared<std::pair<std::string, MemoryReservation>>(
      DescribeSetting(catalog_, scene_).SerializeAsString(), MemoryReservation(memory_.transit));
  reserved->second.SetUsed(reserved->first.size());
  setting_ = SharedBytes(reserved, &reserved->first);
  return setting_;
}

const SharedBytes& Simulation::Standing() {
  if (!standing_) {
    standing_ = std::make_shared<const std::string>(game().Describe(catalog_.round).SerializeAsString());
  }
  return standing_;
}

const SharedBytes& Simulation::Metadata() {
  if (metadata_) return metadata_;
  v1::Metadata metadata;
  metadata.mutable_entries()->insert(catalog_.metadata.begin(), catalog_.metadata.end());
  metadata_ = std::make_shared<const std::string>(metadata.SerializeAsString());
  return metadata_;
}

Plan Simulation::MakePlan(const Batch& batch) const {
  const LongWork long_work(world_.slot_count() + batch.commands.size() + scene_.batch->commands.size());
  return PlanBatch(batch, world_, catalog_, scene_, memory_);
}

BatchResult Simulation::ReturnToSnapshot(const Batch& batch) {
  const SimulationState& held = *batch.snapshot->state;
  const LongWork long_work(held.world.slots.size());
  physics::WorldSnapshot snapshot = held.world;
  Catalog catalog = held.catalog;
  if (const v1::Reset& reset = batch.commands[0].reset(); reset.has_seed()) {
    Reseed(snapshot, reset.seed());
    catalog.script.Reseed(reset.seed());
  }
  Restore(std::move(catalog), std::move(snapshot), held.deferred);
  script_runner_.Forget();
  ++epoch_;
  share_.SetFixed(MemoryFor(world_.slot_count()));
  BatchResult result{.reset = true, .unscheduled = ClearSchedule()};
  result.results.Add();
  for (const BatchPtr& scheduled : held.scheduled) {
    try {
      Schedule(CopyBatch(*scheduled, memory_.held));
    } catch (const StatusError& refusal) {
      result.not_restored.push_back({scheduled->key, *scheduled->at_tick, refusal.status()});
    }
  }
  return result;
}

void Simulation::Restore(Catalog catalog, physics::WorldSnapshot snapshot,
                         std::vector<stored::Deferred> deferred) {
  const LongWork long_work(snapshot.slots.size());
  catalog_ = std::move(catalog);
  world_ = physics::World(std::move(snapshot));
  rule_engine_.ForgetDeferred();
  for (stored::Deferred& action : deferred) rule_engine_.Defer(std::move(action));
  rule_engine_.InvalidateNames();
  limits_.Release(world_.working_memory().total);
  setting_ = standing_ = metadata_ = nullptr;
  ListGroups();
  ListSensorsAndEmitters();
  ++revision_;
}

void Simulation::CommitCatalog(CatalogDraft draft) {
  if (draft.parameters != catalog_.parameters || draft.colliders.has_changes() ||
      draft.emitters.has_changes() || draft.pairs.has_changes() ||
      !HaveSameCameras(*draft.round.display, *catalog_.round.display)) {
    setting_ = nullptr;
  }
  if (!draft.round.StandsAs(catalog_.round)) standing_ = nullptr;
  if (draft.metadata.has_changes()) metadata_ = nullptr;
  const bool new_groups = !group_names_ || draft.groups.has_changes();
  const bool new_parts = draft.colliders.has_changes() || draft.emitters.has_changes();
  std::move(draft).Commit(catalog_);
  if (new_groups || new_parts) rule_engine_.InvalidateNames();
  if (new_groups) ListGroups();
  if (new_parts) ListSensorsAndEmitters();
}

void Simulation::ListGroups() {
  std::vector<std::string> names(catalog_.groups.size());
  for (const auto& [name, group] : catalog_.groups) names[group] = name;
  group_names_ = std::make_shared<const std::vector<std::string>>(std::move(names));
}

void Simulation::ListSensorsAndEmitters() {
  sensors_.clear();
  for (const auto& [id, collider] : catalog_.colliders) {
    if (collider.sensor()) sensors_.push_back(physics::ColliderId{id});
  }
  most_emitted_per_tick_ = 0;
  for (const auto& [id, emitter] : catalog_.emitters) {
    const auto by_rate = static_cast<std::size_t>(std::ceil(emitter.rate() / scene_.tick_rate)) + 1;
    const v1::Spawn& particle = emitter.particle();
    most_emitted_per_tick_ +=
        particle.has_count() ? std::min<std::size_t>(by_rate, particle.count()) : by_rate;
  }
}

// Emitters that are starved of memory fill only the slots that the world has already.
std::size_t Simulation::RoomForEmitters(bool starved) const {
  const std::size_t wanted = starved ? 0 : world_.particle_count() + most_emitted_per_tick_;
  return std::min(std::max<std::size_t>(wanted, world_.slot_count()), memory_.max_particles);
}

void Simulation::SetRoomForEmitters(bool starved) {
  emitters_starved_ = starved;
  if (most_emitted_per_tick_ > 0) world_.SetParticleLimit(RoomForEmitters(starved));
}

std::size_t Simulation::MemoryFor(std::size_t particles) const {
  return SessionBytes(particles, catalog_.colliders.size(), catalog_, game()) +
         rule_engine_.deferred_count() * kDeferredBytes;
}

}  // namespace carom
