#include "server/core/physics/solver/constraint_graph.h"

#include <utility>

#include "server/core/base/assert.h"
#include "server/core/physics/crowd/sampling.h"
#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/execution/parallel.h"
#include "server/core/physics/model/tolerances.h"
#include "server/core/physics/sweep/friction.h"

namespace carom::physics {
namespace {

constexpr unsigned kLanes = ConstraintBundle::kLanes;
constexpr std::size_t kPairsAhead = 8;

// A block has at least kLeastBlock bodies, and enough that only kLongShare of the constraints span more than
// a block's length of the list.
constexpr std::size_t kLeastBlock = 512;
constexpr double kLongShare = 0.03;
// With a multiple of this many blocks, two threads have equal shares of both phases.
constexpr std::size_t kEvenBlocks = 4;
// A partition's constraints are coloured this many at a time. The pairs come row by row through the pile, so
// the bodies of so many stay in the cache from one colour to the next; with fewer, more lanes would go
// unused.
constexpr std::size_t kConstraintsColouredTogether = 1024;

// Constraints that will probably be idle have colours of their own, so that whole bundles can be skipped. A
// body with more constraints than there are colours has the rest in bundles whose lanes take turns.
constexpr int kColoursOfEachKind = 32;
constexpr std::uint8_t kNoColour = 2 * kColoursOfEachKind;

// A constraint that is added during a window looks for a free lane in so many of the last bundles.
constexpr std::size_t kOpenBundles = 8;

BundleHeader EmptyHeader(std::uint32_t padding) {
  BundleHeader empty;
  empty.a.fill(BodyOffset(padding));
  empty.b.fill(BodyOffset(padding));
  return empty;
}

// Whether no body is in two lanes, which would then overwrite each other's velocities.
bool AreLanesDisjoint(const BundleHeader& header) {
  boost::container::static_vector<std::uint32_t, std::size_t{2} * kLanes> bodies;
  ForEachLane(header.used, [&](unsigned lane) {
    bodies.push_back(header.a[lane].index());
    bodies.push_back(header.b[lane].index());
  });
  std::ranges::sort(bodies);
  return std::ranges::adjacent_find(bodies) == bodies.end();
}

// Lanes that are not used must not divide by zero.
constexpr ConstraintBundle kEmptyBundle{.size = {1, 1, 1, 1, 1, 1, 1, 1}};

}  // namespace

double SubstepRateOfNewConstraint(const SolverBody& a, const SolverBody& b, const Vec3& velocity,
                                  const Substep& substep) {
  const Vec3 offset = substep.space.Offset(a.position, b.position);
  const double approach = -glm::dot(velocity, offset);
  const double step_limit = substep.step_limit;
  // Most are far too slow to matter.
  if (approach * substep.seconds <= step_limit * a.radius * b.radius) return 0;
  const double distance = glm::length(offset);
  const double gap = distance - a.radius - b.radius;
  return approach / (distance * std::max(kApproachShare * gap, step_limit * ContactSize(a.radius, b.radius)));
}

template <class Work>
void ConstraintGraph::InPhases(const Work& work, Order order) {
  const bool is_forward = order == Order::kForward;
  if (!is_forward) work(partitions_[block_count_]);
  for (const std::size_t parity : {is_forward ? 0 : 1, is_forward ? 1 : 0})
    InParallel((block_count_ + 1 - parity) / 2,
               [&](std::size_t index) { work(partitions_[2 * index + parity]); });
  if (is_forward) work(partitions_[block_count_]);
}

double ConstraintGraph::List(std::span<const IndexPair> pairs, double window_seconds) {
  Divide(pairs);
  colours_taken_.assign(bodies_.size(), 0);
  for (std::size_t index = 0; index <= block_count_; ++index)
    partitions_[index].padding = bodies_.AddPadding();
  InPhases([&](Partition& partition) {
    partition.headers.clear();
    partition.report = {};
    partition.first_substep_rate = 0;
    for (std::span<const IndexPair> rest = partition.pairs; !rest.empty();) {
      const std::span some = rest.first(std::min(rest.size(), kConstraintsColouredTogether));
      Colour(some, window_seconds, partition);
      Bundle(some, partition);
      rest = rest.subspan(some.size());
    }
  });
  return std::ranges::max_element(partitions(), {}, &Partition::first_substep_rate)->first_substep_rate;
}

void ConstraintGraph::Add(IndexPair pair) {
  Partition& partition = partitions_[block_count_];
  const auto has_room = [&](const BundleHeader& header) {
    const auto is_either = [&](BodyOffset place) {
      return place.index() == pair.a || place.index() == pair.b;
    };
    return std::countr_one(header.used) < static_cast<int>(kLanes) &&
           std::ranges::none_of(header.a, is_either) && std::ranges::none_of(header.b, is_either);
  };
  std::size_t index = partition.headers.size() - std::min(partition.headers.size(), kOpenBundles);
  while (index < partition.headers.size() && !has_room(partition.headers[index])) ++index;
  if (index == partition.headers.size()) {
    partition.headers.push_back(EmptyHeader(partition.padding));
    partition.bundles.resize(std::max(partition.bundles.size(), partition.headers.size()));
    partition.bundles[index] = kEmptyBundle;
  }
  BundleHeader& header = partition.headers[index];
  const auto lane = static_cast<unsigned>(std::countr_one(header.used));
  const IndexPair ordered = OlderFirst(pair);
  header.a[lane] = BodyOffset(ordered.a);
  header.b[lane] = BodyOffset(ordered.b);
  header.used |= 1U << lane;
  CAROM_ASSERT(header.shares_bodies || AreLanesDisjoint(header));
  header.may_bounce = true;
  partition.bundles[index].Scale(lane, 0);
  Fill(ordered, header, partition.bundles[index], lane);
}

void ConstraintGraph::Divide(std::span<const IndexPair> pairs) {
  CAROM_ASSERT(bodies_.size() > 0);
  CAROM_ASSERT(
      std::ranges::all_of(pairs, [&](IndexPair pair) { return pair.a < pair.b && pair.b < bodies_.size(); }));
  const auto lengths =
      Sample(pairs.size(), [&](std::size_t index) { return pairs[index].b - pairs[index].a; });
  const double thickness =
      lengths.empty() ? 0 : lengths[static_cast<std::size_t>((1 - kLongShare) * lengths.size())];
  block_count_ = std::max<std::size_t>(bodies_.size() / std::max<std::size_t>(thickness, kLeastBlock), 1);
  if (block_count_ > kEvenBlocks) block_count_ -= block_count_ % kEvenBlocks;
  const std::uint64_t blocks_per_body = (std::uint64_t{block_count_} << 32) / bodies_.size();
  partitions_.resize(std::max(partitions_.size(), block_count_ + 1));
  for (Partition& partition : partitions_) partition.pairs.clear();
  for (const IndexPair pair : pairs) {
    const std::size_t block = pair.a * blocks_per_body >> 32;
    partitions_[(pair.b * blocks_per_body >> 32) > block + 1 ? block_count_ : block].pairs.push_back(pair);
  }
}

void ConstraintGraph::Colour(std::span<const IndexPair> pairs, double window_seconds, Partition& partition) {
  ScratchVector<std::uint8_t>& colours = partition.colours;
  colours.resize(pairs.size());
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    // Bundle reads the owners and their warm starts next.
    if (index + 2 * kPairsAhead < pairs.size()) {
      for (const std::uint32_t body : {pairs[index + 2 * kPairsAhead].a, pairs[index + 2 * kPairsAhead].b}) {
        Fetch(&bodies_[body].position);
        Fetch(&bodies_.owners[body]);
      }
    }
    if (index + kPairsAhead < pairs.size()) Fetch(&WarmStartsOf(pairs[index + kPairsAhead]));
    for (const WarmStartImpulse& warm_start : WarmStartsOf(pairs[index])) Fetch(&warm_start);

    const auto [a, b] = pairs[index];
    const Vec3 offset = substep_.space.Offset(bodies_[a].position, bodies_[b].position);
    const Vec3 velocity = bodies_[a].earlier_velocity - bodies_[b].earlier_velocity;
    const Vec3 move = velocity * window_seconds;
    const double near = (1 + 1.25 * kPileGap) * (bodies_[a].radius + bodies_[b].radius);
    const bool is_near =
        geometry::SquaredLength(offset) + 2 * NegativePart(glm::dot(offset, move)) <= near * near;
    if (is_near)
      partition.first_substep_rate =
          std::max(partition.first_substep_rate,
                   SubstepRateOfNewConstraint(bodies_[a], bodies_[b], velocity, substep_));
    const std::uint64_t kind = std::uint64_t{~std::uint32_t{0}} << (is_near ? 0 : kColoursOfEachKind);
    const std::uint64_t free = kind & ~(colours_taken_[a] | colours_taken_[b]);
    colours[index] = static_cast<std::uint8_t>(std::countr_zero(free));
    colours_taken_[a] |= free & -free;
    colours_taken_[b] |= free & -free;
  }
  for (const auto& [a, b] : pairs) colours_taken_[a] = colours_taken_[b] = 0;
}

