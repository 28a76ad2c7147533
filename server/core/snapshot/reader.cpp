#include "server/core/snapshot/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/core/base/long_work.h"
#include "server/core/commands/memory_pools.h"
#include "server/core/commands/plan_setting.h"
#include "server/core/snapshot/round_messages.h"
#include "server/core/snapshot/world_messages.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/serialization.h"
#include "server/core/validation/validate_parts.h"

namespace carom {
namespace {

using stored::Record;

// The checks that requests get say nothing of snapshots, so their refusals are reworded.
auto BlamingTheFile(const auto& read) {
  try {
    return read();
  } catch (const StatusError& refusal) {
    if (refusal.code() == Code::kResourceExhausted) throw;
    RefuseDamagedSnapshot(refusal.what());
  }
}

physics::Group GroupOf(const std::string& name, const Catalog& catalog, const Checker& checker) {
  const auto group = catalog.groups.find(GroupName(name));
  if (group == catalog.groups.end()) checker.Refuse("group", Quote(name) + " is not among the groups");
  return group->second;
}

template <typename Part>
void List(std::uint32_t id, const Part& part, std::map<std::uint32_t, Part>& parts,
          std::map<std::string, std::uint32_t>& names, const Checker& checker) {
  if (!parts.emplace(id, part).second || (!part.name().empty() && !names.emplace(part.name(), id).second)) {
    checker.Refuse("", "has the id or the name of another");
  }
}

void LoadGroups(const stored::World& stored, Catalog& catalog) {
  const Checker checker;
  checker.Count("groups", stored.groups_size(), 1, physics::kMaxGroups);
  for (int i = 0; i < stored.groups_size(); ++i) {
    checker.Name("groups", stored.groups(i));
    if (catalog.groups.try_emplace(GroupName(stored.groups(i)), i).first->second != i ||
        std::ssize(catalog.groups) != i + 1) {
      checker.Refuse("groups", Quote(stored.groups(i)) + " is out of place");
    }
  }
}

void LoadParameters(const v1::SetParameters& parameters, SimulationState& state) {
  Catalog& catalog = state.catalog;
  const Checker checker("parameters");
  CheckParameters(parameters, checker);
  CheckFields(parameters.fields(), checker.In("fields"));
  ChangeEnvironment(parameters, catalog.parameters.environment);
  if (parameters.has_precision()) catalog.parameters.precision = parameters.precision();
  state.world.environment = catalog.parameters.environment;
  for (const v1::Pair& pair : parameters.pairs()) {
    const GroupPair groups = std::minmax({GroupOf(pair.groups(0), catalog, checker.In("pairs")),
                                          GroupOf(pair.groups(1), catalog, checker.In("pairs"))});
    if (!catalog.pairs.emplace(groups, pair).second) checker.Refuse("pairs", "has two rules for one pair");
    catalog.setting_bytes += SettingBytes(pair);
    state.world.rules.push_back({groups.first, groups.second, ToPairRule(pair)});
  }
}

void LoadColliders(stored::World& stored, MemoryPools& memory, SimulationState& state) {
  Catalog& catalog = state.catalog;
  Checker().Entries("colliders", stored.colliders_size(), kMaxColliders);
  std::vector<ShapeOrder> missing;
  std::vector<geometry::ShapePtr> held;  // So that the second pass finds every one.
  for (int i = 0; i < stored.colliders_size(); ++i) {
    const Checker checker = Checker().In("colliders", i);
    v1::Collider& description = *stored.mutable_colliders(i)->mutable_description();
    CheckNewCollider(description, checker);
    FillDefaults(description);
    List(stored.colliders(i).id(), description, catalog.colliders, catalog.collider_names, checker);
    catalog.setting_bytes += SettingBytes(description);
    held.push_back(FindShape(description, memory.meshes, missing, checker));
  }
  const std::vector<geometry::ShapePtr> built = BuildShapes(missing, memory.held);
  for (int i = 0; i < stored.colliders_size(); ++i) {
    const Checker checker = Checker().In("colliders", i);
    const v1::Collider& description = stored.colliders(i).description();
    state.world.colliders[physics::ColliderId{stored.colliders(i).id()}] = Load(
        stored.colliders(i), ToCollider(description, FindShape(description, memory.meshes, missing, checker),
                                        GroupOf(description.group(), catalog, checker)));
  }
}

void LoadEmitters(stored::World& stored, SimulationState& state) {
  Catalog& catalog = state.catalog;
  for (int i = 0; i < stored.emitters_size(); ++i) {
    const Checker checker = Checker().In("emitters", i);
    stored::Emitter& emitter = *stored.mutable_emitters(i);
    v1::Emitter& description = *emitter.mutable_description();
    CheckEmitter(description, checker);
    FillDefaults(description);
    List(emitter.id(), description, catalog.emitters, catalog.emitter_names, checker);
    catalog.setting_bytes += SettingBytes(description);
    state.world.emitters[physics::EmitterId{emitter.id()}] = {
        ToEmitter(description, GroupOf(description.particle().group(), catalog, checker)), emitter.since(),
        emitter.emitted(), emitter.random_state()};
  }
}

void LoadHeldForces(const stored::World& stored, SimulationState& state) {
  const Checker checker("forces");
  for (const v1::SetForce& force : stored.forces()) {
    checker.Magnitude("force", force.force(), physics::kMaxForce);
    checker.Magnitude("torque", force.torque(), physics::kMaxForce);
    state.world.held_forces.push_back(
        {GroupOf(force.group(), state.catalog, checker), ToVec3(force.force()), ToVec3(force.torque())});
  }
}

void LoadPrecision(const stored::World& stored, const Scene& scene, SimulationState& state) {
  Parameters& parameters = state.catalog.parameters;
  parameters.is_precision_set = stored.has_is_precision_set()
                                    ? stored.is_precision_set()
                                    : parameters.precision != kDefaultPrecision ||
                                          scene.batch->commands[0].set_parameters().has_precision();
  for (const physics::ParticleSnapshot& particle : state.world.slots) {
    if (particle.id != physics::ParticleId{}) parameters.FitPrecisionTo(particle.body.radius);
  }
  for (const auto& [id, emitter] : state.catalog.emitters)
    parameters.FitPrecisionTo(emitter.particle().radius());
}

physics::WorldSnapshot LoadWorldHeader(const stored::World& stored, const Scene& scene) {
  physics::WorldSnapshot world{.tick_rate = scene.tick_rate,
                               .seed = stored.has_seed() ? stored.seed() : scene.seed,
                               .tick = stored.tick(),
                               .next_particle_id = stored.next_particle_id(),
                               .next_collider_id = stored.next_collider_id(),
                               .next_emitter_id = stored.next_emitter_id(),
                               .free_slots = {stored.free_slots().begin(), stored.free_slots().end()},
                               .counters = {stored.impacts(), stored.cut_short(), stored.lost()},
                               .collider_index_is_stale = stored.scenery_is_stale(),
                               .pile_substep = stored.pile_substep(),
                               .impulses = LoadImpulses(stored)};
  for (const std::uint64_t id : stored.islands_to_wake())
    world.islands_to_wake.insert(physics::ParticleId{id});
  for (const std::uint32_t id : stored.disturbed_colliders()) world.disturbed.insert(physics::ColliderId{id});
  return world;
}

}  // namespace

SnapshotReader::SnapshotReader(MemoryPools& memory)
    : memory_(memory), splitter_(memory.transit), reservation_(memory.held) {}

void SnapshotReader::Append(std::string_view bytes) {
  splitter_.Append(bytes, [&](std::string_view record_bytes) {
    BlamingTheFile([&] {
      auto record = Parse<Record>(record_bytes);
      ReadRecord(record);
    });
  });
}

SessionSource SnapshotReader::Finish() && {
  if (splitter_.bytes_read() == 0)
    throw StatusError(Code::kInvalidArgument, "the file is empty, not a Carom snapshot");
  if (last_kind_ != Record::kEnd) {
    throw StatusError(Code::kInvalidArgument,
                      fmt::format("the snapshot is cut off after {} bytes", splitter_.bytes_read()));
  }
  if (!splitter_.is_between_records()) RefuseDamagedSnapshot("bytes follow its end");
  return BlamingTheFile([&] { return Assemble(); });
}

void SnapshotReader::ReadRecord(Record& record) {
  // The kinds come in the order of their numbers: the first two and the last once, and the others any times.
  // Assets go among the meshes.
  const int kind = record.has_asset() ? Record::kMesh : record.kind_case();
  const bool in_order = last_kind_ < Record::kWorld ? kind == last_kind_ + 1
                                                    : kind >= std::max<int>(last_kind_, Record::kScheduled) &&
                                                          last_kind_ != Record::kEnd;
  if (!in_order) Checker().Refuse("records", "one is out of order");
  last_kind_ = kind;

  if (record.has_slots()) return ReadSlots(record.slots());
  if (record.has_bonds()) return ReadWarmStarts(record.bonds());
  if (record.has_mesh()) {
    if (record.mesh().begins_mesh() || meshes_.empty()) {
      ReserveMore(kRecordBytes);
      meshes_.emplace_back(memory_.held, memory_.meshes);
    }
    return meshes_.back().Append(SpanOf(record.mesh().vertices()), SpanOf(record.mesh().triangles()));
  }
  if (record.has_asset()) {
    if (record.asset().begins_asset() || assets_.empty()) {
      ReserveMore(kRecordBytes);
      assets_.emplace_back(memory_.held, memory_.meshes);
    }
    return assets_.back().Append(record.asset().data());
  }
  ReserveMore(record.SpaceUsedLong());
  if (record.has_scene()) {
    scene_ = std::move(*record.mutable_scene());
  } else if (record.has_scheduled()) {
    scheduled_.push_back(std::move(*record.mutable_scheduled()));
    Checker().Entries("scheduled", scheduled_.size(), kMaxScheduledBatches);
  } else if (record.has_world()) {
    world_ = std::move(*record.mutable_world());
    Checker().Count("slot_count", world_.slot_count(), 0, physics::kMaxParticles);
    // A node of a set is many times the size of its number.
    ReserveMore(world_.slot_count() * sizeof(physics::ParticleSnapshot) +
                64 * (world_.islands_to_wake().size() + world_.disturbed_colliders().size()));
    slots_.reserve(world_.slot_count());
  }
}

void SnapshotReader::ReadSlots(const stored::Slots& slots) {
  Checker().Entries("slots", slots_.size() + slots.particles_size(), world_.slot_count());
  std::size_t ties = 0;
  for (const stored::Particle& particle : slots.particles()) {
    slots_.push_back(Load(particle));
    if (std::cmp_greater_equal(particle.group(), world_.groups_size())) {
      Checker().Refuse("slots", fmt::format("particle {} is in a group that has no name", particle.id()));
    }
    ties += particle.ties().pinched_by_size() + particle.ties().sensors_size();
  }
  ReserveMore(2 * ties * sizeof(physics::ColliderId));
}

void SnapshotReader::ReadWarmStarts(const stored::Bonds& bonds) {
  ReserveMore(2 * bonds.bonds_size() * sizeof(physics::WarmStartImpulse));
  for (const stored::Bond& bond : bonds.bonds()) {
    if (bond.slot() >= slots_.size() || !slots_[bond.slot()].extras) {
      Checker().Refuse("bonds", fmt::format("slot {} cannot have any", bond.slot()));
    }
    slots_[bond.slot()].extras->warm_starts.push_back(Load(bond));
  }
}

void SnapshotReader::ReserveMore(std::size_t bytes) {
  reservation_.Reserve(reservation_.bytes() + bytes, "the snapshot");
}

SessionSource SnapshotReader::Assemble() {
  const LongWork long_work(slots_.size() + scene_.particles_size() + world_.colliders_size());
  Checker().Count("slots", slots_.size(), world_.slot_count(), world_.slot_count());
  std::vector<ResourcePtr> resources;  // Held until something uses them.
  resources.reserve(meshes_.size() + assets_.size());
  for (MeshUpload& upload : meshes_) resources.push_back(MeshUpload(std::move(upload)).Finish());
  for (AssetUpload& upload : assets_) resources.push_back(AssetUpload(std::move(upload)).Finish());

  v1::CreateSessionRequest creation;
  *creation.mutable_scene() = std::move(scene_);
  SessionSource source{MakeScene(std::move(creation), memory_)};
  SimulationState& state = source.state.emplace(SimulationState{
      .reservation = std::move(reservation_), .world = LoadWorldHeader(world_, source.scene)});
  state.world.slots = std::move(slots_);
  LoadGroups(world_, state.catalog);
  LoadParameters(world_.parameters(), state);
  LoadColliders(world_, memory_, state);
  LoadEmitters(world_, state);
  LoadPrecision(world_, source.scene, state);
  LoadRound(world_, *source.scene.game, state);
  LoadScript(world_, *source.scene.game, state.catalog.script);
  LoadHeldForces(world_, state);
  Checker().Count("the size of the setting", state.catalog.setting_bytes + source.scene.game->setting_bytes(),
                  0, kMaxSettingBytes);
  if (const auto fault = physics::Validate(state.world)) throw StatusError(Code::kInvalidArgument, *fault);

  for (stored::ScheduledBatch& stored : scheduled_) {
    if (stored.at_tick() <= world_.tick()) Checker().Refuse("scheduled", "has a batch whose tick has passed");
    v1::ApplyRequest request;
    request.set_at_tick(stored.at_tick());
    request.mutable_commands()->Swap(stored.mutable_commands());
    state.scheduled.push_back(MakeBatch(std::move(request), memory_));
  }
  return source;
}

}  // namespace carom
