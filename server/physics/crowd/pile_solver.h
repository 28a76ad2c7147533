// Takes the piled members through one window.
//
// The method is sequential impulses in small substeps, each started from the impulses of the one before, as
// in Box2D's Soft Step. Our contacts are rigid, and overlaps are mended by moving the balls rather than by
// giving them speed, so that parting adds no energy.
//
// The grains are sorted along the pile's longest side and cut into blocks. Links within blocks, and then
// links between two blocks that are next to each other, share no grain, and are solved at the same time in
// an order that does not depend on the threads.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "server/physics/crowd/footing.h"
#include "server/physics/crowd/members.h"

namespace carom::physics {

class PileSolver {
 public:
  explicit PileSolver(Members& members) : members_(members) {}

  // Takes the piled members, and the stuck ones that they may meet. Returns false if there are none.
  [[nodiscard]] bool Begin(std::span<const MemberPair> pairs, double start, double end);
  // Returns whether there are more substeps to take.
  [[nodiscard]] bool Substep();
  // Leaves the impulses in the particles' bonds.
  void Finish(Report& report);

  [[nodiscard]] std::size_t size() const { return grains_.size(); }
  [[nodiscard]] MemberIndex MemberOf(std::uint32_t grain) const { return members_of_[grain]; }
  [[nodiscard]] const Grain& GrainAt(std::uint32_t grain) const { return grains_[grain]; }
  [[nodiscard]] const Footing& FootingAt(std::uint32_t grain) const { return footings_[grain]; }
  [[nodiscard]] double substep_seconds() const { return substep_; }

  template <class Visit>
  void ForEachLink(const Visit& visit) const {
    for (const Phase& phase : phases_) {
      for (const Batch& batch : phase) {
        for (const Link& link : batch.links) visit(link);
      }
    }
  }

 private:
  struct Batch {
    std::vector<Link> links;
    Report report;
  };
  using Phase = std::vector<Batch>;

  void ListGrains(std::span<const MemberPair> pairs);
  void ChooseSubstep(double seconds);
  void ListLinks(std::span<const MemberPair> pairs);
  void TakeUpBond(Link& link) const;
  void BeginLink(Link& link);
  void FinishLink(Link& link, Report& report);
  [[nodiscard]] Particle& ParticleOf(std::uint32_t grain) const {
    return members_.ParticleOf(members_of_[grain]);
  }
  [[nodiscard]] double Now() const { return start_ + substep_ * substeps_taken_; }

  // Calls work(grain, finder) for each grain that can move.
  template <class Work>
  void OnGrains(const Work& work);
  // Calls work(link, report) for each link.
  template <class Work>
  void OnLinks(const Work& work);

  Members& members_;
  double start_ = 0;
  double substep_ = 0;
  double lasting_speed_ = 0;
  int substeps_ = 0;
  int substeps_taken_ = 0;

  std::vector<MemberIndex> members_of_;
  std::vector<std::uint32_t> grain_of_;
  std::vector<Grain> grains_;
  std::vector<Footing> footings_;
  std::vector<Report> block_reports_;
  // Within blocks; across even boundaries; across odd ones; and all others, in one batch.
  std::array<Phase, 4> phases_;
};

}  // namespace carom::physics
