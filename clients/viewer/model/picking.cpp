#include "clients/viewer/model/picking.h"

#include <algorithm>
#include <cmath>

namespace carom::viewer {
namespace {

constexpr double kClearance = 3;  // Radii between a new ball's centre and a wall, where there is room.
// Of a triangle's size. It lets a ray along a shared edge hit both triangles rather than neither.
constexpr double kEdgeSlack = 1e-9;

struct Hit {
  double distance;
  double cosine;  // Between the ray and the normal; negative on a front face.
  bool glass;
};

bool PassesNear(const Ray& ray, const Bounds& bounds) {
  return glm::length(glm::cross(bounds.centre() - ray.origin, ray.direction)) <= bounds.radius();
}

void AddHits(const Ray& ray, const SceneObject& object, Faces glass, std::vector<Hit>& hits) {
  const auto add = [&](double distance, const Vec3& local_normal) {
    if (!std::isfinite(distance) || distance <= 0) return;
    const double cosine =
        glm::dot(ray.direction, glm::normalize(object.rotation * (local_normal / object.scale)));
    const Faces face = cosine < 0 ? Faces::kFront : Faces::kBack;
    hits.push_back({distance, cosine, glass == face || glass == Faces::kBoth});
  };
  // The direction is not normalised again, so that distances stay those of the world.
  const Ray local{object.PointToLocal(ray.origin), object.DirectionToLocal(ray.direction)};
  if (object.kind == SceneObject::Kind::kPlane) {
    add(-local.origin.y / local.direction.y, {0, 1, 0});
    return;
  }
  if (!PassesNear(ray, object.bounds)) return;
  const Surface& surface = *object.surface;
  for (std::size_t i = 0; i < surface.triangles.size(); i += 3) {
    // Cramer's rule on origin + t direction = corner + u side_u + v side_v.
    const Vec3 corner = surface.Corner(i);
    const Vec3 side_u = surface.Corner(i + 1) - corner;
    const Vec3 side_v = surface.Corner(i + 2) - corner;
    const Vec3 normal = glm::cross(side_u, side_v);
    const Vec3 moment = glm::cross(corner - local.origin, local.direction);
    const double determinant = glm::dot(local.direction, normal);
    const double u = glm::dot(side_v, moment) / determinant;
    const double v = -glm::dot(side_u, moment) / determinant;
    if (u >= -kEdgeSlack && v >= -kEdgeSlack && u + v <= 1 + kEdgeSlack) {
      add(glm::dot(corner - local.origin, normal) / determinant, normal);
    }
  }
}

}  // namespace

Vec3 PlaceAlong(const Ray& ray, double depth, double radius, const RenderScene& scene,
                const Cutaway& cutaway) {
  std::vector<Hit> hits;
  for (const SceneObject& object : scene.objects) {
    if (!object.sensor && !object.hidden) AddHits(ray, object, cutaway.GlassFaces(object, ray.origin), hits);
  }
  std::sort(hits.begin(), hits.end(), [](const Hit& a, const Hit& b) { return a.distance < b.distance; });

  const auto wall = std::find_if(hits.begin(), hits.end(), [](const Hit& hit) { return !hit.glass; });
  const Hit near = wall == hits.begin() ? Hit{0, 1, true} : *std::prev(wall);
  const Hit far = wall == hits.end() ? Hit{kInfinity, 1, false} : *wall;
  const double nearest = near.distance + kClearance * radius / std::abs(near.cosine);
  const double farthest = far.distance - kClearance * radius / std::abs(far.cosine);
  return ray.At(nearest <= farthest ? std::clamp(depth, nearest, farthest)
                                    : (near.distance + far.distance) / 2);
}

}  // namespace carom::viewer
