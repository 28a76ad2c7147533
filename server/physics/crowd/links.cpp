#include "server/physics/crowd/links.h"

#include <bit>

#include "server/physics/crowd/tuning.h"
#include "server/physics/grip.h"
#include "server/physics/parallel.h"
#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

constexpr unsigned kLanes = LinkBundle::kLanes;

// A batch's grains and links fit in a core's cache, unless blocks must be larger to hold a layer of the pile.
constexpr int kLeastBlockShift = 10;
// No more than one link in this many goes beyond the next block.
constexpr std::size_t kLinksPerLongLink = 32;

// Links that will probably be idle have colours of their own, so that whole bundles can be skipped. A grain
// with more links than there are colours has the rest in bundles whose lanes take turns.
constexpr int kColoursOfEachKind = 32;
constexpr std::uint8_t kNoColour = 2 * kColoursOfEachKind;

// Calls visit(lane) for each bit.
template <class Visit>
void ForEachLane(unsigned lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

}  // namespace

template <class Work>
void Links::InPhases(const Work& work) {
  for (const std::size_t parity : {0, 1})
    InParallel((block_count_ + 1 - parity) / 2,
               [&](std::size_t index) { work(batches_[2 * index + parity]); });
  work(batches_[block_count_]);
}

void Links::List(std::span<const MemberPair> pairs, const Substep& substep, double window_seconds) {
  substep_ = substep;
  Divide(pairs);
  // Each batch has a grain that is nobody, for the lanes that it does not use.
  grains_.list.resize(grains_.size() + block_count_ + 1);
  colours_taken_.assign(grains_.size(), 0);
  InPhases([&](Batch& batch) {
    Colour(batch, window_seconds);
    Bundle(batch, static_cast<std::uint32_t>(grains_.size() + (&batch - batches_.data())));
  });
}

void Links::Divide(std::span<const MemberPair> pairs) {
  const auto is_long = [](MemberPair pair, int shift) { return (pair.b >> shift) - (pair.a >> shift) > 1; };
  int shift = kLeastBlockShift;
  while (kLinksPerLongLink *
             std::ranges::count_if(pairs, [&](MemberPair pair) { return is_long(pair, shift); }) >
         pairs.size()) {
    ++shift;
  }
  block_count_ = RunCount(grains_.size(), std::size_t{1} << shift);
  batches_.resize(std::max(batches_.size(), block_count_ + 1));
  for (Batch& batch : batches_) batch.pairs.clear();
  for (const MemberPair pair : pairs)
    batches_[is_long(pair, shift) ? block_count_ : pair.a >> shift].pairs.push_back(pair);
}

void Links::Colour(Batch& batch, double window_seconds) {
  batch.colours.resize(batch.pairs.size());
  for (std::size_t index = 0; index < batch.pairs.size(); ++index) {
    const auto [a, b] = batch.pairs[index];
    const Vec3 offset = grains_[a].position - grains_[b].position;
    const Vec3 move = (grains_[a].earlier_velocity - grains_[b].earlier_velocity) * window_seconds;
    const double near = (1 + 1.25 * kPileGap) * (grains_[a].radius + grains_[b].radius);
    const bool is_near =
        geometry::SquaredLength(offset) + 2 * NegativePart(glm::dot(offset, move)) <= near * near;
    const std::uint64_t kind = std::uint64_t{~std::uint32_t{0}} << (is_near ? 0 : kColoursOfEachKind);
    const std::uint64_t free = kind & ~(colours_taken_[a] | colours_taken_[b]);
    batch.colours[index] = static_cast<std::uint8_t>(std::countr_zero(free));
    colours_taken_[a] |= free & -free;
    colours_taken_[b] |= free & -free;
  }
  for (const auto& [a, b] : batch.pairs) colours_taken_[a] = colours_taken_[b] = 0;
}

void Links::Bundle(Batch& batch, std::uint32_t nobody) {
  std::array<std::uint32_t, kNoColour + 1> places{};
  for (const std::uint8_t colour : batch.colours) ++places[colour];
  std::uint32_t lanes = 0;
  for (std::uint32_t& place : places) lanes += kLanes * RunCount(std::exchange(place, lanes), kLanes);

  LinkEnds empty;
  empty.a.fill(nobody);
  empty.b.fill(nobody);
  batch.ends.assign(lanes / kLanes, empty);
  for (std::size_t index = 0; index < batch.pairs.size(); ++index) {
    const std::uint32_t place = places[batch.colours[index]]++;
    LinkEnds& ends = batch.ends[place / kLanes];
    const auto [a, b] = batch.pairs[index];
    // The older particle keeps the bond.
    const bool in_order = grains_.owners[a].id < grains_.owners[b].id;
    ends.a[place % kLanes] = in_order ? a : b;
    ends.b[place % kLanes] = in_order ? b : a;
    ends.used |= 1U << (place % kLanes);
    ends.shares_grains = batch.colours[index] == kNoColour;
  }

  batch.bundles.resize(std::max(batch.bundles.size(), batch.ends.size()));
  for (std::size_t index = 0; index < batch.ends.size(); ++index) {
    LinkEnds& ends = batch.ends[index];
    LinkBundle& links = batch.bundles[index] = {};
    ForEachLane(ends.used, [&](unsigned lane) { Fill({ends.a[lane], ends.b[lane]}, ends, links, lane); });
  }
  batch.report = {};
}

