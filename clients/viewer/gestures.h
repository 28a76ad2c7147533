// Tells clicks from drags. It takes every event as it comes, so that the frame rate makes no difference.
#pragma once

#include <cstdint>
#include <glm/glm.hpp>
#include <optional>
#include <vector>

namespace carom::viewer {

// What the pointer did to the scene, in pixels.
struct Gestures {
  glm::dvec2 orbit{0};
  glm::dvec2 pan{0};
  double zoom_steps = 0;
  std::vector<glm::dvec2> clicks;
};

class GestureReader {
 public:
  enum class Drag : std::uint8_t { kOrbit, kPan };

  // A press or a scroll this near to the left edge belongs to the panel.
  void SetCoveredWidth(double width) { covered_width_ = width; }

  void Move(const glm::dvec2& position);
  void Press(Drag drag);
  // Ends a drag. An orbit that never got going is a click.
  void Release();
  void Scroll(double steps);

  // Returns what happened since the last call.
  [[nodiscard]] Gestures Take();

 private:
  Gestures gestures_;
  double covered_width_ = 0;
  glm::dvec2 position_{0};
  glm::dvec2 anchor_{0};  // Up to here, the drag has been reported.
  std::optional<Drag> drag_;
  bool moved_ = false;
};

}  // namespace carom::viewer
