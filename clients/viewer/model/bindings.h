// Turns keys, buttons and sticks into the intents that a seat's bindings give them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "carom/v1/state.pb.h"
#include "clients/viewer/model/camera.h"
#include "clients/viewer/model/gestures.h"

namespace carom::viewer {

// Which of one seat's bindings are held. An `index` is into the seat's bindings.
class BindingState {
 public:
  // These two return the bindings that have just been pressed or released. A binding is down while any of its
  // keys is, or its button.
  std::vector<int> OnKey(const v1::Seat& seat, const KeyEvent& event);
  std::vector<int> OnWidget(const v1::Seat& seat, const WidgetEvent& event);

  [[nodiscard]] bool IsDown(int index) const { return down_.contains(index); }
  // How a stick is pushed, with y away from the player. Its length is at most 1.
  [[nodiscard]] glm::dvec2 TiltOf(const v1::Seat& seat, int index) const;
  // What the sticks ask for: one intent for each group that they steer, even if that is to let go.
  [[nodiscard]] std::vector<v1::Intent> Steering(const v1::Seat& seat, const v1::Setting& setting,
                                                 const Camera& camera) const;

 private:
  std::vector<int> TakeChanges(const v1::Seat& seat);

  std::set<std::string> keys_;
  std::map<int, glm::dvec2> pointed_;  // The binding whose widget the pointer holds, and where.
  std::set<int> down_;
};

// Whether a binding moves or drives the collider.
[[nodiscard]] bool HasBinding(const v1::Seat& seat, const v1::Control& control);
// The kind of intent that the binding sends, for its right.
[[nodiscard]] v1::Intent::KindCase KindOf(const v1::Binding& binding);
// Never empty.
[[nodiscard]] std::string LabelOf(const v1::Binding& binding);
// Such as "Z or Left Shift", and "Arrows or WASD" for a stick.
[[nodiscard]] std::string DescribeKeys(const v1::Binding& binding);
// Such as "Left Shift" for "left shift".
[[nodiscard]] std::string KeyCaption(std::string key);

}  // namespace carom::viewer
