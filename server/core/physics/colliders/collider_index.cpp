#include "server/core/physics/colliders/collider_index.h"

#include <tuple>

#include "server/core/base/assert.h"
#include "server/core/geometry/convex_sweep.h"
#include "server/core/physics/colliders/images.h"
#include "server/core/physics/model/tolerances.h"

namespace carom::physics {
namespace {

using geometry::LargestMagnitude;
using geometry::Touch;

// With no more colliders than this, testing each is quicker than walking a tree.
constexpr std::size_t kFewColliders = 3;
// For the rounding of a box, as a share of its coordinates.
constexpr double kBoxMargin = 1e-7;

// No particle reaches this far along any axis.
constexpr double kFarthest = 4 * kMaxCoordinate;

// A smooth surface goes on in the pieces whose normals are this close to where it was heading.
constexpr double kGoesOnCosine = 0.97;

// Works in place, since copying what was only just written stalls the processor.
void TurnToWorld(Touch& touch, const geometry::Pose& pose) {
  if (!pose.is_turned()) return;
  touch.normal = pose.DirectionToWorld(touch.normal);
  touch.curvature.axis = pose.DirectionToWorld(touch.curvature.axis);
}

geometry::Sphere ToLocal(const geometry::Sphere& sphere, const geometry::Pose& pose) {
  return {pose.PointToLocal(sphere.centre), sphere.radius, sphere.tolerance};
}

geometry::MovingSphere ToLocal(const geometry::MovingSphere& sphere, const geometry::Pose& pose) {
  return {pose.ToLocal(sphere.arc), sphere.radius, sphere.tolerance, sphere.skin};
}

double ReachOf(const ColliderIndex::Entry& entry) {
  const std::optional<geometry::Bounds> extent = entry.collider.shape->Extent();
  return LargestMagnitude(entry.motion.pose.position()) + (extent ? extent->Reach() : 0);
}

geometry::Bounds Everywhere() { return {Vec3{-kFarthest}, Vec3{kFarthest}}; }

// It is thin only for a plane that is about square to an axis.
geometry::Bounds CoverOfPlane(const ColliderIndex::Entry& entry, double seconds) {
  const geometry::MovingPose& motion = entry.motion;
  geometry::Bounds cover = Everywhere();
  if (motion.TopSpin(seconds) > 0) return cover;
  const Vec3 normal = motion.pose.DirectionToWorld(entry.collider.shape->FrontOf(0));
  const Vec3 slope = glm::abs(normal);
  for (int axis = 0; axis < 3; ++axis) {
    if (slope[axis] < 0.9) continue;
    const double middle = glm::dot(motion.pose.position(), normal) / normal[axis];
    const double half = (motion.TopSpeed(seconds) * seconds + kTouchShareOfCoordinates * kFarthest +
                         kFarthest * (slope[(axis + 1) % 3] + slope[(axis + 2) % 3])) /
                        slope[axis];
    cover.low[axis] = middle - half;
    cover.high[axis] = middle + half;
  }
  return cover;
}

// Calls `use` with the pose at `time`, which for a fixed collider takes no work.
template <class Use>
auto WithPose(const ColliderIndex::Entry& entry, double time, const Use& use) {
  return entry.driven ? use(entry.motion.At(time)) : use(entry.motion.pose);
}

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
    return std::pair{c.touch.IsEdge(), closeness(c)};
  });
  for (auto edge = contacts.begin(); edge != contacts.end(); ++edge) {
    edge->hidden = edge->touch.IsEdge() && std::any_of(contacts.begin(), edge, [&](const Contact& surface) {
                     return !surface.hidden && edge->surface_velocity == surface.surface_velocity &&
                            Hides(surface.touch, edge->touch, sphere);
                   });
  }
}

// Drops the pieces of one-sided colliders that the sphere is passing through, and the edges beside them.
void DropPassed(std::vector<Contact>& contacts) {
  std::vector<std::uint32_t> passed;
  for (const Contact& contact : contacts) {
    if (contact.touch.is_passing) passed.push_back(contact.collider);
  }
  std::erase_if(contacts, [&](const Contact& contact) {
    const Touch& touch = contact.touch;
    return touch.is_passing || (touch.IsEdge() && !touch.is_smooth &&
                                std::ranges::find(passed, contact.collider) != passed.end());
  });
}

