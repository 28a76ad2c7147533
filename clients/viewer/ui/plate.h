// The lines of text and the dark plates that everything over the scene is made of. Call these inside a Gui
// frame.
//
// All text goes straight to a draw list, where "%" and "##" mean nothing, as lines of bounded width.
#pragma once

#include <imgui.h>

#include <string>
#include <vector>

#include "clients/viewer/model/ball.h"
#include "clients/viewer/model/camera.h"
#include "clients/viewer/ui/gui.h"

namespace carom::viewer {

// In heights of the plain font.
inline constexpr float kHudMargin = 0.8F;
inline constexpr float kPadding = 0.75F;
inline constexpr float kGap = 0.25F;
inline constexpr float kRounding = 0.55F;

inline constexpr ImU32 kPlate = IM_COL32(34, 39, 51, 240);
inline constexpr ImU32 kRaised = IM_COL32(66, 75, 94, 255);
inline constexpr ImU32 kAccent = IM_COL32(76, 201, 240, 255);
inline constexpr ImU32 kBright = IM_COL32(244, 246, 250, 255);
inline constexpr ImU32 kDim = IM_COL32(150, 157, 172, 255);
inline constexpr ImU32 kDark = IM_COL32(16, 18, 22, 255);

[[nodiscard]] inline ImDrawList& Background() { return *ImGui::GetBackgroundDrawList(); }
[[nodiscard]] inline ImU32 Opaque(const Color& color) { return IM_COL32(color.r, color.g, color.b, 255); }

// Of the part of the view that the panel leaves. The room is its width within the margins.
[[nodiscard]] inline float MiddleOf(const Viewport& viewport) {
  return static_cast<float>(viewport.left_inset + viewport.width) / 2;
}
[[nodiscard]] inline float RoomIn(const Viewport& viewport) {
  return static_cast<float>(viewport.width - viewport.left_inset) - 2 * Em(kHudMargin);
}

class Line {
 public:
  // What does not fit in `most_width` gives way to an ellipsis.
  Line(std::string text, Typeface face, float most_width);

  [[nodiscard]] float width() const { return WidthOf(text_); }
  [[nodiscard]] float height() const { return font_->FontSize; }

  // `pivot` runs from 0 for the line's left end to 1 for its right.
  void Draw(float x, float pivot, float top, ImU32 color) const;

 private:
  [[nodiscard]] float WidthOf(const std::string& text) const;

  std::string text_;
  const ImFont* font_;
};

// Text that is broken between words into at most three lines, each of them centred.
class Paragraph {
 public:
  Paragraph(const std::string& text, Typeface face, float most_width);

  [[nodiscard]] float width() const;
  [[nodiscard]] float height() const;
  void Draw(float middle, float top, ImU32 color) const;

 private:
  std::vector<Line> lines_;
};

// The height of the plate that DrawPill puts behind text.
[[nodiscard]] inline float PillHeight(const Paragraph& text) { return text.height() + 2 * Em(kGap); }
// `pivot` is as for a Line. Returns the pill's height.
float DrawPill(const Paragraph& text, float x, float pivot, float top, ImU32 color);
float DrawPill(const Line& line, float x, float pivot, float top, ImU32 color);

}  // namespace carom::viewer
