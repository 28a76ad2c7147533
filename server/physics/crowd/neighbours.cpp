#include "server/physics/crowd/neighbours.h"

#include <atomic>
#include <bitset>
#include <numeric>

#include "server/physics/crowd/tuning.h"
#include "server/physics/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 2048;

// Many times the relative error of a float.
constexpr double kFloatRounding = 1e-5;

// A reach allows for its member's own travel and a little more, and for this many times a typical one's.
// In a gas, one impact in a few hundred then gives a member more speed than that.
constexpr double kOwnTravelShare = 1.25;
constexpr double kTypicalTravelShare = 2;

// Shares of the radius. In a pile, pushes come from all sides without warning.
constexpr double kFreeMargin = 2 * kPileGap;
constexpr double kPiledMargin = 0.15;

// While a typical member travels less than this share of its radius, a shorter window would not help.
constexpr double kShortTravel = 0.25;

}  // namespace

bool Neighbours::Find(double start, double end, bool may_give_up) {
  end_ = end;
  const double typical_travel = SetReaches(start);
  SetKinds();
  grid_.Build(reaches_, kinds_);
  const double typical_radius =
      Typical(members_.size(), [&](std::size_t index) { return members_[index].radius; });
  if (may_give_up && typical_travel > kShortTravel * typical_radius && IsCrowded()) return false;
  if (!FindPairs() && may_give_up) return false;
  ListByMember();
  return true;
}

void Neighbours::SetKinds() {
  const PairRules& rules = members_.context.scenery.rules();
  kinds_.clear();
  if (!rules.has_passes()) return;
  std::bitset<kMaxGroups> is_present;
  std::vector<Group> present;
  for (const Member& member : members_.list) {
    if (!is_present[member.group]) present.push_back(member.group);
    is_present.set(member.group);
  }
  std::ranges::sort(present);

  std::array<SphereGrid::Kind, kMaxGroups> kind_of_group{};
  group_of_kind_.resize(1);
  for (const Group group : present) {
    const auto passes = [&](Group other) { return rules.Between(group, other).response == Response::kPass; };
    if (std::ranges::none_of(present, passes)) continue;
    kind_of_group[group] = group_of_kind_.size();
    group_of_kind_.push_back(group);
  }
  if (group_of_kind_.size() == 1) return;
  kinds_.reserve(members_.size());
  for (const Member& member : members_.list) kinds_.push_back(kind_of_group[member.group]);
}

double Neighbours::SetReaches(double start) {
  const auto travel = [&](std::size_t index) { return members_[index].At(start).Travel(end_ - start); };
  const double typical_travel = Typical(members_.size(), travel);
  reaches_.resize(members_.size());
  glances_.resize(members_.size());
  const double seconds = end_ - start;
  InRuns(members_.size(), kRunSize, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (std::size_t index = first; index < last; ++index) {
      const Member& member = members_[index];
      const geometry::Arc arc = member.At(start);
      const double own_travel = arc.Travel(seconds);
      const double margin = (member.IsInPile() ? kPiledMargin : kFreeMargin) * member.radius;
      const double range = std::max(kOwnTravelShare * own_travel,
                                    member.IsInPile() ? 0 : kTypicalTravelShare * typical_travel);
      reaches_[index] = {arc.position, member.role == Role::kGone ? 0 : member.radius + margin + range};

      // Where the solver will take a piled member is not known yet.
      const double unknown = member.IsInPile() ? reaches_[index].radius
                                               : 0.5 * glm::length(arc.acceleration) * seconds * seconds;
      glances_[index] = {arc.velocity * seconds,
                         static_cast<float>(member.radius + margin + unknown + kFloatRounding * own_travel)};
    }
  });
  return typical_travel;
}

bool Neighbours::IsCrowded() const {
  const std::span<const SphereGrid::Entry> entries = grid_.entries();
  return Typical(entries.size(), [&](std::size_t place) {
           double count = 0;
           grid_.Query(entries[place].reach, KindsMetBy(entries[place].index), [&](MemberIndex /*other*/) {
             count += 1;
             return count <= 2 * kCrowdedNeighbours;
           });
           return count;
         }) > 2 * kCrowdedNeighbours;
}

inline bool Neighbours::MayApproach(MemberIndex a, MemberIndex b) const {
  const Vec3 offset = reaches_[a].centre - reaches_[b].centre;
  const Vec3 move = Vec3(glances_[a].move) - Vec3(glances_[b].move);
  const double radii = double{glances_[a].radius} + glances_[b].radius;
  return geometry::SquaredLength(offset) + 2 * NegativePart(glm::dot(offset, move)) <= radii * radii;
}

std::size_t Neighbours::MostFarPairs() const { return kHeapPairs + kFarPairsPerMember * members_.size(); }

