// Tells clicks from drags. It sees every event as it comes, so that the frame rate makes no difference.
#pragma once

#include <cstdint>
#include <glm/glm.hpp>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace carom::viewer {

// A press and release of the button that orbits, whether a drag or a click.
struct Pull {
  glm::dvec2 from{0};
  glm::dvec2 to{0};  // The same as `from`, for a click.
};

// A button, a stick or the like, drawn over the scene. A press on one is neither a click nor a drag.
struct Widget {
  enum class Kind : std::uint8_t { kOffer, kBinding, kSpin };

  Kind kind = Kind::kOffer;
  int index = 0;  // Among the offers, or the seat's bindings.
  glm::dvec2 min{0};
  glm::dvec2 max{0};
};

// The pointer has pressed a widget, moved while it holds it, or let go.
struct WidgetEvent {
  enum class Phase : std::uint8_t { kPress, kMove, kRelease };

  Widget widget;
  Phase phase = Phase::kPress;
  glm::dvec2 offset{0};  // From the widget's middle, with y up. Its length is at most 1, at the rim.
};

struct KeyEvent {
  std::string name;  // As a binding has it.
  bool down = false;
};

// What the user did, in pixels and in order.
struct Gestures {
  glm::dvec2 orbit{0};
  glm::dvec2 pan{0};
  double zoom_steps = 0;
  std::vector<glm::dvec2> clicks;
  std::vector<Pull> pulls;
  std::vector<WidgetEvent> widgets;
  std::vector<KeyEvent> keys;
};

class GestureReader {
 public:
  enum class Drag : std::uint8_t { kOrbit, kPan };

  // A press or a scroll this near to the left edge belongs to the panel.
  void SetCoveredWidth(double width) { covered_width_ = width; }
  // A press or a scroll at or below this height belongs to the bar under a recording.
  void SetCoveredFrom(double y) { covered_from_ = y; }
  // Those that were drawn last.
  void SetWidgets(std::vector<Widget> widgets) { widgets_ = std::move(widgets); }

  // Says where the pointer starts.
  void Place(const glm::dvec2& position) { position_ = position; }
  void Move(const glm::dvec2& position);
  void Press(Drag drag);
  // Ends a drag. An orbit that never got going is a click.
  void Release();
  void Scroll(double steps);
  void Key(std::string name, bool down) { gestures_.keys.push_back({std::move(name), down}); }

  // Returns what happened since the last call.
  [[nodiscard]] Gestures Take();
  // The pull that is under way, if any.
  [[nodiscard]] std::optional<Pull> pull() const;
  // Where the pointer last was over the scene, once it has moved. It stays there during a pan.
  [[nodiscard]] const std::optional<glm::dvec2>& pointer() const { return pointer_; }

 private:
  void Report(const Widget& widget, WidgetEvent::Phase phase);
  [[nodiscard]] bool IsOverScene() const {
    return position_.x >= covered_width_ && position_.y < covered_from_;
  }

  Gestures gestures_;
  double covered_width_ = 0;
  double covered_from_ = std::numeric_limits<double>::infinity();
  glm::dvec2 position_{0};
  std::optional<glm::dvec2> pointer_;
  glm::dvec2 pressed_at_{0};
  glm::dvec2 anchor_{0};  // Up to here, the drag has been reported.
  std::optional<Drag> drag_;
  bool moved_ = false;
  std::vector<Widget> widgets_;
  std::optional<Widget> held_;
};

}  // namespace carom::viewer
