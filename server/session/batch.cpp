#include "server/session/batch.h"

#include <functional>
#include <utility>

#include "server/session/convert.h"
#include "server/session/limits.h"
#include "server/session/resources.h"
#include "server/session/validate.h"

namespace carom::session {
namespace {

RequestKey KeyOf(const auto& request) {
  ValidateRequestId(request.request_id());
  if (request.request_id().empty()) return {};
  return {request.request_id(), std::hash<std::string>{}(request.SerializeAsString())};
}

void StoreMesh(v1::Collider& collider, const Checker& checker, Batch& batch, MeshLibrary& library) {
  if (!collider.has_mesh()) return;
  const v1::Mesh& given = collider.mesh();
  MeshPtr mesh = given.hash().empty() ? library.Add(SpanOf(given.vertices()), SpanOf(given.triangles()))
                                      : library.Get(given.hash(), checker.In("mesh"));
  collider.clear_mesh();
  collider.mutable_mesh()->set_hash(mesh->hash());
  batch.meshes.push_back(std::move(mesh));
  batch.needs_shapes = true;
}

void Admit(Batch& batch, MeshLibrary& library) {
  for (int i = 0; i < batch.commands.size(); ++i) ValidateCommand(batch.commands[i], batch.CheckerFor(i));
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
  batch.lease.Reserve(bytes, "the request");
}

void MoveIntoCommands(v1::Scene& scene, Batch& batch) {
  v1::SetParameters& parameters = *batch.commands.Add()->mutable_set_parameters();
  parameters.mutable_gravity()->Swap(scene.mutable_gravity());
  parameters.mutable_wind()->Swap(scene.mutable_wind());
  parameters.mutable_pairs()->Swap(scene.mutable_pairs());
  parameters.set_drag(scene.drag());
  if (scene.has_precision()) parameters.set_precision(scene.precision());

  batch.scene_colliders = scene.colliders_size();
  for (v1::Collider& collider : *scene.mutable_colliders()) {
    *batch.commands.Add()->mutable_add_collider() = std::move(collider);
  }
  for (v1::Spawn& spawn : *scene.mutable_particles())
    *batch.commands.Add()->mutable_spawn() = std::move(spawn);
}

}  // namespace

Checker Batch::CheckerFor(int index) const {
  if (!scene_colliders) {
    const Checker command = Checker().In("commands", index);
    const auto* kind = v1::Command::descriptor()->FindFieldByNumber(commands[index].kind_case());
    return kind == nullptr ? command : command.In(kind->name());
  }
  if (index == 0) return Checker();
  if (index <= *scene_colliders) return Checker().In("colliders", index - 1);
  return Checker().In("particles", index - 1 - *scene_colliders);
}

BatchPtr MakeBatch(v1::ApplyRequest request, Resources& resources) {
  Checker().Entries("commands", request.commands_size(), kMaxCommandsPerBatch);
  Budget& budget = request.has_at_tick() ? resources.held : resources.transit;
  auto batch = std::make_shared<Batch>(Batch{.lease = Lease(budget), .key = KeyOf(request)});
  if (request.has_at_tick()) batch->at_tick = request.at_tick();
  batch->commands.Swap(request.mutable_commands());
  Admit(*batch, resources.meshes);
  return batch;
}

Scene MakeScene(v1::CreateSessionRequest request, Resources& resources) {
  auto batch = std::make_shared<Batch>(Batch{.lease = Lease(resources.held), .key = KeyOf(request)});
  v1::Scene& given = *request.mutable_scene();
  ValidateSceneHeader(given);
  MoveIntoCommands(given, *batch);
  Admit(*batch, resources.meshes);

  Scene scene{.tick_rate = given.has_tick_rate() ? given.tick_rate() : kDefaultTickRate,
              .seed = given.seed(),
              .batch = std::move(batch)};
  if (given.has_camera()) scene.camera = given.camera();
  return scene;
}

}  // namespace carom::session
