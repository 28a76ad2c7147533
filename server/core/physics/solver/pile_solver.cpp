#include "server/core/physics/solver/pile_solver.h"

#include "server/core/base/assert.h"
#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/execution/parallel.h"
#include "server/core/physics/solver/chain_pinch.h"

namespace carom::physics {
namespace {

constexpr std::size_t kBodiesPerRun = 512;
constexpr std::size_t kBodiesAhead = 8;

// The longest move out of other balls in a substep, as a share of the radius.
constexpr double kLongestShift = 0.125;

// The furthest that the impulses of a substep take a ball from its path, as a share of its diameter.
constexpr double kLongestDeflection = 0.03;

constexpr double kMostMaskedMassRatio = 100;
// What a body knows of the colliders goes this many radii from where it is.
constexpr double kKnownRadii = 4;

}  // namespace

template <class Work>
void PileSolver::ForEachBody(const Work& work) {
  InRuns(bodies_.size(), kBodiesPerRun, [&](std::size_t run, std::size_t first, std::size_t last) {
    RunState& own = runs_[run];
    for (std::size_t body = first; body < last; ++body) work(static_cast<std::uint32_t>(body), own);
  });
}

void PileSolver::BeginEmpty(double end) {
  end_ = end;
  bodies_.Clear();
  pairs_.clear();
  has_statics_.clear();
  escaping_.clear();
  run_count_ = 0;
  has_rider_ = false;
}

void PileSolver::Begin(BroadPhase& broad_phase, double start, double end) {
  BeginEmpty(end);
  bodies_.List(proxies_, broad_phase, start, pairs_);
  if (is_running()) Start(start);
}

void PileSolver::Start(double time) {
  const Flight& flight = proxies_.context.flight;
  now_ = time;
  has_uniform_pull_ = !flight.integrates_any() && !flight.has_drag();
  gravity_ = geometry::Across(flight.environment().gravity, flight.lock());
  control_.BeginWindow(bodies_);
  if (MemoryMeter* meter = MemoryMeter::current())
    meter->ExpectExtras(bodies_.size() * sizeof(ParticleExtras) + pairs_.size() * sizeof(WarmStartImpulse));
  control_.AskFor(graph_.List(pairs_, end_ - time));
  GrowLists();
  envelope_revisions_.resize(parts_.size());
  for (std::uint32_t part = 0; part < parts_.size(); ++part)
    envelope_revisions_[part] = parts_[part].envelope_revision;
  seconds_ahead_ = std::min(control_.longest(), end_ - time);
  ForEachBody([&](std::uint32_t index, RunState& run) {
    if (index + kBodiesAhead < bodies_.listed()) Fetch(&ParticleOf(index + kBodiesAhead).body);
    FindStatics(index, run);
  });
  CollectRuns();
}

void PileSolver::GrowLists() {
  statics_.resize(std::max(statics_.size(), bodies_.size()));
  has_statics_.resize(bodies_.size());
  if (!has_uniform_pull_) pulled_.resize(bodies_.size());
  for (; run_count_ < RunCount(bodies_.size(), kBodiesPerRun); ++run_count_) {
    if (run_count_ == runs_.size()) runs_.push_back({{proxies_.context, control_.substep()}});
    runs_[run_count_].finder.BeginWindow(end_);
    runs_[run_count_].may_bounce = false;
  }
}

void PileSolver::Add(ProxyIndex proxy, const BoundingSphere& reach, double time) {
  CAROM_ASSERT(bodies_.BodyOf(proxy) == SolverBodies::kNone);
  CAROM_ASSERT(is_running() || proxies_[proxy].mode == ProxyMode::kPiled);
  const bool was_running = is_running();
  const std::uint32_t index = bodies_.Add(proxies_, proxy, reach, time);
  if (!was_running) return Start(time);
  GrowLists();
  if (bodies_[index].inverse_mass > 0) control_.NoteMass(bodies_[index].inverse_mass);
  RunState& run = runs_[index / kBodiesPerRun];
  FindStatics(index, run);
  Collect(run);
}

void PileSolver::AddConstraint(IndexPair pair_of_bodies) {
  graph_.Add(pair_of_bodies);
  const SolverBody& a = bodies_[pair_of_bodies.a];
  const SolverBody& b = bodies_[pair_of_bodies.b];
  control_.AskFor(SubstepRateOfNewConstraint(a, b, a.velocity - b.velocity, control_.substep()));
}

inline void PileSolver::LookAhead(std::uint32_t index, double speed, RunState& run) const {
  const SolverBody& body = bodies_[index];
  run.travel_rate = std::max(run.travel_rate, (speed + body.collider_speed) * body.inverse_radius);
  if (body.has_statics) {
    // A collider drives a row of balls together as a far heavier ball would.
    const double step_limit = control_.substep().step_limit * body.radius;
    for (const StaticConstraint& constraint : statics_[index].constraints) {
      const Contact& contact = constraint.contact;
      const double closing = -contact.Rate(body.velocity);
      run.substep_rate =
          std::max(run.substep_rate, closing / std::max(kApproachShare * contact.touch.gap, step_limit));
      run.may_bounce |= closing > control_.substep().hop_speed / 2;
      if (contact.moving) {
        const double swing = proxies_.context.colliders[contact.collider].motion.AngularFrequency();
        run.substep_rate = std::max(run.substep_rate, swing / (2 * kMaxPhaseStep));
      }
    }
  }
  if (body.reach_left < std::min(speed * seconds_ahead_, kTravelStepLimit * body.radius))
    run.escaping.push_back(index);
}

void PileSolver::FindStatics(std::uint32_t index, RunState& run) {
  SolverBody& body = bodies_[index];
  if (body.inverse_mass == 0) return;
  run.finder.Begin(statics_[index], body, ParticleOf(index), now_);
  has_statics_[index] = body.has_statics ? 1 : 0;
  LookAhead(index, glm::length(body.velocity), run);
}

void PileSolver::RefreshStatics(std::uint32_t index, double time, RunState& run) {
  SolverBody& body = bodies_[index];
  run.finder.Refresh(statics_[index], body, ParticleOf(index), time);
  has_statics_[index] = body.has_statics ? 1 : 0;
}

void PileSolver::WrapIfFarOut(std::uint32_t index, RunState& run) {
  SolverBody& body = bodies_[index];
  if (proxies_.space().PeriodsFromOrigin(body.position) <= kWrappedPeriods) return;
  const Vec3 excess = proxies_.space().Excess(body.position);
  body.position -= excess;
  ParticleOf(index).Wrap(excess);
  RefreshStatics(index, now_ + control_.substep().seconds, run);
}

void PileSolver::TakeParts() {
  if (parts_.size() == 0) return;
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    if (std::exchange(envelope_revisions_[part], parts_[part].envelope_revision) ==
        parts_[part].envelope_revision)
      continue;
    ForEachBody([&](std::uint32_t index, RunState& run) {
      const SolverBody& body = bodies_[index];
      if (body.inverse_mass == 0 ||
          !proxies_.context.colliders.PartMayReach(part, body.position, kKnownRadii * body.radius))
        return;
      RefreshStatics(index, now_, run);
      LookAhead(index, glm::length(body.velocity), run);
    });
    for (std::size_t run = 0; run < run_count_; ++run) Collect(runs_[run]);
  }
  part_constraints_.List(now_);
}

