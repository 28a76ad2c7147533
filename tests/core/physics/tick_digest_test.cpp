#include <gtest/gtest.h>
#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <set>

#include "server/core/physics/world_snapshot.h"
#include "tests/core/physics/busy_world.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

constexpr int kTicks = 200;

std::vector<std::uint32_t> Digests(std::uint64_t seed, const std::function<void(World&)>& step) {
  World world = MakeBusyWorld(seed);
  std::vector<std::uint32_t> digests;
  for (int tick = 0; tick < kTicks; ++tick) {
    Meddle(world, seed);
    step(world);
    digests.push_back(world.tick_digest());
  }
  return digests;
}

TEST(TickDigest, IgnoresThreadsYieldsFiltersViewersAndReads) {
  for (std::uint64_t seed = 0; seed < SeedCount(3); ++seed) {
    SCOPED_TRACE(seed);
    const auto alone = tbb::task_arena(1).execute([&] { return Digests(seed, [](World& w) { w.Step(); }); });
    EXPECT_EQ(std::set(alone.begin(), alone.end()).size(), alone.size());
    std::vector<Slot> changed;
    EXPECT_EQ(alone, Digests(seed, [&](World& world) {
                while (!world.Step({.events = {EventFilter{}}, .should_yield = [] { return true; }})) {
                }
                world.TakeChangedSlots(changed);
                std::ignore = world.Hash();
                std::ignore = world.BeginSnapshot();
              }));
  }
}

TEST(TickDigest, IsTheSameInAWorldRestoredBeforeEveryTick) {
  for (std::uint64_t seed = 0; seed < SeedCount(3); ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_EQ(Digests(seed, [](World& world) { world.Step(); }), Digests(seed, [](World& world) {
                world = World(world.Snapshot());
                world.Step();
              }));
  }
}

// Only the low 16 bits of a due tick are kept, and a restored world wakes its crowd to look.
TEST(TickDigest, LeavesOutParticlesThatAreOnlyLookedAt) {
  ParticleSpec brief = Ball({0, 0.05, 0});
  brief.lifetime = (65536 + 20) / 60.0;
  World world = MakeCrowd(kEarth, {Floor()}, {brief, Ball({1, 0.05, 0})});
  World other = MakeCrowd(kEarth, {Floor()}, {Ball({2, 0.05, 0}), Ball({3, 0.05, 0})});
  for (int tick = 0; tick < 40; ++tick) {
    if (tick == 10) other = World(other.Snapshot());
    world.Step();
    other.Step();
    EXPECT_EQ(world.tick_digest() == other.tick_digest(), tick > 0) << tick;
  }
}

TEST(TickDigest, ShowsOneUlpAtTheFirstTickThatWorksOnTheParticle) {
  int shown = 0;
  for (std::uint64_t seed = 0; seed < SeedCount(2); ++seed) {
    World start = MakeBusyWorld(seed);
    Play(start, 0.5);
    for (Slot slot = 0; slot < start.slot_count(); slot += 5) {
      if (!start.IsOccupied(slot)) continue;
      WorldSnapshot snapshot = start.Snapshot();
      geometry::Arc& arc = snapshot.slots[slot].path.arc;
      double& number = (slot % 2 == 0 ? arc.position : arc.velocity)[static_cast<int>(slot % 3)];
      number = std::nextafter(number, geometry::kInfinity);
      const Path nudged = snapshot.slots[slot].path;
      World one(start.Snapshot());
      World two(std::move(snapshot));
      const auto is_untouched = [&] {
        return two.Find(start.IdOf(slot)) && two.PathOf(slot).tick == nudged.tick &&
               two.PathOf(slot).arc.position == nudged.arc.position;
      };
      for (int tick = 0; tick < 20 && is_untouched(); ++tick) {
        one.Step();
        two.Step();
      }
      // Rounding may swallow the difference, and then there is nothing to show.
      if (is_untouched() || one.Hash() == two.Hash()) continue;
      EXPECT_NE(one.tick_digest(), two.tick_digest()) << "seed " << seed << ", slot " << slot;
      ++shown;
    }
  }
  EXPECT_GT(shown, 20);
}

// A spin about the normal changes nothing else, so only the spin itself can show it.
TEST(TickDigest, ShowsASpinOnceFrictionActsOnIt) {
  const auto digest = [](double spin) {
    ParticleSpec ball = Ball({0, 0.06, 0}, {0, -1, 0});
    ball.body.material.friction = 0.5;
    ball.state.spin.y = spin;
    World world = MakeWorld({}, {Floor()}, {ball});
    world.Step();
    return world.tick_digest();
  };
  EXPECT_NE(digest(1), digest(std::nextafter(1.0, 2.0)));
}

TEST(TickDigest, ShowsADrivenCollider) {
  const auto digest = [](double speed) {
    World world = MakeWorld({}, {Floor()}, {});
    world.DriveCollider(ColliderId{1}, {0, speed, 0}, Vec3{0});
    world.Step();
    return world.tick_digest();
  };
  EXPECT_NE(digest(1), digest(std::nextafter(1.0, 2.0)));
}

}  // namespace
}  // namespace carom::physics
