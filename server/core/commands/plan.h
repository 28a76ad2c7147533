// Checks a batch against a session's state, and works out what it will do.
//
// Each command is checked against what the ones before it would have done. Nothing changes until the
// whole plan stands, and no action of a plan can fail: that is what makes a batch atomic.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "carom/v1/sessions.pb.h"
#include "server/core/commands/batch.h"
#include "server/core/commands/catalog.h"
#include "server/core/physics/world.h"

namespace carom {

// A scheduled batch that will never be applied. It lacks the commands, so that their memory is free at once.
struct DroppedBatch {
  RequestKey key;
  physics::Tick tick = 0;
  Status status;
};

// What a batch means for the session around the simulation.
struct BatchResult {
  // The sum of CommandResult.overlapping.
  [[nodiscard]] std::uint64_t Overlapping() const;

  google::protobuf::RepeatedPtrField<v1::CommandResult> results;
  bool reset = false;
  v1::SetClock clock;
  // The ends of rounds, strikes and messages, without their ticks and times.
  std::vector<v1::Event> notices;
  std::string script_failure;              // If the batch records one.
  std::vector<DroppedBatch> unscheduled;   // By a reset.
  std::vector<DroppedBatch> not_restored;  // A snapshot's batches that found no memory.
};

// Consecutive clouds of a batch. One action spawns them, so that they can make room for each other.
struct CloudRun {
  std::vector<physics::CloudSpec> clouds;
  std::vector<v1::CommandResult*> results;  // One for each cloud.
};

// Refers to its batch and its scene, which must outlive it.
struct Plan {
  CatalogDraft catalog;
  std::vector<std::function<void(physics::World&)>> actions;
  std::list<CloudRun> cloud_runs;
  std::list<v1::Command> derived;  // What acts have become; the actions refer to these too.
  // Only with a script: each act of the batch, filled in and held to its seat's limits.
  std::map<const v1::Act*, v1::Act> allowed_acts;
  BatchResult result;  // Complete once the actions have run: a cloud's action writes to its result.
  std::size_t particle_count = 0;  // Once the actions have run.
  // The most that the session holds at any point.
  std::size_t peak_particles = 0;
  std::size_t peak_colliders = 0;
  // If there are any, the actions must not be run: build these, and plan again.
  std::vector<ShapeOrder> missing_shapes;
};

// Throws a StatusError that names the command at fault.
[[nodiscard]] Plan PlanBatch(const Batch& batch, const physics::World& world, const Catalog& catalog,
                             const Scene& scene, MemoryPools& memory);

}  // namespace carom
