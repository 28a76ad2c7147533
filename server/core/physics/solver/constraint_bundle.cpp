// Highway compiles this file once for each instruction set, and picks one at run time.

#include "server/core/physics/solver/constraint_bundle.h"

#include <utility>

// A register whose size is not known until run time cannot be a member of a struct.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/core/physics/solver/constraint_bundle.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/solver/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace carom::physics::HWY_NAMESPACE {

using Wide = Lanes<hn::CappedTag<double, ConstraintBundle::kLanes>>;
using Single = Lanes<hn::CappedTag<double, 1>>;

// A least rate that no constraint can fall short of.
constexpr double kNoLeastRate = -1e100;

// The share of an overlap that one substep corrects. A ball's six contacts together would overshoot with
// more.
constexpr double kCorrectedShare = 0.2;
// This share of the last substep's correction is repeated. Without it, room spreads through a deep pile only
// by diffusion.
constexpr double kCorrectionMemory = 0.9;

// A constraint wakes this many substeps before its balls meet, in time to ask for shorter ones.
constexpr double kSubstepsAhead = 2.5;

constexpr std::size_t kTwo = 2 * sizeof(double);
static_assert(offsetof(SolverBody, rim_spin) == sizeof(Vec3) &&
              offsetof(SolverBody, inverse_mass) == 3 * kTwo &&
              offsetof(SolverBody, inverse_radius) == offsetof(SolverBody, inverse_mass) + sizeof(double) &&
              offsetof(SolverBody, earlier_velocity) == offsetof(SolverBody, position) + sizeof(Vec3) &&
              offsetof(SolverBody, clearance) == offsetof(SolverBody, shift) + sizeof(Vec3));

// Two vectors that are next to each other in a SolverBody.
template <class L>
HWY_INLINE std::array<typename L::Vector, 2> GatherVectors(const SolverBody* bodies, const BodyOffset* places,
                                                           std::size_t offset) {
  const auto [x, y] = L::Gather(bodies, places, offset);
  const auto [z, next_x] = L::Gather(bodies, places, offset + kTwo);
  const auto [next_y, next_z] = L::Gather(bodies, places, offset + 2 * kTwo);
  return {{{x, y, z}, {next_x, next_y, next_z}}};
}

// The bodies at one end of some lanes.
template <class L>
struct Side {
  using Real = typename L::Real;
  using Vector = typename L::Vector;

  HWY_INLINE Side(SolverBody* all, const BodyOffset* chosen)
      : Side(all, chosen, GatherVectors<L>(all, chosen, offsetof(SolverBody, velocity)),
             L::Gather(all, chosen, offsetof(SolverBody, inverse_mass))) {}
  // On ARM, GCC cannot compile the implicit constructor of a Vector, so none is made without a value.
  HWY_INLINE Side(SolverBody* all, const BodyOffset* chosen, const std::array<Vector, 2>& motion,
                  const typename L::Two& inverses)
      : bodies(all),
        places(chosen),
        velocity(motion[0]),
        rim_spin(motion[1]),
        inverse_mass(inverses.first),
        inverse_radius(inverses.second),
        rim_spin_gain(inverses.first * L::All(kRimSpinGain)) {}

  HWY_INLINE void Store() const {
    L::Scatter({velocity.x, velocity.y}, bodies, places, 0);
    L::Scatter({velocity.z, rim_spin.x}, bodies, places, kTwo);
    L::Scatter({rim_spin.y, rim_spin.z}, bodies, places, 2 * kTwo);
  }

  HWY_INLINE void Shift(const Vector& move) const {
    constexpr std::size_t kOffset = offsetof(SolverBody, shift);
    const auto [x, y] = L::Gather(bodies, places, kOffset);
    const auto [z, clearance] = L::Gather(bodies, places, kOffset + kTwo);
    L::Scatter({x + move.x, y + move.y}, bodies, places, kOffset);
    L::Scatter({z + move.z, clearance}, bodies, places, kOffset + kTwo);
  }

