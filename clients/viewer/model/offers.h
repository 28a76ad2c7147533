// The ways on that the viewer offers: from a game to a match, and from a match that waits or has ended.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "clients/cpp/follower.h"

namespace carom::viewer {

struct Offer {
  enum class Action : std::uint8_t { kFindMatch, kPrivateMatch, kWatch, kReady, kJoinAgain, kCopyInvitation };

  Action action = Action::kFindMatch;
  std::string label;
  std::string key;      // As a binding names it.
  std::string session;  // The game to play, or the match to watch.
};

// What the viewer has of the place that it asked for.
enum class PlaceState : std::uint8_t {
  kNone,  // It has asked for none.
  kBusy,  // It waits for an answer, or for another token.
  kHeld,
  kNoRoom,  // It keeps asking.
  kLost,    // Or refused.
};

struct Situation {
  std::string session;
  const client::FollowStatus& status;
  PlaceState place = PlaceState::kNone;
  std::string seat;                           // Empty without one.
  std::span<const v1::SessionInfo> sessions;  // Those of the server.
};

struct Menu {
  std::vector<std::string> notes;
  std::vector<Offer> offers;
};

[[nodiscard]] Menu MenuFor(const Situation& situation);

// Whether the player in this seat could now agree to start, or to play again, and has not yet.
[[nodiscard]] bool MayGetReady(const client::FollowStatus& status, const std::string& seat);

// A match's game. Any other session is its own.
[[nodiscard]] inline std::string GameOf(const std::string& session) {
  return session.substr(0, session.find('~'));
}

}  // namespace carom::viewer
