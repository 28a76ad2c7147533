// Highway compiles this file once for each instruction set, and picks one at run time.

#include "server/physics/crowd/link_bundle.h"

// A register whose size is not known until run time cannot be a member of a struct.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/physics/crowd/link_bundle.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "server/physics/crowd/lanes-inl.h"
#include "server/physics/crowd/tuning.h"

HWY_BEFORE_NAMESPACE();
namespace carom::physics::HWY_NAMESPACE {

using Wide = Lanes<hn::CappedTag<double, LinkBundle::kLanes>>;
using Single = Lanes<hn::CappedTag<double, 1>>;

// A least rate that no link can fall short of.
constexpr double kNoLeastRate = -1e100;

// The share of an overlap that one substep mends. A ball's six contacts together would overshoot with more.
constexpr double kMendedShare = 0.2;

constexpr std::size_t kTwo = 2 * sizeof(double);
static_assert(offsetof(Grain, roll) == sizeof(Vec3) && offsetof(Grain, inverse_mass) == 3 * kTwo &&
              offsetof(Grain, inverse_radius) == offsetof(Grain, inverse_mass) + sizeof(double) &&
              offsetof(Grain, earlier_velocity) == offsetof(Grain, position) + sizeof(Vec3) &&
              offsetof(Grain, deepest_overlap) == offsetof(Grain, shift) + sizeof(Vec3));

// Two vectors that are next to each other in a Grain.
template <class L>
HWY_INLINE std::array<typename L::Vector, 2> GatherVectors(const Grain* grains, const GrainPlace* places,
                                                           std::size_t offset) {
  const auto [x, y] = L::Gather(grains, places, offset);
  const auto [z, next_x] = L::Gather(grains, places, offset + kTwo);
  const auto [next_y, next_z] = L::Gather(grains, places, offset + 2 * kTwo);
  return {{{x, y, z}, {next_x, next_y, next_z}}};
}

// The grains at one end of some lanes.
template <class L>
struct Side {
  using Real = typename L::Real;
  using Vector = typename L::Vector;

  HWY_INLINE Side(Grain* all, const GrainPlace* chosen) : grains(all), places(chosen) {
    const auto motion = GatherVectors<L>(grains, places, offsetof(Grain, velocity));
    const auto inverses = L::Gather(grains, places, offsetof(Grain, inverse_mass));
    velocity = motion[0];
    roll = motion[1];
    inverse_mass = inverses.first;
    inverse_radius = inverses.second;
    roll_gain = inverse_mass * L::All(kRollGain);
  }

  HWY_INLINE void Store() const {
    L::Scatter({velocity.x, velocity.y}, grains, places, 0);
    L::Scatter({velocity.z, roll.x}, grains, places, kTwo);
    L::Scatter({roll.y, roll.z}, grains, places, 2 * kTwo);
  }

  HWY_INLINE void Shift(const Vector& move, Real overlap) const {
    constexpr std::size_t kOffset = offsetof(Grain, shift);
    const auto [x, y] = L::Gather(grains, places, kOffset);
    const auto [z, deepest] = L::Gather(grains, places, kOffset + kTwo);
    L::Scatter({x + move.x, y + move.y}, grains, places, kOffset);
    L::Scatter({z + move.z, Larger(deepest, overlap)}, grains, places, kOffset + kTwo);
  }

