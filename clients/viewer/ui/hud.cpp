#include "clients/viewer/ui/hud.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <vector>

#include "clients/viewer/ui/plate.h"

namespace carom::viewer {
namespace {

// Lengths are in heights of the plain font.
struct CardStyle {
  float height = 0;
  float padding = 0;
  float least_score_width = 0;
  float least_name_width = 0;
  Typeface score_face = Typeface::kLarge;
  Typeface name_face = Typeface::kBold;
  std::size_t side_by_side = 0;  // Names give way, so that this many cards fit in a row.
};

constexpr CardStyle kLargeCard{3.5F, kPadding, 3.7F, 6, Typeface::kLarge, Typeface::kBold, 2};
constexpr CardStyle kSmallCard{2.4F, 0.4F, 2, 4, Typeface::kBold, Typeface::kPlain, 4};
constexpr float kStripeWidth = 0.8F;  // In place of a score.
constexpr float kMostNameWidth = 12;
constexpr float kMostCellWidth = 8;
constexpr float kLeastHeightForLargeCards = 36;

constexpr std::size_t kMaxRows = 3;  // More would bury the scene.

bool IsLight(const Color& color) { return 0.3 * color.r + 0.59 * color.g + 0.11 * color.b > 160; }

// All cards are alike in size.
struct CardSize {
  CardStyle style;
  float score = 0;
  float name = 0;

  [[nodiscard]] float width() const { return score + name + 2 * Em(style.padding); }
  [[nodiscard]] std::size_t CountIn(float room) const {
    return static_cast<std::size_t>(std::max((room + Em(kGap)) / (width() + Em(kGap)), 1.0F));
  }
};

CardSize MeasureCards(std::span<const Scoreboard::Card> cards, const CardStyle& style, float room) {
  CardSize size{style, Em(kStripeWidth), Em(style.least_name_width)};
  for (const Scoreboard::Card& card : cards) {
    size.name = std::max({size.name, Line(card.name, style.name_face, Em(kMostNameWidth)).width(),
                          Line(card.remark, Typeface::kPlain, Em(kMostNameWidth)).width()});
    if (!card.score) continue;
    const float digits = Line(std::to_string(*card.score), style.score_face, FLT_MAX).width();
    size.score =
        std::max({size.score, Em(style.least_score_width), std::ceil(digits) + 2 * Em(style.padding)});
  }
  const std::size_t count = std::clamp<std::size_t>(cards.size(), 1, style.side_by_side);
  const float spare = (room + Em(kGap)) / count - Em(kGap) - size.score - 2 * Em(style.padding);
  size.name = std::min(std::ceil(size.name), std::max(std::floor(spare), Em(style.least_name_width)));
  return size;
}

// A mirrored card has its score on the right.
void DrawCard(const Scoreboard::Card& card, const CardSize& size, const ImVec2& min, bool mirrored) {
  const ImVec2 max{min.x + size.width(), min.y + Em(size.style.height)};
  const float middle = (min.y + max.y) / 2;
  const float width = card.score ? size.score : Em(kStripeWidth);
  const float block = mirrored ? max.x - width : min.x;
  Background().AddRectFilled(min, max, kPlate, Em(kRounding));
  Background().AddRectFilled({block, min.y}, {block + width, max.y}, Opaque(card.color), Em(kRounding),
                             mirrored ? ImDrawFlags_RoundCornersRight : ImDrawFlags_RoundCornersLeft);
  if (card.score) {
    const Line score(std::to_string(*card.score), size.style.score_face, FLT_MAX);
    score.Draw(block + width / 2, 0.5F, middle - score.height() / 2, IsLight(card.color) ? kDark : kBright);
  }
  const Line name(card.name, size.style.name_face, size.name);
  const Line remark(card.remark, Typeface::kPlain, size.name);
  const float x = mirrored ? block - Em(size.style.padding) : block + width + Em(size.style.padding);
  const float top = middle - (name.height() + (card.remark.empty() ? 0 : remark.height() + 1)) / 2;
  name.Draw(x, mirrored ? 1 : 0, top, card.absent ? kDim : kBright);
  remark.Draw(x, mirrored ? 1 : 0, top + name.height() + 1, kDim);
}

// Returns the y at which the cards end.
float DrawCards(std::span<const Scoreboard::Card> cards, const Viewport& viewport, float top) {
  const float room = RoomIn(viewport);
  CardSize size = MeasureCards(cards, kLargeCard, room);
  if (size.CountIn(room) < cards.size() || viewport.height < Em(kLeastHeightForLargeCards))
    size = MeasureCards(cards, kSmallCard, room);
  const float pitch = size.width() + Em(kGap);
  const std::size_t rows =
      std::max<std::size_t>((cards.size() + size.CountIn(room) - 1) / size.CountIn(room), 1);
  const std::size_t per_row = rows > kMaxRows ? size.CountIn(room) : (cards.size() + rows - 1) / rows;
  const bool duel = cards.size() == 2 && rows == 1;
  for (std::size_t row = 0; row < kMaxRows && !cards.empty(); ++row) {
    const std::size_t count = std::min(per_row, cards.size());
    const float left = std::round(MiddleOf(viewport) - (count * pitch - Em(kGap)) / 2);
    for (std::size_t i = 0; i < count; ++i) DrawCard(cards[i], size, {left + i * pitch, top}, duel && i == 0);
    cards = cards.subspan(count);
    top += Em(size.style.height) + Em(kGap);
  }
  if (cards.empty()) return top;
  const Line rest("and " + std::to_string(cards.size()) + " more", Typeface::kPlain, room);
  return top + DrawPill(rest, MiddleOf(viewport), 0.5F, top, kDim);
}

// At the right edge. Rows and columns that the view has no room for are left out.
void DrawTable(std::span<const std::vector<std::string>> rows, const Viewport& viewport, float top) {
  const float pitch = Em(1) + Em(kGap);
  const auto most_rows = static_cast<std::size_t>(std::max((viewport.height - top) / pitch - 2, 0.0));
  rows = rows.first(std::min(rows.size(), most_rows));
  std::vector<float> widths;
  for (const std::vector<std::string>& cells : rows) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i < cells.size(); ++i)
      widths[i] =
          std::max(widths[i], Line(cells[i], Typeface::kPlain, Em(kMostCellWidth)).width() + Em(kPadding));
  }
  const auto width = [&] { return std::accumulate(widths.begin(), widths.end(), Em(kPadding)); };
  while (!widths.empty() && width() > RoomIn(viewport)) widths.pop_back();
  if (widths.empty()) return;
  const float right = static_cast<float>(viewport.width) - Em(kHudMargin);
  const float left = std::round(right - width());
  Background().AddRectFilled({left, top}, {right, top + rows.size() * pitch + 3 * Em(kGap)}, kPlate,
                             Em(kRounding));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    float x = left + Em(kPadding);
    for (std::size_t i = 0; i < std::min(rows[row].size(), widths.size()); x += widths[i++]) {
      const float pivot = i == 0 ? 0 : 1;
      Line(rows[row][i], Typeface::kPlain, Em(kMostCellWidth))
          .Draw(x + pivot * (widths[i] - Em(kPadding)), pivot, top + 2 * Em(kGap) + row * pitch,
                row == 0 ? kDim : kBright);
    }
  }
}

