#include "clients/viewer/ui/headline.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "clients/viewer/model/bindings.h"
#include "clients/viewer/ui/plate.h"

namespace carom::viewer {
namespace {

// In heights of the plain font.
constexpr float kOfferHeight = 2.2F;
constexpr float kLeastOfferWidth = 16;
constexpr float kMostNoteWidth = 30;

struct TextBlock {
  Paragraph text;
  ImU32 color = kDim;
};

std::vector<TextBlock> BlocksOf(const Scoreboard& board, const Menu& menu, float room) {
  std::vector<TextBlock> blocks;
  const bool fits_large = Line(board.headline, Typeface::kLarge, FLT_MAX).width() <= room;
  if (!board.headline.empty())
    blocks.push_back({{board.headline, fits_large ? Typeface::kLarge : Typeface::kBold, room}, kBright});
  if (!board.subline.empty()) blocks.push_back({{board.subline, Typeface::kBold, room}});
  for (const std::string& note : menu.notes)
    blocks.push_back({{note, Typeface::kPlain, std::min(room, Em(kMostNoteWidth))}});
  return blocks;
}

float WidthOfOffer(const Offer& offer) {
  return Line(offer.label + KeyCaption(offer.key), Typeface::kPlain, FLT_MAX).width() + 4 * Em(kPadding);
}

void DrawOffer(const Offer& offer, const ImVec2& min, const ImVec2& max) {
  const bool is_default = offer.key == "enter" || offer.action == Offer::Action::kReady;
  const bool hovered = ImGui::IsMouseHoveringRect(min, max, /*clip=*/false);
  Background().AddRectFilled(min, max, is_default ? kAccent : kRaised, Em(kRounding));
  if (hovered) Background().AddRect(min, max, kBright, Em(kRounding));
  const Line key(KeyCaption(offer.key), Typeface::kPlain, FLT_MAX);
  const Line label(offer.label, Typeface::kPlain, max.x - min.x - key.width() - 3 * Em(kPadding));
  const float top = (min.y + max.y - label.height()) / 2;
  label.Draw(min.x + Em(kPadding), 0, top, is_default ? kDark : kBright);
  key.Draw(max.x - Em(kPadding), 1, top, is_default ? kRaised : kDim);
}

}  // namespace

std::vector<Widget> DrawHeadline(const Scoreboard& board, const Menu& menu, const Viewport& viewport,
                                 float top) {
  const float padding = 2 * Em(kPadding);
  const float room = RoomIn(viewport) - 2 * padding;
  const std::vector<TextBlock> blocks = BlocksOf(board, menu, room);
  if (blocks.empty() && menu.offers.empty()) return {};

  float offer_width = menu.offers.empty() ? 0 : Em(kLeastOfferWidth);
  for (const Offer& offer : menu.offers) offer_width = std::max(offer_width, WidthOfOffer(offer));
  offer_width = std::round(std::min(offer_width, room));
  const float offer_pitch = Em(kOfferHeight) + 2 * Em(kGap);
  float width = offer_width;
  float height = menu.offers.empty() ? -Em(kPadding) : menu.offers.size() * offer_pitch - 2 * Em(kGap);
  for (const TextBlock& block : blocks) {
    width = std::max(width, block.text.width());
    height += block.text.height() + Em(kPadding);
  }

  const float middle = std::round(MiddleOf(viewport));
  float y =
      std::round(std::max((static_cast<float>(viewport.height) - height) / 2, top + Em(kGap) + padding));
  const ImVec2 min{std::round(middle - width / 2 - padding), y - padding};
  const ImVec2 max{std::round(middle + width / 2 + padding), y + height + padding};
  Background().AddRectFilled(min, max, kPlate, Em(kRounding));
  if (board.headline_color)
    Background().AddRect(min, max, Opaque(*board.headline_color), Em(kRounding), 0, Em(kGap));
  for (const TextBlock& block : blocks) {
    block.text.Draw(middle, y, block.color);
    y += block.text.height() + Em(kPadding);
  }
  std::vector<Widget> widgets;
  for (const Offer& offer : menu.offers) {
    const ImVec2 from{std::round(middle - offer_width / 2), y};
    const ImVec2 to{from.x + offer_width, y + Em(kOfferHeight)};
    DrawOffer(offer, from, to);
    widgets.push_back(
        {Widget::Kind::kOffer, static_cast<int>(widgets.size()), {from.x, from.y}, {to.x, to.y}});
    y += offer_pitch;
  }
  return widgets;
}

}  // namespace carom::viewer
