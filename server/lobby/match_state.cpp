#include "server/lobby/match_state.h"

#include <algorithm>
#include <optional>
#include <string>

namespace carom::server {
namespace {

std::uint32_t MinToContinue(const v1::Admission& lobby) {
  return lobby.has_min_to_continue() ? std::min(lobby.min_to_continue(), lobby.min_players())
                                     : lobby.min_players();
}

}  // namespace

std::uint32_t MatchState::NeededPlayers(const Game& game) const {
  return started ? MinToContinue(game.lobby()) : game.lobby().min_players();
}

bool MatchState::IsLocked(const Game& game) const {
  return game.lobby().lock_seats() && started && has_ticked && !round_over;
}

bool MatchState::TakesReady(const Game& game, const Headcount& count) const {
  if (round_over) return count.players > 0;
  const v1::Admission& lobby = game.lobby();
  return lobby.early_start() && !started && count.connected_players < lobby.min_players() &&
         count.connected_players >= std::max(MinToContinue(lobby), 1U);
}

stored::LobbyState MatchState::Store(const Game& game) const {
  stored::LobbyState stored;
  stored.set_is_game(is_game);
  stored.set_unlisted(unlisted);
  stored.set_started(started);
  for (int seat = 0; seat < game.seats().size(); ++seat) {
    if (used_seats[seat]) stored.add_used_seats(game.seats()[seat].name());
  }
  return stored;
}

void MatchState::Load(const Game& game, const stored::LobbyState& stored) {
  is_game = stored.is_game();
  unlisted = stored.unlisted();
  started = stored.started();
  used_seats.reset();
  for (const std::string& name : stored.used_seats()) {
    if (const std::optional<int> seat = game.FindSeat(name)) used_seats.set(*seat);
  }
}

}  // namespace carom::server
