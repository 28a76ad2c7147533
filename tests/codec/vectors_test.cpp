// The test vectors pin the format for every decoder. Their bytes come from a separate encoder, and their
// paths from stepping tick by tick in 60-digit arithmetic.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <fstream>
#include <glm/geometric.hpp>
#include <nlohmann/json.hpp>

#include "proto/codec/decoder.h"
#include "proto/codec/encoder.h"
#include "proto/codec/trajectory.h"

namespace carom::codec {
namespace {

using nlohmann::json;

json Vectors(const char* section) { return json::parse(std::ifstream(CAROM_TEST_VECTORS)).at(section); }

std::string Bytes(const json& hex) { return boost::algorithm::unhex(hex.get<std::string>()); }

Vec3 VectorFrom(const json& list) {
  return {list[0].get<double>(), list[1].get<double>(), list[2].get<double>()};
}

Rules RulesFrom(const json& rules) {
  return {rules.at("tick_rate"),
          rules.at("position_step"),
          rules.at("velocity_step"),
          rules.at("acceleration_step"),
          VectorFrom(rules.at("gravity")),
          VectorFrom(rules.at("wind")),
          rules.at("drag")};
}

Update UpdateFrom(const json& fields) {
  const std::array<std::string, 4> motions{"flying", "accelerating", "still", "removed"};
  Update update{
      .slot = fields.at("slot"),
      .motion = static_cast<Motion>(std::ranges::find(motions, fields.at("motion").get<std::string>()) -
                                    motions.begin()),
      .lead = fields.value<std::uint8_t>("lead", 0),
      .age = fields.value("age", 0U),
      .position = fields.value("position", Steps{}),
      .velocity = fields.value("velocity", Steps{}),
      .acceleration = fields.value("acceleration", Steps{}),
      .spin = fields.value("spin", Steps{}),
      .spin_rate = fields.value("spin_rate", Steps{}),
  };
  if (fields.contains("id")) {
    update.identity = {.id = fields.at("id"), .radius = fields.at("radius"), .group = fields.at("group")};
    if (fields.contains("color")) update.identity->color = fields.at("color").get<std::uint32_t>();
  }
  return update;
}

Changes ChangesFrom(const json& frame) {
  Changes changes;
  if (frame.contains("rules")) changes.rules = RulesFrom(frame.at("rules"));
  for (const json& update : frame.at("updates")) changes.updates.push_back(UpdateFrom(update));
  return changes;
}

TEST(TestVectors, FramesDecodeToTheirUpdates) {
  const json frames = Vectors("frames");
  ASSERT_FALSE(frames.empty());
  for (const json& frame : frames) {
    SCOPED_TRACE(frame.at("name").get<std::string>());
    Changes changes;
    for (const json& chunk : frame.at("chunks")) Decode(Bytes(chunk), changes);
    const Changes expected = ChangesFrom(frame);
    EXPECT_EQ(changes.rules, expected.rules);
    EXPECT_EQ(changes.updates, expected.updates);
  }
}

TEST(TestVectors, TheEncoderWritesTheCanonicalOnes) {
  int checked = 0;
  for (const json& frame : Vectors("frames")) {
    if (!frame.at("canonical").get<bool>()) continue;
    SCOPED_TRACE(frame.at("name").get<std::string>());
    Changes changes = ChangesFrom(frame);
    std::ranges::sort(changes.updates, {}, &Update::slot);
    Encoder encoder(changes.rules);
    for (const Update& update : changes.updates) encoder.Add(update);
    EXPECT_THAT(std::move(encoder).Finish(), testing::ElementsAre(Bytes(frame.at("chunks").at(0))));
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

TEST(TestVectors, BadChunksAreRefusedWithTheirCause) {
  const json cases = Vectors("refused");
  ASSERT_FALSE(cases.empty());
  for (const json& bad : cases) {
    SCOPED_TRACE(bad.at("name").get<std::string>());
    Changes changes;
    EXPECT_THAT([&] { Decode(Bytes(bad.at("chunk")), changes); },
                testing::ThrowsMessage<DecodeError>(testing::HasSubstr(bad.at("error").get<std::string>())));
  }
}

TEST(TestVectors, PathsPassThroughTheirSamples) {
  const json paths = Vectors("paths");
  ASSERT_FALSE(paths.empty());
  for (const json& path : paths) {
    const Rules rules = RulesFrom(path.at("rules"));
    const Trajectory trajectory = TrajectoryOf(UpdateFrom(path.at("update")), rules);
    for (const json& sample : path.at("samples")) {
      SCOPED_TRACE(path.at("name").dump() + " at " + sample.at("ticks").dump());
      const Weights weights = WeightsAfter(sample.at("ticks"), 1 / rules.tick_rate, trajectory.drag);
      EXPECT_LT(glm::distance(trajectory.PositionAt(weights), VectorFrom(sample.at("position"))), 1e-12);
      EXPECT_LT(glm::distance(trajectory.VelocityAt(weights), VectorFrom(sample.at("velocity"))), 1e-12);
    }
  }
}

}  // namespace
}  // namespace carom::codec