  Grain* grains;
  const GrainPlace* places;
  Vector velocity;
  Vector roll;
  Real inverse_mass;
  Real inverse_radius;
  Real roll_gain;
};

template <class L>
HWY_INLINE void Push(Side<L>& a, Side<L>& b, const typename L::Vector& normal, typename L::Real along,
                     const typename L::Vector& across) {
  const auto impulse = normal * along + across;
  const auto twist = Cross(across, normal);
  a.velocity = a.velocity + impulse * a.inverse_mass;
  b.velocity = b.velocity - impulse * b.inverse_mass;
  a.roll = a.roll + twist * a.roll_gain;
  b.roll = b.roll + twist * b.roll_gain;
}

template <class L>
HWY_INLINE void Twist(Side<L>& a, Side<L>& b, const typename L::Vector& torque) {
  a.roll = a.roll + torque * (a.roll_gain * a.inverse_radius);
  b.roll = b.roll - torque * (b.roll_gain * b.inverse_radius);
}

template <class L>
HWY_INLINE auto IsNear(L lanes, const LinkBundle& links, const Substep& substep) {
  return lanes.Load(links.gap) - L::All(kPileGap) * lanes.Load(links.radii) <=
         L::All(2 * substep.seconds) * Larger(lanes.Load(links.closing), L::All(0));
}

template <class L>
HWY_INLINE auto Excess(L lanes, const LinkBundle& links) {
  return Larger(L::All(-kRestingOverlap) * lanes.Load(links.radii) - lanes.Load(links.gap), L::All(0));
}

HWY_INLINE void Measure(Wide lanes, const LinkEnds& ends, LinkBundle& links, const Grain* grains) {
  const auto a = GatherVectors<Wide>(grains, &ends.a[lanes.first], offsetof(Grain, position));
  const auto b = GatherVectors<Wide>(grains, &ends.b[lanes.first], offsetof(Grain, position));
  const auto offset = a[0] - b[0];
  const auto distance = hn::Sqrt(Dot(offset, offset));
  const auto normal =
      Choose(distance > Wide::All(0), offset * (Wide::All(1) / distance), lanes.Load(links.normal));
  lanes.Store(normal, links.normal);
  lanes.Store(distance - lanes.Load(links.radii), links.gap);
  lanes.Store(Dot(b[1] - a[1], normal), links.closing);
}

template <class L>
HWY_INLINE void Begin(L lanes, LinkEnds& ends, LinkBundle& links, Grain* grains, const Substep& substep,
                      bool mends) {
  Side<L> a(grains, &ends.a[lanes.first]);
  Side<L> b(grains, &ends.b[lanes.first]);
  const auto zero = L::All(0);
  const auto response = a.inverse_mass + b.inverse_mass;
  const auto active = hn::And(IsNear(lanes, links, substep), response > zero);
  const auto mass = hn::IfThenElseZero(active, L::All(1) / response);
  const auto normal = lanes.Load(links.normal);
  const auto load = hn::IfThenElseZero(active, lanes.Load(links.load));
  const auto kept = hn::IfThenElseZero(load > zero, L::All(1));
  lanes.Store(mass, links.mass);
  lanes.Store(load, links.load);

  const auto gap = lanes.Load(links.gap);
  const auto closing = lanes.Load(links.closing);
  const auto lasting = L::All(substep.lasting_speed);
  const auto rebound = lanes.Load(links.restitution) * closing;
  const auto struck = hn::And(hn::And(active, load == zero),
                              hn::And(closing > lasting, closing * L::All(substep.seconds) >= gap));
  const auto least_rate = hn::IfThenElse(hn::And(struck, rebound >= lasting), rebound,
                                         Larger(gap, zero) * L::All(-1 / substep.seconds));
  lanes.Store(hn::IfThenElse(active, least_rate, L::All(kNoLeastRate)), links.least_rate);
  ends.active |= lanes.BitsOf(active);
  ends.struck |= lanes.BitsOf(struck);

  auto friction = lanes.Load(links.friction) * kept;
  friction = friction - normal * Dot(friction, normal);
  lanes.Store(friction, links.friction);
  Push(a, b, normal, load, friction);
  if (ends.resists) {
    const auto turning =
        a.roll_gain * a.inverse_radius * a.inverse_radius + b.roll_gain * b.inverse_radius * b.inverse_radius;
    const auto torque = lanes.Load(links.torque) * kept;
    lanes.Store(hn::IfThenElseZero(active, L::All(1) / turning), links.inertia);
    lanes.Store(torque, links.torque);
    Twist(a, b, torque);
  }
  a.Store();
  b.Store();

  if (!mends) return;
  const auto excess = Excess(lanes, links);
  const auto mended = L::All(kMendedShare) * excess * mass;
  a.Shift(normal * (mended * a.inverse_mass), excess);
  b.Shift(normal * (zero - mended * b.inverse_mass), excess);
}

template <class L>
HWY_INLINE void Resist(L lanes, const LinkEnds& ends, LinkBundle& links, Side<L>& a, Side<L>& b,
                       const typename L::Vector& normal, typename L::Real load) {
  const auto torque = lanes.Load(links.torque);
  const auto wanted =
      torque - (a.roll * a.inverse_radius - b.roll * b.inverse_radius) * lanes.Load(links.inertia);
  const auto spinning = Dot(wanted, normal);
  const auto most = load * lanes.Load(links.spinning_lever);
  auto total = normal * Smaller(Larger(spinning, L::All(0) - most), most);
  if (ends.resists_rolling)
    total = total + Shortened(wanted - normal * spinning, load * lanes.Load(links.rolling_lever));
  Twist(a, b, total - torque);
  lanes.Store(total, links.torque);
}

template <class L>
HWY_INLINE void Solve(L lanes, const LinkEnds& ends, LinkBundle& links, Grain* grains) {
  Side<L> a(grains, &ends.a[lanes.first]);
  Side<L> b(grains, &ends.b[lanes.first]);
  const auto normal = lanes.Load(links.normal);
  const auto mass = lanes.Load(links.mass);
  const auto relative = a.velocity - b.velocity;
  const auto rate = Dot(relative, normal);
  const auto old_load = lanes.Load(links.load);
  const auto load = Larger(old_load + (lanes.Load(links.least_rate) - rate) * mass, L::All(0));

  const auto slip = relative - normal * rate + Cross(normal, a.roll + b.roll);
  const auto old_friction = lanes.Load(links.friction);
  const auto friction =
      Shortened(old_friction - slip * (mass * L::All(1 / (1 + kRollGain))), lanes.Load(links.grip) * load);
  lanes.Store(load, links.load);
  lanes.Store(friction, links.friction);
  Push(a, b, normal, load - old_load, friction - old_friction);
  if (ends.resists) Resist(lanes, ends, links, a, b, normal, load);
  a.Store();
  b.Store();
}

// The processor sees the columns coming, but not these.
HWY_INLINE void FetchEnds(const LinkEnds& ends, const LinkEnds& last) {
  FetchAll((&ends)[std::min<std::ptrdiff_t>(&last - &ends, 6)]);
}

HWY_INLINE void FetchGrains(const LinkEnds& ends, const Grain* grains, std::size_t offset) {
  const char* first = reinterpret_cast<const char*>(grains) + offset;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < LinkBundle::kLanes; ++lane) {
    Fetch(first + ends.a[lane].bytes());
    Fetch(first + ends.b[lane].bytes());
  }
}

