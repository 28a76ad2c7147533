#include "clients/viewer/model/render_scene.h"

#include <fmt/format.h>

#include <algorithm>
#include <glm/gtc/quaternion.hpp>

#include "carom/v1/state.pb.h"
#include "clients/cpp/replica/periodic.h"
#include "clients/viewer/model/tessellation.h"
#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

constexpr double kLeastTurn = 1e-6;  // Radians; well above what rounding leaves.

constexpr Vec3 kUp{0, 1, 0};

// A model must stand out from the room that it is in, and both from the ground.
Color DefaultColor(const v1::Collider& collider) {
  if (collider.sensor()) return Rgb(collider.absorb() ? 0xff6b6b : 0x06d6a0);
  if (collider.has_plane()) return Rgb(0x585c64);
  return Rgb(collider.hollow() ? 0xa8a8a8 : 0xd2c4a8);
}

void SetPose(SceneObject& object, const Vec3& position, const glm::dquat& orientation, const Vec3& period) {
  object.position = position;
  object.rotation = glm::mat3_cast(orientation) * object.tilt;
  const Vec3 centre = object.PointToWorld(object.surface->bounds.centre());
  object.position += client::WrapIntoCell(centre, period) - centre;
  object.bounds = {};
  for (int i = 0; i < Bounds::kCorners && object.kind != SceneObject::Kind::kPlane; ++i) {
    object.bounds.Add(object.PointToWorld(object.surface->bounds.Corner(i)));
  }
}

Bounds CellOf(const RenderScene& scene) {
  const Vec3& period = scene.period;
  if (period == Vec3{0}) return {};
  Bounds cell = scene.bounds;
  for (const SceneObject& object : scene.objects) {
    if (object.kind == SceneObject::Kind::kPlane) cell.Add(object.position);
  }
  if (cell.empty()) cell.Add(Vec3{0});
  // With one axis alone, the cell would be a line.
  const double longest = std::max({period.x, period.y, period.z});
  const double least_width = period.x + period.y + period.z == longest ? longest / 4 : 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double padding = std::max(least_width - (cell.max[axis] - cell.min[axis]), 0.0) / 2;
    cell.min[axis] = period[axis] > 0 ? -period[axis] / 2 : cell.min[axis] - padding;
    cell.max[axis] = period[axis] > 0 ? period[axis] / 2 : cell.max[axis] + padding;
  }
  return cell;
}

Smoothing SmoothingOf(const v1::Mesh& mesh, const Vec3& scale) {
  if (mesh.smooth() == 0) return {};
  // Colliders that differ only in size share a surface.
  return {mesh.smooth(), glm::abs(scale / scale.x)};
}

}  // namespace

RenderScene Moved(RenderScene scene, std::span<const client::MovingCollider> colliders) {
  scene.bounds = scene.cell;
  for (SceneObject& object : scene.objects) {
    const auto found =
        std::partition_point(colliders.begin(), colliders.end(),
                             [&](const client::MovingCollider& each) { return each.id < object.id; });
    if (found != colliders.end() && found->id == object.id) {
      const glm::dmat3 placed = object.rotation;
      SetPose(object, found->position, found->orientation, scene.period);
      object.turned =
          glm::distance(placed[0], object.rotation[0]) + glm::distance(placed[1], object.rotation[1]) >
          kLeastTurn;
    }
    scene.bounds.Add(object.bounds);
  }
  return scene;
}

SceneModel InWorld(SceneModel model, const RenderScene& scene) {
  if (!model.carrier) return model;
  const SceneObject& carrier = scene.objects[*model.carrier];
  const glm::dmat3 orientation = carrier.rotation * glm::transpose(carrier.tilt);
  model.position = orientation * model.position + carrier.position;
  model.rotation = orientation * model.rotation;
  model.carrier.reset();
  return model;
}

RenderScene RenderSceneBuilder::Build(const v1::Setting& setting) {
  std::erase_if(surfaces_, [](const auto& entry) { return entry.second.expired(); });
  RenderScene scene;
  scene.period = FromWire(setting.periodic());
  for (const v1::PlacedCollider& placed : setting.colliders()) {
    const v1::Collider& collider = placed.collider();
    SceneObject object{.id = placed.id(),
                       .name = collider.name(),
                       .hollow = collider.hollow(),
                       .sensor = collider.sensor(),
                       .absorbs = collider.absorb(),
                       .hidden = collider.hidden(),
                       .color = FromWire(collider.color(), DefaultColor(collider))};
    SetShape(collider, object);
    if (object.surface == nullptr || object.surface->bounds.empty()) continue;
    SetPose(object, FromWire(collider.position()), glm::dquat{glm::radians(FromWire(collider.rotation()))},
            scene.period);
    scene.bounds.Add(object.bounds);
    scene.objects.push_back(std::move(object));
  }
  scene.cell = CellOf(scene);
  scene.bounds.Add(scene.cell);
  return scene;
}

void RenderSceneBuilder::SetShape(const v1::Collider& collider, SceneObject& object) {
  const auto set_capsule = [&](double radius, double half_height) {
    const double ratio = half_height / radius;
    object.kind = SceneObject::Kind::kRound;
    object.scale = Vec3{radius};
    object.surface = Share(fmt::format("capsule {}", ratio), [&] { return TessellateCapsule(ratio); });
  };
  switch (collider.shape_case()) {
    case v1::Collider::kPlane:
      object.kind = SceneObject::Kind::kPlane;
      object.tilt = glm::mat3_cast(glm::dquat{kUp, glm::normalize(FromWire(collider.plane().normal(), kUp))});
      object.surface = Share("square", TessellateSquare);
      break;
    case v1::Collider::kBox:
      object.kind = SceneObject::Kind::kBox;
      object.scale = FromWire(collider.box().half_extents());
      object.surface = Share("cube", TessellateCube);
      break;
    case v1::Collider::kSphere:
      set_capsule(collider.sphere().radius(), 0);
      break;
    case v1::Collider::kCapsule:
      set_capsule(collider.capsule().radius(), collider.capsule().half_height());
      break;
    case v1::Collider::kCylinder:
      object.kind = SceneObject::Kind::kRound;
      object.scale = {collider.cylinder().radius(), collider.cylinder().half_height(),
                      collider.cylinder().radius()};
      object.surface = Share("cylinder", TessellateCylinder);
      break;
    case v1::Collider::kMesh: {
      object.kind = SceneObject::Kind::kMesh;
      object.scale = FromWire(collider.scale(), Vec3{1});
      const std::string& hash = collider.mesh().hash();
      const Smoothing smoothing = SmoothingOf(collider.mesh(), object.scale);
      const std::string key =
          fmt::format("mesh {} {} {} {}", hash, smoothing.degrees, smoothing.stretch.y, smoothing.stretch.z);
      object.surface = Share(key, [&] { return fetch_mesh_(hash, smoothing); });
      break;
    }
    case v1::Collider::SHAPE_NOT_SET:  // A shape that only a newer server knows.
      break;
  }
}

std::shared_ptr<const Surface> RenderSceneBuilder::Share(const std::string& key,
                                                         const std::function<Surface()>& make) {
  std::shared_ptr<const Surface> surface = surfaces_[key].lock();
  if (surface == nullptr) {
    surface = std::make_shared<const Surface>(make());
    surfaces_[key] = surface;
  }
  return surface;
}

}  // namespace carom::viewer
