#include "clients/viewer/model/bindings.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "clients/viewer/model/directions.h"
#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

// A stick's keys come in fours: up, left, down and right.
constexpr int kKeysOfStick = 4;
constexpr std::array<glm::dvec2, kKeysOfStick> kStickDirections{{{0, 1}, {-1, 0}, {0, -1}, {1, 0}}};

glm::dvec2 AtMostUnit(const glm::dvec2& tilt) { return tilt / std::max(glm::length(tilt), 1.0); }

bool Steers(const v1::Binding& binding, const v1::Seat& seat, const v1::SteerRight& right) {
  const std::string& group = binding.stick().group();
  return binding.has_stick() &&
         (group.empty() ? &right == &seat.steers(0) : group == GroupOrDefault(right.group()));
}

std::string DescribeStickKeys(const v1::Binding& binding, int first) {
  std::string letters;
  std::string words;
  for (int i = first; i < std::min(first + kKeysOfStick, binding.keys_size()); ++i) {
    letters += KeyCaption(binding.keys(i));
    words += (i == first ? "" : ", ") + KeyCaption(binding.keys(i));
  }
  if (letters == "↑←↓→") return "Arrows";
  return std::ssize(letters) == kKeysOfStick ? letters : words;
}

}  // namespace

std::vector<int> BindingState::OnKey(const v1::Seat& seat, const KeyEvent& event) {
  keys_.erase(event.name);
  if (event.down) keys_.insert(event.name);
  return TakeChanges(seat);
}

std::vector<int> BindingState::OnWidget(const v1::Seat& seat, const WidgetEvent& event) {
  if (event.widget.kind != Widget::Kind::kBinding) return {};
  pointed_.clear();
  if (event.phase != WidgetEvent::Phase::kRelease) pointed_[event.widget.index] = event.offset;
  return TakeChanges(seat);
}

std::vector<int> BindingState::TakeChanges(const v1::Seat& seat) {
  std::vector<int> changed;
  for (int index = 0; index < seat.bindings_size(); ++index) {
    const auto& keys = seat.bindings(index).keys();
    const bool down =
        pointed_.contains(index) ||
        std::any_of(keys.begin(), keys.end(), [&](const std::string& key) { return keys_.contains(key); });
    if (down ? down_.insert(index).second : down_.erase(index) > 0) changed.push_back(index);
  }
  return changed;
}

glm::dvec2 BindingState::TiltOf(const v1::Seat& seat, int index) const {
  if (const auto pointed = pointed_.find(index); pointed != pointed_.end()) return pointed->second;
  const v1::Binding& binding = seat.bindings(index);
  glm::dvec2 tilt{0};
  for (int i = 0; i < binding.keys_size(); ++i) {
    if (keys_.contains(binding.keys(i))) tilt += kStickDirections[i % kKeysOfStick];
  }
  return AtMostUnit(glm::sign(tilt));
}

std::vector<v1::Intent> BindingState::Steering(const v1::Seat& seat, const v1::Setting& setting,
                                               const Camera& camera) const {
  std::vector<v1::Intent> intents;
  for (const v1::SteerRight& right : seat.steers()) {
    glm::dvec2 tilt{0};
    bool has_stick = false;
    for (int index = 0; index < seat.bindings_size(); ++index) {
      if (!Steers(seat.bindings(index), seat, right)) continue;
      has_stick = true;
      tilt += TiltOf(seat, index);
    }
    if (!has_stick) continue;
    v1::SteerIntent& steer = *intents.emplace_back().mutable_steer();
    steer.set_group(GroupOrDefault(right.group()));
    if (tilt == glm::dvec2{0}) continue;
    const Vec3 up = UpOf(setting, camera, FromWire(right.plane()));
    const Vec3 push = AxesAsSeen(camera, up) * AtMostUnit(tilt);
    ToWire(right.max_force() * push, steer.mutable_force());
    ToWire(right.max_torque() * glm::cross(up, push), steer.mutable_torque());
  }
  return intents;
}

bool HasBinding(const v1::Seat& seat, const v1::Control& control) {
  return std::any_of(seat.bindings().begin(), seat.bindings().end(), [&](const v1::Binding& binding) {
    const v1::Intent& press = binding.press();
    if (!press.has_move() && !press.has_drive()) return false;
    const std::string& name = press.has_move() ? press.move().collider() : press.drive().collider();
    return (name.empty() ? seat.colliders(0).name() : name) == control.name();
  });
}

v1::Intent::KindCase KindOf(const v1::Binding& binding) {
  return binding.has_stick() ? v1::Intent::kSteer : binding.press().kind_case();
}

std::string LabelOf(const v1::Binding& binding) {
  if (!binding.label().empty()) return binding.label();
  return binding.has_stick() ? "Steer" : "Button";
}

std::string DescribeKeys(const v1::Binding& binding) {
  const int stride = binding.has_stick() ? kKeysOfStick : 1;
  std::string text;
  for (int i = 0; i < binding.keys_size(); i += stride) {
    if (i > 0) text += i + stride < binding.keys_size() ? ", " : " or ";
    text += binding.has_stick() ? DescribeStickKeys(binding, i) : KeyCaption(binding.keys(i));
  }
  return text;
}

std::string KeyCaption(std::string key) {
  static const std::map<std::string, std::string> arrows{
      {"up", "↑"}, {"left", "←"}, {"down", "↓"}, {"right", "→"}};
  if (const auto arrow = arrows.find(key); arrow != arrows.end()) return arrow->second;
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (i == 0 || key[i - 1] == ' ')
      key[i] = static_cast<char>(std::toupper(static_cast<unsigned char>(key[i])));
  }
  return key;
}

}  // namespace carom::viewer