void ConstraintGraph::Bundle(std::span<const IndexPair> pairs, Partition& partition) {
  const std::size_t first_bundle = partition.headers.size();
  std::array<std::uint32_t, kNoColour + 1> places{};
  for (const std::uint8_t colour : partition.colours) ++places[colour];
  auto lanes = static_cast<std::uint32_t>(kLanes * first_bundle);
  for (std::uint32_t& place : places) lanes += kLanes * RunCount(std::exchange(place, lanes), kLanes);

  partition.headers.resize(lanes / kLanes, EmptyHeader(partition.padding));
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const std::uint32_t place = places[partition.colours[index]]++;
    BundleHeader& header = partition.headers[place / kLanes];
    const auto [a, b] = OlderFirst(pairs[index]);
    header.a[place % kLanes] = BodyOffset(a);
    header.b[place % kLanes] = BodyOffset(b);
    header.used |= 1U << (place % kLanes);
    header.shares_bodies = partition.colours[index] == kNoColour;
  }

  partition.bundles.resize(std::max(partition.bundles.size(), partition.headers.size()));
  for (std::size_t index = first_bundle; index < partition.headers.size(); ++index) {
    BundleHeader& header = partition.headers[index];
    CAROM_ASSERT(header.shares_bodies || AreLanesDisjoint(header));
    if (index + 1 < partition.bundles.size()) FetchAll(partition.bundles[index + 1]);
    ConstraintBundle& bundle = partition.bundles[index] = kEmptyBundle;
    ForEachLane(header.used, [&](unsigned lane) {
      Fill({header.a[lane].index(), header.b[lane].index()}, header, bundle, lane);
    });
  }
}