  SolverBody* bodies;
  const BodyOffset* places;
  Vector velocity;
  Vector rim_spin;
  Real inverse_mass;
  Real inverse_radius;
  Real rim_spin_gain;
};

template <class L>
HWY_INLINE void Push(Side<L>& a, Side<L>& b, const typename L::Vector& normal, typename L::Real along,
                     const typename L::Vector& across) {
  const auto impulse = normal * along + across;
  const auto twist = Cross(across, normal);
  a.velocity = a.velocity + impulse * a.inverse_mass;
  b.velocity = b.velocity - impulse * b.inverse_mass;
  a.rim_spin = a.rim_spin + twist * a.rim_spin_gain;
  b.rim_spin = b.rim_spin + twist * b.rim_spin_gain;
}

template <class L>
HWY_INLINE void Twist(Side<L>& a, Side<L>& b, const typename L::Vector& torque) {
  a.rim_spin = a.rim_spin + torque * (a.rim_spin_gain * a.inverse_radius);
  b.rim_spin = b.rim_spin - torque * (b.rim_spin_gain * b.inverse_radius);
}

template <class L>
HWY_INLINE auto IsNear(L lanes, const ConstraintBundle& bundle, const Substep& substep) {
  return lanes.Load(bundle.gap) - L::All(kPileGap) * lanes.Load(bundle.size) <=
         L::All(kSubstepsAhead * substep.seconds) * Larger(lanes.Load(bundle.closing), L::All(0));
}

// How much deeper than kRestingOverlap the two bodies overlap. Negative if they overlap less.
template <class L>
HWY_INLINE auto Excess(L lanes, const ConstraintBundle& bundle) {
  return L::All(-kRestingOverlap) * lanes.Load(bundle.size) - lanes.Load(bundle.gap);
}

// As Space::Wrap, along one axis. A ball that was absorbed stays out of the world.
HWY_INLINE Wide::Real Wrap(Wide::Real offset, const geometry::Space& space, int axis) {
  const auto periods = hn::Floor(offset * Wide::All(space.inverse_period()[axis]) + Wide::All(0.5));
  return offset - hn::IfThenElseZero(hn::Abs(offset) < Wide::All(4 * kMaxCoordinate),
                                     Wide::All(space.period()[axis]) * periods);
}

HWY_INLINE void Measure(Wide lanes, const BundleHeader& header, ConstraintBundle& bundle,
                        const SolverBody* bodies, const geometry::Space& space) {
  const auto a = GatherVectors<Wide>(bodies, &header.a[lanes.first], offsetof(SolverBody, position));
  const auto b = GatherVectors<Wide>(bodies, &header.b[lanes.first], offsetof(SolverBody, position));
  auto offset = a[0] - b[0];
  if (space.is_periodic())
    offset = {Wrap(offset.x, space, 0), Wrap(offset.y, space, 1), Wrap(offset.z, space, 2)};
  const auto distance = hn::Sqrt(Dot(offset, offset));
  const auto normal =
      Choose(distance > Wide::All(0), offset * (Wide::All(1) / distance), lanes.Load(bundle.normal));
  lanes.Store(normal, bundle.normal);
  lanes.Store(distance - lanes.Load(bundle.radii), bundle.gap);
  lanes.Store(Dot(b[1] - a[1], normal), bundle.closing);
}

// As Substep::LeastRebound.
template <class L>
HWY_INLINE auto LeastRebound(typename L::Real restitution, const Substep& substep) {
  return L::All(substep.hop_speed) +
         L::All(substep.lasting_speed) * Larger(L::All(1) - restitution, L::All(0));
}

