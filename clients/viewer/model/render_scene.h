// A session's colliders, ready to be drawn and pointed at.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "clients/cpp/snapshot.h"
#include "clients/viewer/model/ball.h"
#include "clients/viewer/model/looks.h"
#include "clients/viewer/model/surface.h"

namespace carom::v1 {
class Collider;
class Setting;
}  // namespace carom::v1

namespace carom::viewer {

// One collider: a surface that is scaled, turned and then moved.
struct SceneObject {
  enum class Kind : std::uint8_t { kPlane, kBox, kRound, kMesh };

  std::uint32_t id = 0;
  std::string name;
  Kind kind = Kind::kMesh;
  bool hollow = false;
  bool sensor = false;
  bool absorbs = false;
  bool hidden = false;  // It is neither drawn nor pointed at.
  bool turned = false;  // Whether it has rotated since it was placed.
  Color color{0};
  std::shared_ptr<const Surface> surface;
  Vec3 scale{1};
  glm::dmat3 rotation{1};  // A plane's normal is the second column.
  glm::dmat3 tilt{1};  // The part of the rotation that belongs to the shape: it stands a plane on its normal.
  Vec3 position{0};
  Bounds bounds;  // In the world; empty for a plane.

  [[nodiscard]] Vec3 PointToWorld(const Vec3& p) const { return rotation * (scale * p) + position; }
  [[nodiscard]] Vec3 DirectionToLocal(const Vec3& v) const { return v * rotation / scale; }
  [[nodiscard]] Vec3 PointToLocal(const Vec3& p) const { return DirectionToLocal(p - position); }
};

struct RenderScene {
  std::vector<SceneObject> objects;
  Bounds bounds;   // Of the cell, and of all objects but the planes.
  Vec3 period{0};  // Of periodic space, in which each object is drawn once, with its centre in the cell.
  // Empty in open space. Along an axis that does not wrap, it spans the objects as they were placed.
  Bounds cell;
  std::shared_ptr<const SceneLooks> looks;  // Null if the setting has none.
};

// The scene with these colliders, which are in the order of their ids, in their new places.
[[nodiscard]] RenderScene Moved(RenderScene scene, std::span<const client::MovingCollider> colliders);

// The model in the world's frame, wherever its carrier now is.
[[nodiscard]] SceneModel InWorld(SceneModel model, const RenderScene& scene);

// Shares each surface among its colliders, and keeps it for as long as a scene uses it.
class RenderSceneBuilder {
 public:
  using MeshSource = std::function<Surface(const std::string& hash, const Smoothing& smoothing)>;

  explicit RenderSceneBuilder(MeshSource fetch_mesh) : fetch_mesh_(std::move(fetch_mesh)) {}

  // Takes as long as the source takes for the meshes that are new, and passes on what it throws.
  [[nodiscard]] RenderScene Build(const v1::Setting& setting);

 private:
  void SetShape(const v1::Collider& collider, SceneObject& object);
  std::shared_ptr<const Surface> Share(const std::string& key, const std::function<Surface()>& make);

  MeshSource fetch_mesh_;
  std::map<std::string, std::weak_ptr<const Surface>> surfaces_;
};

}  // namespace carom::viewer
