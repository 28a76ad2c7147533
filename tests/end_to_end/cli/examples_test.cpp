// Each game in examples/ does what its name says.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "tests/end_to_end/cli/cli_fixture.h"

namespace carom::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::Gt;
using testing::Lt;

struct Point {
  double x, y, z;
};

Point PointOf(const Json& vector) { return {vector.at(0), vector.at(1), vector.at(2)}; }

class Examples : public CliTest {
 protected:
  void Start(const std::string& name) {
    Ok({"create", "s", CAROM_EXAMPLES "/" + name + ".yaml", "--paused"});
  }
  Json Sensors() { return Json::parse(Ok({"info", "s", "--json"})).at("sensors"); }
  double JointOf(const std::string& name) {
    const Json colliders = Json::parse(Ok({"state", "s", "--json"})).at("colliders");
    for (const Json& collider : colliders) {
      if (collider.at("name") == name) return collider.at("joint_position");
    }
    throw std::out_of_range(name);
  }
};

TEST_F(Examples, ThePoolBreakSpreadsTheRackAndStopsOnTheTable) {
  Start("pool");
  EXPECT_THAT(Ok({"step", "s", "1200", "--until-rest"}), EndsWith("at rest\n"));
  const Json balls = Particles();
  int left_the_rack = 0;
  for (const Json& ball : balls) {
    const auto [x, y, z] = PointOf(ball.at("position"));
    EXPECT_LT(std::abs(x), 1.27);
    EXPECT_NEAR(y, 0.0286, 1e-4);
    EXPECT_LT(std::abs(z), 0.635);
    left_the_rack += ball.at("id") != 1 && std::hypot(x - 0.77, z) > 0.3 ? 1 : 0;
  }
  EXPECT_GE(left_the_rack, 8);
  EXPECT_EQ(balls.at(0).at("id"), 1) << "the cue ball is needed for the next shot";
  std::size_t pocketed = 0;
  for (const Json& pocket : Sensors()) pocketed += pocket.at("entered").get<std::size_t>();
  EXPECT_EQ(balls.size() + pocketed, 16);
}

TEST_F(Examples, EveryPoolPocketTakesABall) {
  Start("pool");
  Ok({"remove", "s", "--all"});
  for (const char* velocity : {"0,0,1", "0,0,-1", "2,0,1", "2,0,-1", "-2,0,1", "-2,0,-1"}) {
    Ok({"spawn", "s", "--position", "0,0.0286,0", "--radius", "0.0286", "--velocity", velocity});
    Ok({"step", "s", "120"});
  }
  const Json pockets = Sensors();
  ASSERT_EQ(pockets.size(), 6);
  for (const Json& pocket : pockets) EXPECT_EQ(pocket.at("entered"), 1) << pocket;
}

TEST_F(Examples, TheGaltonBoardFillsItsBinsAsTenTossesOfACoinWould) {
  Start("galton");
  EXPECT_THAT(Ok({"step", "s", "6000", "--until-rest"}), EndsWith("at rest\n"));
  const Json bins = Sensors();
  ASSERT_EQ(bins.size(), 11);
  double expected = 300.0 / 1024;
  double counted_so_far = 0;
  double expected_so_far = 0;
  for (int bin = 0; bin <= 10; ++bin) {
    counted_so_far += bins[bin].at("inside").get<double>();
    expected_so_far += expected;
    // Kolmogorov and Smirnov's bound, which a true binomial sample keeps 999 times in 1,000.
    EXPECT_NEAR(counted_so_far, expected_so_far, 1.95 * std::sqrt(300)) << "up to bin " << bin;
    expected *= (10.0 - bin) / (bin + 1);
  }
  EXPECT_EQ(counted_so_far, 300);
}

TEST_F(Examples, TheBallPitSleepsBetweenDivesAndBearsItsDivers) {
  Start("pit");
  const auto moving = [&] {
    return Json::parse(Ok({"totals", "s", "--json"})).at("answers").at(0).at("totals").at("moving_count");
  };
  Ok({"step", "s", "295"});
  EXPECT_EQ(moving(), 0);
  Ok({"step", "s", "60"});
  EXPECT_GT(moving(), 400);
  EXPECT_THAT(Ok({"step", "s", "3600", "--until-rest"}), EndsWith("at rest\n"));
  const Json balls = Particles();
  ASSERT_EQ(balls.size(), 804);
  for (const Json& ball : balls) {
    const auto [x, y, z] = PointOf(ball.at("position"));
    const double radius = ball.at("radius");
    ASSERT_LT(std::max(std::abs(x), std::abs(z)), 1 - radius + 1e-6);
    // At a packing of 0.58, the balls fill the pit to 0.8 m.
    ASSERT_THAT(y, AllOf(Gt(ball.at("group") == "divers" ? 1.5 * radius : radius - 1e-6), Lt(1.1)));
  }
}

TEST_F(Examples, MarblesClearBothLoopsTurnTheWheelAndTipTheSeesaw) {
  Start("marble-machine");
  Ok({"step", "s", "600"});
  double most_tipped = 0;
  for (int look = 0; look < 20; ++look) {
    Ok({"step", "s", "7"});
    most_tipped = std::max(most_tipped, JointOf("seesaw"));
    for (const Json& ball : Particles()) {
      const auto [x, y, z] = PointOf(ball.at("position"));
      EXPECT_TRUE(x > 0 || y > 0.64) << "a marble has left the track at " << x << ", " << y;
    }
  }
  EXPECT_GT(most_tipped, 15);
  EXPECT_LT(JointOf("wheel"), -720);
}

TEST_F(Examples, TheGasHoldsThePistonWhereTheBarometricFormulaSays) {
  Start("piston");
  Ok({"step", "s", "600"});
  double height = 0;
  for (int look = 0; look < 40; ++look) {
    Ok({"step", "s", "45"});
    height += (0.3 + JointOf("piston")) / 40;
  }
  // The pressure falls from the weight of piston and gas to that of the piston, which is half as much.
  const double ideal = 0.04 / (0.004 * 9.81) * std::log(2);
  // The balls' own size adds their diameter, and four times their share of the volume.
  EXPECT_NEAR(height, 1.04 * ideal + 0.024, 0.03);
}

TEST_F(Examples, TheTumblerTurnsAtItsMotorsSpeedAndKeepsItsGrain) {
  Start("tumbler");
  Ok({"step", "s", "600"});
  EXPECT_NEAR(JointOf("drum") * std::numbers::pi / 180, 26, 1);
  const Json balls = Particles();
  ASSERT_EQ(balls.size(), 160);
  for (const Json& ball : balls) {
    const auto [x, y, z] = PointOf(ball.at("position"));
    ASSERT_LT(std::hypot(x, y), 0.6);
    ASSERT_LT(std::abs(z), 0.2);
  }
}

}  // namespace
}  // namespace carom::test