// StaticConstraint::Bounce does the same for one contact with a collider. Returns a bit for each lane whose
// rebound propagates.
template <class L>
HWY_INLINE unsigned Bounce(L lanes, BundleHeader& header, ConstraintBundle& bundle, SolverBody* bodies,
                           const Substep& substep) {
  Side<L> a(bodies, &header.a[lanes.first]);
  Side<L> b(bodies, &header.b[lanes.first]);
  const auto zero = L::All(0);
  const auto normal = lanes.Load(bundle.normal);
  const auto relative = a.velocity - b.velocity;
  const auto closing = zero - Dot(relative, normal);
  const auto response = a.inverse_mass + b.inverse_mass;
  const auto restitution = lanes.Load(bundle.restitution);
  const auto propagates = restitution > L::All(kPropagatingRestitution);
  const auto meets = hn::And(response > zero, closing * L::All(substep.seconds) >= lanes.Load(bundle.gap));
  const auto bounces = hn::And(hn::And(meets, hn::Or(propagates, lanes.Load(bundle.load) == zero)),
                               restitution * closing > LeastRebound<L>(restitution, substep));

  const auto mass = hn::IfThenElseZero(bounces, L::All(1) / response);
  const auto impulse = (closing + Smaller(restitution * closing, L::All(kMaxSpeed))) * mass;
  const auto slip = relative + normal * closing + Cross(normal, a.rim_spin + b.rim_spin);
  Push(a, b, normal, impulse,
       Shortened(slip * (mass * L::All(-1 / (1 + kRimSpinGain))),
                 lanes.Load(bundle.friction_coefficient) * impulse));
  a.Store();
  b.Store();
  lanes.Store(lanes.Load(bundle.bounce) + impulse, bundle.bounce);
  header.bounced |= lanes.BitsOf(bounces);
  return lanes.BitsOf(hn::And(bounces, propagates));
}

// SubstepDemand, for each lane.
struct Demands {
  alignas(kCacheLine) ConstraintBundle::Column squared_substep_rates{};
  unsigned deep = 0;
  unsigned crushed = 0;
};

// Falls steeply from 1 at the depth `soft` to 0 at `hard`.
template <class L>
HWY_INLINE auto Softness(typename L::Real depth, double soft, double hard) {
  const auto left = Smaller(Larger((L::All(hard) - depth) * L::All(1 / (hard - soft)), L::All(0)), L::All(1));
  return left * left * (left * left);
}

// `load_speed` is what the load would do to the two in one substep.
template <class L>
HWY_INLINE void Demand(L lanes, BundleHeader& header, const ConstraintBundle& bundle,
                       typename L::Real load_speed, typename L::Real inverse_size, const Substep& substep,
                       Demands& demands) {
  const auto zero = L::All(0);
  const auto gap = lanes.Load(bundle.gap);
  const auto size = lanes.Load(bundle.size);
  const auto closing = Larger(lanes.Load(bundle.closing), zero);
  const auto depth = zero - gap * inverse_size;
  const auto step_limit = Larger(L::All(substep.step_limit) * Softness<L>(depth, kSoftOverlap, kHardOverlap),
                                 L::All(substep.hard_step_limit));
  const auto substep_rate =
      closing / Larger(L::All(kApproachShare) * (gap - closing * L::All(substep.seconds)), step_limit * size);
  const auto load_step_limit =
      hn::IfThenElse(depth > L::All(kSpawnedOverlap), L::All(kLoadStepLimit),
                     Larger(L::All(kLoadStepLimit) * Softness<L>(depth, kHeldOverlap, kHardLoadOverlap),
                            L::All(kHardLoadStepLimit)));
  const auto for_load = load_speed * inverse_size / (load_step_limit * L::All(substep.seconds));
  const auto granted = Smaller(for_load, L::All(substep.most_for_load));
  lanes.Store(Larger(Larger(substep_rate * substep_rate, granted), lanes.Load(demands.squared_substep_rates)),
              demands.squared_substep_rates);
  demands.deep |= lanes.BitsOf(
      hn::And(hn::And(depth > L::All(kSleepingOverlap), depth < L::All(kSpawnedOverlap)), load_speed > zero));
  const auto crushing = L::All(kCrushingShare / (substep.seconds * substep.seconds));
  header.crushed |= lanes.BitsOf(hn::Or(hn::And(depth > L::All(kCrushedOverlap), for_load > crushing),
                                        for_load > L::All(kCrushingLoad * substep.most_for_load)));
}

