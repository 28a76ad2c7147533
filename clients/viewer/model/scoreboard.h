// What the scoreboard says about a game. Its texts are other people's words: show them only as text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clients/cpp/follower.h"
#include "clients/viewer/model/ball.h"

namespace carom::viewer {

struct Scoreboard {
  // A seat with the counter of the same name, or either one alone.
  struct Card {
    std::string name;
    std::string remark;
    Color color{0};
    std::optional<std::int64_t> score;
    bool absent = false;  // The seat is free, or its player is away.
  };

  std::string title;
  std::vector<Card> cards;
  std::string status;                           // The seat's own line, or else the one for all.
  std::vector<std::vector<std::string>> table;  // The standing's card. Its first row is the heading.
  // Across the scene, while the game waits for players and once a round is over.
  std::string headline;
  std::string subline;
  std::optional<Color> headline_color;  // The winning seat's.
};

// `own_seat` is empty for someone who only watches.
[[nodiscard]] Scoreboard ScoreboardOf(const client::FollowStatus& status, const std::string& own_seat);

// Such as "Ann took the seat red", for an event that has a member.
[[nodiscard]] std::string DescribePresence(const v1::Event& event);

}  // namespace carom::viewer
