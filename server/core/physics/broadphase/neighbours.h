// Neighbour lists (Verlet, 1967): the proxies that one could meet in the rest of a window, whichever way an
// impact turns it.
//
// Proxies whose reaches overlap are neighbours. Most proxies fly straight through a window, so a list is made
// only when it is needed. A proxy that is struck so hard that it could leave its reach gets a wider one, and
// more neighbours.
#pragma once

#include <array>
#include <span>

#include "server/core/physics/broadphase/broad_phase.h"
#include "server/core/physics/execution/working_memory.h"

namespace carom::physics {

class Neighbours {
 public:
  Neighbours(const Proxies& proxies, const BroadPhase& broad_phase)
      : proxies_(proxies), broad_phase_(broad_phase) {}

  // Call it when the broad phase has opened a window.
  void Begin(double end);
  // Makes the lists of proxies that will soon need them, on all threads.
  void Prepare(std::span<const ProxyIndex> proxies);
  void Prepare(ProxyIndex proxy) { ListOf(proxy); }
  // How many times in this window a proxy in a heap has had more neighbours than it looks for.
  [[nodiscard]] std::uint64_t overflows() const { return overflows_; }
  // Whether some list lacks neighbours that a shorter window would have room for. If so, the window must end
  // at once.
  [[nodiscard]] bool is_too_long() const { return is_too_long_; }
  // Whether it is cheaper to widen the reaches of so many more proxies than to open a new window.
  [[nodiscard]] bool HasRoomFor(std::size_t count) const { return widened_.size() + count <= most_widened_; }

  [[nodiscard]] std::span<const std::pair<ProxyIndex, BoundingSphere>> widened() const { return widened_; }
  [[nodiscard]] BoundingSphere ReachOf(ProxyIndex proxy) { return ListOf(proxy).reach; }
  // Gives the proxy a new reach, and keeps the neighbours of the old. Returns the work that it took.
  std::uint64_t Widen(ProxyIndex proxy, const BoundingSphere& wanted);
  // Widens the proxy's reach if the path that it has taken at `time` would leave it. Returns the work that it
  // took.
  std::uint64_t Follow(ProxyIndex proxy, double time);

  // Whether the proxy, which must be prepared, has a short list that would still serve if it flew on `arc`
  // from `time`.
  [[nodiscard]] bool HasShortListFor(ProxyIndex proxy, const geometry::Arc& arc, double time) const {
    const List& list = lists_[places_[proxy]];
    return list.count <= List::kRoom && Holds(list.reach, arc, end_ - time, proxies_[proxy].radius);
  }
  // All the neighbours of a proxy that has a short list and is not dirty.
  [[nodiscard]] std::span<const ProxyIndex> ShortListOf(ProxyIndex proxy) const {
    const List& list = lists_[places_[proxy]];
    return {list.proxies.data(), list.count};
  }

  // A proxy is dirty once it has taken a new path or mode in this window, or has gained a neighbour.
  void MarkDirty(ProxyIndex proxy) { dirty_[proxy / 64] |= std::uint64_t{1} << (proxy % 64); }
  [[nodiscard]] bool IsDirty(ProxyIndex proxy) const { return (dirty_[proxy / 64] >> (proxy % 64) & 1) != 0; }

  // Calls visit(neighbour) for each neighbour. `visit` must not call a method of this object.
  template <class Visit>
  void ForEach(ProxyIndex proxy, const Visit& visit) {
    const List& list = ListOf(proxy);
    const ProxyIndex* first = list.count <= List::kRoom ? list.proxies.data() : &long_lists_[list.proxies[0]];
    const ProxyIndex* const last = first + list.count;
    // One call, so that the visitor can be inlined.
    for (std::uint32_t place = list.latest_added; first != last || place != kNone;)
      visit(first != last ? *first++ : added_[std::exchange(place, added_[place].earlier)].proxy);
  }

  // PrefetchPlace, PrefetchList and PrefetchNeighbours each fetch what the next will read. The proxy must
  // have been prepared.
  void PrefetchPlace(ProxyIndex proxy) const { Fetch(&places_[proxy]); }
  void PrefetchList(ProxyIndex proxy) const { FetchAll(lists_[places_[proxy]]); }
  void PrefetchNeighbours(ProxyIndex proxy) const {
    const List& list = lists_[places_[proxy]];
    if (list.count > List::kRoom) return;
    for (std::uint32_t i = 0; i < list.count; ++i) FetchAll(proxies_[list.proxies[i]]);
  }

 private:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  struct alignas(kCacheLine) List {
    static constexpr std::uint32_t kRoom = 22;

    BoundingSphere reach;
    std::uint32_t count = kNone;  // kNone until the list is made.
    std::uint32_t latest_added = kNone;
    // With more than kRoom neighbours, the first element is their place in `long_lists_`.
    std::array<ProxyIndex, kRoom> proxies;
  };

  struct Added {
    ProxyIndex proxy;
    std::uint32_t earlier;
  };

  [[nodiscard]] bool Holds(const BoundingSphere& reach, const geometry::Arc& arc, double seconds,
                           double radius) const {
    return proxies_.space().Distance(arc.position, reach.centre) + arc.Travel(seconds) + radius <=
           reach.radius;
  }
  // Finds or adds the proxy's list, which may not have been filled yet.
  List& PlaceList(ProxyIndex proxy);
  List& ListOf(ProxyIndex proxy) {
    if (const std::uint32_t place = places_[proxy]; place != kNone && lists_[place].count != kNone)
      return lists_[place];
    return MakeList(proxy);
  }
  List& MakeList(ProxyIndex proxy);
  void MarkThoseThatList(ProxyIndex proxy, std::uint32_t mark);
  void Add(ProxyIndex proxy, ProxyIndex neighbour);

  const Proxies& proxies_;
  const BroadPhase& broad_phase_;
  double end_ = 0;
  std::uint64_t overflows_ = 0;
  bool is_too_long_ = false;
  std::size_t most_widened_ = 0;
  ScratchVector<std::uint32_t> places_;  // By proxy, in `lists_`.
  ScratchVector<List> lists_;            // The first `list_count_` are in use.
  std::uint32_t list_count_ = 0;
  ScratchVector<ProxyIndex> long_lists_;
  ScratchVector<ProxyIndex> found_;
  ScratchVector<std::uint64_t> dirty_;

  // The proxies whose reach has changed since the window began, with their new reaches.
  ScratchVector<std::pair<ProxyIndex, BoundingSphere>> widened_;
  ScratchVector<Added> added_;
  ScratchVector<std::uint32_t> marks_;
};

}  // namespace carom::physics
