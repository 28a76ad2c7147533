// The colliders as a particle meets them: in world coordinates, and without those that it passes through.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "server/geometry/bvh.h"
#include "server/geometry/shape.h"
#include "server/physics/pair_rules.h"
#include "server/physics/types.h"

namespace carom::physics {

struct Contact {
  geometry::Touch touch;
  std::uint32_t collider = 0;  // An index in the Scenery.
  Response response = Response::kBounce;
  // An edge that is no higher than the surface beside it, such as a seam. It takes no impulse or load.
  bool hidden = false;
  double restitution = 1;
};

// Immutable, and safe on any thread.
class Scenery {
 public:
  struct Entry {
    ColliderId id;
    Collider collider;
  };

  Scenery() = default;
  Scenery(const std::map<ColliderId, Collider>& colliders, PairRules rules);

  [[nodiscard]] const Entry& operator[](std::uint32_t index) const { return entries_[index]; }

  // The distance within which a sphere at `position` touches a surface.
  [[nodiscard]] double ToleranceAt(const Vec3& position) const;

  // The first hit within `duration`. Its owner is an index in this Scenery.
  [[nodiscard]] geometry::FirstHit Sweep(const geometry::MovingSphere& sphere, Group group,
                                         double duration) const;

  // Replaces `contacts` with every piece that the body touches or overlaps. Returns the work that it took.
  std::uint64_t Gather(const geometry::Sphere& sphere, const Body& body,
                       std::vector<Contact>& contacts) const;

  [[nodiscard]] geometry::Touch Measure(std::uint32_t collider, std::uint32_t piece,
                                        const geometry::Sphere& sphere) const;
  [[nodiscard]] Contact MakeContact(std::uint32_t collider, const geometry::Touch& touch,
                                    const Body& body) const;

  // See geometry::Shape::TimeOnFace.
  [[nodiscard]] double TimeOnFace(const Contact& contact, const geometry::MovingSphere& sphere,
                                  double limit) const;

 private:
  [[nodiscard]] bool Passes(Group group, const Collider& collider) const {
    return rules_.AgainstCollider(group, collider.group).response == Response::kPass;
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> always_tested_;  // Planes, and everything if there is little.
  std::vector<std::uint32_t> tree_items_;
  geometry::Bvh tree_;
  PairRules rules_;
  double reach_ = 0;  // The largest coordinate that arithmetic on a collider meets.
};

}  // namespace carom::physics
