#include "server/core/physics/broadphase/broad_phase.h"

#include "server/core/physics/crowd/sampling.h"
#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/execution/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kPlacesPerRun = 2048;

// Many times the relative error of a float.
constexpr double kFloatRounding = 1e-5;

// A free proxy's reach allows for this many times a typical one's travel, and for its own and a little more.
// In a gas, about one impact in a hundred then gives a proxy more speed than that.
constexpr double kTypicalTravelShare = 2.2;
constexpr double kOwnTravelShare = 1.1;
// A pile's solver relies on the reaches as they are, so beside a pile a reach must hold a rebound at the very
// start of the window.
constexpr double kReboundTravelShare = 1.5;

// In a pile, pushes come from all sides without warning. These are shares of the travel and of the radius.
constexpr double kPiledTravelShare = 1.25;
constexpr double kPiledMargin = 0.08;

// While a typical proxy travels less than this share of its radius, a shorter window would not help.
constexpr double kShortTravel = 0.25;

SweptBound BoundFrom(const BallProxy& proxy, double start, double seconds, double travel_share,
                     double least_range) {
  if (proxy.mode == ProxyMode::kInactive) return {};
  const geometry::Arc arc = proxy.segment.start == start ? proxy.segment.arc : proxy.At(start);
  const double bend =
      arc.acceleration == Vec3{0} ? 0 : 0.5 * glm::length(arc.acceleration) * seconds * seconds;
  const double travel = glm::length(arc.velocity) * seconds;
  if (proxy.IsInPile()) {
    // Where the solver will move a piled ball is not known yet.
    const auto reach =
        static_cast<float>((1 + kPiledMargin) * proxy.radius + kPiledTravelShare * (travel + bend));
    return {arc.position, reach, reach};
  }
  const double radius = (1 + kFreeMargin) * proxy.radius + bend;
  return {arc.position + arc.velocity * (seconds / 2),
          static_cast<float>(radius + (0.5 + kFloatRounding) * travel),
          static_cast<float>(radius + std::max(travel_share * travel, least_range))};
}

}  // namespace

bool BroadPhase::Open(double start, double end) {
  SetBounds(start, end);
  SetKinds();
  grid_.Build(bounds_, {kinds_, proxies_.context.colliders.rules().met()});
  if (proxies_.space().is_periodic() && !bounds_.empty())
    longest_reach_ = std::ranges::max(bounds_, {}, &SweptBound::reach).reach;
  typical_radius_ = Typical(proxies_.size(), [&](std::size_t index) { return proxies_[index].radius; });
  if (typical_travel_ > kShortTravel * typical_radius_ && IsCrowded()) return false;
  overflows_ = 0;
  has_too_many_.assign(proxies_.size(), 0);
  const auto may_meet = [&](ProxyPair pair) {
    const ProxyMode mode = modes_[pair.a];
    return mode != modes_[pair.b] || (mode != ProxyMode::kPiled && mode != ProxyMode::kAsleep);
  };
  return FindPairs(Closeness::kPath, {}, may_meet, approaching_);
}

bool BroadPhase::IsShort() const { return 2 * typical_travel_ < kShortTravel * typical_radius_; }

void BroadPhase::FindWithinReach(std::span<const std::uint8_t> chosen, ScratchVector<ProxyPair>& pairs) {
  FindPairs(
      Closeness::kReach, chosen, [&](ProxyPair pair) { return chosen[pair.b] != 0 && AreWithinReach(pair); },
      pairs);
}

void BroadPhase::SetKinds() {
  const PairRules& rules = proxies_.context.colliders.rules();
  kinds_.clear();
  if (rules.met().empty()) return;
  GroupSet present;
  for (const BallProxy& proxy : proxies_.list) {
    present.set(proxy.group);
    kinds_.push_back(proxy.group);
  }
  GroupSet passing;
  for (Group group = 0; group + 1U < rules.met().size(); ++group)
    passing[group] = present[group] && (present & ~rules.MetBy(group)).any();
  if (passing.none()) return kinds_.clear();
  const auto rest = static_cast<SphereGrid::Kind>(rules.met().size() - 1);
  for (SphereGrid::Kind& kind : kinds_) kind = passing[kind] ? kind : rest;
}

