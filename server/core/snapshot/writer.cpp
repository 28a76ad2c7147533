#include "server/core/snapshot/writer.h"

#include <algorithm>
#include <utility>

#include "proto/limits.h"
#include "server/core/base/long_work.h"
#include "server/core/snapshot/framing.h"
#include "server/core/snapshot/round_messages.h"
#include "server/core/snapshot/world_messages.h"
#include "server/core/validation/serialization.h"

namespace carom {
namespace {

using CopyPtr = std::shared_ptr<const SessionSource>;

// Each about a millisecond of a network thread's time.
constexpr std::size_t kNumbersPerRecord = std::size_t{3} << 13;
constexpr std::size_t kWarmStartsPerRecord = 2048;
constexpr std::size_t kSlotBytesPerRecord = std::size_t{512} << 10;
constexpr std::size_t kAssetBytesPerRecord = std::size_t{512} << 10;

std::size_t PagesFor(std::size_t items, std::size_t per_page) { return (items + per_page - 1) / per_page; }

std::size_t MostBytesOf(const physics::ParticleSnapshot& particle) {
  return 400 +
         (particle.extras ? 5 * (particle.extras->pinched_by.size() + particle.extras->sensors.size()) : 0);
}

void StoreWorld(const SimulationState& state, stored::World& message) {
  const Catalog& catalog = state.catalog;
  const physics::WorldSnapshot& world = state.world;
  message.set_tick(world.tick);
  message.set_next_particle_id(world.next_particle_id);
  message.set_next_collider_id(world.next_collider_id);
  message.set_next_emitter_id(world.next_emitter_id);
  message.set_slot_count(world.slots.size());
  message.mutable_free_slots()->Add(world.free_slots.begin(), world.free_slots.end());
  while (message.groups_size() < std::ssize(catalog.groups)) message.add_groups();
  for (const auto& [name, group] : catalog.groups) message.set_groups(group, name);

  v1::SetParameters& parameters = *message.mutable_parameters();
  parameters = DescribeEnvironment(catalog.parameters.environment);
  parameters.set_precision(catalog.parameters.precision);
  if (catalog.parameters.is_precision_set == (catalog.parameters.precision == kDefaultPrecision))
    message.set_is_precision_set(catalog.parameters.is_precision_set);
  for (const auto& [groups, pair] : catalog.pairs) *parameters.add_pairs() = pair;
  for (const auto& [id, description] : catalog.colliders) {
    stored::Collider& collider = *message.add_colliders();
    collider.set_id(id);
    *collider.mutable_description() = description;
    Store(world.colliders.at(physics::ColliderId{id}), collider);
  }
  for (const auto& [id, description] : catalog.emitters) {
    const physics::PlacedEmitter& placed = world.emitters.at(physics::EmitterId{id});
    stored::Emitter& emitter = *message.add_emitters();
    emitter.set_id(id);
    *emitter.mutable_description() = description;
    emitter.set_since(placed.since);
    emitter.set_emitted(placed.emitted);
    emitter.set_random_state(placed.random_state);
  }

  message.set_impacts(world.counters.impacts);
  message.set_cut_short(world.counters.cut_short);
  message.set_lost(world.counters.lost);
  for (const auto id : world.islands_to_wake) message.add_islands_to_wake(static_cast<std::uint64_t>(id));
  for (const auto id : world.disturbed) message.add_disturbed_colliders(static_cast<std::uint32_t>(id));
  message.set_scenery_is_stale(world.collider_index_is_stale);
  message.set_pile_substep(world.pile_substep);
  Store(world.impulses, message);
  for (const physics::HeldForce& held : world.held_forces) {
    v1::SetForce& force = *message.add_forces();
    force.set_group(message.groups(held.group));
    SetVector(*force.mutable_force(), held.force);
    SetVector(*force.mutable_torque(), held.torque);
  }
  StoreRound(state, message);
  StoreScript(catalog.script, message);
}

template <typename T>
void AddPart(std::span<const T> all, std::size_t index, google::protobuf::RepeatedField<T>& part) {
  part.Add(all.begin() + std::min(all.size(), index * kNumbersPerRecord),
           all.begin() + std::min(all.size(), (index + 1) * kNumbersPerRecord));
}

class Layout {
 public:
  explicit Layout(MemoryBudget& budget) : budget_(budget) {}

  // Takes a record that may be too large for one message.
  void AddWhole(const stored::Record& record) {
    MemoryReservation reservation(budget_);
    reservation.SetUsed(record.ByteSizeLong());
    const auto reserved = std::make_shared<std::pair<std::string, MemoryReservation>>(
        FrameRecord(records_++, SerializeInOrder(record)), std::move(reservation));
    runs_.push_back({PagesFor(reserved->first.size(), kChunkBytes), [reserved](std::size_t page) {
                       return reserved->first.substr(page * kChunkBytes, kChunkBytes);
                     }});
  }

  void AddLater(std::size_t count, std::function<void(std::size_t, stored::Record&)> fill) {
    if (count == 0) return;
    runs_.push_back({count, [first = records_, fill = std::move(fill)](std::size_t page) {
                       google::protobuf::Arena arena;
                       auto& record = *stored::Record::default_instance().New(&arena);
                       fill(page, record);
                       return FrameRecord(first + page, record.SerializeAsString());
                     }});
    records_ += count;
  }

  [[nodiscard]] std::vector<ChunkRun> Finish() && { return std::move(runs_); }