void Tidy(const geometry::Sphere& sphere, std::vector<Contact>& contacts) {
  if (std::ranges::any_of(contacts, [](const Contact& contact) { return contact.touch.is_passing; }))
    DropPassed(contacts);
  if (contacts.size() > 1) KeepClosestAndHideSeams(sphere, contacts);
}

}  // namespace

void ColliderIndex::Layer::Build(std::vector<Entry>& entries, double tick_seconds) {
  always_tested.clear();
  few.clear();
  tree_items.clear();
  std::vector<geometry::Bounds> boxes;
  for (const std::uint32_t index : indices) {
    // Parts are found by their envelopes, which change within a tick.
    if (!entries[index].is_present || entries[index].part != kNone) continue;
    Entry& entry = entries[index];
    const std::optional<geometry::Bounds> extent = entry.collider.shape->Extent();
    entry.cover = extent ? entry.motion.Cover(*extent, tick_seconds) : CoverOfPlane(entry, tick_seconds);
    if (extent && indices.size() > kFewColliders) {
      tree_items.push_back(index);
      boxes.push_back(entry.cover);
    } else if (extent && (entry.driven || entry.collider.sensor)) {
      few.emplace_back(index, entry.cover.Padded(kBoxMargin * entry.cover.Reach()));
    } else {
      always_tested.push_back(index);
    }
  }
  if (!boxes.empty())
    tree = geometry::Bvh(static_cast<std::uint32_t>(boxes.size()),
                         [&](std::uint32_t item) { return boxes[item]; });
}

ColliderIndex::ColliderIndex(const ColliderSet& colliders, PairRules rules, const geometry::Space& space)
    : collider_count_(colliders.size()), space_(space), rules_(std::move(rules)) {
  for (const auto& [id, placed] : colliders) {
    const auto index = static_cast<std::uint32_t>(entries_.size());
    entries_.push_back({.id = id,
                        .driven = placed.driven,
                        .has_belt = placed.collider.belt_velocity != Vec3{0},
                        .part = placed.collider.joint ? static_cast<std::uint32_t>(parts_.size()) : kNone,
                        .first_image = index,
                        .motion = {placed.collider.pose},
                        .collider = placed.collider});
    if (placed.collider.pivot != Vec3{0}) entries_.back().motion.unsteady = {.pivot = placed.collider.pivot};
    if (placed.collider.joint) parts_.push_back(index);
  }
  for (std::uint32_t first = 0; space_.is_periodic() && first < collider_count_; ++first) AddImages(first);
  if (!parts_.empty()) envelopes_.resize(entries_.size());

  for (std::uint32_t index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    (entry.collider.sensor ? sensors_ : (entry.driven ? driven_ : fixed_)).indices.push_back(index);
    if (!entry.driven) fixed_reach_ = std::max(fixed_reach_, ReachOf(entry));
  }
  reach_ = fixed_reach_;
  fixed_.Build(entries_, 0);
  sensors_.Build(entries_, 0);
}

void ColliderIndex::AddImages(std::uint32_t first) {
  const Images images(space_, *entries_[first].collider.shape, entries_[first].motion.pose);
  std::uint32_t last = first;
  space_.ForEachShift([&](const Vec3& cell) {
    if (cell == Vec3{0} || (!entries_[first].driven && !(images.Repeats(cell) && images.IsInRange(cell))))
      return;
    Entry image = entries_[first];
    image.cell = cell;
    image.next_image = kNone;
    last = entries_[last].next_image = static_cast<std::uint32_t>(entries_.size());
    entries_.push_back(std::move(image));
  });
  Place(first, geometry::MovingPose(entries_[first].motion));
}

// Gives each image of a collider its place for this tick.
void ColliderIndex::Place(std::uint32_t first, const geometry::MovingPose& motion) {
  if (!space_.is_periodic()) {
    entries_[first].motion = motion;
    return;
  }
  const Images images(space_, *entries_[first].collider.shape, motion.pose);
  for (std::uint32_t index = first; index != kNone; index = entries_[index].next_image) {
    Entry& image = entries_[index];
    image.is_present = images.Repeats(image.cell);
    image.shift = images.centring() + image.cell;
    image.motion = motion.Shifted(image.shift);
  }
}

