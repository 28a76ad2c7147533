#include "server/core/physics/state/collider_watch.h"

#include <algorithm>
#include <numeric>

#include "server/core/physics/storage/find_equal.h"
#include "server/core/physics/sweep/swept_integrator.h"

namespace carom::physics {
namespace {

// With fewer slots, it is quicker to look at all.
constexpr Slot kLeastWatchedSlots = 256;

// Zones only grow, until they have cost this many looks at each particle. Then they start again.
constexpr std::uint64_t kLooksBeforeFit = 4;
// A zone has room for this many ticks of its collider's motion, and for as much again as it has come so far.
constexpr double kZoneTicks = 32;

constexpr Tick kLongestFlight = 256;
// As long as the low bits of a tick allow.
constexpr Tick kLongestRest = 0xffff;

bool IsEmpty(const geometry::Bounds& box) { return box.low.x > box.high.x; }

}  // namespace

std::span<const Slot> ColliderWatch::Begin(const ColliderIndex& colliders, const Flight& flight, Tick tick,
                                           Slot slot_count) {
  const bool is_known = std::exchange(next_tick_, kNever) == tick && !next_looks_.empty();
  bool looks_at_all = true;
  if (slot_count < kLeastWatchedSlots) {
    next_looks_.clear();
  } else {
    next_looks_.resize(slot_count, static_cast<std::uint16_t>(tick));
    // Those that were looked at in the last tick, and are again now, are mostly in a zone.
    if (is_known)
      looks_since_fit_ += std::ranges::count_if(looked_at_, [&](Slot slot) {
        return slot < slot_count && next_looks_[slot] == static_cast<std::uint16_t>(tick);
      });
    const bool must_fit = !is_known || looks_since_fit_ > kLooksBeforeFit * slot_count;
    if (must_fit) FitZones(colliders);
    looks_at_all = must_fit || !AreInZones(colliders);
    if (looks_at_all) GrowZones(colliders, flight.tick_seconds());
  }
  if (looks_at_all) {
    looked_at_.resize(slot_count);
    std::iota(looked_at_.begin(), looked_at_.end(), Slot{0});
  } else {
    FindEqual(next_looks_, 0, static_cast<std::uint16_t>(tick), looked_at_);
    if (looked_at_.capacity() > slot_count / 2 && looked_at_.size() < slot_count / 8)
      looked_at_.shrink_to_fit();
  }
  next_tick_ = tick + 1;
  return looked_at_;
}

void ColliderWatch::Rewind(Tick tick) {
  if (next_tick_ != tick + 1) return;
  next_tick_ = tick;
  for (const Slot slot : looked_at_) Note(slot);
}

bool ColliderWatch::AreInZones(const ColliderIndex& colliders) const {
  return std::ranges::all_of(zones_, [&](const Zone& zone) {
    geometry::Bounds grown = zone.box;
    grown.Grow(colliders.CoverOf(zone.collider));
    return grown.low == zone.box.low && grown.high == zone.box.high &&
           (zone.has_moved || !colliders[zone.collider].motion.IsMoving());
  });
}

void ColliderWatch::FitZones(const ColliderIndex& colliders) {
  looks_since_fit_ = 0;
  zones_.clear();
  for (const std::span<const std::uint32_t> indices : {colliders.driven(), colliders.sensors()}) {
    for (const std::uint32_t index : indices) zones_.push_back({index});
  }
}

void ColliderWatch::GrowZones(const ColliderIndex& colliders, double tick_seconds) {
  tree_items_.clear();
  for (std::uint32_t index = 0; index < zones_.size(); ++index) {
    Zone& zone = zones_[index];
    const geometry::MovingPose& motion = colliders[zone.collider].motion;
    zone.has_moved |= motion.IsMoving();
    if (const geometry::Bounds cover = colliders.CoverOf(zone.collider); !IsEmpty(cover)) {
      if (IsEmpty(zone.fitted)) zone.fitted = cover;
      const Vec3 margin =
          glm::max(glm::abs(cover.low - zone.fitted.low), glm::abs(cover.high - zone.fitted.high)) +
          glm::abs(motion.velocity) * (kZoneTicks * tick_seconds);
      zone.box.Grow({cover.low - margin, cover.high + margin});
    }
    if (!IsEmpty(zone.box)) tree_items_.push_back(index);
  }
  tree_ = geometry::Bvh(static_cast<std::uint32_t>(tree_items_.size()),
                        [&](std::uint32_t item) { return zones_[tree_items_[item]].box; });
}

void ColliderWatch::PutOff(Slot slot, const Particle& particle, const ColliderIndex& colliders,
                           const Flight& flight) {
  if (slot >= next_looks_.size()) return;
  const Tick ticks = std::max<Tick>(TicksClear(particle, colliders, flight), 1);
  next_looks_[slot] = static_cast<std::uint16_t>(next_tick_ - 1 + ticks);
}

// For how many ticks from this one the particle stays more than a tick's travel from every zone.
Tick ColliderWatch::TicksClear(const Particle& particle, const ColliderIndex& colliders,
                               const Flight& flight) const {
  // It moves with its collider, however far from that it is.
  if (particle.IsStuck() && colliders[colliders.IndexOf(particle.segment.stuck_to)].driven) return 0;
  const Tick tick = next_tick_ - 1;
  const double tick_seconds = flight.tick_seconds();
  const Tick until_due = NextDueTick(particle, tick_seconds, tick) - tick;
  if (until_due == 0) return 0;
  const bool is_still = IsStill(particle.path.motion);
  Tick ticks = std::min(until_due, (is_still ? kLongestRest : kLongestFlight) - 1) + 1;
  if (tree_items_.empty()) return ticks;

  const geometry::Arc arc = flight.ArcAt(particle.path, tick);
  const double speed = glm::length(arc.velocity);
  const double acceleration = glm::length(arc.acceleration);
  const auto stray = [&](double time) { return flight.StrayAfter(time, acceleration); };
  const auto seconds = [&] { return static_cast<double>(ticks) * tick_seconds; };
  while (ticks > 1 && stray(seconds()) > particle.body.radius + speed * tick_seconds) ticks /= 2;
  const double reach = particle.body.radius +
                       (speed + acceleration * (seconds() + tick_seconds)) * tick_seconds + stray(seconds()) +
                       4 * colliders.ToleranceAt(Vec3{8 * kMaxCoordinate});
  double limit = is_still ? 0 : seconds();
  tree_.Sweep(arc, reach, limit, [&](std::uint32_t item, double from, double /*until*/) {
    const Zone& zone = zones_[tree_items_[item]];
    if ((is_still && !zone.has_moved) || colliders.Passes({particle.body}, colliders[zone.collider])) return;
    limit = std::clamp(from, 0.0, limit);
    ticks = std::min(ticks, static_cast<Tick>(limit / tick_seconds));
  });
  return ticks;
}

}  // namespace carom::physics