void BroadPhase::BeginBounds(double start, double end, double typical_travel) {
  start_ = start;
  end_ = end;
  typical_travel_ = typical_travel;
  travel_share_ = proxies_.may_pile ? kReboundTravelShare : kOwnTravelShare;
  has_new_bounds_ = true;
  bounds_.resize(proxies_.size());
  modes_.resize(proxies_.size());
  ending_by_run_.resize(RunCount(proxies_.size(), kBoundsPerRun));
}

void BroadPhase::UpdateBounds(std::size_t run, std::size_t first, std::size_t last) {
  // Copies, since a mode is a byte and might alias anything.
  const std::span<const BallProxy> proxies = proxies_.list;
  const std::span bounds = bounds_;
  const std::span modes = modes_;
  const double start = start_;
  const double end = end_;
  const double share = travel_share_;
  const double least_range = kTypicalTravelShare * typical_travel_;
  ScratchVector<ProxyIndex> ending = std::move(ending_by_run_[run]);
  ending.clear();
  for (auto index = static_cast<ProxyIndex>(first); index < last; ++index) {
    const BallProxy& proxy = proxies[index];
    bounds[index] = BoundFrom(proxy, start, end - start, share, least_range);
    modes[index] = proxy.mode;
    if (proxy.segment.end <= end) ending.push_back(index);
  }
  ending_by_run_[run] = std::move(ending);
  if (!proxies_.space().is_periodic()) return;
  for (SweptBound& bound : bounds.subspan(first, last - first))
    bound.centre = proxies_.space().Wrap(bound.centre);
}

void BroadPhase::SetBounds(double start, double end) {
  if (!has_new_bounds_ || start != start_ || end != end_ || proxies_.may_pile) {
    BeginBounds(start, end, Typical(proxies_.size(), [&](std::size_t index) {
                  return proxies_[index].At(start).Travel(end - start);
                }));
    InRuns(proxies_.size(), kBoundsPerRun, std::bind_front(&BroadPhase::UpdateBounds, this));
  }
  has_new_bounds_ = false;
  ending_.clear();
  for (const ScratchVector<ProxyIndex>& run : ending_by_run_)
    ending_.insert(ending_.end(), run.begin(), run.end());
}

bool BroadPhase::IsCrowded() const {
  constexpr std::size_t kTooMany = 2 * kCrowdedNeighbours + 1;
  ScratchVector<ProxyIndex> found;
  return Typical(grid_.size(), [&](std::size_t place) {
           const ProxyIndex proxy = grid_.IndexAt(place);
           found.clear();
           const bool has_all = FindLarger(proxy, bounds_[proxy], kTooMany, found) &&
                                FindSmaller(proxy, bounds_[proxy], kTooMany, found);
           return has_all && found.size() < kTooMany ? 0 : 1;
         }) > 0;
}

bool BroadPhase::TravelsFar(ProxyIndex proxy) const {
  return bounds_[proxy].reach > (1 + 2 * kShortTravel) * proxies_[proxy].radius;
}

std::size_t BroadPhase::MostFarPairs() const { return kHeapPairs + kFarPairsPerProxy * proxies_.size(); }

std::size_t BroadPhase::MostPairsOfGiant() const {
  return MostFarPairs() / std::max<std::size_t>(giant_count(), 1);
}

std::size_t BroadPhase::KeptInHeap() const {
  return std::clamp(kHeapPairs / (grid_.size() + 1), kLeastKeptNeighbours, kMaxNeighbours);
}

bool BroadPhase::FindAmongImages(GridSearch search_grid, const SweptBound& bound,
                                 const SphereGrid::Search& search, bool within_cell) const {
  const geometry::Space& space = proxies_.space();
  const Vec3 centre = space.Wrap(bound.centre);
  const Vec3 range = space.period() / 2.0 + (bound.reach + longest_reach_);
  bool has_all = true;
  space.ForEachShift([&](const Vec3& shift) {
    for (int axis = 0; axis < 3; ++axis) {
      if (shift[axis] != 0 && std::abs(centre[axis] + shift[axis]) > range[axis]) return;
    }
    if (!has_all || (shift == Vec3{0} && !within_cell)) return;
    const auto first = std::ssize(search.found);
    has_all = (grid_.*search_grid)({centre + shift, bound.path_radius, bound.reach}, search);
    const auto is_nearer_elsewhere = [&](ProxyIndex other) {
      return space.Excess(centre - bounds_[other].centre) != -shift;
    };
    search.found.erase(std::remove_if(search.found.begin() + first, search.found.end(), is_nearer_elsewhere),
                       search.found.end());
  });
  return has_all;
}

