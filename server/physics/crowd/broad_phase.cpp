#include "server/physics/crowd/broad_phase.h"

#include <bitset>

#include "server/physics/crowd/tuning.h"
#include "server/physics/crowd/typical.h"
#include "server/physics/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 2048;
constexpr std::size_t kPrefetchDistance = 8;

// Many times the relative error of a float.
constexpr double kFloatRounding = 1e-5;

// A reach allows for its member's own travel and a little more, and for this many times a typical one's.
// In a gas, one impact in a few hundred then gives a member more speed than that.
constexpr double kOwnTravelShare = 1.25;
constexpr double kTypicalTravelShare = 2;

// A share of the radius. In a pile, pushes come from all sides without warning.
constexpr double kPiledMargin = 0.15;

// While a typical member travels less than this share of its radius, a shorter window would not help.
constexpr double kShortTravel = 0.25;

Track TrackFrom(const Member& member, double start, double seconds, double typical_travel) {
  if (member.role == Role::kGone) return {};
  const geometry::Arc arc = member.At(start);
  const double bend = 0.5 * glm::length(arc.acceleration) * seconds * seconds;
  const double travel = glm::length(arc.velocity) * seconds + bend;
  if (member.IsInPile()) {
    // Where the solver will take it is not known yet.
    const auto reach = static_cast<float>((1 + kPiledMargin) * member.radius + kOwnTravelShare * travel);
    return {.centre = arc.position, .width = reach, .reach = reach};
  }
  const double radius = (1 + kFreeMargin) * member.radius;
  return {arc.position, arc.velocity * seconds, static_cast<float>(radius + bend + kFloatRounding * travel),
          static_cast<float>(radius + std::max(kOwnTravelShare * travel, kTypicalTravelShare * typical_travel))};
}

}  // namespace

bool BroadPhase::Open(double start, double end, bool may_give_up) {
  const double typical_travel = SetTracks(start, end);
  SetKinds();
  grid_.Build(tracks_, kinds_);
  const double typical_radius =
      Typical(members_.size(), [&](std::size_t index) { return members_[index].radius; });
  if (may_give_up && typical_travel > kShortTravel * typical_radius && IsCrowded()) return false;
  overflows_ = 0;
  const auto may_meet = [&](MemberPair pair) {
    const Role role = roles_[pair.a];
    return role != roles_[pair.b] || (role != Role::kPiled && role != Role::kAsleep);
  };
  return FindPairs(
             Closeness::kCourse, [](MemberIndex /*member*/) { return true; }, may_meet, approaching_) ||
         !may_give_up;
}

void BroadPhase::FindWithinReach(std::span<const std::uint8_t> chosen, std::vector<MemberPair>& pairs) {
  FindPairs(
      Closeness::kReach, [&](MemberIndex member) { return chosen[member] != 0; },
      [&](MemberPair pair) { return chosen[pair.b] != 0; }, pairs);
}

void BroadPhase::SetKinds() {
  const PairRules& rules = members_.context.scenery.rules();
  kinds_.clear();
  met_by_kind_.assign(1, SphereGrid::Kinds().set());
  if (!rules.has_passes()) return;
  std::bitset<kMaxGroups> is_present;
  std::vector<Group> present;
  for (const Member& member : members_.list) {
    if (!is_present[member.group]) present.push_back(member.group);
    is_present.set(member.group);
  }
  std::ranges::sort(present);

  const auto passes = [&](Group a, Group b) { return rules.Between(a, b).response == Response::kPass; };
  std::array<SphereGrid::Kind, kMaxGroups> kind_of_group{};
  for (const Group group : present) {
    if (std::ranges::none_of(present, [&](Group other) { return passes(group, other); })) continue;
    kind_of_group[group] = met_by_kind_.size();
    met_by_kind_.push_back(met_by_kind_.front());
  }
  if (met_by_kind_.size() == 1) return;
  for (const Group a : present) {
    for (const Group b : present) {
      if (passes(a, b)) met_by_kind_[kind_of_group[a]].reset(kind_of_group[b]);
    }
  }
  kinds_.reserve(members_.size());
  for (const Member& member : members_.list) kinds_.push_back(kind_of_group[member.group]);
}

