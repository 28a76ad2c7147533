#include "server/physics/crowd/footing.h"

#include <tuple>

#include "server/physics/crowd/tuning.h"

namespace carom::physics {
namespace {

// A wall whose normal is this close to an earlier one's bears what that one bore.
constexpr double kSameWallCosine = 0.95;

constexpr std::size_t kMaxWalls = 12;

}  // namespace

Visitor FootingFinder::Asking(const Particle& particle, double time) const {
  Visitor visitor{particle.body, time};
  if (context_.scenery.has_driven()) visitor.ignored = particle.ties->pinched_by;
  return visitor;
}

geometry::Sphere FootingFinder::SphereOf(const Grain& grain) const {
  return {grain.position, grain.radius, context_.scenery.ToleranceAt(grain.position)};
}

void FootingFinder::Begin(Footing& footing, Grain& grain, Particle& particle, double start, double seconds,
                          double substep) {
  const Scenery& scenery = context_.scenery;
  const double margin = kWindowMargin * grain.radius + 2 * glm::length(grain.velocity) * seconds;
  scenery.Gather(SphereOf(grain), Asking(particle, start), contacts_, margin);
  const bool is_fixed =
      !scenery.has_driven() || scenery.SurfaceSpeedNear(grain.position, grain.radius + margin) == 0;
  grain.start = grain.position;
  grain.clearance = is_fixed ? margin : 0;
  footing.walls.clear();
  footing.pieces.clear();
  footing.listed = is_fixed && contacts_.size() <= footing.pieces.capacity() ? margin : 0;
  for (const Contact& contact : contacts_) {
    grain.clearance = std::min(grain.clearance, contact.touch.gap);
    if (footing.listed > 0) footing.pieces.push_back({contact.collider, contact.touch.piece});
  }
  if (MarginOf(grain, substep) < grain.clearance) return;

  for (const Bond& bond : particle.ties->bonds) {
    if (bond.other != ParticleId{}) continue;
    footing.walls.push_back({.contact = {.touch = {.normal = bond.normal}},
                             .load = bond.load * substep,
                             .friction = bond.friction * substep,
                             .torque = bond.torque * substep});
  }
  FindWalls(footing, grain, particle, start, substep);
}

void FootingFinder::Move(Footing& footing, Grain& grain, Particle& particle, Vec3 move, double time,
                         double seconds) {
  ReportImpacts(footing, grain, particle, time);
  if (grain.is_captured) return;
  // Short moves add up where there is no room to move the ball back out.
  const bool sunk = std::ranges::any_of(footing.walls, [&](const WallLink& wall) {
    return !wall.contact.moving && wall.contact.touch.gap < -kSubstepMargin * grain.radius;
  });
  const double length = glm::length(move);
  if (sunk || (length > kShortMove * grain.radius &&
               length + glm::distance(grain.position, grain.start) > grain.clearance)) {
    Visitor visitor = Asking(particle, time);
    visitor.fixed_only = true;
    const double tolerance = SphereOf(grain).tolerance;
    // With a thick skin, so that a ball that slides along a wall is not stopped by rounding.
    const geometry::MovingSphere sphere{
        {grain.position, move}, grain.radius * (1 - kShortMove), tolerance, tolerance};
    move *= std::min(context_.scenery.Sweep(sphere, visitor, 1).time(), 1.0);
  }
  grain.position += move;
  FindWalls(footing, grain, particle, time + seconds, seconds);
}

void FootingFinder::FindWalls(Footing& footing, Grain& grain, Particle& particle, double time,
                              double seconds) {
  const Scenery& scenery = context_.scenery;
  double margin = MarginOf(grain, seconds);
  if (scenery.has_driven()) {
    margin += scenery.SurfaceSpeedNear(grain.position, grain.radius + margin) * seconds;
    std::erase_if(particle.ties->pinched_by, [&](ColliderId id) {
      return !scenery.FindTouch(scenery.IndexOf(id), SphereOf(grain), time);
    });
  }
  if (!scenery.has_driven() && glm::distance(grain.position, grain.start) + margin < footing.listed) {
    scenery.GatherAmong({footing.pieces.data(), footing.pieces.size()}, SphereOf(grain),
                        Asking(particle, time), contacts_, margin);
  } else {
    scenery.Gather(SphereOf(grain), Asking(particle, time), contacts_, margin);
  }
  if (scenery.has_driven()) YieldToMovingSurfaces(grain, particle, time);
  LeaveFixedSurfaces(grain);
  LinkWalls(footing);
  grain.has_walls = !footing.walls.empty();
}

void FootingFinder::YieldToMovingSurfaces(Grain& grain, Particle& particle, double time) {
  std::vector<ColliderId>& pinched_by = particle.ties->pinched_by;
  const auto is_ignored = [&](const Contact& contact) {
    return std::ranges::count(pinched_by, context_.scenery[contact.collider].id) > 0;
  };
  for (const Contact& contact : contacts_) {
    if (!contact.moving || contact.hidden || contact.touch.gap > kSubstepMargin * grain.radius ||
        is_ignored(contact))
      continue;
    const double depth = std::max(-contact.touch.gap, contact.Advance() > 0 ? grain.deepest_overlap : 0);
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
  if (contacts_.size() == 1 && context_.flight.lock() == Vec3{0}) {
    geometry::Touch& touch = contacts_.front().touch;
    const double distance = std::min(-touch.gap, 2 * kShortMove * grain.radius);
    grain.position += distance * touch.normal;
    touch.gap += distance;
    return;
  }
  fixed_.clear();
  std::ranges::copy_if(contacts_, std::back_inserter(fixed_),
                       [](const Contact& contact) { return !contact.moving; });
  const Projection out = solver_.Separate(fixed_);
  if (!out.feasible) return;
  const Vec3 move = geometry::Shortened(out.nearest, 2 * kShortMove * grain.radius);
  grain.position += move;
  for (Contact& contact : contacts_) contact.touch.gap += glm::dot(move, contact.touch.normal);
}

void FootingFinder::LinkWalls(Footing& footing) {
  const auto likeness = [](const WallLink& old, const Contact& contact) {
    return old.load > 0 ? glm::dot(old.contact.touch.normal, contact.touch.normal) : 0;
  };
  if (contacts_.size() == 1 && footing.walls.size() == 1 && !contacts_.front().hidden) {
    WallLink& wall = footing.walls.front();
    if (likeness(wall, contacts_.front()) <= kSameWallCosine) wall.Release();
    wall.contact = contacts_.front();
    return;
  }

  earlier_ = footing.walls;
  footing.walls.clear();
  std::erase_if(contacts_, [](const Contact& contact) { return contact.hidden; });
  std::ranges::sort(contacts_, {}, [](const Contact& contact) {
    return std::tuple{contact.touch.gap, contact.collider, contact.touch.piece};
  });
  contacts_.resize(std::min(contacts_.size(), kMaxWalls));
  // The fixed ones are solved last, and so have the last word.
  for (const bool moving : {true, false}) {
    for (const Contact& contact : contacts_) {
      if (contact.moving != moving) continue;
      WallLink& wall = footing.walls.emplace_back(WallLink{contact});
      const auto old = std::ranges::max_element(
          earlier_, {}, [&](const WallLink& link) { return likeness(link, contact); });
      if (old == earlier_.end() || likeness(*old, contact) <= kSameWallCosine) continue;
      wall.load = std::exchange(old->load, 0);
      wall.friction = old->friction;
      wall.torque = old->torque;
    }
  }
}

void FootingFinder::ReportImpacts(Footing& footing, Grain& grain, const Particle& particle, double time) {
  for (WallLink& wall : footing.walls) {
    if (wall.load == 0) continue;
    const Contact& contact = wall.contact;
    const bool captured = contact.response != Response::kBounce;
    if (wall.struck || captured) {
      const double impulse =
          captured ? particle.body.mass * glm::distance(grain.earlier_velocity, contact.surface_velocity)
                   : wall.load;
      report_.AddContact(context_, EventType::kImpact, time, particle, grain.position, contact.collider,
                         contact.touch, impulse);
    }
    if (wall.least_rate > 0) wall.Release();
    if (captured) {
      footing.captor = contact.collider;
      footing.absorbed = contact.response == Response::kAbsorb;
      grain = {.inverse_radius = grain.inverse_radius,
               .position = grain.position - contact.touch.gap * contact.touch.normal,
               .radius = grain.radius,
               .is_captured = true};
      return footing.walls.clear();
    }
  }
}

}  // namespace carom::physics
