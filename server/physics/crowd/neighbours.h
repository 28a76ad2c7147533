// Which members could meet within a window of time.
//
// Each member has a reach: a sphere that holds it through the window, whichever way it is turned. Members
// whose reaches overlap are neighbours. One that is struck so hard that it could leave its reach gets a
// larger one, and more neighbours.
#pragma once

#include <span>
#include <vector>

#include "server/physics/crowd/members.h"
#include "server/physics/crowd/sphere_grid.h"

namespace carom::physics {

class Neighbours {
 public:
  explicit Neighbours(const Members& members) : members_(members) {}

  // Begins a window. If allowed to, it gives up and returns false when a shorter one would serve better.
  [[nodiscard]] bool Find(double start, double end, bool may_give_up);
  // How many times in this window a member has had more neighbours than it looks for.
  [[nodiscard]] std::uint64_t overflows() const { return overflows_; }

  // As of the window's start.
  [[nodiscard]] std::span<const MemberPair> pairs() const { return pairs_; }

  // Those of them that may come close on the paths that they have then.
  [[nodiscard]] std::span<const MemberPair> approaching() const { return approaching_; }

  // Call it when the member has taken a new path at `time`. Returns the work that it took.
  std::uint64_t Follow(MemberIndex member, double time);

  void Prefetch(MemberIndex member) const {
    Fetch(&starts_[member]);
    Fetch(&latest_added_[member]);
    Fetch(&reaches_[member]);
  }

  void PrefetchList(MemberIndex member) const { Fetch(lists_.data() + starts_[member]); }

  template <class Visit>
  void ForEach(MemberIndex member, const Visit& visit) const {
    for (std::uint32_t place = starts_[member]; place < starts_[member + 1]; ++place) visit(lists_[place]);
    for (std::uint32_t place = latest_added_[member]; place != kNone; place = added_[place].earlier)
      visit(added_[place].member);
  }

 private:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  struct Added {
    MemberIndex member;
    std::uint32_t earlier;
  };

  // A member's motion over the window, roughly and in few bytes.
  struct Glance {
    glm::vec3 move;
    float radius;  // Its own, and all that the rest leaves out.
  };

  struct Found {
    std::vector<MemberPair> pairs;
    std::vector<MemberPair> approaching;
  };

  [[nodiscard]] bool MayApproach(MemberIndex a, MemberIndex b) const;
  // A test of whether the member can meet those of a kind.
  [[nodiscard]] auto KindsMetBy(MemberIndex member) const {
    return [this, group = members_[member].group](SphereGrid::Kind kind) {
      return kind == 0 || members_.context.scenery.rules().Between(group, group_of_kind_[kind]).response !=
                              Response::kPass;
    };
  }
  void SetKinds();
  [[nodiscard]] std::size_t MostFarPairs() const;
  // Returns a typical member's travel.
  double SetReaches(double start);
  [[nodiscard]] bool IsCrowded() const;
  // Returns false if a member that travels far has more neighbours than it looks for.
  bool FindPairs();
  void ListByMember();
  void Add(MemberIndex member, MemberIndex neighbour);

  const Members& members_;
  double end_ = 0;
  std::uint64_t overflows_ = 0;
  std::vector<Reach> reaches_;
  // Each group that passes some member is a kind of its own. Kind 0 is the rest, which meet everyone.
  std::vector<SphereGrid::Kind> kinds_;
  std::vector<Group> group_of_kind_;
  SphereGrid grid_;
  std::vector<Glance> glances_;
  std::vector<Found> found_;
  std::vector<MemberPair> approaching_;
  std::vector<MemberPair> pairs_;
  std::vector<std::uint32_t> starts_;
  std::vector<MemberIndex> lists_;

  // Of members whose reach has changed since the grid was built.
  std::vector<std::pair<MemberIndex, Reach>> strays_;
  std::vector<std::uint32_t> latest_added_;
  std::vector<Added> added_;
  std::vector<std::uint32_t> marks_;
};

}  // namespace carom::physics