void ColliderIndex::BeginTick(const ColliderSet& colliders, Tick tick, const Flight& flight) {
  CAROM_ASSERT(colliders.size() == collider_count_);
  const double tick_seconds = tick_seconds_ = flight.tick_seconds();
  lock_ = flight.lock();
  reach_ = fixed_reach_;
  for (Layer* layer : {&driven_, &sensors_}) {
    bool any_driven = false;
    for (const std::uint32_t index : layer->indices) {
      const Entry& entry = entries_[index];
      if (!entry.driven) continue;
      any_driven = true;
      if (index == entry.first_image) Place(index, colliders.at(entry.id).MotionAt(tick, tick_seconds));
      reach_ = std::max(reach_, ReachOf(entry));
    }
    if (any_driven) layer->Build(entries_, tick_seconds);
  }
  for (std::uint32_t part = 0; part < parts_.size(); ++part) SetEnvelope(part, 0, 0);
}

void ColliderIndex::MovePart(std::uint32_t part, const geometry::MovingPose& motion, double time) {
  const geometry::MovingPose from_start = time == 0 ? motion : motion.From(-time);
  ForEachImage(parts_[part], [&](std::uint32_t index) {
    entries_[index].motion = from_start.Shifted(entries_[index].shift);
    ++entries_[index].revision;
  });
}

void ColliderIndex::SetEnvelope(std::uint32_t part, double speed, double time) {
  ForEachImage(parts_[part], [&](std::uint32_t index) {
    const Entry& entry = entries_[index];
    envelopes_[index] = Envelope(entry.collider, entry.motion.From(time), speed, tick_seconds_ - time);
  });
}

geometry::Bounds ColliderIndex::CoverOf(std::uint32_t index) const {
  const Entry& entry = entries_[index];
  if (!entry.is_present) return {};
  return entry.part == kNone ? entry.cover : envelopes_[index].Cover().value_or(Everywhere());
}

bool ColliderIndex::PartMayReach(std::uint32_t part, const Vec3& position, double reach) const {
  bool may = false;
  ForEachImage(parts_[part],
               [&](std::uint32_t index) { may = may || envelopes_[index].MayReach(position, reach); });
  return may;
}

std::uint32_t ColliderIndex::IndexOf(ColliderId id) const {
  const std::span firsts = std::span(entries_).first(collider_count_);
  const auto entry = std::ranges::lower_bound(firsts, id, {}, &Entry::id);
  CAROM_ASSERT(entry != firsts.end() && entry->id == id);
  return static_cast<std::uint32_t>(entry - firsts.begin());
}

std::uint32_t ColliderIndex::ImageNear(ColliderId id, const geometry::Sphere& sphere, double time) const {
  std::uint32_t nearest = IndexOf(id);
  if (!space_.is_periodic()) return nearest;
  const auto distance = [&](std::uint32_t index) {
    return FindTouchOfImage(index, sphere, time)
               ? 0
               : glm::length(entries_[index].motion.ArmAt(sphere.centre, time));
  };
  ForEachImage(nearest, [&](std::uint32_t index) {
    if (distance(index) < distance(nearest)) nearest = index;
  });
  return nearest;
}

std::size_t ColliderIndex::CountTooFastForImages() const {
  if (!space_.is_periodic()) return 0;
  return std::ranges::count_if(std::span(entries_).first(collider_count_), [&](const Entry& entry) {
    if (!entry.driven) return false;
    const geometry::MovingPose& motion = entry.motion;
    const double swing = std::min(motion.AngularFrequency() * tick_seconds_, 2.0);
    const Vec3 travel =
        glm::abs(motion.velocity) * tick_seconds_ + swing * glm::abs(entry.collider.oscillation.amplitude);
    return !Images(space_, *entry.collider.shape, motion.pose).KeepUpWith(travel);
  });
}

double ColliderIndex::TimeAmongImages(const geometry::Arc& arc) const {
  double seconds = geometry::kInfinity;
  if (!space_.is_periodic() || entries_.empty()) return seconds;
  for (int axis = 0; axis < 3; ++axis) {
    if (space_.period()[axis] == 0) continue;
    for (const double sign : {-1.0, 1.0}) {
      Vec3 outward{0};
      outward[axis] = sign;
      seconds =
          std::min(seconds, geometry::TimeToReach(arc, outward, kFurthestPeriods * space_.period()[axis]));
    }
  }
  return seconds;
}

