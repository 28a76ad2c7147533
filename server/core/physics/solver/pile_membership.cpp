#include "server/core/physics/solver/pile_membership.h"

#include <boost/pending/disjoint_sets.hpp>

#include "server/core/base/assert.h"
#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/events/sensing.h"
#include "server/core/physics/execution/parallel.h"
#include "server/core/physics/model/tolerances.h"
#include "server/core/physics/sweep/support_loads.h"

namespace carom::physics {
namespace {

constexpr std::size_t kMembershipRunSize = 1024;
constexpr std::size_t kArrivalsAhead = 8;

}  // namespace

bool PileMembership::WillMeet(ProxyPair pair, double seconds) const {
  const geometry::Arc a = proxies_[pair.a].At(start_);
  const geometry::Arc b = proxies_[pair.b].At(start_);
  return IsAboutToTouch({proxies_.space().Offset(a.position, b.position), a.velocity - b.velocity,
                         a.acceleration - b.acceleration},
                        proxies_[pair.a].radius, proxies_[pair.b].radius, seconds);
}

// Whether one of the two is free, and must join a pile now.
bool PileMembership::NeedsSolver(ProxyPair pair) const {
  const BallProxy& a = proxies_[pair.a];
  const BallProxy& b = proxies_[pair.b];
  if (a.mode != ProxyMode::kFree && b.mode != ProxyMode::kFree) return false;
  if (a.mode == ProxyMode::kInactive || b.mode == ProxyMode::kInactive) return false;
  if (a.mode == ProxyMode::kPiled || b.mode == ProxyMode::kPiled) {
    // A fast ball would shorten the substeps by joining.
    const BallProxy& free = a.mode == ProxyMode::kFree ? a : b;
    const double substep = solver_.control().longest();
    return (are_piles_large_ && free.At(start_).Travel(substep) < kTravelStepLimit * free.radius) ||
           WillMeet(pair, substep);
  }
  const double deep = a.radius + b.radius - kJoiningOverlap * ContactSize(a.radius, b.radius);
  return geometry::SquaredLength(proxies_.space().Offset(a.At(start_).position, b.At(start_).position)) <
             deep * deep ||
         proxies_.IsLasting(pair, start_);
}

// Whether one of the two is asleep, and the other will probably hit it. To wake it later costs a window.
bool PileMembership::WillWake(ProxyPair pair) const {
  const BallProxy& a = proxies_[pair.a];
  const BallProxy& b = proxies_[pair.b];
  if ((a.mode == ProxyMode::kAsleep) == (b.mode == ProxyMode::kAsleep)) return false;
  const BallProxy& other = a.mode == ProxyMode::kAsleep ? b : a;
  const bool moves = other.segment.arc.velocity != Vec3{0} || other.segment.arc.acceleration != Vec3{0};
  return other.mode != ProxyMode::kInactive && (moves || other.mode == ProxyMode::kPiled) &&
         WillMeet(pair, end_ - start_);
}

void PileMembership::AddTouching(double start, double end) {
  start_ = start;
  end_ = end;
  are_piles_large_ = broad_phase_.CountPiled() >= kLeastBallsToJoinEarly;
  const std::span<const ProxyPair> pairs = broad_phase_.approaching();
  ScratchVector<ScratchVector<ProxyIndex>> found(RunCount(pairs.size(), kMembershipRunSize));
  InRuns(pairs.size(), kMembershipRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    proxies_.ForEachOf(pairs.subspan(first, last - first), [&](ProxyPair pair) {
      if (NeedsSolver(pair)) {
        found[run].insert(found[run].end(), {pair.a, pair.b});
      } else if (WillWake(pair)) {
        found[run].push_back(proxies_[pair.a].mode == ProxyMode::kAsleep ? pair.a : pair.b);
      }
    });
  });
  ScratchVector<ProxyIndex> pending;
  for (const ScratchVector<ProxyIndex>& run : found) pending.insert(pending.end(), run.begin(), run.end());

