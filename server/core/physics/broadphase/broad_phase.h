// Which proxies could meet within a window of time, as things stand at its start.
#pragma once

#include <optional>
#include <span>

#include "server/core/physics/broadphase/sphere_grid.h"
#include "server/core/physics/crowd/proxies.h"
#include "server/core/physics/execution/working_memory.h"

namespace carom::physics {

class BroadPhase {
 public:
  explicit BroadPhase(const Proxies& proxies) : proxies_(proxies) {}

  // BeginBounds spares the next Open a pass over the proxies, if the window is the whole tick and there is no
  // pile. The caller loads the proxies in runs of this size, and calls UpdateBounds on each run while it is
  // in the cache.
  static constexpr std::size_t kBoundsPerRun = 1024;
  void BeginBounds(double start, double end, double typical_travel);
  void UpdateBounds(std::size_t run, std::size_t first, std::size_t last);

  // Begins a window. Returns false if a shorter window would serve better.
  [[nodiscard]] bool Open(double start, double end);
  // Whether a window of twice the length would probably serve as well.
  [[nodiscard]] bool IsShort() const;

  // The pairs that may come close on their present paths, but for those that are both piled or both asleep.
  [[nodiscard]] std::span<const ProxyPair> approaching() const { return approaching_; }
  // The proxies whose segments end within the window.
  [[nodiscard]] std::span<const ProxyIndex> ending() const { return ending_; }
  // The pairs that AreWithinReach, among the proxies for which `chosen` is not zero.
  void FindWithinReach(std::span<const std::uint8_t> chosen, ScratchVector<ProxyPair>& pairs);

  // FindLarger and FindSmaller append the proxies whose reaches overlap that of `bound`, and that `proxy`
  // does not pass through; it may be among them itself. They give up, and return false, at `limit`.
  [[nodiscard]] bool FindLarger(ProxyIndex proxy, const SweptBound& bound, std::size_t limit,
                                ScratchVector<ProxyIndex>& found) const {
    return Find(&SphereGrid::FindLarger, bound, {Closeness::kReach, KindsMetBy(proxy), limit, found});
  }
  [[nodiscard]] bool FindSmaller(ProxyIndex proxy, const SweptBound& bound, std::size_t limit,
                                 ScratchVector<ProxyIndex>& found) const {
    return Find(&SphereGrid::FindSmaller, bound, {Closeness::kReach, KindsMetBy(proxy), limit, found});
  }

  // As the window began.
  [[nodiscard]] std::size_t CountPiled() const { return std::ranges::count(modes_, ProxyMode::kPiled); }
  [[nodiscard]] const SweptBound& BoundOf(ProxyIndex proxy) const { return bounds_[proxy]; }
  [[nodiscard]] bool AreWithinReach(ProxyPair pair) const {
    return bounds_[pair.a]
        .Within(Closeness::kReach)
        .Overlaps(bounds_[pair.b].Within(Closeness::kReach), proxies_.space());
  }
  [[nodiscard]] bool CanMeet(ProxyIndex a, ProxyIndex b) const { return KindsMetBy(a).Admits(b); }
  // Whether a shorter window would shrink the proxy's reach a good deal.
  [[nodiscard]] bool TravelsFar(ProxyIndex proxy) const;
  // How many pairs the few proxies with a great many neighbours may list between them.
  [[nodiscard]] std::size_t MostFarPairs() const;
  // How many pairs each giant may list: see SphereGrid::FindPairs.
  [[nodiscard]] std::size_t MostPairsOfGiant() const;
  [[nodiscard]] std::size_t giant_count() const { return grid_.size() - grid_.first_giant(); }
  // How many pairs a proxy keeps if it has more neighbours than it looks for.
  [[nodiscard]] std::size_t KeptInHeap() const;
  [[nodiscard]] bool HasTooMany(ProxyIndex proxy) const { return has_too_many_[proxy] != 0; }
  // How many times in this window a proxy has had more neighbours than it looks for.
  [[nodiscard]] std::uint64_t overflows() const { return overflows_; }

 private:
  // What one thread finds in a run of places.
  struct PairsOfRun {
    ScratchVector<ProxyPair> pairs;
    std::uint64_t overflows = 0;
    bool wants_shorter_window = false;
  };

  [[nodiscard]] KindFilter KindsMetBy(ProxyIndex proxy) const { return grid_.kinds().MetBy(proxy); }
  using GridSearch = bool (SphereGrid::*)(const SweptBound&, const SphereGrid::Search&) const;
  [[nodiscard]] bool Find(GridSearch search_grid, const SweptBound& bound,
                          const SphereGrid::Search& search) const {
    return proxies_.space().is_periodic() ? FindAmongImages(search_grid, bound, search, true)
                                          : (grid_.*search_grid)(bound, search);
  }
  // Finds each proxy through its nearest image only. The cell itself may be left out.
  [[nodiscard]] bool FindAmongImages(GridSearch search_grid, const SweptBound& bound,
                                     const SphereGrid::Search& search, bool within_cell) const;
  void FindPairsAcrossFaces(std::uint32_t first, std::uint32_t last, const PairSearch& search) const;
  void SetKinds();
  void SetBounds(double start, double end);
  [[nodiscard]] bool IsCrowded() const;
  void FindBelowGiants(std::uint32_t first, std::uint32_t last, const PairSearch& search) const;
  // Returns false if a proxy that travels far has more neighbours than it looks for.
  template <class Keeps>
  bool FindPairs(Closeness closeness, std::span<const std::uint8_t> chosen, const Keeps& keeps,
                 ScratchVector<ProxyPair>& pairs);

  const Proxies& proxies_;
  // The window that the bounds are made for.
  double start_ = 0;
  double end_ = 0;
  double typical_travel_ = 0;
  double typical_radius_ = 0;
  double longest_reach_ = 0;  // Only in periodic space.
  double travel_share_ = 0;
  bool has_new_bounds_ = false;
  ScratchVector<ScratchVector<ProxyIndex>> ending_by_run_;
  ScratchVector<SweptBound> bounds_;
  ScratchVector<std::uint8_t> has_too_many_;
  ScratchVector<ProxyMode> modes_;  // A dense copy, since the proxies' own modes are far apart in memory.
  // Each group that passes some proxy is a kind of its own, and the rest are one kind.
  ScratchVector<SphereGrid::Kind> kinds_;
  SphereGrid grid_;
  ScratchVector<PairsOfRun> runs_;
  ScratchVector<ProxyPair> approaching_;
  ScratchVector<ProxyIndex> ending_;
  std::uint64_t overflows_ = 0;
};

}  // namespace carom::physics