// StaticConstraint::Begin does the same for one contact with a collider.
template <class L>
HWY_INLINE void Begin(L lanes, BundleHeader& header, ConstraintBundle& bundle, SolverBody* bodies,
                      const Substep& substep, bool corrects, Demands& demands) {
  Side<L> a(bodies, &header.a[lanes.first]);
  Side<L> b(bodies, &header.b[lanes.first]);
  const auto zero = L::All(0);
  const auto response = a.inverse_mass + b.inverse_mass;
  const auto active = hn::And(IsNear(lanes, bundle, substep), response > zero);
  const auto mass = hn::IfThenElseZero(active, L::All(1) / response);
  const auto normal = lanes.Load(bundle.normal);
  const auto gap = lanes.Load(bundle.gap);
  const auto closing = lanes.Load(bundle.closing);
  const auto growth = L::All(substep.growth);
  const auto load = hn::IfThenElseZero(active, lanes.Load(bundle.load) * growth);
  const auto kept = hn::IfThenElseZero(load > zero, growth);
  lanes.Store(mass, bundle.mass);
  lanes.Store(load, bundle.load);

  const auto restitution = lanes.Load(bundle.restitution);
  const auto is_fresh = hn::And(active, load == zero);
  const auto is_brisk = restitution * hn::Abs(closing) > LeastRebound<L>(restitution, substep);
  const auto depth =
      hn::IfThenElseZero(hn::And(is_fresh, is_brisk),
                         L::All(kReboundDepth) * lanes.Load(bundle.size) * Smaller(restitution, L::All(1)));
  const auto room = Larger(gap + depth, zero);
  lanes.Store(hn::IfThenElse(active, room * L::All(-1 / substep.seconds), L::All(kNoLeastRate)),
              bundle.least_rate);
  const auto meets =
      hn::And(closing > L::All(substep.lasting_speed), closing * L::All(substep.seconds) >= room);
  header.active |= lanes.BitsOf(active);
  header.struck |= lanes.BitsOf(hn::And(is_fresh, meets));
  header.may_bounce |= lanes.BitsOf(hn::And(is_fresh, is_brisk)) != 0;
  Demand(lanes, header, bundle, load * response, (a.inverse_radius + b.inverse_radius) * L::All(0.25),
         substep, demands);

  auto friction = lanes.Load(bundle.friction) * kept;
  friction = friction - normal * Dot(friction, normal);
  lanes.Store(friction, bundle.friction);
  Push(a, b, normal, load, friction);
  if (header.resists) {
    const auto turning = a.rim_spin_gain * a.inverse_radius * a.inverse_radius +
                         b.rim_spin_gain * b.inverse_radius * b.inverse_radius;
    const auto torque = lanes.Load(bundle.torque) * kept;
    lanes.Store(hn::IfThenElseZero(active, L::All(1) / turning), bundle.inertia);
    lanes.Store(torque, bundle.torque);
    Twist(a, b, torque);
  }
  a.Store();
  b.Store();

  if (!corrects) return;
  const auto excess = Excess(lanes, bundle);
  const auto is_shallow = gap > L::All(-kSpawnedOverlap) * lanes.Load(bundle.size);
  const auto wanted =
      hn::IfThenElseZero(is_shallow, L::All(kCorrectionMemory) * lanes.Load(bundle.correction)) +
      L::All(kCorrectedShare) * excess;
  // A correction beyond the excess would jolt the pair when it ceased, and would throw two balls that bear no
  // load apart.
  const auto correction = hn::IfThenElseZero(active, Larger(Smaller(wanted, excess), zero));
  lanes.Store(correction, bundle.correction);
  header.is_correcting |= lanes.BitsOf(correction > zero) != 0;
  // The correction is shared by the roots of the masses. By the masses themselves, a heavy ball would never
  // be lifted off a light one.
  auto share = L::All(0.5);
  if (lanes.BitsOf(hn::Or(a.inverse_mass<b.inverse_mass, a.inverse_mass> b.inverse_mass)) != 0) {
    const auto weight = hn::Sqrt(a.inverse_mass);
    share = hn::IfThenElse(response > zero, weight / (weight + hn::Sqrt(b.inverse_mass)), share);
  }
  a.Shift(normal * (correction * share));
  b.Shift(normal * (correction * (share - L::All(1))));
}