// The grid knows only the cell. This replaces its pairs that are nearer across a face with all such pairs.
void BroadPhase::FindPairsAcrossFaces(std::uint32_t first, std::uint32_t last,
                                      const PairSearch& search) const {
  const geometry::Space& space = proxies_.space();
  std::erase_if(search.pairs, [&](ProxyPair pair) {
    const auto [lower, higher] = std::minmax(pair.a, pair.b);
    return space.Excess(space.Wrap(bounds_[lower].centre) - bounds_[higher].centre) != Vec3{0};
  });
  ScratchVector<ProxyIndex> found;
  for (std::uint32_t place = first; place < last; ++place) {
    const ProxyIndex proxy = grid_.IndexAt(place);
    if (!search.chosen.empty() && search.chosen[proxy] == 0) continue;
    found.clear();
    const KindFilter kinds = KindsMetBy(proxy);
    if (!FindAmongImages(&SphereGrid::FindLarger, bounds_[proxy],
                         {search.closeness, kinds, 2 * kMaxNeighbours + giant_count(), found}, false) ||
        !FindAmongImages(&SphereGrid::FindSmaller, bounds_[proxy],
                         {search.closeness, kinds, MostPairsOfGiant(), found}, false)) {
      search.crowded.push_back({proxy, proxy});
    }
    for (const ProxyIndex other : found) {
      if (proxy < other) search.pairs.push_back({proxy, other});
    }
  }
}

void BroadPhase::FindBelowGiants(std::uint32_t first, std::uint32_t last, const PairSearch& search) const {
  // A slow giant may list more than its share of the pairs, as one that is buried in a pile must.
  std::size_t spare = MostFarPairs();
  ScratchVector<ProxyIndex> found;
  for (std::uint32_t place = std::max(first, grid_.first_giant()); place < last; ++place) {
    const ProxyIndex giant = grid_.IndexAt(place);
    if (!search.chosen.empty() && search.chosen[giant] == 0) continue;
    const std::size_t limit = MostPairsOfGiant() + (TravelsFar(giant) ? 0 : spare);
    found.clear();
    if (!grid_.FindBelowGiant(place, {search.closeness, KindsMetBy(giant), limit, found}))
      search.crowded.push_back({giant, giant});
    spare -= std::min(spare, found.size() - std::min(found.size(), MostPairsOfGiant()));
    for (const ProxyIndex other : found) search.pairs.push_back({giant, other});
  }
}

template <class Keeps>
bool BroadPhase::FindPairs(Closeness closeness, std::span<const std::uint8_t> chosen, const Keeps& keeps,
                           ScratchVector<ProxyPair>& pairs) {
  runs_.resize(RunCount(grid_.size(), kPlacesPerRun));
  InRuns(grid_.size(), kPlacesPerRun, [&](std::size_t run, std::size_t first, std::size_t last) {
    // On the stack, since runs that are next to each other share a cache line.
    ScratchVector<ProxyPair> found = std::move(runs_[run].pairs);
    ScratchVector<ProxyPair> crowded;
    found.clear();
    const PairSearch search{closeness, chosen, kMaxNeighbours, KeptInHeap(), found, crowded};
    grid_.FindPairs(first, last, search);
    FindBelowGiants(first, last, search);
    if (proxies_.space().is_periodic()) FindPairsAcrossFaces(first, last, search);
    for (const ProxyPair& pair : crowded) has_too_many_[pair.a] = 1;
    std::erase_if(found, std::not_fn(keeps));
    const auto travels_far = [&](ProxyPair pair) { return TravelsFar(pair.a) || TravelsFar(pair.b); };
    runs_[run] = {std::move(found), crowded.size(), std::ranges::any_of(crowded, travels_far)};
  });
  pairs.clear();
  for (const PairsOfRun& run : runs_) {
    pairs.insert(pairs.end(), run.pairs.begin(), run.pairs.end());
    overflows_ += run.overflows;
  }
  return std::ranges::none_of(runs_, &PairsOfRun::wants_shorter_window);
}

}  // namespace carom::physics