void DrawStack(std::span<const std::string> texts, float x, float pivot, const Viewport& viewport,
               ImU32 color) {
  const float room = RoomIn(viewport) / 2 - 2 * Em(kPadding);
  const float pitch = Em(1) + 3 * Em(kGap);
  float top = static_cast<float>(viewport.height) - Em(kHudMargin) + Em(kGap) - texts.size() * pitch;
  for (const std::string& text : texts) {
    DrawPill(Line(text, Typeface::kPlain, room), x, pivot, top, color);
    top += pitch;
  }
}

}  // namespace

float DrawScoreboard(const Scoreboard& board, const Viewport& viewport) {
  if (board.title.empty() && board.cards.empty() && board.status.empty() && board.table.empty()) return 0;
  const float room = RoomIn(viewport) - 2 * Em(kPadding);
  float top = Em(kHudMargin);
  if (!board.title.empty())
    top += DrawPill(Line(board.title, Typeface::kPlain, room), MiddleOf(viewport), 0.5F, top, kBright) +
           Em(kGap);
  top = DrawCards(board.cards, viewport, top);
  if (!board.status.empty())
    top += DrawPill(Paragraph(board.status, Typeface::kBold, room), MiddleOf(viewport), 0.5F, top, kBright) +
           Em(kGap);
  DrawTable(board.table, viewport, top);
  return top;
}

void DrawFootnotes(std::span<const std::string> notices, std::span<const std::string> remarks,
                   const Viewport& viewport) {
  DrawStack(notices, static_cast<float>(viewport.left_inset) + Em(kHudMargin), 0, viewport, kBright);
  DrawStack(remarks, static_cast<float>(viewport.width) - Em(kHudMargin), 1, viewport, kDim);
}

}  // namespace carom::viewer