template <class L>
HWY_INLINE void Resist(L lanes, const BundleHeader& header, ConstraintBundle& bundle, Side<L>& a, Side<L>& b,
                       const typename L::Vector& normal, typename L::Real load) {
  const auto torque = lanes.Load(bundle.torque);
  const auto wanted =
      torque - (a.rim_spin * a.inverse_radius - b.rim_spin * b.inverse_radius) * lanes.Load(bundle.inertia);
  const auto spinning = Dot(wanted, normal);
  const auto most = load * lanes.Load(bundle.spinning_lever);
  auto total = normal * Smaller(Larger(spinning, L::All(0) - most), most);
  if (header.resists_rolling)
    total = total + Shortened(wanted - normal * spinning, load * lanes.Load(bundle.rolling_lever));
  Twist(a, b, total - torque);
  lanes.Store(total, bundle.torque);
}

template <class L>
HWY_INLINE void Solve(L lanes, const BundleHeader& header, ConstraintBundle& bundle, SolverBody* bodies) {
  Side<L> a(bodies, &header.a[lanes.first]);
  Side<L> b(bodies, &header.b[lanes.first]);
  const auto normal = lanes.Load(bundle.normal);
  const auto mass = lanes.Load(bundle.mass);
  const auto relative = a.velocity - b.velocity;
  const auto rate = Dot(relative, normal);
  const auto old_load = lanes.Load(bundle.load);
  const auto load = Larger(old_load + (lanes.Load(bundle.least_rate) - rate) * mass, L::All(0));

  const auto slip = relative - normal * rate + Cross(normal, a.rim_spin + b.rim_spin);
  const auto old_friction = lanes.Load(bundle.friction);
  const auto friction = Shortened(old_friction - slip * (mass * L::All(1 / (1 + kRimSpinGain))),
                                  lanes.Load(bundle.friction_coefficient) * load);
  lanes.Store(load, bundle.load);
  lanes.Store(friction, bundle.friction);
  Push(a, b, normal, load - old_load, friction - old_friction);
  if (header.resists) Resist(lanes, header, bundle, a, b, normal, load);
  a.Store();
  b.Store();
}

// The hardware prefetcher follows the columns, but not the headers.
constexpr std::size_t kHeadersAhead = 6;

HWY_INLINE void FetchBodies(const BundleHeader& header, const SolverBody* bodies, std::size_t offset) {
  const char* first = reinterpret_cast<const char*>(bodies) + offset;
  HWY_UNROLL(8)
  for (unsigned lane = 0; lane < ConstraintBundle::kLanes; ++lane) {
    Fetch(first + header.a[lane].bytes());
    Fetch(first + header.b[lane].bytes());
  }
}

bool BounceBundles(std::span<BundleHeader> all, ConstraintBundle* bundles, SolverBody* bodies,
                   const Substep& substep, bool is_first_round) {
  unsigned propagating = 0;
  for (BundleHeader& header : all) {
    ConstraintBundle& bundle = *bundles++;
    if (!header.may_bounce && (is_first_round || header.active == 0)) continue;
    for (Wide lanes; lanes.first < ConstraintBundle::kLanes; lanes.first += Wide::kCount)
      Measure(lanes, header, bundle, bodies, substep.space);
    if (header.shares_bodies) {
      for (Single lane; lane.first < ConstraintBundle::kLanes; ++lane.first)
        propagating |= Bounce(lane, header, bundle, bodies, substep);
    } else {
      for (Wide lanes; lanes.first < ConstraintBundle::kLanes; lanes.first += Wide::kCount)
        propagating |= Bounce(lanes, header, bundle, bodies, substep);
    }
  }
  return propagating != 0;
}

