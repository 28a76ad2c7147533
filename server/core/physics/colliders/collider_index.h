// The colliders as a particle meets them: in world coordinates, and without those that it passes through.
//
// Fixed colliders are swept as far ahead as the caller likes. Driven ones and sensors are known only for
// the present tick, and parts only until a ball or their joint changes their motion. Times are seconds since
// the start of that tick. In periodic space a collider has an entry for each of its images.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "server/core/geometry/bvh.h"
#include "server/core/geometry/moving_sweep.h"
#include "server/core/geometry/space.h"
#include "server/core/physics/colliders/collider_set.h"
#include "server/core/physics/colliders/contact.h"
#include "server/core/physics/colliders/envelope.h"
#include "server/core/physics/colliders/pair_rules.h"
#include "server/core/physics/model/particle.h"
#include "server/core/physics/model/tolerances.h"

namespace carom::physics {

// The particle that a query is for, its time, and the colliders that it leaves out.
struct QueryFilter {
  const StoredBody& body;
  double time = 0;
  std::span<const ColliderId> ignored;
  bool fixed_only = false;  // Leaves out whatever moves in this tick.
  std::span<const geometry::RiddenPatch> ridden;
};

// Spares many queries about one instant the work of turning a collider. A cache is good for one tick at most.
class PoseCache {
 public:
  // `revision` must change whenever the collider's motion does.
  [[nodiscard]] const geometry::Pose& At(std::uint32_t collider, std::uint32_t revision,
                                         const geometry::MovingPose& motion, double time) {
    Posed& posed = recent_[collider % recent_.size()];
    if (posed.collider != collider || posed.revision != revision || posed.time != time)
      posed = {collider, revision, time, motion.At(time)};
    return posed.pose;
  }

 private:
  struct Posed {
    std::uint32_t collider = 0;
    std::uint32_t revision = 0;
    double time = -1;
    geometry::Pose pose;
  };

  std::array<Posed, 8> recent_;
};

// The const methods are safe on any thread.
class ColliderIndex {
 public:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  struct Entry {
    ColliderId id;
    bool driven = false;
    bool has_belt = false;
    bool is_present = true;      // A driven collider does not need all its images in every tick.
    std::uint32_t part = kNone;  // Its number among the parts.
    std::uint32_t revision = 0;  // Of a part's motion.
    // The collider's first image is at its place in the order of ids. The others follow all those.
    std::uint32_t first_image = 0;
    std::uint32_t next_image = kNone;
    geometry::MovingPose motion;
    Collider collider;
    Vec3 cell{0};            // The image's shift from the first.
    Vec3 shift{0};           // Its shift from the collider itself.
    geometry::Bounds cover;  // See CoverOf. It is not set for a part.
  };

  struct Piece {
    std::uint32_t collider;
    std::uint32_t piece;
  };

  ColliderIndex() = default;
  ColliderIndex(const ColliderSet& colliders, PairRules rules, const geometry::Space& space);

  // Takes the motion of the driven colliders in `tick`. The set must have the same members as before.
  void BeginTick(const ColliderSet& colliders, Tick tick, const Flight& flight);
  // Gives a part the motion that starts at `time`. Its joint must stay below the speed of its envelope.
  void MovePart(std::uint32_t part, const geometry::MovingPose& motion, double time);
  // From `time` to the end of the tick, and with its present motion.
  void SetEnvelope(std::uint32_t part, double speed, double time);

