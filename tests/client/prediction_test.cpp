#include "clients/cpp/player/prediction.h"

#include <glm/gtc/quaternion.hpp>

#include "clients/cpp/player/correction_smoother.h"
#include "tests/client/messages.h"

namespace carom::client {
namespace {

class PredictionTest : public testing::Test {
 protected:
  PredictionTest() {
    prediction_.Restart(10);
    prediction_.Observe(100, std::make_shared<v1::Setting>(Parse<v1::Setting>(R"(
        colliders { id: 1 collider { name: "theirs" } }
        colliders { id: 2 collider { name: "paddle" position: [1, 0, 0] } }
        colliders { id: 3 collider { name: "flipper" } }
        seats { name: "other" colliders { name: "theirs" max_speed: 1 } }
        seats { name: "own"
                colliders { name: "paddle" max_speed: 2 region { max: [3, 0, 0] } }
                colliders { name: "flipper" max_angular_speed: 1 rotation { max: [0, 0, 90] } } })")),
                        {});
  }

  void Expect(std::uint64_t tick, const std::string& move) {
    prediction_.Expect(tick, Parse<v1::MoveIntent>(move));
  }

  MovingCollider At(double tick, std::size_t index = 0) {
    std::vector<MovingCollider> colliders;
    prediction_.Sample(tick, colliders);
    return colliders.at(index);
  }

  Prediction prediction_{"own"};
};

TEST_F(PredictionTest, AMoveIsClampedAndTakesWholeTicks) {
  Expect(102, "position: [1.5, 7, 0]");  // 0.25 s, so three ticks.
  EXPECT_EQ(At(102).position, Vec3(1, 0, 0));
  EXPECT_NEAR(At(103.5).position.x, 1.25, 1e-12);
  EXPECT_NEAR(glm::distance(At(105).position, {1.5, 0, 0}), 0, 1e-12);
  EXPECT_EQ(At(105).velocity, Vec3{0});

  Expect(110, "position: [9, 0, 0] seconds: 1");
  EXPECT_NEAR(At(112).position.x, 1.8, 1e-12);
  EXPECT_NEAR(At(999).position.x, 3, 1e-12);
}

TEST_F(PredictionTest, AMoveThatIsLateStartsAtTheLatestFrameAndALaterOneTakesOver) {
  Expect(90, "position: [3, 0, 0]");
  Expect(105, "position: [0, 0, 0]");
  EXPECT_NEAR(At(105).position.x, 2, 1e-12);
  EXPECT_NEAR(At(110).position.x, 1, 1e-12);
}

TEST_F(PredictionTest, OnlyWhatTheSeatAllowsMoves) {
  Expect(100, "collider: 'flipper' position: [5, 0, 0] rotation: [0, 0, 170]");  // 1.57 s, so sixteen ticks.
  Expect(100, "collider: 'theirs' position: [5, 0, 0]");
  Expect(100, "position: [nan, 0, 0]");
  EXPECT_EQ(At(108).position, Vec3(1, 0, 0));
  EXPECT_EQ(At(108, 1).position, Vec3{0});
  EXPECT_LT(glm::distance(At(108, 1).orientation * Vec3{1, 0, 0}, glm::normalize(Vec3{1, 1, 0})), 1e-12);
}

TEST_F(PredictionTest, AMoveToWhereItIsGoingIsRedundant) {
  Expect(100, "position: [3, 0, 0]");
  EXPECT_TRUE(prediction_.IsRedundant(Parse<v1::MoveIntent>("position: [8, 0, 0]")));
  EXPECT_FALSE(prediction_.IsRedundant(Parse<v1::MoveIntent>("position: [2, 0, 0]")));
  EXPECT_FALSE(prediction_.IsRedundant(v1::MoveIntent()));
}

// The server never applies the move, which the display has been showing for half a second.
TEST_F(PredictionTest, ACorrectionIsBlendedInSmallStepsAndEndsAtTheServersPose) {
  constexpr double kFrame = 1.0 / 60;
  Expect(100, "position: [3, 0, 0]");
  CorrectionSmoother smoother(0.1);
  double shown = 1;
  for (int frame = 1; frame <= 120; ++frame) {
    if (frame == 31) prediction_.Observe(103, nullptr, {});
    std::vector before{At(100 + 10 * (frame - 1) * kFrame)};
    std::vector now{At(100 + 10 * frame * kFrame)};
    smoother.Apply(before, now, kFrame);
    if (frame <= 30) {
      EXPECT_NEAR(now[0].position.x, 1 + 2 * frame * kFrame, 1e-12) << "a right prediction must not lag";
    } else {
      EXPECT_LE(now[0].position.x, shown);
      EXPECT_LT(shown - now[0].position.x, 1.0 / 6);
    }
    shown = now[0].position.x;
  }
  EXPECT_NEAR(shown, 1, 1e-6);
}

TEST_F(PredictionTest, APartOrAColliderWithAPivotOrAnOscillationFollowsTheStream) {
  for (const std::string keys :
       {"hinge {}", "slider {}", "pivot: [1, 0, 0]", "oscillate {amplitude: [1, 0, 0] frequency: 1}"}) {
    prediction_.Observe(
        100,
        std::make_shared<v1::Setting>(Parse<v1::Setting>(
            "seats {name: 'own' colliders {name: 'a' max_speed: 1}} colliders {id: 1 collider {name: 'a' " +
            keys + "}}")),
        {});
    EXPECT_FALSE(prediction_.has_colliders()) << keys;
    EXPECT_FALSE(prediction_.IsRedundant(Parse<v1::MoveIntent>("position: [0, 0, 0]"))) << keys;
  }
}

}  // namespace
}  // namespace carom::client