void PileSolver::Collect(RunState& run) {
  control_.AskFor(std::exchange(run.substep_rate, 0));
  control_.AskForTravel(std::exchange(run.travel_rate, 0));
  has_rider_ |= std::exchange(run.has_rider, false);
  escaping_.insert(escaping_.end(), run.escaping.begin(), run.escaping.end());
  run.escaping.clear();
}

void PileSolver::CollectRuns() {
  escaping_.clear();
  for (std::size_t index = 0; index < run_count_; ++index) Collect(runs_[index]);
}

// The few bodies that have static contacts keep them far apart in memory.
inline void PileSolver::PrefetchStatics(std::uint32_t index) const {
  // A neighbouring run is another thread's.
  const std::size_t last = std::min(bodies_.size(), (index / kBodiesPerRun + 1) * kBodiesPerRun);
  if (const std::size_t far = index + 3 * kBodiesAhead; far < last && has_statics_[far] != 0) {
    FetchAll(bodies_[far]);
    Fetch(&statics_[far].constraints);
  }
  if (const std::size_t near = index + kBodiesAhead; near < last && has_statics_[near] != 0) {
    FetchAll(statics_[near]);
    if (!statics_[near].constraints.empty()) FetchAll(statics_[near].constraints.front());
  }
}

// What the forces add to a body's velocity in this substep.
inline Vec3 PileSolver::VelocityFromForces(std::uint32_t index) const {
  return has_uniform_pull_ ? gravity_ * control_.substep().seconds : pulled_[index];
}