inline void Links::Fill(MemberPair pair, LinkEnds& ends, LinkBundle& links, unsigned lane) const {
  const Grains::Owner& first = grains_.owners[pair.a];
  const Grains::Owner& second = grains_.owners[pair.b];
  const Grain& a = grains_[pair.a];
  const Grain& b = grains_[pair.b];
  const PairRule& rule = members_.context.scenery.rules().Between(first.group, second.group);
  const Material material = MaterialOf(rule, *first.material, *second.material);
  const double spinning = std::max(material.spinning_resistance, kLeastSpinningShare * material.friction);
  const double lever = kResistanceLever * a.radius * b.radius / (a.radius + b.radius);
  ends.response[lane] = rule.response;
  ends.resists |= spinning > 0 || material.rolling_resistance > 0;
  ends.resists_rolling |= material.rolling_resistance > 0;
  links.grip[lane] = material.friction;
  links.spinning_lever[lane] = lever * spinning;
  links.rolling_lever[lane] = lever * material.rolling_resistance;
  links.restitution[lane] = rule.response == Response::kBounce ? material.restitution : 0;
  links.radii[lane] = a.radius + b.radius;
  if (geometry::SquaredLength(a.position - b.position) == 0)
    links.normal.Set(lane, members_.NormalBetween({first.member, second.member}, Vec3{0}));

  const std::vector<Bond>& bonds = first.ties->bonds;
  if (const auto bond = std::ranges::find(bonds, second.id, &Bond::other); bond != bonds.end()) {
    ends.active |= 1U << lane;
    links.load[lane] = bond->load * substep_.seconds;
    links.friction.Set(lane, bond->friction * substep_.seconds);
    links.torque.Set(lane, bond->torque * substep_.seconds);
  }
}

void Links::BeginSubstep() {
  InPhases(
      [&](Batch& batch) { BeginLinks(batch.ends, batch.bundles.data(), grains_.list.data(), substep_); });
}

void Links::Solve() {
  InPhases([&](Batch& batch) { SolveLinks(batch.ends, batch.bundles.data(), grains_.list.data()); });
}

void Links::SolveAndReport(double time) {
  InPhases([&](Batch& batch) {
    SolveLinks(batch.ends, batch.bundles.data(), grains_.list.data());
    ReportImpacts(batch, time);
  });
}

void Links::ReportImpacts(Batch& batch, double time) {
  for (std::size_t index = 0; index < batch.ends.size(); ++index) {
    const LinkEnds& ends = batch.ends[index];
    LinkBundle& links = batch.bundles[index];
    ForEachLane(ends.struck, [&](unsigned lane) {
      if (links.load[lane] == 0) return;
      const Grain& a = grains_[ends.a[lane]];
      const Vec3 normal = links.normal.At(lane);
      batch.report.AddCollision(members_.context, time, members_.Read(grains_.owners[ends.a[lane]].member),
                                members_.Read(grains_.owners[ends.b[lane]].member),
                                a.position - a.radius * normal, normal, links.load[lane]);
      // A blow is no guess at the next substep's load.
      if (links.least_rate[lane] > 0) links.Release(lane);
    });
  }
}

void Links::Finish(Report& report) {
  InPhases([&](Batch& batch) { Finish(batch); });
  for (const Batch& batch : batches()) report.Append(batch.report);
}

void Links::Finish(Batch& batch) {
  const double rate = 1 / substep_.seconds;
  batch.meetings.clear();
  for (std::size_t index = 0; index < batch.ends.size(); ++index) {
    const LinkEnds& ends = batch.ends[index];
    const LinkBundle& links = batch.bundles[index];
    ForEachLane(ends.active, [&](unsigned lane) {
      const double load = links.load[lane];
      const double gap = links.gap[lane];
      const bool is_close = gap <= kPileGap * links.radii[lane];
      if (!is_close && load == 0) return;
      const bool is_held = load > kStillSpeed * links.mass[lane] || gap < -kHeldOverlap * links.radii[lane];
      batch.meetings.push_back(
          {ends.a[lane], ends.b[lane], ends.response[lane], is_close, is_held, load > 0 || gap <= 0});
      if (load == 0) return;
      grains_.owners[ends.a[lane]].ties->bonds.push_back(
          {grains_.owners[ends.b[lane]].id, links.normal.At(lane), load * rate,
           links.friction.At(lane) * rate, links.torque.At(lane) * rate});
    });
  }
}

}  // namespace carom::physics