double ColliderIndex::SurfaceSpeedNear(const Vec3& position, double reach, const QueryFilter& filter) const {
  double fastest = 0;
  DrivenNear(position, reach, [&](std::uint32_t index) {
    const Entry& entry = entries_[index];
    const geometry::MovingPose& motion = entry.motion;
    if (entry.part != kNone && !Passes(filter, entry))
      fastest = std::max(fastest, envelopes_[index].SpeedNear(position, reach));
    if (entry.part != kNone || !motion.IsMoving() || Passes(filter, entry)) return;
    const double top_speed = motion.TopSpeed(tick_seconds_);
    const double swing = 2 * (top_speed - glm::length(motion.velocity));
    const double speed = glm::length(motion.VelocityAt(position, 0)) + swing +
                         glm::length(motion.spin) * (reach + top_speed * tick_seconds_);
    // A plane has no bounds to rule it out.
    const geometry::Shape& shape = *entry.collider.shape;
    if (!shape.Extent() &&
        shape.Measure(0, {motion.pose.PointToLocal(position), reach}).gap > speed * tick_seconds_) {
      return;
    }
    fastest = std::max(fastest, speed);
  });
  return fastest;
}

[[gnu::flatten]] geometry::FirstHit ColliderIndex::Sweep(const geometry::MovingSphere& sphere,
                                                         const QueryFilter& filter, double duration) const {
  const double top_speed =
      LargestMagnitude(sphere.arc.velocity) + LargestMagnitude(sphere.arc.acceleration) * duration;
  geometry::FirstHit hit(duration, sphere.tolerance / (top_speed + kStillSpeed));
  hit.SetRidden(filter.ridden);
  const auto sweep = [&](std::uint32_t index) {
    const Entry& entry = entries_[index];
    hit.CountWork(1);
    if (Passes(filter, entry)) return;
    hit.SetOwner(index);
    entry.collider.shape->Sweep(ToLocal(sphere, entry.motion.pose), hit);
  };
  for (const std::uint32_t index : fixed_.always_tested) sweep(index);
  if (!fixed_.tree_items.empty()) {
    fixed_.tree.Sweep(
        sphere.arc, sphere.radius, hit.limit(),
        [&](std::uint32_t item, double /*from*/, double /*until*/) { sweep(fixed_.tree_items[item]); });
  }
  if (has_driven()) SweepDriven(sphere, filter, hit);
  return hit;
}

[[gnu::noinline]] void ColliderIndex::SweepDriven(const geometry::MovingSphere& sphere,
                                                  const QueryFilter& filter, geometry::FirstHit& hit) const {
  // Only the motion of this tick is known. A sweep that leaves out what moves holds for any time, and may go
  // further.
  const auto limit = [&] {
    return filter.fixed_only ? hit.limit() : std::min(hit.limit(), tick_seconds_ - filter.time);
  };
  DrivenNear(sphere.arc.position, sphere.radius + sphere.arc.Travel(limit()), [&](std::uint32_t index) {
    const Entry& entry = entries_[index];
    hit.CountWork(1);
    if (Passes(filter, entry)) return;
    hit.SetOwner(index);
    geometry::SweepMoving(*entry.collider.shape, entry.motion.From(filter.time), sphere, limit(), hit);
  });
}

bool ColliderIndex::WouldHit(std::uint32_t collider, const geometry::MovingSphere& sphere,
                             const QueryFilter& filter, double duration) const {
  if (Passes(filter, entries_[collider])) return false;
  geometry::FirstHit hit(duration, 0);
  const double reach = sphere.radius + sphere.arc.Travel(duration);
  ForEachImage(collider, [&](std::uint32_t index) {
    const Entry& entry = entries_[index];
    if (hit.found() || (entry.part != kNone && !envelopes_[index].MayReach(sphere.arc.position, reach)))
      return;
    geometry::SweepMoving(*entry.collider.shape, entry.motion.From(filter.time), sphere, duration, hit);
  });
  return hit.found();
}

