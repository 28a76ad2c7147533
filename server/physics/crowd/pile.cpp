#include "server/physics/crowd/pile.h"

#include <boost/pending/disjoint_sets.hpp>

#include "server/physics/crowd/tuning.h"
#include "server/physics/parallel.h"
#include "server/physics/sensing.h"
#include "server/physics/tolerances.h"

namespace carom::physics {

bool Pile::Begin(const Neighbours& neighbours, double start, double end) {
  start_ = start;
  end_ = end;
  Recruit(neighbours);
  return solver_.Begin(neighbours.pairs(), start, end);
}

// Whether the two come within that share of their radii in this window, on their present paths.
bool Pile::WillMeet(MemberPair pair, double gap_share) const {
  const geometry::Arc a = members_[pair.a].At(start_);
  const geometry::Arc b = members_[pair.b].At(start_);
  const Vec3 offset = a.position - b.position;
  const Vec3 move = a.PositionAt(end_ - start_) - b.PositionAt(end_ - start_) - offset;
  const double share =
      move == Vec3{0} ? 0 : std::clamp(-glm::dot(offset, move) / geometry::SquaredLength(move), 0.0, 1.0);
  return glm::length(offset + share * move) <
         (1 + gap_share) * (members_[pair.a].radius + members_[pair.b].radius);
}

bool Pile::NeedsSolver(MemberPair pair) const {
  const Member& a = members_[pair.a];
  const Member& b = members_[pair.b];
  if (a.role == Role::kPiled || b.role == Role::kPiled)
    return a.role != b.role && WillMeet(pair, kPileGap / 2);
  if (a.role != Role::kFree && b.role != Role::kFree) return false;
  if (a.role == Role::kAsleep || b.role == Role::kAsleep) {
    const geometry::Arc& arc = (a.role == Role::kAsleep ? b : a).stretch.arc;
    if ((arc.velocity != Vec3{0} || arc.acceleration != Vec3{0}) && WillMeet(pair, 0)) return true;
  }
  const double deep = (1 - kRecruitedOverlap) * (a.radius + b.radius);
  return geometry::SquaredLength(a.At(start_).position - b.At(start_).position) < deep * deep ||
         members_.IsLasting(pair, start_);
}

void Pile::Recruit(const Neighbours& neighbours) {
  const std::span<const MemberPair> pairs = neighbours.approaching();
  constexpr std::size_t kRunSize = 4096;
  std::vector<std::vector<MemberPair>> found(RunCount(pairs.size(), kRunSize));
  InRuns(pairs.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    std::ranges::copy_if(pairs.subspan(first, last - first), std::back_inserter(found[run]),
                         [&](MemberPair pair) { return NeedsSolver(pair); });
  });
  std::vector<MemberIndex> recruits;
  std::vector<ParticleId> disturbed;
  for (const std::vector<MemberPair>& run : found) {
    for (const MemberPair& pair : run) {
      for (const MemberIndex member : {pair.a, pair.b}) {
        if (members_[member].role == Role::kFree) recruits.push_back(member);
        if (members_[member].role == Role::kAsleep) disturbed.push_back(members_.ParticleOf(member).island());
      }
    }
  }

  // Whatever lies against a recruit comes with it.
  while (!recruits.empty()) {
    const MemberIndex member = recruits.back();
    recruits.pop_back();
    if (members_[member].role != Role::kFree) continue;
    neighbours.ForEach(member, [&](MemberIndex other) {
      const Role role = members_[other].role;
      if ((role != Role::kFree && role != Role::kAsleep) || !WillMeet({member, other}, kPileGap / 2)) return;
      if (role == Role::kFree) recruits.push_back(other);
      if (role == Role::kAsleep) disturbed.push_back(members_.ParticleOf(other).island());
    });
    members_.Freeze(member, mover_, start_);
    members_[member].stretch.arc.velocity = members_.ParticleOf(member).path.arc.velocity;
  }
  if (disturbed.empty()) return;
  std::ranges::sort(disturbed);
  for (MemberIndex member = 0; member < members_.size(); ++member) {
    if (members_[member].role != Role::kAsleep) continue;
    if (!std::ranges::binary_search(disturbed, members_.ParticleOf(member).island())) continue;
    Wake(members_.ParticleOf(member), members_.context.tick);
    members_.GiveToPile(member, Role::kPiled);
  }
}

bool Pile::Substep() {
  if (solver_.Substep()) return true;
  solver_.Finish(report_);
  for (std::uint32_t grain = 0; grain < solver_.size(); ++grain) {
    Member& member = members_[solver_.MemberOf(grain)];
    if (member.role != Role::kPiled) continue;
    const Vec3 from = member.At(start_).position;
    member.stretch = {
        {from, (solver_.GrainAt(grain).position - from) / (end_ - start_)}, start_, geometry::kInfinity};
  }
  return false;
}

void Pile::Finish() {
  if (!members_.may_pile) return;
  if (solver_.size() > 0) {
    for (std::uint32_t grain = 0; grain < solver_.size(); ++grain) Arrive(grain);
    Capture();
    ReleaseOrPutToSleep();
  }
  for (MemberIndex index = 0; index < members_.size(); ++index) {
    Member& member = members_[index];
    if (member.role == Role::kJoining) members_.Freeze(index, mover_, end_);
    if (member.role != Role::kPiled) continue;
    const geometry::Arc& arc = members_.ParticleOf(index).path.arc;
    member.stretch = {{arc.position, arc.velocity}, end_, geometry::kInfinity};
  }
}