// Rebounds come before the loads, and apart from them, since a warm start would repeat a rebound that was
// part of a load.
void PileSolver::Bounce() {
  const auto runs =
      std::ranges::subrange(runs_.begin(), runs_.begin() + static_cast<std::ptrdiff_t>(run_count_));
  for (int round = 0; round < kMaxBounceRounds; ++round) {
    bool pairs_propagate = graph_.Bounce(round == 0);
    if (parts_.size() > 0) pairs_propagate |= part_constraints_.Bounce(now_);
    if (!pairs_propagate && std::ranges::none_of(runs, &RunState::may_bounce)) return;
    for (RunState& run : runs) run.may_bounce = false;
    ForEachBody([&](std::uint32_t index, RunState& run) {
      if (has_statics_[index] == 0) return;
      for (StaticConstraint& constraint : statics_[index].constraints)
        run.may_bounce |=
            !constraint.contact.is_part && constraint.Bounce(bodies_[index], control_.substep());
    });
    if (!pairs_propagate && std::ranges::none_of(runs, &RunState::may_bounce)) return;
  }
}

// Begins a body's substep: applies the forces, and warm starts its static constraints.
inline void PileSolver::ApplyForces(std::uint32_t index) {
  const Substep& substep = control_.substep();
  SolverBody& body = bodies_[index];
  PrefetchStatics(index);
  if (body.inverse_mass == 0) return;
  if (!has_uniform_pull_) {
    const State state{body.position, body.velocity, body.Spin()};
    const Flight& flight = proxies_.context.flight;
    const StoredBody& stored = ParticleOf(index).body;
    pulled_[index] = substep.seconds * flight.Acceleration(stored, state, substep.seconds);
    if (!flight.held().empty()) body.rim_spin += substep.seconds * body.radius * flight.SpinRate(stored);
  }
  const Vec3 pulled = VelocityFromForces(index);
  body.earlier_velocity = body.velocity;
  body.earlier_rim_spin = body.rim_spin;
  body.velocity += pulled;
  if (!body.has_statics) return;
  for (StaticConstraint& constraint : statics_[index].constraints) constraint.Begin(body, substep);
}

inline void PileSolver::SolveStatics(std::uint32_t index) {
  const Vec3& lock = proxies_.context.flight.lock();
  SolverBody& body = bodies_[index];
  PrefetchStatics(index);
  if (has_statics_[index] != 0) {
    for (StaticConstraint& constraint : statics_[index].constraints) {
      if (!constraint.contact.is_part) constraint.Solve(body);
    }
  }
  if (lock != Vec3{0} && body.inverse_mass > 0) body.velocity = geometry::Across(body.velocity, lock);
}

inline void PileSolver::AddToBalance(std::uint32_t index, RunState& run) {
  const SolverBody& body = bodies_[index];
  if (index + kBodiesAhead < bodies_.size()) FetchAll(bodies_[index + kBodiesAhead]);
  if (body.inverse_mass == 0) return;
  run.balance.Add(body, VelocityFromForces(index));
  if (!body.has_statics) return;
  for (const StaticConstraint& constraint : statics_[index].constraints)
    run.balance.work += constraint.Work(body.radius);
}

// Deals with the two things that more rounds would not cure: created energy, and pinches.
void PileSolver::GuardEnergyAndPinches(bool is_crushed, std::span<PartBody> parts) {
  EnergyBalance balance;
  for (const PartBody& part : parts) balance.Add(part.body, part.pulled);
  for (std::size_t index = 0; index < run_count_; ++index) balance += std::exchange(runs_[index].balance, {});
  const ColliderIndex& colliders = proxies_.context.colliders;
  const bool may_be_pinched = is_crushed && colliders.has_driven();
  // Among unlike masses, what heavy balls lose would hide what light ones elsewhere gain.
  const bool may_create = balance.CreatesEnergy() || control_.mass_ratio() > kMostMaskedMassRatio;
  if (!may_create && !may_be_pinched) return;

  LoadIslands islands(bodies_, graph_, statics_);
  if (!parts.empty()) part_constraints_.JoinIslands(islands);
  if (may_create)
    RemoveCreatedEnergy(
        islands, [&](std::uint32_t index) { return VelocityFromForces(index); }, parts);
  if (!may_be_pinched) return;
  for (const auto& [index, contact] : FindChainPinches(colliders, islands, now_))
    runs_[index / kBodiesPerRun].finder.Pinch(statics_[index], bodies_[index], ParticleOf(index), contact,
                                              now_);
}