std::uint64_t ColliderIndex::Gather(const geometry::Sphere& sphere, const QueryFilter& filter,
                                    std::vector<Contact>& contacts, double margin, PoseCache* poses) const {
  thread_local std::vector<Touch> touches;
  const geometry::Sphere larger{sphere.centre, sphere.radius + margin, sphere.tolerance};
  std::uint64_t work = 0;
  const auto gather = [&](std::uint32_t index) {
    const Entry& entry = entries_[index];
    ++work;
    if (Passes(filter, entry)) return;
    const auto gather_at = [&](const geometry::Pose& pose) {
      touches.clear();
      work += entry.collider.shape->Gather(ToLocal(larger, pose), touches);
      for (Touch touch : touches) {
        if (margin > 0) touch = entry.collider.shape->Measure(touch.piece, ToLocal(sphere, pose));
        TurnToWorld(touch, pose);
        contacts.push_back(MakeContact(index, touch, sphere.centre, filter));
      }
    };
    if (poses != nullptr && entry.driven)
      return gather_at(poses->At(index, entry.revision, entry.motion, filter.time));
    WithPose(entry, filter.time, gather_at);
  };
  contacts.clear();
  FixedNear(larger.centre, larger.radius + larger.tolerance, gather);
  if (has_driven()) DrivenNear(larger.centre, larger.radius + larger.tolerance, gather);
  Tidy(sphere, contacts);
  return work;
}

void ColliderIndex::GatherAmong(std::span<const Piece> pieces, const geometry::Sphere& sphere,
                                const QueryFilter& filter, std::vector<Contact>& contacts, double margin,
                                PoseCache& poses) const {
  contacts.clear();
  for (const auto& [collider, piece] : pieces) {
    const Entry& entry = entries_[collider];
    const geometry::Pose& pose =
        entry.driven ? poses.At(collider, entry.revision, entry.motion, filter.time) : entry.motion.pose;
    Touch touch = entry.collider.shape->Measure(piece, ToLocal(sphere, pose));
    if (touch.gap > margin + sphere.tolerance) continue;
    TurnToWorld(touch, pose);
    contacts.push_back(MakeContact(collider, touch, sphere.centre, filter));
  }
  Tidy(sphere, contacts);
}

std::optional<Touch> ColliderIndex::FindTouch(std::uint32_t collider, const geometry::Sphere& sphere,
                                              double time) const {
  std::optional<Touch> closest;
  ForEachImage(collider, [&](std::uint32_t index) {
    const std::optional<Touch> touch = FindTouchOfImage(index, sphere, time);
    if (touch && (!closest || touch->gap < closest->gap)) closest = touch;
  });
  return closest;
}

std::optional<Touch> ColliderIndex::FindTouchAlong(std::uint32_t collider, const Vec3& normal,
                                                   const geometry::Sphere& sphere, double margin,
                                                   double time) const {
  thread_local std::vector<Touch> touches;
  return WithPose(entries_[collider], time, [&](const geometry::Pose& pose) {
    touches.clear();
    entries_[collider].collider.shape->Gather(
        ToLocal(geometry::Sphere{sphere.centre, sphere.radius + margin, sphere.tolerance}, pose), touches);
    std::optional<Touch> closest;
    for (Touch& touch : touches) {
      TurnToWorld(touch, pose);
      if (glm::dot(touch.normal, normal) > kGoesOnCosine && (!closest || touch.gap < closest->gap))
        closest = touch;
    }
    if (closest) closest->gap += margin;
    return closest;
  });
}

std::optional<Touch> ColliderIndex::FindTouchOfImage(std::uint32_t collider, const geometry::Sphere& sphere,
                                                     double time) const {
  thread_local std::vector<Touch> touches;
  return WithPose(entries_[collider], time, [&](const geometry::Pose& pose) -> std::optional<Touch> {
    touches.clear();
    entries_[collider].collider.shape->Gather(ToLocal(sphere, pose), touches);
    if (touches.empty()) return std::nullopt;
    Touch& closest = *std::ranges::min_element(touches, {}, &Touch::gap);
    TurnToWorld(closest, pose);
    return closest;
  });
}

[[gnu::flatten]] Touch ColliderIndex::Measure(std::uint32_t collider, std::uint32_t piece,
                                              const geometry::Sphere& sphere, double time) const {
  return WithPose(entries_[collider], time, [&](const geometry::Pose& pose) {
    Touch touch = entries_[collider].collider.shape->Measure(piece, ToLocal(sphere, pose));
    TurnToWorld(touch, pose);
    return touch;
  });
}

double ColliderIndex::TimeOnFace(const Contact& contact, const geometry::MovingSphere& sphere, double time,
                                 double limit) const {
  const Entry& entry = entries_[contact.collider];
  geometry::MovingSphere seen = sphere;
  seen.arc = contact.moving ? geometry::SeenFrom(entry.motion.From(time), sphere.arc)
                            : entry.motion.pose.ToLocal(sphere.arc);
  return entry.collider.shape->TimeOnFace(contact.touch.piece, seen, limit);
}

}  // namespace carom::physics