SubstepDemand BeginBundles(std::span<BundleHeader> all, ConstraintBundle* bundles, SolverBody* bodies,
                           const Substep& substep) {
  Demands demands;
  bool corrects = false;
  for (BundleHeader& header : all) {
    ConstraintBundle& bundle = *bundles++;
    FetchAll((&header)[std::min<std::size_t>(&all.back() - &header, kHeadersAhead)]);
    if (&header != &all.back()) FetchBodies((&header)[1], bodies, offsetof(SolverBody, position));
    if (header.active != 0) FetchBodies(header, bodies, offsetof(SolverBody, velocity));
    // Whatever is skipped is skipped for the whole bundle, or the sign of a zero could depend on the width.
    unsigned near = 0;
    unsigned overlapping = std::exchange(header.is_correcting, false) ? 1 : 0;
    for (Wide lanes; lanes.first < ConstraintBundle::kLanes; lanes.first += Wide::kCount) {
      Measure(lanes, header, bundle, bodies, substep.space);
      near |= lanes.BitsOf(IsNear(lanes, bundle, substep));
      overlapping |= lanes.BitsOf(Excess(lanes, bundle) > Wide::All(0));
    }
    const bool is_idle = ((near & header.used) | header.active) == 0;
    header.active = header.struck = header.crushed = 0;
    header.may_bounce = false;
    if (is_idle) continue;
    corrects |= overlapping != 0;
    if (header.shares_bodies) {
      for (Single lane; lane.first < ConstraintBundle::kLanes; ++lane.first)
        Begin(lane, header, bundle, bodies, substep, overlapping != 0, demands);
    } else {
      for (Wide lanes; lanes.first < ConstraintBundle::kLanes; lanes.first += Wide::kCount)
        Begin(lanes, header, bundle, bodies, substep, overlapping != 0, demands);
    }
    demands.crushed |= header.crushed;
  }
  return {std::ranges::max(demands.squared_substep_rates), corrects, demands.deep != 0, demands.crushed != 0};
}

void SolveBundles(std::span<const BundleHeader> all, ConstraintBundle* bundles, SolverBody* bodies,
                  Order order) {
  const auto nth = [order](std::size_t turn, std::size_t count) {
    return order == Order::kForward ? turn : count - 1 - turn;
  };
  for (std::size_t turn = 0; turn < all.size(); ++turn) {
    const BundleHeader& header = all[nth(turn, all.size())];
    ConstraintBundle& bundle = bundles[nth(turn, all.size())];
    FetchAll(all[nth(std::min(turn + kHeadersAhead, all.size() - 1), all.size())]);
    if (const BundleHeader& next = all[nth(std::min(turn + 1, all.size() - 1), all.size())]; next.active != 0)
      FetchBodies(next, bodies, offsetof(SolverBody, velocity));
    if (header.active == 0) continue;
    if (header.shares_bodies) {
      for (unsigned lane = 0; lane < ConstraintBundle::kLanes; ++lane)
        Solve(Single{static_cast<unsigned>(nth(lane, ConstraintBundle::kLanes))}, header, bundle, bodies);
    } else {
      for (Wide lanes; lanes.first < ConstraintBundle::kLanes; lanes.first += Wide::kCount)
        Solve(lanes, header, bundle, bodies);
    }
  }
}

}  // namespace carom::physics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace carom::physics {

HWY_EXPORT(BounceBundles);
HWY_EXPORT(BeginBundles);
HWY_EXPORT(SolveBundles);

bool BounceConstraints(std::span<BundleHeader> headers, ConstraintBundle* bundles, SolverBody* bodies,
                       const Substep& substep, bool is_first_round) {
  return HWY_DYNAMIC_DISPATCH(BounceBundles)(headers, bundles, bodies, substep, is_first_round);
}

SubstepDemand BeginConstraints(std::span<BundleHeader> headers, ConstraintBundle* bundles, SolverBody* bodies,
                               const Substep& substep) {
  return HWY_DYNAMIC_DISPATCH(BeginBundles)(headers, bundles, bodies, substep);
}

void SolveConstraints(std::span<const BundleHeader> headers, ConstraintBundle* bundles, SolverBody* bodies,
                      Order order) {
  HWY_DYNAMIC_DISPATCH(SolveBundles)(headers, bundles, bodies, order);
}

}  // namespace carom::physics
#endif