double BroadPhase::SetTracks(double start, double end) {
  const double typical_travel =
      Typical(members_.size(), [&](std::size_t index) { return members_[index].At(start).Travel(end - start); });
  tracks_.resize(members_.size());
  roles_.resize(members_.size());
  std::vector<std::vector<MemberIndex>> ending(RunCount(members_.size(), kRunSize));
  InRuns(members_.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    for (auto index = static_cast<MemberIndex>(first); index < last; ++index) {
      if (index + kPrefetchDistance < last) FetchAll(members_[index + kPrefetchDistance]);
      const Member& member = members_[index];
      tracks_[index] = TrackFrom(member, start, end - start, typical_travel);
      roles_[index] = member.role;
      if (member.stretch.end <= end) ending[run].push_back(index);
    }
  });
  ending_.clear();
  for (const std::vector<MemberIndex>& run : ending) ending_.insert(ending_.end(), run.begin(), run.end());
  return typical_travel;
}

bool BroadPhase::IsCrowded() const {
  constexpr std::size_t kTooMany = 2 * kCrowdedNeighbours + 1;
  std::vector<MemberIndex> found;
  return Typical(grid_.size(), [&](std::size_t place) {
           const MemberIndex member = grid_.IndexAt(place);
           found.clear();
           const bool has_all = FindLarger(member, tracks_[member], kTooMany, found) &&
                                FindSmaller(member, tracks_[member], kTooMany, found);
           return has_all && found.size() < kTooMany ? 0 : 1;
         }) > 0;
}

bool BroadPhase::TravelsFar(MemberIndex member) const {
  return tracks_[member].reach > (1 + 2 * kShortTravel) * members_[member].radius;
}

std::size_t BroadPhase::MostFarPairs() const { return kHeapPairs + kFarPairsPerMember * members_.size(); }

std::size_t BroadPhase::MostPairsOfGiant() const {
  return MostFarPairs() / std::max<std::size_t>(grid_.giant_count(), 1);
}

inline void BroadPhase::FindPartners(std::size_t place, Closeness closeness, Run& run) const {
  const MemberIndex member = grid_.IndexAt(place);
  const SphereGrid::Kinds& kinds = KindsMetBy(member);
  run.found.clear();
  if (!grid_.FindLater(place, {closeness, kinds, kMaxNeighbours, run.found})) [[unlikely]] {
    ++run.overflows;
    if (!run.wants_shorter_window) {
      std::vector<MemberIndex> within_reach{member};
      std::ignore = grid_.FindLater(place, {Closeness::kReach, kinds, kMaxNeighbours, within_reach});
      run.wants_shorter_window = TravelsFar(member) || TravelsFar(within_reach.back());
    }
    const std::size_t kept = std::clamp(kHeapPairs / grid_.size(), kLeastKeptNeighbours, kMaxNeighbours);
    run.found.resize(std::min(run.found.size(), kept));
  }
  if (!grid_.IsGiant(place)) return;

  const std::size_t own_share = run.found.size() + MostPairsOfGiant();
  const std::size_t limit = MostPairsOfGiant() + (TravelsFar(member) ? 0 : run.spare);
  if (!grid_.FindBelowGiant(place, {closeness, kinds, limit, run.found})) {
    ++run.overflows;
    if (TravelsFar(member)) run.wants_shorter_window = true;
  }
  if (run.found.size() > own_share) run.spare -= std::min(run.spare, run.found.size() - own_share);
}

template <class Searches, class Keeps>
bool BroadPhase::FindPairs(Closeness closeness, const Searches& searches, const Keeps& keeps,
                           std::vector<MemberPair>& pairs) {
  runs_.resize(RunCount(grid_.size(), kRunSize));
  InRuns(grid_.size(), kRunSize, [&](std::size_t index, std::size_t first, std::size_t last) {
    // On the stack, since runs that are next to each other share a cache line.
    Run run{std::move(runs_[index].pairs), std::move(runs_[index].found), MostFarPairs()};
    run.pairs.clear();
    for (std::size_t place = first; place < last; ++place) {
      const MemberIndex member = grid_.IndexAt(place);
      if (!searches(member)) continue;
      FindPartners(place, closeness, run);
      for (const MemberIndex other : run.found) {
        if (keeps(MemberPair{member, other})) run.pairs.push_back({member, other});
      }
    }
    runs_[index] = std::move(run);
  });
  pairs.clear();
  for (const Run& run : runs_) {
    pairs.insert(pairs.end(), run.pairs.begin(), run.pairs.end());
    overflows_ += run.overflows;
  }
  return std::ranges::none_of(runs_, &Run::wants_shorter_window);
}

}  // namespace carom::physics
