#include "tests/fuzz/trial.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <tuple>
#include <utility>

#include "server/core/base/status.h"
#include "server/core/snapshot/reader.h"
#include "server/core/snapshot/writer.h"
#include "server/core/validation/limits.h"
#include "tests/fuzz/target.h"

namespace carom::fuzz {

// A pile yields twice in each substep, and may take very many without an impact.
constexpr std::uint64_t kSlicesPerImpact = 16;

MemoryPools& SmallMemory() {
  static MemoryPools memory({.bytes = std::size_t{64} << 20, .particles = 48});
  return memory;
}

SessionSource ReadSnapshot(std::string_view file) {
  SnapshotReader reader(SmallMemory());
  // In two pieces, as an upload may come.
  reader.Append(file.substr(0, file.size() / 3));
  reader.Append(file.substr(file.size() / 3));
  return std::move(reader).Finish();
}

bool Trial::Apply(const BatchPtr& batch) {
  const std::uint64_t hash = simulation_.world().Hash();
  try {
    simulation_.BeginBatch(batch);
  } catch (const StatusError&) {
    Require(simulation_.world().Hash() == hash, "a refused batch changes nothing");
    return false;
  }
  while (!simulation_.ContinueBatch([] { return true; })) {
  }
  while (simulation_.is_script_behind() && simulation_.BeginScriptBatch())
    std::ignore = simulation_.ApplyRestOfBatch();
  CheckParticles();
  return true;
}

void Trial::Run(std::uint64_t ticks) {
  for (; ticks > 0 && ticks_left_ > 0 && work_left_ > 0; --ticks, --ticks_left_) {
    CheckStream();
    Tick();
    CheckParticles();
  }
}

void Trial::Tick() {
  const std::uint64_t impacts = simulation_.world().counters().impacts;
  std::uint64_t slices = 0;
  TickListener nobody;
  TickPipeline tick(simulation_, nobody, EventDemand{.caller = physics::EventFilter{}});
  try {
    while (!tick.Continue([] { return true; })) ++slices;
  } catch (const StatusError&) {
    Require(tick.is_interruptible(), "only the step can run out of memory");
    simulation_.CancelTick();
    work_left_ = 0;
    return;
  }
  work_left_ -=
      std::min(work_left_, simulation_.world().counters().impacts - impacts + slices / kSlicesPerImpact);
}

void Trial::CheckParticles() const {
  const physics::World& world = simulation_.world();
  for (physics::Slot slot = 0; slot < world.slot_count(); ++slot) {
    if (!world.IsOccupied(slot)) continue;
    const physics::State state = world.StateOf(slot);
    for (const auto& vector : {state.position, state.velocity, state.spin})
      Require(std::isfinite(vector.x + vector.y + vector.z), "a particle's state is finite");
  }
}

void Trial::CheckStream() {
  physics::World& world = simulation_.world_to_publish();
  const double precision = simulation_.catalog().parameters.precision;
  if (!publisher_) {
    publisher_.emplace(world, precision);
  } else if (published_epoch_ != simulation_.epoch()) {
    publisher_->Restart(world, precision);
  } else {
    publisher_->Update(world, precision);
  }
  published_epoch_ = simulation_.epoch();

  const auto packet = publisher_->Since(version_);
  version_ = packet->version;
  codec::Changes changes;
  for (const std::string& chunk : packet->chunks) codec::Decode(chunk, changes);
  replica_.Apply({.tick = packet->tick, .keyframe = packet->keyframe}, changes);
  Require(replica_.particle_count() == world.particle_count(), "a viewer holds every particle");
  Require(simulation_.Setting()->size() <= kMaxSettingBytes, "the setting fits a message");
}

std::string Trial::Save() const {
  MemoryPools& memory = SmallMemory();
  const auto copy = std::make_shared<const SessionSource>(simulation_.Copy(memory.transit));
  std::string file;
  for (const auto& chunk_run : WriteSnapshot(copy, MeshesOf(*copy, memory.meshes), memory.transit)) {
    for (std::size_t i = 0; i < chunk_run.count; ++i) file += chunk_run.build(i);
  }
  return file;
}

void Trial::CheckSnapshot() {
  try {
    Trial restored(ReadSnapshot(Save()));
    if (work_left_ > 0) {
      Tick();
      restored.Tick();
    }
    Require(restored.simulation_.world().Hash() == simulation_.world().Hash(),
            "a restored session carries on as the original does");
    Require(restored.simulation_.catalog().script.state().SerializeAsString() ==
                simulation_.catalog().script.state().SerializeAsString(),
            "so does its script");
  } catch (const StatusError& refusal) {
    Require(refusal.code() == Code::kResourceExhausted,
            std::string("a session's own snapshot can be read, but ") + refusal.what());
  }
}

}  // namespace carom::fuzz
