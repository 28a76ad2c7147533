#include "clients/viewer/model/offers.h"

#include <fmt/format.h>

#include <algorithm>

namespace carom::viewer {
namespace {

using Action = Offer::Action;

constexpr int kMaxMatchesOffered = 4;  // More would not fit a small window. The panel lists them all.

Menu MenuOfGame(const Situation& situation) {
  const std::string& game = situation.session;
  Menu menu{.offers = {{Action::kFindMatch, "Find a match", "enter", game},
                       {Action::kPrivateMatch, "Private match", "p", game}}};
  int offered = 0;
  for (const v1::SessionInfo& match : situation.sessions) {
    if (match.name() == game || GameOf(match.name()) != game || match.unlisted() || match.seats_taken() == 0)
      continue;
    if (++offered > kMaxMatchesOffered) break;
    const std::string label = fmt::format("Watch {} ({} of {} players)", match.name().substr(game.size() + 1),
                                          match.seats_taken(), match.seat_count());
    menu.offers.push_back({Action::kWatch, label, std::to_string(offered), match.name()});
  }
  return menu;
}

// For a match that is live, with the viewer in a seat.
void AddPlayersOffers(const Situation& situation, Menu& menu) {
  const v1::SessionInfo& info = situation.status.info;
  if (MayGetReady(situation.status, situation.seat)) {
    menu.offers.push_back(
        {Action::kReady, situation.status.standing->over() ? "Play again" : "Start now", "enter"});
  } else if (info.takes_ready()) {
    menu.notes.emplace_back("You are ready. The others have yet to agree.");
  }
  if (info.unlisted() && info.waiting()) {
    menu.notes.push_back("Friends join this private match by its name, " + situation.session);
    menu.offers.push_back({Action::kCopyInvitation, "Copy the invitation", "c"});
  }
}

}  // namespace

Menu MenuFor(const Situation& situation) {
  const client::FollowStatus& status = situation.status;
  const bool live = status.state == client::FollowState::kLive;
  const bool gone = status.code == client::StatusCode::kNotFound;
  const bool seated = !situation.seat.empty();
  // Until the first answer, an offer could lead to a match that is gone.
  const bool unknown =
      status.state == client::FollowState::kConnecting && status.code == client::StatusCode::kOk;
  if (situation.place == PlaceState::kBusy || unknown) return {};
  if (live && status.info.is_game() && !seated) return MenuOfGame(situation);

  Menu menu;
  const std::string game = GameOf(situation.session);
  const bool is_match = game != situation.session;
  const bool lost = situation.place == PlaceState::kLost;
  if (live && seated) AddPlayersOffers(situation, menu);
  if (lost && !(is_match && gone)) menu.offers.push_back({Action::kJoinAgain, "Join again", "enter"});
  const bool at_an_end = live && (status.standing->over() || status.info.paused() ||
                                  (status.info.waiting() && status.info.tick() > 0));
  if (is_match && (gone || lost || at_an_end || situation.place == PlaceState::kNoRoom)) {
    menu.offers.push_back({Action::kFindMatch,
                           situation.place == PlaceState::kNone ? "Find a match" : "Find another match",
                           gone ? "enter" : "n", game});
  }
  return menu;
}

bool MayGetReady(const client::FollowStatus& status, const std::string& seat) {
  if (status.state != client::FollowState::kLive || !status.info.takes_ready()) return false;
  const auto& players = status.roster->players();
  return std::any_of(players.begin(), players.end(),
                     [&](const v1::Member& player) { return player.seat() == seat && !player.ready(); });
}

}  // namespace carom::viewer