 private:
  MemoryBudget& budget_;
  std::uint64_t records_ = 0;
  std::vector<ChunkRun> runs_;
};

void AddMesh(const MeshPtr& mesh, Layout& layout) {
  const std::size_t numbers = std::max(mesh->vertices().size(), mesh->triangles().size());
  layout.AddLater(PagesFor(numbers, kNumbersPerRecord), [mesh](std::size_t index, stored::Record& record) {
    stored::MeshPart& part = *record.mutable_mesh();
    part.set_begins_mesh(index == 0);
    AddPart(mesh->vertices(), index, *part.mutable_vertices());
    AddPart(mesh->triangles(), index, *part.mutable_triangles());
  });
}

void AddAsset(const AssetPtr& asset, Layout& layout) {
  layout.AddLater(PagesFor(asset->size_bytes(), kAssetBytesPerRecord), [asset](std::size_t index,
                                                                               stored::Record& record) {
    stored::AssetPart& part = *record.mutable_asset();
    part.set_begins_asset(index == 0);
    *part.mutable_data() = asset->data().substr(index * kAssetBytesPerRecord, kAssetBytesPerRecord);
  });
}

void AddSlots(const CopyPtr& copy, Layout& layout) {
  const std::vector<physics::ParticleSnapshot>& slots = copy->state->world.slots;
  std::vector<std::size_t> bounds{0};
  std::size_t bytes = 0;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    bytes += MostBytesOf(slots[slot]);
    if (bytes < kSlotBytesPerRecord && slot + 1 < slots.size()) continue;
    bounds.push_back(slot + 1);
    bytes = 0;
  }
  layout.AddLater(bounds.size() - 1, [copy, &slots, bounds](std::size_t index, stored::Record& record) {
    for (std::size_t slot = bounds[index]; slot < bounds[index + 1]; ++slot) {
      Store(slots[slot], *record.mutable_slots()->add_particles());
    }
  });
}

// Warm starts have records of their own, since one large ball may have any number.
void AddWarmStarts(const CopyPtr& copy, Layout& layout) {
  const std::vector<physics::ParticleSnapshot>& slots = copy->state->world.slots;
  std::vector<std::pair<physics::Slot, const physics::WarmStartImpulse*>> warm_starts;
  for (physics::Slot slot = 0; slot < slots.size(); ++slot) {
    if (!slots[slot].extras) continue;
    for (const physics::WarmStartImpulse& warm_start : slots[slot].extras->warm_starts)
      warm_starts.emplace_back(slot, &warm_start);
  }
  const std::size_t count = PagesFor(warm_starts.size(), kWarmStartsPerRecord);
  layout.AddLater(count,
                  [copy, warm_starts = std::move(warm_starts)](std::size_t index, stored::Record& record) {
                    for (std::size_t i = index * kWarmStartsPerRecord;
                         i < std::min(warm_starts.size(), (index + 1) * kWarmStartsPerRecord); ++i) {
                      stored::Bond& message = *record.mutable_bonds()->add_bonds();
                      message.set_slot(warm_starts[i].first);
                      Store(*warm_starts[i].second, message);
                    }
                  });
}

}  // namespace

std::vector<ResourcePtr> MeshesOf(const SessionSource& copy, MeshLibrary& library) {
  std::vector<ResourcePtr> meshes(copy.scene.batch->meshes.begin(), copy.scene.batch->meshes.end());
  meshes.insert(meshes.end(), copy.scene.assets.begin(), copy.scene.assets.end());
  if (copy.state) {
    for (const BatchPtr& batch : copy.state->scheduled)
      meshes.insert(meshes.end(), batch->meshes.begin(), batch->meshes.end());
    // The copy's shapes keep these in the library.
    for (const auto& [id, collider] : copy.state->catalog.colliders) {
      if (collider.has_mesh()) meshes.push_back(library.Get(collider.mesh().hash(), Checker()));
    }
  }
  std::ranges::sort(meshes, {}, &Resource::hash);
  meshes.erase(std::unique(meshes.begin(), meshes.end()), meshes.end());
  return meshes;
}

std::vector<ChunkRun> WriteSnapshot(const CopyPtr& copy, const std::vector<ResourcePtr>& meshes,
                                    MemoryBudget& budget) {
  const SimulationState& state = *copy->state;
  const LongWork long_work(state.world.slots.size() + copy->scene.batch->commands.size());
  Layout layout(budget);
  stored::Record record;
  *record.mutable_scene() = DescribeScene(copy->scene);
  layout.AddWhole(record);
  StoreWorld(state, *record.mutable_world());
  if (state.world.seed != copy->scene.seed) record.mutable_world()->set_seed(state.world.seed);
  layout.AddWhole(record);
  for (const BatchPtr& batch : state.scheduled) {
    record.mutable_scheduled()->set_at_tick(*batch->at_tick);
    *record.mutable_scheduled()->mutable_commands() = batch->commands;
    layout.AddWhole(record);
  }
  for (const ResourcePtr& resource : meshes) {
    if (const auto mesh = std::dynamic_pointer_cast<const Mesh>(resource)) AddMesh(mesh, layout);
    if (const auto asset = std::dynamic_pointer_cast<const Asset>(resource)) AddAsset(asset, layout);
  }
  AddSlots(copy, layout);
  AddWarmStarts(copy, layout);
  record.mutable_end();
  layout.AddWhole(record);
  return std::move(layout).Finish();
}

}  // namespace carom
