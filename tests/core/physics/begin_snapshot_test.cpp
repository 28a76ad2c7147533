#include <gtest/gtest.h>

#include <deque>
#include <future>

#include "server/core/physics/world_snapshot.h"
#include "tests/core/physics/busy_world.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

auto Fields(const ParticleSnapshot& particle) {
  const auto& [id, path, segment, body, expiry, spin, extras] = particle;
  return std::tuple(id, path.arc.position, path.arc.velocity, path.arc.acceleration, path.tick, path.offset,
                    path.motion, segment.duration, segment.collider, segment.piece, segment.stuck_to,
                    segment.ending, segment.clear_ticks, body.radius, body.group, expiry, spin,
                    static_cast<bool>(extras));
}

bool AreEqual(const ParticleExtras& a, const ParticleExtras& b) {
  const auto fields = [](const ParticleExtras& t) {
    return std::tie(t.pinched_by, t.sensors, t.still_at, t.still_seconds, t.island);
  };
  const auto warm_start = [](const WarmStartImpulse& one) {
    return std::tie(one.other, one.normal, one.load, one.friction, one.torque);
  };
  return fields(a) == fields(b) &&
         std::ranges::equal(a.warm_starts, b.warm_starts, {}, warm_start, warm_start);
}

testing::AssertionResult AreEqual(const WorldSnapshot& a, const WorldSnapshot& b) {
  const auto fields = [](const WorldSnapshot& snapshot) {
    return std::tuple(snapshot.tick, snapshot.next_particle_id, snapshot.environment, snapshot.slots.size(),
                      snapshot.free_slots, snapshot.colliders.size(), snapshot.rules.size(),
                      snapshot.islands_to_wake, snapshot.disturbed, snapshot.collider_index_is_stale);
  };
  if (fields(a) != fields(b)) return testing::AssertionFailure() << "the worlds differ at tick " << b.tick;
  for (std::size_t slot = 0; slot < a.slots.size(); ++slot) {
    const Boxed<ParticleExtras>& ours = a.slots[slot].extras;
    const Boxed<ParticleExtras>& theirs = b.slots[slot].extras;
    if (Fields(a.slots[slot]) != Fields(b.slots[slot]) || (ours && theirs && !AreEqual(*ours, *theirs)))
      return testing::AssertionFailure() << "slot " << slot << " differs at tick " << b.tick;
  }
  return testing::AssertionSuccess();
}

// A snapshot that is finished this late is right only if every change was preceded by a copy.
TEST(BeginSnapshot, GivesItsMomentAfterLaterTicksAndCommands) {
  std::size_t asleep = 0;
  for (std::uint64_t seed = 0; seed < SeedCount(3); ++seed) {
    SCOPED_TRACE(seed);
    World world = MakeBusyWorld(seed);
    std::deque<std::pair<std::function<WorldSnapshot()>, WorldSnapshot>> pending;
    for (int tick = 0; tick < 240; ++tick) {
      pending.emplace_back(world.BeginSnapshot(), world.Snapshot());
      Meddle(world, seed);
      pending.emplace_back(world.BeginSnapshot(), world.Snapshot());
      world.Step();
      for (; pending.size() > 4; pending.pop_front())
        ASSERT_TRUE(AreEqual(pending.front().first(), pending.front().second));
      asleep += std::ranges::count_if(pending.back().second.slots, [](const ParticleSnapshot& particle) {
        return particle.extras && particle.extras->island != ParticleId{};
      });
    }
  }
  EXPECT_GT(asleep, 0U);
}

TEST(BeginSnapshot, GivesItsMomentOnAnotherThreadAndLeavesTheWorldAlone) {
  for (std::uint64_t seed = 0; seed < SeedCount(3); ++seed) {
    SCOPED_TRACE(seed);
    World world = MakeBusyWorld(seed);
    World undisturbed = MakeBusyWorld(seed);
    for (int tick = 0; tick < 120; ++tick) {
      const WorldSnapshot expected = world.Snapshot();
      std::future<WorldSnapshot> snapshot = std::async(std::launch::async, world.BeginSnapshot());
      std::future<void> dropping = std::async(
          std::launch::async, [unwanted = world.BeginSnapshot()]() mutable { unwanted = nullptr; });
      for (World* each : {&world, &undisturbed}) {
        Meddle(*each, seed);
        each->Step();
      }
      dropping.get();
      ASSERT_TRUE(AreEqual(snapshot.get(), expected));
    }
    EXPECT_TRUE(AreEqual(world.Snapshot(), undisturbed.Snapshot()));
  }
}

// Every particle is due in the first tick, and there are enough for the two threads to meet.
TEST(BeginSnapshot, RacesATickThatChangesEveryParticle) {
  World world = MakeWorld({}, {Room({1, 1, 1})}, {});
  world.Spawn(Ball(Vec3{0}), {.count = 20'000, .spread = Vec3{0.9}, .speed = 100});
  for (int tick = 0; tick < 5; ++tick) {
    const WorldSnapshot expected = world.Snapshot();
    std::future<WorldSnapshot> snapshot = std::async(std::launch::async, world.BeginSnapshot());
    world.Step();
    ASSERT_TRUE(AreEqual(snapshot.get(), expected));
  }
}

TEST(BeginSnapshot, OutlivesTheWorld) {
  auto world = std::make_unique<World>(MakeBusyWorld(1));
  Play(*world, 0.5);
  const WorldSnapshot expected = world->Snapshot();
  const std::function<WorldSnapshot()> late = world->BeginSnapshot();
  std::future<WorldSnapshot> meanwhile = std::async(std::launch::async, world->BeginSnapshot());
  world->Step();
  *world = MakeBusyWorld(2);
  world->Step();
  world.reset();
  EXPECT_TRUE(AreEqual(meanwhile.get(), expected));
  EXPECT_TRUE(AreEqual(late(), expected));
}

// Large enough to have its particles in single pages, a full slab and part of another.
TEST(BeginSnapshot, OutlivesALargeWorld) {
  constexpr std::uint32_t kCount = 100'000;
  auto world = std::make_unique<World>();
  world->Spawn(Ball(Vec3{0}), {.count = kCount, .spread = Vec3{10}});
  const std::function<WorldSnapshot()> late = world->BeginSnapshot();
  world.reset();
  const WorldSnapshot snapshot = late();
  ASSERT_EQ(snapshot.slots.size(), kCount);
  for (std::uint32_t slot = 0; slot < kCount; ++slot)
    ASSERT_EQ(snapshot.slots[slot].id, ParticleId{slot + 1});
}

TEST(BeginSnapshot, WorksForAnEmptyWorldThatThenGrows) {
  World world;
  const std::function<WorldSnapshot()> snapshot = world.BeginSnapshot();
  world.Spawn(Ball(Vec3{0}), {.count = 1000, .spread = Vec3{10}});
  world.Step();
  EXPECT_TRUE(AreEqual(snapshot(), World().Snapshot()));
}

}  // namespace
}  // namespace carom::physics
