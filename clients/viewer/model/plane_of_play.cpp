#include "clients/viewer/model/plane_of_play.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

std::vector<Vec3> PlacesOfPlay(const v1::Setting& setting, const RenderScene& scene,
                               std::span<const Ball> balls) {
  std::vector<Vec3> places(balls.size());
  std::ranges::transform(balls, places.begin(), &Ball::position);
  if (!places.empty()) return places;
  for (const v1::PlacedEmitter& placed : setting.emitters())
    places.push_back(FromWire(placed.emitter().particle().position()));
  for (const v1::Seat& seat : setting.seats()) {
    for (const v1::SpawnRight& right : seat.spawns()) places.push_back(FromWire(right.particle().position()));
  }
  if (!places.empty()) return places;
  for (const SceneObject& object : scene.objects) {
    if (!object.bounds.empty()) places.push_back(object.bounds.centre());
  }
  return places;
}

}  // namespace

Vec3 Plane::PointUnder(const Ray& ray, double depth) const {
  const double distance = (level - glm::dot(ray.origin, normal)) / glm::dot(ray.direction, normal);
  const Vec3 point = ray.At(std::isfinite(distance) && distance > 0 ? distance : depth);
  return point - normal * glm::dot(point, normal) + normal * level;
}

std::optional<Plane> PlaneOfPlay(const v1::Setting& setting, const RenderScene& scene,
                                 std::span<const Ball> balls) {
  const Vec3 lock = FromWire(setting.plane_lock());
  if (lock == Vec3{0}) return std::nullopt;
  const Vec3 normal = glm::normalize(lock);
  const auto level_of = [&](const Vec3& place) { return glm::dot(place, normal); };
  std::vector<Vec3> places = PlacesOfPlay(setting, scene, balls);
  if (places.empty()) return Plane{normal};
  const auto median = places.begin() + std::ssize(places) / 2;
  std::ranges::nth_element(places, median, {}, level_of);
  return Plane{normal, level_of(*median)};
}

}  // namespace carom::viewer
