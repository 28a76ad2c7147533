#include "clients/viewer/model/plume.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

constexpr double kFlightStep = 0.02;   // Seconds.
constexpr double kLongestFlight = 10;  // Seconds.
constexpr double kOpenFlight = 1.5;    // Seconds that are framed of a flight that meets no plane.

// Along the cone's axis, on its rim, and half way between.
std::vector<Vec3> HeadingsOf(const v1::Emitter& emitter) {
  const Vec3 given = FromWire(emitter.direction());
  const Vec3 axis = given == Vec3{0} ? Vec3{0, 1, 0} : glm::normalize(given);
  const Vec3 first = Across(axis);
  const Vec3 second = glm::cross(axis, first);
  std::vector<Vec3> headings{axis};
  for (const double angle : {glm::radians(emitter.cone()) / 2, glm::radians(emitter.cone())}) {
    for (const Vec3& side : {first, -first, second, -second})
      headings.push_back(std::cos(angle) * axis + std::sin(angle) * side);
  }
  return headings;
}

Bounds FlightOf(const v1::Spawn& particle, const Vec3& heading, const v1::Setting& setting,
                std::span<const SceneObject> planes) {
  const Vec3 start = FromWire(particle.position());
  const Vec3 pull = FromWire(setting.gravity()) + setting.drag() * FromWire(setting.wind());
  const double seconds =
      particle.lifetime() > 0 ? std::min(particle.lifetime(), kLongestFlight) : kLongestFlight;
  Vec3 position = start;
  Vec3 velocity = FromWire(particle.velocity()) + particle.speed() * heading;
  const auto has_crossed = [&](const SceneObject& plane) {
    return (plane.PointToLocal(start).y < 0) != (plane.PointToLocal(position).y < 0);
  };
  Bounds whole{start, start};
  Bounds beginning = whole;
  for (int step = 1; step * kFlightStep <= seconds; ++step) {
    velocity = (velocity + pull * kFlightStep) / (1 + setting.drag() * kFlightStep);
    position += velocity * kFlightStep;
    if (std::ranges::any_of(planes, has_crossed)) return whole;
    whole.Add(position);
    if (step * kFlightStep <= kOpenFlight) beginning = whole;
  }
  return beginning;
}

}  // namespace

Bounds PlumeOf(const v1::Emitter& emitter, const v1::Setting& setting, std::span<const SceneObject> planes) {
  Bounds plume;
  for (const Vec3& heading : HeadingsOf(emitter))
    plume.Add(FlightOf(emitter.particle(), heading, setting, planes));
  return plume;
}

}  // namespace carom::viewer
