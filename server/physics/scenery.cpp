#include "server/physics/scenery.h"

#include <tuple>

#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

using geometry::LargestMagnitude;
using geometry::Touch;

// With no more colliders than this, testing each is quicker than walking a tree.
constexpr std::size_t kFewColliders = 3;

Touch ToWorld(Touch touch, const geometry::Pose& pose) {
  touch.normal = pose.DirectionToWorld(touch.normal);
  touch.curvature.axis = pose.DirectionToWorld(touch.curvature.axis);
  return touch;
}

geometry::Sphere ToLocal(const geometry::Sphere& sphere, const geometry::Pose& pose) {
  return {pose.PointToLocal(sphere.centre), sphere.radius, sphere.tolerance};
}

geometry::MovingSphere ToLocal(const geometry::MovingSphere& sphere, const geometry::Pose& pose) {
  return {pose.ToLocal(sphere.arc), sphere.radius, sphere.tolerance, sphere.skin};
}

bool IsConvex(const Touch& touch) { return touch.curvature.across > 0; }

// Whether the point of `edge` lies on or below the tangent plane of `surface`. The margin is less than a
// sweep needs for a hit, so whatever stops a sweep is never hidden.
bool Hides(const Touch& surface, const Touch& edge, const geometry::Sphere& sphere) {
  const double height =
      sphere.radius + surface.gap - (sphere.radius + edge.gap) * glm::dot(edge.normal, surface.normal);
  return height <= sphere.tolerance / 4;
}

void KeepClosestAndHideSeams(const geometry::Sphere& sphere, std::vector<Contact>& contacts) {
  const auto closeness = [](const Contact& c) { return std::tuple{c.touch.gap, c.collider, c.touch.piece}; };
  if (contacts.size() > kMaxContacts) {
    std::ranges::nth_element(contacts, contacts.begin() + kMaxContacts, {}, closeness);
    contacts.resize(kMaxContacts);
  }
  std::ranges::sort(contacts, {}, [&](const Contact& c) {
    return std::pair{IsConvex(c.touch), closeness(c)};
  });
  for (auto edge = contacts.begin(); edge != contacts.end(); ++edge) {
    edge->hidden = IsConvex(edge->touch) && std::any_of(contacts.begin(), edge, [&](const Contact& surface) {
                     return !surface.hidden && Hides(surface.touch, edge->touch, sphere);
                   });
  }
}

}  // namespace

Scenery::Scenery(const std::map<ColliderId, Collider>& colliders, PairRules rules)
    : rules_(std::move(rules)) {
  std::vector<geometry::Bounds> boxes;
  for (const auto& [id, collider] : colliders) {
    const auto index = static_cast<std::uint32_t>(entries_.size());
    entries_.push_back({id, collider});
    const std::optional<geometry::Bounds> extent = collider.shape->Extent();
    reach_ = std::max(reach_,
                      LargestMagnitude(collider.pose.PointToWorld(Vec3{0})) + (extent ? extent->Reach() : 0));
    if (extent && colliders.size() > kFewColliders) {
      tree_items_.push_back(index);
      boxes.push_back(collider.pose.ToWorld(*extent));
    } else {
      always_tested_.push_back(index);
    }
  }
  tree_ = geometry::Bvh(static_cast<std::uint32_t>(boxes.size()),
                        [&](std::uint32_t item) { return boxes[item]; });
}

double Scenery::ToleranceAt(const Vec3& position) const {
  return kTouchMetres + kTouchShareOfCoordinates * (LargestMagnitude(position) + reach_);
}

geometry::FirstHit Scenery::Sweep(const geometry::MovingSphere& sphere, Group group, double duration) const {
  const double top_speed =
      LargestMagnitude(sphere.arc.velocity) + LargestMagnitude(sphere.arc.acceleration) * duration;
  geometry::FirstHit hit(duration, sphere.tolerance / (top_speed + kStillSpeed));
  const auto sweep = [&](std::uint32_t index) {
    const Collider& collider = entries_[index].collider;
    hit.CountWork(1);
    if (Passes(group, collider)) return;
    hit.SetOwner(index);
    collider.shape->Sweep(ToLocal(sphere, collider.pose), hit);
  };
  for (const std::uint32_t index : always_tested_) sweep(index);
  if (!tree_items_.empty()) {
    tree_.Sweep(sphere.arc, sphere.radius, hit.limit(),
                [&](std::uint32_t item, double /*time*/) { sweep(tree_items_[item]); });
  }
  return hit;
}

std::uint64_t Scenery::Gather(const geometry::Sphere& sphere, const Body& body,
                              std::vector<Contact>& contacts) const {
  thread_local std::vector<Touch> touches;
  std::uint64_t work = 0;
  const auto gather = [&](std::uint32_t index) {
    const Collider& collider = entries_[index].collider;
    ++work;
    if (Passes(body.group, collider)) return;
    touches.clear();
    work += collider.shape->Gather(ToLocal(sphere, collider.pose), touches);
    for (const Touch& touch : touches)
      contacts.push_back(MakeContact(index, ToWorld(touch, collider.pose), body));
  };
  contacts.clear();
  for (const std::uint32_t index : always_tested_) gather(index);
  tree_.Near(sphere.centre, sphere.radius + sphere.tolerance,
             [&](std::uint32_t item) { gather(tree_items_[item]); });
  if (contacts.size() > 1) KeepClosestAndHideSeams(sphere, contacts);
  return work;
}

Touch Scenery::Measure(std::uint32_t collider, std::uint32_t piece, const geometry::Sphere& sphere) const {
  const Collider& placed = entries_[collider].collider;
  return ToWorld(placed.shape->Measure(piece, ToLocal(sphere, placed.pose)), placed.pose);
}

Contact Scenery::MakeContact(std::uint32_t collider, const Touch& touch, const Body& body) const {
  const Collider& placed = entries_[collider].collider;
  const PairRule& rule = rules_.AgainstCollider(body.group, placed.group);
  const Material material = rule.material ? *rule.material : Combine(body.material, placed.material);
  return {
      .touch = touch, .collider = collider, .response = rule.response, .restitution = material.restitution};
}

double Scenery::TimeOnFace(const Contact& contact, const geometry::MovingSphere& sphere, double limit) const {
  const Collider& placed = entries_[contact.collider].collider;
  return placed.shape->TimeOnFace(contact.touch.piece, ToLocal(sphere, placed.pose), limit);
}

}  // namespace carom::physics
