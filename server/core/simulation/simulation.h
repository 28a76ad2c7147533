// A world, its names, its scene and its schedule, with the one way to change them.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/core/commands/batch.h"
#include "server/core/commands/catalog.h"
#include "server/core/commands/plan.h"
#include "server/core/commands/session_source.h"
#include "server/core/physics/world.h"
#include "server/core/rules/rule_engine.h"
#include "server/core/simulation/script_runner.h"
#include "server/core/simulation/tick_limits.h"
#include "server/core/validation/serialization.h"

namespace carom {

using ShouldYield = std::function<bool()>;

// By number. A new list replaces the old one whenever a group is added.
using GroupNames = std::shared_ptr<const std::vector<std::string>>;

// For one thread at a time. Batches go through BeginBatch, and ticks through a TickPipeline. While either is
// unfinished, call nothing but what continues, suspends or cancels it.
class Simulation {
 public:
  // Moves the state out of `source` or, if it has none, applies the scene's batch to an empty world. Either
  // may take seconds. Throws a StatusError.
  Simulation(SessionSource& source, MemoryPools& memory, std::uint64_t epoch = 1);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // The shapes that `batch` would need if it began now, so that they can be built elsewhere.
  [[nodiscard]] std::vector<ShapeOrder> MissingShapes(const Batch& batch) const;
  // Throws a StatusError and changes nothing, or commits to the whole batch. Builds any missing shapes.
  void BeginBatch(BatchPtr batch);
  // The same for a batch from a journal, about which the script is not asked again.
  void BeginReplayedBatch(BatchPtr batch);
  // After a batch between ticks, call BeginScriptBatch for as long as this holds.
  [[nodiscard]] bool is_script_behind() const { return script_runner_.IsBehind(catalog_.script); }
  // Runs the script on what it has yet to hear of. Begins and returns the batch that this makes, if it makes
  // one.
  [[nodiscard]] BatchPtr BeginScriptBatch();
  // The lines that the script has printed since the last call.
  [[nodiscard]] std::vector<std::string> TakePrinted() { return script_runner_.TakePrinted(); }
  // Whether the last moving ball stopped in the latest step.
  [[nodiscard]] bool has_come_to_rest() const { return has_come_to_rest_; }
  // Returns nothing if it yielded before the end.
  [[nodiscard]] std::optional<BatchResult> ContinueBatch(const ShouldYield& should_yield);
  [[nodiscard]] BatchResult ApplyRestOfBatch();

  // Takes a batch whose at_tick is still to come. Those of one tick apply in the order of these calls.
  void Schedule(BatchPtr batch);
  [[nodiscard]] const std::multimap<physics::Tick, BatchPtr>& schedule() const { return schedule_; }
  // Removes and returns the next batch that is scheduled for the present tick. Null if there is none.
  [[nodiscard]] BatchPtr PopDueBatch();

  // As in World: until the tick continues, the simulation can be read and copied, as of its last whole tick.
  void SuspendTick() { world_.SuspendTick(); }
  // Undoes an unfinished step, if there is one, and gives back what memory ticks can do without.
  void CancelTick();
  // Like CancelTick, for use between ticks, where there is nothing to undo.
  void FreeTickMemory() { CancelTick(); }
  // Nothing will move until a command makes it, or the next round begins.
  [[nodiscard]] bool IsAtRest() const;
  // As in World, but idle ticks also have nothing for the rules, the script or the schedule to do.
  [[nodiscard]] physics::Tick CountIdleTicks() const;
  void Skip(physics::Tick ticks);

  // What its ticks take beyond the session's allowance, in bytes.
  [[nodiscard]] std::size_t extra_memory() const { return share_.extra(); }
  // See MemoryShare::UpdateReservation.
  [[nodiscard]] bool UpdateShare() { return share_.UpdateReservation(); }
  [[nodiscard]] bool holds_spare_memory() const {
    return share_.extra() > 0 || limits_.holds_viewers_events();
  }

  // What another simulation continues from. Throws a StatusError if the copy does not fit the budget.
  [[nodiscard]] SessionSource Copy(MemoryBudget& budget) const;
  // Like Copy, but falls back on the room for a copy in the session's own share. Returns nothing while an
  // earlier copy has that room and the server has no other.
  [[nodiscard]] std::optional<SessionSource> CopyToSave() const;
  // Begins a copy of the present state. The returned function copies the particles: any thread may call it,
  // once, even after later ticks. The copy keeps both reservations.
  [[nodiscard]] std::function<SessionSource()> BeginCopy(MemoryReservation reservation,
                                                         std::shared_ptr<const MemoryReservation> room);
  // What a copy counts for, and the room for one in the session's own share, which is null while it is lent.
  [[nodiscard]] std::size_t CopyBytes() const;
  [[nodiscard]] std::shared_ptr<const MemoryReservation> LendRoomForCopy() const {
    return share_.LendRoomForCopy();
  }

