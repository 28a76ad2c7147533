#include "server/physics/crowd/pile.h"

#include <boost/pending/disjoint_sets.hpp>

#include "server/physics/crowd/tuning.h"
#include "server/physics/parallel.h"
#include "server/physics/sensing.h"
#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 1024;
constexpr std::size_t kPrefetchDistance = 8;

}  // namespace

bool Pile::Begin(double start, double end) {
  start_ = start;
  end_ = end;
  Recruit();
  return solver_.Begin(broad_phase_, start, end);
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

void Pile::Recruit() {
  const std::span<const MemberPair> pairs = broad_phase_.approaching();
  std::vector<std::vector<MemberPair>> found(RunCount(pairs.size(), kRunSize));
  InRuns(pairs.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    members_.ForEachOf(pairs.subspan(first, last - first), [&](MemberPair pair) {
      if (NeedsSolver(pair)) found[run].push_back(pair);
    });
  });
  std::vector<MemberIndex> recruits;
  std::vector<ParticleId> disturbed;
  for (const std::vector<MemberPair>& run : found) {
    for (const MemberPair& pair : run) {
      for (const MemberIndex member : {pair.a, pair.b}) {
        if (members_[member].role == Role::kFree) recruits.push_back(member);
        if (members_[member].role == Role::kAsleep) disturbed.push_back(members_.Read(member).island());
      }
    }
  }

  // Whatever lies against a recruit comes with it.
  while (!recruits.empty()) {
    const MemberIndex member = recruits.back();
    recruits.pop_back();
    if (members_[member].role != Role::kFree) continue;
    const auto bring = [&](MemberIndex other) {
      const Role role = members_[other].role;
      if ((role != Role::kFree && role != Role::kAsleep) || !WillMeet({member, other}, kPileGap / 2)) return;
      if (role == Role::kFree) recruits.push_back(other);
      if (role == Role::kAsleep) disturbed.push_back(members_.Read(other).island());
    };
    // Those in a heap are all recruits already, and beside a second heap each would search the whole of that.
    if (!broad_phase_.HasTooMany(member)) neighbours_.ForEach(member, bring);
    members_.Freeze(member, mover_, start_);
    members_[member].stretch.arc.velocity = members_.ParticleOf(member).path.arc.velocity;
  }
  if (disturbed.empty()) return;
  std::ranges::sort(disturbed);
  for (MemberIndex member = 0; member < members_.size(); ++member) {
    if (members_[member].role != Role::kAsleep) continue;
    if (!std::ranges::binary_search(disturbed, members_.Read(member).island())) continue;
    Wake(members_.ParticleOf(member), members_.context.tick);
    members_.GiveToPile(member, Role::kPiled);
  }
}

bool Pile::Substep() {
  if (solver_.TakeSubstep()) return true;
  solver_.Finish(report_);
  const Grains& grains = solver_.grains();
  InRuns(grains.size(), kRunSize, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (auto grain = static_cast<std::uint32_t>(first); grain < last; ++grain) {
      if (grain + kPrefetchDistance < last) FetchAll(members_[MemberOf(grain + kPrefetchDistance)]);
      Member& member = members_[MemberOf(grain)];
      if (member.role != Role::kPiled) continue;
      const Vec3 from = member.At(start_).position;
      member.stretch = {
          {from, (grains[grain].position - from) / (end_ - start_)}, start_, geometry::kInfinity};
    }
  });
  return false;
}

void Pile::Finish() {
  if (!members_.may_pile) return;
  if (const std::size_t count = solver_.grains().size(); count > 0) {
    standings_.assign(count, {});
    std::vector<Report> reports(RunCount(count, kRunSize));
    InRuns(count, kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
      for (auto grain = static_cast<std::uint32_t>(first); grain < last; ++grain) {
        if (grain + kPrefetchDistance < last) {
          FetchAll(members_[MemberOf(grain + kPrefetchDistance)]);
          FetchAll(members_.progress[MemberOf(grain + kPrefetchDistance)]);
          Fetch(&solver_.grains().owners[grain + kPrefetchDistance].ties->still_at);
        }
        if (grain + kPrefetchDistance / 2 < last)
          FetchAll(members_.Read(MemberOf(grain + kPrefetchDistance / 2)));
        Arrive(grain, reports[run]);
      }
    });
    for (const Report& report : reports) report_.Append(report);
    Capture();
    ReleaseOrPutToSleep();
  }

  std::vector<Report> reports(RunCount(members_.size(), kRunSize));
  InRuns(members_.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    Mover mover(members_.context, reports[run]);
    for (auto index = static_cast<MemberIndex>(first); index < last; ++index) {
      if (members_.touched[index] == 0) continue;
      Member& member = members_[index];
      if (member.role == Role::kJoining) members_.Freeze(index, mover, end_);
      if (member.role != Role::kPiled || end_ == members_.context.tick_seconds()) continue;
      const geometry::Arc& arc = members_.Read(index).path.arc;
      member.stretch = {{arc.position, arc.velocity}, end_, geometry::kInfinity};
    }
  });
  for (const Report& report : reports) report_.Append(report);
}