[[gnu::always_inline]] inline void ConstraintGraph::Fill(IndexPair pair, BundleHeader& header,
                                                         ConstraintBundle& bundle, unsigned lane) const {
  const SolverBodies::Owner& first = bodies_.owners[pair.a];
  const SolverBodies::Owner& second = bodies_.owners[pair.b];
  const SolverBody& a = bodies_[pair.a];
  const SolverBody& b = bodies_[pair.b];
  const PairRule& rule = proxies_.context.colliders.rules().Between(first.group, second.group);
  const Material material = MaterialOf(rule, *first.material, *second.material);
  const double spinning = std::max(material.spinning_resistance, kLeastSpinningShare * material.friction);
  const double size = ContactSize(a.radius, b.radius);
  const double lever = kResistanceLever * size / 4;
  header.response[lane] = rule.response;
  header.resists |= spinning > 0 || material.rolling_resistance > 0;
  header.resists_rolling |= material.rolling_resistance > 0;
  bundle.friction_coefficient[lane] = material.friction;
  bundle.spinning_lever[lane] = lever * spinning;
  bundle.rolling_lever[lane] = lever * material.rolling_resistance;
  bundle.restitution[lane] = rule.response == Response::kBounce ? material.restitution : 0;
  bundle.radii[lane] = a.radius + b.radius;
  bundle.size[lane] = size;
  const Vec3 offset = substep_.space.Offset(a.position, b.position);
  header.may_bounce |= bundle.restitution[lane] * glm::dot(b.earlier_velocity - a.earlier_velocity, offset) >
                       substep_.hop_speed * bundle.radii[lane];
  if (geometry::SquaredLength(offset) == 0)
    bundle.normal.Set(lane, proxies_.NormalBetween({first.proxy, second.proxy}, Vec3{0}));

  const std::vector<WarmStartImpulse>& warm_starts = first.extras->warm_starts;
  if (const auto warm_start = std::ranges::find(warm_starts, second.id, &WarmStartImpulse::other);
      warm_start != warm_starts.end()) {
    header.active |= 1U << lane;
    bundle.load[lane] = warm_start->load * substep_.seconds;
    bundle.friction.Set(lane, warm_start->friction * substep_.seconds);
    bundle.torque.Set(lane, warm_start->torque * substep_.seconds);
  }
}

bool ConstraintGraph::Bounce(bool is_first_round) {
  InPhases([&](Partition& partition) {
    partition.propagates = BounceConstraints(partition.headers, partition.bundles.data(), bodies_.list.data(),
                                             substep_, is_first_round);
  });
  return std::ranges::any_of(partitions(), &Partition::propagates);
}

SubstepDemand ConstraintGraph::BeginSubstep() {
  InPhases([&](Partition& partition) {
    partition.demand =
        BeginConstraints(partition.headers, partition.bundles.data(), bodies_.list.data(), substep_);
  });
  SubstepDemand demand;
  for (const Partition& partition : partitions()) demand.Merge(partition.demand);
  return demand;
}