bool Neighbours::FindPairs() {
  const std::span<const SphereGrid::Entry> entries = grid_.entries();
  std::atomic<std::uint64_t> overflows = 0;
  std::atomic<bool> too_long = false;
  const std::size_t kept_in_heap =
      std::clamp(kHeapPairs / (entries.size() + 1), kLeastKeptNeighbours, kMaxNeighbours);
  const std::size_t most_smaller = MostFarPairs() / std::max<std::size_t>(grid_.giant_count(), 1);
  const auto travels_far = [&](MemberIndex index) {
    return reaches_[index].radius > (1 + 2 * kShortTravel) * members_[index].radius;
  };
  found_.resize(RunCount(entries.size(), kRunSize));
  InRuns(entries.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    std::vector<MemberPair> found = std::move(found_[run].pairs);
    found.clear();
    // For large slow members with more than their share of small neighbours, such as one buried in a pile.
    std::size_t spare = MostFarPairs();
    for (std::size_t place = first; place < last; ++place) {
      const MemberIndex member = entries[place].index;
      std::size_t count = 0;
      std::size_t smaller = 0;
      const auto add = [&](MemberIndex other) {
        found.push_back({member, other});
        return ++count < kMaxNeighbours;
      };
      const auto add_smaller = [&](MemberIndex other) {
        found.push_back({member, other});
        if (++smaller < most_smaller) return true;
        if (!travels_far(member) && spare > 0) {
          --spare;
          return true;
        }
        ++overflows;
        if (travels_far(member)) too_long = true;
        return false;
      };
      grid_.QueryPairs(place, KindsMetBy(member), add, add_smaller);
      if (count < kMaxNeighbours) continue;
      ++overflows;
      if (travels_far(member) || travels_far(found.back().b)) too_long = true;
      found.resize(found.size() - (kMaxNeighbours - kept_in_heap));
    }
    // Without a branch, which could not be predicted.
    std::vector<MemberPair> approaching = std::move(found_[run].approaching);
    approaching.resize(found.size());
    std::size_t kept = 0;
    for (const MemberPair pair : found) {
      approaching[kept] = pair;
      kept += MayApproach(pair.a, pair.b) ? 1 : 0;
    }
    approaching.resize(kept);
    found_[run] = {std::move(found), std::move(approaching)};
  });
  overflows_ = overflows;
  return !too_long;
}

void Neighbours::ListByMember() {
  pairs_.clear();
  approaching_.clear();
  for (const Found& found : found_) {
    pairs_.insert(pairs_.end(), found.pairs.begin(), found.pairs.end());
    approaching_.insert(approaching_.end(), found.approaching.begin(), found.approaching.end());
  }

  // Counting two places ahead leaves each list's start in its own place.
  starts_.assign(members_.size() + 2, 0);
  for (const auto& [a, b] : pairs_) {
    ++starts_[a + 2];
    ++starts_[b + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  lists_.resize(2 * pairs_.size());
  for (const auto& [a, b] : pairs_) {
    lists_[starts_[a + 1]++] = b;
    lists_[starts_[b + 1]++] = a;
  }
  strays_.clear();
  added_.clear();
  latest_added_.assign(members_.size(), kNone);
  marks_.assign(members_.size(), kNone);
}

std::uint64_t Neighbours::Follow(MemberIndex member, double time) {
  const Member& moved = members_[member];
  const geometry::Arc arc = moved.At(time);
  Reach& reach = reaches_[member];
  const double on_this_leg = arc.Travel(std::min(moved.stretch.end, end_) - time);
  if (glm::distance(arc.position, reach.centre) + on_this_leg + moved.radius <= reach.radius) return 0;

  // Generous, so that it seldom happens twice.
  reach = {arc.position, moved.radius * (1 + kFreeMargin) + 2 * arc.Travel(end_ - time)};
  if (added_.size() > 2 * MostFarPairs()) {
    ++overflows_;
    return 0;
  }
  const auto mark = static_cast<std::uint32_t>(strays_.size());
  marks_[member] = mark;
  ForEach(member, [&](MemberIndex known) { marks_[known] = mark; });
  std::uint64_t work = strays_.size() / 16;
  const auto consider = [&](MemberIndex other) {
    ++work;
    if (std::exchange(marks_[other], mark) != mark) {
      Add(member, other);
      Add(other, member);
    }
    return true;
  };
  const auto meets = KindsMetBy(member);
  grid_.Query(reach, meets, consider);
  for (const auto& [stray, its_reach] : strays_) {
    if (reach.Overlaps(its_reach) && (kinds_.empty() || meets(kinds_[stray]))) consider(stray);
  }
  strays_.emplace_back(member, reach);
  return work;
}

void Neighbours::Add(MemberIndex member, MemberIndex neighbour) {
  added_.push_back({neighbour, latest_added_[member]});
  latest_added_[member] = static_cast<std::uint32_t>(added_.size() - 1);
}

}  // namespace carom::physics
