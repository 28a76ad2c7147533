#include "server/physics/crowd/footing.h"

#include "server/physics/crowd/tuning.h"

namespace carom::physics {
namespace {

// Shares of the ball's radius: how far to look beyond what its speed calls for, over a window and over a
// substep; and the longest move that is not swept.
constexpr double kWindowMargin = 0.25;
constexpr double kSubstepMargin = 0.05;
constexpr double kShortMove = 0.25;

// A wall whose normal is this close to an earlier one's bears what that one bore.
constexpr double kSameWallCosine = 0.95;

constexpr std::size_t kMaxWalls = 12;

Visitor Asking(const Particle& particle, double time) {
  return {particle.body, time, particle.ties->pinched_by};
}

}  // namespace

geometry::Sphere FootingFinder::SphereOf(const Grain& grain) const {
  return {grain.position, grain.radius, context_.scenery.ToleranceAt(grain.position)};
}

void FootingFinder::Begin(Footing& footing, const Grain& grain, const Particle& particle, double start,
                          double seconds, double substep) {
  const Scenery& scenery = context_.scenery;
  const double margin = kWindowMargin * grain.radius + 2 * glm::length(grain.velocity) * seconds;
  scenery.Gather(SphereOf(grain), Asking(particle, start), contacts_, margin);
  footing.start = grain.position;
  footing.clearance = scenery.SurfaceSpeedNear(grain.position, grain.radius + margin) > 0 ? 0 : margin;
  for (const Contact& contact : contacts_) footing.clearance = std::min(footing.clearance, contact.touch.gap);
  footing.deepest_overlap = 0;
  footing.captor.reset();
  footing.absorbed = false;
  footing.walls.clear();
  for (const Bond& bond : particle.ties->bonds) {
    if (bond.other != ParticleId{}) continue;
    footing.walls.push_back({.link = {.normal = bond.normal,
                                      .load = bond.load * substep,
                                      .friction = bond.friction * substep,
                                      .torque = bond.torque * substep}});
  }
}

void FootingFinder::Move(const Footing& footing, Grain& grain, const Particle& particle, double time,
                         double seconds) const {
  grain.velocity = context_.flight.Limit(grain.velocity);
  grain.spin = geometry::Shortened(grain.spin, kMaxSpin);
  const Vec3 shift = geometry::Shortened(geometry::Across(grain.shift, context_.flight.lock()),
                                         kShortMove / 2 * grain.radius);
  Vec3 move = grain.velocity * seconds + shift;
  grain.shift = Vec3{0};
  const double length = glm::length(move);
  // Short moves add up where there is no room to move the ball back out.
  const bool sunk = std::ranges::any_of(footing.walls, [&](const WallLink& wall) {
    return !wall.moving && wall.link.gap < -kSubstepMargin * grain.radius;
  });
  if (sunk || (length > kShortMove * grain.radius &&
               length + glm::distance(grain.position, footing.start) > footing.clearance)) {
    Visitor visitor = Asking(particle, time);
    visitor.fixed_only = true;
    const double tolerance = SphereOf(grain).tolerance;
    // With a thick skin, so that a ball that slides along a wall is not stopped by rounding.
    const geometry::MovingSphere sphere{
        {grain.position, move}, grain.radius * (1 - kShortMove), tolerance, tolerance};
    move *= std::min(context_.scenery.Sweep(sphere, visitor, 1).time(), 1.0);
  }
  grain.position += move;
}

void FootingFinder::Refresh(Footing& footing, Grain& grain, Particle& particle, double time, double seconds) {
  const Scenery& scenery = context_.scenery;
  double margin = kSubstepMargin * grain.radius + 1.5 * glm::length(grain.velocity) * seconds;
  if (glm::distance(grain.position, footing.start) + margin < footing.clearance) return footing.walls.clear();

  if (scenery.has_driven()) {
    margin += scenery.SurfaceSpeedNear(grain.position, grain.radius + margin) * seconds;
    std::erase_if(particle.ties->pinched_by, [&](ColliderId id) {
      return !scenery.FindTouch(scenery.IndexOf(id), SphereOf(grain), time);
    });
  }
  scenery.Gather(SphereOf(grain), Asking(particle, time), contacts_, margin);
  if (scenery.has_driven()) YieldToMovingSurfaces(footing, grain, particle, time);
  LeaveFixedSurfaces(grain);
  LinkWalls(footing, grain);
}

void FootingFinder::YieldToMovingSurfaces(const Footing& footing, Grain& grain, Particle& particle,
                                          double time) {
  std::vector<ColliderId>& pinched_by = particle.ties->pinched_by;
  const auto is_ignored = [&](const Contact& contact) {
    return std::ranges::count(pinched_by, context_.scenery[contact.collider].id) > 0;
  };
  for (const Contact& contact : contacts_) {
    if (!contact.moving || contact.hidden || contact.touch.gap > kSubstepMargin * grain.radius ||
        is_ignored(contact))
      continue;
    const double depth = std::max(-contact.touch.gap, contact.Advance() > 0 ? footing.deepest_overlap : 0);
    if (depth <= kPinchDepth * grain.radius) {
      grain.shift += std::max(-contact.touch.gap, 0.0) / 2 * contact.touch.normal;
      continue;
    }
    pinched_by.push_back(context_.scenery[contact.collider].id);
    grain.velocity = geometry::Across(grain.velocity, contact.touch.normal);
    report_.AddContact(context_, EventType::kPinch, time, particle, grain.position, contact.collider,
                       contact.touch, 0);
  }
  std::erase_if(contacts_, is_ignored);
}

void FootingFinder::LeaveFixedSurfaces(Grain& grain) {
  const auto sunk = [](const Contact& contact) { return !contact.moving && contact.touch.gap < 0; };
  if (std::ranges::none_of(contacts_, sunk)) return;
  fixed_.clear();
  std::ranges::copy_if(contacts_, std::back_inserter(fixed_),
                       [](const Contact& contact) { return !contact.moving; });
  const Projection out = solver_.Separate(fixed_);
  if (!out.feasible) return;
  const Vec3 move = geometry::Shortened(out.nearest, 2 * kShortMove * grain.radius);
  grain.position += move;
  for (Contact& contact : contacts_) contact.touch.gap += glm::dot(move, contact.touch.normal);
}

void FootingFinder::LinkWalls(Footing& footing, const Grain& grain) {
  earlier_.swap(footing.walls);
  footing.walls.clear();
  std::erase_if(contacts_, [](const Contact& contact) { return contact.hidden; });
  // The fixed ones are solved last, and so have the last word.
  if (contacts_.size() > 1)
    std::ranges::stable_sort(contacts_, {}, [](const Contact& contact) { return contact.touch.gap; });
  contacts_.resize(std::min(contacts_.size(), kMaxWalls));
  for (const bool moving : {true, false}) {
    for (const Contact& contact : contacts_) {
      if (contact.moving != moving) continue;
      WallLink wall{.link = {.active = true,
                             .response = contact.response,
                             .gap = contact.touch.gap,
                             .normal = contact.touch.normal,
                             .material = contact.material},
                    .wall = {.velocity = contact.surface_velocity,
                             .spin = contact.surface_spin,
                             .radius = -grain.radius,
                             .earlier_velocity = contact.surface_velocity},
                    .collider = contact.collider,
                    .touch = contact.touch,
                    .moving = moving};
      const auto likeness = [&](const WallLink& old) {
        return old.link.load > 0 ? glm::dot(old.link.normal, wall.link.normal) : 0;
      };
      if (const auto old = std::ranges::max_element(earlier_, {}, likeness);
          old != earlier_.end() && likeness(*old) > kSameWallCosine) {
        wall.link.load = std::exchange(old->link.load, 0);
        wall.link.friction = old->link.friction;
        wall.link.torque = old->link.torque;
      }
      footing.walls.push_back(wall);
    }
  }
}

void FootingFinder::Finish(Footing& footing, Grain& grain, const Particle& particle, double time) {
  for (WallLink& wall : footing.walls) {
    Link& link = wall.link;
    if (link.load == 0) continue;
    const bool captured = link.response != Response::kBounce;
    if (link.struck || captured) {
      const double impulse =
          captured ? particle.body.mass * glm::distance(grain.earlier_velocity, wall.wall.velocity)
                   : link.load;
      report_.AddContact(context_, EventType::kImpact, time, particle, grain.position, wall.collider,
                         wall.touch, impulse);
    }
    if (link.least_rate > 0) link.Release();
    if (captured) {
      footing.captor = wall.collider;
      footing.absorbed = link.response == Response::kAbsorb;
      grain = {.radius = grain.radius, .position = grain.position - link.gap * link.normal};
      return footing.walls.clear();
    }
  }
}

}  // namespace carom::physics