void Pile::Arrive(std::uint32_t grain) {
  const MemberIndex index = solver_.MemberOf(grain);
  const Member& member = members_[index];
  if (member.role != Role::kPiled) return;
  const TickContext& context = members_.context;
  Particle& particle = members_.ParticleOf(index);
  const Grain& solved = solver_.GrainAt(grain);
  particle.path = {{solved.position, solved.velocity}, context.tick, end_, Motion::kPiled};
  particle.spin = solved.spin;
  members_.progress[index].spun = true;
  members_.progress[index].outcome = Outcome::kNewPath;

  Ties& ties = *particle.ties;
  const bool still = glm::distance(solved.position, ties.still_at) <= kSleepTravel * solved.radius;
  ties.still_seconds = still ? ties.still_seconds + (end_ - start_) : 0;
  if (!still) ties.still_at = solved.position;

  const Footing& footing = solver_.FootingAt(grain);
  const bool lost = geometry::LargestMagnitude(solved.position) > kMaxCoordinate;
  if (lost) ++report_.counters.lost;
  if (lost || footing.absorbed ||
      (context.scenery.has_sensors() && !Sense(context, particle, member.stretch.arc, start_, end_ - start_,
                                               report_, members_.progress[index].work))) {
    members_.Remove(index);
  } else if (footing.captor) {
    Release(index, context.scenery[*footing.captor].id);
  }
}

// Applies the rules that stick or absorb to the pairs that the solver has brought together.
void Pile::Capture() {
  solver_.ForEachLink([&](const Link& link) {
    if (link.response == Response::kBounce || !link.active || (link.load == 0 && link.gap > 0)) return;
    const MemberIndex a = solver_.MemberOf(link.a);
    const MemberIndex b = solver_.MemberOf(link.b);
    if (members_[a].role == Role::kGone || members_[b].role == Role::kGone) return;
    if (link.response == Response::kAbsorb) return members_.Remove(members_.Absorbed(a, b));
    for (const auto& [piled, stuck] : {MemberPair{a, b}, MemberPair{b, a}}) {
      if (members_[piled].role == Role::kPiled && members_[stuck].role == Role::kStuck) {
        Release(piled, members_.ParticleOf(stuck).leg.stuck_to);
      }
    }
  });
}

void Pile::ReleaseOrPutToSleep() {
  const std::size_t count = solver_.size();
  const auto radii = [&](const Link& link) {
    return solver_.GrainAt(link.a).radius + solver_.GrainAt(link.b).radius;
  };
  const auto is_piled = [&](std::uint32_t grain) {
    return members_[solver_.MemberOf(grain)].role == Role::kPiled;
  };

  boost::disjoint_sets_with_storage<> islands(count);
  const auto is_close = [&](const Link& link) { return link.gap <= kPileGap * radii(link); };
  solver_.ForEachLink([&](const Link& link) {
    if (is_close(link) && is_piled(link.a) && is_piled(link.b)) islands.union_set(link.a, link.b);
  });

  // By island. One stays a pile while any two in it bear on each other or overlap.
  std::vector<bool> stays(count);
  std::vector<bool> awake(count);
  solver_.ForEachLink([&](const Link& link) {
    if (!link.active) return;
    const double response = solver_.GrainAt(link.a).inverse_mass + solver_.GrainAt(link.b).inverse_mass;
    const bool held = link.load * response > kStillSpeed || link.gap < -kHeldOverlap * radii(link);
    for (const auto& [own, other] : {std::pair{link.a, link.b}, {link.b, link.a}}) {
      if (held) stays[islands.find_set(own)] = true;
      if (is_piled(other) || !is_close(link)) continue;
      // The other has just gone, or is stuck to something that moves.
      if (members_[solver_.MemberOf(other)].role == Role::kGone || solver_.GrainAt(other).velocity != Vec3{0})
        awake[islands.find_set(own)] = true;
    }
  });
  for (std::uint32_t grain = 0; grain < count; ++grain) {
    if (!is_piled(grain)) continue;
    const std::vector<WallLink>& walls = solver_.FootingAt(grain).walls;
    const std::size_t island = islands.find_set(grain);
    const bool driven = std::ranges::any_of(walls, &WallLink::moving);
    if (driven || members_.ParticleOf(solver_.MemberOf(grain)).ties->still_seconds < kSleepSeconds)
      awake[island] = true;
    // A ball that creeps about on the floor under a pile would keep waking it: let it fall asleep too.
    const Grain& ball = solver_.GrainAt(grain);
    const bool creeps = glm::length(ball.velocity) * kSleepSeconds < kSleepTravel * ball.radius;
    if (creeps && !driven &&
        std::ranges::any_of(walls, [](const WallLink& wall) { return wall.link.load > 0; }))
      stays[island] = true;
  }

  for (std::uint32_t grain = 0; grain < count; ++grain) {
    if (!is_piled(grain)) continue;
    const MemberIndex index = solver_.MemberOf(grain);
    const std::size_t root = islands.find_set(grain);
    if (!stays[root]) {
      Release(index, {});
    } else if (!awake[root]) {
      Particle& particle = members_.ParticleOf(index);
      particle.ties->island = members_.ParticleOf(solver_.MemberOf(root)).id;
      particle.path.arc.velocity = particle.spin = Vec3{0};
      particle.path.motion = Motion::kResting;
      particle.leg = {.duration = geometry::kInfinity};
      members_.Refresh(index, mover_);
      members_[index].role = Role::kAsleep;
    }
  }
}

// Hands the member back to its Mover, on a leg of no length.
void Pile::Release(MemberIndex member, ColliderId stuck_to) {
  Particle& particle = members_.ParticleOf(member);
  particle.path.motion = Motion::kIntegrated;
  particle.leg = {.stuck_to = stuck_to};
  particle.ties->bonds.clear();
  particle.ties->still_seconds = 0;
  members_[member].role = Role::kFree;
  members_.Refresh(member, mover_);
}

}  // namespace carom::physics
