// Decides which walls are drawn as glass, so that they do not hide the particles.
//
// Nothing in a mesh says whether it is a cave or a statue, but the particles do: they are inside the one
// and outside the other. So Classify finds the side of each wall that they are on, and the wall is glass
// when seen from the other side. Planes and thin boxes are walls too, since rooms are built from them.
#pragma once

#include <map>
#include <set>
#include <span>

#include "clients/viewer/model/render_scene.h"

namespace carom::viewer {

enum class WallStyle : std::uint8_t { kAutomatic, kCutAway, kSolid };

// Faces of an object's surface. The front is the outside.
enum class Faces : std::uint8_t { kNone, kFront, kBack, kBoth };

class Cutaway {
 public:
  // Finds the side of each wall that a sample of the particles is on. It may take a good part of a second on
  // a large mesh. A closed mesh that has once held particles stays a container, and does not flicker as they
  // come and go.
  void Classify(const RenderScene& scene, std::span<const Ball> sample);

  [[nodiscard]] Faces GlassFaces(const SceneObject& object, const Vec3& eye) const;

  WallStyle style = WallStyle::kAutomatic;

 private:
  // A collider that changes its shape is classified afresh.
  using Key = std::pair<std::uint32_t, const Surface*>;
  static Key KeyOf(const SceneObject& object) { return {object.id, object.surface.get()}; }

  // 1 if the particles are in front of the collider, -1 if they are behind or inside, otherwise 0.
  std::map<Key, int> sides_;
  std::set<Key> containers_;  // Closed meshes, which keep their sides.
};

}  // namespace carom::viewer