  // Whatever lies against a ball that joins comes with it.
  ScratchVector<ProxyIndex> sleepers;
  while (!pending.empty()) {
    const ProxyIndex proxy = pending.back();
    pending.pop_back();
    if (proxies_[proxy].mode == ProxyMode::kAsleep) sleepers.push_back(proxy);
    if (proxies_[proxy].mode != ProxyMode::kFree) continue;
    const auto bring = [&](ProxyIndex other) {
      const ProxyMode mode = proxies_[other].mode;
      if ((mode == ProxyMode::kFree || mode == ProxyMode::kAsleep) &&
          WillMeet({proxy, other}, solver_.control().longest()))
        pending.push_back(other);
    };
    // The balls of a heap are all pending already, and beside a second heap each would search the whole of
    // that.
    if (!broad_phase_.HasTooMany(proxy)) neighbours_.ForEach(proxy, bring);
    proxies_.PileUp(proxy, integrator_, start_);
  }
  WakePilesOf(sleepers, start);
}

void PileMembership::WakePilesOf(std::span<const ProxyIndex> sleepers, double time) {
  if (sleepers.empty() && parts_.disturbed.empty()) return;
  std::vector<ParticleId> islands = std::exchange(parts_.disturbed, {});
  for (const ProxyIndex proxy : sleepers) islands.push_back(proxies_.Read(proxy).island());
  std::ranges::sort(islands);
  CAROM_ASSERT(islands.front() != ParticleId{});
  std::ranges::unique_copy(islands, std::back_inserter(woken_));
  for (ProxyIndex proxy = 0; proxy < proxies_.size(); ++proxy) {
    if (proxies_[proxy].mode != ProxyMode::kAsleep) continue;
    if (!std::ranges::binary_search(islands, proxies_.Read(proxy).island())) continue;
    const TickContext& context = proxies_.context;
    Particle& particle = proxies_.ParticleOf(proxy);
    const double slept = time - (particle.path.tick == context.tick ? particle.path.offset : 0);
    if (slept > 0) {
      FindSupportLoads(context.colliders, context.flight, particle, particle.path.arc, time)
          .AddTo(report_.impulses, context.colliders, slept);
    }
    Wake(particle, context.tick, time);
    proxies_.GiveToPile(proxy, ProxyMode::kPiled);
  }
  parts_.WakeWithIslands(time);
}

void PileMembership::Finish(double end) {
  end_ = end;
  if (solver_.is_running()) {
    const double overlap = solver_.Finish(report_);
    if (end == proxies_.context.tick_seconds())
      report_.counters.worst_overlap = std::max(report_.counters.worst_overlap, overlap);
    const SolverBodies& bodies = solver_.bodies();
    states_.assign(bodies.size(), {});
    ScratchVector<Report> reports(RunCount(bodies.size(), kMembershipRunSize));
    InRuns(bodies.size(), kMembershipRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
      const std::size_t fetched = std::min(last, bodies.listed());
      for (auto body = static_cast<std::uint32_t>(first); body < last; ++body) {
        if (body + kArrivalsAhead < fetched) {
          FetchAll(proxies_[ProxyOf(body + kArrivalsAhead)]);
          FetchAll(proxies_.progress[ProxyOf(body + kArrivalsAhead)]);
          Fetch(&bodies.owners[body + kArrivalsAhead].extras->still_at);
        }
        if (body + kArrivalsAhead / 2 < fetched) FetchAll(proxies_.Read(ProxyOf(body + kArrivalsAhead / 2)));
        if (!bodies.IsPadding(body)) Arrive(body, reports[run]);
      }
    });
    for (const Report& report : reports) report_.Append(report);
    Capture();
    ReleaseOrPutToSleep();
  } else {
    solver_.control().Forget();
  }

  for (const ProxyIndex index : std::exchange(proxies_.joining, {})) proxies_.PileUp(index, integrator_, end);
}

