#include <gtest/gtest.h>

#include "server/core/physics/model/digest.h"
#include "server/core/prediction/records.h"
#include "tests/core/physics/pinned_scenes.h"

namespace carom::physics {
namespace {

class Pinned : public ::testing::TestWithParam<std::size_t> {};

TEST_P(Pinned, HasItsNumber) {
  const PinnedScene& scene = PinnedScenes()[GetParam()];
  const std::uint64_t found = scene.run();
  EXPECT_EQ(found, scene.pinned) << std::hex << std::uppercase << "0x" << found;
}

INSTANTIATE_TEST_SUITE_P(Scenes, Pinned, ::testing::Range(std::size_t{0}, PinnedScenes().size()),
                         [](const auto& test) { return PinnedScenes()[test.param].name; });

// A client with other physics would predict wrongly, so the server must be able to tell.
TEST(ExactVersion, FollowsThePinnedNumbers) {
  std::uint64_t version = 0;
  for (const PinnedScene& scene : PinnedScenes()) version = Digest(version, scene.pinned);
  EXPECT_EQ(prediction::kExactVersion, version) << std::hex << std::uppercase << "0x" << version;
}

}  // namespace
}  // namespace carom::physics
