#include "server/physics/crowd/pile_solver.h"

#include "server/physics/crowd/sphere_grid.h"
#include "server/physics/crowd/tuning.h"
#include "server/physics/parallel.h"
#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

constexpr std::uint32_t kNoGrain = ~std::uint32_t{0};

// A block's grains and links fit in a core's cache.
constexpr std::size_t kBlockSize = 1024;

constexpr int kRoundsPerSubstep = 2;

// The share of an overlap that one substep mends. A ball's six contacts together would overshoot with more.
constexpr double kMendedShare = 0.2;

}  // namespace

template <class Work>
void PileSolver::OnGrains(const Work& work) {
  InRuns(grains_.size(), kBlockSize, [&](std::size_t block, std::size_t first, std::size_t last) {
    FootingFinder finder(members_.context, block_reports_[block]);
    for (std::size_t grain = first; grain < last; ++grain) {
      if (grains_[grain].inverse_mass > 0) work(static_cast<std::uint32_t>(grain), finder);
    }
  });
}

template <class Work>
void PileSolver::OnLinks(const Work& work) {
  for (Phase& phase : phases_) {
    InParallel(phase.size(), [&](std::size_t index) {
      for (Link& link : phase[index].links) work(link, phase[index].report);
    });
  }
}

bool PileSolver::Begin(std::span<const MemberPair> pairs, double start, double end) {
  start_ = start;
  ListGrains(pairs);
  if (grains_.empty()) return false;
  ChooseSubstep(end - start);
  ListLinks(pairs);
  OnGrains([&](std::uint32_t grain, FootingFinder& finder) {
    finder.Begin(footings_[grain], grains_[grain], ParticleOf(grain), start, end - start, substep_);
    finder.Refresh(footings_[grain], grains_[grain], ParticleOf(grain), start, substep_);
  });
  return true;
}

void PileSolver::ListGrains(std::span<const MemberPair> pairs) {
  grains_.clear();
  members_of_.clear();
  if (!members_.may_pile) return;
  for (MemberIndex member = 0; member < members_.size(); ++member) {
    if (members_[member].role == Role::kPiled) members_of_.push_back(member);
  }
  if (members_of_.empty()) return;
  grain_of_.assign(members_.size(), kNoGrain);
  for (const auto& [a, b] : pairs) {
    for (const auto& [piled, stuck] : {MemberPair{a, b}, MemberPair{b, a}}) {
      if (members_[stuck].role != Role::kStuck || members_[piled].role != Role::kPiled) continue;
      if (std::exchange(grain_of_[stuck], 0) == kNoGrain) members_of_.push_back(stuck);
    }
  }

  geometry::Bounds bounds;
  for (const MemberIndex member : members_of_) bounds.Grow(members_[member].At(start_).position);
  const Vec3 size = bounds.high - bounds.low;
  const int axis = size.y >= size.x && size.y >= size.z ? 1 : (size.x >= size.z ? 0 : 2);
  std::vector<std::pair<double, MemberIndex>> order;
  order.reserve(members_of_.size());
  for (const MemberIndex member : members_of_)
    order.emplace_back(members_[member].At(start_).position[axis], member);
  std::ranges::sort(order);

  for (std::uint32_t grain = 0; grain < order.size(); ++grain) {
    const MemberIndex index = members_of_[grain] = order[grain].second;
    grain_of_[index] = grain;
    const Member& member = members_[index];
    const geometry::Arc now = member.At(start_);
    Particle& particle = members_.ParticleOf(index);
    std::ignore = particle.MakeTies();
    grains_.push_back(
        {.velocity = now.velocity,
         .spin = particle.spin,
         .inverse_mass = member.inverse_mass,
         .radius = member.radius,
         .inverse_inertia = member.inverse_mass / (kInertiaShare * member.radius * member.radius),
         .position = now.position,
         .earlier_velocity = now.velocity});
  }
  footings_.resize(grains_.size());
  block_reports_.assign(RunCount(grains_.size(), kBlockSize), {});
}

