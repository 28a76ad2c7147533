// A particle goes in steps that end where it would touch a surface if that were flat, which for a convex one
// is never too late. Any overlap that is left over is mended as the bounce would have.
#include "clients/cpp/forecast.h"

#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>
#include <limits>
#include <utility>

#include "clients/cpp/replica/motion.h"

namespace carom::client {
namespace {

// Ticks. The longest step follows curves and changes of course; the shortest bounds the work.
constexpr double kLongestStep = 0.5;
constexpr double kShortestStep = 1.0 / 256;
// A particle that is pressed to a surface bounces at every step.
constexpr double kStepAfterBounce = 1.0 / 16;
// Metres. Nearer than this is touching.
constexpr double kTouching = 1e-6;
constexpr double kDefaultSize = 0.5;
constexpr double kNever = std::numeric_limits<double>::infinity();

// From a shape's surface to a point.
struct Distance {
  double length = 0;  // Negative inside.
  Vec3 normal{0, 1, 0};
};

Distance FromPoint(const Vec3& offset, double radius) {
  const double length = glm::length(offset);
  return {length - radius, length > 0 ? offset / length : Vec3{0, 1, 0}};
}

// For a shape that is bounded in up to three directions at right angles, from the distance in each.
Distance FromFaces(std::initializer_list<Distance> faces) {
  Vec3 outside{0};
  for (const Distance& face : faces) outside += face.normal * std::max(face.length, 0.0);
  return outside == Vec3{0} ? std::ranges::max(faces, {}, &Distance::length) : FromPoint(outside, 0);
}

Distance FromSlab(const Vec3& point, int axis, double half_extent) {
  Vec3 normal{0};
  normal[axis] = std::copysign(1.0, point[axis]);
  return {std::abs(point[axis]) - half_extent, normal};
}

double RadiusOf(const auto& shape) { return shape.has_radius() ? shape.radius() : kDefaultSize; }
double HalfHeightOf(const auto& shape) {
  return shape.has_half_height() ? shape.half_height() : kDefaultSize;
}

// In the collider's own frame.
Distance FromShape(const v1::Collider& collider, const Vec3& point) {
  if (collider.has_box()) {
    const Vec3 half = VectorOr(collider.box().half_extents(), Vec3{kDefaultSize});
    return FromFaces({FromSlab(point, 0, half.x), FromSlab(point, 1, half.y), FromSlab(point, 2, half.z)});
  }
  if (collider.has_cylinder()) {
    return FromFaces({FromPoint({point.x, 0, point.z}, RadiusOf(collider.cylinder())),
                      FromSlab(point, 1, HalfHeightOf(collider.cylinder()))});
  }
  if (collider.has_capsule()) {
    const double half = HalfHeightOf(collider.capsule());
    return FromPoint(point - Vec3{0, std::clamp(point.y, -half, half), 0}, RadiusOf(collider.capsule()));
  }
  if (collider.has_sphere()) return FromPoint(point, RadiusOf(collider.sphere()));
  const Vec3 normal = glm::normalize(VectorOr(collider.plane().normal(), {0, 1, 0}));
  return {glm::dot(point, normal), normal};
}

double RestitutionOf(const v1::Material& material) {
  return material.has_restitution() ? material.restitution() : 1;
}

const v1::Pair* PairOf(const v1::Setting& setting, std::string_view a, std::string_view b) {
  for (const v1::Pair& pair : setting.pairs()) {
    if (pair.groups_size() != 2) continue;
    if ((pair.groups(0) == a && pair.groups(1) == b) || (pair.groups(0) == b && pair.groups(1) == a))
      return &pair;
  }
  return nullptr;
}

bool HasPlainBounce(const v1::Material& material) {
  return material.kick() == 0 && (material.has_diffuse() ? material.diffuse() : material.temperature()) == 0;
}

bool IsPlainObstacle(const v1::PlacedCollider& placed) {
  const v1::Collider& collider = placed.collider();
  return collider.sensor() ||
         (!collider.has_mesh() && !IsPart(collider) && !Oscillates(collider) && !collider.one_sided() &&
          VectorOr(collider.surface_velocity()) == Vec3{0} && HasPlainBounce(collider.material()));
}

bool IsModelled(const v1::Setting& setting) {
  const auto all = [](const auto& list, const auto& test) {
    return std::all_of(list.begin(), list.end(), test);
  };
  const auto spawns_plain = [](const auto& source) { return HasPlainBounce(source.particle().material()); };
  return VectorOr(setting.periodic()) == Vec3{0} && setting.colliders_size() <= kMaxForecastColliders &&
         all(setting.colliders(), IsPlainObstacle) &&
         all(setting.pairs(), [](const v1::Pair& pair) { return HasPlainBounce(pair.material()); }) &&
         all(setting.emitters(),
             [&](const v1::PlacedEmitter& placed) { return spawns_plain(placed.emitter()); }) &&
         all(setting.seats(),
             [&](const v1::Seat& seat) { return seat.steers().empty() && all(seat.spawns(), spawns_plain); });
}

}  // namespace

struct Forecast::Obstacle {
  const v1::Collider* collider = nullptr;
  MovingCollider state;
  double restitution = 1;
  bool holds = false;  // It sticks or absorbs.
  bool moves = false;  // Or has moved.
  double side = 0;     // 1 if the particle belongs outside, and -1 if inside; 0 until it is first met.
};

Forecast::Forecast(std::shared_ptr<const v1::Setting> setting, double tick_rate)
    : setting_(std::move(setting)), tick_rate_(tick_rate), is_modelled_(IsModelled(*setting_)) {
  if (const Vec3 lock = VectorOr(setting_->plane_lock()); lock != Vec3{0}) lock_ = glm::normalize(lock);
}

bool Forecast::Covers(std::size_t particle_count) const {
  return is_modelled_ && particle_count <= kMaxForecastParticles;
}

std::vector<Forecast::Obstacle> Forecast::ObstaclesFor(std::string_view group) const {
  std::vector<Obstacle> obstacles;
  for (const v1::PlacedCollider& placed : setting_->colliders()) {
    const v1::Collider& collider = placed.collider();
    if (collider.sensor() || collider.has_mesh()) continue;
    Obstacle obstacle{&collider, AsPlaced(placed), RestitutionOf(collider.material())};
    if (const v1::Pair* const pair = PairOf(*setting_, group, collider.group())) {
      if (pair->response() == v1::Pair::PASS && (group != "default" || collider.group() != "default"))
        continue;
      if (pair->has_material()) obstacle.restitution = RestitutionOf(pair->material());
      obstacle.holds = pair->response() == v1::Pair::STICK || pair->response() == v1::Pair::ABSORB;
    }
    obstacles.push_back(obstacle);
  }
  return obstacles;
}

void Forecast::Fly(Particle& particle, std::string_view group, double from, double to,
                   const Colliders& colliders) const {
  std::vector<Obstacle> obstacles = ObstaclesFor(group);
  std::vector<MovingCollider> moving;
  for (double tick = from;;) {
    if (colliders) colliders(tick, moving);
    double clear = kNever;
    for (Obstacle& obstacle : obstacles) {
      const auto found = std::ranges::lower_bound(moving, obstacle.state.id, {}, &MovingCollider::id);
      obstacle.moves = found != moving.end() && found->id == obstacle.state.id;
      if (obstacle.moves) obstacle.state = *found;
      clear = std::min(clear, Meet(particle, obstacle));
    }
    // Colliders change course only at whole ticks.
    const double next = std::min(
        {tick + std::clamp(clear * tick_rate_, kShortestStep, kLongestStep), std::floor(tick) + 1, to});
    if (!(next > tick)) return;
    Drift(particle, (next - tick) / tick_rate_);
    tick = next;
  }
}

Vec3 Forecast::Unlocked(const Vec3& vector) const { return vector - lock_ * glm::dot(vector, lock_); }

double Forecast::Meet(Particle& particle, Obstacle& obstacle) const {
  const MovingCollider& state = obstacle.state;
  const Vec3 offset = particle.position - state.position;
  const Distance distance = FromShape(*obstacle.collider, glm::conjugate(state.orientation) * offset);
  const bool two_sided = obstacle.collider->hollow() || obstacle.collider->has_plane();
  if (obstacle.side == 0) obstacle.side = two_sided && distance.length < 0 ? -1 : 1;

  const Vec3 normal = Unlocked(state.orientation * distance.normal * obstacle.side);
  const Vec3 surface_velocity =
      state.velocity + glm::cross(state.angular_velocity, offset - state.orientation * state.pivot);
  const double closing = glm::dot(surface_velocity - particle.velocity, normal);
  const double gap = distance.length * obstacle.side - particle.radius;
  const double leverage = glm::dot(normal, normal);
  if (closing <= 0 || leverage < kTouching) return kNever;
  if (gap > kTouching) return gap / closing;

  const Vec3 rebound = normal * ((1 + obstacle.restitution) / leverage);
  // A deeper overlap than one step makes is a pinch, in which the server lets the collider pass.
  const double depth = std::max(-gap, 0.0);
  if (obstacle.moves && depth > closing * kLongestStep / tick_rate_ + kTouching) return kNever;
  particle.position += rebound * depth;
  particle.velocity = obstacle.holds ? Unlocked(surface_velocity) : particle.velocity + rebound * closing;
  // The obstacles that were met before this one do not know of the new course.
  return kStepAfterBounce / tick_rate_;
}

void Forecast::Drift(Particle& particle, double seconds) const {
  // It may lie on another particle, or be stuck.
  if (particle.velocity == Vec3{0}) return;
  const Vec3 acceleration = Unlocked(VectorOr(setting_->gravity()) +
                                     setting_->drag() * (VectorOr(setting_->wind()) - particle.velocity));
  const double damping = setting_->drag() * seconds;
  Vec3 velocity =
      particle.velocity + acceleration * (damping > 0 ? -std::expm1(-damping) / setting_->drag() : seconds);
  if (const double speed = glm::length(velocity), cap = setting_->max_speed(); cap > 0 && speed > cap) {
    velocity *= cap / speed;
    particle.velocity = velocity;
  }
  particle.position += (particle.velocity + velocity) * (seconds / 2);
  particle.velocity = velocity;
  particle.orientation = Turned(glm::dquat(particle.orientation), particle.spin * seconds);
}

}  // namespace carom::client