void PileMembership::Arrive(std::uint32_t body, Report& report) {
  const ProxyIndex index = ProxyOf(body);
  BallProxy& proxy = proxies_[index];
  if (proxy.mode != ProxyMode::kPiled) return;
  const TickContext& context = proxies_.context;
  Particle& particle = proxies_.ParticleOf(index);
  const SolverBody& solved = solver_.bodies()[body];
  const StaticContacts& statics = solver_.StaticsOf(body);
  const bool absorbed = solved.is_captured && statics.absorbed;
  const Vec3 position = absorbed ? statics.captured_at : solved.position;
  CAROM_ASSERT(geometry::IsFinite(position) && geometry::IsFinite(solved.velocity));
  const Vec3 from = particle.path.arc.position;
  const double since = particle.path.offset;
  particle.path = {{position, solved.velocity}, context.tick, end_, Motion::kPiled};
  particle.spin = geometry::Shortened(solved.Spin(), kMaxSpin);
  proxy.segment = {particle.path.arc, end_, geometry::kInfinity};
  proxies_.progress[index].spun = true;
  proxies_.progress[index].change = PathChange::kNewPath;

  ParticleExtras& extras = *particle.extras;
  const double seconds = std::max(end_ - since, 0.0);
  const double pull = glm::length(context.flight.Acceleration(particle.body, {.position = position}, 0));
  const double sleep_seconds = pull > 0 ? kSleepTime * std::sqrt(solved.radius / pull) : kSleepSeconds;
  const double travel = kSleepTravel * solved.radius;
  const bool is_spun = context.flight.SpinRate(particle.body) != Vec3{0} &&
                       glm::length(solved.rim_spin) * sleep_seconds > travel;
  const bool still = !is_spun && geometry::SquaredLength(position - extras.still_at) <= travel * travel;
  // A ball that has only crept out of its place stays ready to sleep: in a large pile, some ball has always
  // just done so.
  const bool has_crept = !is_spun && extras.still_seconds >= 2 * sleep_seconds &&
                         glm::length(solved.velocity) * sleep_seconds < travel;
  extras.still_seconds = still ? extras.still_seconds + seconds : (has_crept ? sleep_seconds : 0);
  if (!still) extras.still_at = position;

  const bool lost = geometry::LargestMagnitude(position) > kMaxCoordinate;
  if (lost) ++report.counters.lost;
  const auto passes_sensors = [&] {
    const geometry::Arc chord{from, seconds > 0 ? (position - from) / seconds : Vec3{0}};
    return Sense(context, particle, chord, since, seconds, report, proxies_.progress[index].work);
  };
  if (lost || absorbed || (context.colliders.has_sensors() && !passes_sensors()))
    return proxies_.Remove(index);
  if (solved.is_captured) return Release(index, context.colliders[statics.captor].id);

  const bool is_ready = extras.still_seconds >= sleep_seconds;
  const bool is_late = !is_ready && extras.still_seconds >= kCalmTime / kSleepTime * sleep_seconds &&
                       glm::length(solved.velocity) * sleep_seconds < travel;
  IslandState& state =
      states_[body] = {.is_piled = true,
                       .is_awake = !is_ready && !is_late,
                       .is_late = is_late,
                       .may_delay_sleep = extras.still_seconds < kCorrectionSleepFactor * sleep_seconds};
  if (!solved.has_statics) return;
  bool is_moved = false;
  bool is_borne = false;
  for (const StaticConstraint& constraint : statics.constraints) {
    const Contact& contact = constraint.contact;
    is_moved |= (contact.moving && !contact.is_part) || contact.belt_velocity != Vec3{0};
    is_borne |= constraint.load > 0;
    if (!contact.is_part) continue;
    // Only the solver can have a ball bear on a part.
    state.stays |= constraint.load > 0;
    state.is_awake |= parts_[context.colliders[contact.collider].part].state.still_seconds < sleep_seconds;
  }
  state.is_awake |= is_moved;
  // A ball that creeps about on the floor under a pile would keep waking it: let it fall asleep too.
  state.stays |= !is_moved && is_borne && glm::length(solved.velocity) * sleep_seconds < travel;
}

// Applies the rules that stick or absorb to the pairs that the solver has brought together.
void PileMembership::Capture() {
  solver_.graph().ForEachContact([&](const PairContact& contact) {
    if (contact.response == Response::kBounce || !contact.is_touching) return;
    const ProxyIndex a = ProxyOf(contact.a);
    const ProxyIndex b = ProxyOf(contact.b);
    if (proxies_[a].mode == ProxyMode::kInactive || proxies_[b].mode == ProxyMode::kInactive) return;
    if (contact.response == Response::kAbsorb) proxies_.Remove(proxies_.Absorbed(a, b));
    for (const auto& [piled, stuck] : {ProxyPair{a, b}, ProxyPair{b, a}}) {
      if (proxies_[piled].mode == ProxyMode::kPiled && proxies_[stuck].mode == ProxyMode::kStuck)
        Release(piled, proxies_.Read(stuck).segment.stuck_to);
    }
    for (const std::uint32_t body : {contact.a, contact.b}) {
      if (proxies_[ProxyOf(body)].mode != ProxyMode::kPiled) states_[body] = {};
    }
  });
}

