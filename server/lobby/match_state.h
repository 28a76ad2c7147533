// How far a session's play has come, and what follows from that for its seats and its clock.
#pragma once

#include <bitset>
#include <cstdint>

#include "carom/stored/journal.pb.h"
#include "server/core/commands/game.h"
#include "server/core/validation/limits.h"

namespace carom::server {

struct Headcount {
  std::uint32_t players = 0;
  std::uint32_t connected_players = 0;  // Without those who are being moved to another match.
  std::uint32_t dropped_players = 0;
  std::uint32_t spectators = 0;
  std::uint32_t needed_players = 0;  // How many must be connected for the clock to run.
  std::uint32_t forwardings = 0;     // Keys of moved players that still lead to their new places.
};

// A plain value. Each method takes the session's own scene.
struct MatchState {
  [[nodiscard]] std::uint32_t NeededPlayers(const Game& game) const;
  // As in SessionInfo.
  [[nodiscard]] bool IsLocked(const Game& game) const;
  [[nodiscard]] bool TakesReady(const Game& game, const Headcount& count) const;

  [[nodiscard]] stored::LobbyState Store(const Game& game) const;
  void Load(const Game& game, const stored::LobbyState& stored);

  bool is_game = false;
  bool unlisted = false;
  // Enough players have come, or have agreed to start. It lasts through rounds, until the match breaks up.
  bool started = false;
  std::bitset<kMaxSeats> used_seats;  // Given up in this round, by players who had connected.
  // The round, as the session has last described it. The world has these two, so they are not stored.
  bool has_ticked = false;
  bool round_over = false;
};

}  // namespace carom::server