  // A journal keeps emitters_starved and the deferrals, so a replay needs neither the rules nor free memory.
  [[nodiscard]] bool emitters_starved() const { return emitters_starved_; }
  [[nodiscard]] std::optional<stored::Deferrals> TakeDeferrals() {
    return rule_engine_.TakeDeferrals(world_.tick());
  }
  void ReplayDeferrals(const stored::Deferrals& deferrals);
  void set_epoch(std::uint64_t epoch) { epoch_ = epoch; }

  [[nodiscard]] const physics::World& world() const { return world_; }
  // Only for taking the changed slots, and for setting its listener.
  [[nodiscard]] physics::World& world_to_publish() { return world_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Scene& scene() const { return scene_; }
  [[nodiscard]] const Game& game() const { return *scene_.game; }
  [[nodiscard]] const GroupNames& group_names() const { return group_names_; }
  // In the order of their ids.
  [[nodiscard]] const std::vector<physics::ColliderId>& sensors() const { return sensors_; }
  // The particles that its scene's clouds had no room for. Zero unless the constructor applied the scene.
  [[nodiscard]] std::uint64_t born_overlapping() const { return born_overlapping_; }
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }
  // Rises with every tick and every batch.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  // v1::Setting, v1::Standing and v1::Metadata, serialised. Each stays the same object until it changes.
  [[nodiscard]] const SharedBytes& Setting();
  [[nodiscard]] const SharedBytes& Standing();
  [[nodiscard]] const SharedBytes& Metadata();

 private:
  friend class TickPipeline;

  // The tick may report more events than were asked for.
  void BeginStep(const EventDemand& demand);
  // Throws a StatusError if the tick had memory then, and has none now.
  void BeginReplayedStep(bool emitters_starved);
  [[nodiscard]] bool ContinueStep(const ShouldYield& should_yield, const ShouldYield& should_cancel);
  // Turns the step's events into rule_batches_.
  void RunRules();
  void EndStep();
  // Gives the step's events to the script.
  void DeliverEvents() { script_runner_.Deliver(View(), has_come_to_rest_, catalog_.script); }
  void StartScript();
  [[nodiscard]] script::SessionView View() const { return {world_, catalog_, scene_, *group_names_}; }
  void CommitTo(BatchPtr batch, bool vets);

  [[nodiscard]] SessionSource CopyInto(SimulationState state) const;
  [[nodiscard]] std::vector<BatchPtr> ScheduledBatches() const;
  [[nodiscard]] std::vector<DroppedBatch> ClearSchedule();
  [[nodiscard]] Plan MakePlan(const Batch& batch) const;
  [[nodiscard]] BatchResult ReturnToSnapshot(const Batch& batch);
  void Restore(Catalog catalog, physics::WorldSnapshot snapshot, std::vector<stored::Deferred> deferred);
  void CommitCatalog(CatalogDraft draft);
  void ListGroups();
  void ListSensorsAndEmitters();
  [[nodiscard]] std::size_t RoomForEmitters(bool starved) const;
  void SetRoomForEmitters(bool starved);
  [[nodiscard]] std::size_t MemoryFor(std::size_t particles) const;

  MemoryPools& memory_;
  Scene scene_;
  MemoryShare share_;
  TickLimits limits_;
  physics::World world_;
  Catalog catalog_;
  RuleEngine rule_engine_;
  ScriptRunner script_runner_;
  bool has_come_to_rest_ = false;
  std::deque<BatchPtr> rule_batches_;
  std::multimap<physics::Tick, BatchPtr> schedule_;
  GroupNames group_names_;
  std::vector<physics::ColliderId> sensors_;
  std::size_t most_emitted_per_tick_ = 0;
  bool emitters_starved_ = false;
  physics::StepOptions step_options_;
  std::uint64_t born_overlapping_ = 0;
  std::uint64_t epoch_;
  std::uint64_t revision_ = 0;
  // Null until someone asks.
  SharedBytes setting_;
  SharedBytes standing_;
  SharedBytes metadata_;

  BatchPtr batch_;
  std::optional<Plan> plan_;
  std::size_t next_action_ = 0;
};

}  // namespace carom
