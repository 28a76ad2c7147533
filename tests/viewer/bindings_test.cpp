#include "clients/viewer/model/bindings.h"

#include "clients/viewer/model/wire.h"
#include "tests/viewer/from_text.h"
#include "tests/viewer/matchers.h"

namespace carom::viewer {
namespace {

using test::FromText;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Bindings, AButtonIsDownWhileAnyOfItsKeysOrThePointerHoldsIt) {
  const auto seat = FromText<v1::Seat>("bindings {keys: 'x'} bindings {keys: ['z', 'left shift']}");
  const Widget button{Widget::Kind::kBinding, 1};
  BindingState state;
  EXPECT_THAT(state.OnKey(seat, {"z", true}), ElementsAre(1));
  EXPECT_THAT(state.OnKey(seat, {"left shift", true}), IsEmpty());
  EXPECT_THAT(state.OnWidget(seat, {button, WidgetEvent::Phase::kPress}), IsEmpty());
  EXPECT_THAT(state.OnKey(seat, {"z", false}), IsEmpty());
  EXPECT_THAT(state.OnKey(seat, {"left shift", false}), IsEmpty());
  EXPECT_TRUE(state.IsDown(1));
  EXPECT_THAT(state.OnWidget(seat, {button, WidgetEvent::Phase::kRelease}), ElementsAre(1));
  EXPECT_FALSE(state.IsDown(1));
}

TEST(Bindings, AStickPushesAndRollsAsTheCameraSeesIt) {
  const auto seat = FromText<v1::Seat>(
      "steers {max_force: 2 max_torque: 3 plane: [0, -1, 0]} bindings {keys: ['w', 'a', 's', 'd'] stick {}}");
  const auto setting = FromText<v1::Setting>("gravity: [0, -10, 0]");
  BindingState state;
  const auto steer_from = [&](const Vec3& eye) {
    return state.Steering(seat, setting, Camera::LookingAt(eye, Vec3{0}, {}, {800, 600})).at(0).steer();
  };
  state.OnKey(seat, {"w", true});
  EXPECT_THAT(FromWire(steer_from({5, 5, 0}).force()), IsAt(-2, 0, 0));
  EXPECT_THAT(FromWire(steer_from({5, 5, 0}).torque()), IsAt(0, 0, 3));
  EXPECT_THAT(FromWire(steer_from({0, 0, 5}).force()), IsAt(0, 0, -2)) << "seen edge on";
  state.OnKey(seat, {"d", true});
  EXPECT_THAT(FromWire(steer_from({0, 5, 0}).force()), IsAt(std::sqrt(2), 0, -std::sqrt(2)));
  state.OnKey(seat, {"a", true});
  state.OnKey(seat, {"w", false});
  EXPECT_THAT(steer_from({0, 5, 0}).force(), IsEmpty());
}

TEST(Widgets, TakeAPressThatWouldOtherwiseBeAPull) {
  GestureReader reader;
  reader.SetWidgets({{Widget::Kind::kSpin, 0, {100, 100}, {200, 200}}});
  reader.Move({175, 150});
  reader.Press(GestureReader::Drag::kOrbit);
  reader.Move({150, 0});
  reader.Release();
  const Gestures gestures = reader.Take();
  EXPECT_THAT(gestures.pulls, IsEmpty());
  ASSERT_EQ(gestures.widgets.size(), 3);
  EXPECT_EQ(gestures.widgets[0].offset, glm::dvec2(0.5, 0));
  EXPECT_EQ(gestures.widgets[1].offset, glm::dvec2(0, 1));
  EXPECT_EQ(gestures.widgets[2].phase, WidgetEvent::Phase::kRelease);
}

}  // namespace
}  // namespace carom::viewer