// Ends a body's substep: moves it, and finds its static constraints for the next.
inline void PileSolver::Advance(std::uint32_t index, RunState& run) {
  const Flight& flight = proxies_.context.flight;
  const double seconds = control_.substep().seconds;
  SolverBody& body = bodies_[index];
  PrefetchStatics(index);
  if (body.inverse_mass == 0) {
    body.position += body.velocity * seconds;
    return;
  }
  // A ball that touches nothing flies its true parabola.
  const Vec3 pulled = VelocityFromForces(index);
  const bool is_free = body.velocity == body.earlier_velocity + pulled;
  // A ball that is slower than a moving surface could not get away from it.
  body.velocity = body.collider_speed > 0 && body.has_statics
                      ? geometry::Shortened(body.velocity, kMaxPushedSpeed)
                      : flight.Limit(body.velocity);
  body.rim_spin = geometry::Shortened(body.rim_spin, kMaxSpin * body.radius);
  const Vec3 shift = geometry::Across(std::exchange(body.shift, Vec3{0}), flight.lock());
  // No contact has seen the new velocity coming, so in this substep it may take the ball only a little way.
  const Vec3 change = body.velocity - body.earlier_velocity;
  const double longest_deflection = 2 * kLongestDeflection * body.radius;
  const Vec3 deflection = change * (is_free ? seconds / 2 : seconds);
  if (const double squared = geometry::SquaredLength(deflection);
      squared > longest_deflection * longest_deflection)
    run.substep_rate = std::max(run.substep_rate, std::sqrt(squared) / (longest_deflection * seconds));
  const Vec3 move = geometry::Shortened(body.earlier_velocity * seconds +
                                            geometry::Shortened(deflection, longest_deflection) +
                                            geometry::Shortened(shift, kLongestShift * body.radius),
                                        StaticContactFinder::kLongestMove * body.radius);
  double speed = glm::length(body.velocity);
  double length = glm::length(move);
  if (!run.finder.TryMovingFarFromColliders(body, move, length, speed)) {
    length = run.finder.Move(statics_[index], body, ParticleOf(index), move, now_);
    has_statics_[index] = body.has_statics ? 1 : 0;
    run.has_rider |= body.is_captured && body.velocity != Vec3{0};
    if (body.is_captured) return;
    speed = std::max(speed, glm::length(body.velocity));
  }
  if (proxies_.space().is_periodic()) WrapIfFarOut(index, run);
  body.reach_left -= length;
  LookAhead(index, speed, run);
}

void PileSolver::BeginSubstep() {
  CAROM_ASSERT(is_running() && now_ < end_);
  control_.Choose(end_ - now_);
  Bounce();
}

void PileSolver::FinishSubstep() {
  const double seconds = control_.substep().seconds;
  const double next = seconds == end_ - now_ ? end_ : std::min(now_ + seconds, end_);

  const bool has_parts = parts_.size() > 0;
  // Bodies may have been added since the rebounds.
  if (has_parts) part_constraints_.List(now_);
  ForEachBody([&](std::uint32_t index, RunState& /*run*/) { ApplyForces(index); });
  if (has_parts) part_constraints_.Begin();
  const SubstepDemand demand = graph_.BeginSubstep();
  graph_.Solve();
  if (has_parts) part_constraints_.Solve();
  ForEachBody([&](std::uint32_t index, RunState& /*run*/) { SolveStatics(index); });
  graph_.SolveAndReport(now_);
  if (has_parts) part_constraints_.Solve();
  const std::span<PartBody> part_bodies =
      has_parts ? part_constraints_.FinishSolving() : std::span<PartBody>();
  ForEachBody([&](std::uint32_t index, RunState& run) {
    SolveStatics(index);
    AddToBalance(index, run);
  });
  GuardEnergyAndPinches(demand.is_crushed, part_bodies);
  if (has_parts) part_constraints_.Move(now_);
  control_.AskFor(demand);
  seconds_ahead_ = std::min(control_.longest(), end_ - next);
  ForEachBody([&](std::uint32_t index, RunState& run) { Advance(index, run); });
  CollectRuns();
  now_ = next;
}

double PileSolver::Finish(Report& report) {
  const double rate = 1 / control_.SecondsOfLoads();
  ForEachBody([&](std::uint32_t index, RunState& /*run*/) {
    if (index + kBodiesAhead < bodies_.listed())
      Fetch(&bodies_.owners[index + kBodiesAhead].extras->warm_starts);
    if (bodies_.IsPadding(index)) return;
    std::vector<WarmStartImpulse>& warm_starts = bodies_.owners[index].extras->warm_starts;
    warm_starts.clear();
    PrefetchStatics(index);
    if (has_statics_[index] == 0) return;
    for (const StaticConstraint& constraint : statics_[index].constraints) {
      if (constraint.load > 0)
        warm_starts.push_back({{},
                               constraint.contact.touch.normal,
                               constraint.load * rate,
                               constraint.friction * rate,
                               constraint.torque * rate});
    }
  });
  for (std::size_t index = 0; index < run_count_; ++index) report.Append(runs_[index].finder.report());
  return graph_.Finish(report, rate);
}

}  // namespace carom::physics