void PileMembership::ReleaseOrPutToSleep() {
  const SolverBodies& bodies = solver_.bodies();
  boost::disjoint_sets_with_storage<> islands(bodies.size());
  solver_.graph().ForEachContact([&](const PairContact& contact) {
    IslandState& a = states_[contact.a];
    IslandState& b = states_[contact.b];
    a.stays |= contact.is_held;
    b.stays |= contact.is_held;
    a.is_deep |= contact.is_deep;
    b.is_deep |= contact.is_deep;
    if (!contact.is_close) return;
    if (a.is_piled && b.is_piled) return islands.union_set(contact.a, contact.b);
    // One of the two is not piled. If it has just been removed, or is stuck to something that moves, the pile
    // stays awake.
    const std::uint32_t other = a.is_piled ? contact.b : contact.a;
    if (proxies_[ProxyOf(other)].mode == ProxyMode::kInactive || bodies[other].velocity != Vec3{0})
      a.is_awake = b.is_awake = true;
  });
  // A part and all that lies against it sleep as one.
  std::vector<std::uint32_t> body_at_part(parts_.size(), SolverBodies::kNone);
  solver_.part_constraints().ForEachContact(
      [&](std::uint32_t body, const StaticConstraint& /*constraint*/, std::uint32_t part) {
        if (!states_[body].is_piled) return;
        if (body_at_part[part] != SolverBodies::kNone) islands.union_set(body, body_at_part[part]);
        body_at_part[part] = body;
        states_[body].is_awake |= !parts_[part].is_solved;
      });
  for (std::uint32_t body = 0; body < bodies.size(); ++body) {
    IslandState& island = states_[islands.find_set(body)];
    island.stays |= states_[body].stays;
    island.balls += states_[body].is_piled ? 1 : 0;
    island.late_balls += states_[body].is_late ? 1 : 0;
    island.is_awake |= states_[body].is_awake || (states_[body].is_deep && states_[body].may_delay_sleep);
  }

  for (std::uint32_t body = 0; body < bodies.size(); ++body) {
    if (!states_[body].is_piled) continue;
    const ProxyIndex index = ProxyOf(body);
    const std::size_t root = islands.find_set(body);
    CAROM_ASSERT(states_[root].is_piled && proxies_[index].mode == ProxyMode::kPiled);
    if (!states_[root].stays) {
      Release(index, {});
    } else if (!states_[root].is_awake &&
               states_[root].late_balls <= states_[root].balls / kBallsPerLateSleeper) {
      Particle& particle = proxies_.ParticleOf(index);
      particle.extras->island = bodies.owners[root].id;
      particle.path.arc.velocity = particle.spin = Vec3{0};
      particle.path.motion = Motion::kResting;
      particle.segment = {.duration = geometry::kInfinity};
      proxies_.Refresh(index, integrator_);
      proxies_[index].mode = ProxyMode::kAsleep;
    }
  }
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    if (!parts_[part].is_solved) continue;
    JointState state = parts_[part].state;
    if (body_at_part[part] != SolverBodies::kNone)
      state.island = proxies_.Read(ProxyOf(body_at_part[part])).island();
    parts_.Release(part, state, end_);
  }
}

// Hands the proxy back to its SweptIntegrator, on a segment of no length.
void PileMembership::Release(ProxyIndex proxy, ColliderId stuck_to) {
  Particle& particle = proxies_.ParticleOf(proxy);
  particle.path.motion = Motion::kIntegrated;
  particle.segment = {.stuck_to = stuck_to};
  particle.extras->warm_starts.clear();
  particle.extras->still_seconds = 0;
  proxies_[proxy].mode = ProxyMode::kFree;
  proxies_.Refresh(proxy, integrator_);
}

}  // namespace carom::physics
