#include "clients/cpp/player/predicted_view.h"

#include <gtest/gtest.h>

#include "tests/client/messages.h"
#include "tests/client/times.h"

namespace carom::client {
namespace {

// After the keyframe the server says nothing. The paddle sets off towards the ball at once.
TEST(PredictedView, ShowsOnlyTheSeatsColliderAhead) {
  InputQueue queue("only", 60, 1);
  PredictedView view(queue);
  AssembledFrame keyframe;
  keyframe.Add(Parse<v1::Frame>(R"(
      epoch: 1 tick: 100 keyframe: true groups: "default"
      setting { colliders { id: 1 collider { name: "paddle" sphere { radius: 0.5 } } }
                seats { name: "only" colliders { name: "paddle" max_speed: 4 } } })"));
  queue.Observe(keyframe, 60, {}, At(0));

  queue.Move(Parse<v1::MoveIntent>("position: [1, 0, 0]"));
  v1::FollowRequest request;
  queue.FillRequest(request, At(0));
  Snapshot shown;
  for (int frame = 0; frame <= 12; ++frame) {
    shown = {.epoch = 1, .tick = 100, .particles = {{.id = 1, .position = {0.6, 0, 0}, .radius = 0.05}}};
    view.Show(shown, At(frame / 60.0));
  }
  EXPECT_NEAR(shown.colliders.at(0).position.x, 4 * 11 / 60.0, 0.01) << "the move starts at the next tick";
  EXPECT_EQ(shown.particles.at(0).position.x, 0.6);
}

}  // namespace
}  // namespace carom::client