void PileSolver::ChooseSubstep(double seconds) {
  const Flight& flight = members_.context.flight;
  const double radius = Typical(grains_.size(), [&](std::size_t grain) { return grains_[grain].radius; });
  const double pull = Typical(grains_.size(), [&](std::size_t grain) {
    return glm::length(flight.Acceleration(ParticleOf(grain).body, {.position = grains_[grain].position}, 0));
  });
  const double per_tick = std::clamp(flight.tick_seconds() * std::sqrt(pull / radius) / kSubstepShare,
                                     kLeastSubstepsPerTick, kMostSubstepsPerTick);
  substeps_ = static_cast<int>(std::ceil(per_tick * seconds / flight.tick_seconds() - 1e-6));
  substeps_taken_ = 0;
  substep_ = seconds / substeps_;
  lasting_speed_ = std::max(pull * std::max(kSettlingSeconds, 2 * substep_),
                            kCollapseTravel * 2 * radius / flight.tick_seconds());
}

void PileSolver::ListLinks(std::span<const MemberPair> pairs) {
  const std::size_t blocks = block_reports_.size();
  const std::array<std::size_t, 4> sizes{blocks, blocks / 2, (blocks - 1) / 2, 1};
  for (std::size_t phase = 0; phase < phases_.size(); ++phase) {
    phases_[phase].resize(sizes[phase]);
    for (Batch& batch : phases_[phase]) {
      batch.links.clear();
      batch.report = {};
    }
  }
  std::vector<std::pair<std::uint32_t, std::uint32_t>> linked;
  for (const auto& [first, second] : pairs) {
    const auto [a, b] = std::minmax(grain_of_[first], grain_of_[second]);
    if (b != kNoGrain && grains_[a].inverse_mass + grains_[b].inverse_mass > 0) linked.emplace_back(a, b);
  }
  for (const auto& [a, b] : linked) {
    const std::size_t low = a / kBlockSize;
    const std::size_t apart = b / kBlockSize - low;
    Batch& batch =
        apart == 0 ? phases_[0][low] : (apart == 1 ? phases_[1 + low % 2][low / 2] : phases_[3][0]);
    batch.links.push_back({.a = a, .b = b});
  }
  OnLinks([&](Link& link, Report& /*report*/) { TakeUpBond(link); });
}

void PileSolver::TakeUpBond(Link& link) const {
  if (ParticleOf(link.a).id > ParticleOf(link.b).id) std::swap(link.a, link.b);
  link.response = members_.RuleBetween(members_of_[link.a], members_of_[link.b]).response;
  link.material = members_.MaterialBetween(members_of_[link.a], members_of_[link.b]);
  link.material.spinning_resistance =
      std::max(link.material.spinning_resistance, kLeastSpinningShare * link.material.friction);
  if (link.response != Response::kBounce) link.material.restitution = 0;
  const std::vector<Bond>& bonds = ParticleOf(link.a).ties->bonds;
  if (const auto bond = std::ranges::find(bonds, ParticleOf(link.b).id, &Bond::other); bond != bonds.end()) {
    link.load = bond->load * substep_;
    link.friction = bond->friction * substep_;
    link.torque = bond->torque * substep_;
  }
}

