#include "clients/viewer/model/looks.h"

#include <gtest/gtest.h>

namespace carom::viewer {
namespace {

TEST(BallLookFinderTest, ABallTakesTheFirstLookThatFitsItsGroupAndItsId) {
  const std::vector<BallLook> looks{
      {.group = "red", .particle = 1}, {.group = "red"}, {.particle = 2}, {.particle = 2}};
  const std::vector<std::string> groups{"default", "red"};
  const BallLookFinder finder(looks, groups);
  EXPECT_EQ(finder.Find({.id = 1, .group = 1}), 0);
  EXPECT_EQ(finder.Find({.id = 2, .group = 1}), 1);
  EXPECT_EQ(finder.Find({.id = 2, .group = 0}), 2);
  EXPECT_EQ(finder.Find({.id = 1, .group = 0}), looks.size());
  EXPECT_EQ(finder.Find({.id = 2, .group = 7}), 2) << "a group whose name has not come yet";
}

}  // namespace
}  // namespace carom::viewer