  [[nodiscard]] const Entry& operator[](std::uint32_t index) const { return entries_[index]; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::uint32_t IndexOf(ColliderId id) const;
  // Of the collider's images, the one that a sphere touches, or else the one whose pivot is nearest.
  [[nodiscard]] std::uint32_t ImageNear(ColliderId id, const geometry::Sphere& sphere, double time) const;
  // Calls visit(index) for each image of the same collider.
  template <class Callable>
  void ForEachImage(std::uint32_t index, const Callable& visit) const {
    for (index = entries_[index].first_image; index != kNone; index = entries_[index].next_image) {
      if (entries_[index].is_present) visit(index);
    }
  }
  [[nodiscard]] const geometry::Space& space() const { return space_; }
  // The first image of each part, in the order of their ids.
  [[nodiscard]] std::span<const std::uint32_t> parts() const { return parts_; }
  // Whether the part's envelope comes within `reach` of `position`.
  [[nodiscard]] bool PartMayReach(std::uint32_t part, const Vec3& position, double reach) const;
  // For how long a ball on this arc stays where the colliders have images.
  [[nodiscard]] double TimeAmongImages(const geometry::Arc& arc) const;
  // How many colliders move too far in this tick for their images to keep up.
  [[nodiscard]] std::size_t CountTooFastForImages() const;
  [[nodiscard]] const PairRules& rules() const { return rules_; }
  // See Flight::lock.
  [[nodiscard]] const Vec3& lock() const { return lock_; }
  [[nodiscard]] bool has_driven() const { return !driven_.empty(); }
  [[nodiscard]] std::span<const std::uint32_t> driven() const { return driven_.indices; }
  [[nodiscard]] std::span<const std::uint32_t> sensors() const { return sensors_.indices; }
  // For a driven collider or a sensor: a box that holds, through this tick, all of it that a particle can get
  // to.
  [[nodiscard]] geometry::Bounds CoverOf(std::uint32_t index) const;
  [[nodiscard]] bool has_sensors() const { return !sensors_.empty(); }
  // An upper bound, for this tick and within `reach` of `position`, on the speed of the colliders that the
  // filter does not leave out.
  [[nodiscard]] double SurfaceSpeedNear(const Vec3& position, double reach, const QueryFilter& filter) const;
  // Nothing pinches unless a collider moves, so most worlds need not read the particle's extras.
  [[nodiscard]] QueryFilter FilterFor(const Particle& particle, double time) const {
    QueryFilter filter{particle.body, time};
    if (has_driven() && particle.extras) filter.ignored = particle.extras->pinched_by;
    return filter;
  }
  [[nodiscard]] bool Passes(const QueryFilter& filter, const Entry& entry) const;

  // The distance within which a sphere at `position` touches a surface.
  [[nodiscard]] double ToleranceAt(const Vec3& position) const;

  // The first hit within `duration`. Its owner is an index in this ColliderIndex.
  [[nodiscard]] geometry::FirstHit Sweep(const geometry::MovingSphere& sphere, const QueryFilter& filter,
                                         double duration) const;

  // As Sweep, against one collider that moves.
  [[nodiscard]] bool WouldHit(std::uint32_t collider, const geometry::MovingSphere& sphere,
                              const QueryFilter& filter, double duration) const;

  // Replaces `contacts` with every piece within `margin` of touching. Returns the work that it took.
  std::uint64_t Gather(const geometry::Sphere& sphere, const QueryFilter& filter,
                       std::vector<Contact>& contacts, double margin = 0, PoseCache* poses = nullptr) const;

  // As Gather, for a caller that knows that only `pieces` can be within `margin`.
  void GatherAmong(std::span<const Piece> pieces, const geometry::Sphere& sphere, const QueryFilter& filter,
                   std::vector<Contact>& contacts, double margin, PoseCache& poses) const;

  // The closest piece of any image of one collider, sensors included, if the sphere touches or overlaps any.
  [[nodiscard]] std::optional<geometry::Touch> FindTouch(std::uint32_t collider,
                                                         const geometry::Sphere& sphere, double time) const;
  // The closest piece of one collider within `margin` whose normal is about `normal`: the surface that a
  // sphere has slid on to.
  [[nodiscard]] std::optional<geometry::Touch> FindTouchAlong(std::uint32_t collider, const Vec3& normal,
                                                              const geometry::Sphere& sphere, double margin,
                                                              double time) const;
  [[nodiscard]] geometry::Touch Measure(std::uint32_t collider, std::uint32_t piece,
                                        const geometry::Sphere& sphere, double time) const;
  [[nodiscard]] Contact MakeContact(std::uint32_t collider, const geometry::Touch& touch, const Vec3& centre,
                                    const QueryFilter& filter) const;

  // See geometry::Shape::TimeOnFace. The sphere starts at `time`. On a collider that turns, the answer is
  // good only for a small turn.
  [[nodiscard]] double TimeOnFace(const Contact& contact, const geometry::MovingSphere& sphere, double time,
                                  double limit) const;

  // FixedNear, DrivenNear and SensorsNear call visit(index) for each collider of their kind that may come
  // within `reach` in this tick.
  template <class Callable>
  void FixedNear(const Vec3& position, double reach, const Callable& visit) const {
    fixed_.Near(position, reach, visit);
  }
  template <class Callable>
  void DrivenNear(const Vec3& position, double reach, const Callable& visit) const {
    driven_.Near(position, reach, visit);
    for (const std::uint32_t part : parts_) {
      ForEachImage(part, [&](std::uint32_t index) {
        if (envelopes_[index].MayReach(position, reach)) visit(index);
      });
    }
  }
  template <class Callable>
  void SensorsNear(const Vec3& position, double reach, const Callable& visit) const {
    sensors_.Near(position, reach, visit);
  }

 private:
  // Some of the entries, ready to be searched.
  struct Layer {
    void Build(std::vector<Entry>& entries, double tick_seconds);
    [[nodiscard]] bool empty() const { return indices.empty(); }

    template <class Callable>
    void Near(const Vec3& position, double reach, const Callable& visit) const {
      for (const std::uint32_t index : always_tested) visit(index);
      for (const auto& [index, box] : few) {
        if (geometry::LargestMagnitude(position - box.Nearest(position)) <= reach) visit(index);
      }
      if (!tree_items.empty())
        tree.Near(position, reach, [&](std::uint32_t item) { visit(tree_items[item]); });
    }

    std::vector<std::uint32_t> indices;
    std::vector<std::uint32_t> always_tested;
    std::vector<std::pair<std::uint32_t, geometry::Bounds>> few;  // Too few to be worth a tree.
    std::vector<std::uint32_t> tree_items;
    geometry::Bvh tree;
  };

  void AddImages(std::uint32_t first);
  void Place(std::uint32_t first, const geometry::MovingPose& motion);
  void SweepDriven(const geometry::MovingSphere& sphere, const QueryFilter& filter,
                   geometry::FirstHit& hit) const;
  [[nodiscard]] std::optional<geometry::Touch> FindTouchOfImage(std::uint32_t collider,
                                                                const geometry::Sphere& sphere,
                                                                double time) const;

  std::vector<Entry> entries_;
  std::size_t collider_count_ = 0;
  std::vector<std::uint32_t> parts_;
  std::vector<Envelope> envelopes_;  // By entry, if there are parts.
  geometry::Space space_;
  Layer fixed_;
  Layer driven_;
  Layer sensors_;
  PairRules rules_;
  Vec3 lock_{0};
  double tick_seconds_ = 0;
  // The largest coordinate that arithmetic on a collider meets.
  double fixed_reach_ = 0;
  double reach_ = 0;
};

inline bool ColliderIndex::Passes(const QueryFilter& filter, const Entry& entry) const {
  if ((filter.fixed_only && entry.motion.IsMoving()) ||
      std::ranges::find(filter.ignored, entry.id) != filter.ignored.end()) {
    return true;
  }
  return rules_.AgainstCollider(filter.body.group, entry.collider.group).response == Response::kPass;
}

inline double ColliderIndex::ToleranceAt(const Vec3& position) const {
  return kTouchMetres + kTouchShareOfCoordinates * (geometry::LargestMagnitude(position) + reach_);
}

inline Contact ColliderIndex::MakeContact(std::uint32_t collider, const geometry::Touch& touch,
                                          const Vec3& centre, const QueryFilter& filter) const {
  const Entry& entry = entries_[collider];
  const PairRule& rule = rules_.AgainstCollider(filter.body.group, entry.collider.group);
  Contact contact{.touch = touch,
                  .collider = collider,
                  .response = rule.response,
                  .moving = entry.driven && entry.motion.IsMoving(),
                  .is_part = entry.part != kNone,
                  .material = MaterialOf(rule, filter.body.material(), entry.collider.material)};
  if (contact.moving) {
    const geometry::PointMotion point = entry.motion.MotionAt(centre, filter.time);
    contact.surface_velocity = point.velocity;
    contact.surface_acceleration = point.acceleration;
    contact.surface_spin = point.spin;
  }
  if (entry.has_belt) {
    const Vec3 running = entry.motion.pose.DirectionToWorld(entry.collider.belt_velocity);
    contact.belt_velocity =
        geometry::Across(geometry::Turned(running, entry.motion.TurnAfter(0, filter.time)), touch.normal);
  }
  return contact;
}

}  // namespace carom::physics
