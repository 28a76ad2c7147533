// Takes the piled members through one window.
//
// The method is sequential impulses in small substeps, each started from the impulses of the one before, as
// in Box2D's Soft Step. Our contacts are rigid, and overlaps are mended by moving the balls rather than by
// giving them speed, so that parting adds no energy.
#pragma once

#include <vector>

#include "server/physics/crowd/footing.h"
#include "server/physics/crowd/links.h"

namespace carom::physics {

class PileSolver {
 public:
  explicit PileSolver(Members& members) : members_(members), links_(members, grains_) {}

  // Returns false if no member is piled.
  [[nodiscard]] bool Begin(BroadPhase& broad_phase, double start, double end);
  void SitOut() { grains_.owners.clear(); }
  // Returns whether there are more substeps to take.
  [[nodiscard]] bool TakeSubstep();
  // Leaves the impulses in the particles' bonds.
  void Finish(Report& report);

  [[nodiscard]] const Grains& grains() const { return grains_; }
  [[nodiscard]] const Links& links() const { return links_; }
  [[nodiscard]] const Footing& FootingAt(std::uint32_t grain) const { return footings_[grain]; }

 private:
  [[nodiscard]] double ShareOfSubsteps(double calm_speed) const;
  void ChooseSubstep(double seconds);
  void Pull(std::uint32_t index);
  void SolveWalls(std::uint32_t index);
  void Advance(std::uint32_t index, FootingFinder& finder);
  [[nodiscard]] Particle& ParticleOf(std::uint32_t grain) const { return *grains_.owners[grain].particle; }
  void PrefetchWalls(std::uint32_t index) const;
  [[nodiscard]] double Now() const { return start_ + substep_.seconds * substeps_taken_; }

  // Calls work(grain, finder) for each grain.
  template <class Work>
  void OnGrains(const Work& work);

  Members& members_;
  double start_ = 0;
  Vec3 gravity_{0};
  Substep substep_;
  int substeps_ = 0;
  int substeps_taken_ = 0;

  Grains grains_;
  std::vector<MemberPair> pairs_;
  Links links_;
  std::vector<Footing> footings_;     // It may have more than there are grains.
  std::vector<std::uint8_t> walled_;  // Each grain's `has_walls`, for a pass that skips the others.
  std::vector<Report> reports_;
};

}  // namespace carom::physics