void BeginBundles(std::span<LinkEnds> all, LinkBundle* bundles, Grain* grains, const Substep& substep) {
  for (LinkEnds& ends : all) {
    LinkBundle& links = *bundles++;
    FetchEnds(ends, all.back());
    if (&ends != &all.back()) FetchGrains((&ends)[1], grains, offsetof(Grain, position));
    if (ends.active != 0) FetchGrains(ends, grains, offsetof(Grain, velocity));
    // Whatever is skipped is skipped for the whole bundle, or the sign of a zero could depend on the width.
    unsigned near = 0;
    unsigned overlapping = 0;
    for (Wide lanes; lanes.first < LinkBundle::kLanes; lanes.first += Wide::kCount) {
      Measure(lanes, ends, links, grains);
      near |= lanes.BitsOf(IsNear(lanes, links, substep));
      overlapping |= lanes.BitsOf(Excess(lanes, links) > Wide::All(0));
    }
    const bool is_idle = ((near & ends.used) | ends.active) == 0;
    ends.active = ends.struck = 0;
    if (is_idle) continue;
    if (ends.shares_grains) {
      for (Single lane; lane.first < LinkBundle::kLanes; ++lane.first)
        Begin(lane, ends, links, grains, substep, overlapping != 0);
    } else {
      for (Wide lanes; lanes.first < LinkBundle::kLanes; lanes.first += Wide::kCount)
        Begin(lanes, ends, links, grains, substep, overlapping != 0);
    }
  }
}

void SolveBundles(std::span<const LinkEnds> all, LinkBundle* bundles, Grain* grains) {
  for (const LinkEnds& ends : all) {
    LinkBundle& links = *bundles++;
    FetchEnds(ends, all.back());
    if (&ends != &all.back() && (&ends)[1].active != 0)
      FetchGrains((&ends)[1], grains, offsetof(Grain, velocity));
    if (ends.active == 0) continue;
    if (ends.shares_grains) {
      for (Single lane; lane.first < LinkBundle::kLanes; ++lane.first) Solve(lane, ends, links, grains);
    } else {
      for (Wide lanes; lanes.first < LinkBundle::kLanes; lanes.first += Wide::kCount)
        Solve(lanes, ends, links, grains);
    }
  }
}

}  // namespace carom::physics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace carom::physics {

HWY_EXPORT(BeginBundles);
HWY_EXPORT(SolveBundles);

void BeginLinks(std::span<LinkEnds> ends, LinkBundle* bundles, Grain* grains, const Substep& substep) {
  HWY_DYNAMIC_DISPATCH(BeginBundles)(ends, bundles, grains, substep);
}

void SolveLinks(std::span<const LinkEnds> ends, LinkBundle* bundles, Grain* grains) {
  HWY_DYNAMIC_DISPATCH(SolveBundles)(ends, bundles, grains);
}

}  // namespace carom::physics
#endif
