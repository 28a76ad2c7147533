#include "server/physics/crowd/neighbours.h"

#include <gtest/gtest.h>

#include "server/physics/crowd/tuning.h"

namespace carom::physics {
namespace {

constexpr int kSide = 45;
constexpr std::size_t kCount = kSide * kSide * kSide;
constexpr double kTick = 1.0 / 60;

// Still balls on a lattice, of which the first few cross it many times in a tick.
struct Lattice {
  Lattice(double spacing, std::size_t bullets) {
    for (std::size_t i = 0; i < kCount; ++i) {
      const Vec3 place(i % kSide, i / kSide % kSide, i / kSide / kSide);
      members.list.push_back(
          {.stretch = {{place * spacing, Vec3{0}}, 0, geometry::kInfinity}, .radius = 0.05});
      if (i < bullets) Shoot(i);
    }
  }

  void Shoot(MemberIndex index) { members[index].stretch.arc.velocity = {1e5, 0, 0}; }

  [[nodiscard]] std::size_t Listed() const {
    std::size_t listed = 0;
    for (MemberIndex index = 0; index < kCount; ++index)
      neighbours.ForEach(index, [&](MemberIndex) { ++listed; });
    return listed / 2;
  }

  Scenery scenery;
  Flight flight{{}, kTick};
  TickContext context{scenery, flight};
  ParticleStore store;
  Members members{context, store};
  Neighbours neighbours{members};
};

TEST(Neighbours, OfAFewBulletsAreTheWholeCrowd) {
  Lattice lattice(1, 3);
  ASSERT_TRUE(lattice.neighbours.Find(0, kTick, true));
  EXPECT_EQ(lattice.Listed(), 3 * (kCount - 3) + 3);
  EXPECT_EQ(lattice.neighbours.overflows(), 0);
}

TEST(Neighbours, OfLargeBallsInsideACrowdAreBounded) {
  Lattice one(1, 0);
  one.members[0].radius = 100;
  ASSERT_TRUE(one.neighbours.Find(0, kTick, true));
  EXPECT_EQ(one.Listed(), kCount - 1);
  EXPECT_EQ(one.neighbours.overflows(), 0);

  Lattice many(1, 0);
  for (MemberIndex index = 0; index < 1000; ++index) many.members[index].radius = 100;
  ASSERT_TRUE(many.neighbours.Find(0, kTick, true));
  EXPECT_LT(many.Listed(), 3 * (kHeapPairs + kFarPairsPerMember * kCount) + 1000 * kMaxNeighbours);
  EXPECT_GT(many.neighbours.overflows(), 0);
}

TEST(Neighbours, StayInProportionToTheCrowd) {
  constexpr std::size_t kMost = kHeapPairs + (kFarPairsPerMember + 1) * kCount;
  Lattice heap(0, 0);
  ASSERT_TRUE(heap.neighbours.Find(0, kTick, true));
  EXPECT_LT(heap.Listed(), kMost);
  EXPECT_GT(heap.neighbours.overflows(), 0);

  Lattice volley(1, 1000);
  EXPECT_FALSE(volley.neighbours.Find(0, kTick, true));
  ASSERT_TRUE(volley.neighbours.Find(0, kTick, false));
  EXPECT_LT(volley.Listed(), kMost);
  EXPECT_GT(volley.neighbours.overflows(), 0);

  Lattice struck(1, 0);
  ASSERT_TRUE(struck.neighbours.Find(0, kTick, true));
  for (MemberIndex index = 0; index < 1000; ++index) {
    struck.Shoot(index);
    struck.neighbours.Follow(index, 0);
  }
  EXPECT_GT(struck.Listed(), kCount);
  EXPECT_LT(struck.Listed(), kMost);
  EXPECT_GT(struck.neighbours.overflows(), 0);
}

}  // namespace
}  // namespace carom::physics
