#include "server/core/commands/batch.h"

#include <fmt/format.h>
#include <xxhash.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <utility>

#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/serialization.h"
#include "server/core/validation/validate.h"
#include "server/core/validation/validate_game.h"
#include "server/core/validation/validate_looks.h"
#include "server/core/validation/validate_parts.h"

namespace carom {
namespace {

void StoreMesh(v1::Collider& collider, const Checker& checker, Batch& batch, MeshLibrary& library) {
  if (!collider.has_mesh()) return;
  const v1::Mesh& given = collider.mesh();
  MeshPtr mesh = given.hash().empty() ? library.Add(SpanOf(given.vertices()), SpanOf(given.triangles()))
                                      : library.Get(given.hash(), checker.In("mesh"));
  const double smooth = given.smooth();
  collider.clear_mesh();
  collider.mutable_mesh()->set_smooth(smooth);
  collider.mutable_mesh()->set_hash(mesh->hash());
  batch.meshes.push_back(std::move(mesh));
  batch.needs_shapes = true;
}

void StoreMeshesAndReserve(Batch& batch, MeshLibrary& library) {
  std::size_t bytes = kRecordBytes;
  for (int i = 0; i < batch.commands.size(); ++i) {
    v1::Command& command = batch.commands[i];
    if (command.has_add_collider()) {
      StoreMesh(*command.mutable_add_collider(), batch.CheckerFor(i), batch, library);
    } else if (command.has_change_collider()) {
      v1::Collider& changes = *command.mutable_change_collider()->mutable_changes();
      StoreMesh(changes, batch.CheckerFor(i).In("changes"), batch, library);
      if (!changes.scale().empty()) batch.needs_shapes = true;
    }
    bytes += command.SpaceUsedLong();
  }
  batch.reservation.Reserve(bytes, "the request");
}

void ValidateAndStoreMeshes(Batch& batch, MeshLibrary& library) {
  for (int i = 0; i < batch.commands.size(); ++i) ValidateCommand(batch.commands[i], batch.CheckerFor(i));
  StoreMeshesAndReserve(batch, library);
}

std::vector<AssetPtr> HoldAssets(const v1::Looks& looks, MeshLibrary& library) {
  std::vector<AssetPtr> assets;
  std::size_t bytes = 0;
  ForEachAsset(looks, [&](const v1::Asset& named, const Checker& checker) {
    AssetPtr asset = library.GetAsset(named.hash(), checker);
    if (std::ranges::find(assets, asset) != assets.end()) return;
    bytes += asset->size_bytes();
    if (bytes > kMaxSceneAssetBytes) {
      checker.Refuse("", "takes the scene's assets past their limit of " +
                             std::to_string(kMaxSceneAssetBytes >> 20) + " MiB");
    }
    assets.push_back(std::move(asset));
  });
  return assets;
}

void MoveIntoCommands(v1::Scene& scene, Batch& batch) {
  v1::SetParameters& parameters = *batch.commands.Add()->mutable_set_parameters();
  parameters.mutable_gravity()->Swap(scene.mutable_gravity());
  parameters.mutable_wind()->Swap(scene.mutable_wind());
  parameters.mutable_pairs()->Swap(scene.mutable_pairs());
  parameters.set_drag(scene.drag());
  if (scene.has_precision()) parameters.set_precision(scene.precision());
  parameters.mutable_air()->Swap(scene.mutable_air());
  parameters.set_max_speed(scene.max_speed());
  parameters.mutable_plane_lock()->Swap(scene.mutable_plane_lock());
  parameters.mutable_periodic()->Swap(scene.mutable_periodic());
  parameters.mutable_fields()->mutable_attractors()->Swap(scene.mutable_attractors());
  parameters.mutable_fields()->mutable_wind_regions()->Swap(scene.mutable_wind_regions());
  // Checked here first, since a scene has these at its top level.
  CheckFields(parameters.fields(), Checker());

  batch.scene_layout = {scene.colliders_size(), scene.emitters_size()};
  for (v1::Collider& collider : *scene.mutable_colliders()) {
    *batch.commands.Add()->mutable_add_collider() = std::move(collider);
  }
  for (v1::Emitter& emitter : *scene.mutable_emitters()) {
    *batch.commands.Add()->mutable_add_emitter() = std::move(emitter);
  }
  for (v1::Spawn& spawn : *scene.mutable_particles())
    *batch.commands.Add()->mutable_spawn() = std::move(spawn);
}

}  // namespace

RequestKey KeyOf(const std::string& request_id, const google::protobuf::Message& request) {
  ValidateRequestId(request_id);
  if (request_id.empty()) return {};
  const std::string bytes = SerializeInOrder(request);
  return {request_id, XXH3_64bits(bytes.data(), bytes.size())};
}

Checker Batch::CheckerFor(int index) const {
  if (is_server_made) return Checker();
  if (!scene_layout) {
    const Checker command = Checker().In("commands", index);
    const auto* kind = v1::Command::descriptor()->FindFieldByNumber(commands[index].kind_case());
    if (!script_lines.empty()) return Checker(fmt::format("line {}: {}", script_lines[index], kind->name()));
    return kind == nullptr ? command : command.In(kind->name());
  }
  if (index == 0) return Checker();
  const auto [colliders, emitters] = *scene_layout;
  if (index <= colliders) return Checker().In("colliders", index - 1);
  if (index <= colliders + emitters) return Checker().In("emitters", index - 1 - colliders);
  return Checker().In("particles", index - 1 - colliders - emitters);
}

BatchPtr MakeBatch(v1::ApplyRequest request, MemoryPools& memory) {
  Checker().Entries("commands", request.commands_size(), kMaxCommandsPerBatch);
  MemoryBudget& budget = request.has_at_tick() ? memory.held : memory.transit;
  auto batch = std::make_shared<Batch>(
      Batch{.reservation = MemoryReservation(budget), .key = KeyOf(request.request_id(), request)});
  if (request.has_at_tick()) batch->at_tick = request.at_tick();
  batch->commands.Swap(request.mutable_commands());
  ValidateAndStoreMeshes(*batch, memory.meshes);
  return batch;
}

Scene MakeScene(v1::CreateSessionRequest request, MemoryPools& memory) {
  auto batch = std::make_shared<Batch>(
      Batch{.reservation = MemoryReservation(memory.held), .key = KeyOf(request.request_id(), request)});
  v1::Scene& given = *request.mutable_scene();
  // People write a key as their keyboard does.
  for (v1::Seat& seat : *given.mutable_seats()) {
    for (v1::Binding& binding : *seat.mutable_bindings()) {
      for (std::string& key : *binding.mutable_keys()) boost::to_lower(key);
    }
  }
  ValidateSceneHeader(given);
  ValidateLooks(given);
  ValidateGame(given);
  auto game = std::make_shared<const Game>(given);
  MoveIntoCommands(given, *batch);
  ValidateAndStoreMeshes(*batch, memory.meshes);
  batch->reservation.Reserve(batch->reservation.bytes() + game->parts().SpaceUsedLong(), "the scene");

  Scene scene{.tick_rate = given.has_tick_rate() ? given.tick_rate() : kDefaultTickRate,
              .seed = given.seed(),
              .batch = std::move(batch),
              .game = std::move(game),
              .labels = {given.labels().begin(), given.labels().end()}};
  scene.assets = HoldAssets(given.looks(), memory.meshes);
  if (given.has_camera()) scene.camera = given.camera();
  return scene;
}

BatchPtr MakeServerBatch(Commands commands, MemoryBudget& budget) {
  return std::make_shared<Batch>(Batch{
      .reservation = MemoryReservation(budget), .commands = std::move(commands), .is_server_made = true});
}

BatchPtr MakeServerBatch(v1::Command command, MemoryBudget& budget) {
  Commands commands;
  *commands.Add() = std::move(command);
  return MakeServerBatch(std::move(commands), budget);
}

BatchPtr MakeResetBatch(const v1::Reset& reset, MemoryBudget& budget) {
  v1::Command command;
  *command.mutable_reset() = reset;
  return MakeServerBatch(std::move(command), budget);
}

BatchPtr MakeScriptBatch(Commands commands, std::vector<int> lines, MemoryPools& memory) {
  auto batch = std::make_shared<Batch>(Batch{.reservation = MemoryReservation(memory.held),
                                             .commands = std::move(commands),
                                             .script_lines = std::move(lines)});
  StoreMeshesAndReserve(*batch, memory.meshes);
  return batch;
}

BatchPtr RemakeBatch(Commands commands, MemoryPools& memory) {
  auto batch = std::make_shared<Batch>(
      Batch{.reservation = MemoryReservation(memory.held), .commands = std::move(commands)});
  StoreMeshesAndReserve(*batch, memory.meshes);
  return batch;
}

v1::Scene DescribeScene(const Scene& scene) {
  v1::Scene described = scene.game->parts();
  described.mutable_labels()->insert(scene.labels.begin(), scene.labels.end());
  described.set_tick_rate(scene.tick_rate);
  described.set_seed(scene.seed);
  if (scene.camera) *described.mutable_camera() = *scene.camera;
  const v1::SetParameters& parameters = scene.batch->commands[0].set_parameters();
  *described.mutable_gravity() = parameters.gravity();
  *described.mutable_wind() = parameters.wind();
  *described.mutable_pairs() = parameters.pairs();
  described.set_drag(parameters.drag());
  if (parameters.has_precision()) described.set_precision(parameters.precision());
  *described.mutable_air() = parameters.air();
  described.set_max_speed(parameters.max_speed());
  *described.mutable_plane_lock() = parameters.plane_lock();
  *described.mutable_periodic() = parameters.periodic();
  *described.mutable_attractors() = parameters.fields().attractors();
  *described.mutable_wind_regions() = parameters.fields().wind_regions();
  for (const v1::Command& command : scene.batch->commands) {
    if (command.has_add_collider()) *described.add_colliders() = command.add_collider();
    if (command.has_add_emitter()) *described.add_emitters() = command.add_emitter();
    if (command.has_spawn()) *described.add_particles() = command.spawn();
  }
  return described;
}

BatchPtr CopyBatch(const Batch& batch, MemoryBudget& budget) {
  return std::make_shared<Batch>(
      Batch{.reservation = MemoryReservation(budget, batch.reservation.bytes(), "a scheduled batch"),
            .commands = batch.commands,
            .at_tick = batch.at_tick,
            .meshes = batch.meshes,
            .shapes = batch.shapes});
}

}  // namespace carom
