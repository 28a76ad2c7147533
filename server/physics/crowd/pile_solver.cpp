#include "server/physics/crowd/pile_solver.h"

#include "server/physics/crowd/tuning.h"
#include "server/physics/crowd/typical.h"
#include "server/physics/parallel.h"
#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 512;
constexpr std::size_t kPrefetchDistance = 8;

}  // namespace

template <class Work>
void PileSolver::OnGrains(const Work& work) {
  InRuns(grains_.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    FootingFinder finder(members_.context, reports_[run]);
    for (std::size_t grain = first; grain < last; ++grain) work(static_cast<std::uint32_t>(grain), finder);
  });
}

bool PileSolver::Begin(BroadPhase& broad_phase, double start, double end) {
  start_ = start;
  grains_.List(members_, broad_phase, start, pairs_);
  if (grains_.size() == 0) return false;
  footings_.resize(std::max(footings_.size(), grains_.size()));
  walled_.assign(grains_.size(), 0);
  reports_.assign(RunCount(grains_.size(), kRunSize), {});
  const Flight& flight = members_.context.flight;
  gravity_ = geometry::Across(flight.environment().gravity, flight.lock());
  ChooseSubstep(end - start);
  links_.List(pairs_, substep_, end - start);
  OnGrains([&](std::uint32_t index, FootingFinder& finder) {
    Grain& grain = grains_[index];
    if (index + kPrefetchDistance < grains_.size()) Fetch(&ParticleOf(index + kPrefetchDistance).body);
    if (grain.inverse_mass == 0) return;
    finder.Begin(footings_[index], grain, ParticleOf(index), start, end - start, substep_.seconds);
    walled_[index] = grain.has_walls ? 1 : 0;
    Pull(index);
  });
  return true;
}

double PileSolver::ShareOfSubsteps(double calm_speed) const {
  if (grains_.size() < kLeastCalmBalls) return 1;
  const auto speeds = Sample(grains_.size(), [&](std::size_t grain) {
    const bool has_settled = grains_.owners[grain].ties->still_seconds >= kCalmSeconds;
    return has_settled ? glm::length(grains_[grain].velocity) : geometry::kInfinity;
  });
  const double fast =
      speeds[static_cast<std::size_t>((1 - kRestlessShare) * static_cast<double>(speeds.size()))];
  return fast < calm_speed ? std::max(std::sqrt(fast / calm_speed), kLeastCalmShare) : 1;
}

void PileSolver::ChooseSubstep(double seconds) {
  const Flight& flight = members_.context.flight;
  const double radius = Typical(grains_.size(), [&](std::size_t grain) { return grains_[grain].radius; });
  const double pull = Typical(grains_.size(), [&](std::size_t grain) {
    return glm::length(flight.Acceleration(ParticleOf(grain).body, {.position = grains_[grain].position}, 0));
  });
  const double share = ShareOfSubsteps(kCalmSpeed * std::sqrt(radius * pull));
  const double per_tick = std::clamp(share * flight.tick_seconds() * std::sqrt(pull / radius) / kSubstepShare,
                                     kLeastSubstepsPerTick, kMostSubstepsPerTick);
  substeps_ = static_cast<int>(std::ceil(per_tick * seconds / flight.tick_seconds() - 1e-6));
  substeps_taken_ = 0;
  substep_.seconds = seconds / substeps_;
  substep_.lasting_speed = std::max(pull * std::max(kSettlingSeconds, 2 * substep_.seconds),
                                    kCollapseTravel * 2 * radius / flight.tick_seconds());
}

// The few grains that have walls keep them far apart in memory.
inline void PileSolver::PrefetchWalls(std::uint32_t index) const {
  // A neighbouring run is another thread's.
  const std::size_t last = std::min(grains_.size(), (index / kRunSize + 1) * kRunSize);
  if (const std::size_t far = index + 3 * kPrefetchDistance; far < last && walled_[far] != 0) {
    FetchAll(grains_[far]);
    Fetch(&footings_[far].walls);
  }
  if (const std::size_t near = index + kPrefetchDistance; near < last && walled_[near] != 0) {
    FetchAll(footings_[near]);
    FetchAll(*footings_[near].walls.data());
  }
}

// How a substep begins for a grain.
inline void PileSolver::Pull(std::uint32_t index) {
  const Flight& flight = members_.context.flight;
  Grain& grain = grains_[index];
  const Vec3 pull =
      flight.is_integrated() || flight.has_drag()
          ? flight.Acceleration(ParticleOf(index).body, {grain.position, grain.velocity, grain.Spin()},
                                substep_.seconds)
          : gravity_;
  grain.earlier_velocity = grain.velocity;
  grain.velocity += substep_.seconds * pull;
  grain.deepest_overlap = 0;
  if (!grain.has_walls) return;
  for (WallLink& wall : footings_[index].walls) wall.Begin(grain, substep_.seconds, substep_.lasting_speed);
}

inline void PileSolver::SolveWalls(std::uint32_t index) {
  const Vec3& lock = members_.context.flight.lock();
  Grain& grain = grains_[index];
  PrefetchWalls(index);
  if (walled_[index] != 0) {
    for (WallLink& wall : footings_[index].walls) wall.Solve(grain);
  }
  if (lock != Vec3{0} && grain.inverse_mass > 0) grain.velocity = geometry::Across(grain.velocity, lock);
}

// How a substep ends for a grain.
inline void PileSolver::Advance(std::uint32_t index, FootingFinder& finder) {
  Grain& grain = grains_[index];
  if (index + kPrefetchDistance < grains_.size()) FetchAll(grains_[index + kPrefetchDistance]);
  if (grain.inverse_mass == 0) {
    grain.position += grain.velocity * substep_.seconds;
    return;
  }
  SolveWalls(index);
  const Vec3 move = finder.WantedMove(grain, substep_.seconds);
  if (!finder.TryMovingInTheOpen(grain, move, substep_.seconds)) {
    finder.Move(footings_[index], grain, ParticleOf(index), move, Now(), substep_.seconds);
    walled_[index] = grain.has_walls ? 1 : 0;
  }
  if (!grain.is_captured && substeps_taken_ + 1 < substeps_) Pull(index);
}

bool PileSolver::TakeSubstep() {
  links_.BeginSubstep();
  links_.Solve();
  OnGrains([&](std::uint32_t index, FootingFinder& /*finder*/) { SolveWalls(index); });
  links_.SolveAndReport(Now());
  OnGrains([&](std::uint32_t index, FootingFinder& finder) { Advance(index, finder); });
  return ++substeps_taken_ < substeps_;
}

void PileSolver::Finish(Report& report) {
  const double rate = 1 / substep_.seconds;
  OnGrains([&](std::uint32_t index, FootingFinder& /*finder*/) {
    if (index + kPrefetchDistance < grains_.size())
      Fetch(&grains_.owners[index + kPrefetchDistance].ties->bonds);
    std::vector<Bond>& bonds = grains_.owners[index].ties->bonds;
    bonds.clear();
    PrefetchWalls(index);
    if (walled_[index] == 0) return;
    for (const WallLink& wall : footings_[index].walls) {
      if (wall.load > 0)
        bonds.push_back(
            {{}, wall.contact.touch.normal, wall.load * rate, wall.friction * rate, wall.torque * rate});
    }
  });
  for (const Report& part : reports_) report.Append(part);
  links_.Finish(report);
}

}  // namespace carom::physics
