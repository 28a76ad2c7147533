// What it takes to seat a player in some match of a game, wherever that is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/core/validation/limits.h"
#include "server/lobby/roster.h"

namespace carom::server {

// An unlisted match's name is its secret, so it takes all the letters that there is room for: 75 bits.
inline constexpr std::size_t kUnlistedMatchLetters = kMaxNameBytes - kMaxGameNameBytes - 1;

// For a session of which only the name is known.
[[nodiscard]] inline bool IsUnlistedName(std::string_view name) {
  const std::size_t mark = name.find(kMatchMark);
  return mark != std::string_view::npos && name.size() - mark - 1 == kUnlistedMatchLetters;
}

struct MatchRequest {
  std::string game;
  Scene scene;  // For a new match, with the labels that any match must have.
  bool ephemeral = false;
  Applicant applicant;
  bool unlisted = false;
};

// What one server's matches of a game have for an applicant.
struct Openings {
  bool has_place = false;                // The applicant has a place already.
  std::optional<std::uint32_t> players;  // In the fullest match that wants another.
  std::size_t places = 0;                // How many places the applicant's client holds.
  std::size_t deserted = 0;              // Matches that this client started, and that are now empty.
};

}  // namespace carom::server
