#include "clients/viewer/render/object_pass.h"

#include <algorithm>
#include <cmath>

#include "clients/viewer/render/shaders.h"

namespace carom::viewer {
namespace {

constexpr double kLightDistance = 1e12;  // Beyond every wall.
constexpr double kCellsFromCentre = 4;   // Along the longest axis of a hollow primitive.
constexpr double kMeridians = 24;
constexpr double kSpokes = 6;             // Meridians of a solid, which as a rule is smaller than a room.
constexpr double kCellsPerMajorLine = 5;  // As in object.glsl.

// Where an object's surface is drawn, and how many grid cells fit in one of its local units.
struct Placement {
  Vec3 origin;
  Vec3 scale;
  Vec3 cells{0};
};

// A plane is drawn as a square that follows the camera in whole steps, so that its grid stays put.
Placement PlacePlane(const SceneObject& object, const Camera& camera) {
  const double major = std::pow(kCellsPerMajorLine,
                                std::round(std::log(camera.distance() / 5) / std::log(kCellsPerMajorLine)));
  const double reach = major * std::ceil(ObjectPass::kPlaneReach * camera.distance() / major);
  const Vec3 centre = major * glm::round(object.PointToLocal(camera.target()) / major) * Vec3{1, 0, 1};
  return {object.PointToWorld(centre), Vec3{reach}, Vec3{kCellsPerMajorLine * reach / major}};
}

Placement PlacementOf(const SceneObject& object, const Camera& camera) {
  if (object.kind == SceneObject::Kind::kPlane) return PlacePlane(object, camera);
  Placement placement{object.PointToWorld(object.surface->origin), object.scale};
  // A round shape shows that it turns only by its grid.
  if (object.hollow || (object.turned && object.kind == SceneObject::Kind::kRound)) {
    const double longest = std::max({object.scale.x, object.scale.y, object.scale.z});
    placement.cells = glm::max(glm::round(kCellsFromCentre * object.scale / longest), 1.0);
    if (object.kind == SceneObject::Kind::kRound) placement.cells.x = object.hollow ? kMeridians : kSpokes;
  }
  return placement;
}

Faces AllBut(Faces faces) {
  switch (faces) {
    case Faces::kNone:
      return Faces::kBoth;
    case Faces::kFront:
      return Faces::kBack;
    case Faces::kBack:
      return Faces::kFront;
    case Faces::kBoth:
      break;
  }
  return Faces::kNone;
}

}  // namespace

ObjectPass::Uploaded::Uploaded(const Surface& surface) {
  using Vertex = Surface::Vertex;
  glBindVertexArray(layout.id());
  gl::Upload(GL_ARRAY_BUFFER, vertices, std::span{surface.vertices}, GL_STATIC_DRAW);
  gl::SetInput(0, 3, GL_FLOAT, sizeof(Vertex), offsetof(Vertex, position));
  gl::SetInput(1, 3, GL_FLOAT, sizeof(Vertex), offsetof(Vertex, normal));
  gl::Upload(GL_ELEMENT_ARRAY_BUFFER, triangles, std::span{surface.triangles}, GL_STATIC_DRAW);
  gl::Upload(GL_ELEMENT_ARRAY_BUFFER, outline, std::span{surface.outline}, GL_STATIC_DRAW);
}

ObjectPass::ObjectPass()
    : shadow_(shaders::kObject, "#define SHADOW"),
      solid_(shaders::kObject, "#define SOLID"),
      glass_(shaders::kObject, "#define GLASS"),
      outline_(shaders::kObject, "#define OUTLINE") {}

void ObjectPass::ForgetUnused() {
  std::erase_if(uploaded_, [](const auto& entry) { return entry.first.expired(); });
}

void ObjectPass::DrawShadows(const RenderScene& scene, const Cutaway& cutaway, const Camera& camera,
                             const Vec3& light) {
  shadow_.Use();
  for (const SceneObject& object : scene.objects) {
    if (object.hidden || object.kind == SceneObject::Kind::kPlane) continue;
    if (cutaway.GlassFaces(object, kLightDistance * light) != Faces::kNone) continue;
    DrawFaces(shadow_, object, Faces::kBoth, camera);
  }
}

void ObjectPass::DrawSolids(const RenderScene& scene, const Cutaway& cutaway, const Camera& camera) {
  solid_.Use();
  for (const SceneObject& object : scene.objects) {
    if (object.hidden) continue;
    DrawFaces(solid_, object, AllBut(cutaway.GlassFaces(object, camera.eye())), camera);
  }
}

void ObjectPass::DrawGlass(const RenderScene& scene, const Cutaway& cutaway, const Camera& camera) {
  for (const SceneObject& object : scene.objects) {
    const Faces glass = cutaway.GlassFaces(object, camera.eye());
    if (object.hidden || glass == Faces::kNone) continue;
    glass_.Use();
    DrawFaces(glass_, object, glass, camera);
    outline_.Use();
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, Bind(outline_, object, camera).outline.id());
    glDrawElements(GL_LINES, object.surface->outline.size(), GL_UNSIGNED_INT, nullptr);
  }
}

const ObjectPass::Uploaded& ObjectPass::Bind(const gl::Program& program, const SceneObject& object,
                                             const Camera& camera) {
  const Placement placement = PlacementOf(object, camera);
  program.Set("rotation", glm::mat3{object.rotation});
  program.Set("scale", glm::vec3{placement.scale});
  program.Set("origin", glm::vec3{placement.origin - camera.eye()});
  program.Set("cells", glm::vec3{placement.cells});
  program.Set("color", glm::vec3{object.color} / 255.0F);
  program.Set("is_plane", object.kind == SceneObject::Kind::kPlane ? 1.0F : 0.0F);
  program.Set("is_round", object.kind == SceneObject::Kind::kRound ? 1.0F : 0.0F);
  program.Set("is_sensor", object.sensor ? 1.0F : 0.0F);
  const Uploaded& uploaded = uploaded_.try_emplace(object.surface, *object.surface).first->second;
  glBindVertexArray(uploaded.layout.id());
  return uploaded;
}

void ObjectPass::DrawFaces(const gl::Program& program, const SceneObject& object, Faces faces,
                           const Camera& camera) {
  if (faces == Faces::kNone) return;
  const bool mirrored = object.scale.x * object.scale.y * object.scale.z < 0;
  glFrontFace(mirrored ? GL_CW : GL_CCW);
  glCullFace(faces == Faces::kFront ? GL_BACK : GL_FRONT);
  if (faces != Faces::kBoth) glEnable(GL_CULL_FACE);
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, Bind(program, object, camera).triangles.id());
  glDrawElements(GL_TRIANGLES, object.surface->triangles.size(), GL_UNSIGNED_INT, nullptr);
  glDisable(GL_CULL_FACE);
}

}  // namespace carom::viewer