void ConstraintGraph::Solve() {
  InPhases([&](Partition& partition) {
    SolveConstraints(partition.headers, partition.bundles.data(), bodies_.list.data(), Order::kForward);
  });
}

void ConstraintGraph::SolveAndReport(double time) {
  InPhases(
      [&](Partition& partition) {
        SolveConstraints(partition.headers, partition.bundles.data(), bodies_.list.data(), Order::kBackward);
        ReportImpacts(partition, time);
      },
      Order::kBackward);
}

void ConstraintGraph::ReportImpacts(Partition& partition, double time) {
  for (std::size_t index = 0; index < partition.headers.size(); ++index) {
    BundleHeader& header = partition.headers[index];
    ConstraintBundle& bundle = partition.bundles[index];
    ForEachLane(header.struck | std::exchange(header.bounced, 0), [&](unsigned lane) {
      const SolverBody& a = bodies_[header.a[lane].index()];
      const double response = a.inverse_mass + bodies_[header.b[lane].index()].inverse_mass;
      const double bounce = std::exchange(bundle.bounce[lane], 0);
      const double impulse = bounce + ((header.struck >> lane & 1) != 0 ? bundle.load[lane] : 0);
      const Vec3 normal = bundle.normal.At(lane);
      if (bounce > 0) partition.report.AddVirial(bundle.radii[lane] * normal, bounce * normal);
      if (impulse * response <= substep_.lasting_speed) return;
      partition.report.AddCollision(proxies_.context, time,
                                    proxies_.Read(bodies_.owners[header.a[lane].index()].proxy),
                                    proxies_.Read(bodies_.owners[header.b[lane].index()].proxy),
                                    a.position - a.radius * normal, normal, impulse);
    });
  }
}

double ConstraintGraph::Finish(Report& report, double rate) {
  InPhases([&](Partition& partition) { Finish(partition, rate); });
  for (const Partition& partition : partitions()) report.Append(partition.report);
  return std::ranges::max_element(partitions(), {}, &Partition::worst_overlap)->worst_overlap;
}

void ConstraintGraph::Finish(Partition& partition, double rate) {
  partition.contacts.clear();
  partition.worst_overlap = 0;
  for (std::size_t index = 0; index < partition.headers.size(); ++index) {
    const BundleHeader& header = partition.headers[index];
    const ConstraintBundle& bundle = partition.bundles[index];
    if (index + 1 < partition.headers.size() && partition.headers[index + 1].active != 0) {
      FetchAll(partition.bundles[index + 1]);
      ForEachLane(partition.headers[index + 1].active, [&](unsigned lane) {
        const std::vector<WarmStartImpulse>& warm_starts =
            bodies_.owners[partition.headers[index + 1].a[lane].index()].extras->warm_starts;
        Fetch(warm_starts.data() + warm_starts.size());
      });
    }
    ForEachLane(header.active, [&](unsigned lane) {
      double gap = bundle.gap[lane];
      double opening = -bundle.closing[lane];
      // The gap and the speed are from before the last substep. They are measured again only where that may
      // have changed them.
      if (gap < -kHeldOverlap * bundle.size[lane] || std::abs(opening) > substep_.hop_speed) {
        const SolverBody& a = bodies_[header.a[lane].index()];
        const SolverBody& b = bodies_[header.b[lane].index()];
        gap = substep_.space.Distance(a.position, b.position) - bundle.radii[lane];
        opening = glm::dot(a.velocity - b.velocity, bundle.normal.At(lane));
      }
      const double load = bundle.load[lane];
      const double size = bundle.size[lane];
      if (-gap > partition.worst_overlap * bundle.radii[lane])
        partition.worst_overlap = -gap / bundle.radii[lane];

      const bool is_held = load > kStillSpeed * bundle.mass[lane] || gap < -kHeldOverlap * size;
      const bool is_close =
          is_held || (gap <= kPileGap * size && std::abs(opening) <= substep_.lasting_speed);
      const bool is_touching = load > 0 || gap <= 0;
      if (!is_close && !is_touching) return;
      partition.contacts.push_back({header.a[lane].index(), header.b[lane].index(), header.response[lane],
                                    is_close, is_held, is_touching, gap < -kSleepingOverlap * size});
      if (load == 0) return;
      bodies_.owners[header.a[lane].index()].extras->warm_starts.push_back(
          {bodies_.owners[header.b[lane].index()].id, bundle.normal.At(lane), load * rate,
           bundle.friction.At(lane) * rate, bundle.torque.At(lane) * rate});
    });
  }
}

}  // namespace carom::physics