void Pile::Arrive(std::uint32_t grain, Report& report) {
  const MemberIndex index = MemberOf(grain);
  const Member& member = members_[index];
  if (member.role != Role::kPiled) return;
  const TickContext& context = members_.context;
  Particle& particle = members_.ParticleOf(index);
  const Grain& solved = solver_.grains()[grain];
  particle.path = {{solved.position, solved.velocity}, context.tick, end_, Motion::kPiled};
  particle.spin = geometry::Shortened(solved.Spin(), kMaxSpin);
  members_.progress[index].spun = true;
  members_.progress[index].outcome = Outcome::kNewPath;

  Ties& ties = *particle.ties;
  const double travel = kSleepTravel * solved.radius;
  const bool still = geometry::SquaredLength(solved.position - ties.still_at) <= travel * travel;
  ties.still_seconds = still ? ties.still_seconds + (end_ - start_) : 0;
  if (!still) ties.still_at = solved.position;

  const Footing& footing = solver_.FootingAt(grain);
  const bool lost = geometry::LargestMagnitude(solved.position) > kMaxCoordinate;
  if (lost) ++report.counters.lost;
  if (lost || (solved.is_captured && footing.absorbed) ||
      (context.scenery.has_sensors() && !Sense(context, particle, member.stretch.arc, start_, end_ - start_,
                                               report, members_.progress[index].work))) {
    return members_.Remove(index);
  }
  if (solved.is_captured) return Release(index, context.scenery[footing.captor].id);

  Standing& standing = standings_[grain] = {.is_piled = true, .is_awake = ties.still_seconds < kSleepSeconds};
  if (!solved.has_walls) return;
  if (std::ranges::any_of(footing.walls, [](const WallLink& wall) { return wall.contact.moving; })) {
    standing.is_awake = true;
  } else {
    // A ball that creeps about on the floor under a pile would keep waking it: let it fall asleep too.
    standing.stays = glm::length(solved.velocity) * kSleepSeconds < travel &&
                     std::ranges::any_of(footing.walls, [](const WallLink& wall) { return wall.load > 0; });
  }
}

// Applies the rules that stick or absorb to the pairs that the solver has brought together.
void Pile::Capture() {
  solver_.links().ForEachMeeting([&](const Meeting& meeting) {
    if (meeting.response == Response::kBounce || !meeting.is_touching) return;
    const MemberIndex a = MemberOf(meeting.a);
    const MemberIndex b = MemberOf(meeting.b);
    if (members_[a].role == Role::kGone || members_[b].role == Role::kGone) return;
    if (meeting.response == Response::kAbsorb) members_.Remove(members_.Absorbed(a, b));
    for (const auto& [piled, stuck] : {MemberPair{a, b}, MemberPair{b, a}}) {
      if (members_[piled].role == Role::kPiled && members_[stuck].role == Role::kStuck)
        Release(piled, members_.Read(stuck).leg.stuck_to);
    }
    for (const std::uint32_t grain : {meeting.a, meeting.b}) {
      if (members_[MemberOf(grain)].role != Role::kPiled) standings_[grain] = {};
    }
  });
}

void Pile::ReleaseOrPutToSleep() {
  const Grains& grains = solver_.grains();
  boost::disjoint_sets_with_storage<> islands(grains.size());
  solver_.links().ForEachMeeting([&](const Meeting& meeting) {
    Standing& a = standings_[meeting.a];
    Standing& b = standings_[meeting.b];
    a.stays |= meeting.is_held;
    b.stays |= meeting.is_held;
    if (!meeting.is_close) return;
    if (a.is_piled && b.is_piled) return islands.union_set(meeting.a, meeting.b);
    // The other has just gone, or is stuck to something that moves.
    const std::uint32_t other = a.is_piled ? meeting.b : meeting.a;
    if (members_[MemberOf(other)].role == Role::kGone || grains[other].velocity != Vec3{0})
      a.is_awake = b.is_awake = true;
  });
  for (std::uint32_t grain = 0; grain < grains.size(); ++grain) {
    Standing& island = standings_[islands.find_set(grain)];
    island.stays |= standings_[grain].stays;
    island.is_awake |= standings_[grain].is_awake;
  }

  for (std::uint32_t grain = 0; grain < grains.size(); ++grain) {
    if (!standings_[grain].is_piled) continue;
    const MemberIndex index = MemberOf(grain);
    const std::size_t root = islands.find_set(grain);
    if (!standings_[root].stays) {
      Release(index, {});
    } else if (!standings_[root].is_awake) {
      Particle& particle = members_.ParticleOf(index);
      particle.ties->island = grains.owners[root].id;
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