bool PileSolver::Substep() {
  const Flight& flight = members_.context.flight;
  const bool locked = flight.lock() != Vec3{0};
  OnGrains([&](std::uint32_t index, FootingFinder& /*finder*/) {
    Grain& grain = grains_[index];
    grain.earlier_velocity = grain.velocity;
    grain.velocity += substep_ * flight.Acceleration(ParticleOf(index).body,
                                                     {grain.position, grain.velocity, grain.spin}, substep_);
    footings_[index].deepest_overlap = 0;
    for (WallLink& wall : footings_[index].walls) wall.link.Begin(grain, wall.wall, substep_, lasting_speed_);
  });
  OnLinks([&](Link& link, Report& /*report*/) { BeginLink(link); });

  for (int round = 1; round <= kRoundsPerSubstep; ++round) {
    OnLinks([&](Link& link, Report& report) {
      if (!link.active) return;
      link.Solve(grains_[link.a], grains_[link.b]);
      if (round == kRoundsPerSubstep && link.struck) FinishLink(link, report);
    });
    OnGrains([&](std::uint32_t index, FootingFinder& finder) {
      Grain& grain = grains_[index];
      Footing& footing = footings_[index];
      for (WallLink& wall : footing.walls) wall.link.Solve(grain, wall.wall);
      if (locked) grain.velocity = geometry::Across(grain.velocity, flight.lock());
      if (round < kRoundsPerSubstep) return;
      finder.Finish(footing, grain, ParticleOf(index), Now());
      if (footing.captor) return;
      finder.Move(footing, grain, ParticleOf(index), Now(), substep_);
      finder.Refresh(footing, grain, ParticleOf(index), Now() + substep_, substep_);
    });
  }
  for (Grain& grain : grains_) {
    if (grain.inverse_mass == 0) grain.position += grain.velocity * substep_;
  }
  return ++substeps_taken_ < substeps_;
}

void PileSolver::BeginLink(Link& link) {
  Grain& a = grains_[link.a];
  Grain& b = grains_[link.b];
  const Vec3 offset = a.position - b.position;
  const double radii = a.radius + b.radius;
  const double distance = glm::length(offset);
  link.gap = distance - radii;
  const double closing = glm::dot(b.earlier_velocity - a.earlier_velocity, offset);
  link.active = (link.gap - kPileGap * radii) * distance <= 2 * substep_ * std::max(closing, 0.0) &&
                a.inverse_mass + b.inverse_mass > 0;
  if (!link.active) return link.Release();

  link.normal = distance > 0 ? offset * (1 / distance)
                             : NormalBetween(offset, ParticleOf(link.a).id, ParticleOf(link.b).id,
                                             members_.context.flight.lock());
  link.Begin(a, b, substep_, lasting_speed_);
  if (const double excess = -link.gap - kRestingOverlap * radii; excess > 0) {
    const Vec3 mended = link.normal * (kMendedShare * excess / (a.inverse_mass + b.inverse_mass));
    a.shift += mended * a.inverse_mass;
    b.shift -= mended * b.inverse_mass;
    if (!members_.context.scenery.has_driven()) return;
    for (const std::uint32_t grain : {link.a, link.b}) {
      footings_[grain].deepest_overlap = std::max(footings_[grain].deepest_overlap, excess);
    }
  }
}

void PileSolver::FinishLink(Link& link, Report& report) {
  if (link.load == 0) return;
  const Grain& a = grains_[link.a];
  report.AddCollision(members_.context, Now(), ParticleOf(link.a), ParticleOf(link.b),
                      a.position - a.radius * link.normal, link.normal, link.load);
  // A blow is no guess at the next substep's load.
  if (link.least_rate > 0) link.Release();
}

void PileSolver::Finish(Report& report) {
  const double rate = 1 / substep_;
  const auto bond_of = [&](ParticleId other, const Link& link) {
    return Bond{other, link.normal, link.load * rate, link.friction * rate, link.torque * rate};
  };
  for (std::uint32_t grain = 0; grain < grains_.size(); ++grain) ParticleOf(grain).ties->bonds.clear();
  OnGrains([&](std::uint32_t grain, FootingFinder& /*finder*/) {
    for (const WallLink& wall : footings_[grain].walls) {
      if (wall.link.load > 0) ParticleOf(grain).ties->bonds.push_back(bond_of({}, wall.link));
    }
  });
  OnLinks([&](Link& link, Report& /*report*/) {
    if (link.load > 0) ParticleOf(link.a).ties->bonds.push_back(bond_of(ParticleOf(link.b).id, link));
  });
  for (const Report& part : block_reports_) report.Append(part);
  for (const Phase& phase : phases_) {
    for (const Batch& batch : phase) report.Append(batch.report);
  }
}

}  // namespace carom::physics
