// All the contacts between the grains of a pile, in an order that threads and vector lanes can share.
//
// The grains are cut into blocks. A batch has the links from one block to itself and to the next, so the even
// batches share no grain, nor do the odd. The few links that go further are in one last batch. Within a batch
// the links are coloured, some at a time, so that no two of a colour share a grain, and bundled by colour.
#pragma once

#include <span>
#include <vector>

#include "server/physics/crowd/grains.h"
#include "server/physics/crowd/link_bundle.h"

namespace carom::physics {

// How two grains stand to each other at the end of a window, if they are close or bear on each other.
struct Meeting {
  std::uint32_t a;
  std::uint32_t b;
  Response response;
  bool is_close;  // They belong to one pile.
  bool is_held;   // They bear on each other or overlap, enough to need the solver.
  bool is_touching;
};

class Links {
 public:
  Links(Members& members, Grains& grains) : members_(members), grains_(grains) {}

  // Takes the pairs from Grains::List, and starts from what the particles' bonds bore.
  void List(std::span<const MemberPair> pairs, const Substep& substep, double window_seconds);

  void BeginSubstep();
  void Solve();
  // Solves once more, and reports the impacts of the substep that began at `time`.
  void SolveAndReport(double time);

  // Adds the impulses to the particles' bonds.
  void Finish(Report& report);
  // After Finish.
  template <class Visit>
  void ForEachMeeting(const Visit& visit) const {
    for (const Batch& batch : batches()) {
      for (const Meeting& meeting : batch.meetings) visit(meeting);
    }
  }

 private:
  struct alignas(kCacheLine) Batch {
    std::vector<MemberPair> pairs;
    std::vector<std::uint8_t> colours;
    std::vector<LinkEnds> ends;
    std::vector<LinkBundle> bundles;  // It may have more than there are ends.
    std::vector<Meeting> meetings;
    Report report;
  };

  [[nodiscard]] std::span<const Batch> batches() const { return std::span(batches_).first(block_count_ + 1); }
  void Divide(std::span<const MemberPair> pairs);
  // The older particle keeps the bond.
  [[nodiscard]] MemberPair OlderFirst(MemberPair pair) const {
    return grains_.owners[pair.a].id < grains_.owners[pair.b].id ? pair : MemberPair{pair.b, pair.a};
  }
  [[nodiscard]] const std::vector<Bond>& BondsOf(MemberPair pair) const {
    return grains_.owners[OlderFirst(pair).a].ties->bonds;
  }
  void Colour(std::span<const MemberPair> pairs, double window_seconds, std::vector<std::uint8_t>& colours);
  void Bundle(std::span<const MemberPair> pairs, std::uint32_t nobody, Batch& batch);
  void Fill(MemberPair pair, LinkEnds& ends, LinkBundle& links, unsigned lane) const;
  void ReportImpacts(Batch& batch, double time);
  void Finish(Batch& batch);

  // Calls work(batch) for each, at the same time only for those that share no grain.
  template <class Work>
  void InPhases(const Work& work);

  Members& members_;
  Grains& grains_;
  Substep substep_;
  std::size_t block_count_ = 0;
  std::vector<Batch> batches_;
  std::vector<std::uint64_t> colours_taken_;  // By grain, within the batch in hand.
};

}  // namespace carom::physics
