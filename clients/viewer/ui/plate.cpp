#include "clients/viewer/ui/plate.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace carom::viewer {
namespace {

constexpr std::size_t kMaxParagraphLines = 3;

// Returns the x of the plate's middle.
float DrawPillPlate(float text_width, float height, float x, float pivot, float top) {
  const float width = text_width + 2 * Em(kPadding);
  const float left = std::round(x - pivot * width);
  Background().AddRectFilled({left, top}, {left + width, top + height}, kPlate, std::min(height / 2, Em(1)));
  return left + width / 2;
}

}  // namespace

Line::Line(std::string text, Typeface face, float most_width) : text_(std::move(text)), font_(&FontOf(face)) {
  std::ranges::replace_if(
      text_, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  if (WidthOf(text_) > most_width) {
    const char* rest = nullptr;
    font_->CalcTextSizeA(height(), most_width - WidthOf("…"), 0, text_.c_str(), nullptr, &rest);
    text_ = text_.substr(0, rest - text_.c_str()) + "…";
  }
}

void Line::Draw(float x, float pivot, float top, ImU32 color) const {
  Background().AddText(font_, height(), {std::round(x - pivot * width()), std::round(top)}, color,
                       text_.c_str());
}

float Line::WidthOf(const std::string& text) const {
  return font_->CalcTextSizeA(height(), FLT_MAX, 0, text.c_str()).x;
}

Paragraph::Paragraph(const std::string& text, Typeface face, float most_width) {
  const auto fits = [&](std::size_t start, std::size_t end) {
    return Line(text.substr(start, end - start), face, FLT_MAX).width() <= most_width;
  };
  const auto word_end = [&](std::size_t from) { return std::min(text.find(' ', from + 1), text.size()); };
  for (std::size_t start = text.find_first_not_of(' '); start < text.size();) {
    std::size_t end = lines_.size() + 1 == kMaxParagraphLines ? text.size() : word_end(start);
    while (end < text.size() && fits(start, word_end(end))) end = word_end(end);
    lines_.emplace_back(text.substr(start, end - start), face, most_width);
    start = text.find_first_not_of(' ', end);
  }
}

float Paragraph::width() const {
  float widest = 0;
  for (const Line& line : lines_) widest = std::max(widest, line.width());
  return widest;
}

float Paragraph::height() const {
  return lines_.empty() ? 0 : lines_.size() * (lines_[0].height() + Em(kGap)) - Em(kGap);
}

void Paragraph::Draw(float middle, float top, ImU32 color) const {
  for (const Line& line : lines_) {
    line.Draw(middle, 0.5F, top, color);
    top += line.height() + Em(kGap);
  }
}

float DrawPill(const Paragraph& text, float x, float pivot, float top, ImU32 color) {
  text.Draw(DrawPillPlate(text.width(), PillHeight(text), x, pivot, top), top + Em(kGap), color);
  return PillHeight(text);
}

float DrawPill(const Line& line, float x, float pivot, float top, ImU32 color) {
  const float height = line.height() + 2 * Em(kGap);
  line.Draw(DrawPillPlate(line.width(), height, x, pivot, top), 0.5F, top + Em(kGap), color);
  return height;
}

}  // namespace carom::viewer
