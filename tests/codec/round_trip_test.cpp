#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "proto/codec/decoder.h"
#include "proto/codec/encoder.h"
#include "proto/codec/trajectory.h"
#include "proto/limits.h"

namespace carom::codec {
namespace {

using Random = std::mt19937_64;

const Rules kRules{60, 5e-4, 1.25e-4, 3.125e-5, {0, -9.81, 0}, {2, 0, 0}, 0.1};

Steps RandomSteps(Random& random, int bits) {
  const std::int64_t most = kMaxValue >> (52 - bits);
  std::uniform_int_distribution<std::int64_t> value(-most, most);
  return {value(random), value(random), value(random)};
}

std::vector<Update> RandomUpdates(Random& random, std::size_t count, int bits) {
  std::vector<Update> updates(count);
  const std::uint64_t widest_gap = std::uint64_t{1} << (random() % 14);
  std::uint32_t slot = 0;
  for (Update& update : updates) {
    update.slot = slot += random() % widest_gap;
    ++slot;
    update.motion = static_cast<Motion>(random() % 4);
    if (update.motion == Motion::kRemoved) continue;
    update.lead = random() % kLeadStepsPerTick;
    update.age = random() % 30'000;
    update.position = RandomSteps(random, bits);
    if (update.motion != Motion::kStill) update.velocity = RandomSteps(random, bits);
    if (update.motion == Motion::kAccelerating) update.acceleration = RandomSteps(random, bits);
    if (random() % 2 == 0) update.spin = RandomSteps(random, bits);
    if (update.motion == Motion::kAccelerating && random() % 2 == 0)
      update.spin_rate = RandomSteps(random, bits);
    if (random() % 2 == 0) continue;
    update.identity = {.id = 1 + random() % kMaxValue,
                       .radius = std::uniform_real_distribution(1e-6, 9.0)(random)};
    update.identity->group = random() % 256;
    if (random() % 2 == 0) update.identity->color = random() % 0x1000000;
  }
  return updates;
}

std::vector<std::string> Encode(const std::optional<Rules>& rules, const std::vector<Update>& updates) {
  Encoder encoder(rules);
  for (const Update& update : updates) encoder.Add(update);
  return std::move(encoder).Finish();
}

Changes DecodeAndSort(const std::vector<std::string>& chunks) {
  Changes changes;
  for (const std::string& chunk : chunks) Decode(chunk, changes);
  std::ranges::sort(changes.updates, {}, &Update::slot);
  return changes;
}

TEST(Codec, UpdatesOfEveryWidthComeBackUnchanged) {
  for (int seed = 0; seed < 106; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto rules = seed % 2 == 0 ? std::optional(kRules) : std::nullopt;
    const std::vector<Update> updates = RandomUpdates(random, random() % 3000, seed / 2);
    const Changes changes = DecodeAndSort(Encode(rules, updates));
    EXPECT_EQ(changes.rules, rules);
    ASSERT_TRUE(changes.updates == updates);
  }
}

TEST(Codec, ParticlesWithoutSpinDoNotPayForOneWithIt) {
  Random random(3);
  std::vector<Update> updates(1000);
  for (std::uint32_t slot = 0; slot < updates.size(); ++slot)
    updates[slot] = {.slot = slot, .position = RandomSteps(random, 16), .velocity = RandomSteps(random, 16)};
  const std::size_t without = Encode(std::nullopt, updates).at(0).size();
  updates[500].spin = RandomSteps(random, 20);
  EXPECT_LT(Encode(std::nullopt, updates).at(0).size(), without + 50);
}

TEST(Codec, ALargeFrameIsCutIntoChunksUnderTheLimit) {
  Random random(1);
  const std::vector<Update> updates = RandomUpdates(random, 60'000, 52);
  const std::vector<std::string> chunks = Encode(kRules, updates);
  EXPECT_GT(chunks.size(), 1);
  for (const std::string& chunk : chunks) EXPECT_LT(chunk.size(), kChunkBytes);
  EXPECT_TRUE(DecodeAndSort(chunks).updates == updates);
}

TEST(Codec, AChunkHoldsALimitedNumberOfUpdates) {
  std::vector<Update> updates(kMaxChunkUpdates + 1, {.motion = Motion::kRemoved});
  for (std::uint32_t slot = 0; slot < updates.size(); ++slot) updates[slot].slot = slot;
  const std::vector<std::string> chunks = Encode(std::nullopt, updates);
  ASSERT_EQ(chunks.size(), 2);
  EXPECT_TRUE(DecodeAndSort(chunks).updates == updates);

  // Without the end mark of the first and the header of the second, they make one chunk.
  const std::string joined = chunks[0].substr(0, chunks[0].size() - 1) + chunks[1].substr(2);
  EXPECT_THAT([&] { DecodeAndSort({joined}); },
              testing::ThrowsMessage<DecodeError>(testing::HasSubstr("too many")));
}

TEST(Codec, AChunkCutAnywhereIsRefusedAndChangesNothing) {
  Random random(2);
  const std::string chunk = Encode(kRules, RandomUpdates(random, 60, 20)).at(0);
  const std::vector<Update> earlier = RandomUpdates(random, 3, 20);
  for (std::size_t length = 1; length < chunk.size(); ++length) {
    Changes changes{.updates = earlier};
    ASSERT_THROW(Decode(chunk.substr(0, length), changes), DecodeError) << length;
    ASSERT_TRUE(changes.updates == earlier && !changes.rules) << length;
  }
}

void Damage(std::string& chunk, Random& random) {
  const std::size_t at = random() % chunk.size();
  switch (random() % 4) {
    case 0:
      chunk[at] = static_cast<char>(chunk[at] ^ (1 << (random() % 8)));
      break;
    case 1:
      chunk[at] = static_cast<char>(random() % 2 == 0 ? 0xFF : random());
      break;
    case 2:
      chunk.insert(at, 1 + random() % 9, static_cast<char>(random()));
      break;
    default:
      chunk.erase(at, 1);
  }
}

// Damage to a packed value gives another legal value, which no decoder could tell from the first.
TEST(Codec, DamagedChunksAreRefusedOrGiveFewAndFinitePaths) {
  int refused = 0;
  int taken = 0;
  for (int seed = 0; seed < 10'000; ++seed) {
    Random random(seed);
    const std::size_t count = 1 + random() % 12;
    std::string chunk = Encode(kRules, RandomUpdates(random, count, seed % 53)).at(0);
    for (int times = 0; times <= seed % 3; ++times) Damage(chunk, random);
    Changes changes;
    try {
      Decode(chunk, changes);
    } catch (const DecodeError&) {
      ++refused;
      continue;
    }
    ++taken;
    ASSERT_LE(changes.updates.size(), chunk.size()) << seed;
    const Rules rules = changes.rules.value_or(kRules);
    for (const Update& update : changes.updates) {
      const Trajectory trajectory = TrajectoryOf(update, rules);
      const Vec3 position =
          trajectory.PositionAt(WeightsAfter(update.age + 0.5, 1 / rules.tick_rate, trajectory.drag));
      ASSERT_TRUE(std::isfinite(position.x + position.y + position.z)) << seed;
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(taken, 100);
}

}  // namespace
}  // namespace carom::codec
