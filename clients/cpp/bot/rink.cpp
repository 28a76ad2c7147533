#include "clients/cpp/rink.h"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>
#include <memory>
#include <stdexcept>

#include "clients/cpp/replica/motion.h"
#include "server/core/physics/execution/parallel.h"
#include "server/core/physics/world.h"
#include "server/core/validation/convert.h"

namespace carom::client {
namespace {

void Need(bool present, const std::string& what) {
  if (!present) throw std::invalid_argument("the bot plays air hockey, and needs " + what);
}

bool IsPaddle(const v1::Setting& setting, const v1::PlacedCollider& placed) {
  return std::ranges::any_of(setting.seats(), [&](const v1::Seat& seat) {
    return std::ranges::any_of(seat.colliders(), [&](const v1::Control& control) {
      return control.name() == placed.collider().name();
    });
  });
}

// The solid colliders as they were placed, without the paddles, and one ball. It bounces off all of them.
std::shared_ptr<physics::World> MakeRails(const v1::Setting& setting) {
  auto world = std::make_shared<physics::World>();
  world->SetEnvironment({.gravity = VectorOr(setting.gravity()),
                         .wind = VectorOr(setting.wind()),
                         .drag = setting.drag(),
                         .max_speed = setting.max_speed(),
                         .plane_lock = VectorOr(setting.plane_lock())});
  for (const v1::PlacedCollider& placed : setting.colliders()) {
    const v1::Collider& collider = placed.collider();
    if (collider.sensor() || IsPaddle(setting, placed)) continue;
    Need(!collider.has_mesh(), "a table with no mesh");
    const physics::Collider rail = ToCollider(collider, ToPrimitive(collider), physics::kDefaultGroup);
    world->AddCollider({.shape = rail.shape, .pose = rail.pose, .material = rail.material});
  }
  world->Spawn({});
  return world;
}

// Zero unless it is round.
double RadiusOf(const v1::Collider& collider) {
  return std::max({collider.cylinder().radius(), collider.sphere().radius(), collider.capsule().radius()});
}

double HalfWidthOf(const v1::PlacedCollider& goal, const Vec3& sideways) {
  const Vec3 along = glm::abs(glm::conjugate(AsPlaced(goal).orientation) * sideways);
  return std::max(glm::dot(along, VectorOr(goal.collider().box().half_extents())), RadiusOf(goal.collider()));
}

}  // namespace

Rink::Rink(const v1::Setting& setting, const std::string& seat, double ticks_per_second)
    : tick_rate(ticks_per_second), rails_(MakeRails(setting)) {
  const v1::Seat* const own = SeatNamed(setting, seat);
  Need(own != nullptr && !own->colliders().empty() && own->colliders(0).max_speed() > 0,
       "a seat that moves a paddle");
  control = own->colliders(0);
  const v1::PlacedCollider* const placed = ColliderNamed(setting, control.name());
  Need(placed != nullptr && RadiusOf(placed->collider()) > 0, "a round paddle");
  paddle = AsPlaced(*placed);
  paddle_radius = RadiusOf(placed->collider());
  if (const v1::Material& material = placed->collider().material(); material.has_restitution())
    paddle_restitution = material.restitution();
  Need(VectorOr(setting.plane_lock()) != Vec3{0}, "a plane_lock");
  up = glm::normalize(VectorOr(setting.plane_lock()));

  std::vector<const v1::PlacedCollider*> goals;
  for (const v1::PlacedCollider& other : setting.colliders()) {
    if (other.collider().sensor()) goals.push_back(&other);
    if (other.id() != paddle.id && IsPaddle(setting, other)) opponents.push_back(AsPlaced(other));
  }
  const std::string two_goals = "a sensor for the goal at each end";
  Need(goals.size() >= 2, two_goals);
  const auto [nearest, farthest] = std::ranges::minmax(goals, {}, [&](const v1::PlacedCollider* goal) {
    return glm::distance(AsPlaced(*goal).position, paddle.position);
  });
  const auto on_the_table = [&](const Vec3& point) {
    return point - up * glm::dot(point - paddle.position, up);
  };
  own_goal = on_the_table(AsPlaced(*nearest).position);
  other_goal = on_the_table(AsPlaced(*farthest).position);
  Need(glm::distance(own_goal, other_goal) > paddle_radius, two_goals);
  forward = glm::normalize(other_goal - own_goal);
  sideways = glm::cross(up, forward);
  goal_half_width = std::max(HalfWidthOf(*nearest, sideways), paddle_radius);
}

Vec3 Rink::Clamp(const Vec3& point) const {
  return ClampTo(control.region(), point - up * glm::dot(point - paddle.position, up));
}

void Rink::Glide(Particle& puck, double seconds) const {
  const physics::SerialScope serial;
  physics::World& world = *rails_;
  // The physics removes a ball that leaves the world.
  if (world.particle_count() == 0) world.Spawn({});
  // A puck that goes on from the last call keeps the path that it has.
  if (const physics::State now = world.StateOf(0);
      now.position != puck.position || now.velocity != puck.velocity) {
    world.SetBody(0, {.radius = puck.radius});
    world.SetState(0, {puck.position, puck.velocity, puck.spin});
  }
  for (auto ticks = std::lround(seconds * world.tick_rate()); ticks > 0; --ticks) world.Step();
  if (world.particle_count() == 0) return;
  const physics::State state = world.StateOf(0);
  puck.position = state.position;
  puck.velocity = state.velocity;
  puck.spin = state.spin;
}

}  // namespace carom::client
